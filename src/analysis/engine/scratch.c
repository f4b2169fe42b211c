#include "analysis/engine/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trace/results.h"
#include "util/memory_room.h"

#define FOLDERS 4U
#define GRANT_BYTES (256U << 10) /* Small, since all ranks of a node take theirs at once. */
#define MIN_RESERVED_BYTES (UINT64_C(1) << 20)
#define COPY_BYTES 4096

struct scratch_file scratch_adopt(const struct run *run, int descriptor, struct error *error)
{
    return (struct scratch_file){run, error, descriptor,
                                 .system = file_system_of(run->folder.text)};
}

/* Each folder is two places: first if it is on a disk, and later if it is in memory. */
static bool open_place(struct scratch_file *file)
{
    const struct run *run = file->run;
    const char *folders[FOLDERS] = {getenv("TMPDIR"), run->folder.text, "/tmp", "/var/tmp"};
    const char *folder = folders[(file->place - 1) % FOLDERS];
    if (!folder || !*folder)
        return false;
    file->system = file_system_of(folder);
    if (file->system.is_memory != (file->place > FOLDERS) ||
        (folder == run->folder.text && (run->read_only || !run_is_own(run))))
        return false;
    struct path path = path_format("%s/mpiprof-scratch-XXXXXX", folder);
    file->descriptor = mkostemp(path.text, O_CLOEXEC);
    if (file->descriptor >= 0)
        unlink(path.text);
    return file->descriptor >= 0;
}

static bool grant_memory(struct scratch_file *file, size_t size)
{
    if (size > file->granted_bytes) {
        if (memory_room_bytes("") < size + GRANT_BYTES) {
            errno = ENOMEM;
            return false;
        }
        file->granted_bytes = size + GRANT_BYTES;
    }
    file->granted_bytes -= size;
    return true;
}

/* NFS takes any write, and learns of a full disk or quota when it is too late to move. So the room
 * is asked for ahead, in growing steps. */
static bool reserve(struct scratch_file *file, uint64_t end)
{
    if (end <= file->reserved_bytes)
        return true;
    if (!file_may_reach(end))
        return false;
    uint64_t wanted = end + MAX(end / 2, MIN_RESERVED_BYTES);
    wanted = file_may_reach(wanted) ? wanted : end;
    file->has_lost_data = file->size && file_sync(file->descriptor) < 0;
    if (file->has_lost_data)
        return false;
    while ((errno = posix_fallocate(file->descriptor, (off_t)file->reserved_bytes,
                                    (off_t)(wanted - file->reserved_bytes))) == EINTR)
        ;
    if ((errno && !sync_is_unsupported(errno)) || file_sync(file->descriptor) < 0)
        return false;
    file->reserved_bytes = wanted;
    return true;
}

static bool put(struct scratch_file *file, const void *data, size_t size, uint64_t offset)
{
    if ((file->system.is_memory && !grant_memory(file, size)) ||
        (file->system.needs_sync && !reserve(file, offset + size)))
        return false;
    if (write_fully_at(file->descriptor, data, size, offset) < 0) {
        file->has_lost_data = file->system.needs_sync; /* It may be telling of an earlier write. */
        return false;
    }
    file->size = MAX(file->size, offset + size);
    return true;
}

/* A write that the server refused all the same would read back as zeros. Waiting for those in
 * flight tells of that, and starts none. */
bool scratch_try_read(const struct scratch_file *scratch, void *data, size_t size, uint64_t offset)
{
    errno = ENODATA;
    return scratch->descriptor >= 0 &&
           read_fully_at(scratch->descriptor, data, size, offset) == 0 &&
           (!scratch->reserved_bytes ||
            sync_file_range(scratch->descriptor, (off_t)offset, (off_t)size,
                            SYNC_FILE_RANGE_WAIT_BEFORE) == 0 ||
            sync_is_unsupported(errno));
}

/* Gaps stay gaps. */
static bool copy(const struct scratch_file *from, struct scratch_file *to)
{
    static const uint8_t zeros[COPY_BYTES];
    uint8_t bytes[COPY_BYTES];
    for (uint64_t done = 0; done < from->size; done += COPY_BYTES) {
        const size_t size = MIN(from->size - done, COPY_BYTES);
        const bool is_last = done + size == from->size;
        if (!scratch_try_read(from, bytes, size, done) ||
            ((is_last || memcmp(bytes, zeros, size) != 0) && !put(to, bytes, size, done)))
            return false;
    }
    return true;
}

/* Leaves errno at why the last folder that took a file could not hold it. */
static bool put_elsewhere(struct scratch_file *scratch, const void *data, size_t size,
                          uint64_t offset)
{
    const bool exists = scratch->descriptor >= 0;
    int cause = exists ? errno : EACCES;
    for (unsigned place = 1; place <= 2 * FOLDERS && cause != EFBIG && !scratch->has_lost_data;
         place++) {
        struct scratch_file next = {scratch->run, scratch->error, -1, place};
        if (place == scratch->place || !open_place(&next))
            continue;
        if (copy(scratch, &next) && put(&next, data, size, offset)) {
            if (exists)
                TEMP_FAILURE_RETRY(ftruncate(scratch->descriptor, 0));
            scratch_close(scratch);
            *scratch = next;
            return true;
        }
        cause = errno;
        scratch_close(&next);
    }
    errno = cause;
    return false;
}

void scratch_write(struct scratch_file *scratch, const void *data, size_t size, uint64_t offset)
{
    if (!error_is_set(scratch->error) &&
        !(scratch->descriptor >= 0 && put(scratch, data, size, offset)) &&
        !put_elsewhere(scratch, data, size, offset))
        error_set_errno(scratch->error,
                        "cannot write a scratch file (set TMPDIR to a disk with room)");
}

uint64_t scratch_append(struct scratch_file *scratch, const void *data, size_t size)
{
    const uint64_t offset = scratch->size;
    scratch_write(scratch, data, size, offset);
    scratch->size = offset + size;
    return offset;
}

bool scratch_read(struct scratch_file *scratch, void *data, size_t size, uint64_t offset)
{
    if (scratch_try_read(scratch, data, size, offset))
        return true;
    error_set_errno(scratch->error, "cannot read a scratch file");
    return false;
}

bool scratch_settle(struct scratch_file *scratch)
{
    return !scratch->place && ftruncate(scratch->descriptor, (off_t)scratch->size) == 0 &&
           (!scratch->system.needs_sync || file_sync(scratch->descriptor) == 0);
}

void scratch_close(struct scratch_file *scratch)
{
    if (scratch->descriptor >= 0)
        close(scratch->descriptor);
    *scratch = scratch_for(scratch->run, scratch->error);
}
