#include "wrappers/openmp/member.h"

#include <stdlib.h>

#include "core/record/threads.h"

THREAD_LOCAL struct member *this_member;

static uint64_t wait_of(const struct held_event *held)
{
    const uint64_t cause_ticks = held->exit_ticks - held->values[SYNC_CAUSE_TICKS];
    return held->flags & FLAG_VALUES && cause_ticks > held->enter_ticks
               ? unpaused_between(held->enter_ticks, cause_ticks)
               : 0;
}

static void give_cause(struct held_event *held, struct cause cause, uint64_t phase_ticks)
{
    SHOW(held->values[SYNC_CAUSE_EVENT], cause.event);
    SHOW(held->values[SYNC_CAUSE_TICKS], held->exit_ticks - MIN(cause.ticks, held->exit_ticks));
    SHOW(held->values[SYNC_PHASE_TICKS], phase_ticks ? held->enter_ticks - phase_ticks : 0);
    PUBLISH(held->flags, held->flags | FLAG_VALUES);
}

/* It may be asked again, and find a later cause. */
void member_find_cause(struct member *member)
{
    struct omp_call *call = member->latest;
    struct held_event *held = &member->recorder->slot->series.latest;
    if (call->find_cause && call->cause.ticks < held->exit_ticks) {
        const struct cause found = call->find_cause(member, call);
        call->cause = found.ticks > call->cause.ticks ? found : call->cause;
    }
    if (!call->cause.ticks)
        return;
    struct sums *sums = site_sums(call->site, call->id);
    const uint64_t other_ticks = sums->wait_ticks - MIN(wait_of(held), sums->wait_ticks);
    give_cause(held, call->cause, call->phase_ticks);
    SHOW(sums->wait_ticks, other_ticks + wait_of(held));
}

/* LLVM's runtime tells of a release only after the next thread may have gone on. So a call that had
 * not found what it waited for looks once more. */
static void settle(struct sync_source *source)
{
    struct member *member = (struct member *)source;
    if (!member->latest->is_event || member->latest->cause.ticks < member->latest->enter_ticks)
        member_find_cause(member);
    member->latest->is_event = false;
}

void member_add_span(struct member *member, enum thread_call call, const struct site *site,
                     uint64_t enter_ticks, uint64_t exit_ticks)
{
    recorder_end_series(member->recorder,
                        &(struct held_event){call, site->code_address, 0, enter_ticks, exit_ticks});
}

/* `total` has what the event does not tell. */
static void show_open_call(struct held_event *place, struct held_event open,
                           struct sync_total total, struct table *totals)
{
    open.exit_ticks = MAX(open.exit_ticks, open.enter_ticks);
    *place = open;
    total.call = open.call;
    total.site = open.site;
    total.ticks = unpaused_between(open.enter_ticks, open.exit_ticks);
    total.wait_ticks = wait_of(&open);
    if (open.call && counts_as_call(open.enter_ticks, open.exit_ticks))
        table_add_sums(totals, &total);
}

uint64_t member_report(const struct member *member, struct join join, uint64_t ticks,
                       struct buffer *totals)
{
    SCOPED(table) sums = TABLE_OF(struct sync_total, 3);
    sites_gather(&member->sites, member->thread, &sums);
    const struct omp_call *call = SHOWN(member->call);
    const struct site *site = SHOWN(call->site);
    struct held_event open = {SHOWN(call->id), site ? site->code_address : 0, SHOWN(member->flags),
                              SHOWN(call->enter_ticks), ticks};
    struct held_event idle = {0};
    if (open.call && join.exit_ticks) {
        open.exit_ticks = join.exit_ticks;
        open.flags = 0;
        if (join.cause.ticks)
            give_cause(&open, join.cause, SHOWN(call->phase_ticks));
        idle = (struct held_event){CALL_OMP_IDLE, 0, 0, join.exit_ticks, ticks};
    }
    struct held_event *places = member->recorder->slot->open_calls;
    const uint64_t work_ticks =
        unpaused_between(MIN(SHOWN(member->exit_ticks), open.enter_ticks), open.enter_ticks);
    show_open_call(&places[0], open,
                   (struct sync_total){member->thread, .calls = !SHOWN(call->is_resumed),
                                       .work_ticks = work_ticks},
                   &sums);
    show_open_call(&places[1], idle, (struct sync_total){member->thread, .calls = 1}, &sums);
    record_write_all(totals, &sync_total_layout, &sums.entries);
    uint64_t steps = 0;
    TABLE_EACH (const struct sync_total, total, &sums)
        steps += total->call == CALL_OMP_PARALLEL ? 0 : total->calls;
    return steps;
}

static uint64_t report(struct sync_source *source, uint64_t ticks, struct buffer *totals)
{
    return member_report((struct member *)source, (struct join){0}, ticks, totals);
}

static void restart(struct sync_source *source)
{
    struct member *member = (struct member *)source;
    member->thread = event_thread(member->recorder->slot->chunk.first_event);
    member->flags = member->lock_count = 0;
    member->long_ticks = clock_ticks_in((int64_t)long_sync_ns(0));
    member->exit_ticks = MAX(threads_recorded_from_ticks, member->recorder->start_ticks);
    memset(member->calls, 0, sizeof member->calls);
    member->call = &member->calls[0];
    member->latest = &member->calls[1];
    member->enclosing = &member->sites.unknown;
    member->tasks.count = 0;
    sites_clear(&member->sites);
}

static struct member *create(struct recorder *recorder)
{
    SHIELD;
    struct member *member = aligned_alloc(_Alignof(struct member), sizeof *member);
    if (!member)
        return NULL;
    *member = (struct member){{restart, settle, report}, recorder};
    restart(&member->source);
    hand_overs_enlist(&member->hand_overs);
    PUBLISH(recorder->sync_source, &member->source);
    return member;
}

struct member *member_attach(void)
{
    struct recorder *recorder = this_thread.recorder ? this_thread.recorder : threads_attach();
    if (!recorder)
        return NULL;
    return recorder->sync_source ? (struct member *)recorder->sync_source : create(recorder);
}
