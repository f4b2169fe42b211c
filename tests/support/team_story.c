#include "support/team_story.h"

#define TASK_SITE 0x7a5c

struct built_team team_begin(struct built_rank *rank, uint32_t size)
{
    struct built_team team = {rank, size, .totals = TABLE_OF(struct sync_total, 3)};
    for (uint32_t thread = 0; thread < size; thread++) {
        team.free_ticks[thread] = START_TICKS;
        if (!thread)
            continue;
        put_record(rank, &team_worker_layout, &(struct team_worker_record){thread});
        put_sample(rank, &(struct sample){thread, START_TICKS, .kind = SAMPLE_START});
    }
    return team;
}

void team_end(struct built_team *team)
{
    const uint64_t end_ticks = team->rank->latest_ticks;
    for (uint32_t thread = 1; thread < team->size; thread++) {
        team_call(team, thread,
                  (struct built_sync){CALL_OMP_IDLE, 0, team->free_ticks[thread], end_ticks});
        put_sample(team->rank, &(struct sample){thread, end_ticks, .kind = SAMPLE_STOP});
    }
    TABLE_EACH (const struct sync_total, total, &team->totals)
        put_record(team->rank, &sync_total_layout, total);
    table_free(&team->totals);
}

uint64_t team_call(struct built_team *team, uint32_t thread, struct built_sync sync)
{
    const enum paradigm paradigm = thread_call_paradigm(sync.call);
    const uint64_t values[SYNC_VALUES] = {
        sync.cause_event, sync.exit_ticks - sync.cause_ticks,
        call_is_barrier(sync.call) ? sync.enter_ticks - team->met_ticks[thread] : 0};
    if (paradigm == PARADIGM_OPENMP)
        table_add_sums(
            &team->totals,
            &(struct sync_total){thread, sync.call, sync.site, !(sync.flags & FLAG_UNTIL_TASK),
                                 sync.exit_ticks - sync.enter_ticks,
                                 MAX(sync.cause_ticks, sync.enter_ticks) - sync.enter_ticks,
                                 sync.enter_ticks - team->free_ticks[thread]});
    team->free_ticks[thread] = sync.exit_ticks;
    return put_event_with(
        &team->rank->threads[thread],
        (struct signature){sync.site, .peer = PEER_NONE, .tag = TAG_NONE, (uint16_t)sync.call,
                           EVENT_SYNC, sync.flags | (uint32_t)paradigm << PARADIGM_SHIFT},
        sync.enter_ticks, sync.exit_ticks, sync.cause_ticks ? values : NULL, SYNC_VALUES);
}

void team_fork(struct built_team *team, uint64_t site, uint64_t ticks)
{
    const uint64_t fork = team_call(
        team, 0, (struct built_sync){CALL_OMP_FORK, site, ticks, ticks, .flags = FLAG_IN_TEAM});
    for (uint32_t thread = 0; thread < team->size; thread++) {
        if (thread)
            team_call(team, thread,
                      (struct built_sync){CALL_OMP_IDLE, site, team->free_ticks[thread], ticks,
                                          ticks, fork, FLAG_IN_TEAM});
        team->met_ticks[thread] = ticks;
    }
}

uint64_t team_barrier(struct built_team *team, enum thread_call call, uint64_t site,
                      const uint64_t *arrival_ticks)
{
    uint32_t last = 0;
    for (uint32_t thread = 1; thread < team->size; thread++)
        last = arrival_ticks[thread] > arrival_ticks[last] ? thread : last;
    const uint64_t ticks = arrival_ticks[last];
    const uint64_t cause = next_event(&team->rank->threads[last]);
    for (uint32_t thread = 0; thread < team->size; thread++) {
        team_call(team, thread,
                  (struct built_sync){call, site, arrival_ticks[thread], ticks, ticks, cause,
                                      call == CALL_OMP_JOIN ? 0 : FLAG_IN_TEAM});
        team->met_ticks[thread] = ticks;
    }
    return ticks;
}

void team_task(struct built_team *team, uint32_t thread, uint64_t site, uint64_t from_ticks,
               uint64_t ticks)
{
    team_call(team, thread,
              (struct built_sync){CALL_OMP_JOIN, site, from_ticks, from_ticks,
                                  .flags = FLAG_IN_TEAM | FLAG_UNTIL_TASK});
    table_add_sums(&team->totals,
                   &(struct sync_total){thread, CALL_OMP_TASK, TASK_SITE, 1, .work_ticks = ticks});
}

void put_samples(struct built_rank *rank, struct sample sample, uint64_t from_ticks, uint64_t ticks)
{
    for (uint64_t done = 0; done < ticks; done += sample.cpu_ns) {
        sample.cpu_ns = MIN(ticks - done, (uint64_t)NS_PER_MS);
        sample.ticks = from_ticks + done + sample.cpu_ns / 2;
        put_sample(rank, &sample);
    }
}
