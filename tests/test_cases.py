"""Each case in tests/cases gets one of its verdicts."""

from case import load_all, table

test_case = table(load_all())
