"""Kinds of metadata, by what they are attached to."""

from llfp.ir.catalogue.treatment import Table, Treatment

INSTRUCTION = Table(
    Treatment.PROMISE,  # LangRef lets any attachment of an instruction be dropped
    modelled="align dereferenceable dereferenceable_or_null fpmath llvm.loop nofpclass nonnull noundef range",
    inert="""
        DIAssignID alloc_token annotation callsite dbg heapallocsite memprof nontemporal nosanitize pcsections
        prof sandboxaux sandboxvec srcloc stack-protector unpredictable
    """,
    promise="""
        alias.scope callee_type callees captures invariant.group invariant.load irr_loop llvm.access.group
        llvm.mem.parallel_loop_access make.implicit mmra noalias noalias.addrspace nofree tbaa tbaa.struct
    """,
)
UNCOMPARED = frozenset({"captures", "invariant.group", "irr_loop", "llvm.mem.parallel_loop_access", "nofree"})
"""Promises about other instructions than their own, so that keeping one where it was may still be wrong."""

LOOP = Table(
    Treatment.PROMISE,
    modelled="llvm.loop.mustprogress llvm.loop.parallel_accesses",
    inert="""
        llvm.licm.disable llvm.loop.disable_nonforced llvm.loop.distribute.enable llvm.loop.estimated_trip_count
        llvm.loop.interleave.count llvm.loop.isdistributed llvm.loop.isvectorized llvm.loop.licm_versioning.disable
        llvm.loop.peeled.count llvm.loop.pipeline.* llvm.loop.unswitch.* llvm.loop.vectorize.predicate.enable
        llvm.loop.vectorize.scalable.enable
        llvm.loop.unroll.count llvm.loop.unroll.disable llvm.loop.unroll.enable llvm.loop.unroll.full
        llvm.loop.unroll.runtime.disable
        llvm.loop.unroll_and_jam.count llvm.loop.unroll_and_jam.disable llvm.loop.unroll_and_jam.enable
    """,
    # The vectorizer takes either as leave to regroup a floating-point reduction.
    promise="llvm.loop.vectorize.enable llvm.loop.vectorize.width",
)
"""The properties in an `!llvm.loop`."""

SYMBOL = Table(
    inert="PGOFuncName PGOName annotation dbg guid pcsections prof section_prefix",
    promise="callback vcall_visibility",
    match="absolute_symbol associated exclude func_sanitize implicit.ref kcfi_type type",
)
"""Of a function or a global variable."""

MODULE_FLAG = Table(
    inert="""
        CG-Profile CSProfileSummary CodeView Debug-Info-Version Dwarf-Version EnableSplitLTOUnit ProfileSummary ThinLTO
        UnifiedLTO debug-info-assignment-tracking frame-pointer uwtable
    """
)
"""With hyphens for the spaces in their names."""
