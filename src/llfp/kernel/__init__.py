"""The rules of proof. Only this package makes a `Proof`."""
