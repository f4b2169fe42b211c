"""Fills in a manual page: fill_in.py COMMAND HEADER < PAGE.in > PAGE

A line @NAME@ becomes roff that is made from the command's help, or from the public header."""

import re
import subprocess
import sys
from pathlib import Path
from typing import Callable, Dict, Iterator, List, Tuple


def escaped(text: str) -> str:
    return text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")


def prose(text: str) -> str:
    """Running text, a sentence to a line, with `code` in bold."""
    text = re.sub(r"`([^`]+)`", r"\\fB\1\\fR", escaped(" ".join(text.split())))
    return "\n".join(r"\&" + sentence if sentence[0] == "." else sentence
                     for sentence in re.split(r"(?<=\.) (?=[A-Z])", text))


def literal(lines: List[str]) -> str:
    return "\n".join([".PP", ".RS 4", ".EX", *map(escaped, lines), ".EE", ".RE"])


def typed(words: str) -> str:
    """In bold, but for what the user replaces."""
    return r"\fB" + re.sub(r"(?<![\w])[A-Z]+(?!\w)", r"\\fI\g<0>\\fB", escaped(words)) + r"\fR"


def items(block: str) -> List[Tuple[str, str]]:
    """The terms and texts under a heading of the help."""
    return re.findall(r"^  (\S.*?)  +(.*(?:\n   .*)*)", block, re.MULTILINE)


class Sources:
    def __init__(self, command: str, header: str) -> None:
        self.command = command
        self.header = Path(header).read_text()

    def output(self, *arguments: str) -> str:
        return subprocess.check_output([self.command, *arguments], universal_newlines=True)

    def blocks(self, *command: str) -> List[str]:
        return self.output(*command, "--help").strip().split("\n\n")

    def listed(self, heading: str, *command: str) -> List[Tuple[str, str]]:
        (block,) = [block for block in self.blocks(*command) if block.startswith(heading)]
        return items(block)

    def commands(self) -> Iterator[str]:
        for name, _ in self.listed("Commands:"):
            usage, *blocks = self.blocks(name)
            yield f".SS {name}\n{typed(usage[len('Usage: '):])}"
            for block in blocks:
                heading, *lines = block.splitlines()
                if heading == "Examples:":
                    yield literal([line.strip() for line in lines])
                elif name == "run" and heading == "Options:":
                    yield "They are listed in\n.BR mpiprof\\-settings (7)."
                elif re.fullmatch(r"\w+:", heading):
                    yield from (f".TP\n{typed(term)}\n{prose(text)}" for term, text in items(block))
                else:
                    yield f".PP\n{prose(block)}"

    def settings(self) -> Iterator[str]:
        for option, help_text in self.listed("Options:", "run"):
            variable, text = help_text.split(":", 1)
            text = text.strip()
            yield f".TP\n\\fB{variable}\\fR, {typed(option)}\n{prose(text[0].upper() + text[1:])}"

    def groups(self) -> List[Tuple[str, str]]:
        """Each comment of the header that stands over declarations, and those."""
        return re.findall(r"^/\* ((?:(?!\*/)[\s\S])*) \*/\n((?:[a-z].*mpiprof_.*;\n)+)",
                          self.header, re.MULTILINE)

    def functions(self) -> Iterator[str]:
        for comment, declarations in self.groups():
            lines = [re.sub(r"mpiprof_\w+(?=\()", r"\\fB\g<0>\\fR", escaped(line))
                     for line in declarations.splitlines()]
            text = prose(re.sub(r"\n \*", "", comment))
            yield "\n".join([".PP", ".nf", *lines, ".fi", ".RS 4", text, ".RE"])

    def function_names(self) -> Iterator[str]:
        for _, declarations in self.groups():
            yield from (f"{name}," for name in re.findall(r"(mpiprof_\w+)\(", declarations))

    def types(self) -> Iterator[str]:
        for definition in re.findall(r"^struct \w+ \{\n.*?^\};", self.header, re.M | re.S):
            yield literal(re.sub(r"; (/\* .{40,})", r";\n        \1", definition).splitlines())

    def rules(self) -> Iterator[str]:
        """The header's first comment, after its example."""
        for paragraph in self.header.split(" */")[0].split("\n *\n")[2:]:
            yield ".PP\n" + prose(re.sub(r"(?m)^ \*", "", paragraph))


def main() -> None:
    sources = Sources(*sys.argv[1:])
    parts: Dict[str, Callable[[], Iterator[str]]] = {
        "COMMANDS": sources.commands,
        "SETTINGS": sources.settings,
        "FUNCTIONS": sources.functions,
        "FUNCTION_NAMES": sources.function_names,
        "TYPES": sources.types,
        "RULES": sources.rules,
    }
    page = sys.stdin.read().replace("@VERSION@", sources.output("--version").split()[1])
    sys.stdout.write(re.sub(r"(?m)^@(\w+)@$", lambda mark: "\n".join(parts[mark[1]]()), page))


if __name__ == "__main__":
    main()
