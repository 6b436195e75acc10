"""Cross-lane operations: written pairs, and random ones against a wave that is run lane by lane."""

from collections import Counter
from random import Random

from case import bodies, check, table, twins


def first(value, to="r", type_="float", bundle=""):
    return f"%{to} = call {type_} @llvm.amdgcn.readfirstlane({type_} {value}) {bundle};"


def lane(value, index, to="r"):
    return f"%{to} = call float @llvm.amdgcn.readlane(float {value}, i32 {index});"


def vote(name, operands):
    return f"%r = call i64 @llvm.amdgcn.{name}({operands});"


X, XC = "float (float %x, i32 %i)", "float (float %x, i1 noundef %c)"
TOKENS = "".join(f"%{each} = call token @llvm.experimental.convergence.{each}();" for each in ("entry", "anchor"))
TIED = '[ "convergencectrl"(token %{}) ]'.format
BRANCH = (
    "e: {} br i1 %c, label %t, label %j; t: {} br label %j; j: %p = phi float [%r, %t], [0.0, %e]; ret float %p".format
)
LOOP = (
    "e: {} br label %l; l: %n = phi i32 [0, %e], [%m, %l]; {} %m = add i32 %n, 1; %d = icmp ult i32 %m, %i;"
    "br i1 %d, label %l, label %o; o: ret float %r"
).format
SELECTED = "%c = icmp eq i32 %i, 3; %r = select i1 %c, float %v, float 0.0"

test_pairs = table(
    twins(
        "hoisted",
        X,
        "%v = fadd float %x, 1.0;" + lane("%v", "%i"),
        correct=lane("%x", "%i", "v") + "%r = fadd float %v, 1.0",
        incorrect=lane("%x", "%i", "v") + "%r = fadd float %v, 2.0",
        unknown=["%r = fadd float %x, 1.0", "%v = fadd float %x, 1.0;" + first("%v")],
    ),
    twins(
        "with an operand of its own",
        "float (float %x, float %y)",
        "%v = fadd float %x, %y;" + first("%v"),
        correct=first("%x", "a") + first("%y", "b") + "%r = fadd float %a, %b",
        unknown=first("%x", "a") + "%r = fadd float %a, %y",
    ),
    twins(
        "with its flags",
        X,
        "%v = fmul contract float %x, 3.0;" + first("%v"),
        correct=first("%x", "v") + "%r = fmul contract float %v, 3.0",
        incorrect=first("%x", "v") + "%r = fmul contract reassoc float %v, 3.0",
    ),
    twins("twice", X, first("%x", "a") + lane("%a", "%i"), correct=first("%x")),
    twins("of a constant", X, lane("1.0", "5"), correct="ret float 1.0"),
    twins("from a lane that may be off", X, "ret float 1.0", unknown=lane("1.0", "5")),
    twins("equal in this lane only", X, lane("%x", "3", "v") + SELECTED, unknown=lane("%x", "%i", "v") + SELECTED),
    twins("frozen", X, "%v = freeze float %x;" + first("%v"), unknown=first("%x", "v") + "%r = freeze float %v"),
    twins(
        "assumed in this lane only",
        "i32 (i32 %x, i1 noundef %c)",
        first("%x", "v", "i32") + "%c0 = icmp eq i32 %x, 0; %r = select i1 %c0, i32 %v, i32 0",
        unknown="ret i32 0",
    ),
    twins("out of a branch", XC, BRANCH("", first("%x")), unknown=BRANCH(first("%x"), "")),
    twins("into a branch", XC, BRANCH(first("%x"), ""), unknown=BRANCH("", first("%x"))),
    twins(
        "within a branch",
        XC,
        BRANCH("%v = fneg float %x;", first("%v")),
        correct=BRANCH("", first("%x", "v") + "%r = fneg float %v;"),
    ),
    twins("out of a loop", X, LOOP("", first("%x")), unknown=LOOP(first("%x"), "")),
    twins(
        "past a call that may end some lanes",
        X,
        "call void @g();" + first("%x"),
        module="declare void @g()",
        unknown=first("%x") + "call void @g(); ret float %r",
    ),
    twins(
        "tied",
        f"{X} convergent",
        TOKENS + "%v = fneg float %x;" + first("%v", bundle=TIED("entry")),
        correct=TOKENS + first("%x", "v", bundle=TIED("entry")) + "%r = fneg float %v",
        unknown=TOKENS + first("%x", "v", bundle=TIED("anchor")) + "%r = fneg float %v",
    ),
    twins(
        "by work-item",
        "i32 ()",
        "%a = call i32 @llvm.amdgcn.workitem.id.x();" + first("%a", type_="i32"),
        unknown="%r = call i32 @llvm.amdgcn.workitem.id.x()",
    ),
    twins(
        "by work-group",
        "i32 ()",
        "%a = call i32 @llvm.amdgcn.workgroup.id.x();" + first("%a", type_="i32"),
        correct="%r = call i32 @llvm.amdgcn.workgroup.id.x()",
    ),
    twins(
        "compared",
        "i64 (float %x, float %y)",
        "%c = fcmp oge float %x, %y; %z = zext i1 %c to i32;" + vote("icmp.i64.i32", "i32 %z, i32 0, i32 32"),
        correct=[
            vote("fcmp.i64.f32", "float %x, float %y, i32 12"),
            "%c = fcmp ugt float %y, %x;" + vote("ballot.i64", "i1 %c"),
        ],
        incorrect=vote("fcmp.i64.f32", "float %x, float %y, i32 4"),
    ),
    twins(
        "extended",
        "i64 (i1 %c)",
        "%z = sext i1 %c to i32;" + vote("icmp.i64.i32", "i32 %z, i32 -1, i32 32"),
        correct=vote("ballot.i64", "i1 %c"),
        incorrect="%n = xor i1 %c, true;" + vote("ballot.i64", "i1 %n"),
    ),
    twins("nobody", "i64 ()", vote("fcmp.i64.f32", "float 2.0, float 4.0, i32 1"), correct="ret i64 0"),
    twins("everybody", "i64 ()", vote("ballot.i64", "i1 true"), incorrect="ret i64 0"),
    twins(
        "barrier",
        "void (ptr %p)",
        "store float 1.0, ptr %p; call void @llvm.amdgcn.s.barrier(); ret void",
        module="declare void @llvm.amdgcn.s.barrier() convergent nounwind willreturn",
        correct="store i32 1065353216, ptr %p; call void @llvm.amdgcn.s.barrier(); ret void",
        unproved=[
            "call void @llvm.amdgcn.s.barrier(); store float 1.0, ptr %p; ret void",
            "store float 1.0, ptr %p; ret void",
        ],
    ),
)

LANES, MASK = 64, (1 << 64) - 1
IN_LANE = {
    "add": lambda a, b: (a + b) & MASK,
    "and": lambda a, b: a & b,
    "xor": lambda a, b: a ^ b,
}
ACROSS = {
    "readfirstlane": lambda v: [v[0]] * LANES,
    "readlane": lambda v: [v[5]] * LANES,
    "permlane64": lambda v: v[32:] + v[:32],
    "ballot": lambda v: [sum((each & 1) << place for place, each in enumerate(v))] * LANES,
}


def some_tree(random, depth):
    if not depth or random.random() < 0.15:
        return random.choice(("%x", "%x", "%y", "1"))
    if random.random() < 0.6:
        return random.choice(list(ACROSS)), some_tree(random, depth - 1)
    return random.choice(list(IN_LANE)), some_tree(random, depth - 1), some_tree(random, depth - 1)


def mutated(random, tree):
    """A cross-lane operation is dropped, changed, or moved onto some operands of its operand."""
    if isinstance(tree, str):
        return tree
    name, *operands = tree
    if name in IN_LANE or random.random() < 0.2:
        return name, *(mutated(random, each) for each in operands)
    [inner] = operands
    if isinstance(inner, str) or random.random() < 0.3:
        return random.choice((inner, (random.choice(list(ACROSS)), inner)))
    return inner[0], *((name, each) if random.random() < 0.8 else each for each in inner[1:])


def written(tree, lines):
    if isinstance(tree, str):
        return tree
    name, *operands = tree
    a, *b = (written(each, lines) for each in operands)
    result = f"%v{len(lines)}"
    if name in IN_LANE:
        lines.append(f"{result} = {name} i64 {a}, {b[0]}")
    elif name == "ballot":
        lines.append(f"{result}.c = trunc i64 {a} to i1; {result} = call i64 @llvm.amdgcn.ballot(i1 {result}.c)")
    else:
        lines.append(f"{result} = call i64 @llvm.amdgcn.{name}(i64 {a}{', i32 5' * (name == 'readlane')})")
    return result


def body(tree):
    result = written(tree, lines := [])
    return ";".join([*lines, f"ret i64 {result}"])


def in_wave(tree, inputs):
    if isinstance(tree, str):
        return inputs.get(tree, [1] * LANES)
    name, *operands = tree
    values = [in_wave(each, inputs) for each in operands]
    return list(map(IN_LANE[name], *values)) if name in IN_LANE else ACROSS[name](*values)


def test_what_is_proved_holds_in_a_whole_wave():
    random, seen = Random(0), Counter()
    for _ in range(150):
        source = some_tree(random, 3)
        if (target := mutated(random, source)) == source:
            continue
        verdict = check(bodies("i64 (i64 %x, i64 %y)", body(source), body(target)), advice=False).verdict
        waves = [{name: [random.getrandbits(64) for _ in range(LANES)] for name in ("%x", "%y")} for _ in range(8)]
        agree = all(in_wave(source, each) == in_wave(target, each) for each in waves)
        assert agree or verdict != "correct", (source, target)
        seen[verdict, agree] += 1
    assert seen["correct", True] >= 20 and seen["unknown", False] >= 20 and seen["incorrect", False]
