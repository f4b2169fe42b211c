#include "output/page/sums.h"

#include <stdlib.h>

#include "analysis/match/joiner.h"
#include "analysis/profile/functions.h"
#include "analysis/profile/idle_pools.h"
#include "output/page/pairs.h"
#include "util/memory.h"

#define SIZE_BITS 64

struct traffic {
    uint64_t messages, bytes;
};

struct summing {
    struct sums *sums;
    struct source *source;
    bool whole_time;
    uint64_t groups;
    struct heavy_pairs pairs;
    struct traffic *row; /* Of the present sender, by receiver. */
    struct traffic sizes[SIZE_BITS + 1];
};

/* Samples that were added together have no time. */
static bool is_chosen(const struct summing *summing, uint64_t ticks)
{
    const struct source *source = summing->source;
    if (summing->whole_time)
        return true;
    const int64_t ns = reading_ns(&source->reading, source->reading.rank.number, ticks);
    return ticks && ns >= source->from_ns && ns < source->to_ns;
}

static void add_messages(struct traffic *traffic, uint64_t messages, uint64_t bytes)
{
    traffic->messages += messages;
    traffic->bytes += bytes;
}

/* A skip does not say how large each of its messages was. */
static bool takes_sizes_from_totals(const struct summing *summing)
{
    return summing->whole_time && is_thinned(&summing->source->reading.rank.thinning);
}

static void add_operation(void *context, const struct operation *operation)
{
    struct summing *summing = context;
    const uint64_t receiver = (uint32_t)operation->peer / (uint32_t)summing->sums->group;
    const uint64_t bytes = operation->bytes;
    const uint64_t messages =
        messages_sent(operation->flags, summing->whole_time ? operation->skipped : 0);
    if (operation->kind != EVENT_SEND || operation->peer < 0 || receiver >= summing->groups ||
        !messages || !is_chosen(summing, operation->posted.enter_ticks))
        return;
    const uint64_t bits = bytes ? SIZE_BITS - (uint64_t)__builtin_clzll(bytes) : 0;
    add_messages(&summing->row[receiver], messages, bytes);
    heavy_pairs_add(&summing->pairs,
                    (struct pair_size){summing->source->reading.rank.number,
                                       (uint64_t)operation->peer,
                                       operation->flags & OPERATION_SKIPPED ? UNKNOWN_SIZE : bits,
                                       messages, bytes});
    if (!takes_sizes_from_totals(summing))
        add_messages(&summing->sizes[bits], 1, bytes);
}

/* As the report counts it, which leaves out a helper that has no work. */
static double blocked_ns(const struct summing *summing, const struct sample *sample)
{
    const struct source *source = summing->source;
    const struct rank *rank = &source->reading.rank;
    const struct thread_facts *thread = table_find(&rank->threads, &sample->thread);
    if (!thread || summing->whole_time)
        return thread ? sample_ns(rank, thread, sample) : 0;
    const int64_t to_ns = reading_ns(&source->reading, rank->number, sample->ticks);
    const struct window sleep = {to_ns - (int64_t)MIN(sample->blocked_ns, MAX_NS), to_ns};
    const struct window chosen =
        window_overlap(sleep, (struct window){source->from_ns, source->to_ns});
    return sample->ticks
               ? (double)window_ns(chosen) * blocked_scale(thread, outside_time_of(rank, thread))
               : 0;
}

static void add_sample(void *context, const struct sample *sample)
{
    struct summing *summing = context;
    struct stack_tree *stacks = &summing->source->stacks;
    const bool is_blocked = sample->kind == SAMPLE_BLOCKED;
    if ((sample->kind != SAMPLE_APPLICATION && !is_blocked) || !sample->depth)
        return;
    const double ns = is_blocked                          ? blocked_ns(summing, sample)
                      : is_chosen(summing, sample->ticks) ? (double)sample->cpu_ns
                                                          : 0;
    if (ns <= 0 || is_idle_pool(&summing->source->reading.frames, sample))
        return;
    struct stack_node *node = stack_tree_node(stacks, stack_tree_sample(stacks, sample));
    if (node)
        node->ns += ns;
}

static void close_row(struct summing *summing, uint64_t sender)
{
    for (uint64_t receiver = 0; receiver < summing->groups; receiver++) {
        struct traffic *cell = &summing->row[receiver];
        if (cell->messages)
            COLUMNS_ADD(&summing->sums->matrix, (int64_t)sender, (int64_t)receiver,
                        (int64_t)cell->messages, (int64_t)cell->bytes);
        *cell = (struct traffic){0};
    }
}

static bool go_on(void *context)
{
    return worker_may_go_on(&((struct summing *)context)->source->reading.worker);
}

void sums_make(struct sums *sums, struct source *source, uint64_t max_groups, size_t max_pairs)
{
    const struct run *run = source->reading.run;
    const int64_t wall_ns = seconds_to_ns(source->reading.merged->summary->run.wall_s);
    *sums = (struct sums){.group = (run->ranks + max_groups - 1) / max_groups};
    struct summing summing = {sums, source, source->from_ns == 0 && source->to_ns > wall_ns,
                              (run->ranks + sums->group - 1) / sums->group,
                              heavy_pairs_of(max_pairs)};
    if (!(summing.row = memory_allocate(summing.groups, sizeof *summing.row)))
        return;
    uint64_t sender = 0;
    READING_EACH_RANK (rank, &source->reading, "counting messages", rank_load_totals) {
        if (rank->number / sums->group != sender)
            close_row(&summing, sender);
        sender = rank->number / sums->group;
        operations_walk(run, rank, &(struct operation_visitor){add_operation, go_on, &summing});
        heavy_pairs_end_sender(&summing.pairs);
        TABLE_EACH (const struct size_total, size, &rank->sizes)
            if (takes_sizes_from_totals(&summing) && size->bits <= SIZE_BITS)
                add_messages(&summing.sizes[size->bits], size->messages, size->bytes);
        reading_find_forks(&source->reading);
        rank_walk_samples(run, rank, add_sample, &summing);
    }
    close_row(&summing, sender);
    free(summing.row);
    sums->most_pairs = heavy_pairs_finish(&summing.pairs, &sums->pairs) ? 0 : max_pairs;
    for (int64_t bits = 0; bits <= SIZE_BITS; bits++)
        if (summing.sizes[bits].messages)
            COLUMNS_ADD(&sums->sizes, bits, (int64_t)summing.sizes[bits].messages,
                        (int64_t)summing.sizes[bits].bytes);
}

void sums_free(struct sums *sums)
{
    columns_free(&sums->matrix);
    columns_free(&sums->sizes);
    columns_free(&sums->pairs);
}
