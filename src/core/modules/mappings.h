/* What the kernel says about the files that this process has mapped. Not for a signal handler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/files.h"

struct file_mapping {
    uintptr_t start, end;
    uint64_t offset;
    dev_t device; /* On a layered file system, these two may differ from what stat gives. */
    ino_t inode;
    bool is_read_only, is_deleted;
};

static inline bool mappings_share_file(const struct file_mapping *a, const struct file_mapping *b)
{
    return a->device == b->device && a->inode == b->inode;
}

/* False unless a file is mapped at the address. `path` may be NULL. It is whole, wherever the
 * process has moved since, and for a deleted file it is the last that the file had. */
bool mapping_at(uintptr_t address, struct file_mapping *mapping, struct path *path);

/* A read-only mapping of the start of the same file as `other`. */
bool mapping_of_start(const struct file_mapping *other, struct file_mapping *mapping);
