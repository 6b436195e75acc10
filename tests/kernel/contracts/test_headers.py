"""The headers of functions, variables and modules."""

from functools import partial

from case import case, table

row = partial(case, undef_inputs=True, advice=False)

RETURNS = "(i8 %x) { ret i8 %x }"
CALLS_H = "define i8 @f(i8 %x) { %r = call i8 @h(i8 %x); ret i8 %r };"
LOADS_G = ";define i32 @f() { %v = load i32, ptr @g; ret i32 %v }"
STORES_G = ";define void @f(i8 %x) { store i8 %x, ptr @g; ret void }"
COMPARES_G = ";define i1 @f(ptr %p) { %c = icmp eq ptr %p, @g; ret i1 %c }"

test_function = table(
    row(f"define «|fastcc» i8 @f{RETURNS}", "incorrect", "changes `convention` of @f (line 1)", "incorrect"),
    row(f"define «|ccc» i8 @f{RETURNS}", "correct"),
    row(f"define «cc 8|fastcc» i8 @f{RETURNS}", "correct"),
    row(f"define «cc 79|win64cc» i8 @f{RETURNS}", "unknown", "`convention`"),
    row(f"define internal «|fastcc» i8 @f{RETURNS}", "correct", back="correct"),
    row(f"@p = global ptr @f;define internal «|fastcc» i8 @f{RETURNS}", "unknown", "`convention`"),
    row("define internal i8 @f(i8 «|zeroext» %x) { ret i8 %x }", "unknown", "`zeroext`"),
    row("define void @f(i8 %x«|, ...») { ret void }", "unknown", "adds `...`", "unknown"),
    row("define void @f(ptr byval(«i64|i32») %p) { ret void }", "unknown", "changes `byval`"),
    row("define void @f(ptr byval(i64) align «8|4» %p) { ret void }", "unknown", "`slot-alignment`"),
    row("%s = type { i32«, i32|» };define void @f(ptr byval(%s) %p) { ret void }", "unknown", "changes `byval`"),
    row("%«a|b» = type { i32 };define void @f(ptr byval(%«a|b») %p) { ret void }", "correct"),
    row(f"define «|weak» i8 @f{RETURNS}", "unknown", "`linkage`", "unknown"),
    row(f"define «|external» i8 @f{RETURNS}", "correct"),
    row(f"define «|hidden» i8 @f{RETURNS}", "unknown", back="unknown"),
    row(f"define «|dllexport» i8 @f{RETURNS}", "unknown", back="unknown"),
    row(f"define «|dso_local» i8 @f{RETURNS}", "unknown", "`dso_local`", "correct"),
    row("define void @f() «|local_unnamed_addr» { ret void }", "correct", back="correct"),
    row("define void @f() «|unnamed_addr» { ret void }", "unknown", "`unnamed_addr`", "correct"),
    row("define internal void @f() «|unnamed_addr» { ret void }", "correct"),
    *(
        row(f"$c = comdat any;define void @f() «|{field}» {{ ret void }}", "unknown", f"`{name}`", "unknown")
        for name, field in {
            "addrspace": "addrspace(1)",
            "align": "align 64",
            "section": 'section "a"',
            "partition": 'partition "a"',
            "comdat": "comdat($c)",
            "gc": 'gc "shadow-stack"',
            "prefix": "prefix i32 1",
            "prologue": "prologue i8 204",
        }.items()
    ),
    row("define void @f() prefix i32 1 prologue i8 «144|204» { ret void }", "unknown", "changes `prologue`"),
    row('define void @f() "target-features"="+«sse2|avx»" { ret void }', "unknown", 'changes `"target-features"`'),
    row('target triple = "x86_64";define void @f() «|"target-cpu"="k8"» { ret void }', "unknown", back="unknown"),
    row('define void @f() «|"no-trapping-math"="false"» { ret void }', "correct"),
    row("define void @f() «convergent|» { ret void }", "correct"),
    row("define void @f(ptr «|nofree» %p) { store i8 0, ptr %p; ret void }", "correct"),
    row("define void @f(ptr «|nofree» %p) nofree { call void %p(); ret void }", "correct"),
)

WIDE = 'define void @f(<{} x float> %x) "min-legal-vector-width"="«512|0»" {{ ret void }}'
test_code_generation = table(
    row('target triple = "x86_64";define void @f() «|"target-features"="+soft-float"» { ret void }', "unknown"),
    row(WIDE.format(16), "unknown", "`vector registers`", "unknown"),
    row(WIDE.format(8), "correct", back="correct"),
    row('define void @f() "stack-probe-size"="«512|1024»" { ret void }', "unknown", "probe-size", "correct"),
    row("define void @f(i8 «noundef|» %x) sanitize_memory { ret void }", "unknown", "`sanitized-noundef`"),
    row("define «|noundef» i8 @f() sanitize_memory { ret i8 0 }", "unknown", "`sanitized-noundef`", "unknown"),
    row("define i8 @f(ptr %p) { %v = load i8, ptr %p, !«\\6E|n»oundef !{}; ret i8 %v }", "correct"),
    row('define void @f() «"no-builtin\\73"|"no-builtins"» { ret void }', "correct", back="correct"),
)

test_linkage = table(
    row("$f = comdat «any|nodeduplicate»;define void @f() comdat { ret void }", "unknown", "`comdat`", "unknown"),
    row('$f = comdat any;define void @f() comdat«|($"f")» { ret void }', "correct"),
    row("$c = comdat «any|largest»;@g = global i32 0, comdat($c)" + LOADS_G, "unknown", "`comdat` of @g"),
    *(
        row(f"define {linkage} {header} {{ ret i8 1 }}", verdict, back="correct")
        for linkage, verdict in (("weak", "unknown"), ("linkonce_odr", "unknown"), ("external", "correct"))
        for header in (
            "i8 @f() «|nounwind»",
            "«|noundef» i8 @f()",
            "i8 @f(ptr «|readnone» %p)",
            "i8 @f(ptr «|nofree» %p)",
        )
    ),
    row("define weak void @f() memory(none) «|nofree nosync» { ret void }", "correct"),
    row("define weak void @f() «convergent|» { ret void }", "unknown", "`convergent`"),
    row(
        "define weak void @g() convergent { ret void };define void @f() «convergent|» { call void @g(); ret void }",
        "unknown",
    ),
    row(
        "define weak void @g(ptr %p) { ret void };define void @f(ptr «|nofree» %p) { call void @g(ptr %p); ret void }",
        "unknown",
    ),
    row("declare void @g() «|noreturn»;define ptr @f() { ret ptr @g }", "unknown", "`noreturn` to @g", "correct"),
    row("@g = linkonce_odr global i32 0, align «4|16»" + LOADS_G, "unknown", "`align`"),
    row("@g = global i64 0«|, align 1»" + STORES_G, "unknown", "`align`"),
    row("@g = global i64 0«|, align 16»" + STORES_G, "correct"),
    *(
        row(
            f"define ptr @a() {{ ret ptr null }};define ptr @b() {{ ret ptr @a }};@g = {kind} ptr (), ptr @{name};"
            "define void @f() { call ptr @g(); ret void }",
            verdict,
        )
        for kind in ("ifunc", "weak alias")
        for name, verdict in (("«a|b»", "unsupported"), ("a", "correct"))
    ),
    *(
        row(f'!llvm.module.flags = !{{!0}};!0 = !{{i32 1, !"SemanticInterposition", i32 1}};{text}', verdict)
        for word, of_call, of_load in (("", "incorrect", "unknown"), ("dso_local", "correct", "correct"))
        for text, verdict in (
            (f"define {word} i8 @g() {{ ret i8 1 }};define i8 @f() {{ «%r = call i8 @g()|»; ret i8 «%r|1» }}", of_call),
            (f"@g = {word} constant i8 1;define i8 @f() {{ «%r = load i8, ptr @g|»; ret i8 «%r|1» }}", of_load),
        )
    ),
    row(
        "@g = external global i8, !absolute_symbol !0;!0 = !{i64 0, i64 9};"
        "define i1 @f() { %c = icmp ne ptr @g, null; ret i1 «%c|true» }",
        "unknown",
        "`!absolute_symbol`",
    ),
    row(
        "«|@g = external global i8»;define void @f() { «|%v = load i8, ptr @g»; ret void }", "unknown", "@g", "correct"
    ),
    *(
        row(f"@g = global i64 0;@a = {marks} alias i64, ptr @g;define ptr @f() {{ {text} }}", verdict, back="correct")
        for marks, text, verdict in (
            ("unnamed_addr", "ret ptr @«g|a»", "unknown"),
            ("unnamed_addr", "%v = load ptr, ptr @«g|a», align 1; ret ptr %v", "correct"),
            ("", "ret ptr @«g|a»", "correct"),
        )
    ),
    row("declare «|hidden» void @g();define ptr @f() { ret ptr dso_local_equivalent @g }", "unsupported"),
    row(
        "define void @g() prefix i8 1 { ret void };"
        "define i8 @f() { %p = getelementptr i8, ptr @g, i64 -1; %v = load i8, ptr %p; ret i8 «%v|2» }",
        "unknown",
        "`prefix`",
    ),
    row("@s = private constant i8 «1|2»;@g = global ptr @s" + LOADS_G, "unknown", "`initializer` of @s"),
    row("@s = private constant i8 «1|2»;define void @f() prefix ptr @s { ret void }", "unknown", "of @s"),
)

test_other_functions = table(
    row(
        "@g = «|local_unnamed_addr» global i32 0" + COMPARES_G.replace("@f", "@h") + LOADS_G, "unknown", "unnamed_addr"
    ),
    row("@g = «|local_unnamed_addr» global i32 0" + STORES_G.replace("@f", "@h") + LOADS_G, "correct"),
    row("@g = «|local_unnamed_addr» global i32 0;define void @h() { bad @g }" + LOADS_G, "unknown", "unnamed_addr"),
    row("@p = global ptr @f;define internal void @f() «|unnamed_addr» { ret void }", "unknown", "unnamed_addr"),
    row('@p = global [2 x i8] c"@f";define internal void @f() «|unnamed_addr» { ret void }', "correct"),
    *(
        row(
            f"define void @h() {{ call {site} void @f(); ret void }};"
            "define internal «|fastcc» void @f() { ret void }",
            verdict,
        )
        for site, verdict in (("«|fastcc»", "correct"), ("", "unknown"))
    ),
    row(f"define internal «|x86_intrcc» i8 @f{RETURNS}", "unknown", "`convention`"),
    row(f"define «|x86_64_sysvcc» i8 @f{RETURNS}", "unknown", "`convention`"),
    *(
        row(f"{caller};define internal i8 @f(i8 %x) {{ %r = add i8 «%x|7», 1; ret i8 %r }}", verdict)
        for caller, verdict in (("define void @h() { call i8 @f(i8 7); ret void }", "unknown"), ("", "incorrect"))
    ),
    row(
        "define void @h(ptr %p) { «|%v = load ptr, ptr %p»; call ptr @f(ptr «%p|%v»); ret void };"
        "define internal ptr @f(ptr %p) { «%v = load ptr, ptr %p|»; ret ptr «%v|%p» }",
        "unknown",
        "how it is called",
    ),
    *(
        row(
            f"@g = {linkage} global i8 0;"
            "define «|noundef» i8 @f(i8 noundef %x) { %v = load i8, ptr @g; store i8 %x, ptr @g; ret i8 %v }",
            verdict,
        )
        for linkage, verdict in (("internal", "unknown"), ("", "incorrect"))
    ),
)

test_callee = table(
    row(CALLS_H + "define i8 @h(i8 %x) «|speculatable» { %r = udiv i8 1, %x; ret i8 %r }", "unknown", "to @h"),
    row(CALLS_H + "define i8 @h(i8 %x) «speculatable|» { ret i8 %x }", "correct"),
    row(CALLS_H + "declare i8 @h(i8) «|speculatable»", "unknown", "`speculatable` to @h", "correct"),
    row(CALLS_H + "declare i8 @h(i8) «returns_twice|»", "unknown", "`returns_twice` from @h", "correct"),
    row(CALLS_H + 'define i8 @h(i8 %x) «|"target-cpu"="znver4"» { ret i8 %x }', "unknown", '`"target-cpu"`'),
    row(CALLS_H + "«define i8 @h(i8 %x) { ret i8 %x }|declare i8 @h(i8)»", "unknown", "`definition`"),
    row(
        "define i8 @f(i8 %x) { %r = call i8 @«h|k»(i8 %x); ret i8 %r };define i8 @h(i8 %x) { ret i8 %x };"
        "define i8 @k(i8 %x) nocreateundeforpoison { ret i8 %x };",
        "unknown",
        "`nocreateundeforpoison` to @k",
        "correct",
    ),
    row(
        "define i8 @f(i8 %x) { %r = call «|fastcc» i8 @h(i8 %x); ret i8 %r };"
        "define internal «|fastcc» i8 @h(i8 %x) «|unnamed_addr» { ret i8 %x }",
        "correct",
    ),
)

test_variable = table(
    row("@g = external global «i32|i64»" + STORES_G, "unknown", "`type` of @g", "unknown"),
    row("@g = global i32 «0|1»" + STORES_G, "unknown", "`initializer` of @g"),
    row("@g = «global|constant» i32 0" + LOADS_G, "unknown", "`constant`", "unknown"),
    row("@g = «|weak» global i32 0" + LOADS_G, "unknown", "`linkage`", "unknown"),
    row("@g = «global i32 0|external global i32»" + LOADS_G, "unknown", "`definition`", "unknown"),
    row("@g = «|thread_local» global i32 0" + LOADS_G, "unknown", "`thread_local`", "unknown"),
    row("@g = thread_local«|(localexec)» global i32 0" + LOADS_G, "unknown", "`thread_local`"),
    row("@g = «externally_initialized|» global i32 0" + LOADS_G, "unknown", "`externally_initialized`", "correct"),
    row('@g = global i32 0«|, section ".rodata"»' + STORES_G, "unknown", "`section`", "unknown"),
    row('@g = global i32 0«|, code_model "tiny"»' + STORES_G, "unknown", "`code_model`", "unknown"),
    row('@g = global i32 0 «|"bss-section"="a"»' + STORES_G, "unknown", "bss-section", "unknown"),
    row("@g = global i32 0, align «4|16»" + LOADS_G, "correct", back="unknown"),
    row("@g = external global i32, align «4|16»" + LOADS_G, "unknown", "`align`"),
    row('@g = global i32 0, section "a", align «4|16»' + LOADS_G, "unknown", "`align`"),
    row(
        "@g = external global i32«|, !absolute_symbol !0»;!0 = !{i64 0, i64 9}" + LOADS_G, "unknown", "absolute_symbol"
    ),
    row("@g = «|local_unnamed_addr» global i32 0" + LOADS_G, "correct", back="correct"),
    row("@g = «|local_unnamed_addr» global i32 0" + COMPARES_G, "unknown", "`local_unnamed_addr`", "correct"),
    row("@k = global «i32|i8» 0;@g = constant ptr @k;define ptr @f() { ret ptr @g }", "unknown", "of @k"),
    row("@g = global i32 0;@k = global «i32|i8» 0" + LOADS_G, "correct"),
    row("@g = private constant i32 «1|2»" + LOADS_G, "incorrect"),
)

test_whole_module = table(
    row(
        "@g = internal global i32 5;define i32 @f() { «%v = load i32, ptr @g|%v = add i32 5, 0»; ret i32 %v }",
        "unknown",
    ),
    row("@g = global i32 5;define i32 @f() { «%v = load i32, ptr @g|%v = add i32 5, 0»; ret i32 %v }", "incorrect"),
    row(
        "@g = internal global i32 5;define void @f(i32 %x) { «store i32 %x, ptr @g|»; ret void }", "unknown", "internal"
    ),
    row(
        "@g = internal global i32 5;define i32 @f() { %v = load i32, ptr @g; %r = add i32 %v, «1|2»; ret i32 %r }",
        "incorrect",
    ),
    row(
        "@g = internal global i32 5;"
        "define i32 @f(ptr %p) { store i32 1, ptr @g; «store i32 2, ptr %p|»;"
        " %v = load i32, ptr @g; «|store i32 2, ptr %p»; ret i32 %v }",
        "unknown",
        "internal",
    ),
    row(
        "@g = internal global i32 5;declare void @h();"
        "define i32 @f() { «call void @h()|»; %v = load i32, ptr @g; «|call void @h()»; ret i32 %v }",
        "unknown",
        "internal",
    ),
    *(
        row(
            f"@a = private {marks} constant i8 1;@b = private {marks} constant i8 {value};"
            "define ptr @f() { ret ptr @«a|b» }",
            verdict,
        )
        for marks, value, verdict in (
            ("unnamed_addr", 1, "unknown"),
            ("unnamed_addr", 2, "incorrect"),
            ("", 1, "incorrect"),
        )
    ),
    row(
        "@t = global [4 x i8] zeroinitializer;"
        "define ptr @f() { ret ptr getelementptr «|inrange(0, 1)» (i8, ptr @t, i64 1) }",
        "unknown",
        "`inrange`",
        "correct",
    ),
    row(
        "@t = global [4 x i8] zeroinitializer;"
        "define ptr @f() { ret ptr getelementptr inrange(0, 1) («i16, ptr @t, i64 1|i8, ptr @t, i64 2») }",
        "correct",
    ),
)

test_module = table(
    row('target triple = "«x86_64|aarch64»-unknown-linux-gnu"', "unknown", "`triple`"),
    row('«|target triple = "x86_64-unknown-linux-gnu"»', "correct", back="unknown"),
    row('target datalayout = "«e|E»"', "unknown", "`datalayout`"),
    row('module asm "a" module asm "«b|c»"', "unknown", "`asm`"),
    row(
        "!llvm.module.flags = !{!0};!llvm.module.flags = !{!1};"
        '!0 = !{i32 1, !"a", i32 «4|2»};!1 = !{i32 1, !"b", i32 1}',
        "unknown",
        "`a`",
    ),
    row('«|module asm "nop"»', "unknown", "`asm`", "unknown"),
    row('!llvm.module.flags = !{!0};!0 = !{i32 1, !"wchar_size", i32 «4|2»}', "unknown", "`wchar_size`"),
    row('!llvm.module.flags = !{!«0|7»};!«0|7» = !{i32 1, !"wchar_size", i32 4}', "correct"),
    row('«|!llvm.module.flags = !{!0}»;!0 = !{i32 7, !"Dwarf Version", i32 5}', "correct"),
    row('«|!llvm.errno.tbaa = !{!0}»;!0 = !{!1, !1, i64 0};!1 = !{!"int"}', "unknown", "errno", "correct"),
    module=f"define i8 @f{RETURNS}",
)
