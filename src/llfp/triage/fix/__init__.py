"""From the causes to a verified patch."""
