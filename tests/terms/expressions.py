"""Expressions that are built twice: through the constructors, and by applying `meaning` to the operands' values."""

from functools import partial
from itertools import product
from typing import NamedTuple

from ieee.samples import all_floats, boundary_floats, some_value

from llfp.ieee.rounding import MODES, NEAREST, TOWARD_ZERO
from llfp.terms import bits, floats
from llfp.terms.operations import EXPONENT_WIDTH, meaning
from llfp.terms.rewriting import rebuild
from llfp.terms.term import Symbol, Term, constant, variable


class Expression(NamedTuple):
    term: Term
    values: list
    text: str

    @property
    def sort(self):
        return self.term.sort


class Table:
    """Rows of inputs. Building an expression checks its normal form, and the classes of every subterm, on each row."""

    def __init__(self, sorts, rows):
        self.size, self.columns, self.inputs = len(rows), {}, {}
        for (name, sort), column in zip(sorts.items(), zip(*rows, strict=True), strict=True):
            width = floats.MODE_WIDTH if sort == "mode" else sort if isinstance(sort, int) else sort.width
            term = variable(width, Symbol(name))
            self.columns[term] = list(column)
            self.inputs[name] = Expression(term, list(column), name)
            if not isinstance(sort, int | str):
                self.inputs[name] = self.build("from_bits", self.inputs[name], sort=sort)._replace(text=name)

    @classmethod
    def exhaustive(cls, **sorts):
        ranges = [MODES if s == "mode" else range(1 << s) if type(s) is int else all_floats(s) for s in sorts.values()]
        return cls(sorts, list(product(*ranges)))

    @classmethod
    def sampled(cls, random, size, **sorts):
        def value(sort):
            if sort == "mode":
                return random.choice(MODES)
            if not isinstance(sort, int) and random.random() < 0.25:
                return random.choice((0, sort.sign_bit))
            return some_value(random, sort)

        return cls(sorts, [[value(sort) for sort in sorts.values()] for _ in range(size)])

    def constant(self, sort, value):
        term = constant(sort, value)
        return Expression(term, [term.value] * self.size, f"{sort}:{term.value:#x}")

    def column(self, term):
        if term not in self.columns:
            if term.value is not None:
                values = [term.value] * self.size
            else:
                compute = meaning(term.op, term.sort, [arg.sort for arg in term.args], term.data)
                values = list(map(compute, *map(self.column, term.args)))
            if not isinstance(term.sort, int):
                assert all(term.sort.classify(each) & term.classes for each in set(values)), f"classes of {term}"
            self.columns[term] = values
        return self.columns[term]

    def build(self, op, *args, sort=None, data=None):
        """The operation, whose sort is by default the evident one."""
        if op in ("eq", "ult", "slt", "class", "flt", "feq"):
            sort = 1
        elif op == "concat":
            sort = args[0].sort + args[1].sort
        elif op == "to_bits":
            sort = args[0].sort.width
        elif op == "exponent":
            sort = EXPONENT_WIDTH
        elif sort is None:
            sort = args[1 if op == "scale" else -1].sort
        values = list(map(meaning(op, sort, [arg.sort for arg in args], data), *(arg.values for arg in args)))
        text = f"{op}:{sort}{'' if data is None else f':{data}'}({', '.join(arg.text for arg in args)})"
        if op in ("and", "or") and len(args) == 2:
            term = (bits.and_ if op == "and" else bits.or_)(args[0].term, args[1].term)
        else:
            pattern = Term()
            pattern.op, pattern.sort, pattern.data, pattern.args = op, sort, data, ()
            term = rebuild(pattern, [arg.term for arg in args])
        assert term.sort == sort, text
        built = Expression(term, values, text)
        self.check(built, term)
        return built

    def check(self, expression, term):
        found = self.column(term)
        if found != expression.values:
            row = next(row for row in range(self.size) if found[row] != expression.values[row])
            where = {name: hex(each.values[row]) for name, each in self.inputs.items()}
            raise AssertionError(
                f"{expression.text} is {expression.values[row]:#x}, but {term} is {found[row]:#x} at {where}"
            )


class Generator:
    """Random expressions over few leaves and with much sharing, so that rules fire."""

    def __init__(self, random, formats, widths=(1, 2, 3, 5, 8), rows=48, modes=MODES, without=()):
        self.random, self.formats, self.widths, self.modes, self.without = random, formats, widths, modes, without
        sorts = {f"{letter}_{sort}": sort for sort in (*formats, *widths) for letter in "xyz"}
        self.table = Table.sampled(random, rows, mode="mode", **sorts)
        self.recent = {}
        self.usual_mode = self.any_mode()

    def any_mode(self):
        if self.modes is MODES and self.random.random() < 0.4:
            mode = self.table.inputs["mode"]
            return self.table.build("mirror", mode) if self.random.random() < 0.2 else mode
        return self.table.constant(floats.MODE_WIDTH, self.random.choice((NEAREST, *self.modes)))

    def mode(self):
        return self.usual_mode if self.random.random() < 0.8 else self.any_mode()

    def fresh(self, sort, depth):
        self.recent.clear()
        self.usual_mode = self.any_mode()
        return self.of(sort, depth)

    def of(self, sort, depth):
        recent = self.recent.setdefault(sort, [])
        if recent and self.random.random() < 0.25:
            return self.random.choice(recent[-4:])
        if depth <= 0 or self.random.random() < 0.12:
            made = self.leaf(sort)
        else:
            kinds = self.floats if not isinstance(sort, int) else self.booleans if sort == 1 else self.integers
            choices = kinds(sort, lambda each=sort: self.of(each, depth - 1))
            op = self.random.choice([op for op in choices if op not in self.without])
            made = choices[op](partial(self.table.build, op.strip("'")))
        recent.append(made)
        return made

    def leaf(self, sort):
        random = self.random
        if (made := self.table.inputs.get(f"{random.choice('xxyyz')}_{sort}")) and random.random() < 0.7:
            return made
        if isinstance(sort, int):
            return self.table.constant(sort, some_value(random, sort))
        common = (0, sort.one, sort.one + sort.least_normal, sort.infinity, random.choice(boundary_floats(sort)))
        return self.table.constant(sort, random.choice(common) ^ random.choice((0, sort.sign_bit)))

    def floats(self, f, of):
        """A way to build each operation. A primed name makes the operation more likely."""
        choice, mode = self.random.choice, self.mode
        others = [each for each in self.formats if each is not f]
        quotient = self.table.constant(floats.MODE_WIDTH, choice((NEAREST, TOWARD_ZERO)))
        return {
            **dict.fromkeys(("fneg", "fneg'", "fabs", "fabs'"), lambda build: build(of())),
            **dict.fromkeys(("fadd", "fmul", "fdiv"), lambda build: build(mode(), of(), of())),
            **dict.fromkeys(("fsqrt", "fround"), lambda build: build(mode(), of())),
            **dict.fromkeys(("flip_zero", "flip_zero'"), lambda build: build(of(1), of())),
            **dict.fromkeys(("convert", "convert'", "convert''"), lambda b: b(mode(), of(choice(others)), sort=f)),
            "fma": lambda build: build(mode(), of(), of(), of()),
            "frem": lambda build: build(quotient, of(), of()),
            "scale": lambda build: build(mode(), of(), of(choice(self.widths))),
            "from_int": lambda build: build(mode(), of(choice(self.widths)), sort=f),
            "from_bits": lambda build: build(of(f.width), sort=f),
            "ite": lambda build: build(of(1), of(), of()),
        }

    def booleans(self, _, of):
        random = self.random
        f, width = random.choice(self.formats), random.choice(self.widths)
        mask = random.choice((random.getrandbits(8), 1 << random.randrange(8), 0x18, 0x81, 0x7E, 0)) << 2
        mask |= random.choice((0, 3))
        return {
            **dict.fromkeys(("and", "or", "xor", "and'", "or'"), lambda build: build(of(), of())),
            **dict.fromkeys(("eq", "ult", "slt"), lambda build: build(of(width), of(width))),
            **dict.fromkeys(("eq'", "flt", "feq"), lambda build: build(of(f), of(f))),
            **dict.fromkeys(("class", "class'"), lambda build: build(of(f), data=mask)),
            "not": lambda build: build(of()),
            "ite": lambda build: build(of(), of(), of()),
            "extract": lambda build: build(of(width), sort=1, data=random.randrange(width)),
        }

    def integers(self, width, of):
        random = self.random
        binary = ("and", "or", "xor", "add", "add'", "sub", "mul", "shl", "lshr", "ashr")
        part = random.choice([each for each in self.widths if each < width])
        whole = random.choice([each for each in (*self.widths, width + 1) if each > width])
        choices = {
            **dict.fromkeys((*binary, random.choice(("udiv", "urem", "sdiv", "srem"))), lambda b: b(of(), of())),
            **dict.fromkeys(("concat", "concat'"), lambda build: build(of(width - part), of(part))),
            **dict.fromkeys(
                ("extract", "extract'"), lambda b: b(of(whole), sort=width, data=random.randint(0, whole - width))
            ),
            "not": lambda build: build(of()),
            "ite": lambda build: build(of(1), of(), of()),
            "sext": lambda build: build(of(part), sort=width),
            "to_int": lambda build: build(of(random.choice(self.formats)), sort=width),
        }
        for f in self.formats:
            if f.width == width:
                choices |= dict.fromkeys(("to_bits", "to_bits'", "to_bits''"), lambda build, f=f: build(of(f)))
        if width == EXPONENT_WIDTH:
            choices["exponent"] = choices["exponent'"] = lambda build: build(of(random.choice(self.formats)))
        return choices
