"""Small random functions that combine memory, calls, loops, attributes and floating point, as text.

Most are defined on ordinary inputs. Accesses crowd into the first 16 bytes of few objects, so that they meet.
"""

from functools import partial

from soundness import extensions, lengths

PREAMBLE = (
    extensions.PREAMBLE
    + """
@g = global [4 x i32] zeroinitializer, align 16
@e = external global [4 x i32], align 4
@flexible = external global { i32, [0 x i32] }, align 4
@table = constant [4 x i32] [i32 1, i32 1073741824, i32 3, i32 1082130432], align 16
@slot = global ptr null, align 8
declare void @opaque()
declare void @use(ptr)
declare void @note(i32) nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @note_byte(i8 signext) nounwind
declare void @by_value(ptr byval(i64) align 4)
declare i32 @next()
declare ptr @find(ptr)
declare void @look(ptr captures(none) readonly) nounwind
declare void @fill(ptr captures(none) writeonly) nounwind willreturn memory(argmem: write)
declare void @update(ptr captures(none), i32) nounwind willreturn memory(argmem: readwrite)
declare i32 @peek(ptr captures(none)) nounwind willreturn memory(argmem: read)
declare i32 @survey() nounwind willreturn memory(read)
declare i32 @hash(i32) nounwind willreturn memory(none)
declare ptr @__errno_location() nounwind willreturn memory(none)
declare float @sqrtf(float)
declare double @sqrt(double)
declare float @fmodf(float, float)
declare double @fmod(double, double)
declare double @frexp(double, ptr)
!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"integer", !1, i64 0}
!3 = !{!"real", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
"""
)
_UNKNOWN = [
    "void @opaque()", "void @use(ptr)", "void @use(ptr)", "void @note(i32)", "i32 @next()", "ptr @find(ptr)",
    "void @look(ptr)", "void @fill(ptr)", "void @update(ptr, i32)", "i32 @peek(ptr)", "i32 @survey()", "i32 @hash(i32)",
    "void @note_byte(i8 signext)", "void @by_value(ptr byval(i64) align 4)",
]  # fmt: skip
_ON_POINTERS = [
    *[""] * 6, "noundef", "noalias", "noalias", "nonnull align 4", "dereferenceable(32) align 8", "captures(none)",
    "noalias writable dereferenceable(16) align 4", "noundef captures(none)", "readonly", "writeonly", "nofree",
    "byval([4 x i64]) align 8", "byref([4 x i64]) align 8", "initializes((0, 4))", "dereferenceable_or_null(16)",
]  # fmt: skip
_ON_FUNCTIONS = [
    *[""] * 14, "nounwind", "mustprogress", "nounwind willreturn", "nofree", "memory(argmem: readwrite)",
    "memory(write, inaccessiblemem: readwrite)", '"no-nans-fp-math"="true"', '"no-signed-zeros-fp-math"="true"',
    '"no-infs-fp-math"="true"', '"no-builtins"',
]  # fmt: skip
_FLAGS = [*[""] * 6, "nnan ", "nnan ninf nsz ", "fast ", "fast ", "reassoc nsz ", "contract "]
_SIZES = {"i8": 1, "i32": 4, "i64": 8, "half": 2, "float": 4, "double": 8, "ptr": 8}


class _Writer:
    """A `closed` function calls nothing unknown and promises nothing, so that it can be run natively."""

    def __init__(self, random, name, closed, caller=None, scalable=False):
        self.random, self.name, self.closed, self.caller = random, name, closed, caller
        self.real = caller.real if caller else random.choice(("float", "float", "float", "double"))
        self.flags = caller.flags if caller else "" if closed else random.choice(_FLAGS)
        self.is_strict = caller.is_strict if caller else not closed and not self.flags and random.random() < 0.1
        self.has_types = caller.has_types if caller else not closed and random.random() < 0.12
        self.values = {"i32": [], self.real: [], "ptr": [], "i1": []}
        self.entry, self.lines, self.label, self.count, self.depth, self.others = [], [], "entry", 0, 0, []
        self.is_scalable = caller.is_scalable if caller else scalable
        self.extras = {}
        """What the statements add to the header, by kind."""

    def chance(self, share):
        return self.random.random() < share

    def fresh(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def add(self, type_, text, keep=True):
        name = self.fresh("%v")
        self.lines.append(f"  {name} = {text}")
        if keep and type_ in self.values:
            self.values[type_].append(name)
        return name

    def call(self, result, callee, *arguments, flags=""):
        text = f"call {flags}{result} {callee}({', '.join(arguments)}){' strictfp' * self.is_strict}"
        return self.lines.append(f"  {text}") if result == "void" else self.add(result, text)

    def start(self, label):
        self.lines.append(f"{label}:")
        self.label = label

    def pick(self, type_, constants=0.2):
        random, known = self.random, self.values.get(type_)
        if type_ == "i1":
            return random.choice(known) if known and self.chance(0.3) else self.condition()
        if type_ == "i8":
            return self.add("i8", f"trunc i32 {self.pick('i32', 0)} to i8")
        if known and not self.chance(constants):
            return known[-1] if self.chance(0.55) else random.choice(known)
        if type_ == "ptr":
            return random.choice(("@g", "@g", "@e"))
        return random.choice(
            ("0", "1", "2", "3", "7") if type_[0] == "i" else ("1.0", "2.0", "3.0", "4.0", "-2.0", "0.0")
        )

    def some_type(self):
        return self.random.choice(("i32", self.real))

    def address(self, type_, to_read=False):
        random, base = self.random, self.pick("ptr")
        if self.chance(0.08) and to_read:
            base = "@table" if self.closed else random.choice(("@table", "@flexible"))
        if self.chance(0.55):
            return base
        flags = random.choice(("", "inbounds ", "inbounds ", "inbounds nuw "))
        if self.values["i32"] and self.chance(0.6 if self.depth else 0.2):
            index = self.values["i32"][-1] if self.chance(0.5) else self.counter
            index = self.add("i32", f"and i32 {index}, {3 if _SIZES.get(type_, 8) < 8 else 1}", keep=False)
            return self.add("ptr", f"getelementptr {flags}{type_}, ptr {base}, i32 {index}", keep=False)
        return self.add("ptr", f"getelementptr {flags}i8, ptr {base}, i64 {random.choice((4, 4, 8))}", keep=False)

    def _ending(self, type_):
        tag = f", !tbaa !{4 if type_ == 'i32' else 5}" if self.has_types and type_ in ("i32", self.real) else ""
        return f", align {self.random.choice((4, 4, 4, 4, 1))}{tag}"

    def load(self, type_=None):
        type_ = type_ or self.some_type()
        notes = [", !noundef !{}", ", !invariant.load !{}", *[", !range !{i32 0, i32 8}"] * (type_ == "i32")]
        note = self.random.choice(notes) if not self.closed and self.chance(0.1) else ""
        volatile, address = "volatile " * self.chance(0.06), self.address(type_, to_read=True)
        return self.add(type_, f"load {volatile}{type_}, ptr {address}{self._ending(type_)}{note}")

    def store(self):
        type_ = "i8" if self.chance(0.06) else self.some_type()
        value, address = self.pick(type_), self.address(type_)
        self.lines.append(
            f"  store {'volatile ' * self.chance(0.06)}{type_} {value}, ptr {address}{self._ending(type_)}"
        )

    def vector(self):
        t = f"<2 x {self.real}>"
        loaded = self.add(t, f"load {t}, ptr {self.pick('ptr')}, align 4")
        if not self.is_strict:
            loaded = self.add(t, f"fadd {self.flags}{t} {loaded}, <{self.real} 1.0, {self.real} 2.0>")
        self.lines.append(f"  store {t} {loaded}, ptr {self.pick('ptr')}, align 4")

    def arithmetic(self, type_=None, first=None):
        random, t = self.random, type_ or self.some_type()
        a, b = first or self.pick(t, 0), self.pick(t, 0.45)
        if t == "i32":
            name = random.choice(("add", "add nsw", "sub", "xor", "and", "or", "mul", "mul", "udiv"))
            b = "2" if name == "mul" else "3" if name == "udiv" and self.closed else b
            return self.add(t, f"{name} i32 {a}, {b}")
        name = random.choice(("fadd", "fadd", "fadd", "fsub", "fmul", "fmul", "fdiv"))
        if not self.is_strict:
            return self.add(t, f"{name} {self.flags}{t} {a}, {b}")
        words = 'metadata !"round.dynamic"', f'metadata !"fpexcept.{random.choice(("strict", "strict", "maytrap"))}"'
        return self.call(t, f"@llvm.experimental.constrained.{name}.f{8 * _SIZES[t]}", f"{t} {a}", f"{t} {b}", *words)

    def condition(self):
        random, style = self.random, self.random.random()
        if style < 0.2:
            a, b = self.address("i32"), random.choice((self.pick("ptr"), self.pick("ptr"), "null"))
            return self.add("i1", f"icmp {random.choice(('eq', 'ne', 'eq' if self.closed else 'ult'))} ptr {a}, {b}")
        if style < 0.3:
            number = self.add("i64", f"ptrtoint ptr {self.pick('ptr')} to i64")
            return self.add("i1", f"icmp eq i64 {self.add('i64', f'and i64 {number}, 7')}, 0")
        if style < 0.55 and not self.is_strict:
            t, predicate = self.real, random.choice(("olt", "oge", "une", "ult"))
            return self.add("i1", f"fcmp {self.flags}{predicate} {t} {self.pick(t, 0)}, {self.pick(t, 0.7)}")
        predicate = random.choice(("eq", "ne", "slt", "ugt"))
        return self.add("i1", f"icmp {predicate} i32 {self.pick('i32', 0)}, {self.pick('i32', 0.7)}")

    def select(self):
        t = self.random.choice(("i32", self.real, "ptr"))
        if self.chance(0.2) and t != "ptr":
            return self.add(t, f"freeze {t} {self.pick(t, 0)}")
        return self.add(t, f"select i1 {self.pick('i1')}, {t} {self.pick(t)}, {t} {self.pick(t)}")

    def local(self):
        """A local array, mostly filled, and perhaps a lifetime for it around some statements."""
        name, style = self.fresh("%a"), self.random.random()
        self.entry.append(f"  {name} = alloca [4 x i32], align {self.random.choice((4, 8, 16))}")
        if has_lifetime := self.chance(0.4):
            self.call("void", "@llvm.lifetime.start.p0", f"ptr {name}")
        if style < 0.3 or self.closed:
            self.call("void", "@llvm.memcpy.p0.p0.i64", f"ptr {name}", f"ptr {self.pick('ptr')}", "i64 16", "i1 false")
        elif style < 0.5:
            self.call("void", "@llvm.memset.p0.i64", f"ptr {name}", "i8 0", "i64 16", "i1 false")
        elif style < 0.9:
            self.lines.append(f"  store i32 {self.pick('i32')}, ptr {name}, align 4")
        self.values["ptr"].append(name)
        self.statements(1)
        self.load()
        if has_lifetime:
            self.call("void", "@llvm.lifetime.end.p0", f"ptr {name}")
            self.values["ptr"].remove(name)

    def travel(self):
        """A pointer goes through memory, or through an integer."""
        pointer, volatile = self.pick("ptr"), "volatile " * self.chance(0.15)
        if self.chance(0.2):
            return self.add("ptr", f"inttoptr i64 {self.add('i64', f'ptrtoint ptr {pointer} to i64')} to ptr")
        slot = "@slot"
        if self.closed or self.chance(0.4):
            self.entry.append(f"  {(slot := self.fresh('%s'))} = alloca ptr, align 8")
        if slot != "@slot" or self.chance(0.7):
            self.lines.append(f"  store {volatile}ptr {pointer}, ptr {slot}, align 8")
        if self.chance(0.4):
            self.statements(1)
        self.add("ptr", f"load {volatile}ptr, ptr {slot}, align 8")
        if slot == "@slot" and self.chance(0.4):
            self.lines.append("  store ptr null, ptr @slot, align 8")
        return self.random.choice((self.load, self.store))()

    def bytes(self):
        name, size = self.random.choice(("memset.p0", "memcpy.p0.p0", "memmove.p0.p0")), self.random.choice((4, 8))
        second = f"i8 {self.random.choice((0, 1))}" if name == "memset.p0" else f"ptr {self.address('i32', True)}"
        self.call("void", f"@llvm.{name}.i64", f"ptr {self.address('i32')}", second, f"i64 {size}", "i1 false")

    def unknown(self):
        head, _, parameters = self.random.choice(_UNKNOWN)[:-1].partition("(")
        self.call(*head.split(), *(f"{each} {self.pick(each.split()[0])}" for each in parameters.split(", ") if each))

    def library(self):
        t, style = self.real, self.random.random()
        if self.is_strict:
            if style < 0.5:
                return self.call("i32", "@llvm.get.rounding")
            return self.call("void", "@llvm.set.rounding", f"i32 {self.random.randrange(4)}")
        if style < 0.25 and t == "double":
            return self.call(t, "@frexp", f"double {self.pick(t)}", f"ptr {self.address('i32')}")
        if style < 0.5:
            self.values["ptr"].remove(errno := self.call("ptr", "@__errno_location"))
            self.lines.append(f"  store i32 0, ptr {errno}, align 4")
        name, count = self.random.choice((("sqrt", 1), ("sqrt", 1), ("fmod", 2)))
        self.call(t, f"@{name}{'f' * (t == 'float')}", *(f"{t} {self.pick(t)}" for _ in range(count)), flags=self.flags)
        return style < 0.5 and self.add("i32", f"load i32, ptr {errno}, align 4")

    def callee(self):
        name = f"{self.name}.{self.fresh('callee')}"
        inner = _Writer(self.random, name, self.closed, self)
        types, result = ["ptr", self.some_type(), *["ptr"] * self.chance(0.3)], self.some_type()
        linkage = self.random.choice(("internal ", "internal ", ""))
        text, arguments = inner.define(linkage, result, types, self.random.randint(1, 2))
        self.others.append(text)
        self.call(result, f"@{name}", *(f"{each} {self.pick(each.split()[0])}" for each in arguments))

    def nested(self, work):
        """Values that are made inside do not outlive it."""
        saved = {type_: list(names) for type_, names in self.values.items()}
        self.depth += 1
        result = work()
        self.depth, self.values = self.depth - 1, saved
        return result

    def branch(self):
        t, inside, after = self.some_type(), self.fresh("then"), self.fresh("join")
        condition, before, other = self.pick("i1"), self.label, self.pick(t)
        self.lines.append(f"  br i1 {condition}, label %{inside}, label %{after}")
        self.start(inside)
        if traps := not self.closed and self.chance(0.08):
            self.call("void", "@llvm.trap")
            self.lines.append("  unreachable")
        else:
            value, last = self.nested(lambda: (self.statements(1), self.pick(t))[1]), self.label
            self.lines.append(f"  br label %{after}")
        self.start(after)
        if not traps:
            self.add(t, f"phi {t} [ {other}, %{before} ], [ {value}, %{last} ]")

    def loop(self):
        random, t = self.random, self.some_type()
        bound = random.choice(("2", "3", "4"))
        if self.chance(0.4):
            number = self.pick("i32", 0)
            bound = number if self.chance(0.3) else self.add("i32", f"and i32 {number}, 3", keep=False)
        first, before, head, after = self.pick(t, 0.5), self.label, self.fresh("loop"), self.fresh("done")
        self.lines.append(f"  br label %{head}")
        self.start(head)
        place, counter, total, outer = len(self.lines), self.fresh("%i"), self.fresh("%t"), self.counter

        def body():
            self.counter = counter
            self.values["i32"].append(counter)
            self.statements(1)
            if self.chance(0.5):
                self.load(t)
            return self.arithmetic(t, total)

        value, self.counter = self.nested(body), outer
        step = self.add("i32", f"add {random.choice(('', 'nuw nsw '))}i32 {counter}, 1", keep=False)
        again = self.add("i1", f"icmp {random.choice(('ult', 'slt'))} i32 {step}, {bound}", keep=False)
        self.lines.append(f"  br i1 {again}, label %{head}, label %{after}")
        self.lines[place:place] = [
            f"  {counter} = phi i32 [ 0, %{before} ], [ {step}, %{self.label} ]",
            f"  {total} = phi {t} [ {first}, %{before} ], [ {value}, %{self.label} ]",
        ]
        self.start(after)
        self.values[t].append(value)

    def statements(self, how_many):
        is_top, is_open = not self.depth and len(self.lines) < 14, not self.closed
        weights = {
            self.load: 5, self.store: 8, self.arithmetic: 3, self.select: 1, self.bytes: 1.5, self.vector: 0.7,
            self.unknown: 5 * is_open, self.library: (4 if self.is_strict else 1) * is_open, self.local: 2.5 * is_top,
            self.travel: 1.5 * is_top, self.branch: 3 if is_top else 0.5 * (self.depth < 2), self.loop: 5 * is_top,
            self.callee: 2.5 * (not self.caller), partial(lengths.statement, self): 15 * self.is_scalable,
        }  # fmt: skip
        weights |= {partial(each, self): weight * is_open for each, weight in extensions.STATEMENTS.items()}
        for statement in self.random.choices(list(weights), weights.values(), k=how_many):
            statement()

    def define(self, linkage, result, types, statements):
        """The text, and how each argument is passed."""
        random, parameters, arguments = self.random, [], []
        for number, type_ in enumerate(types):
            words = random.choice(_ON_POINTERS if type_ == "ptr" else ("", "noundef")) * (not self.closed)
            if self.caller and words.startswith(("by", "deref")):
                words = "byval([4 x i32]) align 4" * words.startswith("byval")
            self.values[type_].append(f"%p{number}")
            parameters.append(f"{type_} {words} %p{number}")
            arguments.append(f"{type_} {words * words.startswith('byval')}")
        self.counter = (self.values["i32"] or ["1"])[0]
        self.statements(statements)
        if result in ("i32", self.real) and self.chance(0.5):
            self.load(result)
            self.arithmetic(result)
        value = "" if result == "void" else self.pick(result, 0)
        attributes = "strictfp" if self.is_strict else random.choice(_ON_FUNCTIONS) * (not self.closed)
        attributes += " noinline" * bool(self.caller and self.chance(0.4))
        attributes += "".join(f" {self.extras.get(kind, '')}" for kind in ("range", "personality"))
        header = f"define {linkage}{result} @{self.name}({', '.join(parameters)}) {attributes} {{"
        return "\n".join(
            [header, "entry:", *self.entry, *self.lines, f"  ret {result} {value}", "}", *self.others, ""]
        ), arguments


def routine(random, name, closed=False, scalable=False):
    """A function and its callees, to stand after `PREAMBLE`. A closed one takes two pointers, a real and an i32."""
    writer = _Writer(random, name, closed, scalable=scalable)
    types = ["ptr", *["ptr"] * (closed or writer.chance(0.6)), writer.real, "i32"]
    result = random.choice(("i32", writer.real, writer.real, *("i32", "void", "void", "ptr") * (not closed)))
    return writer.define("", result, types, random.randint(2, 3) + 2 * closed)[0]
