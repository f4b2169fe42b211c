/* A library for sampled.c to load. */

#include "common.h"

static void __attribute__((noinline)) hidden_work(double seconds)
{
    BURN(seconds)
}

void plugin_work(double seconds)
{
    hidden_work(seconds);
    MPI_Barrier(MPI_COMM_SELF); /* from the plugin */
    BURN(seconds)
}
