"""What a counterexample says."""

import pytest
from case import bodies, check

MODULE = "declare void @tick()\ndeclare double @sqrt(double)\n@g = global float 0.0"
BRANCH = "%p = fmul nnan float %x, %x; %c = fcmp uno float %p, %p; {}, label %t, label %t; t: ret float %x"
TICK = "call void @tick()"


@pytest.mark.parametrize(
    ("signature", "source", "target", "words"),
    [
        ("float (float noundef %x)", "ret float %x", BRANCH.format("br i1 %c"), "(`%p` has nnan and is given a NaN"),
        ("void ()", f"store float 1.0, ptr @g; {TICK}; ret void", f"{TICK}; store float 1.0, ptr @g; ret void",
         "the memory at @g at the call of @tick is"),
        ("double (double %x)", "%r = call double @sqrt(double %x)", "%r = call double @llvm.sqrt.f64(double %x)",
         "errno at the return is 0 in the target and is 33 in the source"),
        ("void ()", f"{TICK}; ret void", "ret void", "is the call of @tick, and the target's is the return"),
        ("void ()", f"{TICK}; ret void", "void () nounwind =>", "calls a function that unwinds"),
    ],
)  # fmt: skip
def test_the_reason_names_the_cause(signature, source, target, words):
    assert words in check(bodies(signature, source, target, MODULE)).reason


def test_a_trace_ends_at_undefined_behaviour():
    trace = check(bodies("float (float noundef %x)", "ret float %x", BRANCH.format("br i1 %c"))).counterexample.target
    assert [step.name for step in trace.steps] == ["%p", "%c"]
    assert "branches on poison" in trace.undefined


def test_what_a_callee_does_is_shown():
    load = "%r = load float, ptr @g"
    found = check(bodies("float ()", f"{TICK}; {load}", f"{load}; {TICK}", MODULE)).counterexample
    assert "writes other" in found.environment["the call of @tick"]
