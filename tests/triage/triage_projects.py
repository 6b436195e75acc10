"""Small projects that fast-math breaks, one to a file of `projects/`. Their causes are model-labelled.

A file starts with `key: value` settings, and `=== NAME` starts each of the project's files. `// CAUSE FLAG...` marks a
line to be blamed, for one or more of those flags; `// SAME` marks another line that would do for the cause before it.
"""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).with_name("projects")
NAMES = sorted(path.stem for path in FOLDER.glob("*.txt"))

MAKEFILE = """\
CFLAGS ?= -O2 {flags}
CXXFLAGS ?= -O2 {flags}
test: {objects}
\t$({linker}) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lm
check: test
\t./test
bench: test
\t./test bench
clean:
\trm -f test *.o
"""


@dataclass
class Project:
    settings: dict
    files: dict

    @classmethod
    def named(cls, name):
        return cls.parse((FOLDER / f"{name}.txt").read_text())

    @classmethod
    def parse(cls, text):
        head, *parts = re.split(r"^=== (.*)\n", text, flags=re.M)
        return cls(dict(re.findall(r"(\w+): (.*)", head)), dict(zip(parts[::2], parts[1::2], strict=True)))

    @property
    def commands(self):
        return self.settings.get("build", "make"), self.settings.get("test", "make check")

    @property
    def lacking(self):
        """A program or a feature of the processor that the project needs and the machine has not."""
        need, processor = self.settings.get("needs"), Path("/proc/cpuinfo")
        features = processor.read_text().split() if processor.exists() else []
        return need if need and not shutil.which(need) and need not in features else None

    def write(self, folder):
        sources = [name for name in self.files if name.endswith((".c", ".cpp"))]
        makefile = MAKEFILE.format(
            flags=self.settings.get("flags", ""),
            objects=" ".join(name.rpartition(".")[0] + ".o" for name in sources),
            linker="CXX" if any(name.endswith(".cpp") for name in sources) else "CC",
        )
        for name, text in (({} if "build" in self.settings else {"Makefile": makefile}) | self.files).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        return folder

    def mistakes(self, causes):
        """The causes found that are not marked, and those marked that are not found."""
        marked = []
        for name, text in self.files.items():
            for number, line in enumerate(text.split("\n"), 1):
                if mark := re.search(r"// CAUSE (.*)", line):
                    marked.append(({(None, None) if mark[1] == "ftz" else (name, number)}, set(mark[1].split())))
                elif "// SAME" in line:
                    marked[-1][0].add((name, number))

        def fits(cause, places, flags):
            return (cause.file, cause.line) in places and set(cause.flags or cause.licences) <= flags

        wrong = [(cause.where, cause.licences) for cause in causes if not any(fits(cause, *each) for each in marked)]
        return wrong + [each for each in marked if not any(fits(cause, *each) for cause in causes)]
