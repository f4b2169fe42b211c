/* Programs number their files by step and by rank. Each such series gets one name, with stars for
 * the numbers, so that its time is added up. */
#pragma once

#include "util/pool.h"
#include "util/table.h"

struct named_file {
    uint64_t id;
    const char *name, *series; /* The second is the name itself, if it belongs to none. */
};

/* For one rank's struct named_file. Without memory, each file may stay on its own. */
void files_find_series(struct table *files, uint64_t rank, uint64_t ranks, struct pool *pool);
