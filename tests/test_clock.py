"""Abandoning work at a deadline."""

from math import inf

from llfp import clock


def test_only_the_limit_that_has_passed_is_left():
    done = []
    with clock.until(inf):
        with clock.until(0):
            with clock.until(inf):
                clock.check()
                done.append("innermost")
            done.append("inner")
        clock.check()
        done.append("outer")
    assert done == ["outer"]
