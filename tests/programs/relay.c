/* Passes a token from rank to rank, round and round. Arguments: laps, and seconds for each leg. */

#include "common.h"

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    REQUIRE(count == 3);
    const int rank = rank_in(WORLD);
    const int size = size_of(WORLD);
    const long laps = strtol(arguments[1], NULL, 10);
    for (int lap = 0, token = 0; lap < laps; lap++) {
        if (rank || lap)
            MPI_Recv(&token, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE); /* take */
        rest(strtod(arguments[2], NULL));
        if (rank < size - 1 || lap < laps - 1)
            MPI_Send(&token, 1, MPI_INT, (rank + 1) % size, 0, WORLD); /* pass */
    }
    MPI_Finalize();
    return 0;
}
