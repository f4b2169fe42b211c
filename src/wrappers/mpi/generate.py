"""Writes the wrappers. Usage: generate.py FILE_NAME < PREPROCESSED_MPI_H > OUTPUT"""

from __future__ import annotations

import re
import sys
from typing import Iterable, Iterator

from meanings import Meaning, family_of, is_converter, meaning_of
from prototypes import Prototype, parse
from stubs import stubs, symbols_of

NOTICE = "/* Generated from mpi.h by src/wrappers/mpi/generate.py. */"
HEADERS = (
    "core/life/flush_thread",
    *(f"wrappers/mpi/{name}" for name in (
        "completion", "constructors", "fortran", "call_site_cache", "lifecycle", "mpi_io",
        "point_to_point", "spawn", "volumes", "windows")))
SELDOM_CALLED = ("LIFE", "LOCAL", "OTHER", "CONSTRUCTOR", "FILE")


def names_of(prototype: Prototype, meaning: Meaning) -> list[str]:
    roles = meaning.roles.split()
    if len(roles) > len(prototype.parameters):
        raise ValueError(f"MPI_{prototype.name} has fewer parameters than meanings.py gives it")
    roles += ["_"] * (len(prototype.parameters) - len(roles))
    return [f"argument{place}" if role == "_" else role for place, role in enumerate(roles)]


def spare_status(names: list[str]) -> list[str]:
    return ["MPI_Status spare;", "status = status_or(status, &spare);"] * ("status" in names)


def cached_call_key(prototype: Prototype, meaning: Meaning) -> str:
    return f"(struct cached_call_key){{CALL_{prototype.name}, {meaning.cached_call}}}"


def body(prototype: Prototype, meaning: Meaning, names: list[str]) -> Iterator[str]:
    name = prototype.name
    arguments = ", ".join(names)
    outcome = "result" if prototype.returns == "int" and not is_converter(prototype) else "0"
    after = meaning.after.replace("NAME", f'"MPI_{name}"')
    yield f"__typeof__(MPI_{name}) *next = NEXT(entry, {name});"
    yield "struct call call;"
    yield f"if (!call_enter(&call, entry, CALL_{name}, caller, quick))"
    yield f"    return next({arguments});"
    yield from spare_status(names)
    if meaning.before:
        yield f"{meaning.before};"
    yield "call_start(&call);"
    yield f"{prototype.returns} result = next({arguments});"
    if after and not meaning.even_if_failed:
        yield f"if (call_stop(&call, {outcome}))"
        yield f"    {after};"
    else:
        yield f"call_stop(&call, {outcome});"
        yield from [f"{after};"] if after else []
    if meaning.cached_call:
        yield "if (entry == ENTRY_MPI || this_binding.return_address)"
        yield f"    cached_call_learn(&call, {cached_call_key(prototype, meaning)});"
    yield "call_leave(&call);"
    yield "return result;"


def life_body(prototype: Prototype, meaning: Meaning, names: list[str]) -> Iterator[str]:
    """For a call that opens or closes MPI, around which there may be no recorder."""
    yield "(void)quick;"
    name = prototype.name
    yield f"struct life_call call = {{CALL_{name}, binding_dismiss(caller.return_address)}};"
    yield f"{meaning.before};"
    yield f"const int result = NEXT(entry, {name})({', '.join(names)});"
    yield f"{meaning.after};"
    yield "return result;"


def function(head: str, lines: Iterable[str]) -> str:
    return "\n".join([head, "{", *(f"    {line}" for line in lines), "}"])


def is_frequent(meaning: Meaning) -> bool:
    return meaning.kind not in SELDOM_CALLED and not meaning.always


def by_the_cache(prototype: Prototype, meaning: Meaning, names: list[str],
                 entry: str) -> Iterator[str]:
    yield "struct repeat repeat;"
    yield f"if (repeat_start(&repeat, caller, {cached_call_key(prototype, meaning)})) {{"
    yield from (f"    {line}" for line in spare_status(names))
    yield f"    const int result = NEXT({entry}, {prototype.name})({', '.join(names)});"
    yield f"    return {meaning.ending};\n    }}"


def by_the_quick_way(prototype: Prototype, names: list[str], entry: str) -> Iterator[str]:
    """A copy of the steps for the quick way and the counter alone, in which much is constant."""
    yield "struct recorder *quick = call_quick_way(caller);"
    yield "if (LIKELY(quick) && LIKELY(clock_uses_counter))"
    yield f"    return steps_{prototype.name}({', '.join([*names, entry, 'caller', 'quick'])});"


def prefixes_of(prototype: Prototype) -> tuple[str, ...]:
    return ("MPI", "PMPI") if prototype.has_pmpi and not is_converter(prototype) else ("MPI",)


def hooks(prototype: Prototype) -> Iterator[str]:
    name, prefixes = prototype.name, prefixes_of(prototype)
    for prefix in prefixes:
        bypass = f"hook_PMPI_{name}" if prefix != prefixes[-1] else "NULL"
        yield (f'    {{"{prefix}_{name}", hook_{prefix}_{name}, '
               f"&next_functions[ENTRY_{prefix}][CALL_{name}], {bypass}}},")


def wrapper(prototype: Prototype) -> Iterator[str]:
    name, returns = prototype.name, prototype.returns
    meaning = meaning_of(prototype)
    names = names_of(prototype, meaning)
    declared = [each.declared_as(new) for each, new in zip(prototype.parameters, names)]
    inner = ", ".join([*declared, "enum entry entry", "struct caller caller"])
    outer = ", ".join(declared + ["..."] * prototype.variadic) or "void"

    def passed_to(callee: str, *more: str) -> str:
        return f"return {callee}_{name}({', '.join([*names, *more])});"

    yield f"#undef MPI_{name}"
    yield f"#undef PMPI_{name}"
    yield function(f"HOT {returns} steps_{name}({inner}, struct recorder *quick)",
                   (life_body if meaning.kind == "LIFE" else body)(prototype, meaning, names))
    apart = f"static __attribute__((noinline)) {returns}"
    yield function(f"{apart} wrap_{name}({inner})", [
        *([f"{meaning.always};"] if meaning.always else []),
        passed_to("steps", "entry", "caller", "call_quick_way(caller)")])

    def shortcuts(entry: str) -> Iterator[str]:
        if meaning.cached_call:
            yield from by_the_cache(prototype, meaning, names, entry)
            yield passed_to("uncached", entry, "caller")
        else:
            yield from by_the_quick_way(prototype, names, entry)
            yield passed_to("wrap", entry, "caller")

    if meaning.cached_call:
        yield function(f"{apart} uncached_{name}({inner})", [
            *by_the_quick_way(prototype, names, "entry"), passed_to("wrap", "entry", "caller")])
    for prefix in prefixes_of(prototype):
        lines = ["struct caller caller = CALLER_OF_WRAPPER;"]
        if is_frequent(meaning):
            lines += [f"binding_hand_over(call_families[CALL_{name}], &caller);",
                      *shortcuts(f"ENTRY_{prefix}")]
        else:
            lines += [passed_to("wrap", f"ENTRY_{prefix}", "caller")]
        yield function(f"static {returns} hook_{prefix}_{name}({outer})", lines)
    yield ""


def wrappers(prototypes: list[Prototype]) -> Iterator[str]:
    yield from (f'#include "{header}.h"' for header in HEADERS)
    yield "\nvoid *next_functions[2][CALL_COUNT];\n"
    yield "const struct call_record call_table[CALL_COUNT] = {"
    for each in prototypes:
        yield f'    {{CALL_{each.name}, CLASS_{meaning_of(each).kind}, "MPI_{each.name}"}},'
    yield "};\n\nconst uint16_t call_families[CALL_COUNT] = {"
    names = {each.name for each in prototypes}
    for each in prototypes:
        yield f"    CALL_{family_of(each.name) if family_of(each.name) in names else each.name},"
    yield "};\n"
    for each in prototypes:
        yield from wrapper(each)
    yield "static const struct hook function_hooks[] = {"
    for each in prototypes:
        yield from hooks(each)
    yield "    {0}\n};\n"
    yield "EXPORT const struct hooks mpiprof_own_hooks = {function_hooks, binding_hooks};"


def fortran_stubs(prototypes: list[Prototype]) -> Iterator[str]:
    yield '#include "wrappers/mpi/fortran.h"\n'
    bound = [each for each in prototypes
             if not each.name.startswith("T_") and not is_converter(each)]
    for each in bound:
        yield from stubs(each, is_frequent(meaning_of(each)))
    yield "\nconst struct hook binding_hooks[] = {"
    yield from (f'    {{"{symbol}", hook_{symbol}, &next_{symbol}}},'
                for each in bound for symbol in symbols_of(each.name))
    yield "    {0}\n};"


def ids(prototypes: list[Prototype]) -> Iterator[str]:
    yield "#pragma once\n\nenum call_id {"
    yield from (f"    CALL_{each.name}," for each in prototypes)
    yield "    CALL_COUNT\n};"


def weak_names(header: str) -> Iterator[str]:
    """So that the adapter loads without an MPI library. wrappers/dispatch/redirect.c binds them."""
    names = sorted(set(re.findall(r"\b(?:P?MPI|MPIR|OMPI|ompi)_\w+", header)))
    yield from (f'__asm__(".weak {name}");' for name in names)


def main() -> None:
    outputs = {"call_ids.h": ids, "wrappers.c": wrappers, "stubs.c": fortran_stubs}
    if len(sys.argv) != 2 or sys.argv[1] not in (*outputs, "weak.h"):
        sys.exit(__doc__)
    header = sys.stdin.read()
    prototypes = parse(header)
    if not any(each.name == "Init" for each in prototypes):
        sys.exit("generate.py: the input does not declare MPI_Init; is it a preprocessed mpi.h?")
    lines = outputs[sys.argv[1]](prototypes) if sys.argv[1] in outputs else weak_names(header)
    print(NOTICE, *lines, sep="\n")


if __name__ == "__main__":
    main()
