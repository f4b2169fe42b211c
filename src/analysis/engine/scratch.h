/* A nameless file for what does not fit in memory, created at the first write.
 *
 * It lies in TMPDIR, the run's folder, /tmp or /var/tmp: the first that is on a disk and has room.
 * When that fills up, the file moves on. A folder in memory comes last, and only while the job can
 * spare that memory. */
#pragma once

#include "trace/run.h"
#include "util/file_system.h"

struct scratch_file {
    const struct run *run;
    struct error *error;
    int descriptor;
    unsigned place; /* Which folder it is in, from 1. Zero for an adopted file, or none. */
    struct file_system system;
    uint64_t size;
    uint64_t reserved_bytes; /* The server has agreed to hold so many. */
    bool has_lost_data;
    uint64_t granted_bytes; /* May be written before the job's memory is looked at again. */
};

static inline struct scratch_file scratch_for(const struct run *run, struct error *error)
{
    return (struct scratch_file){run, error, -1};
}

/* Starts from a file of the run's folder, and takes over its descriptor. If that has to be left
 * for lack of room, it is emptied. */
struct scratch_file scratch_adopt(const struct run *run, int descriptor, struct error *error);

/* Whether an adopted file is still where it was, and holds all that was written. */
bool scratch_settle(struct scratch_file *scratch);

/* Gaps read as zeros. */
void scratch_write(struct scratch_file *scratch, const void *data, size_t size, uint64_t offset);

/* Returns the offset at which it wrote. */
uint64_t scratch_append(struct scratch_file *scratch, const void *data, size_t size);

/* Only leaves errno, which is ENODATA past the end. */
bool scratch_try_read(const struct scratch_file *scratch, void *data, size_t size, uint64_t offset);

bool scratch_read(struct scratch_file *scratch, void *data, size_t size, uint64_t offset);

/* Leaves an empty one that can be used again. */
void scratch_close(struct scratch_file *scratch);
