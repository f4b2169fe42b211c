/* Finds the function that made an MPI call by a jump, as its last act.
 *
 * Such a call returns to that function's caller, so the site that was recorded is the caller's. The
 * instruction there tells which function it called, and that function's jumps tell the rest. */
#pragma once

#include "analysis/symbols/run_module.h"

#define MAX_HOPS 8

struct hop {
    struct run_module *module;
    uint64_t code_address;
};

/* The jumps that lead from the function that was called to MPI. */
struct route {
    size_t count;
    struct hop hops[MAX_HOPS];
};

struct call_origin {
    enum {
        ORIGIN_SITE,   /* The site called MPI itself, as far as can be told. */
        ORIGIN_ROUTES, /* The call took one of `routes`. */
        ORIGIN_CALLEE, /* It came from somewhere in or under `callee`. */
        ORIGIN_DOUBT,  /* The site calls through a pointer, which may or may not lead to MPI. */
    } kind;
    struct array routes;
    struct hop callee; /* The function's start. Without a module, only its symbol is known. */
    const char *callee_symbol;
};

/* `modules` holds the run's struct run_module, of which the site's is one. The caller frees
 * `routes`. */
struct call_origin call_origin_of(struct array *modules, struct hop site, const char *call);
