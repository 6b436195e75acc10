"""One floating-point operation at a time, on this x86-64 processor and its C library.

Each operation is a function of its own, compiled once without optimization. Its operands come from memory, so the back
end has nothing to fold or fuse. A value is the integer that `bitcast` would give.
"""

import ctypes
import platform
import sys
from functools import cache

import llvmlite.binding as llvm

AVAILABLE = sys.platform == "linux" and platform.machine() == "x86_64"

MODES = {"tonearest": 0, "downward": 0x400, "upward": 0x800, "towardzero": 0xC00}
INVALID, DIVIDE_BY_ZERO, OVERFLOW, UNDERFLOW, INEXACT = 1, 4, 8, 16, 32
ALL_FLAGS = INVALID | DIVIDE_BY_ZERO | OVERFLOW | UNDERFLOW | INEXACT

_WITHOUT_MODE = {"fpext", "floor", "ceil", "trunc", "round", "roundeven"}
_UNCONSTRAINED = {"exp10"}
_SLOT = 16  # bytes for each operand
_memory = ctypes.create_string_buffer(4 * _SLOT)


class Format:
    def __init__(self, name, exponent_bits, fraction_bits, integer_bits=0):
        self.name, self.fraction_bits = name, fraction_bits
        self.width = 1 + exponent_bits + integer_bits + fraction_bits
        self.bias = (1 << exponent_bits - 1) - 1
        self.sign = 1 << self.width - 1
        self.quiet = 1 << fraction_bits - 1
        self.fraction = (1 << fraction_bits) - 1
        self._field, self._integer = fraction_bits + integer_bits, integer_bits << fraction_bits
        self.least_normal, self.one, self.infinity = map(self.power, (1 - self.bias, 0, self.bias + 1))

    def power(self, exponent):
        """Two to a power of the normal range."""
        return exponent + self.bias << self._field | self._integer

    def is_canonical(self, bits):
        return bits & self._integer == (self._integer if (bits & ~self.sign) >> self._field else 0)

    def canonical(self, bits):
        return bits & ~self._integer | (self._integer if (bits & ~self.sign) >> self._field else 0)

    def split(self, bits):
        """A finite value as (m, e), for m * 2**e."""
        field = (bits & ~self.sign) >> self._field
        m = bits & self.fraction | bool(field) << self.fraction_bits
        return -m if bits & self.sign else m, max(field, 1) - self.bias - self.fraction_bits


FORMATS = {
    each.name: each
    for each in (
        Format("half", 5, 10),
        Format("bfloat", 8, 7),
        Format("float", 8, 23),
        Format("double", 11, 52),
        Format("x86_fp80", 15, 63, integer_bits=1),
        Format("fp128", 15, 112),
    )
}


@cache
def _engine():
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    for library in ("libm.so.6", "libgcc_s.so.1"):
        llvm.load_library_permanently(library)
    machine = llvm.Target.from_default_triple().create_target_machine(
        cpu=llvm.get_host_cpu_name(), features=llvm.get_host_cpu_features().flatten(), opt=0, jit=True
    )
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)


def _mangled(type_):
    return type_ if type_[0] == "i" else f"f{FORMATS[type_].width}"


@cache
def _kernel(operation, result, types):
    name = "_".join((operation, result, *types))
    overloads = dict.fromkeys(map(_mangled, (result, *types)))
    constrained = operation not in _UNCONSTRAINED
    callee = ".".join(("llvm.experimental.constrained" if constrained else "llvm", operation, *overloads))
    words = ["round.dynamic", "fpexcept.strict"][operation in _WITHOUT_MODE :] if constrained else []
    arguments = [f"{type_} %x{n}" for n, type_ in enumerate(types)] + [f'metadata !"{word}"' for word in words]
    loads = "".join(
        f"%p{n} = getelementptr i8, ptr %p, i32 {n * _SLOT}\n%x{n} = load volatile {type_}, ptr %p{n}, align 1\n"
        for n, type_ in enumerate(types)
    )
    text = f"""
        declare i32 @fesetround(i32)
        declare i32 @feclearexcept(i32)
        declare i32 @fetestexcept(i32)
        declare {result} @{callee}({", ".join([*types, *["metadata"] * len(words)])})
        define i32 @{name}(ptr %p, i32 %mode) strictfp {{
          call i32 @fesetround(i32 %mode) strictfp
          call i32 @feclearexcept(i32 {ALL_FLAGS}) strictfp
          {loads}
          %r = call {result} @{callee}({", ".join(arguments)}) strictfp
          store volatile {result} %r, ptr %p, align 1
          %flags = call i32 @fetestexcept(i32 {ALL_FLAGS}) strictfp
          call i32 @fesetround(i32 0) strictfp
          ret i32 %flags
        }}"""
    engine = _engine()
    engine.add_module(llvm.parse_assembly(text))
    engine.finalize_object()
    return ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int)(engine.get_function_address(name))


def _execute(operation, result, types, operands, mode):
    kernel = _kernel(operation, result, types)
    _memory.raw = b"".join((each % (1 << 8 * _SLOT)).to_bytes(_SLOT, "little") for each in operands)
    flags = kernel(_memory, MODES[mode])
    return int.from_bytes(_memory[: FORMATS[result].width // 8], "little"), flags


def _as_float(type_, bits):
    if type_ == "half":
        return "float", _execute("fpext", "float", ("half",), [bits], "tonearest")[0]
    return ("float", bits << 16) if type_ == "bfloat" else (type_, bits)


def _to_bfloat(bits, mode):
    f = FORMATS["bfloat"]
    kept, lost = divmod(bits, 1 << 16)
    if bits & 0x7FFFFFFF > 0x7F800000:
        return f.infinity | f.quiet, 0
    away = lost + (kept & 1) > 0x8000 if mode == "tonearest" else mode == ("downward" if kept & f.sign else "upward")
    return kept + (away and lost > 0), INEXACT if lost else 0


def compute(operation, result, types, operands, mode="tonearest"):
    """The bits and the flags of an operation. No NaN operand may signal. Flags are incomplete for `bfloat`.

    The 16-bit formats go through `float`, rounded to odd so that the second rounding does no harm.
    """
    types, operands = zip(*map(_as_float, types, operands), strict=True)
    wide = "float" if result in ("half", "bfloat") else result
    if operation in ("fpext", "fptrunc") and types[0] == wide:
        bits, flags = operands[0], 0
    else:
        bits, flags = _execute(operation, wide, types, operands, mode)
        if wide != result and flags & INEXACT and operation != "rint":
            bits = _execute(operation, wide, types, operands, "towardzero")[0] | 1
    if wide == result:
        return bits, flags
    bits, more = _to_bfloat(bits, mode) if result == "bfloat" else _execute("fptrunc", result, (wide,), [bits], mode)
    return bits, flags | more
