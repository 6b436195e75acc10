"""The command lines of C and C++ compilers."""
