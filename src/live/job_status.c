#include "live/job_status.h"

#include "live/hang.h"
#include "live/recent.h"

#define LASTING_SYNC_NS (100 * NS_PER_MS)

static rank_list list_of(const struct array *ranks, struct arena *arena)
{
    rank_list list;
    LIST_OPEN(list);
    ARRAY_EACH (const uint32_t, rank, ranks)
        LIST_ADD(arena, list, *rank);
    return list;
}

static struct deadlock_summary deadlock_of(const struct deadlock *deadlock, struct arena *arena)
{
    if (!deadlock->ranks.count)
        return (struct deadlock_summary){0};
    return (struct deadlock_summary){true, list_of(&deadlock->ranks, arena),
                                     list_of(&deadlock->blocked, arena),
                                     list_of(&deadlock->chain, arena)};
}

static struct deadlock_summary suspicion_of(const struct hang *hang, struct arena *arena)
{
    struct deadlock_summary suspicion = deadlock_of(&hang->suspected, arena);
    if (!suspicion.known)
        return suspicion;
    LIST_OPEN(suspicion.unless);
    if (hang->unless_polling)
        LIST_ADD(arena, suspicion.unless, "polling");
    if (hang->unless_threads)
        LIST_ADD(arena, suspicion.unless, "threads");
    return suspicion;
}

static const char *communicator_name(const struct rank *rank, uint64_t identity,
                                     struct arena *arena)
{
    const struct communicator_record *record = table_find(&rank->communicators, &identity);
    if (!record)
        return NULL;
    if (*record->name)
        return arena_text(arena, record->name);
    return pool_format(&arena->texts, "(%s)", *record->made_by ? record->made_by : "unnamed");
}

static struct awaited_summary
awaited_of(const struct rank *rank, const struct open_operation *operation, struct arena *arena)
{
    const struct request_record *record = &operation->record;
    const char *kind = record->kind == EVENT_SEND ? "send" : "receive";
    return (struct awaited_summary){
        record->kind == EVENT_COLLECTIVE ? "collective" : kind,
        communicator_name(rank, record->communicator, arena), record->peer, record->tag,
        truth_if(operation->prospect != PROSPECT_UNKNOWN, operation->prospect == PROSPECT_MATCHED)};
}

static const char *state_of(const struct watched *watched, const struct current_record *current)
{
    if (watched->heartbeat.flags & HEARTBEAT_EXITING && current->returned)
        return "exited";
    if (current->polling)
        return "polling";
    return current->returned ? "after" : "inside";
}

static void describe_thread(struct thread_summary *thread, const struct watched *watched,
                            const struct current_record *current, struct symbols *symbols,
                            struct arena *arena)
{
    struct symbol symbol;
    symbols_find(symbols, &watched->rank, code_address_of_call(current->site, current->call), 0,
                 &symbol);
    thread->thread = (int64_t)current->thread;
    thread->state = state_of(watched, current);
    thread->site.call = arena_text(arena, rank_call(&watched->rank, current->call)->name);
    thread->site.code = code_place_of(arena, symbol.function, symbol.file, symbol.line);
    thread->peer = current->peer;
    thread->tag = current->tag;
    thread->time_s = SECONDS(watched_ns_since(watched, current->since_ticks));
}

/* A thread passes through a great many such calls, so one is told of only once it has lasted. NULL
 * for any other, and if the thread has called MPI since. */
static const struct sync_current_record *lasting_sync(const struct watched *watched,
                                                      uint64_t thread)
{
    const struct sync_current_record *sync = table_find(&watched->syncs, &thread);
    const struct current_record *current = table_find(&watched->threads, &thread);
    return sync && watched_ns_since(watched, sync->enter_ticks) >= LASTING_SYNC_NS &&
                   !(watched->heartbeat.flags & (HEARTBEAT_ENDED | HEARTBEAT_EXITING)) &&
                   (!current || current->enter_ticks <= sync->enter_ticks)
               ? sync
               : NULL;
}

static void add_syncs(struct live_summary *live, const struct watched *watched,
                      struct thread_summary thread, struct symbols *symbols, struct arena *arena)
{
    LIST_OPEN(thread.awaits);
    TABLE_EACH (const struct sync_current_record, sync, &watched->syncs) {
        if (!lasting_sync(watched, sync->thread))
            continue;
        describe_thread(&thread, watched,
                        &(struct current_record){sync->thread, sync->call, sync->site, 0, PEER_NONE,
                                                 TAG_NONE, .since_ticks = sync->enter_ticks},
                        symbols, arena);
        if (!sync->site)
            thread.site.code = (struct code_place){.line = NO_COUNT};
        LIST_ADD(arena, live->threads, thread);
    }
}

/* A row for each thread, and one for the rank if it has ended or has no thread to tell of. */
static void add_rank(struct live_summary *live, const struct accounts *accounts, uint32_t number,
                     struct symbols *symbols, struct arena *arena)
{
    const struct watch *watch = accounts->watch;
    const struct watched *watched = &watch->ranks[number];
    const bool ended = watched_has_ended(watched);
    const double behind_ns = (double)watch->newest_real_ns - (double)watched->anchor.real_ns;
    const bool silent = watched->heard && !ended && behind_ns > (double)watch->silent_after_ns;
    const struct thread_summary rank = {
        .rank = number,
        .thread = NO_COUNT,
        .state = ended            ? "finalized"
                 : watched->heard ? "started"
                                  : "unknown",
        .site = {ended ? "MPI_Finalize" : NULL, {.line = NO_COUNT}},
        .peer = PEER_NONE,
        .tag = TAG_NONE,
        .time_s = number_if(ended, SECONDS(MAX(behind_ns, 0))),
        .silent_s = number_if(silent, SECONDS(behind_ns)),
        .mpi_share = recent_mpi_share(watched),
    };
    if (ended || (!watched->threads.entries.count && !lasting_sync(watched, 0)))
        LIST_ADD(arena, live->threads, rank);
    TABLE_EACH (const struct current_record, current, &watched->threads) {
        if (lasting_sync(watched, current->thread))
            continue;
        struct thread_summary thread = rank;
        describe_thread(&thread, watched, current, symbols, arena);
        LIST_OPEN(thread.awaits);
        ARRAY_EACH (const struct open_operation, operation, &accounts->ranks[number].operations)
            if (operation->record.awaited_by == current->thread + 1 &&
                (!watched->moved || current->heartbeats || is_current_call(&operation->record)))
                LIST_ADD(arena, thread.awaits, awaited_of(&watched->rank, operation, arena));
        LIST_ADD(arena, live->threads, thread);
    }
    add_syncs(live, watched, rank, symbols, arena);
}

static double waited_s(const void *meeting)
{
    return ((const struct meeting_summary *)meeting)->time_s;
}

static void add_meetings(struct live_summary *live, const struct accounts *accounts,
                         struct arena *arena)
{
    LIST_OPEN(live->collectives);
    TABLE_EACH (const struct meeting, meeting, &accounts->meetings) {
        const uint32_t *first = meeting->waiting.items;
        if (!meeting->longest_ns || !first || (!meeting->absent.count && !meeting->differing.count))
            continue;
        const struct rank *rank = &accounts->watch->ranks[*first].rank;
        LIST_ADD(arena, live->collectives,
                 {arena_text(arena, meeting->call->name),
                  communicator_name(rank, meeting->communicator, arena), (int64_t)meeting->ordinal,
                  SECONDS(meeting->longest_ns), list_of(&meeting->waiting, arena),
                  list_of(&meeting->absent, arena), list_of(&meeting->differing, arena)});
    }
    LIST_SORT(arena, live->collectives, waited_s);
}

void job_status_of_watch(const struct watch *watch, struct symbols *symbols,
                         struct run_summary *summary, struct arena *arena)
{
    struct hang hang;
    hang_find(&hang, watch);
    summary->deadlock = deadlock_of(&hang.proven, arena);
    struct live_summary *live = &summary->live;
    *live = (struct live_summary){true, .suspected_deadlock = suspicion_of(&hang, arena)};
    LIST_OPEN(live->threads);
    for (uint32_t rank = 0; hang.accounts.ranks && rank < watch->run.ranks; rank++)
        add_rank(live, &hang.accounts, rank, symbols, arena);
    add_meetings(live, &hang.accounts, arena);
    recent_describe(watch, symbols, live, arena);
    hang_free(&hang);
}

void job_status_of_run(const struct run *run, struct symbols *symbols, struct run_summary *summary,
                       struct arena *arena)
{
    struct watch watch;
    if (watch_open(&watch, run, &(struct error){0}) == 0) {
        watch_refresh(&watch, true);
        job_status_of_watch(&watch, symbols, summary, arena);
    }
    watch_close(&watch);
}
