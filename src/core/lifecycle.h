/* Starts recording in MPI_Init, and ends it in MPI_Finalize. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "trace/schema.h"

/* The wrapped functions, by id. */
struct call_catalog {
    const struct call_record *calls;
    size_t count;
};

/* These two go around the real MPI_Init. If the first returns false, the second is left out. */
bool lifecycle_init_before(void);
void lifecycle_init_after(struct call_catalog catalog, uint16_t call, void *return_address,
                          int result);

/* Only notes the arrival. The run ends inside MPI_Finalize, in the last destructor of
 * MPI_COMM_SELF, because the application's own destructors may still communicate. */
void lifecycle_finalize_before(uint16_t call, void *return_address);
