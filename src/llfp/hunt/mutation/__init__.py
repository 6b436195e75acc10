"""Random changes to the functions of seed files."""
