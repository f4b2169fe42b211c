#include "analysis/sweep.h"

#include "analysis/working_polls.h"
#include "trace/regions.h"
#include "util/common.h"

#define MOST_BINS 80

#define KNOWN_ACTIVITIES 64

/* The end of a stretch that is open. */
struct closing {
    uint64_t ns;
    size_t question;
    uint64_t wait_ns;
};

struct known_activity {
    uint64_t kind, subject, region;
    size_t number_plus_one;
};

struct sweeper {
    struct sweep *sweep;
    struct strand *strand;
    struct mark_queue *marks;
    struct array open;     /* The positions of the questions that have a stretch open. */
    struct array closings; /* A heap, the earliest first. */
    size_t latest_questions[QUESTION_PHASE + 1];
    struct known_activity activities[KNOWN_ACTIVITIES];
    struct regions regions;
    uint64_t region;
    uint64_t now_ns, due_ns, bin_ns, bin_end_ns;
    uint64_t waiting_until_ns;
    struct wait_group waiting_in;
    size_t phase;   /* Its question, or zero. */
    struct gap gap; /* The next pause, or the like. */
    uint64_t gap_from_ns, gap_to_ns;
    bool in_working_fold; /* The thread works between these polls, so their samples are kept. */
};

uint64_t utilization_bin_ns(uint64_t wall_ns)
{
    uint64_t bin_ns = NS_PER_MS;
    while (bin_ns * MOST_BINS < wall_ns)
        bin_ns *= 2;
    return bin_ns;
}

static struct question *question_at(const struct sweeper *sweeper, size_t position)
{
    return (struct question *)sweeper->sweep->questions.entries.items + position;
}

/* Returns the question's position. Without memory that is zero, and the result is thrown away. */
HOT size_t open_stretch(struct sweeper *sweeper, enum question_kind kind, struct wait_group group)
{
    struct table *questions = &sweeper->sweep->questions;
    size_t position = sweeper->latest_questions[kind];
    struct question *question = position ? question_at(sweeper, position) : NULL;
    if (!question || question->group.path != group.path ||
        question->group.late_rank != group.late_rank) {
        if (!(question = table_get(questions, (uint64_t[]){kind, group.late_rank, group.path})))
            return 0;
        position = sweeper->latest_questions[kind] = (size_t)(question - question_at(sweeper, 0));
        question->profile.times.item_size = sizeof(struct activity_time);
    }
    struct profile *profile = &question->profile;
    if (!profile->open++)
        ARRAY_ADD(&sweeper->open, size_t, position);
    profile->most_open = GREATER(profile->most_open, profile->open);
    return position;
}

HOT void close_stretch(struct sweeper *sweeper, size_t position)
{
    if (!position || --question_at(sweeper, position)->profile.open)
        return;
    size_t *open = sweeper->open.items;
    for (size_t i = sweeper->open.count; i--;) {
        if (open[i] == position) {
            open[i] = open[--sweeper->open.count];
            return;
        }
    }
}

HOT void close_later(struct array *heap, struct closing closing)
{
    size_t place = heap->count;
    ARRAY_ADD(heap, struct closing, closing);
    struct closing *closings = heap->items;
    if (!closings || place == heap->count)
        return;
    for (; place && closings[(place - 1) / 2].ns > closing.ns; place = (place - 1) / 2)
        closings[place] = closings[(place - 1) / 2];
    closings[place] = closing;
}

HOT struct closing take_closing(struct array *heap)
{
    struct closing *closings = heap->items;
    const struct closing first = closings[0];
    const struct closing last = closings[--heap->count];
    size_t place = 0;
    for (size_t child; (child = 2 * place + 1) < heap->count; place = child) {
        child += child + 1 < heap->count && closings[child + 1].ns < closings[child].ns;
        if (last.ns <= closings[child].ns)
            break;
        closings[place] = closings[child];
    }
    closings[place] = last;
    return first;
}

HOT void apply_closing(struct sweeper *sweeper, struct closing closing)
{
    close_stretch(sweeper, closing.question);
    if (!closing.wait_ns || !closing.question)
        return;
    struct question *question = question_at(sweeper, closing.question);
    sweeper->waiting_until_ns = closing.ns + closing.wait_ns;
    sweeper->waiting_in = question->group;
    question->waited_ns += sweeper->strand->is_relay ? 0 : closing.wait_ns;
    if (closing.wait_ns > occasion_ns(question->longest_wait))
        question->longest_wait =
            (struct occasion){sweeper->strand->id, closing.ns, sweeper->waiting_until_ns};
}

static void turn_bin(struct sweeper *sweeper)
{
    close_stretch(sweeper, sweeper->latest_questions[QUESTION_BIN]);
    open_stretch(sweeper, QUESTION_BIN,
                 (struct wait_group){.path = sweeper->now_ns / sweeper->bin_ns});
    sweeper->bin_end_ns += sweeper->bin_ns;
}

static void find_gap(struct sweeper *sweeper)
{
    const struct strand *strand = sweeper->strand;
    const uint64_t end_ticks = strand->rank->end_ticks;
    const struct gap gap = sweeper->gap =
        gap_ending_after(&strand->rank->pauses, sweeper->gap.to_ticks);
    sweeper->gap_from_ns =
        gap.from_ticks < end_ticks
            ? strand_ns(strand, GREATER(gap.from_ticks, strand->rank->process.start_ticks))
            : UINT64_MAX;
    sweeper->gap_to_ns = gap.to_ticks < end_ticks ? strand_ns(strand, gap.to_ticks) : UINT64_MAX;
}

/* Moves on to the present bin and gap. Returns when the next edge of either is. */
HOT uint64_t pass_edges(struct sweeper *sweeper)
{
    if (UNLIKELY(sweeper->now_ns >= sweeper->bin_end_ns))
        turn_bin(sweeper);
    while (UNLIKELY(sweeper->now_ns >= sweeper->gap_to_ns))
        find_gap(sweeper);
    const uint64_t gap_ns =
        sweeper->now_ns < sweeper->gap_from_ns ? sweeper->gap_from_ns : sweeper->gap_to_ns;
    return LESSER(gap_ns, sweeper->bin_end_ns);
}

/* Applies all that is due, stretches that end before those that begin, and notes when more will be.
 */
static void catch_up(struct sweeper *sweeper)
{
    static const enum question_kind questions[] = {
        [MARK_PATH] = QUESTION_PATH, [MARK_LATE] = QUESTION_LATE, [MARK_WAITER] = QUESTION_WAITER};
    const uint64_t now_ns = sweeper->now_ns;
    const uint64_t strand = sweeper->strand->id;
    uint64_t due_ns = pass_edges(sweeper);

    struct mark_queue *marks = sweeper->marks;
    for (;;) {
        const struct closing *closing = sweeper->closings.count ? sweeper->closings.items : NULL;
        const struct mark *mark = marks->next && marks->next->strand <= strand ? marks->next : NULL;
        if (closing && closing->ns <= now_ns) {
            apply_closing(sweeper, take_closing(&sweeper->closings));
        } else if (mark && (mark->ns <= now_ns || mark->strand < strand)) {
            if (mark->strand == strand)
                close_later(
                    &sweeper->closings,
                    (struct closing){mark->ns + mark->length_ns,
                                     open_stretch(sweeper, questions[mark->kind], mark->group),
                                     mark->wait_ns});
            marks->next = sorter_next(marks->sorter);
        } else {
            due_ns = closing ? LESSER(due_ns, closing->ns) : due_ns;
            due_ns = mark ? LESSER(due_ns, mark->ns) : due_ns;
            break;
        }
    }
    sweeper->due_ns =
        now_ns < sweeper->waiting_until_ns ? LESSER(due_ns, sweeper->waiting_until_ns) : due_ns;
}

HOT void add_to_open(struct sweeper *sweeper, size_t activity, struct activity_time time)
{
    ARRAY_EACH (const size_t, position, &sweeper->open)
        profile_add(&question_at(sweeper, *position)->profile, activity, time);
}

HOT size_t activity_now(struct sweeper *sweeper, enum activity_kind kind, uint64_t subject,
                        uint64_t region)
{
    struct known_activity *known =
        &sweeper->activities[(kind + 7 * subject + region) % KNOWN_ACTIVITIES];
    if (UNLIKELY(!known->number_plus_one || known->kind != kind || known->subject != subject ||
                 known->region != region))
        *known = (struct known_activity){
            kind, subject, region,
            1 + activity_of(&sweeper->sweep->activities, kind, subject, region)};
    return known->number_plus_one - 1;
}

static void add_own_wait(struct sweeper *sweeper, uint64_t ns)
{
    ARRAY_EACH (const size_t, position, &sweeper->open) {
        const struct question *question = question_at(sweeper, *position);
        if (question->kind != QUESTION_LATE)
            continue;
        struct own_wait *wait =
            table_get(&sweeper->sweep->own_waits,
                      &(struct own_wait){question->group.path, sweeper->waiting_in});
        if (wait)
            wait->ns += ns * question->profile.open;
    }
}

static void add_to_region(struct sweeper *sweeper, enum activity_kind kind, uint64_t ns)
{
    const size_t path = sweeper->latest_questions[QUESTION_PATH];
    if (path && question_at(sweeper, path)->profile.open && kind != ACTIVITY_WAITING &&
        regions_first_visit(&sweeper->regions))
        table_add_sums(&sweeper->sweep->path_regions, &(struct path_region){sweeper->region, 1});
    struct top_region *top = table_get(&sweeper->sweep->top_regions, sweeper->regions.stack.items);
    if (top) {
        top->ns += ns;
        top->useful_ns += kind == ACTIVITY_CALL || kind == ACTIVITY_WAITING ? 0 : ns;
    }
}

HOT void add_piece(struct sweeper *sweeper, enum activity_kind kind, uint64_t subject,
                   uint64_t until_ns)
{
    const uint64_t ns = until_ns - sweeper->now_ns;
    const uint64_t region = kind < ACTIVITY_STARTING ? sweeper->region : 0;
    const size_t activity = activity_now(sweeper, kind, subject, region);
    struct activity_time time = {.ns = ns};
    for (struct strand_sample sample;
         !sweeper->in_working_fold && strand_take_sample(sweeper->strand, until_ns, &sample);) {
        if (kind != ACTIVITY_OUTSIDE)
            continue;
        time.sampled_ns += sample.cpu_ns;
        add_to_open(sweeper, activity_at(&sweeper->sweep->activities, sample.location, activity),
                    (struct activity_time){.sampled_ns = sample.cpu_ns});
    }
    add_to_open(sweeper, activity, time);
    if (kind == ACTIVITY_WAITING)
        add_own_wait(sweeper, ns);
    if (region)
        add_to_region(sweeper, kind, ns);
    sweeper->now_ns = until_ns;
}

/* The strand does this up to `until_ns`, except while it waits or is not traced. */
static void advance(struct sweeper *sweeper, enum activity_kind kind, uint64_t subject,
                    uint64_t until_ns)
{
    while (sweeper->now_ns < until_ns) {
        if (sweeper->now_ns >= sweeper->due_ns)
            catch_up(sweeper);
        const bool waits = sweeper->now_ns < sweeper->waiting_until_ns;
        const bool hidden = waits || sweeper->now_ns >= sweeper->gap_from_ns;
        const enum activity_kind instead = waits ? ACTIVITY_WAITING : ACTIVITY_UNTRACED;
        add_piece(sweeper, hidden ? instead : kind, hidden ? 0 : subject,
                  LESSER(sweeper->due_ns, until_ns));
    }
}

static void change_phase(struct sweeper *sweeper, uint64_t phase)
{
    close_stretch(sweeper, sweeper->phase);
    sweeper->phase =
        phase ? open_stretch(sweeper, QUESTION_PHASE, (struct wait_group){.path = phase}) : 0;
}

/* The time inside the polls is put first, and the work between them follows as time outside. */
static void follow_working_polls(struct sweeper *sweeper, const struct event *polls)
{
    const struct strand *strand = sweeper->strand;
    const uint64_t ticks = polls->value_count < FOLD_VALUES ? polls->exit_ticks - polls->enter_ticks
                                                            : polls->values[FOLD_TICKS];
    const uint64_t until_ns = sweeper->now_ns + rank_ns(strand->rank, ticks);
    const uint64_t exit_ns = strand_ns(strand, polls->exit_ticks);
    sweeper->in_working_fold = true;
    advance(sweeper, ACTIVITY_CALL, polls->signature->call, LESSER(until_ns, exit_ns));
    sweeper->in_working_fold = false;
}

static void follow_event(void *context, const struct event *event)
{
    struct sweeper *sweeper = context;
    const struct signature *signature = event->signature;
    if (signature->kind == EVENT_LIFE ||
        (signature->kind == EVENT_POLL && !(signature->flags & FLAG_POLLING)) ||
        (signature->flags & FLAG_PART && signature->kind != EVENT_POLL))
        return;
    advance(sweeper, ACTIVITY_OUTSIDE, 0, strand_ns(sweeper->strand, event->enter_ticks));
    if (signature->kind == EVENT_POLL &&
        (signature->flags & FLAG_PART || !fold_waits(sweeper->strand->rank, signature)))
        follow_working_polls(sweeper, event);
    else if (kind_is_call(signature->kind))
        advance(sweeper, ACTIVITY_CALL, signature->call,
                strand_ns(sweeper->strand, event->exit_ticks));
    else if (signature->kind == EVENT_OVERHEAD)
        advance(sweeper, ACTIVITY_OVERHEAD, 0, strand_ns(sweeper->strand, event->exit_ticks));
    else if (signature->kind == EVENT_BEGIN)
        regions_begin(&sweeper->regions, signature->object, event->enter_ticks, false);
    else if (signature->kind == EVENT_END)
        regions_end(&sweeper->regions, signature->object, event->enter_ticks);
    else if (signature->kind == EVENT_PHASE)
        change_phase(sweeper, signature->object);
    if (kind_nests(signature->kind))
        sweeper->region = regions_innermost(&sweeper->regions);
}

void sweep_strand(struct sweep *sweep, struct strand *strand, struct mark_queue *marks)
{
    const struct rank *rank = strand->rank;
    *sweep = (struct sweep){.questions = TABLE_OF(struct question, 3),
                            .own_waits = TABLE_OF(struct own_wait, 3),
                            .top_regions = TABLE_OF(struct top_region, 1),
                            .path_regions = TABLE_OF(struct path_region, 1)};
    activities_open(&sweep->activities, strand);
    struct sweeper sweeper = {sweep,
                              strand,
                              marks,
                              ARRAY_OF(size_t),
                              ARRAY_OF(struct closing),
                              .bin_ns = utilization_bin_ns(strand->scene->wall_ns)};
    regions_init(&sweeper.regions);
    open_stretch(&sweeper, QUESTION_WHOLE, (struct wait_group){0});

    advance(&sweeper, ACTIVITY_STARTING, 0, strand_start_ns(strand));
    strand_walk(strand, follow_event, &sweeper);
    if (!strand->facts->thread && !rank->limited && !rank->damage)
        advance(&sweeper, ACTIVITY_OUTSIDE, 0,
                strand_ns(strand, rank->end_ticks - strand->facts->stuck_ticks));
    change_phase(&sweeper, 0);
    advance(&sweeper, ACTIVITY_UNTRACED, 0, strand->scene->wall_ns);
    regions_free(&sweeper.regions);
    array_free(&sweeper.open);
    array_free(&sweeper.closings);
}

void sweep_free(struct sweep *sweep)
{
    TABLE_EACH (struct question, question, &sweep->questions)
        array_free(&question->profile.times);
    table_free(&sweep->questions);
    table_free(&sweep->own_waits);
    table_free(&sweep->top_regions);
    table_free(&sweep->path_regions);
    activities_close(&sweep->activities);
}
