#include "analysis/sweep.h"

#include "analysis/working_polls.h"
#include "trace/regions.h"
#include "util/common.h"

#define MOST_BINS 80

struct sweeper {
    struct sweep *sweep;
    struct strand *strand;
    struct mark_queue *marks;
    struct array open; /* The positions of the questions that have a stretch open. */
    struct regions regions;
    uint64_t now_ns, bin_ns, bin_end_ns;
    uint64_t waiting_until_ns;
    struct wait_group waiting_in;
    uint64_t phase;
    uint64_t on_path; /* How many stretches of the critical path are open. */
    struct gap gap;   /* The next pause, or the like. */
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

static void open_stretch(struct sweeper *sweeper, enum question_kind kind, struct wait_group group)
{
    struct question *question =
        table_get(&sweeper->sweep->questions, (uint64_t[]){kind, group.late_rank, group.path});
    if (!question)
        return;
    struct profile *profile = &question->profile;
    if (!profile->most_open)
        *profile = PROFILE_EMPTY;
    if (!profile->open++)
        array_push(&sweeper->open, &(size_t){(size_t)(question - question_at(sweeper, 0))});
    profile->most_open = GREATER(profile->most_open, profile->open);
}

static void close_stretch(struct sweeper *sweeper, enum question_kind kind, struct wait_group group,
                          struct occasion wait)
{
    ARRAY_EACH (size_t, position, &sweeper->open) {
        struct question *question = question_at(sweeper, *position);
        if (question->kind != kind || question->group.path != group.path ||
            question->group.late_rank != group.late_rank)
            continue;
        question->waited_ns += sweeper->strand->is_relay ? 0 : occasion_ns(wait);
        if (occasion_ns(wait) > occasion_ns(question->longest_wait))
            question->longest_wait = wait;
        if (!--question->profile.open)
            *position = *(size_t *)array_at(&sweeper->open, --sweeper->open.count);
        return;
    }
}

static void apply_mark(struct sweeper *sweeper, const struct mark *mark)
{
    static const enum question_kind questions[] = {
        [MARK_PATH_OPEN] = QUESTION_PATH,     [MARK_PATH_CLOSE] = QUESTION_PATH,
        [MARK_LATE_OPEN] = QUESTION_LATE,     [MARK_LATE_CLOSE] = QUESTION_LATE,
        [MARK_WAITER_OPEN] = QUESTION_WAITER, [MARK_WAIT] = QUESTION_WAITER,
    };
    struct occasion wait = {0};
    if (mark->kind == MARK_WAIT) {
        sweeper->waiting_until_ns = mark->until_ns;
        sweeper->waiting_in = mark->group;
        wait = (struct occasion){mark->strand, mark->ns, mark->until_ns};
    }
    sweeper->on_path += mark->kind == MARK_PATH_OPEN;
    sweeper->on_path -= mark->kind == MARK_PATH_CLOSE;
    if (mark->kind < MARK_PATH_CLOSE)
        open_stretch(sweeper, questions[mark->kind], mark->group);
    else
        close_stretch(sweeper, questions[mark->kind], mark->group, wait);
}

/* Applies the marks and bin edges that are due. Returns when the next is. */
static uint64_t catch_up(struct sweeper *sweeper)
{
    if (sweeper->now_ns >= sweeper->bin_end_ns) {
        uint64_t bin = sweeper->now_ns / sweeper->bin_ns;
        close_stretch(sweeper, QUESTION_BIN, (struct wait_group){.path = bin - 1},
                      (struct occasion){0});
        open_stretch(sweeper, QUESTION_BIN, (struct wait_group){.path = bin});
        sweeper->bin_end_ns += sweeper->bin_ns;
    }
    struct mark_queue *marks = sweeper->marks;
    for (; marks->next && marks->next->strand <= sweeper->strand->id;
         marks->next = sorter_next(marks->sorter)) {
        if (marks->next->strand < sweeper->strand->id)
            continue;
        if (marks->next->ns > sweeper->now_ns)
            return LESSER(marks->next->ns, sweeper->bin_end_ns);
        apply_mark(sweeper, marks->next);
    }
    return sweeper->bin_end_ns;
}

static void add_to_open(struct sweeper *sweeper, size_t activity, struct activity_time time)
{
    ARRAY_EACH (const size_t, position, &sweeper->open)
        profile_add(&question_at(sweeper, *position)->profile, activity, time);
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

static void add_piece(struct sweeper *sweeper, enum activity_kind kind, uint64_t subject,
                      uint64_t until_ns)
{
    struct activities *activities = &sweeper->sweep->activities;
    const uint64_t ns = until_ns - sweeper->now_ns;
    const uint64_t region = kind < ACTIVITY_STARTING ? regions_innermost(&sweeper->regions) : 0;
    const size_t activity = activity_of(activities, kind, subject, region);
    struct activity_time time = {.ns = ns};
    for (struct strand_sample sample;
         !sweeper->in_working_fold && strand_take_sample(sweeper->strand, until_ns, &sample);) {
        if (kind != ACTIVITY_OUTSIDE)
            continue;
        time.sampled_ns += sample.cpu_ns;
        add_to_open(sweeper, activity_at(activities, sample.location, activity),
                    (struct activity_time){.sampled_ns = sample.cpu_ns});
    }
    add_to_open(sweeper, activity, time);
    if (kind == ACTIVITY_WAITING)
        add_own_wait(sweeper, ns);

    if (region && sweeper->on_path && kind != ACTIVITY_WAITING &&
        regions_first_visit(&sweeper->regions))
        table_add_sums(&sweeper->sweep->path_regions, &(struct path_region){region, 1});
    struct top_region *top =
        region ? table_get(&sweeper->sweep->top_regions, sweeper->regions.stack.items) : NULL;
    if (top) {
        top->ns += ns;
        top->useful_ns += kind == ACTIVITY_CALL || kind == ACTIVITY_WAITING ? 0 : ns;
    }
    sweeper->now_ns = until_ns;
}

static void find_gap(struct sweeper *sweeper)
{
    const struct strand *strand = sweeper->strand;
    while (sweeper->gap_to_ns <= sweeper->now_ns) {
        const struct gap gap = sweeper->gap =
            gap_ending_after(&strand->rank->pauses, sweeper->gap.to_ticks);
        const uint64_t end_ticks = strand->rank->end_ticks;
        sweeper->gap_from_ns =
            gap.from_ticks < end_ticks
                ? strand_ns(strand, GREATER(gap.from_ticks, strand->rank->process.start_ticks))
                : UINT64_MAX;
        sweeper->gap_to_ns =
            gap.to_ticks < end_ticks ? strand_ns(strand, gap.to_ticks) : UINT64_MAX;
    }
}

/* The strand does this up to `until_ns`, except while it waits or is not traced. */
static void advance(struct sweeper *sweeper, enum activity_kind kind, uint64_t subject,
                    uint64_t until_ns)
{
    while (sweeper->now_ns < until_ns) {
        uint64_t next_ns = catch_up(sweeper);
        next_ns = LESSER(next_ns, until_ns);
        find_gap(sweeper);
        if (sweeper->now_ns < sweeper->waiting_until_ns)
            add_piece(sweeper, ACTIVITY_WAITING, 0, LESSER(next_ns, sweeper->waiting_until_ns));
        else if (sweeper->now_ns >= sweeper->gap_from_ns)
            add_piece(sweeper, ACTIVITY_UNTRACED, 0, LESSER(next_ns, sweeper->gap_to_ns));
        else
            add_piece(sweeper, kind, subject, LESSER(next_ns, sweeper->gap_from_ns));
    }
}

static void change_phase(struct sweeper *sweeper, uint64_t phase)
{
    if (sweeper->phase)
        close_stretch(sweeper, QUESTION_PHASE, (struct wait_group){.path = sweeper->phase},
                      (struct occasion){0});
    if (phase)
        open_stretch(sweeper, QUESTION_PHASE, (struct wait_group){.path = phase});
    sweeper->phase = phase;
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
}

void sweep_strand(struct sweep *sweep, struct strand *strand, struct mark_queue *marks)
{
    const struct rank *rank = strand->rank;
    *sweep = (struct sweep){.questions = TABLE_OF(struct question, 3),
                            .own_waits = TABLE_OF(struct own_wait, 3),
                            .top_regions = TABLE_OF(struct top_region, 1),
                            .path_regions = TABLE_OF(struct path_region, 1)};
    activities_open(&sweep->activities, strand);
    struct sweeper sweeper = {sweep, strand, marks, ARRAY_OF(size_t),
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
