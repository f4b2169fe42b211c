#include "analysis/profile/farm.h"

#include <string.h>

#include "analysis/engine/shares.h"

/* Most ranks are no master, and must not pay for a walk over all their events. */
#define EVENTS_ON_TRIAL 16384
#define EVENTS_PER_TASK 1024

#define MIN_TASKS_PER_WORKER 2
#define MIN_TASKS_PER_SLIP 4
#define LATE_REQUESTS_PER_WORKER 2 /* A worker may hold a second task in reserve. */

/* A worker's latest request. */
struct request {
    uint64_t worker;
    uint64_t number, ticks;
    bool is_answered;
};

struct open_receive {
    uint64_t event;
    bool is_from_any;
};

struct search {
    const struct rank *rank;
    struct farm_row farm;
    uint64_t events;
    uint64_t slips; /* Requests that were not treated as a farm's master treats them. */
    struct table receives;
    bool found_any; /* A probe has chosen the sender of the next receive. */
    uint64_t left_ticks;
    bool is_looking; /* The latest call was a poll. */

    struct table round; /* struct request */
    struct request *latest;
    uint64_t requests, from_ticks, serving_ticks, served_ticks;
    uint64_t skipped_ticks, unseen_ticks; /* Since the farm began, and up to its latest round. */
};

/* A round that a skip cuts short has no tail. */
static void end_round(struct search *search, bool is_cut)
{
    const uint64_t workers = search->round.entries.count;
    if (!search->latest)
        return;
    uint64_t first_done = search->requests;
    uint64_t idle_ticks = 0;
    TABLE_EACH (const struct request, request, &search->round) {
        first_done = MIN(first_done, request->number);
        idle_ticks += search->latest->ticks - request->ticks;
    }
    if (!is_cut && search->requests - first_done > LATE_REQUESTS_PER_WORKER * workers)
        search->slips += search->requests;
    if (workers > 1 && search->requests > workers) {
        struct farm_row *farm = &search->farm;
        farm->workers = MAX(farm->workers, workers);
        farm->from_ticks = farm->from_ticks ? farm->from_ticks : search->from_ticks;
        farm->to_ticks = search->latest->ticks;
        search->unseen_ticks = search->skipped_ticks;
        farm->rounds_ns += rank_ns(search->rank, farm->to_ticks - search->from_ticks);
        farm->serving_ns += rank_ns(search->rank, search->served_ticks);
        farm->tail_ns += is_cut ? 0 : rank_ns(search->rank, idle_ticks / workers);
    }
    table_free(&search->round);
    search->latest = NULL;
}

static void take_request(struct search *search, const struct event *event)
{
    if (!search->latest) {
        search->from_ticks = event->exit_ticks;
        search->requests = search->serving_ticks = 0;
    }
    const uint64_t worker = (uint64_t)event->signature->peer;
    struct request *request = search->latest = table_get(&search->round, &worker);
    if (!request)
        return;
    search->farm.tasks += request->is_answered;
    search->slips += request->number && !request->is_answered;
    search->served_ticks = search->serving_ticks;
    *request = (struct request){worker, ++search->requests, event->exit_ticks};
}

/* MPI_Waitany, MPI_Testsome and the like. */
static bool call_chooses(const struct rank *rank, uint64_t call)
{
    const char *name = rank_call(rank, call)->name;
    return strstr(name, "any") || strstr(name, "some");
}

static void follow_receives(struct search *search, const struct event *event)
{
    const struct signature *signature = event->signature;
    bool is_from_any = search->found_any ||
                       (signature->flags & (FLAG_WILDCARD | FLAG_NAMED_SOURCE)) == FLAG_WILDCARD;
    search->found_any = signature->kind == EVENT_PROBE && is_from_any;
    if (signature->kind == EVENT_POST) {
        table_put(&search->receives, &(struct open_receive){event->id, is_from_any});
    } else if (signature->kind == EVENT_COMPLETE) {
        struct open_receive *receive =
            table_find(&search->receives, &(uint64_t){request_of(signature, event->id)});
        if (!receive)
            return;
        is_from_any = receive->is_from_any || call_chooses(search->rank, signature->call);
        table_remove(&search->receives, receive);
    }
    if (is_from_any && signature->peer >= 0 &&
        (signature->kind == EVENT_RECEIVE || signature->kind == EVENT_COMPLETE))
        take_request(search, event);
}

static void add_event(void *context, const struct event *event)
{
    struct search *search = context;
    const struct signature *signature = event->signature;
    search->events++;
    if (signature->kind == EVENT_SKIP && !(signature->flags & FLAG_PART)) {
        end_round(search, true);
        table_free(&search->receives);
        search->skipped_ticks +=
            search->farm.from_ticks ? event->exit_ticks - event->enter_ticks : 0;
    }
    if (!is_mpi_call(signature))
        return;
    if (!search->is_looking && event->enter_ticks > search->left_ticks)
        search->serving_ticks += event->enter_ticks - search->left_ticks;
    search->left_ticks = MAX(search->left_ticks, event->exit_ticks);
    search->is_looking = signature->kind == EVENT_POLL && signature->flags & FLAG_POLLING;
    if (signature->kind == EVENT_COLLECTIVE)
        end_round(search, false);
    else if (signature->kind >= EVENT_RECEIVE && signature->kind <= EVENT_COMPLETE)
        follow_receives(search, event);
    else if (signature->kind == EVENT_SEND && search->latest)
        search->latest->is_answered |= search->latest->worker == (uint64_t)signature->peer;
}

static bool has_few_slips(const struct search *search)
{
    return search->slips * MIN_TASKS_PER_SLIP <= search->farm.tasks;
}

static bool may_be_master(void *context)
{
    const struct search *search = context;
    const bool has_workers = search->farm.workers || search->round.entries.count > 1;
    return search->events < EVENTS_ON_TRIAL ||
           (has_workers && has_few_slips(search) &&
            search->events / EVENTS_PER_TASK < search->farm.tasks);
}

/* The farm is taken to go on in the skips as it does between them. */
static struct farm_row over_skips(const struct search *search)
{
    struct farm_row farm = search->farm;
    const uint64_t all_ticks = farm.to_ticks - farm.from_ticks;
    const uint64_t seen_ticks = all_ticks - MIN(search->unseen_ticks, all_ticks);
    if (!search->unseen_ticks)
        return farm;
    farm.tasks = share_of(farm.tasks, all_ticks, seen_ticks);
    farm.rounds_ns = share_of(farm.rounds_ns, all_ticks, seen_ticks);
    farm.serving_ns = share_of(farm.serving_ns, all_ticks, seen_ticks);
    return farm;
}

struct farm_row farm_of_rank(const struct run *run, const struct rank *rank)
{
    const struct thread_facts *thread = NULL;
    TABLE_EACH (const struct thread_facts, other, &rank->threads)
        thread = !thread || other->total.calls > thread->total.calls ? other : thread;
    if (run->ranks < 3 || !thread || rank->limited || rank->windowed)
        return (struct farm_row){0};
    struct search search = {rank,
                            {thread->thread},
                            .receives = TABLE_OF(struct open_receive, 1),
                            .round = TABLE_OF(struct request, 1)};
    thread_walk_events(run, rank, thread, &(struct walker){add_event, may_be_master, &search});
    end_round(&search, false);
    table_free(&search.receives);
    table_free(&search.round);
    const bool is_master = search.farm.workers && has_few_slips(&search) &&
                           search.farm.tasks >= MIN_TASKS_PER_WORKER * search.farm.workers;
    return is_master ? over_skips(&search) : (struct farm_row){0};
}
