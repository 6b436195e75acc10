"""Reading a function's body: blocks, names, numbering, attachments and debug records."""

from llfp.errors import Span
from llfp.ir.attachments import VERIFIED, attachment_fault
from llfp.ir.model import Block, Instruction, Local
from llfp.ir.opcodes import FLAGS, TERMINATORS
from llfp.ir.reader.instructions import INSTRUCTIONS, InstructionReader
from llfp.ir.reader.operations import NO_FLAGS
from llfp.ir.reader.tokens import END, shown
from llfp.ir.reader.types import Scope
from llfp.ir.types import LABEL, VOID, Type
from llfp.ir.verify import flow_fault

_RECORDS = frozenset({"#dbg_value", "#dbg_declare", "#dbg_declare_value", "#dbg_assign", "#dbg_label"})
_READERS = {opcode: (reader, FLAGS.get(opcode, NO_FLAGS)) for opcode, reader in INSTRUCTIONS.items()}
_LOCALS_KEPT = 4096
_new_tuple = tuple.__new__


class BodyReader(InstructionReader):
    """Reads from the opening brace to the closing one."""

    def __init__(self, scope: Scope, start: int, end: int, place: Span) -> None:
        super().__init__(scope, start, end, place)
        self.next_number = 0
        # How far lines have been counted: an offset, its line, and the offset just before that line.
        self.counted = 0, place.line, -place.column

    def body(self, return_type: Type, parameters: list[tuple[Type, str]]) -> list[Block]:
        self.return_type = return_type
        if len(self.scope.locals) > _LOCALS_KEPT:
            self.scope.locals.clear()
        for type_, name in parameters:
            self.values["%" + name] = Local(type_, name)
            if name.isdigit():
                self.next_number = int(name) + 1
        self.expect("{")
        blocks = [self._block()]
        while self.peek() not in ("}", "uselistorder"):
            blocks.append(self._block())
        while self.accept("uselistorder"):  # the order of uses has no meaning
            self.value(self.type())
            self.expect(",")
            self.expect("{")
            self.position = self.after_brackets(self.position - 1)
        self.expect("}")
        self.expect_end()
        for token, (_, position) in self.forward.items():
            if token not in self.values:
                self.fail(f"{shown(token)} is not defined", position)
        if (len(blocks) > 1 or self.forward or blocks[0].instructions[-1].labels or "phi" in self.text) and (
            fault := flow_fault(blocks, {token[1:] for token in self.forward})
        ):
            raise self.error_at(fault.message, fault.instruction.span)
        return blocks

    def _define(self, token: str, type_: Type, position: int) -> str:
        """Enter a local, and give its name. An empty token stands for the next number."""
        name = token[1:]
        if not token:
            name = str(self.next_number)
            token = "%" + name
            self.next_number += 1
        elif name.isdigit():
            if len(name) > 10 or int(name) < self.next_number:
                self.fail(f"expected the number {self.next_number} or a higher one, found {shown(name)}", position)
            self.next_number = int(name) + 1
        elif token in self.values:
            self.fail(f"{shown(token)} is already defined", position)
        elif not name:
            self.fail("expected a name", position)
        if token in self.forward:
            use, use_position = self.forward[token]
            if use.type != type_:
                self.fail(f"{shown(token)} has type {type_}, expected {use.type}", use_position)
        known = self.scope.locals.get(token)
        if known is None or known.type is not type_:
            known = self.scope.locals[token] = Local(type_, name)
        self.values[token] = known
        return known.name

    def _block(self) -> Block:
        tokens, bounds, text, file = self.tokens, self.bounds, self.text, self.place.file
        position = self.position
        label = ""
        if tokens[position][-1] == ":":
            label = "%" + tokens[position][:-1]
            self.position += 1
        instructions: list[Instruction] = []
        block = Block(self._define(label, LABEL, position), instructions)
        counted, line, before_line = self.counted
        while True:
            records = self._debug_records() if tokens[self.position] in _RECORDS else ()
            position = start = self.position
            result = ""
            if tokens[position + 1] == "=" and tokens[position][0] == "%":
                result = tokens[position]
                position += 2
            opcode = tokens[position]
            if opcode not in _READERS:
                self.position = position
                if not result and (opcode in ("}", END) or opcode[-1] == ":"):
                    self.fail(f"block %{shown(block.name)} must end with a terminator, such as ret or br")
                self.expected("an instruction")
            reader, flags = _READERS[opcode]
            self.position = position + 1
            instruction = reader(self, opcode, self.flags(opcode) if tokens[position + 1] in flags else NO_FLAGS)
            offset, end = bounds[2 * start], bounds[2 * self.position - 1]
            if tokens[self.position] == ",":
                self._attachments(instruction)
            if instruction.type is not VOID:
                instruction.name = self._define(result, instruction.type, start)
            elif result:
                self.fail(f"{shown(result)} names an instruction that gives no value", start)
            if breaks := text.count("\n", counted, offset):
                line += breaks
                before_line = text.rfind("\n", counted, offset)
            counted = offset
            if (line_end := text.find("\n", offset, end)) >= 0:
                end = line_end
            instruction.span = _new_tuple(Span, (file, line, offset - before_line, end - offset))
            instruction.debug_records = records
            instructions.append(instruction)
            if opcode in TERMINATORS:
                self.counted = counted, line, before_line
                return block

    def _attachments(self, instruction: Instruction) -> None:
        while self.accept(","):
            kind = self.tokens[self.position]
            if kind[0] != "!" or len(kind) == 1 or kind[1] in '"0123456789':
                self.expected("an attachment, such as !dbg")
            self.position += 1
            position, name = self.position, kind[1:]
            instruction.metadata[name] = self.metadata_node()
            if name in VERIFIED and (fault := attachment_fault(self.scope.module, instruction, name)):
                self.fail(fault, position)

    def _debug_records(self) -> tuple[str, ...]:
        records = []
        while self.tokens[position := self.position] in _RECORDS:
            self.position += 1
            self.skip_parentheses()
            records.append(self.text_from(position))
        return tuple(records)
