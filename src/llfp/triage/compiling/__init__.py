"""The compilers that the build calls, which follow the plan of the current trial."""
