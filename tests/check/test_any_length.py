"""Scalable vectors are proved for every length at once, and what is wrong only in a long one is not."""

from case import case, table, twins

V, M, N = "<vscale x 2 x half>", "<vscale x 2 x i1>", "<vscale x 2 x i64>"
ON, ZERO = f"{M} splat (i1 true)", f"{V} zeroinitializer"
VECTORS = f"({V} %a, {V} %b, {M} noundef %m, i32 %n, half %s, ptr %p, ptr %q)"
SUM = f"%r = call half @llvm.vector.reduce.fadd(half %s, {V} %v)"
STORE, DONE = f"store {V} %v, ptr %p", "ret void"


def far(lane, name="v", value="%b"):
    """`%a`, but for one lane that only long vectors have."""
    test = f"%i{name} = call {N} @llvm.stepvector(); %c{name} = icmp eq {N} %i{name}, splat (i64 {lane})"
    return f"{test}; %{name} = select {M} %c{name}, {V} {value}, {V} %a"


def reverse(name, of):
    return f"%{name} = call {V} @llvm.vector.reverse({V} %{of})"


def splat(name, of):
    first = f"%one{name} = insertelement {V} poison, half %{of}, i32 0"
    return f"{first}; %{name} = shufflevector {V} %one{name}, {V} poison, <vscale x 2 x i32> zeroinitializer"


SAME, SWAPPED = f"%v = fmul {V} %a, %b", f"%v = fmul {V} %b, %a"
JUST_A = f"%v = bitcast {V} %a to {V}"
IN_LANE_200 = f"{splat('w', 'r')}; {far(200, 'z', '%w')}; ret {V} %z"
OVERLAPPING = f"store {V} %a, ptr %p, align 2; store {V} %b, ptr %q, align 2"
FAR_LOAD = "%g = getelementptr half, ptr %p, i64 100; %r = load half, ptr %g"
LOCAL = "%l = alloca [128 x half], align 4; call void @llvm.memset(ptr %l, i8 0, i64 256, i1 false)"
UPPER = f"%r = call <vscale x 1 x half> @llvm.vector.extract({V} %v, i64 1)"
SHOW = f"call void @g(ptr %l); {DONE}"
LOOP = (
    f"br label %in; in: br label %l; l: %i = phi i32 [0, %in], [%j, %l]; store {V} %a, ptr %p; %j = add i32 %i, 1; "
    "%c = icmp eq i32 %j, %n; br i1 %c, label %out, label %l; out: %unused = add i32 %n, 0"
)

test_any_length = table(
    twins("a far lane", f"{V} {VECTORS}", f"ret {V} %a", unknown=f"{far(100)}; ret {V} %v"),
    twins(
        "a vector length", f"{V} {VECTORS}", f"%r = call {V} @llvm.vp.fmul({V} %a, {V} %b, {M} %m, i32 %n)",
        correct=f"%r = fmul {V} %a, %b",
        unknown="%k = call i32 @llvm.umin(i32 %n, i32 100); "
        f"%r = call {V} @llvm.vp.fmul({V} %a, {V} %b, {M} %m, i32 %k)",
    ),
    twins(
        "a long vector length", f"{V} {VECTORS}", f"%r = call {V} @llvm.vp.fneg({V} %a, {ON}, i32 100)",
        unknown=f"ret {V} %a",
    ),
    twins(
        "a sum", f"half {VECTORS}", f"{SAME}; {SUM}",
        correct=f"{SWAPPED}; {SUM}", incorrect=[f"{SAME}; {SUM.replace('call', 'call nnan')}", f"{JUST_A}; {SUM}"],
    ),
    twins("a far addend", f"half {VECTORS}", f"{JUST_A}; {SUM}", unknown=f"{far(100)}; {SUM}"),
    twins(
        "one far lane shows in another", f"{V} {VECTORS}", f"{JUST_A}; {SUM}; {IN_LANE_200}",
        unknown=f"{far(100)}; {SUM}; {IN_LANE_200}",
    ),
    twins(
        "or through a pure callee", f"{V} {VECTORS}", f"%r = call half @g({V} %a); {IN_LANE_200}",
        f"declare half @g({V}) nounwind willreturn memory(none)",
        unknown=f"{far(100)}; %r = call half @g({V} %v); {IN_LANE_200}",
    ),
    twins(
        "one choice for all lanes", f"{V} {VECTORS}",
        f"%k = freeze i64 poison; %k0 = insertelement {N} poison, i64 %k, i32 0; %i = call {N} @llvm.stepvector(); "
        f"%ks = shufflevector {N} %k0, {N} poison, <vscale x 2 x i32> zeroinitializer; "
        f"%h = lshr {N} %i, splat (i64 1); %c = icmp eq {N} %h, %ks; %e = icmp ult {N} %i, splat (i64 100); "
        f"%d = or {M} %c, %e; %r = select {M} %d, {V} %a, {V} %b",
        unknown=f"ret {V} %a",
    ),
    twins(
        "reversals", f"{V} {VECTORS}", f"{reverse('x', 'a')}; {splat('y', 's')}; %r = fadd {V} %x, %y",
        correct=f"{splat('y', 's')}; %x = fadd {V} %a, %y; {reverse('r', 'x')}",
        incorrect=f"{splat('y', 's')}; %r = fadd {V} %a, %y",
    ),
    twins(
        "a reversal beside lanes' numbers", f"{V} {VECTORS}", f"{far(100)}; {reverse('r', 'v')}",
        unknown=reverse("r", "a"),
    ),
    twins(
        "a reversed sum", f"half {VECTORS}", f"{reverse('v', 'a')}; {SUM.replace('call', 'call reassoc')}",
        allowed=f"{JUST_A}; {SUM.replace('call', 'call reassoc')}",
    ),
    twins("an ordered sum", f"half {VECTORS}", f"{reverse('v', 'a')}; {SUM}", incorrect=f"{JUST_A}; {SUM}"),
    twins(
        "a store", f"void {VECTORS}", f"{SAME}; {STORE}; {DONE}",
        correct=f"{SWAPPED}; call void @llvm.masked.store({V} %v, ptr align 4 %p, {ON}); {DONE}",
        incorrect=[DONE, f"{SAME}; {STORE}, align 8; {DONE}"],
    ),
    twins("a far store", f"void {VECTORS}", f"{JUST_A}; {STORE}; {DONE}", unknown=f"{far(100)}; {STORE}; {DONE}"),
    twins(
        "forwarding", f"{V} {VECTORS}", f"{JUST_A}; {STORE}; %r = load {V}, ptr %p",
        correct=f"{JUST_A}; {STORE}; ret {V} %a",
    ),
    twins(
        "a store reaches far", f"half {VECTORS}", f"{JUST_A}; {STORE}; {FAR_LOAD}",
        unknown=f"{FAR_LOAD}; {JUST_A}; {STORE}",
    ),
    twins(
        "so does a masked one", f"half {VECTORS}", f"call void @llvm.masked.store({V} %a, ptr %p, {M} %m); {FAR_LOAD}",
        unknown=f"{FAR_LOAD}; call void @llvm.masked.store({V} %a, ptr %p, {M} %m)",
    ),
    twins(
        "stores that may overlap", f"void {VECTORS}", f"{OVERLAPPING}; {DONE}",
        incorrect="; ".join([*reversed(OVERLAPPING.split("; ")), DONE]),
    ),
    twins(
        "a load reaches far", f"{V} (ptr align 4 dereferenceable(400) %p)", f"ret {V} poison",
        unknown=[f"%r = load {V}, ptr %p", f"%r = call {V} @llvm.masked.load(ptr %p, {ON}, {ZERO})"],
    ),
    twins(
        "a local", f"{V} {VECTORS}", f"%l = alloca {V}; store {V} %a, ptr %l; %r = load {V}, ptr %l",
        correct=f"ret {V} %a", incorrect=f"ret {V} %b",
    ),
    twins(
        "far into a local", f"half {VECTORS}",
        f"{LOCAL}; store {V} %a, ptr %l; {FAR_LOAD.replace('%p', '%l')}", unknown="ret half 0.0",
    ),
    twins(
        "a local that escapes", f"void {VECTORS}", f"%l = alloca {V}; store {V} %a, ptr %l; {SHOW}",
        "declare void @g(ptr)", unknown=f"%l = alloca {V}; {far(100)}; store {V} %v, ptr %l; {SHOW}",
    ),
    twins(
        "a store in a loop", f"half {VECTORS}", f"{LOOP}; {FAR_LOAD}; ret half %r",
        unknown=f"{FAR_LOAD}; {LOOP}; ret half %r",
    ),
    twins(
        "any lane of a splat", f"half {VECTORS}", f"{splat('v', 's')}; %r = extractelement {V} %v, i32 %n",
        correct="ret half %s", incorrect="ret half poison",
    ),
    twins(
        "a far lane that is read", f"half {VECTORS}", f"{far(100)}; %r = extractelement {V} %v, i32 100",
        unknown=f"%r = extractelement {V} %a, i32 100",
    ),
    twins(
        "a far lane that is written", f"{V} {VECTORS}", f"%r = insertelement {V} %a, half %s, i32 100",
        correct=f"{splat('w', 's')}; {far(100, 'r', '%w')}", unknown=f"ret {V} %a",
    ),
    twins(
        "an upper half", f"<vscale x 1 x half> {VECTORS}", f"{SAME}; {UPPER}",
        correct=f"{SWAPPED}; {UPPER}", incorrect=f"{SAME}; {UPPER.replace('i64 1', 'i64 0')}",
    ),
    twins(
        "a step", f"ptr {VECTORS}", f"%r = getelementptr {V}, ptr %p, i64 3",
        correct="%k = call i64 @llvm.vscale(); %o = mul i64 %k, 12; %r = getelementptr i8, ptr %p, i64 %o",
        unknown="%k = call i64 @llvm.vscale(); %u = and i64 %k, 255; %o = mul i64 %u, 12; "
        "%r = getelementptr i8, ptr %p, i64 %o",
    ),
    twins(
        "the bound of AArch64", f"{V} {VECTORS}", f"ret {V} %a", 'target triple = "aarch64-linux-gnu"',
        correct=f"{far(32)}; ret {V} %v", incorrect=f"{far(31)}; ret {V} %v",
    ),
    ways=("default",), advice=False,
)  # fmt: skip

# With one lane in each part, a lane and the first are all that is in view. The first lane of the result is not shown.
X, B, P, F = (f"<vscale x 1 x {each}>" for each in ("i32", "i1", "ptr", "float"))
UP_TO_4, ALL = "vscale_range(2,4)", f"{B} splat (i1 true)"


def first_in_all(name, type_, of):
    return f"%{name} = shufflevector {type_} %{of}, {type_} poison, {X} zeroinitializer"


def but_the_first(type_, of):
    return f"%r = insertelement {type_} %{of}, {type_.split()[-1][:-1]} poison, i32 0"


def where_they_agree(result):
    return (
        f"%e = icmp eq {X} %x, %y; {first_in_all('z', B, 'e')}; %c = and {B} %e, %z; %gx = call ptr @g({X} %x);"
        f"%gy = call ptr @g({X} %y); %i = insertelement {P} poison, ptr {result}, i32 0; {first_in_all('s', P, 'i')};"
        f"%w = select {B} %c, {P} %s, {P} zeroinitializer; {but_the_first(P, 'w')}"
    )


SCATTER = f"call void @llvm.masked.scatter({X} %x, {P} align 4 %p, {ALL})"
RAISES = (
    f"%k = call i32 @feclearexcept(i32 1) strictfp; %o = call {B} @llvm.experimental.constrained.fcmps({F} %x, {F} %x,"
    'metadata !"uno", metadata !"fpexcept.strict") strictfp; %f = call i32 @fetestexcept(i32 1) strictfp'
)
SHIFTED = (
    f"%y = add nsw {X} %x, %x; store {X} %y, ptr %p; %q = getelementptr i32, ptr %p, i64 -1; %v = load {X}, ptr %q;"
    f"%f = freeze {X} %v; %w = select {B} %m, {X} «%f|%v», {X} zeroinitializer"
)
PAST_THE_THIRD = f"%i = call {X} @llvm.stepvector(); %m = icmp ugt {X} %i, splat (i32 2); {SHIFTED}; ret {X} %w"
test_lanes_out_of_view = table(
    twins(
        "tell two calls apart", f"{P} ({X} noundef %x, {X} noundef %y) {UP_TO_4}", where_they_agree("%gx"),
        f"declare ptr @g({X}) memory(none) nounwind willreturn", unproved=where_they_agree("%gy"),
    ),
    twins(
        "are scattered last", f"{X} ({X} %x, {P} %p) {UP_TO_4}",
        f"{SCATTER}; %v = call {X} @llvm.masked.gather({P} align 4 %p, {ALL}, {X} poison); {but_the_first(X, 'v')}",
        incorrect=f"{SCATTER}; {but_the_first(X, 'x')}",
    ),
    twins(
        "raise flags", f"{B} ({F} noundef %x) strictfp {UP_TO_4}",
        f"{RAISES}; %b = icmp ne i32 %f, 0; %w = select i1 %b, {ALL}, {B} zeroinitializer; {but_the_first(B, 'w')}",
        'target triple = "x86_64-linux-gnu"; declare i32 @feclearexcept(i32); declare i32 @fetestexcept(i32)',
        incorrect=f"{RAISES}; {first_in_all('z', B, 'o')}; %w = or {B} %o, %z; {but_the_first(B, 'w')}",
    ),
    case(
        f"define {X} @f(ptr %p, {X} %x) {UP_TO_4} {{ {PAST_THE_THIRD} }}", "incorrect", name="may be poison",
        poison_inputs=False,
    ),
    ways=("default",), advice=False,
)  # fmt: skip
