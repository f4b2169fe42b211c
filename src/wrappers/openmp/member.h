/* A location that takes part in teams: cuts its time into OpenMP calls and work, adds them up, and
 * decides which calls become events. trace/thread_calls.h has the rules.
 *
 * A short call reads the clock twice, and stores only to its own thread's memory. */
#pragma once

#include "core/record/pausing.h"
#include "core/record/recorder.h"
#include "core/record/reentry_filter.h"
#include "wrappers/openmp/hand_overs.h"
#include "wrappers/openmp/sites.h"

#define MAX_HELD_LOCKS 16

struct member;
struct omp_call;

/* Looks for the cause of a call that has returned. It is asked only if the call becomes an event,
 * and at the latest when the thread enters its next. */
typedef struct cause cause_finder(const struct member *member, const struct omp_call *call);

struct omp_call {
    uint16_t id; /* Zero for none. */
    bool is_event;
    bool is_resumed; /* After a task. */
    struct site *site;
    uint64_t enter_ticks;
    uint64_t phase_ticks;      /* When the phase began that a barrier ends. Else zero. */
    struct hand_over *arrival; /* Where a barrier's entry is shown to the team, under `key`. */
    const struct seat *seat;
    uint64_t key;
    cause_finder *find_cause; /* It may be NULL. */
    struct cause cause;
};

/* How a worker's closing barrier has ended, which it learns only when its next share begins. */
struct join {
    uint64_t exit_ticks; /* Zero if it has not. */
    struct cause cause;
};

struct held_lock {
    uint64_t key;
    struct site *site;
};

/* It belongs to its recorder, and like that is never freed. */
struct member {
    struct sync_source source;
    struct recorder *recorder;
    uint32_t thread;
    uint32_t flags;                 /* FLAG_IN_TEAM and FLAG_HOLDING. */
    uint64_t long_ticks;            /* For its innermost team. */
    uint64_t exit_ticks;            /* Of its latest call. */
    struct omp_call *call, *latest; /* The one in progress, and the one before it. */
    struct omp_call calls[2];       /* They take turns as those two. */
    struct site *enclosing;         /* Of the region or task that it works in. */
    uint64_t excluded_ticks;        /* So far in calls and in tasks that have ended. */
    struct array tasks;             /* Those that it has begun and not ended. See tasks.c. */
    struct team *teams;             /* Those that it leads, the outermost first. */
    uint32_t lock_count;
    struct held_lock locks[MAX_HELD_LOCKS];
    struct sites sites;
    struct hand_overs hand_overs;

    /* The rest is for workers.c. */
    struct member *next_worker;
    struct seat *lease; /* While it is not at work, the seat that it has left. */
    const void *tenant; /* Stands for the system's thread that has used it last. */
    struct join join;   /* The latest of a long region, as its leader has told it. */
};

/* The member that the calling thread is, while it works in a recorded team. */
extern THREAD_LOCAL struct member *this_member;

/* The same, or NULL if a call that begins now is not to be recorded. */
HOT struct member *member_at_work(void)
{
    struct member *member = this_member;
    return member && LIKELY(!this_thread.sync_call) && LIKELY(!this_thread.frame) &&
                   LIKELY(is_recording())
               ? member
               : NULL;
}

/* The same, at the end of a share or a task. An MPI call that seems to be in progress then has been
 * left by a jump or an exception. */
HOT struct member *member_after_work(void)
{
    struct member *member = LIKELY(is_recording()) ? this_member : NULL;
    if (member && UNLIKELY(this_thread.frame))
        reentry_filter_abandon();
    return member;
}

/* The calling thread's member if it is in this call, else NULL. */
HOT struct member *member_in(enum thread_call call)
{
    return LIKELY(this_thread.sync_call == call) && LIKELY(is_recording()) ? this_member : NULL;
}

/* The member of the calling thread's recorder, made on first use. NULL if there is to be none. */
struct member *member_attach(void);

/* The `report` of its struct sync_source. After the join, the member has been idle. */
uint64_t member_report(const struct member *member, struct join join, uint64_t ticks,
                       struct buffer *totals);

/* The slow halves of the functions below. */
void member_find_cause(struct member *member);
void member_add_span(struct member *member, enum thread_call call, const struct site *site,
                     uint64_t enter_ticks, uint64_t exit_ticks);

HOT uint64_t unpaused_between(uint64_t from_ticks, uint64_t to_ticks)
{
    if (LIKELY(!SHOWN(own_pauses.count)))
        return to_ticks - from_ticks;
    const uint64_t from = unpaused_ticks(&own_pauses, from_ticks);
    const uint64_t to = unpaused_ticks(&own_pauses, to_ticks);
    return to - MIN(from, to);
}

HOT bool counts_as_call(uint64_t enter_ticks, uint64_t exit_ticks)
{
    return LIKELY(!SHOWN(own_pauses.count)) || !pause_around(&own_pauses, enter_ticks, exit_ticks);
}

HOT void sums_add(struct sums *sums, uint64_t calls, uint64_t ticks, uint64_t work_ticks)
{
    SHOW(sums->calls, sums->calls + calls);
    SHOW(sums->ticks, sums->ticks + ticks);
    SHOW(sums->work_ticks, sums->work_ticks + work_ticks);
}

/* The clock, but never earlier than the member's latest call, which another core may have timed. */
HOT uint64_t member_now(const struct member *member)
{
    const uint64_t now = clock_ticks();
    return MAX(now, member->exit_ticks);
}

HOT struct site *member_site(struct member *member, uint64_t return_address)
{
    return sites_find(&member->sites, return_address, member->enclosing);
}

/* Makes events of the calls so far, if it is certain by now that the latest is not to be folded. */
HOT bool member_catch_up(struct member *member, uint64_t now, bool is_event)
{
    is_event |= now - member->exit_ticks >= member->long_ticks;
    if (UNLIKELY(is_event || member->latest->is_event) && member->recorder->series_events)
        recorder_end_series(member->recorder, NULL);
    return is_event;
}

/* This moment as a cause, once the member has caught up with it. */
HOT struct cause member_cause(const struct member *member, uint64_t now)
{
    const struct recorder *recorder = member->recorder;
    return (struct cause){now, recorder_next_event(recorder) - recorder->series_events};
}

/* The time must not be earlier than the member's `exit_ticks`. */
HOT void member_enter(struct member *member, struct omp_call call, uint64_t now)
{
    SHOW(this_thread.sync_call, call.id);
    call.enter_ticks = now;
    call.is_event = member_catch_up(member, now, call.is_event);
    *member->call = call;
    if (call.arrival)
        hand_over_show(call.arrival, call.key, member_cause(member, now));
}

/* The call in progress has turned out to be none. */
HOT void member_withdraw(struct member *member)
{
    SHOW(member->call->id, 0);
    SHOW(this_thread.sync_call, 0);
}

HOT void fold_latest(struct recorder *recorder)
{
    struct held_event *fold = &recorder->slot->series.fold;
    const struct held_event *latest = &recorder->slot->series.latest;
    const uint64_t ticks = latest->exit_ticks - latest->enter_ticks;
    if (UNLIKELY(!fold->call)) {
        *fold = (struct held_event){latest->call, latest->site, .enter_ticks = latest->enter_ticks};
        SHOW(recorder->series_events, 2);
    }
    uint64_t *values = fold->values;
    if (fold->flags & FLAG_IN_TEAM)
        SHOW(values[SYNC_FOLD_TEAM_TICKS],
             values[SYNC_FOLD_TEAM_TICKS] + latest->enter_ticks - fold->exit_ticks);
    SHOW(fold->exit_ticks, latest->exit_ticks);
    SHOW(fold->flags, latest->flags | FLAG_VALUES);
    SHOW(values[SYNC_FOLD_CALLS], values[SYNC_FOLD_CALLS] + 1);
    SHOW(values[SYNC_FOLD_TICKS], values[SYNC_FOLD_TICKS] + ticks);
}

/* Ends the call in progress. It gets the member's flags, and these. */
HOT void member_leave(struct member *member, uint64_t now, uint32_t flags)
{
    struct recorder *recorder = member->recorder;
    struct sync_series *series = &recorder->slot->series;
    struct omp_call *call = member->call;
    const uint64_t enter_ticks = call->enter_ticks;
    now = MAX(now, enter_ticks);
    const uint64_t ticks = unpaused_between(enter_ticks, now);
    sums_add(site_sums(call->site, call->id), !call->is_resumed && counts_as_call(enter_ticks, now),
             ticks, unpaused_between(member->exit_ticks, enter_ticks));
    member->excluded_ticks += ticks;
    member->exit_ticks = now;

    bool is_event = call->is_event || now - enter_ticks >= member->long_ticks;
    if (LIKELY(recorder->series_events)) {
        fold_latest(recorder);
        is_event |= now - series->fold.enter_ticks >= MAX_SYNC_FOLD_LENGTH * member->long_ticks;
    } else {
        recorder_open_series(recorder);
        SHOW(recorder->series_events, 1);
    }
    SHOW(series->latest.site, call->site->code_address);
    SHOW(series->latest.flags, member->flags | flags);
    SHOW(series->latest.enter_ticks, enter_ticks);
    SHOW(series->latest.exit_ticks, now);
    SHOW(series->latest.call, call->id);
    SHOW(member->latest->id, 0);
    SHOW(member->call, member->latest);
    member->latest = call;
    call->is_event = is_event;
    if (UNLIKELY(is_event))
        member_find_cause(member);
    SHOW(this_thread.sync_call, 0);
}

/* Of a share or a task that has just ended. */
HOT void member_span(struct member *member, enum thread_call call, const struct site *site,
                     uint64_t enter_ticks, uint64_t exit_ticks)
{
    if (UNLIKELY(exit_ticks - enter_ticks >= member->long_ticks))
        member_add_span(member, call, site, enter_ticks, exit_ticks);
}
