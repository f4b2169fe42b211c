/* What the generated Fortran stubs use. A stub notes its caller and goes on to the real binding.
 *
 * Every Fortran argument is a pointer or a hidden length, so a stub needs no types. It passes on at
 * least as many words as the binding takes, and the binding ignores the rest. */
#pragma once

#include "wrappers/mpi/forward.h"

/* Ends the process, with a message, if the MPI library has no such binding. */
void *fortran_binding_slowly(void **cache, const char *name);

HOT void *fortran_binding(void **cache, const char *name)
{
    void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);
    return LIKELY(function) ? function : fortran_binding_slowly(cache, name);
}

struct stub {
    struct binding outer;
    struct call call;
    bool records;
};

/* Some bindings of local calls never reach the C function, so their stubs record them. */
void stub_enter(struct stub *stub, enum call_id id, void *return_address);
void stub_leave(struct stub *stub);
