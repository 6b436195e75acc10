"""What the linker may make of a symbol, and spellings that LLVM's parser takes for others."""

from case import case, table

LOAD = "define i32 @f() {{ %v = load i32, ptr {}; ret i32 %v }}".format
INTERPOSITION = '!llvm.module.flags = !{!0};!0 = !{i32 1, !"SemanticInterposition", i32 1}'
SHOW = "declare void @use(ptr);define void @f() { call void @use(ptr @t); ret void }"
ONE_AND_TWO = "define internal i32 @one() { ret i32 1 };define internal i32 @two() { ret i32 2 };"

test_odr_constants = table(
    *(
        case(
            f"@c = {linkage} constant float 1.0;"
            "define float @f() { «ret float 1.0|%v = load float, ptr @c; ret float %v» }",
            expect,
            back="correct",
            name=linkage,
        )
        for linkage, expect in (
            ("linkonce_odr", "unknown"),
            ("weak_odr", "unknown"),
            ("available_externally", "unknown"),
            ("private", "correct"),
        )
    ),
    case(
        "@c = weak_odr constant i32 1;define i32 @f() { %v = load i32, ptr @c; ret i32 «1|%v» }",
        "unknown",
        back="correct",
    ),
    case(
        "@c = weak_odr constant i32 1;"
        "define i8 @f() { «%v = load i8, ptr @c|%w = load i32, ptr @c; %v = trunc i32 %w to i8»; ret i8 %v }",
        "unknown",
        back="correct",
    ),
    case(
        "@c = weak_odr constant [3 x float] [float 1.0, float 2.0, float 3.0];define float @f(i64 %i, float %x) {"
        "%p = getelementptr inbounds float, ptr @c, i64 %i; %v = load float, ptr %p;"
        "%r = «fmul float %v, %x|fmul float %x, %v»; ret float %r }",
        "correct",
    ),
    case("@c = weak_odr constant i32 1;define i32 @f() { %v = load i32, ptr @c; ret i32 «%v|2» }", "incorrect"),
    case(
        "@g = global i8 0;@t = linkonce_odr constant ptr @g;define void @f(ptr %p) {"
        "«store ptr @g, ptr %p, align 1|call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @t, i64 8, i1 false)»; ret void }",
        "unproved",
    ),
    case(
        ONE_AND_TWO + "@t = linkonce_odr constant ptr @one;"
        "define i32 @f() { «ret i32 1|%p = load ptr, ptr @t; %v = call i32 %p(); ret i32 %v» }",
        "unknown",
        back="correct",
    ),
)

test_aliases = table(
    case(f"@g = global i32 0;@a = dso_local alias i32, ptr @g;{LOAD('@«a|g»')};{INTERPOSITION}", "unproved"),
    case(f"@g = linkonce_odr global i32 0;@a = alias i32, ptr @g;{LOAD('@«a|g»')}", "unsupported"),
    case(f"@g = global i32 0;@a = weak_odr alias i32, ptr @g;{LOAD('@«a|g»')}", "unsupported"),
    case(f"@g = thread_local global i32 0;@a = thread_local«|(localexec)» alias i32, ptr @g;{LOAD('@a')}", "unproved"),
    case("@g = global i8 0;@a = «|unnamed_addr» alias i8, ptr @g;define ptr @f() { ret ptr @a }", "unknown", "@a"),
    case("@g = global i8 0;@a = alias i8, ptr @g;@t = constant ptr @«a|g»;" + SHOW, "correct"),
    case(f"@g = global i32 0;@a = «|hidden» alias i32, ptr @g;{LOAD('@a')}", "unknown", "@a"),
    case(f"@g = global i32 0;@a = «alias i32, ptr @g|global i32 0»;{LOAD('@«a|g»')}", "unknown", "@a"),
    case(f"@g = global i32 0;@a = weak alias i32, ptr @g;{LOAD('@a')};«|declare void @other()»", "correct"),
    case(
        ONE_AND_TWO + "@b = alias i32 (), ptr @«one|two»;@a = alias i32 (), ptr @b;"
        "define i32 @f() { %v = call i32 @a(); ret i32 %v }",
        "unsupported",
    ),
    case(
        ONE_AND_TWO + "define internal ptr @choose() { ret ptr @one };@a = ifunc i32 (), ptr @choose;"
        "define i32 @f() { %v = call i32 @«a|one»(); ret i32 %v }",
        "unsupported",
    ),
    case(
        ONE_AND_TWO + "define internal ptr @choose() { ret ptr @«one|two» };@a = ifunc i32 (), ptr @choose;"
        "@t = constant ptr @a;" + SHOW,
        "unknown",
    ),
    case(
        ONE_AND_TWO + "@b = alias i32 (), ptr @«one|two»;@a = weak alias i32 (), ptr @b;@t = global ptr @a;" + SHOW,
        "unknown",
    ),
    case("@g = global i8 0;@a = unnamed_addr alias i8, ptr @g;@t = global ptr @«g|a»;" + SHOW, "unknown"),
    case(
        "@g = global i8 0;@a = local_unnamed_addr alias i8, ptr @g;define ptr @f() { ret ptr @«g|a» }",
        "unknown",
    ),
)

test_what_is_reached = table(
    *(
        case(f"declare void @h() «|noreturn»;@t = constant ptr {word} @h;" + SHOW, "unknown", "`noreturn`", name=word)
        for word in ("no_cfi", "dso_local_equivalent")
    ),
    case(
        "declare void @h() «|noreturn»;"
        "define ptr @f() { br i1 false, label %a, label %b; a: call void @h(); br label %b; b: ret ptr @h }",
        "unknown",
    ),
    case(
        "declare void @h() «|noreturn»;declare void @k();"
        "define void @f(i1 %c) { %p = select i1 %c, ptr @h, ptr @k; call void %p(); ret void }",
        "unknown",
    ),
    case(
        "%T = type { «i8|i32», i8 };@g = global [8 x i8] zeroinitializer;"
        "@t = global ptr getelementptr (%T, ptr @g, i32 0, i32 1);" + SHOW,
        "unknown",
    ),
    case("%T = type { i8, «i8|i32» };@t = private constant %T zeroinitializer;" + SHOW, "unproved"),
    case(
        "declare extern_weak float @fabsf(float) memory(none) nounwind willreturn;"
        "define float @f(float %x) { %r = call float @«llvm.fabs.f32|fabsf»(float %x); ret float %r }",
        "unsupported",
    ),
    case("@errno = external global i64;define i64 @f() { %v = load i64, ptr @errno; ret i64 «%v|0» }", "unproved"),
)

test_initializers = table(
    *(
        case(f"@t = {linkage} constant {value};{SHOW};declare void @h()", expect, name=f"{linkage} {value}")
        for linkage in ("private", "")
        for value, expect in (
            ("[2 x i8] «[i8 0, i8 0]|zeroinitializer»", "unrefuted"),
            ("<2 x i8> «<i8 1, i8 1>|splat (i8 1)»", "unrefuted"),
            ('«i16 513|[2 x i8] c"\\01\\02"»', "unrefuted"),
            ("i8 «undef|1»", "unrefuted"),
            ("ptr «@h|getelementptr (i8, ptr @h, i64 0)»", "unrefuted"),
            ("{ i8, float } { i8 1, float «1.0|2.0» }", "incorrect"),
        )
    ),
    case(
        "%«A|B» = type { i8 };@t = constant %«A|B» { i8 1 };" + SHOW.replace("{", "{ «|%a = add i8 0, 0»;"), "correct"
    ),
    case("@t = private constant i8 «0|1»;define void @f() { call void @t(); ret void }", "unsupported"),
    case(
        '%T = type { «i8|i64» };define void @f(ptr %p) { call void asm "", "=*m"(ptr elementtype(%T) %p); ret void }',
        "unproved",
    ),
    case('target datalayout = "e-i64:«32|64»";define void @f(ptr byval({ i8, i64 }) %p) { ret void }', "unknown"),
)

STORES = "{ store i8 «0|1», ptr %p; ret void }"

test_spellings = table(
    case(f"define void @f(ptr %p) #0 memory(none) {STORES};attributes #0 = {{ memory(write) }}", "incorrect"),
    case(f"define void @f(ptr %p) readonly #0 {STORES};attributes #0 = {{ memory(write) }}", "incorrect"),
    case(f"define void @f(ptr %p) memory(none) writeonly {STORES}", "incorrect"),
    case(f"define void @f(ptr %p) #0 {STORES};attributes #0 = {{ noreturn }};attributes #0 = {{ cold }}", "incorrect"),
    case(
        "declare void @llvm.assume.i1(i1);define i1 @f(i1 %c) { call void @llvm.assume.i1(i1 %c); ret i1 «%c|true» }",
        "unsupported",
    ),
    case("define void @f() «|#00» { ret void };attributes #0 = { noreturn }", "incorrect"),
    case("define ptr @f(ptr nocapture captures(address, provenance) %p) { ret ptr «%p|null» }", "incorrect"),
    case(
        'define float @f(float %x) «|"no-nans-fp-math"="\\74rue"» { %r = fadd float %x, 1.0; ret float %r }',
        "unproved",
    ),
    case(
        "@g = constant i32 1;define i32 @f() { %v = load i32, ptr @g; ret i32 «%v|1» };"
        '!llvm.module.fl\\61gs = !{! 00};!0 = !{i32 1, ! "Semantic\\49nterposition", i32 u0x1}',
        "unproved",
    ),
    case("define i8 @f(ptr %p) { %v = load i8, ptr %p, !some !0; ret i8 %v };!0 = !{!01};!1 = !{i8 «0|1»}", "unknown"),
    case(
        'target datalayout = "p2(global):64:64-A5";'
        'define ptr addrspace(2) @f(ptr addrspace(«"global"|2») %p, ptr addrspace(«"A"|5») %q) {'
        "ret ptr addrspace(2) %p }",
        "correct",
    ),
    case(
        "declare nofpclass(nan) float @llvm.fabs.f32(float);define float @f(float %x) {"
        "%r = call «|nnan» float @llvm.fabs.f32(float %x); ret float %r }",
        "unproved",
    ),
    case(
        'define float @f(float %x) { %r = «call float @"llvm.fabs.$"(float %x)|fadd float %x, 0.0»; ret float %r };'
        'declare float @"llvm.fabs.$"(float)',
        "unsupported",
    ),
)
