"""The private copy of the user's project, and commands that run in it."""
