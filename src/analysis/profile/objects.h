/* A rank's traffic by communicator, window and file. */
#pragma once

#include "analysis/model/profile_table.h"
#include "analysis/model/rank.h"

/* Objects of one name share a row, and so do unnamed ones from one constructor. */
void profile_objects(const struct rank *rank, struct profile_table *table);

/* The user's name for it, or "" if there is none. A channel has that of its communicator. */
const char *communicator_name(const struct rank *rank, uint64_t identity);
