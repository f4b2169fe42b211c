#include "output/common/reading.h"

#include "analysis/symbols/fork_search.h"

void reading_open(struct reading *reading, const struct selection *selection)
{
    *reading = (struct reading){selection->run,
                                selection->merged,
                                &selection->ranks,
                                selection->window,
                                prune_kept_time(selection->merged->summary),
                                EXCHANGE_ALONE};
    reading->worker = worker_for(reading->run, &reading->exchange, 0);
}

void reading_find_forks(struct reading *reading)
{
    forks_search(&reading->rank, reading->run, &reading->merged->symbols);
}

bool reading_open_trace(struct reading *reading)
{
    return !summary_has_events(reading->merged->summary) ||
           merged_open_trace(&reading->trace, reading->run, reading->merged,
                             &reading->worker.error) == 0;
}

int reading_close(struct reading *reading, struct error *error)
{
    const enum outcome outcome = worker_agree(&reading->worker);
    progress_end(&reading->progress);
    frames_close(&reading->frames);
    rank_free(&reading->rank);
    analysed_close(&reading->trace);
    if (outcome == OUTCOME_DONE)
        return 0;
    return error_set(error, "%s",
                     outcome == OUTCOME_LATE ? "interrupted" : reading->worker.error.text);
}

/* Returns the number of its events, each of which is a step of progress. */
static uint64_t survey(struct reading *reading, const struct rank *rank)
{
    uint64_t events = 0;
    reading->has_regions |= rank->region_totals.entries.count != 0;
    reading->has_spans |= rank->annotations.phases.entries.count || rank->mpe_ids.used;
    TABLE_EACH (const struct mark_total, total, &rank->annotations.marks)
        reading->has_spans |= total->kind == EVENT_INTERVAL;
    TABLE_EACH (const struct thread_facts, thread, &rank->threads) {
        reading->has_spans |= thread->total.flows || thread->total.pairs;
        events += thread->total.events;
    }
    return events;
}

struct rank *reading_next_rank(struct reading *reading)
{
    struct rank *rank = &reading->rank;
    for (;;) {
        if (rank->damage && reading->tells_of_damage)
            complain("the stream of rank %u %s.", rank->number, rank->damage);
        frames_close(&reading->frames);
        rank_free(rank);
        *rank = (struct rank){0};
        while (reading->next_rank < reading->run->ranks &&
               !ranges_have(reading->ranks, reading->next_rank))
            reading->next_rank++;
        if (reading->next_rank == reading->run->ranks || !worker_may_go_on(&reading->worker))
            return NULL;
        struct error told_by_the_summary = {0};
        const bool is_readable =
            reading->load(rank, reading->run, reading->next_rank++, &told_by_the_summary) == 0;
        progress_next_part(&reading->progress, survey(reading, rank));
        if (is_readable) {
            frames_open(&reading->frames, rank, &reading->merged->symbols);
            reading->ranks_read++;
            return rank;
        }
    }
}

struct rank *reading_first_rank(struct reading *reading, const char *stage,
                                __typeof__(rank_load) *load)
{
    if (stage)
        progress_start(&reading->progress, stage, ranges_count(reading->ranks));
    reading->load = load;
    reading->next_rank = reading->ranks_read = 0;
    return reading_next_rank(reading);
}
