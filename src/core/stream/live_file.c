#include "core/stream/live_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/ownership.h"
#include "util/text.h"

static struct path file_path;
static int descriptor = -1;
static size_t file_bytes;
static bool moves_aside;

static int create(const char *path, const char *magic)
{
    const int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;
    const int created = open(path, flags, DEFFILEMODE);
    if (created >= 0 || errno != EEXIST)
        return created;
    char start[16];
    if (readlink(path, start, sizeof start) >= 0 ||
        (is_own(path, S_IFREG) &&
         text_starts_with(file_read_start(path, start, sizeof start), magic)))
        unlink(path);
    return open(path, flags, DEFFILEMODE);
}

int rank_file_create(const char *path, const char *magic)
{
    const int created = create(path, magic);
    return moves_aside ? descriptor_move_aside(created) : created;
}

void rank_files_move_aside(void)
{
    moves_aside = true;
}

/* Blocks are reserved first, because a store to a mapping on a full disk raises SIGBUS. */
static void *extend(size_t size, struct error *error)
{
    void *memory = MAP_FAILED;
    if (descriptor < 0) {
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    } else if (file_may_reach(file_bytes + size)) {
        errno = posix_fallocate(descriptor, (off_t)file_bytes, (off_t)size);
        if (errno == 0)
            memory =
                mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)file_bytes);
    }
    if (memory == MAP_FAILED) {
        error_set_errno(error, "cannot make room for events in %s",
                        descriptor < 0 ? "memory" : file_path.text);
        return NULL;
    }
    file_bytes += size;
    return memory;
}

struct live_header *live_file_open(const char *path, struct error *error)
{
    if (path) {
        file_path = path_format("%s", path);
        descriptor = rank_file_create(path, LIVE_MAGIC);
        if (descriptor < 0 && errno != EEXIST) {
            error_set_errno(error, "cannot write %s", path);
            return NULL;
        }
    }
    struct live_header *header = extend(LIVE_PADDED(struct live_header), error);
    if (!header) {
        live_file_remove();
        return NULL;
    }
    memcpy(header->stream.magic, LIVE_MAGIC, sizeof header->stream.magic);
    header->stream.version = FORMAT_VERSION;
    return header;
}

bool live_file_is_shared(void)
{
    return descriptor >= 0;
}

struct live_slot *live_file_add_slot(struct error *error)
{
    return extend(LIVE_PADDED(struct live_slot), error);
}

void live_file_remove(void)
{
    if (descriptor >= 0) {
        unlink(file_path.text);
        close(descriptor);
    }
    descriptor = -1;
}
