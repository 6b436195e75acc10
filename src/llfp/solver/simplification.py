"""Simplifying a conjunction by what each of its parts says of the others, class analysis included."""

from llfp.ieee.formats import ALL
from llfp.terms.bits import all_, boolean
from llfp.terms.classes import result_classes
from llfp.terms.rewriting import rebuild
from llfp.terms.term import FALSE, TRUE, Term, constant, walk


def parts_of(formula: Term) -> list[Term]:
    """The conjuncts, with negated disjunctions opened."""
    parts: dict[Term, None] = {}
    pending, seen = [formula], set()
    while pending:
        each = pending.pop()
        if each in seen:
            continue
        seen.add(each)
        if each.op == "and":
            pending += each.args
        elif each.op == "not" and each.args[0].op == "or":
            pending += [~arg for arg in each.args[0].args]
        elif each is not TRUE:
            parts[each] = None
    return list(parts)


def _once(parts: list[Term], fixed: dict[Term, int]) -> Term:
    truths: dict[Term, Term] = {}
    masks: dict[Term, int] = {}
    equations: dict[Term, Term] = {}
    for part in parts:
        atom, holds = (part.args[0], False) if part.op == "not" else (part, True)
        if atom.op == "class":
            masks[atom.args[0]] = masks.get(atom.args[0], ALL) & atom.data
        elif truths.setdefault(atom, boolean(holds)) is not boolean(holds):
            return FALSE
        elif atom.op == "var":
            fixed[atom] = holds
        elif holds and atom.op in ("eq", "feq") and atom.args[1].value is not None:
            # A comparison with zero is a class test, so an equal float has the same bits.
            if atom.args[0].op == "var":
                fixed[atom.args[0]] = atom.args[1].value
            else:
                equations.setdefault(atom.args[0], atom)

    # `own` is a term made from simplified operands; `used` is what stands for it inside other terms. A part is never
    # simplified by itself, only by its subterms, so the conjunction keeps its meaning.
    own: dict[Term, Term] = {}
    used: dict[Term, Term] = {}
    classes: dict[Term, int] = {}
    derived: dict[Term, int] = {}
    for term in walk(parts):
        if term.op == "var" and term in fixed:
            new = constant(term.sort, fixed[term])
        elif term.args and equations.get(term.args[0]) is term:
            new = rebuild(term, [own[arg] for arg in term.args])
        else:
            new = rebuild(term, [used[arg] for arg in term.args]) if term.args else term
        own[term] = new
        used[term] = equations[term].args[1] if term in equations else new
        if term.classes:
            given = [classes.get(arg, 0) for arg in term.args]
            narrower = any(mask != arg.classes for mask, arg in zip(given, term.args, strict=True))
            derived[term] = new.classes & term.classes & (result_classes(term, given) if narrower else ALL)
            classes[term] = derived[term] & masks.get(term, ALL)
            if not classes[term]:
                return FALSE
        elif term.op == "class":
            x = term.args[0]
            if not derived[x] & ~term.data:
                own[term] = TRUE
            if not classes[x] & term.data or not classes[x] & ~term.data:
                used[term] = boolean(classes[x] & term.data)
        elif term in truths:
            used[term] = truths[term]
    return all_(~own[part.args[0]] if part.op == "not" else own[part] for part in parts)


def simplify(formula: Term) -> tuple[Term, dict[Term, int]]:
    """A formula, and values of variables no longer in it, that together have the same models as the given one."""
    fixed: dict[Term, int] = {}
    parts = parts_of(formula)
    for _ in range(4):
        if formula.value is not None:
            break
        formula = _once(parts, fixed)
        if set(parts) == set(parts := parts_of(formula)):
            break
    return formula, fixed
