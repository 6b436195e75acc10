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

test_loops = table(
    row(body(looped(GROUP, GROUP, ", !llvm.loop !«32|31»")), "unknown", "`!llvm.access.group`", "correct"),
    row(body(looped(GROUP, f"«|{GROUP}»", ", !llvm.loop !31")), "unknown", back="correct"),
    row(body(looped(f"«|{GROUP}»", f"«|{GROUP}»", ", !llvm.loop !32")), "correct"),
    row(body(looped("", "", ", !llvm.loop !«32|33»")), "unknown", "vectorize.enable", "correct"),
    row(body(looped("", "", ", !llvm.loop !«32|34»")), "correct", back="correct"),
    row(body(looped("", "", ", !llvm.loop !«32|35»")), "unknown", "unheard.of", "correct"),
    row(body(looped("", "", ", !llvm.loop !«32|36»")), "unknown", back="correct"),
    module=NODES,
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
