"""Trial builds, and the search that they drive."""
