/* A rank's traffic by communicator, window and file. */
#pragma once

#include "analysis/model/profile_table.h"
#include "analysis/symbols/symbols.h"

/* Objects of one name share a row, and so do unnamed communicators that were made at one
 * place, and unnamed windows from one constructor. */
void profile_objects(const struct rank *rank, struct symbols *symbols, struct profile_table *table);

/* The user's name for it, or "" if there is none. A channel has that of its communicator. */
const char *communicator_name(const struct rank *rank, uint64_t identity);
