"""Joins the viewer into one HTML page, and prints C that defines it, split where the data goes.

A module may have lines `import {a, b} from "./x.js";` and declarations that start with `export`.
Each becomes a function scope of its own, so the page needs neither a bundler nor a server.
"""

from __future__ import annotations

import base64
import hashlib
import re
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
IMPORT = re.compile(r'^import (\{[\w\s,]+\}) from "([\w./]+)";$', re.MULTILINE)
EXPORT = re.compile(r"^export ((?:async )?(?:class|const|function) (\w+))", re.MULTILINE)
JSDOC_AND_INDENTS = re.compile(r"^ */\*\*(?:(?!\*/).)*\*/\n|^ +", re.MULTILINE | re.DOTALL)


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def add_module(path: Path, joined: dict[Path, str], importers: tuple[Path, ...] = ()) -> str:
    """Adds the module after those that it imports. Returns the variable that holds its exports."""
    if path in importers:
        sys.exit(f"embed.py: {path} imports itself through {importers[-1]}")
    variable = "module_" + re.sub(r"\W", "_", str(path.relative_to(HERE).with_suffix("")))

    def link(found: re.Match[str]) -> str:
        source = add_module((path.parent / found[2]).resolve(), joined, (*importers, path))
        return f"const {found[1]} = {source};"

    if path not in joined:
        text = IMPORT.sub(link, JSDOC_AND_INDENTS.sub("", read(path)))
        names = ", ".join(name for _, name in EXPORT.findall(text))
        text = EXPORT.sub(r"\1", text)
        if re.search(r"^(import|export)\b|</script|<!--", text, re.MULTILINE | re.IGNORECASE):
            sys.exit(f"embed.py: {path} has an import, an export or markup that cannot be joined")
        joined[path] = f"const {variable} = (() => {{\n{text}\nreturn {{{names}}};\n}})();\n"
    return variable


def digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def page() -> str:
    joined: dict[Path, str] = {}
    add_module(HERE / "main.js", joined)
    script = "".join(joined.values())
    style = read(HERE / "style.css")
    parts = {"script": script, "style": style,
             "script hash": digest(script), "style hash": digest(style)}
    return re.sub(r"\{\{([a-z ]+)\}\}", lambda found: parts[found[1]], read(HERE / "index.html"))


def print_string(name: str, text: str) -> None:
    print(f"\nconst char {name}[] =")
    for line in text.encode().splitlines(keepends=True):
        escaped = re.sub(rb'[^ -~]|["\\?]', lambda found: b"\\%03o" % found[0][0], line)
        print(f'    "{escaped.decode()}"')
    print("    ;")


def main() -> None:
    head, tail = page().split("<!-- data -->\n")
    print('/* Made by src/viewer/embed.py. */\n\n#include "output/page/page.h"')
    print_string("page_head", head)
    print_string("page_tail", tail)


if __name__ == "__main__":
    main()
