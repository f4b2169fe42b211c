#include "core/record/live_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/file_system.h"

static struct path file_path;
static int descriptor = -1;
static size_t file_bytes;

static bool is_safe_to_map(const char *path)
{
    return file_system_of(path_format("%.*s", (int)(path_base(path) - path), path).text)
        .is_safe_to_map;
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

struct live_header *live_file_open(const char *path, enum mapping mapping, struct error *error)
{
    if (mapping == MAPPING_FOLDER || (mapping == MAPPING_AUTO && is_safe_to_map(path))) {
        file_path = path_format("%s", path);
        descriptor = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
        if (descriptor < 0) {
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
