#include "query/replay/shares.h"

#include <math.h>
#include <string.h>

#include "analysis/model/stand_ins.h"
#include "analysis/profile/constructs.h"
#include "analysis/profile/functions.h"
#include "analysis/symbols/fork_search.h"
#include "util/common.h"

#define SHORTEST_LENGTH_BITS 17 /* Intervals under 131 us are alike. */
#define FINE_LENGTH_BITS 20     /* From 1 ms on, each doubling has four lengths. */
#define BETWEEN_POLLS UINT64_MAX
#define IN_SKIPS (UINT64_MAX - 1)
#define KEY_WORDS 4
#define PLACE_WORDS 3
#define IDLE_CPU_SHARE 0.25
#define MAX_RARE_SAMPLES 2
#define MIN_SAMPLES_IN_SKIPS 8

struct tally {
    double intervals, measured_ns;
    double samples, cpu_ns, function_ns;
    double blocked_ns, function_blocked_ns;
};

struct interval_kind {
    uint64_t thread, after, before, length; /* The first three are its place. */
    struct tally tally;
    bool sampled;
    double named_share; /* Of the measured time. */

    /* Of its intervals that a thinned trace has by chance: their time in slices, and that share. */
    double sliced_ns, chance_share;
};

/* The kinds of one place together. Taking a sample lengthens an interval, and so moves it among
 * those kinds, but never to another place. */
struct place {
    uint64_t thread, after, before;
    struct tally tally;
    double uncovered_ns; /* The sum of its kinds'. */
};

struct pause {
    uint64_t from_ns, to_ns;
    uint64_t earlier_ns; /* In the pauses before it. */
};

struct thread {
    uint64_t first; /* As of its location. */
    struct array pauses;
    double on_cpu_ns, queued_ns; /* Outside MPI. */
    double slowdown;
    double asleep; /* The part of the subject's time that needs no core. */
};

struct construct_call {
    uint64_t rank, subject;
};

struct gathering {
    struct shares *shares;
    const char *name;
    const struct stack_pattern *pattern;
    struct rank rank;
    struct frames frames;
    struct intervals intervals;
    double measured_ns; /* Of the location's intervals so far. */
    struct chosen_time slices;
    double sliced_named_ns[2]; /* What the skips call for, and what the kinds can take. */
};

static uint64_t length_class(int64_t ns)
{
    if (ns < 1 << SHORTEST_LENGTH_BITS)
        return 0;
    const unsigned bits = 63 - (unsigned)__builtin_clzll((uint64_t)ns);
    return 4 * (uint64_t)bits + (bits < FINE_LENGTH_BITS ? 0 : (uint64_t)ns >> (bits - 2) & 3);
}

/* All skips of a location are of one kind. */
static struct interval_kind *kind_of_skips(struct shares *shares,
                                           const struct analysed_location *location, bool adds)
{
    const uint64_t key[KEY_WORDS] = {location->first, IN_SKIPS, IN_SKIPS};
    return adds ? table_get(&shares->kinds, key) : table_find(&shares->kinds, key);
}

HOT struct interval_kind *kind_of(struct shares *shares, const struct interval *interval, bool adds)
{
    if (UNLIKELY(interval->is_skip))
        return kind_of_skips(shares, interval->location, adds);
    const uint64_t key[KEY_WORDS] = {
        interval->location->first, interval->after,
        interval->between_polls ? BETWEEN_POLLS : interval->subject,
        interval->between_polls ? 0 : length_class(interval_gap_ns(interval))};
    struct interval_kind *kinds = shares->kinds.entries.items;
    uint32_t *guess = &shares->recent[(key[0] + key[1] + 5 * key[2]) % RECENT_KINDS];
    if (LIKELY(*guess < shares->kinds.entries.count) &&
        memcmp(&kinds[*guess], key, sizeof key) == 0)
        return &kinds[*guess];
    struct interval_kind *kind =
        adds ? table_get(&shares->kinds, key) : table_find(&shares->kinds, key);
    *guess = kind ? (uint32_t)(kind - (struct interval_kind *)shares->kinds.entries.items) : 0;
    return kind;
}

static int64_t paused_until_ns(const struct array *pauses, int64_t ns)
{
    const size_t begun = ns > 0 ? array_count_up_to(pauses, (uint64_t)ns) : 0;
    const struct pause *pause = begun ? array_at(pauses, begun - 1) : NULL;
    return pause ? (int64_t)(pause->earlier_ns + MIN(pause->to_ns, (uint64_t)ns) - pause->from_ns)
                 : 0;
}

static int64_t paused_ns(const struct shares *shares, const struct analysed_location *location,
                         int64_t from_ns, int64_t to_ns)
{
    const struct thread *thread = analysed_rank(shares->trace, location->rank)->has_gaps
                                      ? table_find(&shares->threads, &location->first)
                                      : NULL;
    return thread
               ? paused_until_ns(&thread->pauses, to_ns) - paused_until_ns(&thread->pauses, from_ns)
               : 0;
}

int64_t shares_folded_ns(struct shares *shares, const struct interval *interval)
{
    const struct analysed_location *location = interval->location;
    double ns = 0;
    for (uint64_t end = interval->position; location->has_polls && end > location->first; end--) {
        const struct node node = analysed_node(shares->trace, end - 1);
        const struct event *event = &node.event;
        if (node.enter_ns < interval->from_ns ||
            (node.kind != EVENT_POLL && node.kind != EVENT_COUNTERS))
            break;
        if (node.kind == EVENT_COUNTERS || event->exit_ticks <= event->enter_ticks)
            continue;
        const double ticks = (double)(event->exit_ticks - event->enter_ticks);
        ns += (double)(node.exit_ns - node.enter_ns) *
              (event->value_count < FOLD_VALUES ? 1 : (double)event->values[FOLD_TICKS] / ticks);
    }
    return (int64_t)MIN(ns, (double)interval_gap_ns(interval));
}

double shares_outside_ns(struct shares *shares, const struct interval *interval)
{
    const int64_t from_ns = MAX(interval->from_ns, shares->part->from_ns);
    const int64_t to_ns = MIN(interval->enter_ns, shares->part->to_ns);
    if (to_ns <= from_ns || !shares_chooses(shares, interval))
        return 0;
    const int64_t ns = to_ns - from_ns - interval->sync_ns - shares_folded_ns(shares, interval) -
                       paused_ns(shares, interval->location, from_ns, to_ns);
    return (double)MAX(ns, 0);
}

static bool advance(struct gathering *work)
{
    if (!intervals_next(&work->intervals))
        return false;
    const struct interval *interval = &work->intervals.current;
    const double ns = shares_outside_ns(work->shares, interval);
    struct interval_kind *kind = kind_of(work->shares, interval, true);
    work->measured_ns += ns;
    if (kind) {
        kind->sampled = work->rank.process.sample_period_ns != 0;
        kind->tally.intervals++;
        kind->tally.measured_ns += ns;
        const uint64_t sliced_ns = traced_in_slices_ns(work->shares->part, &work->slices,
                                                       interval->from_ns, interval->exit_ns);
        if (UNLIKELY(sliced_ns))
            kind->sliced_ns +=
                ns * (double)sliced_ns / (double)(interval->exit_ns - interval->from_ns);
    }
    return true;
}

static void add_sample(void *context, const struct sample *sample)
{
    struct gathering *work = context;
    struct shares *shares = work->shares;
    const struct interval *interval = &work->intervals.current;
    if (!sample->ticks || sample->thread != interval->location->thread ||
        (sample->kind != SAMPLE_APPLICATION && sample->kind != SAMPLE_PROFILER &&
         sample->kind != SAMPLE_BLOCKED))
        return;
    const int64_t ns =
        timeline_ns(shares->trace->source.timeline, work->rank.number, sample->ticks);
    while (interval->enter_ns < ns)
        if (!advance(work))
            return;
    if (ns <= MAX(interval->from_ns, shares->part->from_ns) || ns > shares->part->to_ns ||
        paused_ns(shares, interval->location, ns - 1, ns))
        return;
    const bool can_fit = sample->kind == SAMPLE_BLOCKED || !stack_pattern_is_blocked(work->pattern);
    const bool found =
        shares->subject == SUBJECT_FUNCTION
            ? can_fit &&
                  stack_pattern_fits(work->pattern,
                                     frames_of_stack(&work->frames, sample->frames, sample->depth))
            : shares->subject == SUBJECT_ON_CPU;
    struct interval_kind *kind = kind_of(shares, interval, true);
    if (!kind)
        return;
    if (sample->kind == SAMPLE_BLOCKED) {
        const uint64_t own_ns =
            found && shares->subject == SUBJECT_FUNCTION ? sample->blocked_ns : 0;
        kind->tally.blocked_ns += (double)sample->blocked_ns;
        kind->tally.function_blocked_ns += (double)own_ns;
        shares->samples += own_ns / MAX(work->rank.process.sample_period_ns, 1);
        return;
    }
    kind->tally.samples++;
    kind->tally.cpu_ns += (double)sample->cpu_ns;
    kind->tally.function_ns += found ? (double)sample->cpu_ns : 0;
    shares->samples += found;
}

static void add_tally(struct tally *sum, const struct tally *more)
{
    sum->intervals += more->intervals;
    sum->measured_ns += more->measured_ns;
    sum->samples += more->samples;
    sum->cpu_ns += more->cpu_ns;
    sum->function_ns += more->function_ns;
    sum->blocked_ns += more->blocked_ns;
    sum->function_blocked_ns += more->function_blocked_ns;
}

/* The time that samples leave uncovered, unless chance can explain it. Their count is off by up to
 * one in each interval, and by its square root where intervals are short. */
static double uncovered_ns(const struct tally *tally)
{
    const double ns = MAX(tally->measured_ns - tally->cpu_ns, 0);
    const double missing = ns * tally->samples / MAX(tally->cpu_ns, 1);
    return tally->samples && missing * missing <= 4 * MIN(tally->samples, tally->intervals) ? 0
                                                                                            : ns;
}

static double ratio(double part, double whole)
{
    return whole > 0 ? MIN(part / whole, 1) : 0;
}

/* Gives the kinds of one thread their shares. The thread's clock says how long it
 * was off the CPU, and the samples only say where. A kind without samples is taken to be like its
 * place, and a place without samples like those that only just got some. Returns the part of the
 * subject's time that it was blocked. */
static double settle_kinds(struct shares *shares, struct array kinds, struct outside_time outside)
{
    struct table places = TABLE_OF(struct place, PLACE_WORDS);
    ARRAY_EACH (const struct interval_kind, kind, &kinds) {
        struct place *place = table_get(&places, kind);
        if (place) {
            add_tally(&place->tally, &kind->tally);
            place->uncovered_ns += uncovered_ns(&kind->tally);
        }
    }
    struct tally rare = {0};
    double all_uncovered_ns = 0;
    TABLE_EACH (const struct place, place, &places) {
        all_uncovered_ns += uncovered_ns(&place->tally);
        if (place->tally.samples <= MAX_RARE_SAMPLES &&
            place->tally.samples < place->tally.intervals)
            add_tally(&rare, &place->tally);
    }
    const double off_share = ratio((double)outside.off_cpu_ns, all_uncovered_ns);
    const double sleep_share = 1 - ratio((double)outside.queued_ns, (double)outside.off_cpu_ns);
    double named_ns = 0;
    double named_blocked_ns = 0;
    ARRAY_EACH (struct interval_kind, kind, &kinds) {
        const struct place *place = table_find(&places, kind);
        const struct tally *own = &kind->tally;
        if (!place)
            break;
        const double off_ns =
            off_share * uncovered_ns(own) * ratio(uncovered_ns(&place->tally), place->uncovered_ns);
        const struct tally *like = own->samples           ? own
                                   : place->tally.samples ? &place->tally
                                                          : &rare;
        const double function_share = shares->subject == SUBJECT_ON_CPU && !like->samples
                                          ? 1
                                          : ratio(like->function_ns, like->cpu_ns);
        kind->named_share = shares->subject == SUBJECT_OFF_CPU
                                ? ratio(off_ns, own->measured_ns)
                                : (1 - ratio(off_ns, own->measured_ns)) * function_share;
        const struct tally *blocked = own->blocked_ns ? own : &place->tally;
        const double seen_share =
            ratio(place->tally.blocked_ns, off_share * uncovered_ns(&place->tally));
        const double blocked_ns =
            off_ns * seen_share * ratio(blocked->function_blocked_ns, blocked->blocked_ns);
        kind->named_share += ratio(blocked_ns, own->measured_ns);
        named_ns += kind->named_share * own->measured_ns;
        named_blocked_ns += blocked_ns;
        kind->chance_share = kind->named_share;
        if (shares->subject == SUBJECT_FUNCTION)
            shares->sleep_beside_ns +=
                round(off_ns * MAX(sleep_share - seen_share, 0) * function_share);
    }
    table_free(&places);
    return ratio(named_blocked_ns, named_ns);
}

/* Slices hold few samples, and skips many. So the slices say only how the subject's time is spread
 * over the kinds, and the skips say how much there is. */
static void match_skips(struct gathering *work, struct array kinds, double share)
{
    double wanted_ns = 0;
    double named_ns = 0;
    ARRAY_EACH (const struct interval_kind, kind, &kinds) {
        wanted_ns += kind->sliced_ns * share;
        named_ns += kind->sliced_ns * kind->chance_share;
    }
    double taken_ns = 0;
    ARRAY_EACH (struct interval_kind, kind, &kinds) {
        kind->chance_share =
            named_ns > 0 ? MIN(kind->chance_share * wanted_ns / named_ns, 1) : share;
        taken_ns += kind->sliced_ns * kind->chance_share;
    }
    work->sliced_named_ns[0] += round(wanted_ns);
    work->sliced_named_ns[1] += round(taken_ns);
}

static struct array pauses_of(const struct gathering *work)
{
    const struct rank *rank = &work->rank;
    const struct timeline *timeline = work->shares->trace->source.timeline;
    struct array pauses = ARRAY_OF(struct pause);
    struct pause pause = {0};
    for (struct gap gap = gap_ending_after(&rank->pauses, 0); gap.from_ticks < rank->end_ticks;
         gap = gap_ending_after(&rank->pauses, gap.to_ticks)) {
        const int64_t from_ns =
            timeline_ns(timeline, rank->number, MAX(gap.from_ticks, rank->process.start_ticks));
        const int64_t to_ns =
            timeline_ns(timeline, rank->number, MIN(gap.to_ticks, rank->end_ticks));
        pause.earlier_ns += pause.to_ns - pause.from_ns;
        pause.from_ns = (uint64_t)MAX(from_ns, (int64_t)pause.to_ns);
        pause.to_ns = (uint64_t)MAX(to_ns, (int64_t)pause.from_ns);
        array_push(&pauses, &pause);
        if (gap.to_ticks >= rank->end_ticks)
            break;
    }
    return pauses;
}

static bool needs_samples(const struct shares *shares, const struct analysed_location *location)
{
    return shares->subject > SUBJECT_REGION || location->has_polls;
}

static void gather_thread(struct gathering *work, const struct analysed_location *location)
{
    struct shares *shares = work->shares;
    const struct thread_facts *facts = table_find(&work->rank.threads, &location->thread);
    struct thread *thread = facts ? table_get(&shares->threads, &location->first) : NULL;
    if (!thread)
        return;
    struct outside_time outside = outside_time_of(&work->rank, facts);
    outside.off_cpu_ns += outside.idle_ns;
    thread->pauses = pauses_of(work);
    thread->on_cpu_ns = (double)outside.on_cpu_ns;
    thread->queued_ns = (double)outside.queued_ns;
    if (!needs_samples(shares, location))
        return;
    const size_t first_kind = shares->kinds.entries.count;
    work->intervals = intervals_of(shares->trace, location, 0);
    work->measured_ns = 0;
    thread_walk_samples(shares->trace->source.run, &work->rank, facts, add_sample, work);
    while (advance(work))
        continue;
    if (first_kind == shares->kinds.entries.count)
        return;
    struct array kinds = shares->kinds.entries;
    kinds.items = array_at(&kinds, first_kind);
    kinds.count -= first_kind;
    struct interval_kind *skips = kind_of_skips(shares, location, false);
    if (skips) {
        const double all_ns = (double)(outside.on_cpu_ns + outside.off_cpu_ns);
        skips->tally.intervals = skips->tally.measured_ns = MAX(all_ns - work->measured_ns, 0);
    }
    thread->asleep = settle_kinds(shares, kinds, outside);
    if (skips && skips->tally.samples >= MIN_SAMPLES_IN_SKIPS)
        match_skips(work, kinds, skips->named_share);
}

static void find_construct(struct gathering *work)
{
    struct shares *shares = work->shares;
    SCOPED(pool) pool = {0};
    TABLE_EACH (const struct sync_total, call, &work->rank.sync_totals)
        if (strcmp(construct_label_of(&work->rank, shares->trace->source.symbols, call, &pool),
                   work->name) == 0)
            table_put(&shares->construct_calls,
                      &(struct construct_call){work->rank.number,
                                               subject_of_sync(call->site, call->call)});
}

static void gather_rank(struct gathering *work, uint32_t number)
{
    struct analysed *trace = work->shares->trace;
    const struct analysed_rank *entry = analysed_rank(trace, number);
    const bool has_construct = work->shares->subject == SUBJECT_CONSTRUCT && entry->team_size;
    bool is_loaded = false;
    for (uint64_t i = 0; i < entry->locations && worker_may_go_on(work->shares->worker); i++) {
        const struct analysed_location *location =
            array_at(&trace->locations, entry->first_location + i);
        if (!location_is_replayed(location) ||
            (!needs_samples(work->shares, location) && !entry->has_gaps && !has_construct))
            continue;
        if (!is_loaded) {
            rank_load_totals(&work->rank, trace->source.run, number, trace->error);
            if (work->shares->subject == SUBJECT_FUNCTION || has_construct)
                forks_search(&work->rank, trace->source.run, trace->source.symbols);
            if (has_construct)
                find_construct(work);
            work->slices = traced_slices(work->shares->part, trace, &work->rank);
            frames_open(&work->frames, &work->rank, trace->source.symbols);
        }
        is_loaded = true;
        gather_thread(work, location);
    }
    if (is_loaded)
        rank_free(&work->rank);
    frames_close(&work->frames);
    chosen_time_free(&work->slices);
}

/* A thread that hardly computes says little about how it would fare, so its work is made up to the
 * mean with that of an average thread. */
static void settle_slowdowns(struct table *threads, struct exchange *exchange)
{
    double sums[3] = {(double)threads->entries.count};
    TABLE_EACH (const struct thread, thread, threads) {
        sums[1] += thread->on_cpu_ns;
        sums[2] += thread->queued_ns;
    }
    exchange_add_numbers(exchange, sums, COUNT_OF(sums));
    const double mean_ns = sums[1] / MAX(sums[0], 1);
    const double queued_share = sums[2] / MAX(sums[1], 1);
    TABLE_EACH (struct thread, thread, threads) {
        const double lacking_ns = MAX(mean_ns - thread->on_cpu_ns, 0);
        thread->slowdown = 1 + (1 - thread->asleep) *
                                   (thread->queued_ns + lacking_ns * queued_share) /
                                   MAX(thread->on_cpu_ns + lacking_ns, 1);
    }
}

void shares_gather(struct shares *shares, const char *name, const struct stack_pattern *pattern)
{
    struct worker *worker = shares->worker;
    shares->region = shares->subject == SUBJECT_REGION ? hash_text(0, name) : 0;
    shares->kinds = TABLE_OF(struct interval_kind, KEY_WORDS);
    shares->threads = TABLE_OF(struct thread, 1);
    shares->construct_calls = TABLE_OF(struct construct_call, 2);
    struct gathering work = {shares, name, pattern};
    for (uint32_t rank = worker->first_rank; rank < worker->end_rank; rank++)
        gather_rank(&work, rank);
    settle_slowdowns(&shares->threads, worker->exchange);
    double sums[] = {(double)shares->samples, shares->sleep_beside_ns, work.sliced_named_ns[0],
                     work.sliced_named_ns[1]};
    exchange_add_numbers(worker->exchange, sums, COUNT_OF(sums));
    shares->samples = (uint64_t)sums[0];
    shares->sleep_beside_ns = sums[1];
    shares->unseen_factor = sums[3] > 0 ? sums[2] / sums[3] : 1;
}

static void find_slices(struct shares *shares, uint32_t number)
{
    struct rank rank;
    if (shares->sliced_rank == analysed_rank(shares->trace, number))
        return;
    shares->sliced_rank = analysed_rank(shares->trace, number);
    chosen_time_free(&shares->slices);
    if (rank_load(&rank, shares->trace->source.run, number, &shares->worker->error) == 0)
        shares->slices = traced_slices(shares->part, shares->trace, &rank);
    rank_free(&rank);
}

/* What a slice has says little of the time long before it. */
struct intervals shares_intervals(struct shares *shares, const struct analysed_location *location)
{
    struct intervals intervals = intervals_of(shares->trace, location, shares->region);
    if (shares->chosen == INTERVALS_BY_CHANCE) {
        intervals.epoch_ns = MAX(shares->part->whole_from_ns / EPOCHS, 1);
        find_slices(shares, (uint32_t)location->rank);
    }
    return intervals;
}

void shares_free(struct shares *shares)
{
    TABLE_EACH (struct thread, thread, &shares->threads)
        array_free(&thread->pauses);
    table_free(&shares->threads);
    table_free(&shares->kinds);
    table_free(&shares->construct_calls);
    chosen_time_free(&shares->slices);
}

double shares_named_ns(struct shares *shares, const struct interval *interval)
{
    if (shares->subject == SUBJECT_ALL || shares->subject == SUBJECT_CONSTRUCT)
        return shares_outside_ns(shares, interval);
    if (shares->subject == SUBJECT_REGION)
        return interval->in_region ? shares_outside_ns(shares, interval) : 0;
    const struct interval_kind *kind = kind_of(shares, interval, false);
    const double share = !kind                                   ? 0
                         : shares->chosen == INTERVALS_BY_CHANCE ? kind->chance_share
                                                                 : kind->named_share;
    return share > 0 ? share * shares_outside_ns(shares, interval) : 0;
}

double shares_enclosed_ns(struct shares *shares, const struct interval *interval)
{
    return shares->subject == SUBJECT_REGION && interval->in_forking_region
               ? shares_outside_ns(shares, interval)
               : 0;
}

double shares_slowdown(const struct shares *shares, const struct analysed_location *location)
{
    const struct thread *thread =
        shares->subject == SUBJECT_FUNCTION || shares->subject == SUBJECT_ON_CPU
            ? table_find(&shares->threads, &location->first)
            : NULL;
    return thread ? thread->slowdown : 1;
}

bool shares_is_waiting(struct shares *shares, const struct interval *interval)
{
    if (!interval->between_polls)
        return false;
    const struct interval_kind *kind = kind_of(shares, interval, false);
    return interval->in_wait || interval_gap_ns(interval) <= SHORT_GAP_NS ||
           interval->location->role == ROLE_RELAY ||
           (kind && kind->sampled && kind->tally.cpu_ns < IDLE_CPU_SHARE * kind->tally.measured_ns);
}
