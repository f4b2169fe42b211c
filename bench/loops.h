/* Loops of calls on two ranks, which go by one of several ways. */
#pragma once

#include <mpi.h>

/* Long enough for every slice to include its share of a tool's flushes. */
#ifndef CALLS_PER_SLICE
#define CALLS_PER_SLICE 92160
#endif

#define EACH_FUNCTION(DO)                                                                          \
    DO(Send) DO(Recv) DO(Iprobe) DO(Allreduce) DO(Irecv) DO(Isend) DO(Wait) DO(Waitall)

struct way {
#define MEMBER(name) __typeof__(MPI_##name) *(name);
    EACH_FUNCTION(MEMBER)
#undef MEMBER
};

/* Through the library's Fortran bindings. It has only what the four plain loops need. */
extern const struct way fortran_way;
void fortran_way_open(void);
