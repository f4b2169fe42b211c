/* Sends to itself until it is killed, and keeps the count of its sends in the file `count`. */

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int file = open("count", O_RDWR);
    volatile long *count = mmap(NULL, sizeof *count, PROT_WRITE, MAP_SHARED, file, 0);
    REQUIRE(count != MAP_FAILED);
    for (;;) {
        MPI_Sendrecv(NULL, 0, MPI_INT, 0, 0, NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        if (++*count % 1000 == 0)
            rest(1e-3);
    }
}
