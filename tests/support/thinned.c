#include "support/thinned.h"

#include <fcntl.h>
#include <stdio.h>

#include "analysis/model/rank.h"
#include "support/merging.h"
#include "support/testing.h"
#include "trace/compaction.h"

static uint64_t end_of_stream(const struct run *run, uint32_t rank)
{
    struct reader *reader = reader_open_stream(run, rank, &(struct error){0});
    while (reader_next(reader))
        continue;
    const uint64_t end_bytes = reader_next_offset(reader);
    reader_close(reader);
    return end_bytes;
}

void thin_rank(const struct run *run, uint32_t rank, struct thinning_wish wish)
{
    SCOPED(rank) facts;
    assert_int_equal(rank_load(&facts, run, rank, &(struct error){0}), 0);
    struct thinning_aim aim = {facts.thinning, rank_origin(&facts),
                               rank_ns(&facts, facts.end_ticks), wish.long_events};
    thinning_narrow(&aim.thinning, aim.run_ns, wish.share, wish.slices);
    aim.thinning.sample_ns = wish.sample_ns;

    const uint64_t end_bytes = end_of_stream(run, rank);
    const struct path path = run_rank_file(run, rank, RANK_THINNED);
    SCOPED_FILE copy = open(path.text, O_WRONLY | O_CREAT | O_EXCL, 0600);
    SCOPED(compaction) compaction;
    if (compaction_start(&compaction, run, rank, aim,
                         end_bytes - (uint64_t)(wish.whole_end * (double)end_bytes), copy) == 0)
        compaction_finish(&compaction, end_bytes);
    assert_string_equal(compaction.error.text, "");
    assert_int_equal(rename(path.text, run_rank_file(run, rank, RANK_STREAM).text), 0);
}

void thin_run(const struct run *run, struct thinning_wish wish)
{
    for (uint32_t rank = 0; rank < run->ranks; rank++)
        thin_rank(run, rank, wish);
}

uint64_t most_events(const struct run *run)
{
    SCOPED(merged) merged = merge_with(run, 1, 0);
    int64_t events = 0;
    LIST_EACH (rank, merged.summary->ranks)
        events = MAX(events, rank->events);
    return (uint64_t)events;
}

struct thinning_wish wish_for_share(const struct run *run, double share)
{
    const uint64_t events = (uint64_t)(share * (double)most_events(run));
    return (struct thinning_wish){share, MIN(events / 128, 1024), events / 64, 8 * NS_PER_MS};
}
