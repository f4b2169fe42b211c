"""Writes a stub for each name that a Fortran compiler may give to each MPI call."""

from __future__ import annotations

from typing import Iterator

from prototypes import Prototype

WITH_C_POINTER = ("Alloc_mem", "Win_allocate", "Win_allocate_shared", "Win_shared_query")


def symbols_of(name: str) -> Iterator[str]:
    """Forms without the underscore are left alone: C programs have functions of such names."""
    lower = f"mpi_{name.lower()}"
    yield from (f"{lower}_f08_", f"{lower}_f08ts_")
    if name.endswith("_c"):
        yield from (f"{lower[:-2]}_f08_large_", f"{lower[:-2]}_f08ts_large_")
    else:
        yield f"{lower}_"
    if name in WITH_C_POINTER:
        yield f"{lower}_cptr_"


def stubs(prototype: Prototype, is_frequent: bool) -> Iterator[str]:
    """The stubs of a frequent call try the quick way first."""
    strings = sum("char" in parameter.type for parameter in prototype.parameters)
    words = [f"word{place}" for place in range(len(prototype.parameters) + 1 + strings)]
    declared = ", ".join(f"void *{word}" for word in words)
    arguments = ", ".join(words)
    returns = "double" if prototype.returns == "double" else "void *"
    shared = f"stub_{prototype.name}"
    yield f"""static __attribute__((noinline))
{returns} {shared}({returns} (*binding)({declared}), void *caller, {declared})
{{
    struct stub stub;
    stub_enter(&stub, CALL_{prototype.name}, caller);
    {returns} result = binding({arguments});
    stub_leave(&stub);
    return result;
}}"""
    for symbol in symbols_of(prototype.name):
        quickly = f"""
    if (binding_enter_quickly(call_families[CALL_{prototype.name}], CALLER_OF_WRAPPER)) {{
        {returns} result = (({returns} (*)({declared}))next_{symbol})({arguments});
        binding_leave_quickly();
        return result;
    }}"""
        yield f"""static void *next_{symbol};
static {returns} hook_{symbol}({declared})
{{{quickly if is_frequent else ""}
    return {shared}(next_{symbol}, __builtin_return_address(0), {arguments});
}}"""
