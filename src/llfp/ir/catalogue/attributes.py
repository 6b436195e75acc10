"""Attributes by position, and operand bundles. A string attribute has its quotes."""

from llfp.ir.catalogue.treatment import Table

_LICENCES = """
    "approx-func-fp-math" "less-precise-fpmad" "no-infs-fp-math" "no-nans-fp-math" "no-signed-zeros-fp-math"
    "unsafe-fp-math"
"""

FUNCTION = Table(
    modelled=f"""
        memory readnone readonly writeonly argmemonly inaccessiblememonly inaccessiblemem_or_argmemonly
        mustprogress nocallback nofree norecurse noreturn nosync nounwind willreturn
        denormal_fpenv "denormal-fp-math" "denormal-fp-math-f32"
        {_LICENCES}
    """,
    inert="""
        alwaysinline cold flatten hot inlinehint minsize noinline noipa nonlazybind nooutline optdebug optforfuzzing
        optnone optsize noprofile skipprofile nosanitize_bounds nosanitize_coverage ssp sspstrong
        "dontcall-warn" "frame-pointer" "function-inline-* "call-inline-* "inline-remark" "min-legal-vector-width"
        "no-inline-line-tables" "no-jump-tables" "nooutline" "prefer-vector-width" "profile-sample-accurate"
        "stack-probe-size" "stack-protector-buffer-size" "tune-cpu" "use-sample-profile" "warn-stack-size"
    """,
    promise="""
        allockind allocsize nocreateundeforpoison nodivergencesource speculatable vscale_range
        "alloc-family" "alloc-variant-zeroed" "modular-format" "no-trapping-math"
        "vector-function-abi-variant"
    """,
    restriction="""
        convergent nobuiltin noduplicate noimplicitfloat nomerge noredzone null_pointer_is_valid returns_twice strictfp
        safestack shadowcallstack speculative_load_hardening sspreq uwtable
        "no-builtins" "no-builtin-* "probe-stack"
    """,
    match="""
        alignstack builtin coro_elide_safe coro_only_destroy_when_complete fn_ret_thunk_extern hybrid_patchable
        jumptable nocf_check preallocated presplitcoroutine
        disable_sanitizer_instrumentation sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory
        sanitize_memtag sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_thread
        sanitize_type
        "dontcall-error" "no-stack-arg-probe" "patchable-function" "reciprocal-estimates" "target-cpu" "target-features"
        "thunk"
    """,
    abi="naked",
)
"""The vector widths must also match where they decide how a vector is passed, and the probe size may not grow."""

CALL_SITE = Table(
    base=FUNCTION,
    promise=f"mustprogress {_LICENCES}",
    match='denormal_fpenv "denormal-fp-math" "denormal-fp-math-f32"',
)
"""Of a call or a declaration, where there is no body for these to act on."""

_OF_VALUES = "align dereferenceable dereferenceable_or_null nofpclass nonnull noundef range"

PARAMETER = Table(
    modelled=f"{_OF_VALUES} captures nocapture initializes noalias readnone readonly returned writable writeonly",
    promise="allocalign allocptr dead_on_return dead_on_unwind nofree",
    match="elementtype immarg noext",
    abi="""
        alignstack byref byval inalloca inreg nest preallocated signext sret swiftasync swifterror swiftself zeroext
        slot-alignment sanitized-noundef
    """,
)
"""Of a parameter, or of an argument. `slot-alignment` is the `align` of what is passed in memory.

`sanitized-noundef` is a `noundef` under `sanitize_memory`, where it decides whether a shadow is passed."""

RESULT = Table(
    modelled=_OF_VALUES, promise="noalias", match="noext", abi="alignstack inreg signext zeroext sanitized-noundef"
)

VARIABLE = Table()
"""A global variable has only string attributes, which name sections."""

BUNDLE = Table(modelled="align dereferenceable nonnull noundef", inert="cold ignore")
"""The bundles of `llvm.assume`. Any other call with a bundle is unsupported."""

INHERITED = (
    "noimplicitfloat", "safestack", "shadowcallstack", "speculative_load_hardening", "sspreq", '"probe-stack"',
    '"no-builtin',
)  # fmt: skip
"""How the attributes begin that a caller must take over with the body of its callee."""
NOT_INHERITED = frozenset({
    "convergent", "nobuiltin", "noduplicate", "nomerge", "returns_twice", "strictfp", "uwtable", '"dontcall-error"',
    '"target-cpu"', '"target-features"',
})  # fmt: skip
"""The restrictions and the entries that must match which a caller need not take over with the body of its callee."""
DERIVED = ("sanitized-noundef", "slot-alignment")
NAME_A_TYPE = frozenset({"byref", "byval", "inalloca", "preallocated", "sret"})
KEYWORDS = frozenset(name for each in (FUNCTION, PARAMETER, RESULT) for name in each.rows if name.isidentifier())
"""The reader's vocabulary."""
