/* A stream is a file header and then blocks: a checked header and one checksummed zstd frame. */
#pragma once

#include "util/buffer.h"

#define FORMAT_VERSION 2
#define STREAM_MAGIC "mpiprof\n"
#define THINNED_MAGIC "mpithin\n"
#define BLOCK_MAX_BYTES (UINT32_C(16) << 20) /* Stored or raw. */

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are stored as they lie");

struct stream_header {
#if __has_attribute(nonstring)
    __attribute__((nonstring))
#endif
    char magic[8];
    uint32_t version, rank;
};

/* A stream that has been thinned begins with this instead. Offsets into a stream count as if its
 * file still had the removed bytes at its start, so those of its newer blocks stay as they were. */
struct thinned_header {
    struct stream_header stream;
    uint64_t removed_bytes;
    uint64_t thinned_end; /* The offset of the first block that is as it was recorded. */
};

/* Three clocks read at one moment. */
struct anchor {
    uint64_t ticks;
    int64_t monotonic_ns, real_ns;
};

/* No time that is read, or worked out from what is read, may be further from zero. This leaves
 * room to add a few of them. The time of day may be four times as much. */
#define MAX_NS (INT64_C(1) << 60)

static inline bool anchor_is_sound(struct anchor anchor)
{
    return anchor.monotonic_ns > -MAX_NS && anchor.monotonic_ns < MAX_NS && anchor.real_ns >= 0 &&
           anchor.real_ns < 4 * MAX_NS;
}

enum block_kind {
    BLOCK_RECORDS = 1,
    BLOCK_EVENTS,
    BLOCK_TOTALS,
    BLOCK_SAMPLES,
    BLOCK_HEARTBEAT,
    BLOCK_THINNED, /* Events, with the sequence of the latest chunk that thinning had read. */
};

/* The sequence of a block of totals whose thread had not ended. */
#define TOTALS_SO_FAR 1

struct block {
    uint32_t kind;
    uint32_t thread; /* Of events and totals. */
    uint32_t
        sequence; /* Counts a thread's chunks of events, or a rank's batches of summed samples. */
    uint32_t stored_bytes, raw_bytes;
    uint32_t check; /* Of this header. */
    struct anchor anchor;
};

bool block_is_sound(const struct block *block);

/* Holds zstd's working memory. All zero is ready for use, by one thread at a time. */
struct packer {
    struct ZSTD_CCtx_s *compressor;
    struct ZSTD_DCtx_s *decompressor;
    bool skips_huffman; /* For a payload that is packed tightly already. */
};

void packer_free(struct packer *packer);

/* Appends a block to `out`, filling in the header's sizes and check. Each piece of the payload is
 * compressed with statistics of its own. False, with `out` as it was, if that cannot be done. */
bool block_pack(struct packer *packer, struct block block, const struct buffer *pieces,
                size_t piece_count, struct buffer *out);

/* Replaces the contents of `payload`. False if the stored bytes are damaged. */
bool block_unpack(struct packer *packer, const struct block *block, const void *stored,
                  struct buffer *payload);
