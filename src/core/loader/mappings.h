/* What the kernel says about this process's mappings. Not for a signal handler. */
#pragma once

#include <sys/types.h>

#include "util/array.h"
#include "util/buffer.h"

struct mapping {
    uint64_t start, end, offset;
    int protection;
    dev_t device; /* On a layered file system, these two may differ from what stat gives. */
    ino_t inode;

    /* NULL unless it is of a file. It is whole, wherever the process has moved since, and for a
     * deleted file it is the last that the file had. */
    const char *path;
};

struct mappings {
    struct array list; /* In rising order. Empty, with errno, if they cannot be read. */
    struct buffer text;
};

struct mappings mappings_read(void);
void mappings_free(struct mappings *mappings);

/* NULL if nothing is mapped there. */
const struct mapping *mapping_at(const struct mappings *mappings, uintptr_t address);
