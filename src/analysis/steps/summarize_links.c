/* The second step of the analysis: messages, collectives, and the clocks that they correct. */

#include "analysis/clocks/tightening.h"
#include "analysis/engine/tags.h"
#include "analysis/steps/steps.h"
#include "analysis/waits/edges.h"
#include "util/common.h"

struct results {
    struct link_counts links;
    uint64_t repaired; /* Within one clock domain, where no fit is to blame. */
    uint64_t worst_repair_ns;
};

struct step_state {
    struct run_facts *facts;
    struct edges *edges;
    struct spool orderings;
    struct results results;
};

static const struct layout results_layout = LAYOUT_OF_NUMBERS(RECORD_COUNTS, struct results);
static const struct layout pair_layout = LAYOUT_OF_NUMBERS(RECORD_PAIR, struct pair);

static void add_ordering(struct step_state *state, uint64_t from_rank, uint64_t from_ticks,
                         uint64_t to_rank, uint64_t to_ticks, bool is_message)
{
    const struct timeline *timeline = &state->facts->timeline;
    struct ordering ordering = {timeline_domain(timeline, from_rank), from_ticks,
                                timeline_domain(timeline, to_rank), to_ticks, is_message};
    if (!to_ticks || ordering.from_domain == NO_DOMAIN || ordering.to_domain == NO_DOMAIN)
        return;
    if (ordering.from_domain != ordering.to_domain) {
        spool_put(&state->orderings, &ordering);
    } else if (is_message && to_ticks < from_ticks) {
        uint64_t early_ns = (uint64_t)(timeline_ns(timeline, from_rank, from_ticks) -
                                       timeline_ns(timeline, to_rank, to_ticks));
        state->results.repaired++;
        state->results.worst_repair_ns = MAX(state->results.worst_repair_ns, early_ns);
    }
}

static void add_links(void *context, const struct link_batch *links)
{
    struct step_state *state = context;
    const struct link_batch batch = *links;
    const struct channel channel = ROW_AS(struct message_end, *batch.sends)->channel;
    const struct timeline *timeline = &state->facts->timeline;
    const bool is_across =
        timeline_domain(timeline, channel.sender) != timeline_domain(timeline, channel.receiver);
    edges_add_links(state->edges, links);
    for (size_t i = 0; i < batch.count; i++) {
        const uint64_t from_ticks = END_FIELD(batch.sends[i], posted.enter_ticks);
        const uint64_t to_ticks = END_FIELD(batch.receives[i], completed.exit_ticks);
        if (UNLIKELY(is_across || to_ticks < from_ticks) && !batch.ambiguous[i])
            add_ordering(state, channel.sender, from_ticks, channel.receiver, to_ticks, true);
    }
}

/* All pairs of members are ordered, but those with the last to enter say the most. It is known
 * by its short stay, which does not depend on how well the clocks agree. */
static void add_instance(void *context, const struct instance *instance)
{
    const struct timeline *timeline = &((struct step_state *)context)->facts->timeline;
    edges_add_instance(((struct step_state *)context)->edges, instance);
    if (timeline->domains.count < 2 || !instance_synchronises(instance))
        return;
    const struct member *members = instance->members;
    const struct member *last = members;
    int64_t shortest_ns = INT64_MAX;
    for (size_t i = 0; i < instance->count; i++) {
        int64_t stay_ns = timeline_ns(timeline, members[i].rank, members[i].completed.exit_ticks) -
                          timeline_ns(timeline, members[i].rank, members[i].posted.enter_ticks);
        if (members[i].completed.exit_ticks && stay_ns < shortest_ns) {
            last = &members[i];
            shortest_ns = stay_ns;
        }
    }
    for (const struct member *member = members; member < members + instance->count; member++) {
        add_ordering(context, last->rank, last->posted.enter_ticks, member->rank,
                     member->completed.exit_ticks, false);
        add_ordering(context, member->rank, member->posted.enter_ticks, last->rank,
                     last->completed.exit_ticks, false);
    }
}

static void add_unlinked(void *context, uint64_t rank, uint64_t event, unsigned flags)
{
    edges_add_unlinked(((struct step_state *)context)->edges, rank, event, flags);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct pair *a = left;
    const struct pair *b = right;
    return compare_words((uint64_t[]){b->bytes, b->messages, a->sender, a->receiver},
                         (uint64_t[]){a->bytes, a->messages, b->sender, b->receiver}, 4);
}

static void keep_heaviest(struct array *pairs)
{
    array_sort(pairs, heaviest_first);
    pairs->count = MIN(pairs->count, MAX_PAIRS);
}

static void add_pair(void *context, const struct pair *pair)
{
    struct array *pairs = &((struct step_state *)context)->facts->pairs;
    array_push(pairs, pair);
    if (pairs->count > 2 * (size_t)MAX_PAIRS)
        keep_heaviest(pairs);
}

static void add_results(struct results *results, const struct results *more)
{
    uint64_t worst_ns = MAX(results->worst_repair_ns, more->worst_repair_ns);
    for (size_t i = 0; i < sizeof *results / sizeof(uint64_t); i++)
        ((uint64_t *)results)[i] += ((const uint64_t *)more)[i];
    results->worst_repair_ns = worst_ns;
}

static void absorb(void *context, struct cursor in)
{
    struct step_state *state = context;
    struct results results;
    struct pair pair;
    for (struct section section; section_next(&in, &section);) {
        if (record_read(&section, &results_layout, &results, NULL))
            add_results(&state->results, &results);
        else if (record_read(&section, &pair_layout, &pair, NULL))
            add_pair(state, &pair);
        else
            warnings_absorb(&state->facts->warnings, &section);
    }
}

static void pack(void *context, struct buffer *out)
{
    struct step_state *state = context;
    keep_heaviest(&state->facts->pairs);
    record_write(out, &results_layout, &state->results);
    record_write_all(out, &pair_layout, &state->facts->pairs);
    warnings_pack(&state->facts->warnings, out);
}

enum outcome summarize_links(struct run_facts *facts, struct worker *worker, struct edges *edges)
{
    struct step_state state = {.facts = facts, .edges = edges};
    struct timeline *timeline = &facts->timeline;
    spool_open(&state.orderings, worker, sizeof(struct ordering));
    edges->keeps_dark = is_thinned(&worker->thinning);
    state.results.links =
        linking_run(worker,
                    &(struct link_visitor){add_links, add_pair, add_instance, &state,
                                           edges->keeps_dark ? add_unlinked : NULL, add_instance},
                    &facts->warnings);
    exchange_reduce(worker->exchange, &(struct reduction){absorb, pack}, &state);
    enum outcome outcome = worker_agree(worker);
    if (outcome == OUTCOME_DONE) {
        facts->repaired =
            state.results.repaired +
            tighten_timeline(timeline, &state.orderings, &facts->proven_orderings, &facts->ranks);
        outcome = worker_agree(worker);
    }
    spool_close(&state.orderings);
    if (outcome != OUTCOME_DONE || !worker_is_root(worker))
        return outcome;

    if (timeline->max_error_ns != ERROR_UNKNOWN)
        timeline->max_error_ns =
            MAX(timeline->max_error_ns, (int64_t)state.results.worst_repair_ns);
    facts_settle_origin(facts);
    keep_heaviest(&facts->pairs);
    if (state.results.repaired)
        warn(&facts->warnings, WHOLE_JOB,
             "Some messages seem to arrive before they left, on one clock. Calls were probably "
             "missed, so links may be wrong.");
    facts->counts = state.results.links;
    facts->linked = true;
    return outcome;
}
