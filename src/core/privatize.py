"""Copies shared libraries, with those that they need, under names that no program asks for.

Usage: privatize.py FOLDER COMPILER SEARCH_PATH LIBRARY...

libzstd.so.1 becomes ownzstd.so.1. A copy has no soname, by which the loader would take it for the
original, and finds the other copies beside itself. Only its dynamic section changes.
"""

from __future__ import annotations

import re
import shlex
import struct
import subprocess
import sys
from pathlib import Path

OF_GLIBC = re.compile(r"ld-linux.*|lib(c|m|dl|rt|pthread)\.so\.\d+")
LOAD, DYNAMIC = 1, 2
NEEDED, STRING_TABLE, SONAME, RPATH, SYMBOLIC, RUNPATH = 1, 5, 14, 15, 16, 29
ENTRY = struct.Struct("<qQ")


def private_name(name: str) -> str:
    return "own" + name[len("lib"):]


class Library:
    def __init__(self, path: Path) -> None:
        self.image = bytearray(path.read_bytes())
        if not self.image.startswith(b"\x7fELF\x02\x01"):
            sys.exit(f"privatize.py: {path} is not a 64-bit, little-endian ELF file")
        (first,) = struct.unpack_from("<Q", self.image, 32)
        size, count = struct.unpack_from("<HH", self.image, 54)
        segments = [struct.unpack_from("<I4xQQ8xQ", self.image, first + size * index)
                    for index in range(count)]
        (places,) = [range(offset, offset + length, ENTRY.size)
                     for kind, offset, _, length in segments if kind == DYNAMIC]
        self.entries = [(place, *ENTRY.unpack_from(self.image, place)) for place in places]
        (table,) = [value for _, tag, value in self.entries if tag == STRING_TABLE]
        (self.strings,) = [offset + table - address for kind, offset, address, length in segments
                           if kind == LOAD and address <= table < address + length]

    def text(self, offset: int) -> str:
        start = self.strings + offset
        return self.image[start:self.image.index(0, start)].decode()

    def overwrite(self, offset: int, text: str) -> None:
        assert len(text) <= len(self.text(offset))
        start = self.strings + offset
        self.image[start:start + len(text) + 1] = text.encode() + b"\0"

    def privatize(self) -> list[str]:
        """Returns the libraries that it needs copies of."""
        needed = {value: self.text(value) for _, tag, value in self.entries
                  if tag == NEEDED and not OF_GLIBC.fullmatch(self.text(value))}
        for offset, name in needed.items():
            self.overwrite(offset, private_name(name))
        (soname,) = [value for _, tag, value in self.entries if tag == SONAME]
        # The soname's text is the only room for a search path, but may also name a symbol version.
        if needed:
            self.overwrite(soname, "$ORIGIN")
        for place, tag, _ in self.entries:
            if tag in (SONAME, RPATH, RUNPATH):
                ENTRY.pack_into(self.image, place, RUNPATH if needed else SYMBOLIC, soname)
        return list(needed.values())


def find(name: str, compiler: str, folders: list[str]) -> Path:
    command = [*shlex.split(compiler), f"-print-file-name={name}"]
    answer = subprocess.check_output(command, text=True)
    for path in [*(Path(folder, name) for folder in folders if folder), Path(answer.strip())]:
        if path.is_absolute() and path.is_file():
            return path
    sys.exit(f"privatize.py: cannot find {name}; mpiprof needs it as a shared library")


def main() -> None:
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    folder, compiler, search_path, *names = sys.argv[1:]
    for name in names:
        library = Library(find(name, compiler, search_path.split(":")))
        names += [needed for needed in library.privatize() if needed not in names]
        Path(folder, private_name(name)).write_bytes(library.image)


if __name__ == "__main__":
    main()
