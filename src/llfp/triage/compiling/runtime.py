"""The C that edited objects are linked with."""

import os
from pathlib import Path

_SOURCE = r"""
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#define SUPPORT __attribute__((weak, visibility("hidden")))

/* Append the first NaN and the first infinity of each watchpoint to the log. */
SUPPORT void __llfp_saw(unsigned point, double value, double left, double right) {
    static unsigned char seen[1 << 22];
    unsigned char *mark = &seen[(2 * point + (value != value)) % sizeof seen];
    if (*mark) return;
    *mark = 1;
    struct { unsigned long long point; double value, left, right; } record = {point, value, left, right};
    int saved = errno, log = open(LOG, O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (log >= 0) { write(log, &record, sizeof record); close(log); }
    errno = saved;
}

/* The textbook formulas, for the lines that keep their limited complex range. */
#define LIMITED(T, S) \
    SUPPORT T _Complex __llfp__mul##S##c3(T a, T b, T c, T d) { return __builtin_complex(a*c - b*d, a*d + b*c); } \
    SUPPORT T _Complex __llfp__div##S##c3(T a, T b, T c, T d) { \
        return __builtin_complex((a*c + b*d) / (c*c + d*d), (b*c - a*d) / (c*c + d*d)); }
LIMITED(float, s) LIMITED(double, d) LIMITED(long double, x)
"""


def runtime_source(log: Path) -> str:
    return '#define LOG "' + "".join(f"\\{byte:03o}" for byte in os.fsencode(log)) + '"' + _SOURCE
