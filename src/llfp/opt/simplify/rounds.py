"""The pass `simplify`: the rules and the branches that they decide, then merging, then the removal of what is dead."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from llfp.analysis.classes import Classes
from llfp.ir.analysis.cfg import Dominators
from llfp.ir.analysis.constants import format_of
from llfp.ir.analysis.effects import PURE_OPCODES
from llfp.ir.analysis.fast_math import FORBIDDEN
from llfp.ir.analysis.operations import FloatOperation
from llfp.ir.analysis.uses import names_read
from llfp.ir.model import Block, Function, Instruction, Local, Value
from llfp.ir.spelling import print_value
from llfp.ir.transform.respelling import respell
from llfp.opt.context import Context
from llfp.opt.editor import Editor
from llfp.opt.simplify import folds, matching
from llfp.opt.simplify.branches import Branches
from llfp.opt.simplify.cse import merge_equal
from llfp.opt.simplify.folds import Fold
from llfp.opt.simplify.matching import OperationSite, Rewrite

_ROUNDS = 3
"""Merging, or a folded branch, may let more rules fire. A fixed number of rounds keeps the time linear."""


def _rules_for(site: OperationSite) -> Iterator[tuple[str, Fold]]:
    if any(type(each) is not Local for each in site.op.operands):
        yield from ((fold.__name__, fold) for fold in folds.ON_CONSTANTS)
    for identity, patterns in matching.candidates(site):
        yield identity.name, partial(matching.apply, identity, patterns)
    for fold in folds.ON_CLASSES:
        yield fold.__name__, fold


def _described(rewrite: Rewrite) -> str:
    if isinstance(rewrite, FloatOperation):
        return f"becomes {rewrite.name} {', '.join(map(print_value, rewrite.operands))}"
    return f"is {print_value(rewrite)}"


class _Round:
    def __init__(self, function: Function, context: Context) -> None:
        self.function, self.context, self.editor = function, context, Editor(function)
        self.analysis = Classes(function, context.rules)
        self.branches = Branches(function, context, self.analysis.tree)
        self.uses = Counter(name for each in function.instructions() for name in names_read(each))
        present = {flag for each in function.instructions() for flag in each.flags} if context.wants_remarks else set()
        self.without = {
            flag: Classes(function, context.rules, frozenset({flag})) for flag in FORBIDDEN if flag in present
        }
        """What would be known if a flag were nowhere in the function."""
        self.touched: set[Instruction] = set()
        self.changed = False

    def run(self, merged: set[str] | None) -> bool:
        """After merging, only what is computed from a merged value needs another look."""
        walks = [each.walk(self._prepare) for each in (self.analysis, *self.without.values())]
        block, is_live = None, True
        for instruction, *_ in zip(*walks, strict=True):
            if block is not self.analysis.block:
                is_live = self.branches.enter(block := self.analysis.block)
            if is_live:
                self._visit(instruction, self.analysis.block, merged)
        if self.branches.taken:
            self.branches.fold(self.editor)
        dead = self.editor.finish(sweep_all=True)
        for instruction in reversed(dead):
            self.context.remark(self.function, instruction, "remove_dead", "is unused")
        return self.changed or bool(dead)

    def _visit(self, instruction: Instruction, block: Block, merged: set[str] | None) -> None:
        live = instruction
        if instruction.opcode in ("br", "switch") and (label := self.branches.decide(instruction, block)):
            self.context.remark(self.function, instruction, "known_branch", f"goes to %{label}")
            self.changed = True
        elif instruction.opcode == "phi" and (live := self.branches.narrowed(instruction, block)) is not instruction:
            self.touched.add(instruction)
        if merged is not None:
            if instruction not in self.touched and merged.isdisjoint(names_read(instruction)):
                return
            merged.add(instruction.name or "")
        if op := self.analysis.operation:
            self._rewrite(instruction, op)
        elif instruction.opcode in PURE_OPCODES and self._concerns_floats(instruction):
            value = folds.follow_through(live, self.analysis.evaluator)
            if value is not None:
                self.context.remark(self.function, instruction, "follow_through", _described(value))
                self._replace(instruction, value)

    def _prepare(self, instruction: Instruction) -> None:
        if self.editor.substitute(instruction):
            self.touched.add(instruction)

    def _concerns_floats(self, instruction: Instruction) -> bool:
        return instruction in self.touched or any(format_of(each.type) for each in (instruction, *instruction.operands))

    def _rewrite(self, instruction: Instruction, op: FloatOperation) -> None:
        while True:
            site = OperationSite(op, self.analysis, self.uses)
            for name, rule in _rules_for(site):  # noqa: B007
                if (rewrite := rule(site)) is not None:
                    break
            else:
                return
            if self.context.wants_remarks:
                relied_on = [flag for flag in ("nnan", "ninf", "nsz") if self._relies_on(flag, rule, site, rewrite)]
                self.context.remark(self.function, instruction, name, _described(rewrite), relied_on)
            if not isinstance(rewrite, FloatOperation):
                return self._replace(instruction, rewrite)
            self.editor.release(instruction)
            respell(self.function, instruction, rewrite)
            self.uses.update(names_read(instruction))
            op, self.changed = rewrite, True

    def _relies_on(self, flag: str, rule: Fold, site: OperationSite, rewrite: Rewrite) -> bool:
        bare = replace(site.op, flags=site.op.flags - {flag})
        other = rule(OperationSite(bare, self.without.get(flag, self.analysis), self.uses))
        return other is None or (other != rewrite and not isinstance(other, FloatOperation))

    def _replace(self, instruction: Instruction, value: Value) -> None:
        if type(value) is Local:
            self.uses[value.name] += self.uses[instruction.name or ""]
        self.editor.replace(instruction, value)
        self.changed = True


def simplify(function: Function, context: Context) -> bool:
    latest = _Round(function, context)
    changed = latest.run(None)
    for _ in range(_ROUNDS):
        is_reshaped = bool(latest.branches.taken)
        merged = merge_equal(function, context, Dominators(function) if is_reshaped else latest.analysis.tree)
        changed |= bool(merged)
        if not ((merged or is_reshaped) and (latest := _Round(function, context)).run(None if is_reshaped else merged)):
            break
    return changed
