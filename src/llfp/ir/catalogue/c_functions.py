"""What the functions of `<string.h>`, `<stdio.h>` and `<stdlib.h>` keep to, whether or not their declarations say so.

A signature is `result:parameters`, and `.` stands for further arguments. The letters are:

    i  integer      f  float      v  void      z  a count of bytes      u  a new object
    p  pointer      n  one that is not kept      r  nor written through      w  nor read through
    o  one that is only read through, but may be kept or returned
    e  the same, but only written through      d  and returned      a  one that is just returned

A capital is a pointer to at least one byte. A small letter is that too, if a count is not zero. After `!` a pointer
does not overlap what else the function uses.
"""

import re
from functools import cache
from typing import NamedTuple

from llfp.ir.model import Attributes

_ENDS = dict.fromkeys(("mustprogress", "nocallback", "willreturn"), "")
_READS, _COPIES = (_ENDS | {"memory": f"argmem: {each}"} for each in ("read", "readwrite"))
_ROWS: list[tuple[Attributes, str]] = [
    (_READS, "strlen i:R strnlen i:rz strcmp i:RR strncmp i:rrz strspn i:rr strcspn i:rr memcmp i:rrz bcmp i:rrz"),
    (_READS, "strchr p:Oi strrchr p:Oi memchr p:oiz memrchr p:oiz strstr p:OR strpbrk p:or"),
    (_COPIES, "strcpy p:!D!R stpcpy p:!E!R strcat p:!A!R strncpy p:!d!rz stpncpy p:!e!rz strncat p:!A!rz"),
    (_COPIES, "memcpy p:!d!rz memmove p:drz memset p:diz"),
    (_ENDS | {"memory": "read"}, "atoi i:r atol i:r atoll i:r atof f:r strcoll i:rr strcasecmp i:rr strncasecmp i:rri"),
    (_ENDS, "strtod f:On strtof f:On strtold f:On strtol i:Oni strtoul i:Oni strtoll i:Oni strtoull i:Oni"),
    ({"memory": "read"}, "getenv p:r ferror i:n"),
    ({}, "printf i:R. fprintf i:nR. sprintf i:!WR. snprintf i:!wzr. vprintf i:rp vfprintf i:nrp"),
    ({}, "vsprintf i:nrp vsnprintf i:nirp puts i:R fputs i:rn putchar i:i putc i:in fputc i:in fwrite i:riin"),
    ({}, "scanf i:r. fscanf i:nr. sscanf i:rr. __isoc99_scanf i:r. __isoc99_fscanf i:nr. __isoc99_sscanf i:rr."),
    ({}, "getchar i: getc i:n fgetc i:n ungetc i:in fgets p:ein fread i:wiin fopen u:rr fclose i:n fflush i:n"),
    ({}, "feof i:n fseek i:nii ftell i:n rewind v:n perror v:r gettimeofday i:nn times i:n"),
    ({"noreturn": ""}, "abort v: exit v:i"),
]
SIGNATURES = {name: (signature, own) for own, row in _ROWS for name, signature in re.findall(r"(\S+) (\S+)", row)}
_NOT_KEPT = {"captures": "none"}
_POINTERS: dict[str, Attributes] = {
    "p": {}, "n": _NOT_KEPT, "r": _NOT_KEPT | {"readonly": ""}, "w": _NOT_KEPT | {"writeonly": ""},
    "o": {"readonly": ""}, "e": {"writeonly": ""}, "d": {"writeonly": "", "returned": ""}, "a": {"returned": ""},
}  # fmt: skip
_USES_ALL_BYTES = ("memcmp", "bcmp", "memcpy", "memmove", "memset")


class Promises(NamedTuple):
    own: Attributes
    result: Attributes
    parameters: list[Attributes]


def letters_of(name: str) -> tuple[str, list[str], bool]:
    """Those of the result and of each parameter, and whether more arguments may follow."""
    signature = SIGNATURES[name][0]
    return signature[0], re.findall(r"!?\w", signature[2:]), signature.endswith(".")


def kind_of(letter: str) -> str:
    """Is `i`, `f`, `v` or `p`."""
    return "i" if letter == "z" else letter if letter in "ifv" else "p"


@cache
def promises_of(name: str, count: int = 0) -> Promises:
    """`count` is its count of bytes, where that is known."""
    (result, letters, _), own = letters_of(name), SIGNATURES[name][1]
    defined = {} if "willreturn" in own else {"noundef": ""}
    size = count if name in _USES_ALL_BYTES else min(count, 1)

    def of_parameter(letter: str) -> Attributes:
        found = defined | _POINTERS.get(letter[-1].lower(), {}) | ({"noalias": ""} if "!" in letter else {})
        if kind_of(letter) == "p" and (size or letter.isupper()):
            found |= {"nonnull": "", "dereferenceable": str(size or 1)}
        return found

    given = {} if result == "v" else defined | ({"noalias": ""} if result == "u" else {})
    return Promises(own | {"nofree": "", "nounwind": ""}, given, list(map(of_parameter, letters)))
