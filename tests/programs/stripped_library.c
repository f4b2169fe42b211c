/* A library whose work lies in a function that it does not export. */
#include "common.h"

#define APART __attribute__((noinline, noclone)) // NOLINT(*-unknown-attributes)

APART static void kernel(double seconds)
{
    BURN(seconds);
}

/* It leaves the stack by a jump. */
void transform(double seconds)
{
    kernel(seconds);
}

APART static void meet(void)
{
    REQUIRE(MPI_Barrier(WORLD) == MPI_SUCCESS);
}

void synchronise(void)
{
    meet();
    __asm__ volatile("");
}
