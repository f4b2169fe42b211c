#include "output/export/otf2/thread_teams.h"

#include "output/export/timeline/threads.h"

#define MAX_TIES (1U << 20)    /* Of one rank. */
#define MAX_MEMBERS (1U << 20) /* So that they fit OTF2's largest chunk. */
#define NO_REGION UINT64_MAX

struct team {
    enum team_kind kind;
    size_t first, count; /* In `locations`. */
};

/* An event that belongs with those of other threads. */
struct thread_tie {
    uint64_t event;
    uint64_t subject; /* The event of a region's fork, or the id of a plain thread's start. */
    enum thread_call call;
};

/* How many of a subject's parts were found: a region's shares, or a thread's start and end. */
struct parts {
    uint64_t subject, count;
};

struct search {
    struct thread_teams *teams;
    struct thread_tie begin; /* Of the share that the thread is in. */
};

static const OTF2_Paradigm paradigms[TEAM_KINDS] = {OTF2_PARADIGM_OPENMP, OTF2_PARADIGM_PTHREAD};

void thread_teams_open(struct thread_teams *teams, struct export *export,
                       struct definitions *definitions, OTF2_CommRef first_communicator)
{
    *teams = (struct thread_teams){export,
                                   definitions,
                                   first_communicator,
                                   ARRAY_OF(struct team),
                                   {ARRAY_OF(uint64_t), ARRAY_OF(uint64_t)},
                                   .ties = TABLE_OF(struct thread_tie, 1),
                                   TABLE_OF(struct parts, 1)};
}

static void add_part(struct thread_teams *teams, struct thread_tie first, struct thread_tie second)
{
    if (teams->ties.entries.count >= MAX_TIES)
        return;
    table_put(&teams->ties, &first);
    table_put(&teams->ties, &second);
    table_add_sums(&teams->parts, &(struct parts){first.subject, 1});
}

static void add_plain_call(struct thread_teams *teams, const struct event *event)
{
    const enum thread_call call = event->signature->call;
    const uint64_t cause = event_value(event, SYNC_CAUSE_EVENT);
    const struct thread_tie own = {event->id, event_id(event_thread(event->id), 0), call};
    if (call == CALL_THREAD_START && event->value_count)
        add_part(teams, own, (struct thread_tie){cause, own.subject, CALL_THREAD_CREATE});
    else if (call == CALL_THREAD_END && table_find(&teams->ties, &own.subject))
        add_part(teams, own, own);
    else if (call == CALL_THREAD_JOIN && event->value_count && teams->ties.entries.count < MAX_TIES)
        table_put(&teams->ties,
                  &(struct thread_tie){event->id, event_id(event_thread(cause), 0), call});
}

/* A fold may hide the end of one share and the beginning of another. */
static void add_event(void *context, const struct event *event)
{
    struct search *search = context;
    const struct signature *signature = event->signature;
    const enum thread_call call = signature->call;
    struct thread_tie *begin = &search->begin;
    if (signature->kind == EVENT_SYNC_FOLD)
        begin->subject = NO_REGION;
    if (signature->kind != EVENT_SYNC)
        return;
    if (paradigm_of(signature) == PARADIGM_THREAD) {
        add_plain_call(search->teams, event);
    } else if (call == CALL_OMP_FORK) {
        *begin = (struct thread_tie){event->id, event->id, call};
    } else if (call == CALL_OMP_IDLE) {
        *begin = (struct thread_tie){
            event->id, event->value_count ? event->values[SYNC_CAUSE_EVENT] : NO_REGION, call};
    } else if (call == CALL_OMP_JOIN && !(signature->flags & FLAG_UNTIL_TASK)) {
        if (begin->subject != NO_REGION)
            add_part(search->teams, *begin, (struct thread_tie){event->id, begin->subject, call});
        begin->subject = NO_REGION;
    }
}

static bool go_on(void *search)
{
    return worker_may_go_on(&((struct search *)search)->teams->export->reading.worker);
}

static void add_team(struct thread_teams *teams, enum team_kind kind, uint32_t number)
{
    struct array *locations = &teams->locations[kind];
    struct team team = {kind, locations->count};
    TABLE_EACH (const struct thread_facts, thread, &teams->rank->threads)
        if (thread_has_slices(thread) && (kind == TEAM_PLAIN || thread->in_team))
            team.count += array_push(locations, &(uint64_t){thread->thread << 32 | number}) != NULL;
    teams->communicators[kind] = teams->first_communicator + (OTF2_CommRef)teams->teams.count;
    array_push(&teams->teams, &team);
}

void thread_teams_enter_rank(struct thread_teams *teams, const struct rank *rank, uint32_t number)
{
    const struct reading *reading = &teams->export->reading;
    teams->rank = rank;
    table_free(&teams->ties);
    table_free(&teams->parts);
    if (!window_is_whole(reading->window) || !window_is_whole(reading->kept) ||
        rank_has_gaps(rank) || is_thinned(&rank->thinning) ||
        teams->locations[TEAM_OPENMP].count + teams->locations[TEAM_PLAIN].count +
                2 * rank->threads.entries.count >
            MAX_MEMBERS)
        return;
    TABLE_EACH (const struct thread_facts, thread, &rank->threads)
        if (thread->total.syncs)
            thread_walk_events(reading->run, rank, thread,
                               &(struct walker){add_event, go_on,
                                                &(struct search){teams, {.subject = NO_REGION}}});
    bool is_used[TEAM_KINDS] = {false};
    TABLE_EACH (const struct thread_tie, tie, &teams->ties)
        is_used[tie->call >= CALL_THREAD_CREATE ? TEAM_PLAIN : TEAM_OPENMP] = true;
    for (enum team_kind kind = 0; kind < TEAM_KINDS; kind++)
        if (is_used[kind])
            add_team(teams, kind, number);
}

/* NULL unless all that belongs with the event is there. */
static const struct thread_tie *whole_tie(const struct thread_teams *teams, uint64_t event)
{
    const struct thread_tie *tie = table_find(&teams->ties, &event);
    const struct parts *parts = tie ? table_find(&teams->parts, &tie->subject) : NULL;
    return parts && parts->count == (tie->call >= CALL_THREAD_CREATE ? 2 : teams->rank->team_size)
               ? tie
               : NULL;
}

void thread_teams_before_call(const struct thread_teams *teams, OTF2_EvtWriter *writer,
                              uint64_t event, OTF2_TimeStamp time)
{
    const struct thread_tie *tie = whole_tie(teams, event);
    if (tie && tie->call == CALL_OMP_FORK)
        OTF2_EvtWriter_ThreadFork(writer, NULL, time, OTF2_PARADIGM_OPENMP,
                                  (uint32_t)teams->rank->team_size);
    else if (tie && tie->call == CALL_THREAD_START)
        OTF2_EvtWriter_ThreadBegin(writer, NULL, time, teams->communicators[TEAM_PLAIN],
                                   event_thread(tie->subject));
}

void thread_teams_after_call(const struct thread_teams *teams, OTF2_EvtWriter *writer,
                             uint64_t event, OTF2_TimeStamp time)
{
    const struct thread_tie *tie = whole_tie(teams, event);
    const OTF2_CommRef team = teams->communicators[TEAM_OPENMP];
    const OTF2_CommRef plain = teams->communicators[TEAM_PLAIN];
    switch (tie ? tie->call : BEFORE_THREAD_CALLS) {
    case CALL_OMP_FORK:
    case CALL_OMP_IDLE:
        OTF2_EvtWriter_ThreadTeamBegin(writer, NULL, time, team);
        break;
    case CALL_OMP_JOIN:
        OTF2_EvtWriter_ThreadTeamEnd(writer, NULL, time, team);
        if (event_thread(event) == event_thread(tie->subject))
            OTF2_EvtWriter_ThreadJoin(writer, NULL, time, OTF2_PARADIGM_OPENMP);
        break;
    case CALL_THREAD_CREATE:
        OTF2_EvtWriter_ThreadCreate(writer, NULL, time, plain, event_thread(tie->subject));
        break;
    case CALL_THREAD_END:
        OTF2_EvtWriter_ThreadEnd(writer, NULL, time, plain, event_thread(tie->subject));
        break;
    case CALL_THREAD_JOIN:
        OTF2_EvtWriter_ThreadWait(writer, NULL, time, plain, event_thread(tie->subject));
        break;
    default:
        break;
    }
}

static void write_team(const struct thread_teams *teams, size_t index, OTF2_GroupRef group)
{
    const struct team *team = array_at(&teams->teams, index);
    OTF2_GlobalDefWriter *writer = teams->definitions->writer;
    const OTF2_StringRef name = define_string(
        teams->definitions, team->kind == TEAM_OPENMP ? "OpenMP team" : "Thread contingent");
    SCOPED(array) members = ARRAY_OF(uint64_t);
    for (uint64_t member = team->first; member < team->first + team->count; member++)
        array_push(&members, &member);
    OTF2_GlobalDefWriter_WriteGroup(writer, group, name, OTF2_GROUP_TYPE_COMM_GROUP,
                                    paradigms[team->kind], OTF2_GROUP_FLAG_NONE,
                                    (uint32_t)members.count, members.items);
    OTF2_GlobalDefWriter_WriteComm(writer, teams->first_communicator + (OTF2_CommRef)index, name,
                                   group, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
}

void thread_teams_close(struct thread_teams *teams, OTF2_GroupRef first_group)
{
    OTF2_GroupRef group = first_group;
    for (enum team_kind kind = 0; kind < TEAM_KINDS; kind++) {
        struct array *locations = &teams->locations[kind];
        if (locations->count)
            OTF2_GlobalDefWriter_WriteGroup(
                teams->definitions->writer, group++, define_string(teams->definitions, ""),
                OTF2_GROUP_TYPE_COMM_LOCATIONS, paradigms[kind], OTF2_GROUP_FLAG_NONE,
                (uint32_t)locations->count, locations->items);
        array_free(locations);
    }
    for (size_t i = 0; i < teams->teams.count; i++)
        write_team(teams, i, group++);
    array_free(&teams->teams);
    table_free(&teams->ties);
    table_free(&teams->parts);
}
