import pytest

from llfp.check.result import Counterexample, Named, Result, Trace, Verdict
from llfp.cli.verdicts import Layout, render
from llfp.display import Shown

ONE, INFINITY = Shown("1.0", "0x3f800000", "normal"), Shown("inf", "0x7f800000", "infinity")


def step(text, *lanes, raises=()):
    return Named(text.split()[0], "float", lanes, text, 1, raises)


def rendered(source, target, parts_at, width=80, whole=False, reason="the target is poison"):
    traces = (Trace(tuple(steps), steps[-1], "", steps[-1].raises) for steps in (source, target))
    example = Counterexample((Named("%x", "float", (ONE,)),), {"rounding mode": "upward"}, *traces, parts_at)
    result = Result("a.ll", "src", Verdict.INCORRECT, reason, "testing", 0.002, example, ("drop ninf",))
    return render(result, Layout(width, whole=whole))


def test_both_sides_stand_next_to_each_other():
    source = [step("%a = fneg float %x", ONE), step("%r = fdiv float %a, 0.0", INFINITY, raises=("divbyzero",))]
    target = [step("%r = fdiv ninf float %x, 0.0", Shown("poison"))]
    assert rendered(source, target, (1, 0)).splitlines() == [
        "a.ll: @src: incorrect (testing, 0.002 s)",
        "  the target is poison",
        "",
        "  float %x = 1.0  0x3f800000  normal",
        "  rounding mode: upward",
        "",
        "    source                      | target",
        "    %a = fneg float %x          |",
        "      1.0  0x3f800000  normal   |",
        "  > %r = fdiv float %a, 0.0     | %r = fdiv ninf float %x, 0.0",
        "      inf  0x7f800000  infinity |   poison",
        "      raises divbyzero          |",
        "    returns float               | returns float",
        "      inf  0x7f800000  infinity |   poison",
        "      raises divbyzero          |",
        "  (> marks where they first part)",
        "",
        "  note: drop ninf",
    ]


@pytest.mark.parametrize("width", [80, 160])
def test_a_long_wide_trace_fits_and_keeps_what_matters(width):
    lanes = [Shown(f"{lane}.0", f"0x{lane:032x}", "normal") for lane in range(64)]
    source = [step(f"%v{at} = call float @{'long' * 30}(float %x)", *lanes) for at in range(200)]
    target = [*source[:100], step("%v100 = odd", *lanes[:41], INFINITY, *lanes[42:]), *source[101:]]
    text = rendered(source, target, (100, 100), width)
    assert max(map(len, text.splitlines())) <= width
    assert "  > %v100" in text and "[41] inf" in text and "%v199" in text and "92 more steps" in text
    assert "%v50 " not in text and "[7]" not in text
    whole = rendered(source, target, (100, 100), width, whole=True)
    assert "%v50 " in whole and "[7]" in whole and " more " not in whole


def test_control_characters_do_not_get_through():
    steps = [step('%"\x1b[2J\u202e" = fneg float %x', ONE)]
    text = rendered(steps, steps, (None, None), reason="bell\a")
    assert text.isascii() and text.replace("\n", "").isprintable()
    assert "\\x1b[2J" in text and "  > returns" in text
