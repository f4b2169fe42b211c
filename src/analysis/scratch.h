/* A nameless file for what does not fit in memory, created at the first write. Failures go to the
 * worker. */
#pragma once

#include "analysis/worker.h"

struct scratch_file {
    struct worker *worker;
    int descriptor;
    uint64_t size;
};

/* Opens one in TMPDIR, or else in the run's folder, or else in /tmp. -1 with errno if all fail. */
int scratch_file_open(const struct run *run);

static inline struct scratch_file scratch_for(struct worker *worker)
{
    return (struct scratch_file){worker, -1};
}

/* Returns the offset at which it wrote. */
uint64_t scratch_append(struct scratch_file *scratch, const void *data, size_t size);

bool scratch_read(struct scratch_file *scratch, void *data, size_t size, uint64_t offset);

/* Leaves an empty one that can be used again. */
void scratch_close(struct scratch_file *scratch);
