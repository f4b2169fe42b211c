/* Writes this rank's stream. Any thread may call these, but no signal handler.
 *
 * What is handed over waits in the live file and goes out in large writes. A failure stops the
 * recording with one warning, and later calls do nothing. */
#pragma once

#include "trace/block.h"
#include "trace/run.h"
#include "trace/schema.h"
#include "util/common.h"
#include "util/settings.h"

/* Takes over `descriptor`, the empty stream file. */
int stream_open(const struct run *run, uint32_t rank, int descriptor,
                const struct settings *settings, struct error *error);

/* False before stream_open, after stream_close and after a failure. */
bool stream_is_open(void);

/* Whether other nodes see what is written only at the next sync. */
bool stream_lags(void);

void stream_put_record(const struct layout *layout, const void *record) OFFERED(stream_put_record);

/* For a record that a program may cause for ever. Once chunks are dropped, only so many more of
 * these are kept. */
void stream_put_recurring(const struct layout *layout, const void *record)
    OFFERED(stream_put_recurring);

/* Adds a warning to the run's report. */
void stream_put_note(const char *format, ...) OFFERED(stream_put_note)
    __attribute__((format(printf, 1, 2)));

/* Takes whole blocks. */
void stream_put_blocks(const struct buffer *blocks);

/* Compresses a payload into a block, which gets its anchor here. */
void stream_put_payload(struct block block, const struct buffer *payload);

struct stream_size {
    uint64_t end_bytes, written_bytes; /* Offsets. The first counts what waits to be written too. */
    uint64_t file_bytes;               /* The first, less what thinning has removed. */
    uint64_t sample_bytes;             /* Of all that were ever added. */
};

struct stream_size stream_size(void);

/* Goes on in another file, once `complete` has made that the thinned stream of so many bytes.
 * `descriptor` stays the caller's. */
int stream_replace(int descriptor,
                   int (*complete)(uint64_t stream_bytes, struct thinned_header *header));

/* False in profile mode, and once the stream has filled its share of MPIPROF_MAX_SIZE. */
bool stream_takes_events(void);

/* Whether the chunks that close from now on are not stored, for that reason or another. */
bool stream_drops_chunks(void);
void stream_drop_chunks(void);

/* Writes out all that waits, and a fresh anchor if the last one is old. Returns the stream's size,
 * or zero after a failure. */
uint64_t stream_flush(void) OFFERED(stream_flush);

/* Flushes, and replaces the tail by these blocks and a heartbeat. It adds to the heartbeat the
 * ranges of the stream that hold definitions. On a file system that needs syncs, `at_once` syncs
 * before the next one is due. For one thread at a time. */
void stream_put_tail(struct buffer *blocks, struct anchor anchor, struct buffer *heartbeat,
                     bool at_once);

/* Says that every thread's events are in the stream, and removes the live file. A tail stays
 * until the stream is closed, with the last heartbeat alone. */
void stream_seal(struct end_record end, struct buffer *heartbeat);

void stream_close(void) OFFERED(stream_close);
