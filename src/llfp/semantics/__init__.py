"""What each instruction means, written once, as terms. `execution.execute` is the way in."""
