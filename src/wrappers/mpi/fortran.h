/* What the generated Fortran stubs use. A stub notes its caller and goes on to the real binding.
 *
 * Every Fortran argument is a pointer or a hidden length, so a stub needs no types. It passes on at
 * least as many words as the binding takes, and the binding ignores the rest. */
#pragma once

#include "wrappers/mpi/forward.h"

struct stub {
    struct binding outer;
    struct call call;
    bool records;
};

/* Some bindings of local calls never reach the C function, so their stubs record them. */
void stub_enter(struct stub *stub, enum call_id id, void *return_address);
void stub_leave(struct stub *stub);
