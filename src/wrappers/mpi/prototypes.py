"""Reads the MPI functions that a preprocessed mpi.h declares."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Iterator


@dataclass(frozen=True)
class Parameter:
    """A C parameter, as the text on either side of its name."""

    before: str
    after: str

    def declared_as(self, name: str) -> str:
        return f"{self.before}{name}{self.after}"

    @property
    def type(self) -> str:
        return re.sub(r"\s+", "", self.before + self.after)


@dataclass(frozen=True)
class Prototype:
    name: str  # Without "MPI_".
    returns: str
    parameters: tuple[Parameter, ...]
    variadic: bool
    has_pmpi: bool


DECLARATION = re.compile(r"(?:extern )?([\w ]+?) (P?)MPI_(\w+) ?\((.*)\)")
PARAMETER = re.compile(r"(.*?[ *])(\w+) ?((?:\[\w*\])*)")
STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


def without_attributes(text: str) -> str:
    kept = []
    for index, piece in enumerate(STRING.sub('""', text).split("__attribute__")):
        depth = end = 0
        while index and (depth or ")" not in piece[:end]):
            depth += {"(": 1, ")": -1}.get(piece[end], 0)
            end += 1
        kept.append(piece[end:])
    return " ".join(kept)


def statements(text: str) -> Iterator[str]:
    code = "\n".join(line for line in text.splitlines() if not line.lstrip().startswith("#"))
    for statement in re.split(r"[;{}]", without_attributes(code)):
        yield " ".join(statement.split())


def parse_parameter(text: str) -> Parameter:
    match = PARAMETER.fullmatch(text)
    if match and match[1].strip() != "const":
        return Parameter(match[1], match[3])
    before, bracket, after = text.partition("[")
    return Parameter(before + " ", bracket + after)


def parse(text: str) -> list[Prototype]:
    """Every MPI_ function, in the order of their names. Predefined callbacks are left out."""
    matches = [DECLARATION.fullmatch(statement) for statement in statements(text)]
    declared = [match for match in matches if match and "typedef" not in match[1]]
    profiled = {match[3] for match in declared if match[2]}
    prototypes = {}
    for match in declared:
        returns, prefix, name, inside = match.groups()
        if prefix or name.isupper():
            continue
        texts = [part.strip() for part in inside.split(",")]
        parameters = tuple(
            parse_parameter(part) for part in texts if part not in ("void", "...", ""))
        prototypes[name] = Prototype(name, returns, parameters, "..." in texts, name in profiled)
    return [prototypes[name] for name in sorted(prototypes)]
