"""Reading llc's assembly: the code of each function, and the symbols that it needs."""

import re
from functools import cached_property

from llfp.ir.names import plain_name

_COMMENT = re.compile(r"\s+(?:#|//)\s.*|^\s*(?:#|//).*")
_LABEL = re.compile(r'^(?:"([^"\n]*)"|([\w.$]+)):', re.MULTILINE)
_END = re.compile(r"^\.Lfunc_end|^\s*\.size\s", re.MULTILINE)
_DIRECTIVE = re.compile(r"\s+\.(?!insn?t?\b)|\S+\$local:|\.L(tmp|func_)")
_DATA = re.compile(r".*\n(?:\s+\.(?:byte|short|half|hword|word|long|quad|xword|zero|space|fill|ascii|asciz)\b.*\n)*")
_OPERANDS = re.compile(r"^[ \t]+[a-z]\S*[ \t]+(.*)", re.MULTILINE)
_NAME = re.compile(r"(?<![\w.%@])[A-Za-z_.][\w.]*")


class Listing:
    def __init__(self, text: str) -> None:
        self.text = text
        self._shown: dict[str, str] = {}

    @cached_property
    def _labels(self) -> dict[str, int]:
        return {match[1] or match[2]: match.start() for match in _LABEL.finditer(self.text)}

    @cached_property
    def _functions(self) -> frozenset[str]:
        return frozenset(re.findall(r'\.type\s+"?([^"\n]*?)"?,\s*[@%]function', self.text))

    def undefined(self, code: str) -> list[str]:
        """The words among the operands in a part of the listing that are none of its labels, registers too."""
        return [each for each in _names(code) if each not in self._labels]

    def of(self, function: str) -> str:
        """The function that has this name in IR, those that it names, and their constants."""
        if function not in self._shown:
            lines, names = [], [plain_name(function).removeprefix("\1")]
            for name in names:
                if (start := self._labels.get(name)) is None:
                    continue
                if name in self._functions:
                    end = _END.search(self.text, start)
                    body = self.text[start : end.start() if end else None].splitlines()
                    own = [each for each in body if not _DIRECTIVE.match(each)]
                    found = (
                        each.removeprefix(".L") if each[2:] in self._functions else each
                        for each in _names("\n".join(own))
                    )
                    names += [each for each in dict.fromkeys(found) if each not in names]
                    lines += own
                elif name.startswith(".LCPI") and (data := _DATA.match(self.text, start)):
                    lines += data[0].splitlines()
            self._shown[function] = "\n".join(filter(None, (_COMMENT.sub("", x).expandtabs().rstrip() for x in lines)))
        return self._shown[function]


def _names(code: str) -> dict[str, None]:
    operands = (_COMMENT.sub("", each) for each in _OPERANDS.findall(code))
    return dict.fromkeys(_NAME.findall(" ".join(operands)))
