/* A tail: a file whose few blocks are replaced about once a second.
 *
 * It is rewritten in place, to spare a parallel file system's metadata server. A new copy never
 * overlaps the one before, so a kill or a reader in the middle of a write still finds a whole one.
 */
#pragma once

#include "util/buffer.h"

#define TAIL_MAGIC "mpitail\n"
#define TAIL_MAX_BYTES (UINT64_C(256) << 20) /* Of one copy. */

struct tail_copy {
    uint64_t serial; /* Counts from 1. */
    uint64_t offset, size;
    uint64_t stream_bytes; /* The stream was this long, and held all that the blocks refer to. */
    uint64_t check;        /* hash_bytes over the four words above, and then over the blocks. */
};

struct tail_header {
    char magic[8];
    struct tail_copy copies[2]; /* For even and odd serials. */
};

/* `header` is the writer's memory, all zero at first. Returns -1 and leaves errno on failure. */
int tail_write(int descriptor, struct tail_header *header, const struct buffer *blocks,
               uint64_t stream_bytes);

enum tail_state {
    TAIL_ABSENT,
    TAIL_READ,
    TAIL_DAMAGED
};

/* Appends the blocks of the newest whole copy, and sets `stream_bytes` if that tells it. */
enum tail_state tail_read(const char *path, struct buffer *blocks, uint64_t *stream_bytes);
