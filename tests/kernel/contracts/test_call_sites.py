"""Each call of the target against the call of the source that it stands for."""

from functools import partial

from case import case, table

row = partial(case, undef_inputs=True, advice=False)


def body(text, header="(i8 noundef %x, ptr %p, i1 noundef %c)"):
    return f"define void @f{header} {{ {text}; ret void }};"


BRANCH = "br i1 %c, label %a, label %b;a: {};br label %j;b: {};br label %j;j:"
PERSONALITY = "(i1 noundef %c) personality ptr @__gxx_personality_v0"

test_abi = table(
    row(body("call void %p(i8 «signext|zeroext» %x)"), "incorrect", "argument 1 of an indirect call"),
    row(body("call «|fastcc» void %p()"), "incorrect"),
    row(body("%r = call «|signext» i8 %p()"), "incorrect", "the result of", "incorrect"),
    row(body("%r = call «|inreg» i8 %p()"), "unknown", "the result of", "unknown"),
    row(body("call void «|(i8, ...)» %p(i8 %x)"), "incorrect", "`types`", "incorrect"),
    row(body("call void %p(«<1 x i8> <i8 1>|i8 1»)"), "incorrect", "`types`"),
    row(body("call void %p(«{ i8, i8 }|[2 x i8]» zeroinitializer)"), "incorrect", "`types`"),
    row(body("call void %p(ptr «|addrspace(1)» null)"), "incorrect"),
    row(body("call void %p(i8 «signext|» %x); call void %p(i8 «|signext» %x)"), "incorrect"),
    row(body("call void %p(i8 signext %x); call void %p(i8 zeroext %x) «|cold»"), "correct"),
    row(body("call void @g(i8 «signext|» %x)") + "declare void @g(i8 signext)", "unknown", "`signext`"),
    row(body("call void @g(i8 signext %x)") + "declare void @g(i8 «signext|zeroext»)", "unknown", "of @g"),
    row(body("call void @g(i8 %x) «|cold»") + "declare void @g(i8 signext)", "correct"),
    row(body("call «fastcc|» void @g()") + "declare fastcc void @g()", "incorrect", back="unknown"),
    row(body("call «spir_func|» void @g()") + "define spir_func void @g() { ret void }", "incorrect", "convention"),
    row(body("call void @g(i8 «zeroext|» %x)") + "define void @g(i8 zeroext %x) { ret void }", "unknown", "`zeroext`"),
    row(
        body("%r = call i8 @g(i8 «|inreg» %x)") + "declare i8 @g(i8) memory(none) nounwind willreturn",
        "unknown",
        "`inreg`",
    ),
    row(
        body(
            "br i1 false, label %a, label %b;a: call void %p(i8 «|inreg» %x);br label %b;b: fence_".replace(
                "fence_", "%y = add i8 %x, 1"
            )
        ),
        "correct",
    ),
    row("define void @f(ptr %p) { «musttail|» call void %p(ptr %p); ret void }", "unknown", "`musttail`"),
    row(body("«notail|» call void %p()"), "unknown", "`notail`", "correct"),
)

test_promises = table(
    row(body("call void @g(ptr «nofree|» %p); call void @g(ptr «|nofree» %p)"), "unknown", "`nofree` to argument 1"),
    row(body("call void @g(ptr nofree %p); call void @g(ptr «nofree|» %p)"), "correct"),
    row(
        body(BRANCH.format("call void @g(ptr nofree %p)", "call void @g(ptr «|nofree» %p)") + "%y = add i8 %x, 1"),
        "unknown",
    ),
    row(body("call void @k(ptr «|dead_on_return» %p)"), "unknown", "`dead_on_return`", "correct"),
    row(body("call void @n(ptr «|nofree» %p)"), "correct"),
    row(body("%r = call «|noalias» ptr %p()"), "unknown", "`noalias` to the result", "correct"),
    row(body("call void %p(), !callees !«0|1»"), "unknown", "`!callees`", "correct"),
    row(body("call void %p(), !callees !«0|1»; call void %p(), !callees !«1|0»"), "unknown", "`!callees`"),
    module="declare void @g(ptr);declare void @n(ptr nofree);define void @k(ptr %p) { store i8 0, ptr %p; ret void };"
    "!0 = !{ptr @g, ptr @n};!1 = !{ptr @g}",
)

ADDS = """define float @f(float noundef nofpclass(nan) %x) «strictfp|» {{
%r = «call float @llvm.experimental.constrained.fadd.f32(
float %x, float 1.0, metadata !"round.{}", metadata !"fpexcept.ignore")|fadd float %x, 1.0»; ret float %r }}"""

test_strictfp = table(
    row(ADDS.format("tonearest"), "correct"),
    row(ADDS.format("dynamic"), "incorrect"),
    row(
        ADDS.format("tonearest")
        .replace("%x) «", "%x, i1 %c) «")
        .replace("{\n", "{ br i1 %c, label %a, label %b;a: ret float %x;b:"),
        "unknown",
        "`strictfp`",
    ),
    row(ADDS.format("tonearest").replace("«call", "call").replace("|fadd float %x, 1.0»", ""), "unknown", "`strictfp`"),
    row(body("call void @g() «strictfp|»", "() strictfp") + "declare void @g()", "unknown", "`strictfp`", "correct"),
    row(body("call void @g() «strictfp|»", "() strictfp") + "declare void @g() strictfp", "correct"),
    row(
        body("call void @g() «strictfp|»", "() strictfp") + "define void @g() { ret void }",
        "unknown",
        "lacks `strictfp`",
    ),
    row(
        body("call void @g() strictfp", "() strictfp") + "define void @g() «strictfp|» { ret void }",
        "unknown",
        "from @g",
    ),
)


def inlined(callee, caller="", call="call void @g()"):
    return (
        f"declare void @g();declare void @wide(<8 x i32>);define void @h() {callee} {{ {call}; ret void }};"
        f"define void @f() {caller} {{ «call void @h()|{call}»; ret void }}"
    )


AVX = '"target-features"="+avx"'
WIDE = "call void @wide(<8 x i32> zeroinitializer)"
test_inlining = table(
    *(
        each
        for need in ("sspreq", "speculative_load_hardening", '"probe-stack"="inline-asm"')
        for each in (row(inlined(need), "unknown", "its caller lacks"), row(inlined(need, f"«|{need}»"), "correct"))
    ),
    row(inlined('gc "shadow-stack"'), "unknown", "`gc`"),
    row(inlined(AVX), "correct", back="unknown"),
    row(inlined("", AVX), "correct", back="correct"),
    row(inlined("", AVX, WIDE), "unknown", "`vector registers`", "unknown"),
    row(inlined(AVX, AVX, WIDE), "correct", back="correct"),
    row(
        f"define void @wide(<8 x i32> %x) {{ ret void }};define void @f() {AVX} {{ «|{WIDE}»; ret void }}",
        "unknown",
        "other registers",
        "correct",
    ),
    row(
        "define void @h() { ret void };define void @f() { «musttail|» call void @h(); ret void }",
        "unknown",
        "`musttail`",
    ),
    row("define void @h() { ret void };define void @f() { «musttail call void @h()|»; ret void }", "correct"),
    row("define tailcc void @f(ptr %p) { «tail|» call tailcc void %p(); ret void }", "unknown", "`musttail`"),
)

test_other_definitions = table(
    *(
        row(f"define {linkage} void @g(i8 %x, ptr %p) {{ ret void }};" + body(text), verdict)
        for linkage, verdict in (("linkonce_odr", "unknown"), ("available_externally", "unknown"), ("", "correct"))
        for text in (
            "call void @g(i8 «%x|poison», ptr %p)",
            "«|call void @g(i8 %x, ptr %p)»",
            "call void @g(i8 %x, ptr %p) «|memory(none)»",
        )
    ),
    *(
        row("define linkonce_odr void @g(i8 %x, ptr %p) { ret void };" + body(text), "correct")
        for text in (
            "«call void @g(i8 %x, ptr %p)|»",
            "%y = add i8 %x, 0; call void @g(i8 «%y|%x», ptr %p)",
            "«%d = alloca i8|»; %a = alloca i8; call void @g(i8 %x, ptr %a)",
        )
    ),
    row(
        'define void @g() naked { call void asm sideeffect "ret", ""(); unreachable };'
        "define i8 @f() { call void @g(); ret i8 «1|2» }",
        "unknown",
        "`naked`",
    ),
    ways=("default",),
)

test_second_return = table(
    *(
        row(
            f"define i8 @f(i8 noundef %x) {{ «|%p = alloca i8; store i8 %x, ptr %p»; call void @mark();"
            f"«|%v = load i8, ptr %p; {store}»; call void @g(); ret i8 «%x|%v» }}",
            verdict,
        )
        for store, verdict in (("store i8 1, ptr %p", "unknown"), ("", "correct"))
    ),
    row(
        "define void @h() { call void @mark(); ret void };define void @f() { call void @«mark|h»(); ret void }",
        "unknown",
        "another function",
    ),
    module="declare void @mark() returns_twice;declare void @g()",
)

test_promises_of_the_source = table(
    row("define void @f(ptr inalloca(i8) %p) { «store i8 1, ptr %p|»; ret void }", "unknown", "`inalloca`"),
    row(
        "define ptr @f(ptr swifterror %e, ptr %p) { store ptr null, ptr %e; call void %p();"
        "«%v = load ptr, ptr %e|»; ret ptr «%v|null» }",
        "unknown",
        "`swifterror`",
    ),
    *(
        row(text.format(mark), verdict)
        for text, name in (
            (
                "declare ptr @g(i64 {});define ptr @f() {{ %r = call «|align 16» ptr @g(i64 16); ret ptr %r }}",
                "allocalign",
            ),
            (
                "declare i8 @g() {};define i8 @f() {{ %v = call i8 @g(); %r = freeze i8 %v; ret i8 «%r|%v» }}",
                "nocreateundeforpoison",
            ),
        )
        for mark, verdict in ((name, "unknown"), ("", "incorrect"))
    ),
)


def duplicated(call):
    return body(f"«{call}|»;" + BRANCH.format(f"«|{call}»", f"«|{call}»") + "%y = add i8 %x, 1")


BARRIER = "call void @llvm.amdgcn.s.barrier()"
SUM = "call i8 @sum(i8 %x)"
test_control_flow = table(
    row(duplicated("call void @plain()"), "correct", back="correct"),
    *(
        each
        for name in ("convergent", "noduplicate", "nomerge", "returns_twice")
        for each in (
            row(duplicated("call void @g()") + f"declare void @g() {name}", "unknown", f"`{name}`", "unknown"),
            row(duplicated(f"call void %p() {name}"), "unknown", f"`{name}`", "unknown"),
            row(
                body(BRANCH.format("call void @g()", "%z = add i8 %x, «1|2»") + "call void @g()")
                + f"declare void @g() {name}",
                "correct",
            ),
        )
    ),
    row(duplicated("call void @plain() convergent"), "correct"),
    *(
        row(text + "declare void @llvm.amdgcn.s.barrier()", "unknown", "`convergent`")
        for text in (duplicated(BARRIER), body(BARRIER, "() «convergent|»"))
    ),
    row(
        body(
            f"«%v = {SUM}|»;br i1 %c, label %a, label %b;a: «|%v = {SUM}»;"
            "store i8 %v, ptr %p;br label %b;b: %y = add i8 %x, 1"
        ),
        "unknown",
        "`convergent`",
        "unknown",
    ),
    row(body(f"«%v = {SUM}|%y = add i8 %x, 1»"), "correct"),
    row(body(f"%u = {SUM}; «%v = {SUM}|»; %s = add i8 %u, %«v|u»; store i8 %s, ptr %p"), "correct"),
    row(
        body(
            f"%u = {SUM}; store i8 %u, ptr %p; br i1 %c, label %a, label %b;"
            f"a: %v = {SUM};store i8 %«v|u», ptr %p;br label %b;b: %y = add i8 %x, 1"
        ),
        "unknown",
        "`convergent`",
    ),
    module="declare void @plain();declare i8 @sum(i8) convergent memory(none) nounwind willreturn speculatable",
)


def invoked(clauses, header=PERSONALITY, callee="g"):
    return (
        f"define i8 @f{header} {{ invoke void @{callee}() to label %r unwind label %p;"
        f"r: ret i8 0;p: %e = landingpad {{ ptr, i32 }} {clauses};ret i8 1 }};"
    )


test_landing_pads = table(
    row(invoked("«catch ptr null|cleanup»"), "unknown", "landing pad", "unknown"),
    row(invoked("«cleanup catch ptr null|catch ptr null»"), "correct"),
    row(invoked("catch ptr null", "() personality ptr @__«gxx|gcc»_personality_v0"), "unknown", "personality"),
    row(invoked("«catch ptr null|cleanup»", callee="k"), "unknown", "landing pad"),
    row(invoked("«catch ptr null|cleanup»", callee="quiet"), "correct"),
    row("define void @f() «|personality ptr @__gxx_personality_v0» { ret void }", "correct", back="correct"),
    module="declare void @g();declare void @quiet() nounwind;define void @k() { call void @g(); ret void };"
    "declare i32 @__gxx_personality_v0(...);declare i32 @__gcc_personality_v0(...)",
)
