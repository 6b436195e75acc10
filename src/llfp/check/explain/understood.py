"""What a pair may carry and still be refuted. Anything else may give the source a freedom that the model does not.

An entry counts if the catalogue has it as modelled or inert, or if it is listed here: because it only bears on code
generation, or because `assumed` and `conditions` doubt the inputs on which it matters.
"""

import re
from collections.abc import Iterator

from llfp.ir import display_name
from llfp.ir.address_spaces import is_plain_segment
from llfp.ir.analysis.addresses import symbols_in
from llfp.ir.analysis.callgraph import reached_functions
from llfp.ir.analysis.operations import OPCODES
from llfp.ir.analysis.type_aliasing import errno_tags, read_tag, struct_fields
from llfp.ir.attachments import loop_properties
from llfp.ir.attributes import declared_denormal_modes, is_true
from llfp.ir.catalogue import attributes, headers, metadata
from llfp.ir.catalogue.allocators import ALLOCATION_ATTRIBUTES, allocator_of, is_only_built_in
from llfp.ir.catalogue.effects import Effect, ruled_out
from llfp.ir.catalogue.treatment import Table, Treatment
from llfp.ir.model import REWRITE_FLAGS, Attributes, Call, Function, GlobalVariable, Instruction, Module
from llfp.ir.nodes import module_flags
from llfp.ir.transform.scalable import uses_vscale
from llfp.ir.types import PointerType, scalar_of
from llfp.kernel.contracts.headers import at_line
from llfp.kernel.contracts.symbols import Reached
from llfp.kernel.licences.operations import may_round
from llfp.semantics.function_flags import FLAG_ATTRIBUTES, can_carry_flags
from llfp.semantics.library.recognition import library_function

_OF_FUNCTIONS = Table(
    inert="""
        alignstack convergent disable_sanitizer_instrumentation fn_ret_thunk_extern nobuiltin nocf_check noduplicate
        noimplicitfloat nomerge noredzone null_pointer_is_valid safestack sanitize_* shadowcallstack
        speculative_load_hardening sspreq strictfp uwtable
        "amdgpu-dx10-clamp" "amdgpu-ieee"
        "backchain" "branch-protection-pauth-lr" "branch-target-enforcement" "darwin-stkchk-strong-link"
        "disable-tail-calls" "fentry-call" "guarded-control-stack" "no-builtin* "no-frame-pointer-elim*
        "no-stack-arg-probe" "no-trapping-math" "patchable-function* "probe-stack" "sign-return-address* "split-stack"
        "stackrealign" "target-abi" "target-cpu" "target-features" "uniform-work-group-size" "use-soft-float"
        "vector-function-abi-variant" "zero-call-used-regs"
    """
)
_TOTAL = OPCODES | {"add", "and", "bitcast", "extractelement", "icmp", "insertelement", "or", "ret", "select", "xor"}
_OF_ALLOCATORS = (*ALLOCATION_ATTRIBUTES, "builtin", '"alloc-variant-zeroed"')
_OF_DECLARATIONS = ("nocreateundeforpoison", "speculatable")
_FREE_ALL_ARITHMETIC = ('"approx-func-fp-math"', '"less-precise-fpmad"', '"unsafe-fp-math"')
_OF_VALUES = Table(inert="byval dead_on_return dead_on_unwind immarg inreg noalias noext nofree signext sret zeroext")
_FIELDS = Table(
    inert="""
        ... addrspace align code_model comdat constant convention definition dllexport dllimport dso_local
        externally_initialized hidden linkage local_unnamed_addr protected section thread_local type unnamed_addr
    """
)
_HINTS = ("llvm.loop.vectorize.enable", "llvm.loop.vectorize.width")
"""LangRef gives them no licence, though the vectorizer takes one."""
_OF_SYMBOLS = Table(inert="func_sanitize kcfi_type type")
_OF_MODULES = Table(
    inert="""
        !llvm.commandline !llvm.dbg.cu !llvm.dependent-libraries !llvm.errno.tbaa !llvm.ident !llvm.linker.options
        !llvm.module.flags !nvvmir.version !opencl.ocl.version
        Code-Model Large-Data-Threshold MaxTLSAlign NumRegisterParameters PIC-Level PIE-Level RtLibUseGOT SDK-Version
        SemanticInterposition SmallDataLimit branch-* cf-protection-* direct-access-external-data guarded-control-stack
        min_enum_size override-stack-alignment probe-stack ptrauth-* riscv-isa sign-return-address* stack-protector-*
        target-abi wchar_size
    """
)
"""Named metadata, and flags."""

_RESULTS, _ACCESSES = ("load", "call", "invoke"), ("load", "store", "call", "invoke")
_PLACES = {
    **dict.fromkeys(("align", "dereferenceable", "dereferenceable_or_null"), _RESULTS),
    **dict.fromkeys(("nofpclass", "nonnull", "noundef", "range"), _RESULTS),
    **dict.fromkeys(("alias.scope", "noalias", "tbaa", "tbaa.struct"), _ACCESSES),
    **dict.fromkeys(("amdgpu.no.fine.grained.memory", "amdgpu.no.remote.memory"), ("atomicrmw", "cmpxchg")),
    "fpmath": ("fadd", "fsub", "fmul", "fdiv", "frem", "fneg", "fptrunc", "fpext", "sitofp", "uitofp", "call"),
    "invariant.load": ("load",),
    "llvm.loop": ("br", "switch", "invoke"),
}
"""The opcodes on which each kind of metadata is understood."""
_EXTENSIONS = {"signext", "zeroext"}
_CONSTRUCTOR_SECTIONS = re.compile("init|ctors|CRT")


def _is_free_anyway(function: Function) -> bool:
    """Whether its arithmetic has every rewrite flag, as under `-ffast-math`."""
    arithmetic = (each for each in function.instructions() if can_carry_flags(each) and may_round(each, function))
    return all(each.flags >= REWRITE_FLAGS for each in arithmetic)


def _is_total(function: Function) -> bool:
    """Whether it is plainly free of effects and of undefined behaviour."""
    marks = [function.return_attributes, *(each.attributes for each in function.parameters)]
    for each in function.instructions():
        if site := each.call:
            callee = function.module.functions.get(each.callee_name or "")
            if not (callee and callee.name.startswith("llvm.") and "speculatable" in callee.attributes):
                return False
            marks += [site.attributes, site.return_attributes, *site.argument_attributes]
        elif each.opcode not in _TOTAL:
            return False
    is_demanding = any(name in ("noundef", "noreturn") or "dereferenceable" in name for one in marks for name in one)
    return not is_demanding and "noreturn" not in function.attributes


def _is_understood(name: str, marks: Attributes, holder: Function | None, side: Reached) -> bool:
    """An attribute of a function or, without a holder, of a call."""
    has_body, own = bool(holder and holder.is_definition), side.function.attributes
    if name in (*FLAG_ATTRIBUTES, *_FREE_ALL_ARITHMETIC) and not is_true(marks, name):
        return True
    if name in _FREE_ALL_ARITHMETIC:
        return all(map(_is_free_anyway, side.functions))
    if (attributes.FUNCTION if has_body else attributes.CALL_SITE).ignores(name) or _OF_FUNCTIONS.ignores(name):
        return True
    if name in FLAG_ATTRIBUTES:
        return all(is_true(each.attributes, name) for each in side.functions)
    if name.startswith('"denormal-fp-math'):
        return all(declared_denormal_modes(marks) == declared_denormal_modes(f.attributes) for f in side.functions)
    if name == "vscale_range":
        return marks[name] == own.get(name) or not uses_vscale(side.function)
    if name == "mustprogress":  # it implies `willreturn` where the callee has no effect to make progress by
        return Effect.NEVER_RETURNS in (excluded := ruled_out(marks)) or Effect.WRITES_INACCESSIBLE not in excluded
    if name == "speculatable" and holder and has_body:
        return _is_total(holder)
    return name in _OF_DECLARATIONS and holder is not None and not has_body


def _of_attributes(marks: Attributes, values: list[Attributes], holder: Function | None, side: Reached) -> list[str]:
    found = [name for name in marks if not _is_understood(name, marks, holder, side)]
    names = (name for each in values for name in each)
    return found + [name for name in names if not (attributes.PARAMETER.ignores(name) or _OF_VALUES.ignores(name))]


def _is_read(module: Module, tag: str) -> bool:
    """Whether a `!tbaa` tag has the form that clang writes, and does not mark a constant."""
    found = read_tag(module, tag)
    is_named = all(offset >= 0 and not type_[0].startswith("distinct") for type_, offset in found.path)
    return is_named and not found.is_constant


def _has_an_error(call: Instruction, function: Function) -> bool:
    """Whether it calls a mathematical function that rounds, on which `!fpmath` is modelled."""
    is_known = (call.callee_name or "").startswith("llvm.") or library_function(function, call, False)
    return bool(is_known) and may_round(call, function)


def _of_metadata(function: Function, instruction: Instruction) -> Iterator[str]:
    module = function.module
    for kind, node in instruction.metadata.items():
        is_understood = metadata.INSTRUCTION[kind] is Treatment.INERT or instruction.opcode in _PLACES.get(kind, ())
        if kind == "tbaa":
            is_understood &= _is_read(module, node)
        elif kind == "tbaa.struct":
            fields = struct_fields(module, node, 1 << 64)
            is_understood &= fields is not None and all(_is_read(module, tag) for *_, tag in fields if tag)
        elif kind == "fpmath" and instruction.call:
            is_understood &= _has_an_error(instruction, function)
        if not is_understood:
            yield f"!{kind}"
    properties = (name for name, _ in loop_properties(module, instruction))
    yield from (name for name in properties if not (metadata.LOOP.ignores(name) or name in _HINTS))


def _mismatches(site: Call, name: str, module: Module) -> Iterator[str]:
    """Where a call disagrees with its callee, which may be undefined. LLVM's own calls leave out an extension."""
    if name in module.globals or (name.startswith("llvm.") and headers.convention(site.convention)):
        yield f"@{name}"
    elif callee := module.functions.get(name):
        declared = [callee.return_attributes, *(each.attributes for each in callee.parameters)]
        for ours, theirs in zip([site.return_attributes, *site.argument_attributes], declared, strict=False):
            implied = set() if callee.is_definition or ours.keys() & _EXTENSIONS else _EXTENSIONS
            differing = sorted((ours.keys() ^ theirs.keys()) - implied)
            yield from (each for each in differing if attributes.PARAMETER[each] is Treatment.ABI)


def _is_known_space(type_: PointerType, side: Reached) -> bool:
    return not type_.address_space or is_plain_segment(side.module.triple, type_.address_space)


def _of_instruction(function: Function, instruction: Instruction, side: Reached) -> Iterator[str]:
    yield from _of_metadata(function, instruction)
    yield from sorted(instruction.flags & {"inalloca", "swifterror"})
    if site := instruction.call:
        found = _of_attributes(site.attributes, [site.return_attributes, *site.argument_attributes], None, side)
        yield from (each for each in found if not (each in _OF_ALLOCATORS and allocator_of(function, instruction)))
        yield from _mismatches(site, instruction.callee_name or "", side.module)
    if side.module.triple and instruction.opcode in _ACCESSES:  # a processor may keep a space apart, or constant
        types = (scalar_of(each.type) for each in instruction.operands)
        yield from (str(each) for each in types if isinstance(each, PointerType) and not _is_known_space(each, side))


def _of_symbol(symbol: Function | GlobalVariable, side: Reached) -> Iterator[str]:
    if isinstance(symbol, Function):
        fields = headers.function_fields(symbol)
        values = [symbol.return_attributes, *(each.attributes for each in symbol.parameters)]
        found = _of_attributes(symbol.attributes, values, symbol, side)
        yield from (each for each in found if not (each in _OF_ALLOCATORS and is_only_built_in(symbol, side.functions)))
        yield from {"noalias"}.intersection(symbol.return_attributes) if symbol is side.function else ()
    else:
        fields = headers.variable_fields(side.module, symbol)
        yield from symbol.attributes
    yield from (name for name in fields if not (headers.SYMBOL.ignores(name) or _FIELDS.ignores(name)))
    kinds = (kind for kind, _ in symbol.metadata)
    yield from (f"!{kind}" for kind in kinds if not (metadata.SYMBOL.ignores(kind) or _OF_SYMBOLS.ignores(kind)))


def _lists_constructors(variable: GlobalVariable) -> bool:
    """Those run on the initial values of the variables, which the model takes for unknown."""
    section = variable.properties.get("section", "")
    return variable.name == "llvm.global_ctors" or bool(_CONSTRUCTOR_SECTIONS.search(section))


def _of_module(side: Reached) -> Iterator[str]:
    module = side.module
    names = [name for name in module.metadata if not name[1:].isdigit()]
    names += (name.replace(" ", "-") for name, _, _ in module_flags(module))
    yield from (name for name in names if not (metadata.MODULE_FLAG.ignores(name) or _OF_MODULES.ignores(name)))
    if not all(_is_read(module, each) for each in errno_tags(module)):
        yield "!llvm.errno.tbaa"
    for listed in filter(_lists_constructors, module.globals.values()):
        run = [module.functions[name] for name in symbols_in(listed.initializer) if module.defines(name)]
        if side.function.linkage in headers.LOCAL_LINKAGES:
            run = [each for constructor in run for each in reached_functions(constructor)]
        if any(each.name == side.function.name for each in run):
            yield f"@{listed.name}"


def not_understood(side: Reached) -> Iterator[str]:
    """Each entry that is on no list. LLVM fixes the header of an intrinsic."""
    yield from (f"the module's `{each}` is not modelled" for each in _of_module(side))
    named = (side.symbol(name) for name in side.names if not name.startswith("llvm."))
    for symbol in (*side.functions, *filter(None, named)):
        yield from (f"the `{each}` of {display_name(symbol.name)} is not modelled" for each in _of_symbol(symbol, side))
    for function, instruction in ((each, one) for each in side.functions for one in each.instructions()):
        for each in _of_instruction(function, instruction, side):
            yield f"the `{each}` of a `{instruction.opcode}`{at_line(instruction.span)} is not modelled"
