/* Writes a thinned copy of a stream that may still be growing, a little at a time.
 *
 * The older blocks are rewritten, and the newer ones are copied as they are. */
#pragma once

#include "trace/rewriter.h"

struct compaction {
    struct reader *reader;
    struct rewriter rewriter;
    int descriptor;
    struct thinned_header header;
    uint64_t whole_from_bytes;
    uint64_t read_bytes, written_bytes;
    bool is_copying;
    struct thinning_record thinning; /* What was kept, once it is copying. */
    struct error error;
};

/* The blocks that begin at `whole_from_bytes` or later stay whole. The copy goes to `descriptor`,
 * which stays the caller's. It must stay where it is. compaction_free is due even if it fails. */
int compaction_start(struct compaction *compaction, const struct run *run, uint32_t rank,
                     struct thinning_aim aim, uint64_t whole_from_bytes, int descriptor);
void compaction_free(struct compaction *compaction);

/* Takes one more block, or copies some of the stream's first `stream_bytes`. False once all of
 * those are done, and after a failure. */
bool compaction_step(struct compaction *compaction, uint64_t stream_bytes);

/* Does all that is left, and makes the copy a stream. */
int compaction_finish(struct compaction *compaction, uint64_t stream_bytes);
