"""Pairs in which one feature of the model undoes an assumption of another."""

from case import case, table

MODULE = """
declare void @tick()
declare void @use(ptr)
declare ptr @get()
declare ptr @malloc(i64)
declare void @free(ptr)
declare ptr @_Znwm(i64)
declare i64 @strlen(ptr)
declare ptr @strcpy(ptr, ptr)
declare i32 @strcmp(ptr, ptr)
declare i32 @memcmp(ptr, ptr, i64)
declare i32 @printf(ptr, ...)
declare i32 @__gxx_personality_v0(...)
@a = global i8 0
@b = global i8 0
@c = global i8 0
@line = constant [4 x i8] c"%s\\0A\\00"
@type = external constant ptr
"""
BITS, BYTES, POINTERS = (f"<vscale x 1 x {each}>" for each in ("i1", "i8", "ptr"))


def cases(*rows):
    return table(*rows, module=MODULE, ways=("default",), advice=False)


def splat(name, element, value, count="vscale x 1"):
    vector = f"<{count} x {element}>"
    return (
        f"{name}.0 = insertelement {vector} poison, {element} {value}, i32 0;"
        f"{name} = shufflevector {vector} {name}.0, {vector} poison, <{count} x i32> zeroinitializer;"
    )


def let_out_by_a_third_lane(name, parameter, local, way):
    """A lane of the result is zero if that lane or the first lets `%l` out, and else is what a callee leaves there."""
    return case(
        f"""declare void @take({POINTERS})
        define {BYTES} @f({BITS} noundef %m, ptr %o {parameter}) {{ {local} store i8 0, ptr %l
        {splat("%s", "ptr", "%l")}
        %v = select {BITS} %m, {POINTERS} %s, {POINTERS} zeroinitializer; {way}; call void @tick()
        %x = load i8, ptr %l; %m0 = extractelement {BITS} %m, i32 0; %y = select i1 %m0, i8 0, i8 %x
        {splat("%t", "i8", "%y")} %u = select {BITS} %m, {BYTES} zeroinitializer, {BYTES} %t
        %r = insertelement {BYTES} %u, i8 0, i32 0; ret {BYTES} «%r|zeroinitializer» }}""",
        "unproved",
        name=name,
    )


test_lanes_out_of_view = cases(
    case(
        f"""declare void @fill({POINTERS}) memory(argmem: write) nounwind willreturn
        define i1 @f({POINTERS} %v) {{ store i8 0, ptr @a; store i8 0, ptr @b; store i8 0, ptr @c
        call void @fill({POINTERS} %v); %a = load i8, ptr @a; %b = load i8, ptr @b; %c = load i8, ptr @c
        %ab = and i8 %a, %b; %abc = and i8 %ab, %c; %r = icmp eq i8 %abc, 0; ret i1 «%r|true» }}""",
        "unproved",
        name="three objects",
    ),
    let_out_by_a_third_lane("call", "", "%l = alloca i8;", f"call void @take({POINTERS} %v)"),
    let_out_by_a_third_lane("store", ", ptr noalias %l", "", f"store {POINTERS} %v, ptr %o"),
    let_out_by_a_third_lane("address", "", "%l = alloca i8;", f"%n = ptrtoint {POINTERS} %v to <vscale x 1 x i64>"),
    case(
        f"""declare <vscale x 2 x double> @_ZGVsNxv_sqrt(<vscale x 2 x double>)
        declare ptr @__errno_location() memory(none) nounwind willreturn
        define {BYTES} @f({BITS} noundef %m) {{ %e = call ptr @__errno_location(); store i32 0, ptr %e
        %w = select {BITS} %m, <vscale x 1 x i128> splat (i128 {-1 << 124}), <vscale x 1 x i128> zeroinitializer
        %d = bitcast <vscale x 1 x i128> %w to <vscale x 2 x double>
        %q = call <vscale x 2 x double> @_ZGVsNxv_sqrt(<vscale x 2 x double> %d)
        %x = load i8, ptr %e; %m0 = extractelement {BITS} %m, i32 0; %y = select i1 %m0, i8 0, i8 %x
        {splat("%t", "i8", "%y")} %u = select {BITS} %m, {BYTES} zeroinitializer, {BYTES} %t
        %r = insertelement {BYTES} %u, i8 0, i32 0; ret {BYTES} «%r|zeroinitializer» }}""",
        "unproved",
        name="errno",
    ),
)

test_one_undef_for_all_lanes = cases(
    case(
        f"""define {BITS} @f({BITS} noundef %m) {{ %t = select i1 undef, {BITS} zeroinitializer, {BITS} splat (i1 true)
        %u = insertelement {BITS} %t, i1 poison, i32 0; ret {BITS} «%u|%m» }}""",
        "incorrect",
    ),
    case(
        f"""define {BITS} @f({BITS} noundef %m) {{ %x = insertelement {BITS} splat (i1 true), i1 false, i32 0
        %a = select i1 undef, {BITS} %x, {BITS} zeroinitializer; %b = and {BITS} %x, %m; ret {BITS} «%a|%b» }}""",
        "incorrect",
    ),
    case(
        f"""define {BITS} @f(i1 %c) {{ {splat("%s", "i1", "%c")}
        %t = select «i1 %c|{BITS} %s», {BITS} zeroinitializer, {BITS} splat (i1 true)
        %u = insertelement {BITS} %t, i1 poison, i32 0; ret {BITS} %u }}""",
        "unproved",
        undef_inputs=True,
    ),
    case(
        f"""define <2 x i8> @f(i1 %c) {{ {splat("%s", "i1", "%c", 2)}
        %r = select «i1 %c|<2 x i1> %s», <2 x i8> splat (i8 1), <2 x i8> zeroinitializer; ret <2 x i8> %r }}""",
        "incorrect",
        back="correct",
        undef_inputs=True,
    ),
    *(
        case(
            f"""define {result} @f(i8 %c, ptr %p) {{ %z = zext i8 %c to i16; %m = mul i16 %z, 257
            %v = bitcast i16 %m to <2 x i8>; {splat("%s", "i8", "%c", 2)} {end} }}""",
            "unproved",
            undef_inputs=True,
        )
        for result, end in (
            ("<2 x i8>", "ret <2 x i8> «%v|%s»"),
            ("void", "store «i16 %m|<2 x i8> %s», ptr %p, align 1; ret void"),
        )
    ),
    case(
        """define <vscale x 2 x i64> @f(i1 %c) { %z = zext i1 %c to i64
        %s = call <vscale x 2 x i64> @llvm.aarch64.sve.dup.x.nxv2i64(i64 %z)
        %r = select i1 %c, <vscale x 2 x i64> splat (i64 1), <vscale x 2 x i64> zeroinitializer
        ret <vscale x 2 x i64> «%r|%s» }""",
        "incorrect",
        undef_inputs=True,
    ),
)

USED = "store i8 1, ptr %l{}; %v = load i8, ptr %l"
MARKED = "define i8 @f() {{ %l = alloca i8; {}; " + USED + "; ret i8 %v }}"
RESTORED = "define i8 @f() {{ %s = call ptr @llvm.stacksave(); %l = alloca i8; " + USED + "; {}; ret i8 %v }}"
SCOPES = "; !0 = distinct !{!0}; !1 = distinct !{!1, !0}; !2 = !{!1}"
test_markers_that_are_said_to_do_nothing = cases(
    *(
        case(text, "unknown", back="correct")
        for text in (
            MARKED.format("«|tail» call void @llvm.lifetime.start(ptr %l)", ""),
            MARKED.format("call void @llvm.lifetime.start(ptr %l) «|memory(none)»", ""),
            MARKED.format("call void @llvm.lifetime.start(ptr «|readnone» %l)", ""),
            MARKED.format("call void @llvm.lifetime.start(ptr %l) «|, !alias.scope !2»", ", !noalias !2") + SCOPES,
            RESTORED.format("", "«|tail» call void @llvm.stackrestore(ptr %s)"),
            RESTORED.format("", "call void @llvm.stackrestore(ptr %s) «|memory(none)»"),
            "define void @f(ptr %p) { call ptr @llvm.invariant.start(i64 1, ptr %p) «|memory(none)»; ret void }",
            """define void @f(i64 noundef %n) { entry:; %l = alloca i8; br label %loop
            loop:; %i = phi i64 [0, %entry], [%j, %loop]; «|tail» call void @llvm.lifetime.start(ptr %l)
            call void @use(ptr %l); call void @llvm.lifetime.end(ptr %l); %j = add i64 %i, 1; %c = icmp ult i64 %j, %n
            br i1 %c, label %loop, label %done; done:; ret void }""",
        )
    )
)

ALL = "<2 x i1> splat (i1 true)"
test_open_readings_of_vectors = cases(
    case(
        f"""define <2 x i32> @f(ptr %p) {{
        %r = call <2 x i32> @llvm.experimental.vp.strided.load(ptr align 16 %p, i64 4, {ALL}, i32 2)
        ret <2 x i32> «%r|zeroinitializer» }}""",
        "unknown",
    ),
    case(
        """define i8 @f() { %m = insertelement <2 x i1> poison, i1 true, i32 1
        «|%r = call i8 @llvm.experimental.vector.extract.last.active(<2 x i8> splat (i8 2), <2 x i1> %m, i8 0)»
        ret i8 «2|%r» }""",
        "unknown",
        back="correct",
    ),
    case(
        f"""define float @f(float %s, <2 x float> %v) "denormal-fp-math"="preserve-sign" {{
        %r = call float @llvm.vp.reduce.fadd(float %s, <2 x float> %v, {ALL}, i32 0); ret float «%r|%s» }}""",
        "unrefuted",
        back="unrefuted",
    ),
    case(
        """define <1 x i8> @f() { %l = alloca i8; call void @use(ptr %l); %q = call ptr @get(); store i8 «1|2», ptr %l
        %r = call <1 x i8> @llvm.masked.load(ptr %q, <1 x i1> undef, <1 x i8> zeroinitializer); ret <1 x i8> %r }""",
        "unproved",
    ),
)

NEW, FREE = "%q = call ptr @malloc(i64 8);", "call void @free(ptr %p);"
test_heap = cases(
    *(
        case(
            f"define i1 @f({given}) {{ {made} «{NEW} {frees}|{frees} {NEW}» %c = icmp eq ptr %p, %q; ret i1 %c }}",
            "unknown",
            "an address that it has freed",
            back="unrefuted",
        )
        for given, made, frees in (
            ("", "%p = call ptr @malloc(i64 8);", FREE),
            ("ptr %p", "", FREE),
            ("ptr %p", "", "call void @use(ptr %p);"),
        )
    ),
    *(
        case(f"define i8 @f({parameters}) {{ %v = load i8, ptr %q; {FREE} ret i8 %v }}", "incorrect", back="correct")
        for parameters in ("ptr «|noalias» %p, ptr %q", "ptr %p, ptr «|noalias» %q")
    ),
    case(
        f"""define i8 @f(ptr noalias %p, ptr dereferenceable(1) %q) {{ «|{FREE}» %v = load i8, ptr %q; «{FREE}|»
        ret i8 %v }}""",
        "unrefuted",
    ),
)

POISONED = "define void @f(ptr noalias %d) {{ %l = alloca i8; store i8 poison, ptr %l; «{}|{}»; ret void }}"
test_strings = cases(
    case(POISONED.format("store i8 poison, ptr %d", "call ptr @strcpy(ptr %d, ptr %l)"), "unknown"),
    case(POISONED.format("", "call i64 @strlen(ptr %l)"), "unknown", back="correct"),
    case(POISONED.format("", "call i32 @strcmp(ptr %l, ptr @line)"), "unknown", back="correct"),
    case(
        """define i32 @f(ptr %p, ptr %q) { %r = call i32 @memcmp(ptr %p, ptr %q, i64 2)
        %s = call i32 @memcmp(ptr %p, ptr %q, i64 2); %x = sub i32 %r, «%r|%s»; ret i32 %x }""",
        "unrefuted",
    ),
    case(
        """define i1 @f(ptr %p) null_pointer_is_valid { call i32 (ptr, ...) @printf(ptr @line, ptr %p)
        %c = icmp eq ptr %p, null; ret i1 «%c|false» }""",
        "unproved",
    ),
)

PERSONALITY = "personality ptr @__gxx_personality_v0"
TYPED = (
    f"define i1 @f() {PERSONALITY} {{{{ invoke void @tick() to label %fine unwind label %pad; fine:; ret i1 false;"
    "pad:; %e = landingpad {{ptr, i32}} {} catch ptr @type; %s = extractvalue {{ptr, i32}} %e, 1; %t = call i32 {};"
    "%c = icmp eq i32 %s, %t; {} }}"
)
ID = "@llvm.eh.typeid.for(ptr @type)"
test_exceptions = cases(
    # After inlining, a pad is entered for its caller's clauses too.
    case(TYPED.format("", ID, "ret i1 «%c|true»"), "unknown"),
    case(TYPED.format("cleanup", ID, "%n = icmp ne i32 %s, 0; ret i1 «%c|%n»"), "unknown"),
    case(TYPED.format("", ID, "%n = icmp eq i32 %t, %s; ret i1 «%c|%n»"), "correct"),
    case(
        TYPED.format("", f"«{ID}|@id()»", "ret i1 %c") + f"; define i32 @id() {{ %t = call i32 {ID}; ret i32 %t }}",
        "unknown",
    ),
    case(
        f"""define ptr @f() {PERSONALITY} {{ %p = invoke ptr @_Znwm(i64 4) builtin to label %fine unwind label %pad
        fine:; ret ptr %p; pad:; %e = landingpad {{ptr, i32}} «catch ptr null|cleanup»; ret ptr null }}""",
        "unknown",
        "other clauses",
    ),
)

test_atomics = cases(
    case(
        "define i32 @f(ptr «|noalias» %p) { %v = load atomic i32, ptr %p monotonic, align 4; ret i32 %v }",
        "unknown",
        "other threads",
        back="correct",
    ),
    # This is what `atomic-expand` does on x86.
    case(
        """define i32 @f(ptr %p) {
        «%v = atomicrmw or ptr %p, i32 0 seq_cst|fence seq_cst; %v = load atomic i32, ptr %p seq_cst, align 4»
        ret i32 %v }""",
        "unknown",
    ),
)

AMDGPU = 'target triple = "amdgcn-amd-amdhsa";'
test_promises_that_come_with_an_instruction = cases(
    *(
        case(text, "unknown", reason, back="unrefuted")
        for reason, text in {
            "partial reduction": """define <1 x float> @f(<1 x float> %s, <1 x float> %a) {
            «%r = fadd <1 x float> %s, %a|
            %r = call <1 x float> @llvm.vector.partial.reduce.fadd(<1 x float> %s, <1 x float> %a)»
            ret <1 x float> %r }""",
            "maskmovdqu": """define void @f(ptr %p, <16 x i8> %v) {
            «|call void @llvm.x86.sse2.maskmov.dqu(<16 x i8> %v, <16 x i8> zeroinitializer, ptr %p)»; ret void }""",
            "amdgpu-no-workitem-id-x": f"""{AMDGPU} define void @f() "amdgpu-no-workitem-id-x" {{
            «|%r = call i32 @llvm.amdgcn.workitem.id.x()»; ret void }}""",
            "its own cast": f"""{AMDGPU} define i32 @f(ptr addrspace(1) %p) {{ store i32 1, ptr addrspace(1) %p
            %q = addrspacecast ptr addrspace(1) %p to ptr addrspace(4)
            %v = load i32, «ptr addrspace(1) %p|ptr addrspace(4) %q»; ret i32 %v }}""",
            "may overlap": """declare void @_ZGVnN2vl8l8_sincos(<2 x double>, ptr, ptr)
            declare void @sincos(double, ptr, ptr)
            define void @f(<2 x double> %a, ptr %p) { %q = getelementptr double, ptr %p, i64 1
            «%x = extractelement <2 x double> %a, i32 0; call void @sincos(double %x, ptr %p, ptr %q)
            %y = extractelement <2 x double> %a, i32 1; %r = getelementptr double, ptr %p, i64 2
            call void @sincos(double %y, ptr %q, ptr %r)|
            call void @_ZGVnN2vl8l8_sincos(<2 x double> %a, ptr %p, ptr %q)»
            ret void }""",
        }.items()
    )
)
