#include "trace/tail.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "trace/block.h"
#include "util/files.h"
#include "util/hash.h"

static uint64_t check_of(const struct tail_copy *copy, const uint8_t *bytes)
{
    return hash_bytes(hash_bytes(0, copy, offsetof(struct tail_copy, check)), bytes, copy->size);
}

int tail_write(int descriptor, struct tail_header *header, const struct buffer *blocks,
               uint64_t stream_bytes)
{
    struct tail_header next = *header;
    const struct tail_copy last =
        header->copies[header->copies[1].serial > header->copies[0].serial];
    const bool fits_before = !last.serial || sizeof next + blocks->size <= last.offset;
    struct tail_copy copy = {
        .serial = last.serial + 1,
        .offset = fits_before ? sizeof next : last.offset + last.size,
        .size = blocks->size,
        .stream_bytes = stream_bytes,
    };
    copy.check = check_of(&copy, blocks->data);
    memcpy(next.magic, TAIL_MAGIC, sizeof next.magic);
    next.copies[copy.serial % 2] = copy;
    errno = EFBIG;
    if (copy.size > TAIL_MAX_BYTES ||
        write_fully_at(descriptor, blocks->data, blocks->size, copy.offset) < 0 ||
        write_fully_at(descriptor, &next, sizeof next, 0) < 0)
        return -1;
    *header = next;
    return 0;
}

/* Leaves the bytes just past the end of `blocks`. NULL if they cannot be had. */
static const uint8_t *read_copy(int descriptor, uint64_t file_bytes, struct tail_copy copy,
                                struct buffer *blocks)
{
    if (copy.size > TAIL_MAX_BYTES || copy.offset > file_bytes ||
        copy.size > file_bytes - copy.offset)
        return NULL;
    uint8_t *room = buffer_reserve(blocks, copy.size);
    return room && read_fully_at(descriptor, room, copy.size, copy.offset) == 0 ? room : NULL;
}

static enum tail_state read_newest(int descriptor, struct buffer *blocks, uint64_t *stream_bytes)
{
    struct tail_header header = {0};
    struct stat status;
    read_fully_at(descriptor, &header, sizeof header, 0);
    if (memcmp(&header, &(struct tail_header){0}, sizeof header) == 0)
        return TAIL_ABSENT; /* The first copy is not complete yet. */
    const uint64_t file_bytes = fstat(descriptor, &status) == 0 ? (uint64_t)status.st_size : 0;
    const size_t newer = header.copies[1].serial > header.copies[0].serial;
    for (size_t age = 0; age < 2 && memcmp(header.magic, TAIL_MAGIC, sizeof header.magic) == 0;
         age++) {
        const struct tail_copy copy = header.copies[newer ^ age];
        const uint8_t *bytes = copy.serial ? read_copy(descriptor, file_bytes, copy, blocks) : NULL;
        if (bytes && check_of(&copy, bytes) == copy.check) {
            blocks->size += copy.size;
            *stream_bytes = copy.stream_bytes;
            return TAIL_READ;
        }
    }
    /* A tail may also be one bare copy, without a header. */
    struct block first;
    memcpy(&first, &header, sizeof first);
    if (!block_is_sound(&first) || !file_bytes ||
        !read_copy(descriptor, file_bytes, (struct tail_copy){.size = file_bytes}, blocks))
        return TAIL_DAMAGED;
    blocks->size += file_bytes;
    return TAIL_READ;
}

/* It takes a new open for a network file system to look at the file again. */
enum tail_state tail_read(const char *path, struct buffer *blocks, uint64_t *stream_bytes)
{
    enum {
        TRIES = 3
    };
    enum tail_state state = TAIL_DAMAGED;
    for (int try = 0; try < TRIES && state == TAIL_DAMAGED; try++) {
        SCOPED_FILE descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (descriptor < 0)
            return errno == ENOENT ? TAIL_ABSENT : TAIL_DAMAGED;
        state = read_newest(descriptor, blocks, stream_bytes);
    }
    return state;
}
