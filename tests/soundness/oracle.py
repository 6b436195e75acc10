"""Whether runs of two functions show a difference that the semantics forbids."""

from contextlib import suppress
from fractions import Fraction

from soundness import floats, inputs
from soundness.execution import Environment, Run, operation_of
from soundness.lanes import ANY, POISON, Inconclusive, Unsupported, is_infinite, is_nan, lane_types
from soundness.processor import ALL_FLAGS, MODES, Format

from llfp.ir.model import REWRITE_FLAGS

_MAX_RUNS = 128  # of one side on one input
_DENORMAL_MODES = ("ieee", "preserve-sign", "positive-zero")
_HARMLESS_ATTRIBUTES = {
    "strictfp", "nounwind", "nofree", "nosync", "norecurse", "nocallback", "willreturn", "mustprogress", "uwtable",
    "ssp", "noinline", "optsize", "minsize", "memory", "readnone", "readonly", '"target-cpu"', '"target-features"',
    '"denormal-fp-math"', '"denormal-fp-math-f32"',
}  # fmt: skip


def _modes_of(function):
    return {name: value for name, value in function.attributes.items() if "denormal" in name or name == "strictfp"}


class Oracle:
    """Raises `Unsupported`, here or in any method, for a pair that it cannot run."""

    def __init__(self, source, target):
        self.source, self.target = source, target
        for side in (source, target):
            for name in side.attributes.keys() - _HARMLESS_ATTRIBUTES:
                raise Unsupported(name)
            for name in {kind for each in side.instructions() for kind in each.metadata} - {"dbg", "prof", "fpmath"}:
                raise Unsupported(f"!{name}")
        if _modes_of(source) != _modes_of(target):
            raise Unsupported("a change of environment")
        is_strict, triple = "strictfp" in source.attributes, source.module.triple
        if triple.startswith(("wasm", "sparc", "mips")) or (is_strict and triple and not triple.startswith("x86_64")):
            raise Unsupported("another target's NaNs or flags")
        if source.module.data_layout.startswith("E"):
            raise Unsupported("a big-endian layout")
        is_dynamic = any("dynamic" in each for each in _modes_of(source).values())
        self.environments = [
            Environment(mode, denormals)
            for mode in (MODES if is_strict else ["tonearest"])
            for denormals in (_DENORMAL_MODES if is_dynamic else ["ieee"])
        ]
        operations = [operation_of(each)[0] for each in source.instructions()]
        self._ignores_flags = any(each.exceptions == "ignore" or floats.is_plain(each) for each in operations)
        self.is_licensed = any(
            each.flags & REWRITE_FLAGS or "fpmath" in each.metadata for each in source.instructions()
        )
        self.is_licensed |= any(
            operation_of(each)[0].name in floats.LIBRARY for side in (source, target) for each in side.instructions()
        )
        """Whether anything could excuse a result that is not bit-exact."""

    def _allows(self, ours, theirs):
        if ours is None or theirs is None:
            return ours is None
        may = ALL_FLAGS if self._ignores_flags else ours.may
        if ours.mode != theirs.mode or ours.must & ~theirs.must or theirs.may & ~may:
            return False
        if [(name, len(lanes)) for name, lanes in ours.events] != [(name, len(lanes)) for name, lanes in theirs.events]:
            return False
        return all(
            a in (b, POISON) or (a is ANY and b is not POISON)
            for (_, lanes), (_, others) in zip(ours.events, theirs.events, strict=True)
            for a, b in zip(lanes, others, strict=True)
        )

    def _runs(self, is_source, arguments, environment):
        """Each outcome of one side, and whether it is approximate. The last is, if some are left out."""
        script = []
        for number in range(_MAX_RUNS):
            run = Run(self.source if is_source else self.target, environment, is_source, script)
            outcome = run.outcome(arguments)
            if (script := run.next_script()) and is_source and number == _MAX_RUNS - 1:
                outcome = None  # those left out might allow anything
            yield outcome, run.approximate or bool(script and number == _MAX_RUNS - 1)
            if script is None:
                return

    def differs(self, arguments, environment):
        """True if the target surely does what the source cannot, False if surely not, and otherwise None."""
        try:
            runs = list(self._runs(False, arguments, environment))
            unexplained, doubt = {outcome for outcome, _ in runs}, any(approximate for _, approximate in runs)
            for ours, approximate in self._runs(True, arguments, environment):
                doubt |= approximate
                if not (unexplained := {each for each in unexplained if not self._allows(ours, each)}):
                    return None if doubt else False
        except Inconclusive:
            return None
        return True

    def search(self, random, count):
        """Arguments and an environment in which the sides surely differ, or None if none of so many tries is."""
        constants = inputs.constants_of(self.source, self.target)
        for _ in range(count if self.source.parameters else 3 * len(self.environments)):
            trial = inputs.arguments(random, self.source, constants), random.choice(self.environments)
            if self.differs(*trial):
                return trial
        return None

    def differs_grossly(self, random, count=60):
        """Arguments with far different results, if that is so for most ordinary ones. No rounding explains that."""
        kinds, far, compared = lane_types(self.source.return_type), [], 0
        for _ in range(count):
            arguments = [[inputs.ordinary(random, k) for k in lane_types(each.type)] for each in self.source.parameters]
            runs = [Run(side, Environment(), side is self.source) for side in (self.source, self.target)]
            with suppress(Inconclusive):
                ours, theirs = (run.outcome(arguments) for run in runs)
                if ours and theirs and all(run.is_ordinary for run in runs):
                    compared += 1
                    far += [arguments] * any(map(_far_apart, kinds, ours.events[-1][1], theirs.events[-1][1]))
        return (far[0], Environment()) if compared >= 8 and 2 * len(far) > compared else None

    def reproduces(self, counterexample):
        """Whether the sides differ on llfp's input, or None if the oracle cannot tell."""
        arguments = [list(map(_lane, each.lanes)) for each in counterexample.inputs]
        shown = counterexample.environment.get("rounding mode", "")
        if "away" in shown or counterexample.environment.keys() & {"flags on entry", "traps enabled"}:
            found = [self.differs(arguments, each) for each in self.environments]
            return True if any(found) else None
        named = [each for each in self.environments if each.mode == shown]
        found = [self.differs(arguments, each) for each in named or self.environments]
        return True if any(found) else None if None in found else False


def _lane(shown):
    return int(shown.bits, 16) if shown.bits else {"poison": POISON, "false": 0, "true": 1}[shown.text]


def _far_apart(f, a, b):
    if not (isinstance(f, Format) and isinstance(a, int) and isinstance(b, int)) or is_nan(f, a) or is_infinite(f, a):
        return False
    if is_nan(f, b) or is_infinite(f, b):
        return True
    x, y = (m * Fraction(2) ** e for m, e in map(f.split, (a, b)))
    return abs(x - y) > max(abs(x), abs(y)) / 2
