/* For two ranks, with stripped_library.c. Two functions call the library, and with an argument
 * rank 0 spends longer in one of them. */
#include "common.h"

#define STEPS 4
#define APART __attribute__((noinline, noclone)) // NOLINT(*-unknown-attributes)

void transform(double seconds);
void synchronise(void);

APART static void smooth(void)
{
    transform(0.06); /* even */
    __asm__ volatile("");
}

APART static void repack(double seconds)
{
    transform(seconds); /* uneven */
    __asm__ volatile("");
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    const int is_late = count > 1 && rank_in(WORLD) == 0;
    for (int step = 0; step < STEPS; step++) {
        smooth();
        repack(is_late ? 0.11 : 0.01);
        synchronise(); /* the wait */
    }
    MPI_Finalize();
    return 0;
}
