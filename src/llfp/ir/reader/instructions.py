"""Reading the instructions that are never constants: memory, calls, control flow and exception handling."""

from llfp.ir.catalogue.intrinsics import call_fault
from llfp.ir.model import Attributes, Call, Global, Instruction, Scalar, Value
from llfp.ir.reader.operations import OPERATIONS, FlagSet, OperationReader, Readers
from llfp.ir.reader.tokens import shown
from llfp.ir.reader.types import is_sized
from llfp.ir.types import I1, METADATA, TOKEN, VOID, IntType, PointerType, StructType, Type

_ORDERINGS = frozenset({"unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"})
_UPDATES = frozenset({
    "xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "fadd", "fsub", "fmax", "fmin",
    "fmaximum", "fminimum", "fmaximumnum", "fminimumnum", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat",
})  # fmt: skip


class InstructionReader(OperationReader):
    return_type: Type

    def alloca(self, opcode: str, flags: FlagSet) -> Instruction:
        element_type = self.sized_type()
        operands: list[Value] = []
        align = space = 0
        while self.more_operands():
            if self.accept("align"):
                align = self.alignment()
            elif self.peek() == "addrspace" or operands:
                space = self.address_space()
            else:
                operands.append(self.operand(IntType))
        return Instruction(opcode, self.pointer(space), operands, None, flags, element_type=element_type, align=align)

    def load(self, opcode: str, flags: FlagSet) -> Instruction:
        type_ = self.sized_type()
        self.expect(",")
        return self._access(Instruction(opcode, type_, [self.operand(PointerType)], None, flags), "atomic" in flags)

    def store(self, opcode: str, flags: FlagSet) -> Instruction:
        position = self.position
        value = self.typed_value()
        if not is_sized(value.type):
            self.fail(f"type {value.type} has no size", position)
        self.expect(",")
        operands = [value, self.operand(PointerType)]
        return self._access(Instruction(opcode, VOID, operands, None, flags), "atomic" in flags)

    def fence(self, opcode: str, flags: FlagSet) -> Instruction:
        return Instruction(opcode, VOID, [], detail=self._orderings(1))

    def compare_exchange(self, opcode: str, flags: FlagSet) -> Instruction:
        pointer = self.operand(PointerType)
        self.expect(",")
        old = self.typed_value()
        self.expect(",")
        operands = [pointer, old, self.operand_of(old.type)]
        return self._access(Instruction(opcode, StructType((old.type, I1)), operands, None, flags), 2)

    def atomic_update(self, opcode: str, flags: FlagSet) -> Instruction:
        update = self.one_of(_UPDATES, "an atomic operation")
        pointer = self.operand(PointerType)
        self.expect(",")
        value = self.typed_value()
        return self._access(Instruction(opcode, value.type, [pointer, value], None, flags, update), 1)

    def _orderings(self, count: int) -> str:
        position = self.position
        if self.accept("syncscope"):
            self.expect("(")
            self.string()
            self.expect(")")
        for _ in range(count):
            self.one_of(_ORDERINGS, "an ordering")
        return self.text_from(position)

    def _access(self, instruction: Instruction, orderings: int) -> Instruction:
        if orderings:
            instruction.detail = self._orderings(orderings)
        position = self.position
        if self.tokens[position + 1] == "align" and self.tokens[position] == ",":
            self.position = position + 2
            instruction.align = self.alignment()
        return instruction

    def variable_argument(self, opcode: str, flags: FlagSet) -> Instruction:
        arguments = self.typed_value()
        self.expect(",")
        return Instruction(opcode, self.data_type(), [arguments])

    def tail_call(self, opcode: str, flags: FlagSet) -> Instruction:
        self.expect("call")
        return self.call("call", self.flags("call"), opcode)

    def call(self, opcode: str, flags: FlagSet, tail: str = "") -> Instruction:
        start = self.position
        convention = self.convention()
        return_attributes = self.attributes()
        space = self.address_space()
        type_ = self.type()
        if type_ is METADATA:
            self.fail("a call cannot return metadata", start)
        if flags or return_attributes:
            self.check_fast_math(flags, type_, start - 1)
            self.check_attributes(return_attributes, type_, start)
        signature = self._signature() if self.peek() == "(" else None
        position = self.position
        callee = self._callee(space)
        self.expect("(")
        arguments: list[Value] = []
        argument_attributes: list[Attributes] = []
        for _ in self.items(")"):
            if tail == "musttail" and self.accept("..."):
                continue
            argument_start = self.position
            argument_type = METADATA if self.accept("metadata") else self.data_type()
            if attributes := self.attributes():
                self.check_argument(attributes, argument_type, type_, argument_start)
            argument_attributes.append(attributes)
            arguments.append(self.metadata_operand() if argument_type is METADATA else self.value(argument_type))
        forwards = self.tokens[self.position - 2] == "..."
        call = Call(callee, argument_attributes, return_attributes, self.function_attributes(), [], tail, convention)
        if self.accept("["):
            call.bundles = [self._bundle() for _ in self.items("]")]
        if signature:
            fixed, variadic = signature
            given = [argument.type for argument in arguments]
            if (given[: len(fixed)] if variadic else given) != fixed:
                self.fail("the arguments do not match the function type of the call", position)
            if variadic:
                call.variadic_signature = f"({', '.join([*map(str, fixed), '...'])})"
        instruction = Instruction(opcode, type_, arguments, None, flags, call=call, detail="..." * forwards)
        if isinstance(callee, Global):
            self._check_callee(callee.name, instruction, position)
        if opcode != "call":
            self.expect("to")
            normal = self.label()
            if opcode == "invoke":
                self.expect("unwind")
            instruction.labels = (normal, self.label()) if opcode == "invoke" else (normal, *self._label_list())
        return instruction

    def _callee(self, space: int) -> Value:
        # Without `addrspace`, a callee is in the program's address space, which its own type tells.
        token = self.peek()
        known = self.values.get(token) if token[0] == "%" and not space else None
        return self.value(known.type if known and isinstance(known.type, PointerType) else self.pointer(space))

    def _signature(self) -> tuple[list[Type], bool]:
        self.expect("(")
        types: list[Type] = []
        for _ in self.items(")"):
            if self.accept("..."):
                self.expect(")")
                return types, True
            types.append(self.type())
        return types, False

    def _bundle(self) -> tuple[str, list[Value]]:
        tag = self.string()[1:-1]
        self.expect("(")
        return tag, [self._any_operand() for _ in self.items(")")]

    def _any_operand(self) -> Value:
        return self.metadata_operand() if self.accept("metadata") else self.typed_value()

    def _check_callee(self, name: str, instruction: Instruction, position: int) -> None:
        declared = self.scope.module.functions.get(name)  # This reads its header.
        if name in self.scope.broken:
            self.fail(f"the header of @{shown(name)} is invalid: {self.scope.broken[name].message}", position)
        if name.startswith("llvm.") and (fault := call_fault(instruction, name, declared)):
            self.fail(fault, position)

    def label(self) -> str:
        self.expect("label")
        return self._block_name()

    def _block_name(self) -> str:
        token = self.tokens[self.position]
        if token[0] != "%":
            self.expected("a block")
        self.position += 1
        return token[1:]

    def _label_list(self) -> list[str]:
        self.expect("[")
        return [self.label() for _ in self.items("]")]

    def phi(self, opcode: str, flags: FlagSet) -> Instruction:
        position = self.position
        type_ = self.data_type()
        self.check_fast_math(flags, type_, position - 1)
        values, labels = [], []
        more = self.peek() == "["
        while more:
            self.expect("[")
            values.append(self.value(type_))
            self.expect(",")
            labels.append(self._block_name())
            self.expect("]")
            more = self.more_operands()
        return Instruction(opcode, type_, values, None, flags, "", tuple(labels))

    def ret(self, opcode: str, flags: FlagSet) -> Instruction:
        position = self.position
        if self.tokens[position] == "void" and self.tokens[position + 1] != "(":
            self.position += 1
            operands, type_ = [], self.types["void"]
        else:
            operands = [self.typed_value()]
            type_ = operands[0].type
        if type_ is not self.return_type and type_ != self.return_type:
            self.fail(f"the function returns {self.return_type}, not {type_}", position)
        return Instruction(opcode, VOID, operands)

    def branch(self, opcode: str, flags: FlagSet) -> Instruction:
        if self.peek() == "label":
            return Instruction(opcode, VOID, [], labels=(self.label(),))
        condition = self.operand_of(I1)
        self.expect(",")
        taken = self.label()
        self.expect(",")
        return Instruction(opcode, VOID, [condition], labels=(taken, self.label()))

    def switch(self, opcode: str, flags: FlagSet) -> Instruction:
        operands = [self.operand(IntType)]
        self.expect(",")
        labels = [self.label()]
        self.expect("[")
        seen: set[int] = set()
        while not self.accept("]"):
            position = self.position
            case = self.operand_of(operands[0].type)
            if not isinstance(case, Scalar):
                self.fail("a case must be an integer constant", position + 1)
            if case.bits in seen:
                self.fail("the switch already has this case", position + 1)
            seen.add(case.bits)
            self.expect(",")
            operands.append(case)
            labels.append(self.label())
        return Instruction(opcode, VOID, operands, labels=tuple(labels))

    def indirect_branch(self, opcode: str, flags: FlagSet) -> Instruction:
        address = self.operand(PointerType)
        self.expect(",")
        return Instruction(opcode, VOID, [address], labels=tuple(self._label_list()))

    def stop(self, opcode: str, flags: FlagSet) -> Instruction:
        return Instruction(opcode, VOID, [self.typed_value()] if opcode == "resume" else [])

    def landing_pad(self, opcode: str, flags: FlagSet) -> Instruction:
        type_ = self.data_type()
        flags = self.flags(opcode)
        kinds, clauses = [], []
        while (kind := self.peek()) in ("catch", "filter"):
            self.position += 1
            kinds.append(kind)
            clauses.append(self.typed_constant())
        return Instruction(opcode, type_, clauses, None, flags, detail=" ".join(kinds))

    def funclet_pad(self, opcode: str, flags: FlagSet) -> Instruction:
        self.expect("within")
        parent = self.value(TOKEN)
        self.expect("[")
        return Instruction(opcode, TOKEN, [parent, *(self._any_operand() for _ in self.items("]"))])

    def funclet_exit(self, opcode: str, flags: FlagSet) -> Instruction:
        self.expect("within" if opcode == "catchswitch" else "from")
        pad = self.value(TOKEN)
        labels = self._label_list() if opcode == "catchswitch" else []
        self.expect("to" if opcode == "catchret" else "unwind")
        to_caller = opcode != "catchret" and self.accept("to")
        if to_caller:
            self.expect("caller")
        else:
            labels.append(self.label())
        type_ = TOKEN if opcode == "catchswitch" else VOID
        return Instruction(opcode, type_, [pad], labels=tuple(labels), detail="to caller" * to_caller)


INSTRUCTIONS: Readers = {
    **OPERATIONS,
    **dict.fromkeys(("call", "invoke", "callbr"), InstructionReader.call),
    **dict.fromkeys(("tail", "musttail", "notail"), InstructionReader.tail_call),
    **dict.fromkeys(("unreachable", "resume"), InstructionReader.stop),
    **dict.fromkeys(("catchpad", "cleanuppad"), InstructionReader.funclet_pad),
    **dict.fromkeys(("catchswitch", "catchret", "cleanupret"), InstructionReader.funclet_exit),
    "freeze": InstructionReader.unary,
    "alloca": InstructionReader.alloca,
    "load": InstructionReader.load,
    "store": InstructionReader.store,
    "fence": InstructionReader.fence,
    "cmpxchg": InstructionReader.compare_exchange,
    "atomicrmw": InstructionReader.atomic_update,
    "va_arg": InstructionReader.variable_argument,
    "phi": InstructionReader.phi,
    "ret": InstructionReader.ret,
    "br": InstructionReader.branch,
    "switch": InstructionReader.switch,
    "indirectbr": InstructionReader.indirect_branch,
    "landingpad": InstructionReader.landing_pad,
}
