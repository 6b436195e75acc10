"""The code that finds what each rule describes."""
