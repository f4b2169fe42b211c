#include "analysis/blame/sweep.h"

#include <limits.h>

#include "analysis/profile/working_polls.h"
#include "trace/regions.h"
#include "util/common.h"

#define KNOWN_ACTIVITIES 64

struct known_activity {
    uint64_t what, region; /* The first is one more than its kind, below its subject. */
    size_t number;
};

struct sweeper {
    uint64_t now_ns;
    struct sweep *sweep;
    struct location *location;
    struct agenda agenda;
    struct regions regions;
    uint64_t region;
    struct top_region *top_region;
    bool in_working_fold; /* The thread works between these polls, so their samples are kept. */
    struct known_activity activities[KNOWN_ACTIVITIES];
};

static bool learn_activity(struct sweeper *sweeper, struct known_activity *known,
                           enum activity_kind kind, uint64_t subject, uint64_t region)
{
    const size_t number = activity_of(&sweeper->sweep->activities, kind, subject, region);
    if (!stretches_admit(&sweeper->agenda.stretches, number))
        return false;
    *known = (struct known_activity){(subject << CHAR_BIT) + kind + 1, region, number};
    return true;
}

static void add_own_wait(struct sweeper *sweeper, uint64_t ns)
{
    ARRAY_EACH (const size_t, position, &sweeper->agenda.open_late) {
        const struct question *question = agenda_question(&sweeper->agenda, *position);
        struct own_wait *wait =
            table_get(&sweeper->sweep->own_waits,
                      &(struct own_wait){question->group.path, sweeper->agenda.waiting_in});
        if (wait)
            wait->ns += ns * question->profile.open;
    }
}

static void add_to_region(struct sweeper *sweeper, enum activity_kind kind, uint64_t ns)
{
    if (agenda_question(&sweeper->agenda, sweeper->agenda.path)->profile.open &&
        kind != ACTIVITY_WAITING && regions_first_visit(&sweeper->regions))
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
    for (struct location_sample sample;
         !sweeper->in_working_fold && location_take_sample(sweeper->location, until_ns, &sample);) {
        if (kind != ACTIVITY_OUTSIDE)
            continue;
        stretches_add_sample(&sweeper->agenda.stretches, activity, sample.cpu_ns);
        stretches_add_sample(
            &sweeper->agenda.stretches,
            activity_at(&sweeper->sweep->activities, sample.code_address, activity), sample.cpu_ns);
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
    if (UNLIKELY(until_ns > sweeper->location->no_sample_before_ns))
        add_samples(sweeper, kind, known->number, until_ns);
    stretches_add_piece(&sweeper->agenda.stretches, known->number, ns);
    if (kind == ACTIVITY_WAITING && sweeper->agenda.open_late.count)
        add_own_wait(sweeper, ns);
    if (region)
        add_to_region(sweeper, kind, ns);
}

/* The location does this up to `until_ns`, except while it waits or is not traced. */
HOT void advance(struct sweeper *sweeper, enum activity_kind kind, uint64_t subject,
                 uint64_t until_ns)
{
    while (sweeper->now_ns < until_ns) {
        if (sweeper->now_ns >= sweeper->agenda.due_ns)
            agenda_catch_up(&sweeper->agenda, sweeper->now_ns);
        const uint64_t end_ns = MIN(sweeper->agenda.due_ns, until_ns);
        if (sweeper->agenda.instead == ACTIVITY_OUTSIDE)
            add_piece(sweeper, kind, subject, end_ns);
        else
            add_piece(sweeper, sweeper->agenda.instead, 0, end_ns);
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
    stretches_change_endless(&sweeper->agenda.stretches,
                             phase ? questions_ask(&sweeper->sweep->questions, QUESTION_PHASE,
                                                   (struct wait_group){.path = phase})
                                   : 0);
}

/* The time inside the polls is put first, and the work between them follows as time outside. */
static void follow_working_polls(struct sweeper *sweeper, const struct event *polls)
{
    const struct location *location = sweeper->location;
    const uint64_t ticks = polls->value_count < FOLD_VALUES ? polls->exit_ticks - polls->enter_ticks
                                                            : polls->values[FOLD_TICKS];
    const uint64_t until_ns = sweeper->now_ns + rank_ns(location->rank, ticks);
    const uint64_t exit_ns = location_ns(location, polls->exit_ticks);
    sweeper->in_working_fold = true;
    pass(sweeper, ACTIVITY_CALL, polls->signature->call, MIN(until_ns, exit_ns));
    sweeper->in_working_fold = false;
}

HOT void follow_event(void *context, const struct event *event)
{
    struct sweeper *sweeper = context;
    const struct signature *signature = event->signature;
    if (signature->kind == EVENT_LIFE ||
        (signature->flags & FLAG_PART && signature->kind != EVENT_POLL))
        return;
    advance(sweeper, ACTIVITY_OUTSIDE, 0, location_ns(sweeper->location, event->enter_ticks));
    if (signature->kind == EVENT_POLL &&
        (signature->flags & FLAG_PART || !fold_waits(sweeper->location->rank, signature)))
        follow_working_polls(sweeper, event);
    else if (kind_is_call(signature->kind))
        advance(sweeper, ACTIVITY_CALL, signature->call,
                location_ns(sweeper->location, event->exit_ticks));
    else if (signature->kind == EVENT_OVERHEAD)
        pass(sweeper, ACTIVITY_OVERHEAD, 0, location_ns(sweeper->location, event->exit_ticks));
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

bool sweep_location(struct sweep *sweep, struct location *location, struct agenda_input *input)
{
    const struct rank *rank = location->rank;
    *sweep = (struct sweep){.own_waits = TABLE_OF(struct own_wait, 3),
                            .top_regions = TABLE_OF(struct top_region, 1),
                            .path_regions = TABLE_OF(struct path_region, 1)};
    activities_open(&sweep->activities, location);
    if (!questions_open(&sweep->questions))
        return false;
    struct sweeper sweeper = {.sweep = sweep, .location = location};
    regions_init(&sweeper.regions);
    agenda_open(&sweeper.agenda, location, &sweep->questions, input);

    pass(&sweeper, ACTIVITY_STARTING, 0, location_start_ns(location));
    location_walk(location, follow_event, follow_chunk, &sweeper);
    const uint64_t stuck_ticks = location->facts->stuck_ticks;
    if ((!location->facts->thread || stuck_ticks) && !rank->limited && !rank->damage) {
        pass(&sweeper, ACTIVITY_OUTSIDE, 0, location_ns(location, rank->end_ticks - stuck_ticks));
        pass(&sweeper, ACTIVITY_CALL, UNRETURNED_CALL, location_ns(location, rank->end_ticks));
    }
    change_phase(&sweeper, 0);
    pass(&sweeper, ACTIVITY_UNTRACED, 0, location->analysis->wall_ns);
    agenda_close(&sweeper.agenda);
    regions_free(&sweeper.regions);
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
