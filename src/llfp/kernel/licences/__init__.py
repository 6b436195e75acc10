"""The side conditions of `allowed`: licensed rewrites, their error bounds, and licences that a target gains."""
