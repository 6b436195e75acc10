from llfp.triage.licences import without_fast_math


def test_strict_build_drops_only_what_relaxes_arithmetic():
    options = ["-Ofast", "-ffast-math", "-ffp-contract=fast", "-ffp-contract=off", "-fno-signed-zeros", "-march=native"]
    assert without_fast_math(options) == ["-O3", "-ffp-contract=off", "-march=native"]
