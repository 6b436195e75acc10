"""Forms of calls that are refused, and questions that LangRef leaves open."""

from case import case, table

UNDECIDED = "unknown unsupported"
PURE = "memory(none) nounwind willreturn"
CXX = "personality ptr @__gxx_personality_v0"


def invoked(personality, callee="nounwind", handler="«1|2»", header=""):
    return (
        f"declare i32 @{personality}(...);declare void @g() {callee};"
        f"define i8 @f() {header} personality ptr @{personality} {{ invoke void @g() to label %r unwind label %p;"
        f"r: ret i8 0;p: %e = landingpad {{ ptr, i32 }} cleanup;ret i8 {handler} }};"
    )


ASYNCHRONOUS = '!llvm.module.flags = !{!0};!0 = !{i32 2, !"eh-asynch", i32 1}'
test_exceptions = table(
    *(case(invoked(each), "unsupported", each) for each in ("__C_specific_handler", "_except_handler3", "own")),
    *(case(invoked(each), "correct") for each in ("__gxx_personality_v0", "rust_eh_personality")),
    case(invoked("__gxx_personality_v0") + ASYNCHRONOUS, "unsupported", "asynchronous"),
    case(invoked("__gxx_personality_v0", "", "1", "«|nounwind»"), "unknown", "cleans up", "correct"),
    case(invoked("__gxx_personality_v0", "", "1", "nounwind «|cold»"), "correct"),
    case(
        "declare i32 @__gxx_personality_v0(...);declare void @a() memory(none) willreturn;"
        f"declare void @b() memory(none) willreturn;define i32 @f() {CXX} {{ "
        "invoke void @«a|b»() to label %n unwind label %p;n: invoke void @«b|a»() to label %r unwind label %p;"
        "r: ret i32 0;p: %e = landingpad { ptr, i32 } catch ptr null;%s = extractvalue { ptr, i32 } %e, 1;ret i32 %s }",
        "unproved",
    ),
)

FABS = "declare float @llvm.fabs.f32(float);define float @f(float %x) {{ {}; ret float %{} }}"
test_refused_calls = table(
    case(
        "declare void @g(ptr, ...);"
        "define void @f(ptr %p, ...) { musttail call void (ptr, ...) @g(ptr %p, ...) «|cold»; ret void }",
        "unsupported",
        "`musttail`",
    ),
    case(
        "define void @h(ptr %p, ...) { ret void };"
        'define void @f(ptr %p) "thunk" { «|%q = freeze ptr %p»; musttail call void %p(ptr %p); ret void }',
        "unsupported",
        "`musttail`",
    ),
    case(FABS.format("%r = call «|fastcc» float @llvm.fabs.f32(float %x)", "r"), "unsupported", back="unsupported"),
    case(FABS.format("%r = call «|ccc» float @llvm.fabs.f32(float %x)", "r"), "correct"),
    case("define void @f() { call «|fastcc» void @llvm.donothing(); ret void }", "unsupported"),
    case('define void @f() { call void @llvm.trap() «"trap-func-name"="die"|»; ret void }', "unsupported"),
    case(
        "define void @f(ptr %p) { call void @llvm.memset.p0.i8(ptr «byval(i8)|» %p, i8 0, i8 1, i1 0); ret void }",
        "unsupported",
    ),
    case(
        "declare void @g(ptr inalloca(i8));define void @f() { %a = alloca inalloca i8;"
        "call void @g(ptr inalloca(i8) %a) «|cold»; ret void }",
        "unknown",
    ),
)

FREES = "%p = call ptr @get(); store i8 1, ptr %p; call void @put(ptr %p)"
test_nofree = table(
    case(f"define void @f() nofree {{ {FREES}; «|%v = load i8, ptr %p»; ret void }}", "unproved"),
    case(
        f"define void @f() nofree {{ {FREES}; «%v = load i8, ptr %p|»; ret void }}",
        "correct",
    ),
    case(
        "define i8 @f() nofree { %p = call ptr @get(); «%v = load i8, ptr %p|%u = load i8, ptr %p»;"
        "call void @put(ptr %p) nosync; «|%v = load i8, ptr %p»; ret i8 0 }",
        "unproved",
    ),
    case(f"define void @f() «|nofree» {{ {FREES}; ret void }}", "unknown", "`nofree`", "correct"),
    case("define void @f(ptr %p) «|nofree» { call void @put(ptr %p); ret void }", "incorrect"),
    module="declare noalias ptr @get() nofree nosync;declare void @put(ptr) nosync",
)

TWICE = "%a = call {0} @g(); «%b = call {0} @g()|»; store {0} %a, ptr @x; ret {0} %«b|a»"
GUARDED = (
    "define i8 @f(i1 noundef %c) { «|%v = call i8 @g()»; br i1 %c, label %a, label %b;"
    "a: «%v = call i8 @g()|»; ret i8 %v;b: ret i8 0 };"
)
FREEZES = "define i8 @g(i8 returned %x) { %r = freeze i8 %x; ret i8 %r };"
test_open_questions = table(
    case(
        "@x = global i8 0;define linkonce_odr i8 @g() { %r = freeze i8 poison; ret i8 %r };"
        f"define i8 @f() {{ {TWICE.format('i8')} }}",
        UNDECIDED,
        back=UNDECIDED,
    ),
    *(
        case(
            f"@x = global {each} zeroinitializer;declare {each} @g() {PURE};"
            f"define {each} @f() {{ {TWICE.format(each)} }}",
            "correct",
            back=split,
        )
        for each, split in (("ptr", UNDECIDED), ("i8", "incorrect"))
    ),
    case(
        "define void @g(ptr dereferenceable(1) %p) null_pointer_is_valid { ret void };"
        "define i8 @f() { «call void @g(ptr null)|»; ret i8 «0|1» }",
        UNDECIDED,
    ),
    case(GUARDED + f"define weak i8 @g() speculatable {PURE} {{ ret i8 0 }}", UNDECIDED),
    case(GUARDED + f"declare extern_weak i8 @g() speculatable {PURE}", UNDECIDED),
    case(GUARDED + f"declare noundef i8 @g() speculatable {PURE}", "unrefuted"),
    case(GUARDED + f"declare i8 @g() speculatable {PURE}", "correct"),
    *(
        case(FREEZES + f"define i8 @f() {{ «%r = call i8 @g(i8 {each})|»; ret i8 «0|1» }}", UNDECIDED)
        for each in ("poison", "undef")
    ),
    case("define i8 @f(i8 «|returned» %x) { %r = freeze i8 %x; ret i8 %r }", UNDECIDED, back="correct"),
    case(
        "declare void @g(ptr «|captures(none)»);define void @f(ptr %p) { call void @g(ptr captures(address) %p);"
        "ret void }",
        "unproved",
    ),
    case(
        "define i1 @f(i8 %x) { «%r = call i1 @llvm.is.constant.i8(i8 %x)|»; ret i1 «%r|true» }",
        UNDECIDED,
    ),
    case("define void @f() { «call void @llvm.sideeffect()|»; ret void }", UNDECIDED),
    case("declare void @g(i8 inreg);define void @f() { «call void @g(i8 0); ret void|unreachable» }", UNDECIDED),
)

STORES = "define linkonce_odr i8 @g(ptr %p) { store i8 0, ptr %p; ret i8 0 };"
test_bodies_of_callees = table(
    case(STORES + "define i8 @f(ptr %p) { %r = call i8 @g(ptr %p); ret i8 «%r|0» }", UNDECIDED),
    case(STORES + "define i8 @f(ptr %p) { %r = call i8 @g(ptr %p); %v = load i8, ptr %p; ret i8 «%v|0» }", UNDECIDED),
    case(STORES + "define i8 @f(ptr %p) { «%r = call i8 @g(ptr %p)|store i8 0, ptr %p»; ret i8 «%r|0» }", "correct"),
    case(STORES + "define i8 @f(ptr %p) { %r = call i8 @g(ptr %p); %v = add i8 %r, 0; ret i8 «%v|%r» }", "correct"),
    *(
        case(
            f"declare void @g();define void @h() {need} {{ call void @g(); ret void }};"
            f"define void @f() {own} {{ call void @«h|g»(); {again}; ret void }}",
            verdict,
        )
        for need in ('"stack-probe-size"="1024"', '"split-stack"', "sspreq", "noredzone")
        for own, again, verdict in (("", "", "unknown"), ("", "call void @h()", "unknown"), (need, "", "correct"))
    ),
    ways=("default",),
)
