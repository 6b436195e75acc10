from soundness.processor import AVAILABLE

# The oracle runs on an x86-64 processor, with Linux's libraries.
collect_ignore = [] if AVAILABLE else ["test_mutation.py", "test_invariance.py", "test_native.py", "test_oracle.py"]
