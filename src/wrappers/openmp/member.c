#include "wrappers/openmp/member.h"

#include <stdlib.h>

#include "core/record/cost.h"
#include "core/record/threads.h"

#define TOTALS TABLE_OF(struct sync_total, 3)

THREAD_LOCAL struct member *this_member;

static uint64_t wait_of(const struct held_event *held)
{
    const uint64_t cause_ticks = held->exit_ticks - held->values[SYNC_CAUSE_TICKS];
    return held->flags & FLAG_VALUES && cause_ticks > held->enter_ticks
               ? unpaused_between(held->enter_ticks, cause_ticks)
               : 0;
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
    SHOW(held->values[SYNC_CAUSE_EVENT], call->cause.event);
    SHOW(held->values[SYNC_CAUSE_TICKS],
         held->exit_ticks - MIN(call->cause.ticks, held->exit_ticks));
    SHOW(held->values[SYNC_PHASE_TICKS],
         call->phase_ticks ? call->enter_ticks - call->phase_ticks : 0);
    PUBLISH(held->flags, held->flags | FLAG_VALUES);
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

static void add_open_call(struct table *totals, const struct sync_current_record *call,
                          uint64_t ticks)
{
    ticks = MAX(ticks, call->enter_ticks);
    if (counts_as_call(call->enter_ticks, ticks))
        table_add_sums(totals, &(struct sync_total){call->thread, call->call, call->site, 1,
                                                    unpaused_between(call->enter_ticks, ticks)});
}

void member_report(const struct member *member, uint64_t idle_ticks, uint64_t ticks,
                   struct buffer *totals, struct buffer *current)
{
    SCOPED(table) sums = TOTALS;
    sites_gather(&member->sites, member->thread, &sums);
    const struct omp_call *open = SHOWN(member->call);
    const struct site *site = SHOWN(open->site);
    struct sync_current_record call = {member->thread, SHOWN(open->id),
                                       site ? site->code_address : 0, SHOWN(open->enter_ticks)};
    if (call.call && idle_ticks) {
        add_open_call(&sums, &call, idle_ticks);
        call = (struct sync_current_record){member->thread, CALL_OMP_IDLE, 0, idle_ticks};
    }
    if (call.call)
        add_open_call(&sums, &call, ticks);
    if (call.call && current)
        record_write(current, &sync_current_layout, &call);
    record_write_all(totals, &sync_total_layout, &sums.entries);
}

void member_finish(const struct member *member)
{
    SCOPED(table) sums = TOTALS;
    sites_gather(&member->sites, member->thread, &sums);
    uint64_t steps = 0;
    TABLE_EACH (const struct sync_total, total, &sums)
        steps += total->call == CALL_OMP_PARALLEL ? 0 : total->calls;
    cost_note(COST_SYNC_STEPS, steps);
}

static void report(struct sync_source *source, uint64_t ticks, struct buffer *totals,
                   struct buffer *current)
{
    member_report((struct member *)source, 0, ticks, totals, current);
}

static void finish(struct sync_source *source, uint64_t end_ticks)
{
    (void)end_ticks;
    member_finish((struct member *)source);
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
    OWN_ARITHMETIC;
    struct member *member = aligned_alloc(_Alignof(struct member), sizeof *member);
    if (!member)
        return NULL;
    *member = (struct member){{restart, settle, finish, report}, recorder};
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
