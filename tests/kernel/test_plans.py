"""The kernel checks each plan: a wrong or a random one proves no wrong pair, and any right one will do."""

from contextlib import suppress
from dataclasses import dataclass, field
from random import Random

import pytest
from case import bodies, case, load_all

from llfp.errors import UnsupportedError
from llfp.ir.analysis.cfg import natural_loops
from llfp.ir.types import IntType
from llfp.kernel import induction
from llfp.kernel.plans import Cell, Copy, Fact, Relation, Variable, operand
from llfp.kernel.proof import Proof, refinement
from llfp.kernel.sides import Goal, Sides
from llfp.kernel.stepwise import StepwiseSides
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.tactics.lookalikes import Lookalikes
from llfp.tactics.loops import InStep
from llfp.terms.bits import eq, equals, extract, sub, ult
from llfp.terms.term import FALSE, Symbol, constant, forget, stable_hash, variable

MODULE = "declare void @tick() nounwind willreturn; declare void @keep(ptr) nofree; declare void @show(i32)"
SIGNATURE = "i32 (ptr %p, ptr %q, i32 %n)"


@dataclass
class Edited:
    """The tactic's plan, with changes to the source's part, or to the target's."""

    cut_changes: dict = field(default_factory=dict)
    variables: dict = field(default_factory=dict)
    facts: tuple = ()
    sides: tuple = (True, False)
    planner: InStep = field(default_factory=InStep)

    def cut(self, entry):
        changes = self.cut_changes if entry.is_source in self.sides else {}
        return self.planner.cut(entry)._replace(**{k: v(entry) if callable(v) else v for k, v in changes.items()})

    def relation(self, entry, cut, first):
        variables, facts = self.planner.relation(entry, cut, first)
        if entry.is_source not in self.sides:
            return Relation(variables, facts)
        changed = {place: variables[place]._replace(**changes) for place, changes in self.variables.items()}
        return Relation({**variables, **changed}, [*facts, *(each() for each in self.facts)])


@dataclass
class Related:
    """The tactic's cuts, with only these claims about the variables of each side."""

    source: dict
    target: dict

    def cut(self, entry):
        return InStep().cut(entry)

    def relation(self, entry, cut, first):
        claims = self.source if entry.is_source else self.target
        return Relation({place: Variable(**each) for place, each in claims.items()})


def first_local(entry):
    return (Cell(min(entry.locals), 0, IntType(32)),)


def is_proved(pair, planner, guide=None, seconds=20):
    forget()
    goal, ladder = Goal(*pair.functions(), pair.options), Ladder.within(seconds)
    sides = StepwiseSides(goal, ladder, planner, guide) if guide else Sides(goal, ladder, planner=planner)
    return isinstance(refinement(sides, ladder), Proof)


def loop(body="", result="0", phis="", before="", start="0", step="1"):
    """It tests at its top, so that the last pass through it does nothing."""
    return (
        f"entry: {before}; br label %h; h: %i = phi i32 [{start}, %entry], [%j, %b]; {phis};"
        f"%c = icmp ne i32 %i, %n; br i1 %c, label %b, label %e; b: {body}; %j = add i32 %i, {step}; br label %h;"
        f"e: {result if 'ret ' in result else f'ret i32 {result}'}"
    )


def pair(source, target):
    return case(bodies(SIGNATURE, source, target, MODULE))


LOCAL = "%m = alloca i32; store i32 0, ptr %m"
READ = "%r = load i32, ptr %m; ret i32 %r"
SIGN, PARITY = "%r = lshr i32 %i, 31; ret i32 %r", "%r = and i32 %i, 1; ret i32 %r"
SMALL = "%k = icmp ult i32 %i, 9; %r = zext i1 %k to i32; ret i32 %r"
SWITCHES = "%a = phi ptr [%m, %entry], [%p, %b]"
AT_ITS_OFFSET = "%r = load i32, ptr %a; ret i32 %r"
TWO = "%s = phi i32 [0, %entry], [%t, %b]"
CALLS = "call void @tick()"
RELOAD = "%v = load i32, ptr %p; ret i32 0"
UNSIGNED = {0: {"high_bits": 0}}
AFTER_A_CALL = "store i32 1, ptr %m; call void @tick(); " + "%r = load i32, ptr %m; ret i32 {}"


def fact(formula):
    return lambda: Fact("guess", formula(operand(0, 32)), ((0, 0),))


WRONG = {
    "memory is kept": (pair(loop("store i32 1, ptr %p"), loop()), Edited({"writes": False}, UNSIGNED)),
    "a local is kept": (
        pair(loop("store i32 1, ptr %m", READ, before=LOCAL), loop()),
        Edited({"cells": ()}, UNSIGNED),
    ),
    "nothing is freed": (
        pair(*(loop(CALLS, each, before="%u = load i32, ptr %p") for each in ("0", RELOAD))),
        Edited({"frees": False}, UNSIGNED),
    ),
    "nothing escapes": (
        pair(*(loop("call void @keep(ptr %m)", AFTER_A_CALL.format(each), before=LOCAL) for each in ("%r", "1"))),
        Edited({"escapes": False}, UNSIGNED),
    ),
    "the sign is kept": (pair(loop(result=SIGN), loop()), Edited(variables={0: {"high_bits": 1}})),
    "the parity is kept": (pair(loop(result=PARITY), loop()), Edited(variables={0: {"high_bits": 0, "low_bits": 1}})),
    "it is constant": (pair(loop(result="%i"), loop()), Edited(variables={0: {"is_constant": True}})),
    "it stays in its object": (
        pair(*(loop(result=each, phis=SWITCHES, before=LOCAL) for each in (AT_ITS_OFFSET, "0"))),
        Edited(variables=UNSIGNED),
    ),
    "a fact that does not last": (
        pair(loop(result=SMALL), loop(result="1")),
        Edited(variables=UNSIGNED, facts=[fact(lambda i: ult(i, constant(32, 9)))], sides=[True]),
    ),
}  # fmt: skip
TRUSTED_TOO = list(WRONG)

WRONG |= {
    "a fact that is false at first": (
        pair(loop(result="%i"), loop(result="%i", start="1")),
        Edited(variables=UNSIGNED, facts=[fact(lambda i: FALSE)]),
    ),
    "a fact about the forgotten state": (
        pair(loop(result="%i"), loop(result="7")),
        Edited(variables=UNSIGNED, facts=[fact(lambda i: equals(havoc(), 7) | ~eq(i, havoc()))]),
    ),
    "a fact of the target that rules out the source's start": (
        pair(loop(result="%i", step="2"), loop(result="%i", start="1", step="2")),
        Edited(
            variables={0: {"copy": Copy(0)}}, facts=[fact(lambda i: extract(i, 0, 1))], sides=[False],
            planner=InStep(refuted=frozenset({"loop 0 value 0 of the source keeps its bits"})),
        ),
    ),
    "a copy of another variable": (
        pair(loop("%t = add i32 %s, 2", "%i", TWO), loop("%t = add i32 %s, 2", "%s", TWO)),
        Edited(variables={1: {"copy": Copy(0)}}, sides=[False]),
    ),
    "two steps for one": (
        pair(loop(CALLS, step="0"), loop(";".join([CALLS] * 3), step="0")),
        Edited({"steps": 2}, sides=[True]),
    ),
    "a test that cannot be repeated": (
        pair(*(loop(result=each, phis="%f = freeze i32 poison").replace("%i, %n", "%f, %n") for each in "01")),
        Edited({"after_test": True}, UNSIGNED),
    ),
    "a test whose choices are copied": (
        pair(
            "entry: br label %h; h: %f = freeze i32 poison; %c = icmp ne i32 %f, 0; br i1 %c, label %b, label %e;"
            "b: call void @show(i32 %f); br label %h; e: ret i32 0",
            "entry: %f = freeze i32 poison; %c = icmp ne i32 %f, 0; br i1 %c, label %b, label %e;"
            "b: %g = freeze i32 poison; call void @show(i32 %g);"
            "%k = freeze i32 poison; %d = icmp ne i32 %k, 0; br i1 %d, label %b, label %e; e: ret i32 0",
        ),
        Edited({"after_test": True}, sides=[True]),
    ),
    "two copies of one undef": (
        pair(
            loop(result="%r = and i32 %s, 0; ret i32 %r", phis="%s = phi i32 [undef, %entry], [%s, %b]"),
            loop(
                result="%r = sub i32 %s, %t; ret i32 %r",
                phis="%s = phi i32 [1, %entry], [%s, %b]; %t = phi i32 [2, %entry], [%t, %b]",
            ),
        ),
        Related({}, {place: {"copy": Copy(min(place, 1))} for place in range(3)}),
    ),
    "a cell that a callee reads only once it has written it": (
        case(
            f"define i32 @f(i32 %n) {{; {LOCAL}; %a = alloca ptr; store ptr %m, ptr %a;"
            "%r = call i32 @g(ptr %a, i32 %n); ret i32 %r };"
            "define i32 @g(ptr %a, i32 %n) memory(write, argmem: read) {;"
            + loop("store i32 1, ptr %m", f"«{READ}|ret i32 7»", before="%m = load ptr, ptr %a") + "}"
        ),
        Edited(
            {"kept": lambda entry: frozenset(entry.locals), "cells": first_local, "writes": False},
            planner=Related({}, {0: {"copy": Copy(0)}}),
        ),
    ),
}  # fmt: skip


def havoc():
    name = "loop 0 value 0 of the source"
    return variable(32, Symbol(f"{name}.0"), stable_hash(name))


@pytest.mark.parametrize("guide", [None, Lookalikes], ids=["whole", "stepwise"])
@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_plan_proves_nothing(name, guide):
    assert not is_proved(*WRONG[name], guide)


@pytest.mark.parametrize("name", TRUSTED_TOO)
def test_it_would_if_it_were_trusted(name, monkeypatch):
    monkeypatch.setattr(induction._CutLoop, "_claim", lambda *_: None)
    assert is_proved(*WRONG[name])


def unrolled(count, last="%i"):
    """The loop shows each number below a multiple of four."""
    shown = "".join(
        f"%v{k} = add i32 {'%i' if k < count - 1 else last}, {k}; call void @show(i32 %v{k});" for k in range(count)
    )
    return loop(shown, "%i", before="%l = shl i32 %n, 2", step=str(count)).replace("%i, %n", "%i, %l")


@pytest.mark.parametrize("guide", [None, Lookalikes], ids=["whole", "stepwise"])
@pytest.mark.parametrize(("count", "bits"), [(2, 1), (4, 2)])
def test_several_steps_of_the_source_for_one_of_the_target(count, bits, guide):
    def plan(steps):
        return Edited({"steps": steps}, {0: {"high_bits": 0, "low_bits": bits}}, sides=[True])

    assert is_proved(pair(unrolled(1), unrolled(count)), plan(count), guide)
    assert not is_proved(pair(unrolled(1), unrolled(count)), plan(count + 1), guide)
    assert not is_proved(pair(unrolled(1), unrolled(count, last="0")), plan(count), guide)


def test_a_fact_may_name_a_value_from_before_the_loop():
    def is_even():
        return Fact("even", equals(extract(sub(operand(1, 32), operand(0, 32)), 0, 1), 0), ((0, 0), ("l", 0)))

    plan = Edited({"steps": 2}, UNSIGNED, [is_even], sides=[True])
    assert is_proved(pair(unrolled(1), unrolled(2)), plan)
    assert not is_proved(pair(unrolled(1), unrolled(2)), Edited({"steps": 2}, UNSIGNED, sides=[True]))


class Arbitrary:
    """The tactic's plan, with each part replaced at random by any other."""

    def __init__(self, seed):
        self.random, self.planner = Random(seed), InStep(rotates=seed % 3 == 0)
        self.rate = self.random.choice([0.05, 0.15, 0.5])

    def _changed(self, plan, **choices):
        random = self.random
        return plan._replace(**{k: random.choice(v) for k, v in choices.items() if random.random() < self.rate})

    def cut(self, entry):
        self.own = cut = self.planner.cut(entry)
        locals_, either = frozenset(entry.locals), [False, True]
        anywhere = [Cell(each, offset, IntType(32)) for each in locals_ for offset in (0, 2)]
        return self._changed(
            cut, steps=[0, 1, 2], kept=[locals_, frozenset()], cells=[(), *zip(anywhere), (*cut.cells, *anywhere[:1])],
            **dict.fromkeys(("after_test", "escapes", "leaves_bounds", "writes", "frees", "stores_undef"), either),
        )  # fmt: skip

    def relation(self, entry, cut, first):
        variables, facts = self.planner.relation(entry, cut, first) if cut.cells == self.own.cells else ({}, [])
        copies = [None, *(Copy(place, lead, not lead) for place in range(len(first) + 1) for lead in (0, 0, 1))]
        variables = {
            place: self._changed(
                variables.get(place, Variable())._replace(high_bits=0),
                copy=copies, high_bits=[0, 1, 20, 99], low_bits=[0, 1, 3, -1],
                **{name: [False, True] for name in ("is_constant", "keeps_object", "may_be_undef")},
            )
            for place in range(len(first))
        }  # fmt: skip
        return Relation(variables, [*facts, *(self._fact(first) for _ in first if self.random.random() < self.rate)])

    def _fact(self, first):
        place = self.random.randrange(len(first))
        lane = first[place][0]
        width = lane.format.width if hasattr(lane, "format") else lane.terms()[2 if hasattr(lane, "block") else 1].sort
        value, bound = operand(0, width), constant(width, self.random.choice([0, 1, 2, 9]))
        formula = self.random.choice([FALSE, eq(value, bound), ult(value, bound), ~ult(value, bound)])
        return Fact("guess", formula, ((place, 0),))


class Misleading(Lookalikes):
    """It proposes any term of the target for a value, and any choice for a choice."""

    random = Random(0)

    def __init__(self, target, choices):
        super().__init__(target, choices)
        self.terms = [term for step in target.trace.steps for lane in step.lanes for term in lane.terms()]
        self.choices = [*target.choices.made, constant(1, 1), None]

    def choice(self, situation):
        return self.random.choice(self.choices)

    def equal(self, term, where, is_proved):
        alike = [each for each in self.terms if each.sort == term.sort]
        any(map(is_proved, self.random.sample(alike, min(2, len(alike))) + self.terms[:1]))


def has_a_loop(each):
    return all(natural_loops(side).loops for side in each.functions())


def wrong_loops():
    on_disk = [
        each for each in load_all() if "incorrect" in each.expected and not {"correct", "allowed"} & each.expected
    ]
    # Some are wrong only for undef, or by a licence, which a refinement leaves as its hypothesis.
    is_plain = [each for each in on_disk if not any(word in each.name for word in ("undef", "licence", "allowed"))]
    return {each.name: each for each in is_plain if "br " in each.modules[0] and has_a_loop(each)} | {
        name: each for name, (each, _) in WRONG.items()
    }


def attempts(each, seeds):
    for seed in seeds:
        Misleading.random = Random(seed)
        with suppress(UndecidedError, UnsupportedError):
            yield is_proved(each, Arbitrary(seed), [None, None, Lookalikes, Misleading][seed % 4], seconds=0.3)


@pytest.mark.parametrize("name", WRONG_LOOPS := wrong_loops())
def test_a_random_plan_proves_no_wrong_pair(name):
    assert not any(attempts(WRONG_LOOPS[name], range(12)))


def test_some_random_plans_prove_a_right_pair():
    body = loop(
        "%v = load i32, ptr %m; %w = add i32 %v, %i; store i32 %w, ptr %m; store i32 %w, ptr %p", READ, before=LOCAL
    )
    assert set(attempts(pair(body, body.replace("%v, %i", "%i, %v")), range(40))) == {False, True}
