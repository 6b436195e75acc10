"""The metadata of each access and loop of the target, against that of the source where it runs."""

from functools import partial

from case import case, table

row = partial(case, undef_inputs=True, advice=False)

NODES = """
!0 = !{!"root"};!1 = !{!"char", !0, i64 0};!2 = !{!"int", !1, i64 0};!3 = !{!"float", !1, i64 0}
!4 = !{!"pair", !2, i64 0, !3, i64 4}
!10 = !{!1, !1, i64 0};!11 = !{!2, !2, i64 0};!12 = !{!3, !3, i64 0};!13 = !{!4, !2, i64 0};!14 = !{!4, !3, i64 4}
!15 = !{!2, !2, i64 0, i64 1};!16 = !{i64 0, i64 4, !11, i64 4, i64 4, !12};!17 = !{i64 0, i64 4, !11};!18 = !{}
!20 = distinct !{!20};!21 = distinct !{!21, !20};!22 = distinct !{!22, !20};!23 = !{!21};!24 = !{!22}
!30 = distinct !{};!31 = distinct !{!31, !{!"llvm.loop.parallel_accesses", !30}};!32 = distinct !{!32}
!33 = distinct !{!33, !{!"llvm.loop.vectorize.enable", i1 true}};!34 = distinct !{!34, !{!"llvm.loop.unroll.disable"}}
!35 = distinct !{!35, !{!"llvm.loop.unheard.of"}};!36 = distinct !{!36, !{!"llvm.loop.mustprogress"}}
"""
CHAR, INT, FLOAT, FIRST, SECOND, FIXED = (f", !tbaa !{number}" for number in range(10, 16))
INSIDE, OUTSIDE, INVARIANT, GROUP = (
    ", !alias.scope !23",
    ", !noalias !23",
    ", !invariant.load !18",
    ", !llvm.access.group !30",
)
COPY = "call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 8, i1 false)"
SAFE = "ptr noundef dereferenceable(8) align 8"


def body(text, parameters="ptr %p, ptr %q"):
    text += "" if " ret " in text else "; ret i32 0"
    return f"define i32 @f({parameters}, i1 noundef %c, i64 noundef %n) {{ {text} }};"


def hoisted(before, after):
    return body(
        f"«|%v = load i32, ptr %p{after}»;br i1 %c, label %a, label %b;"
        f"a: «%v = load i32, ptr %p{before}|»; ret i32 %v;b: ret i32 0",
        f"{SAFE} %p",
    )


def looped(load, store, latch="", before="", inside=""):
    return f"""e: {before};br label %l;l: %i = phi i64 [0, %e], [%j, %l];{inside}
    %a = getelementptr inbounds i32, ptr %p, i64 %i;%b = getelementptr inbounds i32, ptr %q, i64 %i
    %v = load i32, ptr %a{load};store i32 %v, ptr %b{store}
    %j = add i64 %i, 1;%more = icmp ult i64 %j, %n;br i1 %more, label %l, label %x{latch};x: ret i32 0"""


test_types = table(
    row(body(f"store i32 1, ptr %p«|{INT}»"), "unknown", "`!tbaa` on a `store` (line 1)", "correct"),
    row(body(f"store i32 1, ptr %p«{INT}|{FLOAT}»"), "unknown", back="unknown"),
    row(body(f"store i32 1, ptr %p«{INT}|{CHAR}»"), "correct", back="unknown"),
    row(body(f"store i32 1, ptr %p«{FIRST}|{INT}»"), "correct", back="unknown"),
    row(body(f"store i32 1, ptr %p«{SECOND}|{INT}»"), "unknown"),
    row(body(f"%v = load i32, ptr %p«{INT}|{FIXED}»"), "unknown", back="correct"),
    row(body(f"store i32 1, ptr %p«{INT}|{FLOAT}»; store i32 1, ptr %q«{FLOAT}|{INT}»"), "unknown"),
    row(body(f"%v = load i32, ptr %p{INT}; store i32 1, ptr %p«|{INT}»"), "unknown"),
    row(body(f"store i32 1, ptr %p{INT}; %v = load i32, ptr %p«|{INT}»"), "correct"),
    row(body("store i32 1, ptr %p, !tbaa !«11|50»") + '!50 = !{!51, !51, i64 0};!51 = !{!"int", !1, i64 0}', "correct"),
    row(
        body("store i32 1, ptr %p, !tbaa !50") + '!50 = !{!51, !51, i64 0};!51 = !{!"«int|long»", !1, i64 0}', "unknown"
    ),
    row(hoisted(INT, INT), "unknown", "`!tbaa`"),
    row(hoisted(INT, ""), "correct"),
    *(
        row(
            body(
                f"«br i1 %c, label %a, label %b;a: store i32 1, ptr %p{INT};br label %j;"
                f"b: store i32 1, ptr %p{FLOAT};br label %j;j:|store i32 1, ptr %p{merged};» ret i32 0"
            ),
            verdict,
        )
        for merged, verdict in ((CHAR, "correct"), (INT, "unknown"))
    ),
    *(
        row(
            body(
                f"%r = getelementptr inbounds i8, ptr %p, i64 4;«store i32 0, ptr %p{FIRST};"
                f"store i32 0, ptr %r{SECOND}|store <2 x i32> zeroinitializer, ptr %p, align 4{merged}»"
            ),
            verdict,
        )
        for merged, verdict in ((CHAR, "correct"), (FIRST, "unknown"))
    ),
    row(body(f"%a = alloca i32; store i32 1, ptr %a«|{INT}»; %v = load i32, ptr %a{INT}; ret i32 %v"), "correct"),
    row(body(f"%a = alloca i32; store i32 1, ptr %a«|{FLOAT}»; %v = load i32, ptr %a{INT}; ret i32 %v"), "unknown"),
    row(body(f"%a = alloca i32; store i32 1, ptr %a«|{INT}»; call void %p(ptr %a)"), "unknown", back="correct"),
    row(body(f"call void %p()«|{INT}»"), "unknown", back="correct"),
    row(
        body(f"call void @k(ptr %p)«|{INT}»") + "define void @k(ptr %p) { store i32 1, ptr %p; ret void }",
        "unknown",
        back="correct",
    ),
    row(
        body("call void @k(ptr %p)") + f"define void @k(ptr %p) {{ store i32 1, ptr %p«{INT}|{FLOAT}»; ret void }}",
        "unknown",
    ),
    row(body(looped(INT, f"«{INT}|{FLOAT}»")), "unknown"),
    row(body(looped(INT, f"«{INT}|{CHAR}»")), "correct"),
    row(body(f"{COPY}«|, !tbaa.struct !16»"), "unknown", back="correct"),
    row(body(f"{COPY}, !tbaa.struct !«16|17»"), "unknown", "`!tbaa.struct`"),
    row(body(f"{COPY} «|nounwind», !tbaa.struct !17"), "correct"),
    *(
        row(body(f"{COPY}, !tbaa.struct !16; %v = load i32, ptr %q«|{tag}»"), verdict)
        for tag, verdict in ((INT, "correct"), (FLOAT, "unknown"))
    ),
    module=NODES,
)

test_invariants = table(
    row(hoisted(INVARIANT, INVARIANT), "unknown", "`!invariant.load`"),
    row(hoisted(INVARIANT, ""), "correct"),
    row(body(f"%u = load i32, ptr %p{INVARIANT}; %v = load i32, ptr %p«|{INVARIANT}»"), "correct"),
    row(body(f"%u = load i32, ptr %p«{INVARIANT}|»; %v = load i32, ptr %q«|{INVARIANT}»"), "unknown"),
    row(body(f"%v = load «i32|i64», ptr %p{INVARIANT}", f"{SAFE} %p"), "unknown", back="correct"),
    row(body(f"%v = load i32, ptr @k«|{INVARIANT}»") + "@k = constant i32 1", "correct"),
    row(body("store i32 1, ptr %p«|, !invariant.group !18»"), "unknown", "`!invariant.group`", "correct"),
    row(body('store ptr %q, ptr %p, !captures !{!"address"«, !"read_provenance"|»}'), "unknown", "`!captures`"),
    row(body("store i32 1, ptr %p«|, !noalias.addrspace !{i32 5, i32 6}»"), "unknown", back="correct"),
    module=NODES,
)

TWO = "store i32 1, ptr %p{}; %v = load i32, ptr %q{}"
DECLARE = "call void @llvm.experimental.noalias.scope.decl(metadata !23)"


def inlined(marks, loop):
    code = looped if loop else lambda *each: TWO.format(*each) + "; ret i32 0"
    target = code(INSIDE, OUTSIDE)
    return (
        body(f"«%r = call i32 @k(ptr %p, ptr %q, i64 %n); ret i32 0|{target}»")
        + f"define i32 @k(ptr {marks} %p, ptr %q, i64 %n) {{ {code('', '')} }}"
    )


test_scopes = table(
    row(body(TWO.format(f"«|{INSIDE}»", OUTSIDE)), "unknown", "`!alias.scope`", "correct"),
    row(body(TWO.format(", !alias.scope !«23|24»", ", !noalias !«23|24»")), "correct"),
    row(body(TWO.format(", !alias.scope !«24|23»", OUTSIDE)), "unknown", back="correct"),
    row(body(TWO.format(f"«|{INSIDE}»", OUTSIDE), "ptr noalias %p, ptr %q"), "correct"),
    row(body(f"%u = load i32, ptr %p«|{INSIDE}»; %v = load i32, ptr %q{OUTSIDE}"), "correct"),
    row(body(TWO.format(INSIDE, OUTSIDE) + f"; call void %q()«|{OUTSIDE}»"), "unknown", back="correct"),
    *(
        row(inlined(marks, loop), verdict)
        for loop in (False, True)
        for marks, verdict in (("noalias", "correct"), ("", "unknown"))
    ),
    row(
        body(looped(INSIDE, OUTSIDE, before=f"«|{DECLARE}»", inside=f"«{DECLARE}|»")),
        "unknown",
        "`!alias.scope`",
        "correct",
    ),
    module=NODES,
)

MAY_SPIN = "e: br label %l;l: br i1 %c, label %l, label %x, !llvm.loop !{};x: ret i32 0"

test_loops = table(
    row(body(looped(GROUP, GROUP, ", !llvm.loop !«32|31»")), "unknown", "`!llvm.access.group`", "correct"),
    row(body(looped(GROUP, f"«|{GROUP}»", ", !llvm.loop !31")), "unknown", back="correct"),
    row(body(looped(f"«|{GROUP}»", f"«|{GROUP}»", ", !llvm.loop !32")), "correct"),
    row(body(looped("", "", ", !llvm.loop !«32|33»")), "unknown", "vectorize.enable", "correct"),
    row(body(looped("", "", ", !llvm.loop !«32|34»")), "correct", back="correct"),
    row(body(looped("", "", ", !llvm.loop !«32|35»")), "unknown", "unheard.of", "correct"),
    row(body(MAY_SPIN.format("«32|36»")), "unknown", back="correct"),
    module=NODES,
)

test_a_counted_loop_may_gain_the_promise_to_end = table(
    row(body(looped("", "", ", !llvm.loop !«32|36»")), "correct"), module=NODES, ways=["default"]
)

FORWARDED = "store i32 1, ptr %p{}; store i32 2, ptr %q{}; %v = load i32, ptr %p{}; ret i32 «%v|1»"
ACROSS_A_CALL = "%u = load i32, ptr %p{0}; call void %q(); %v = load i32, ptr %p{0}; ret i32 «%v|%u»"

test_refutations = table(
    row(body(FORWARDED.format(INT, INT, INT)), "incorrect"),
    row(body(FORWARDED.format(INT, CHAR, INT)), "incorrect"),
    row(body(FORWARDED.format(INSIDE, "", INSIDE)), "incorrect"),
    row(body(FORWARDED.format(INSIDE, OUTSIDE, INSIDE)), "unknown", "metadata may rule out"),
    row(body(ACROSS_A_CALL.format("")), "incorrect"),
    row(body(ACROSS_A_CALL.format(INVARIANT)), "unknown", "`!invariant.load`"),
    row(body(ACROSS_A_CALL.format(FIXED)), "unknown", "`!tbaa`"),
    row(body(f"%v = load i32, ptr %p{INVARIANT}; store i32 1, ptr %q; ret i32 «%v|0»"), "incorrect"),
    *(
        row(
            body("%v = call i32 @«k|m»(ptr %p); ret i32 %v") + "declare void @g();"
            f"define i32 @«k|m»(ptr {marks} %p) {{ store i32 1, ptr %p; call void @g(); %v = load i32, ptr %p;"
            "ret i32 «%v|1» }",
            verdict,
        )
        for marks, verdict in (("noalias", "unknown"), ("", "incorrect"))
    ),
    row(body("«store i32 1, ptr %p|»", "ptr dead_on_return %p"), "unknown", "`dead_on_return`"),
    row(body("«store i32 1, ptr %p|»", "ptr dead_on_unwind %p"), "incorrect"),
    row(body("store i32 1, ptr %p; ret i32 «1|2»", "ptr dead_on_return %p"), "incorrect"),
    module=NODES,
)


def store_and_load(stored, loaded):
    return body(f"store i32 1, ptr %p, !tbaa !{stored}; %v = load i32, ptr %q, !tbaa !{loaded}")


def typed(first, second):
    return f"!50 = {first};!51 = {second};!52 = !{{!50, !50, i64 0}};!53 = !{{!51, !51, i64 0}};"


LOOKALIKE = 'distinct !{!"t", !1, i64 0}'
FORWARDED_PAST = FORWARDED.format(", !tbaa !52", ", !tbaa !53", ", !tbaa !52")

test_one_node_or_two = table(
    row(store_and_load(52, "«52|53»") + typed(LOOKALIKE, LOOKALIKE), "unknown", "`!tbaa`"),
    row(store_and_load(52, "53«|, !prof !18»") + typed(LOOKALIKE, LOOKALIKE), "correct"),
    row(
        store_and_load(52, "«53|55»")
        + typed('!{!"a", !60, i64 0}', '!{!"b", !61, i64 0}')
        + '!54 = !{!"b", !60, i64 0};!55 = !{!54, !54, i64 0};!60 = distinct !{!"r"};!61 = distinct !{!"r"}',
        "unknown",
    ),
    row(body(FORWARDED_PAST) + typed('!{!"t", !1, i64 0}', r'!{!"\74", !1, i64 0}'), "incorrect"),
    row(body(FORWARDED_PAST) + typed(LOOKALIKE, LOOKALIKE), "unknown"),
    row(
        body(FORWARDED_PAST) + '!50 = !{!0, i64 4, !"a"};!51 = !{!0, i64 4, !"b"};'
        "!52 = !{!50, !50, i64 0, i64 4};!53 = !{!51, !51, i64 0, i64 4}",
        "unknown",
    ),
    row(body("%v = load i32, ptr %p, !tbaa !«11|50»") + "!50 = !{!2, !2, i64 0, i64 u0x1}", "unknown"),
    row(
        body(TWO.format(", !alias.scope !{!50}", "«|, !noalias !{!51}»")) + '!50 = !{!"s", !20};!51 = !{!"s", !20}',
        "unknown",
        back="correct",
    ),
    row(
        body("store i32 1, ptr %p«|, !noalias !{!50}»; call void @k(ptr %q)")
        + "define void @k(ptr %q) { %v = load i32, ptr %q, !alias.scope !{!50}; ret void };"
        '!50 = !{!"s", !{!"d"}}',
        "unknown",
        back="correct",
    ),
    row(
        body("store i32 1, ptr %p, !noalias !{!50}; %v = call i32 @k(ptr %q); %w = load i32, ptr %p; ret i32 «%w|1»")
        + "define i32 @k(ptr %q) { store i32 2, ptr %q, !alias.scope !{!50}; ret i32 0 };"
        '!50 = !{!"s", !{!"d"}}',
        "unknown",
    ),
    module=NODES,
)


def copy(to, from_, marks=""):
    return f"call void @llvm.memcpy.p0.p0.i64(ptr %{to}, ptr %{from_}, i64 8, i1 false){marks};"


GAP, THREE = ", !tbaa.struct !17", "ptr noalias %p, ptr noalias %q, ptr noalias %r"
BOTH = ", !tbaa.struct !{i64 0, i64 4, !10}"

test_padding = table(
    row(
        body(copy("p", "q", BOTH) + copy("r", "q", f"«{CHAR}|{BOTH}»") + " ret i32 0", THREE),
        "unknown",
        "`!tbaa.struct`",
    ),
    row(body(copy("p", "q", BOTH) + copy("p", "r", f"«{CHAR}|{BOTH}»") + " ret i32 0", THREE), "unknown"),
    row(body(copy("p", "q", GAP) + f"«{copy('r', 'q')}|{copy('r', 'p')}» ret i32 0", THREE), "unknown"),
    row(
        body(f"«%t = alloca i64; {copy('t', 'q', GAP)}{copy('p', 't', GAP)}|{copy('p', 'q', GAP)}» ret i32 0", THREE),
        "correct",
    ),
    row(body(f"call void %p(ptr %q)«|{GAP}»"), "unknown", back="correct"),
    module=NODES,
)


def nest(inner="", outer="", step="", last="", before="", bounds=("%n", "%n")):
    return body(f"""e: {before};br label %o;o: %k = phi i64 [0, %e], [%m, %t];br label %l
    l: %i = phi i64 [0, %o], [%j, %l];%a = getelementptr inbounds i32, ptr %p, i64 %i;{step}
    %j = add i64 %i, 1;%more = icmp ult i64 %j, {bounds[0]};br i1 %more, label %l, label %t{inner}
    t: {last};%m = add i64 %k, 1;%again = icmp ult i64 %m, {bounds[1]};br i1 %again, label %o, label %x{outer}
    x: ret i32 0""")


def two_loops(first, second, order="%c, label %a, label %b"):
    loops = (
        f"{name}: %i{name} = phi i64 [0, %e], [%j{name}, %{name}];%j{name} = add i64 %i{name}, 1;"
        f"store i64 %i{name}, ptr %{to};%m{name} = icmp ult i64 %j{name}, %n;"
        f"br i1 %m{name}, label %{name}, label %x{mark};"
        for name, to, mark in (("a", "p", first), ("b", "q", second))
    )
    return body(f"e: %d = xor i1 %c, true;br i1 {order};{''.join(loops)}x: ret i32 0")


PARALLEL, VECTORIZE, PROGRESS = (f", !llvm.loop !{number}" for number in (31, 33, 36))
UPDATE = f"%v = load i32, ptr %a{GROUP};%w = add i32 %v, 1;store i32 %w, ptr %a{GROUP}"
SPIN = "e: br label %l;l: br i1 %c, label %a, label %b;a: br label %l{};b: br label %l{};x: ret i32 0"
INDEXED = f"%b = getelementptr inbounds i32, ptr %q, i64 %k;store i32 1, ptr %b{INSIDE};%u = load i32, ptr %p{OUTSIDE}"

test_which_loop = table(
    *(
        row(nest(f"«{PARALLEL}|»", f"«|{PARALLEL}»", UPDATE, bounds=bounds), "unknown", back="unknown")
        for bounds in (("%n", "%n"), ("2", "2"))
    ),
    row(nest(PARALLEL, f"«{PARALLEL}|»", UPDATE), "correct"),
    row(body(looped(GROUP, GROUP, PARALLEL, "«|%z = add i64 %n, 1»").replace("%j, %n", "%j, 3")), "correct"),
    row(nest(PARALLEL, "", UPDATE, before="«|%z = add i64 %n, 1»", bounds=("2", "2")), "unrefuted"),
    row(
        body(looped(f"«|{GROUP}»", f"«|{GROUP}»", ", !llvm.loop !50"))
        + '!50 = distinct !{!50, !{!"llvm.loop.unroll.followup_all", !{!"llvm.loop.parallel_accesses", !30}}}',
        "unknown",
    ),
    row(two_loops(f"«{VECTORIZE}|»", f"«|{VECTORIZE}»", "«%c, label %a, label %b|%d, label %b, label %a»"), "unproved"),
    row(two_loops(VECTORIZE, f"«{VECTORIZE}|»"), "correct", back="unknown"),
    row(body(SPIN.format(f"«|{PROGRESS}»", "")), "unproved"),
    row(body(SPIN.format(f"«|{PROGRESS}»", PROGRESS)), "unproved"),
    row(
        body(
            f"e: br label %o;o: br label %l;l: br i1 true, label %l, label %t;t: br label %o«|{PROGRESS}»;x: ret i32 0"
        ),
        "unproved",
    ),
    row(
        body(
            f"e: br label %o;o: br i1 %c, label %t, label %l;t: br label %o{PROGRESS};"
            f"l: «br label %l|br i1 true, label %l, label %t»;x: ret i32 0"
        ),
        "unproved",
    ),
    *(
        row(body(MAY_SPIN.format("«50|36»")) + f"!50 = {node}", "unknown")
        for node in ('distinct !{!50, !{!"llvm.loop.mustprogress", i1 false}}', '!{!{!"llvm.loop.mustprogress"}}')
    ),
    row(nest(step=f"«{DECLARE}|»", last=INDEXED), "unknown", "`!alias.scope`", "correct"),
    row(
        body(f"""e: %s = alloca i32;store i32 0, ptr %s;br label %l;l: %i = phi i64 [0, %e], [%j, %t]
        %odd = trunc i64 %i to i1;br i1 %odd, label %a, label %b;a: store i32 1, ptr %s«|{INT}»;br label %t
        b: %v = load i32, ptr %s«|{FLOAT}»;store i32 %v, ptr %p;br label %t
        t: %j = add i64 %i, 1;%more = icmp ult i64 %j, %n;br i1 %more, label %l, label %x;x: ret i32 0"""),
        "unknown",
    ),
    module=NODES,
)

PURE, CALLEES = "memory(none) nounwind willreturn", ", !callees !{ptr @k}"

test_kept_is_not_enough = table(
    row(
        body(
            'store ptr %q, ptr %p, !captures !{!"address"}; %r = load ptr, ptr %p;'
            "%v = load i32, ptr «%q|%r»; ret i32 %v"
        ),
        "unknown",
        "`!captures`",
    ),
    row(
        body(
            "%r = call ptr @llvm.launder.invariant.group.p0(ptr %p); store i32 1, ptr %p, !invariant.group !18;"
            "store i32 2, ptr «%r|%p», !invariant.group !18"
        ),
        "unproved",
    ),
    row(body(f"%v = load i32, ptr %p{INVARIANT}; «|store i32 2, ptr %q;» store i32 1, ptr %q"), "unknown"),
    row(body(f"%v = load i32, ptr %p{FIXED}; «|store i32 2, ptr %q;» store i32 1, ptr %q"), "unknown"),
    row(
        body(f"%u = call i32 %p() {PURE}{CALLEES}; %v = call i32 %q() {PURE}«|{CALLEES}»; ret i32 %v")
        + "declare i32 @k()",
        "unproved",
    ),
    row(body(f"«|%z = add i64 %n, 1;» %u = call i32 %p() {PURE}{CALLEES}; ret i32 %u") + "declare i32 @k()", "correct"),
    row(body("%u = add i32 poison, 1, !noundef !18; ret i32 «0|1»"), "unsupported"),
    row(
        body(f"call void @k(ptr %p)«|{INSIDE}»; call void @k(ptr %q)«|{OUTSIDE}»", "ptr noalias %p, ptr %q")
        + "declare void @k(ptr) memory(argmem: readwrite, inaccessiblemem: readwrite)",
        "unknown",
    ),
    row(
        body(f"call void @k(ptr %p)«|{INSIDE}»; call void @k(ptr %q)«|{OUTSIDE}»", "ptr noalias %p, ptr %q")
        + "declare void @k(ptr) memory(argmem: readwrite, errnomem: readwrite)",
        "unknown",
    ),
    row(body("%v = call i32 %p()«|, !noundef !18»"), "unproved"),
    row(body("%v = call i32 %p()«|, !range !{i32 0, i32 2}»; ret i32 %v"), "unproved"),
    row(body("%v = call ptr %p()«|, !dereferenceable !{i64 4}»"), "unproved"),
    row(body("%v = call i32 @llvm.smax(i32 poison, i32 0)«|, !noundef !18»"), "unproved"),
    row(
        body(
            "%r = select i1 %c, ptr %p, ptr inttoptr (i64 64 to ptr);"
            f"store i32 1, ptr %r«|{INSIDE}»; %v = load i32, ptr %q«|{OUTSIDE}»",
            "ptr noalias %p, ptr %q",
        ),
        "unproved",
    ),
    row(
        "define void @f(ptr %p) mustprogress «|willreturn» { e: br label %l;"
        "l: %v = load atomic i32, ptr %p monotonic, align 4; %c = icmp eq i32 %v, 0;"
        "br i1 %c, label %l, label %x;x: ret void }",
        "unproved",
    ),
    module=NODES,
)
