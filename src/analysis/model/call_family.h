/* Which calls may meet in one collective. */
#pragma once

#include <string.h>

#include "trace/schema.h"
#include "util/hash.h"

/* Of the name without the "_c" of a large-count form. */
static inline size_t family_length(const char *name)
{
    const size_t length = strlen(name);
    return length > 2 && strcmp(name + length - 2, "_c") == 0 ? length - 2 : length;
}

/* Equal for a call and its large-count form, for all that start a persistent collective, and for
 * the two ends of a connection. */
static inline uint64_t call_family(const struct call_record *call)
{
    const char *name = call->class == CLASS_START                   ? "MPI_Start"
                       : strcmp(call->name, "MPI_Comm_accept") == 0 ? "MPI_Comm_connect"
                                                                    : call->name;
    return hash_bytes(0, name, family_length(name));
}
