#include "analysis/sweep.h"

#include <limits.h>

#include "analysis/stretches.h"
#include "analysis/working_polls.h"
#include "trace/regions.h"
#include "util/common.h"

#define MOST_BINS 80

#define KNOWN_ACTIVITIES 64

struct known_activity {
    uint64_t what, region; /* The first is one more than its kind, below its subject. */
    size_t number;
};

struct sweeper {
    uint64_t now_ns, due_ns;
    enum activity_kind instead; /* What hides all else until then, or ACTIVITY_OUTSIDE. */
    struct sweep *sweep;
    struct strand *strand;
    struct stretches stretches;

    struct sorter marks;
    const struct mark *mark; /* The next to begin. */
    struct sweep_input *input;
    uint64_t mark_ns, leg_ns, edge_ns; /* When the next of each is due. Bins and gaps have edges. */
    size_t path;                       /* Its question. */
    struct array open_late;            /* The questions of that kind that have a stretch open. */
    uint64_t waiting_until_ns;
    struct wait_group waiting_in;

    uint64_t bin_ns, bin_end_ns;
    struct gap gap; /* The next pause, or the like. */
    uint64_t gap_from_ns, gap_to_ns;
    struct regions regions;
    uint64_t region;
    struct top_region *top_region;
    bool in_working_fold; /* The thread works between these polls, so their samples are kept. */
    struct known_activity activities[KNOWN_ACTIVITIES];
};

void sweep_input_open(struct sweep_input *input, const struct scene *scene, struct spool *waits)
{
    critical_path_find(scene, waits, &input->legs);
    delays_open(&input->delays, scene, waits);
    input->next_leg = sorter_next(&input->legs);
}

void sweep_input_close(struct sweep_input *input)
{
    delays_close(&input->delays);
    sorter_close(&input->legs);
}

uint64_t utilization_bin_ns(uint64_t wall_ns)
{
    uint64_t bin_ns = NS_PER_MS;
    while (bin_ns * MOST_BINS < wall_ns)
        bin_ns *= 2;
    return bin_ns;
}

HOT struct question *question_of(const struct sweeper *sweeper, size_t position)
{
    return question_at(&sweeper->sweep->questions, position);
}

HOT void begin_mark(struct sweeper *sweeper)
{
    const struct mark *mark = sweeper->mark;
    const size_t position = mark->question;
    const struct question *question = question_of(sweeper, position);
    if (question->kind == QUESTION_LATE && !question->profile.open)
        ARRAY_ADD(&sweeper->open_late, size_t, position);
    stretches_begin(&sweeper->stretches, position, mark->from_ns, mark->length_ns, mark->wait_ns);
    sweeper->mark = mark = sorter_next(&sweeper->marks);
    sweeper->mark_ns = mark ? mark->from_ns : UINT64_MAX;
}

HOT void note_next_leg(struct sweeper *sweeper)
{
    const struct path_leg *leg = sweeper->input->next_leg;
    sweeper->leg_ns = leg && leg->strand == sweeper->strand->id ? leg->from_ns : UINT64_MAX;
}

HOT void begin_leg(struct sweeper *sweeper)
{
    struct sweep_input *input = sweeper->input;
    stretches_begin(&sweeper->stretches, sweeper->path, sweeper->leg_ns, input->next_leg->length_ns,
                    0);
    input->next_leg = sorter_next(&input->legs);
    note_next_leg(sweeper);
}

HOT void end_stretch(struct sweeper *sweeper)
{
    const struct open_stretch ended = stretches_end(&sweeper->stretches);
    struct question *question = question_of(sweeper, ended.question);
    if (ended.wait_ns) {
        sweeper->waiting_until_ns = ended.to_ns + ended.wait_ns;
        sweeper->waiting_in = question->group;
        question->waited_ns += sweeper->strand->is_relay ? 0 : ended.wait_ns;
        if (ended.wait_ns > occasion_ns(question->longest_wait))
            question->longest_wait =
                (struct occasion){sweeper->strand->id, ended.to_ns, sweeper->waiting_until_ns};
    } else if (question->kind == QUESTION_LATE && !question->profile.open) {
        size_t *open = sweeper->open_late.items;
        for (size_t i = sweeper->open_late.count; i--;) {
            if (open[i] == ended.question) {
                open[i] = open[--sweeper->open_late.count];
                break;
            }
        }
    }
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

/* Moves on to the present bin and gap, and notes when the next edge of either is. */
static void pass_edges(struct sweeper *sweeper)
{
    const uint64_t now_ns = sweeper->now_ns;
    if (now_ns >= sweeper->bin_end_ns) {
        const struct wait_group bin = {.path = now_ns / sweeper->bin_ns};
        stretches_begin(&sweeper->stretches,
                        questions_ask(&sweeper->sweep->questions, QUESTION_BIN, bin), now_ns,
                        sweeper->bin_ns, 0);
        sweeper->bin_end_ns += sweeper->bin_ns;
    }
    while (now_ns >= sweeper->gap_to_ns)
        find_gap(sweeper);
    const uint64_t gap_ns =
        now_ns < sweeper->gap_from_ns ? sweeper->gap_from_ns : sweeper->gap_to_ns;
    sweeper->edge_ns = LESSER(gap_ns, sweeper->bin_end_ns);
}

/* Applies all that is due, stretches that end before those that begin, and notes when more will be.
 */
static void catch_up(struct sweeper *sweeper)
{
    const uint64_t now_ns = sweeper->now_ns;
    if (UNLIKELY(sweeper->edge_ns <= now_ns))
        pass_edges(sweeper);
    for (;;) {
        while (sweeper->stretches.due_ns <= now_ns)
            end_stretch(sweeper);
        if (sweeper->mark_ns > now_ns)
            break;
        begin_mark(sweeper);
    }
    if (sweeper->leg_ns <= now_ns)
        begin_leg(sweeper);
    uint64_t due_ns = LESSER(LESSER(sweeper->stretches.due_ns, sweeper->edge_ns),
                             LESSER(sweeper->mark_ns, sweeper->leg_ns));
    sweeper->instead = now_ns >= sweeper->gap_from_ns ? ACTIVITY_UNTRACED : ACTIVITY_OUTSIDE;
    if (now_ns < sweeper->waiting_until_ns) {
        sweeper->instead = ACTIVITY_WAITING;
        due_ns = LESSER(due_ns, sweeper->waiting_until_ns);
    }
    sweeper->due_ns = due_ns;
}

static bool learn_activity(struct sweeper *sweeper, struct known_activity *known,
                           enum activity_kind kind, uint64_t subject, uint64_t region)
{
    const size_t number = activity_of(&sweeper->sweep->activities, kind, subject, region);
    if (!stretches_admit(&sweeper->stretches, number))
        return false;
    *known = (struct known_activity){(subject << CHAR_BIT) + kind + 1, region, number};
    return true;
}

static void add_own_wait(struct sweeper *sweeper, uint64_t ns)
{
    ARRAY_EACH (const size_t, position, &sweeper->open_late) {
        const struct question *question = question_of(sweeper, *position);
        struct own_wait *wait =
            table_get(&sweeper->sweep->own_waits,
                      &(struct own_wait){question->group.path, sweeper->waiting_in});
        if (wait)
            wait->ns += ns * question->profile.open;
    }
}

static void add_to_region(struct sweeper *sweeper, enum activity_kind kind, uint64_t ns)
{
    if (question_of(sweeper, sweeper->path)->profile.open && kind != ACTIVITY_WAITING &&
        regions_first_visit(&sweeper->regions))
        table_add_sums(&sweeper->sweep->path_regions, &(struct path_region){sweeper->region, 1});
    const uint64_t *outermost = sweeper->regions.stack.items;
    struct top_region *top = sweeper->top_region;
    if (!top || top->identity != *outermost)
        top = sweeper->top_region = table_get(&sweeper->sweep->top_regions, outermost);
    if (top) {
        top->ns += ns;
        top->useful_ns += kind == ACTIVITY_CALL || kind == ACTIVITY_WAITING ? 0 : ns;
    }
}

static void add_samples(struct sweeper *sweeper, enum activity_kind kind, size_t activity,
                        uint64_t until_ns)
{
    for (struct strand_sample sample;
         !sweeper->in_working_fold && strand_take_sample(sweeper->strand, until_ns, &sample);) {
        if (kind != ACTIVITY_OUTSIDE)
            continue;
        stretches_add_sample(&sweeper->stretches, activity, sample.cpu_ns);
        stretches_add_sample(&sweeper->stretches,
                             activity_at(&sweeper->sweep->activities, sample.location, activity),
                             sample.cpu_ns);
    }
}

HOT void add_piece(struct sweeper *sweeper, enum activity_kind kind, uint64_t subject,
                   uint64_t until_ns)
{
    const uint64_t ns = until_ns - sweeper->now_ns;
    const uint64_t region = kind < ACTIVITY_STARTING ? sweeper->region : 0;
    struct known_activity *known =
        &sweeper->activities[(kind + 7 * subject + region) % KNOWN_ACTIVITIES];
    sweeper->now_ns = until_ns;
    if (UNLIKELY(known->what != (subject << CHAR_BIT) + kind + 1 || known->region != region) &&
        !learn_activity(sweeper, known, kind, subject, region))
        return;
    if (UNLIKELY(until_ns > sweeper->strand->no_sample_before_ns))
        add_samples(sweeper, kind, known->number, until_ns);
    stretches_add_piece(&sweeper->stretches, known->number, ns);
    if (kind == ACTIVITY_WAITING && sweeper->open_late.count)
        add_own_wait(sweeper, ns);
    if (region)
        add_to_region(sweeper, kind, ns);
}

/* The strand does this up to `until_ns`, except while it waits or is not traced. */
HOT void advance(struct sweeper *sweeper, enum activity_kind kind, uint64_t subject,
                 uint64_t until_ns)
{
    while (sweeper->now_ns < until_ns) {
        if (sweeper->now_ns >= sweeper->due_ns)
            catch_up(sweeper);
        const uint64_t end_ns = LESSER(sweeper->due_ns, until_ns);
        if (sweeper->instead == ACTIVITY_OUTSIDE)
            add_piece(sweeper, kind, subject, end_ns);
        else
            add_piece(sweeper, sweeper->instead, 0, end_ns);
    }
}

/* The same, for the rare kinds. */
static void pass(struct sweeper *sweeper, enum activity_kind kind, uint64_t subject,
                 uint64_t until_ns)
{
    advance(sweeper, kind, subject, until_ns);
}

static void change_phase(struct sweeper *sweeper, uint64_t phase)
{
    stretches_change_endless(&sweeper->stretches,
                             phase ? questions_ask(&sweeper->sweep->questions, QUESTION_PHASE,
                                                   (struct wait_group){.path = phase})
                                   : 0);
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
    pass(sweeper, ACTIVITY_CALL, polls->signature->call, LESSER(until_ns, exit_ns));
    sweeper->in_working_fold = false;
}

HOT void follow_event(void *context, const struct event *event)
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
        pass(sweeper, ACTIVITY_OVERHEAD, 0, strand_ns(sweeper->strand, event->exit_ticks));
    else if (signature->kind == EVENT_BEGIN)
        regions_begin(&sweeper->regions, signature->object, event->enter_ticks, false);
    else if (signature->kind == EVENT_END)
        regions_end(&sweeper->regions, signature->object, event->enter_ticks);
    else if (signature->kind == EVENT_PHASE)
        change_phase(sweeper, signature->object);
    if (kind_nests(signature->kind))
        sweeper->region = regions_innermost(&sweeper->regions);
}

static void follow_chunk(void *sweeper, const struct chunk *chunk, struct event *latest)
{
    walk_chunk(chunk, latest, follow_event, sweeper);
}

bool sweep_strand(struct sweep *sweep, struct strand *strand, struct sweep_input *input)
{
    const struct rank *rank = strand->rank;
    *sweep = (struct sweep){.own_waits = TABLE_OF(struct own_wait, 3),
                            .top_regions = TABLE_OF(struct top_region, 1),
                            .path_regions = TABLE_OF(struct path_region, 1)};
    activities_open(&sweep->activities, strand);
    if (!questions_open(&sweep->questions))
        return false;
    struct sweeper sweeper = {
        .sweep = sweep,
        .strand = strand,
        .input = input,
        .path = questions_ask(&sweep->questions, QUESTION_PATH, (struct wait_group){0}),
        .open_late = ARRAY_OF(size_t),
        .bin_ns = utilization_bin_ns(strand->scene->wall_ns),
    };
    regions_init(&sweeper.regions);
    stretches_open(&sweeper.stretches, &sweep->questions);
    delays_mark(&input->delays, strand, &sweep->questions, &sweeper.marks);
    sweeper.mark = sorter_next(&sweeper.marks);
    sweeper.mark_ns = sweeper.mark ? sweeper.mark->from_ns : UINT64_MAX;
    while (input->next_leg && input->next_leg->strand < strand->id)
        input->next_leg = sorter_next(&input->legs);
    note_next_leg(&sweeper);

    pass(&sweeper, ACTIVITY_STARTING, 0, strand_start_ns(strand));
    strand_walk(strand, follow_event, follow_chunk, &sweeper);
    if (!strand->facts->thread && !rank->limited && !rank->damage)
        pass(&sweeper, ACTIVITY_OUTSIDE, 0,
             strand_ns(strand, rank->end_ticks - strand->facts->stuck_ticks));
    change_phase(&sweeper, 0);
    pass(&sweeper, ACTIVITY_UNTRACED, 0, strand->scene->wall_ns);
    stretches_close(&sweeper.stretches);
    sorter_close(&sweeper.marks);
    regions_free(&sweeper.regions);
    array_free(&sweeper.open_late);
    return true;
}

void sweep_free(struct sweep *sweep)
{
    questions_close(&sweep->questions);
    table_free(&sweep->own_waits);
    table_free(&sweep->top_regions);
    table_free(&sweep->path_regions);
    activities_close(&sweep->activities);
}
