#include "analysis/scratch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/common.h"

/* The run's folder comes before /tmp, which on a compute node is often part of its memory. */
int scratch_file_open(const struct run *run)
{
    const char *folders[] = {getenv("TMPDIR"), run->read_only ? NULL : run->folder.text, "/tmp"};
    int descriptor = -1;
    for (size_t i = 0; i < COUNT_OF(folders) && descriptor < 0; i++) {
        if (!folders[i] || !*folders[i])
            continue;
        struct path path = path_format("%s/mpiprof-scratch-XXXXXX", folders[i]);
        descriptor = mkostemp(path.text, O_CLOEXEC);
        if (descriptor >= 0)
            unlink(path.text);
    }
    return descriptor;
}

uint64_t scratch_append(struct scratch_file *scratch, const void *data, size_t size)
{
    const uint64_t offset = scratch->size;
    if (scratch->descriptor < 0)
        scratch->descriptor = scratch_file_open(scratch->worker->run);
    if (scratch->descriptor < 0 || write_fully_at(scratch->descriptor, data, size, offset) < 0)
        error_set_errno(&scratch->worker->error, "cannot write a scratch file (TMPDIR says where)");
    scratch->size += size;
    return offset;
}

bool scratch_read(struct scratch_file *scratch, void *data, size_t size, uint64_t offset)
{
    if (read_fully_at(scratch->descriptor, data, size, offset) == 0)
        return true;
    error_set_errno(&scratch->worker->error, "cannot read a scratch file");
    return false;
}

void scratch_close(struct scratch_file *scratch)
{
    if (scratch->descriptor >= 0)
        close(scratch->descriptor);
    *scratch = scratch_for(scratch->worker);
}
