"""From the causes to what the user reads."""
