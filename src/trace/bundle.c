#include "trace/bundle.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "util/file_system.h"
#include "util/timing.h"

#define ENDING ".streams"
#define MAGIC_BYTES (sizeof BUNDLE_MAGIC - 1)
#define PIECE_BYTES (8U << 20)          /* Between two looks at the clock. */
#define MAX_UNSYNCED_BYTES (128U << 20) /* A sync cannot be cut short. */

static uint64_t entry_offset(uint64_t place)
{
    return MAGIC_BYTES + place * sizeof(struct bundle_entry);
}

struct writer {
    const struct run *run;
    struct bundling bundling;
    int descriptor;
    uint64_t size, synced_bytes;
    uint32_t copied, removed; /* So many ranks. */
};

static bool copy_stream(struct writer *writer)
{
    const uint32_t rank = writer->bundling.first_rank + writer->copied;
    SCOPED_FILE own = open(run_rank_file(writer->run, rank, RANK_STREAM).text,
                           O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (own < 0 || fstat(own, &status) < 0 || !S_ISREG(status.st_mode) ||
        !file_may_reach(writer->size + (uint64_t)status.st_size) ||
        lseek(writer->descriptor, (off_t)writer->size, SEEK_SET) < 0)
        return false;
    for (off_t done = 0; done < status.st_size;)
        if (monotonic_ns() > writer->bundling.deadline_ns ||
            TEMP_FAILURE_RETRY(sendfile(writer->descriptor, own, &done, PIECE_BYTES)) <= 0)
            return false;
    const struct bundle_entry entry = {writer->size, (uint64_t)status.st_size};
    if (write_fully_at(writer->descriptor, &entry, sizeof entry, entry_offset(writer->copied)) < 0)
        return false;
    writer->size += entry.size;
    writer->copied++;
    return true;
}

static bool remove_copied(struct writer *writer)
{
    if (file_sync(writer->descriptor) < 0)
        return false;
    for (; writer->removed < writer->copied; writer->removed++)
        unlink(
            run_rank_file(writer->run, writer->bundling.first_rank + writer->removed, RANK_STREAM)
                .text);
    writer->synced_bytes = writer->size;
    return true;
}

static void copy_streams(struct writer *writer)
{
    const uint64_t max_bytes = MIN(writer->bundling.max_twice_bytes, MAX_UNSYNCED_BYTES);
    while (writer->copied < writer->bundling.ranks && copy_stream(writer))
        if (writer->size - writer->synced_bytes >= max_bytes && !remove_copied(writer))
            return;
    if (writer->removed < writer->copied)
        remove_copied(writer);
}

void bundle_streams(const struct run *run, struct bundling bundling)
{
    const struct path path =
        path_format("%s/%u-%u" ENDING, run_rank_folder(run, bundling.first_rank).text,
                    bundling.first_rank, bundling.first_rank + bundling.ranks - 1);
    SCOPED_FILE descriptor = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    struct writer writer = {run, bundling, descriptor, entry_offset(bundling.ranks)};
    if (descriptor < 0)
        return;
    if (write_fully_at(descriptor, BUNDLE_MAGIC, MAGIC_BYTES, 0) == 0)
        copy_streams(&writer);
    if (!writer.removed)
        unlink(path.text);
    else
        TEMP_FAILURE_RETRY(ftruncate(descriptor, (off_t)writer.synced_bytes));
}

/* Whether the name is that of a bundle of this rank. If so, it gives the rank's place in that. */
static bool is_bundle_of(const char *name, uint32_t rank, uint64_t *place)
{
    char *rest = NULL;
    const unsigned long first = strtoul(name, &rest, 10);
    *place = rank - first;
    return *rest == '-' && first <= rank && strtoul(rest + 1, &rest, 10) >= rank &&
           strcmp(rest, ENDING) == 0;
}

/* A bundle that has lost its end gives streams that are cut short. */
static bool read_entry(int descriptor, uint64_t place, struct stream_file *file)
{
    struct bundle_entry entry;
    struct stat status;
    if (fstat(descriptor, &status) < 0 ||
        read_fully_at(descriptor, &entry, sizeof entry, entry_offset(place)) < 0 || !entry.offset ||
        entry.offset > (uint64_t)status.st_size)
        return false;
    file->offset = entry.offset;
    file->size = MIN(entry.size, (uint64_t)status.st_size - entry.offset);
    file->modified_ns = modified_ns(&status);
    return true;
}

static int open_in_folder(const char *folder, uint32_t rank, struct stream_file *file)
{
    uint64_t place = 0;
    FOLDER_EACH (entry, folder) {
        if (!is_bundle_of(entry->d_name, rank, &place))
            continue;
        const struct path path = path_format("%s/%s", folder, entry->d_name);
        const int descriptor = open(path.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (descriptor < 0 || read_entry(descriptor, place, file)) {
            file->path = path;
            return descriptor;
        }
        close(descriptor);
    }
    errno = ENOENT;
    return -1;
}

int stream_file_open(const struct run *run, uint32_t rank, struct stream_file *file)
{
    *file = (struct stream_file){run_rank_file(run, rank, RANK_STREAM)};
    int descriptor = open(file->path.text, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (descriptor >= 0 && fstat(descriptor, &status) == 0) {
        file->size = (uint64_t)status.st_size;
        file->modified_ns = modified_ns(&status);
    }
    if (descriptor < 0 && errno == ENOENT)
        descriptor = open_in_folder(run_rank_folder(run, rank).text, rank, file);
    if (descriptor < 0 && errno == ENOENT && rank >= RANKS_PER_FOLDER)
        descriptor = open_in_folder(run_rank_folder(run, rank - RANKS_PER_FOLDER).text, rank, file);
    return descriptor;
}
