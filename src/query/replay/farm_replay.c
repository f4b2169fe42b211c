#include "query/replay/farm_replay.h"

#include <math.h>

#include "util/heap.h"

#define NONE SIZE_MAX
#define MAX_ERROR 0.05
#define ROUNDING_NS 1000 /* Of the summary's times. */

/* Of the variance of the tasks' named share: what must lie between workers for the change to belong
 * to a worker, and not to a task. */
#define MIN_SHARE_BETWEEN_WORKERS 0.8
#define MIN_VARIANCE 0.01

struct changed {
    double measured_ns, change_ns;
};

/* With the task that the worker did before it. */
struct request {
    uint64_t worker, round;
    size_t next;   /* The same worker's. */
    bool is_first; /* Of its worker in the round. */
    int64_t given_ns, sent_ns, taken_ns;
    double named_ns;
    struct changed task;
    double receiving_ns;            /* The cost of the call that took it. */
    struct changed answer, serving; /* From taking it until it is answered, and done with. */
};

struct farm_worker {
    uint64_t rank;
    int64_t given_ns;  /* The master's latest send to it, if that came after its latest request. */
    size_t last, next; /* Requests. The second follows the replay, and then the simulation. */
    size_t first;
    double tasks, shares;
};

struct pending_request {
    uint64_t order, worker;
    double ns;
};

static struct request *request_at(const struct farm_replay *farm, size_t index)
{
    return index < farm->requests.count ? array_at(&farm->requests, index) : NULL;
}

static struct farm_worker *worker_of(struct farm_replay *farm, uint64_t rank)
{
    if (!table_find(&farm->workers, &rank))
        table_put(&farm->workers, &(struct farm_worker){rank, INT64_MAX, NONE, NONE, NONE});
    return table_find(&farm->workers, &rank);
}

static void add_request(struct farm_replay *farm, const struct node *node,
                        const struct node_edge *send, uint64_t round)
{
    struct farm_worker *worker = worker_of(farm, send->rank);
    const struct request *before = array_last(&farm->requests);
    if (!worker)
        return;
    const bool goes_on = before && before->round == round;
    if (goes_on && before->worker == send->rank && worker->given_ns == INT64_MAX)
        return; /* It is a further part of the same request. */
    const int64_t given_ns = MIN(worker->given_ns, send->ns);
    const double free_ns =
        goes_on ? (double)before->taken_ns + before->serving.measured_ns : (double)node->enter_ns;
    struct request *previous = request_at(farm, worker->last);
    const struct request request = {
        send->rank,
        round,
        NONE,
        !previous || previous->round != round,
        given_ns,
        send->ns,
        node->exit_ns,
        .task = {(double)(send->ns - given_ns)},
        .receiving_ns = MAX((double)node->exit_ns - MAX(free_ns, (double)send->ns), 0)};
    worker->last = *(previous ? &previous->next : &worker->next) = farm->requests.count;
    worker->given_ns = INT64_MAX;
    array_push(&farm->requests, &request);
}

static void add_send(struct farm_replay *farm, const struct node *node, struct request *served)
{
    struct farm_worker *worker = worker_of(farm, (uint64_t)node->peer);
    if (worker)
        worker->given_ns = node->enter_ns;
    if (!served || node->to_call)
        return;
    served->serving.measured_ns = (double)(node->exit_ns - served->taken_ns);
    if (served->worker == (uint64_t)node->peer)
        served->answer.measured_ns = (double)(node->enter_ns - served->taken_ns);
}

static struct request *served_in(const struct farm_replay *farm, uint64_t round)
{
    struct request *request = array_last(&farm->requests);
    return request && request->round == round ? request : NULL;
}

void farm_replay_open(struct farm_replay *farm, struct shares *shares,
                      const struct farm_summary *summary)
{
    struct analysed *trace = shares->trace;
    const struct analysed_location *master =
        analysed_location_of(trace, (uint64_t)summary->master, (uint64_t)summary->thread);
    *farm = (struct farm_replay){shares, master, ARRAY_OF(struct request),
                                 TABLE_OF(struct farm_worker, 1)};
    if (!master)
        return;
    const int64_t start_ns = seconds_to_ns(summary->start_s) - ROUNDING_NS;
    const int64_t end_ns = seconds_to_ns(summary->end_s) + ROUNDING_NS;
    struct intervals intervals = intervals_of(trace, master, 0);
    const struct interval *interval = &intervals.current;
    for (uint64_t round = 0; intervals_next(&intervals) && interval->exit_ns <= end_ns;) {
        if (served_in(farm, round) && !shares_is_waiting(shares, interval))
            served_in(farm, round)->serving.measured_ns += (double)interval_gap_ns(interval);
        for (uint64_t position = interval->position; position < interval->end; position++) {
            const struct node node = analysed_node(trace, position);
            const struct node_edge *send = node_edge_of(&node, WAIT_LATE_SENDER);
            round += node.kind == EVENT_COLLECTIVE;
            if (node.kind == EVENT_SEND && node.peer >= 0)
                add_send(farm, &node, served_in(farm, round));
            else if (send && !(send->flags & EDGE_TO_PROBE) && node.exit_ns >= start_ns)
                add_request(farm, &node, send, round);
        }
    }
}

void farm_replay_close(struct farm_replay *farm)
{
    array_free(&farm->requests);
    table_free(&farm->workers);
}

static bool master_takes(struct farm_replay *farm, const struct interval *interval,
                         double change_ns)
{
    const struct request *next = NULL;
    while ((next = request_at(farm, farm->served + 1)) && next->taken_ns <= interval->from_ns)
        farm->served++;
    struct request *request = request_at(farm, farm->served);
    if (!next || next->round != request->round || request->taken_ns > interval->from_ns)
        return false;
    request->serving.change_ns += change_ns;
    if ((double)(interval->enter_ns - request->taken_ns) <= request->answer.measured_ns)
        request->answer.change_ns += change_ns;
    return true;
}

static bool worker_takes(struct farm_replay *farm, const struct interval *interval, double named_ns,
                         double change_ns)
{
    struct farm_worker *worker = table_find(&farm->workers, &interval->location->rank);
    struct request *request = NULL;
    while (worker && (request = request_at(farm, worker->next)) &&
           request->sent_ns < interval->enter_ns)
        worker->next = request->next;
    if (!request || interval->enter_ns <= request->given_ns)
        return false;
    request->named_ns += named_ns;
    request->task.change_ns += change_ns;
    return true;
}

bool farm_replay_takes(struct farm_replay *farm, const struct interval *interval, double named_ns,
                       double change_ns)
{
    if (!farm->requests.count ||
        (interval->location != farm->master && !location_is_main(interval->location)))
        return false;
    const bool takes = interval->location == farm->master
                           ? master_takes(farm, interval, change_ns)
                           : worker_takes(farm, interval, named_ns, change_ns);
    farm->named_ns += takes ? named_ns : 0;
    return takes;
}

/* Whether it is the worker that decides if a task runs the changed code, as where some ranks use
 * another kernel. */
static bool belongs_to_workers(struct farm_replay *farm)
{
    double tasks = 0;
    double sum = 0;
    double squares = 0;
    ARRAY_EACH (const struct request, request, &farm->requests) {
        struct farm_worker *worker = table_find(&farm->workers, &request->worker);
        if (request->is_first || request->task.measured_ns <= 0)
            continue;
        const double share = request->named_ns / request->task.measured_ns;
        worker->tasks++;
        worker->shares += share;
        tasks++;
        sum += share;
        squares += share * share;
    }
    double between = -sum * sum / MAX(tasks, 1);
    const double all = squares + between;
    TABLE_EACH (const struct farm_worker, worker, &farm->workers)
        between += worker->shares * worker->shares / MAX(worker->tasks, 1);
    return all > MIN_VARIANCE * tasks && between >= MIN_SHARE_BETWEEN_WORKERS * all;
}

struct simulation {
    struct farm_replay *farm;
    bool by_worker; /* Each worker repeats its own tasks, instead of taking the next of all. */
    double weight;  /* Of the changes: 0 or 1. */
    struct array arrivals;
};

static double length_ns(const struct simulation *simulation, struct changed time)
{
    return time.measured_ns + simulation->weight * time.change_ns;
}

static void arrive(struct simulation *simulation, uint64_t worker, double ns)
{
    const struct pending_request arrival = {order_of_ns(llround(MIN(MAX(ns, 0), (double)MAX_NS))),
                                            worker, ns};
    heap_push(&simulation->arrivals, &arrival, sizeof arrival);
}

/* NULL if the worker was dismissed. */
static const struct request *task_after(const struct farm_replay *farm,
                                        const struct request *request)
{
    const struct request *next = request_at(farm, request->next);
    return next && !next->is_first ? next : NULL;
}

static const struct request *own_task(struct farm_replay *farm, uint64_t rank,
                                      const struct request *otherwise)
{
    struct farm_worker *worker = table_find(&farm->workers, &rank);
    const struct request *task = task_after(farm, request_at(farm, worker->next));
    task = task ? task : task_after(farm, request_at(farm, worker->first));
    if (task)
        worker->next = (size_t)(task - request_at(farm, 0));
    return task ? task : otherwise;
}

/* Returns when the master takes the round's last request. */
static double simulate(struct simulation *simulation, size_t first, size_t end)
{
    struct farm_replay *farm = simulation->farm;
    for (size_t i = first; i < end; i++) {
        const struct request *request = request_at(farm, i);
        struct farm_worker *worker = table_find(&farm->workers, &request->worker);
        if (!request->is_first)
            continue;
        worker->first = worker->next = i;
        arrive(simulation, worker->rank,
               (double)request->given_ns + length_ns(simulation, request->task));
    }
    /* A master that had to wait for the first request could have taken an earlier one. */
    const struct request *opening = request_at(farm, first);
    double free_ns = (double)opening->taken_ns - opening->receiving_ns;
    double taken_ns = free_ns;
    free_ns = free_ns > (double)opening->sent_ns ? free_ns : 0;
    for (size_t i = first; i < end && simulation->arrivals.count; i++) {
        const struct request *request = request_at(farm, i);
        const struct pending_request arrival =
            *(const struct pending_request *)simulation->arrivals.items;
        heap_pop(&simulation->arrivals, sizeof arrival);
        taken_ns = MAX(free_ns, arrival.ns) + request->receiving_ns;
        free_ns = taken_ns + length_ns(simulation, request->serving);
        const struct request *task = task_after(farm, request);
        if (task && simulation->by_worker)
            task = own_task(farm, arrival.worker, task);
        if (task)
            arrive(simulation, arrival.worker,
                   taken_ns + length_ns(simulation, request->answer) +
                       length_ns(simulation, task->task));
    }
    array_free(&simulation->arrivals);
    return taken_ns;
}

bool farm_replay_finish(struct farm_replay *farm, double *change_ns)
{
    struct simulation measured = {farm, belongs_to_workers(farm), 0,
                                  ARRAY_OF(struct pending_request)};
    struct simulation changed = {farm, measured.by_worker, 1, ARRAY_OF(struct pending_request)};
    double all_ns = 0;
    double error_ns = 0;
    *change_ns = 0;
    for (size_t first = 0, end = 0; first < farm->requests.count; first = end) {
        while (request_at(farm, end) &&
               request_at(farm, end)->round == request_at(farm, first)->round)
            end++;
        const double end_ns = (double)request_at(farm, end - 1)->taken_ns;
        const double simulated_ns = simulate(&measured, first, end);
        all_ns += end_ns - (double)request_at(farm, first)->given_ns;
        error_ns += fabs(simulated_ns - end_ns);
        *change_ns += simulate(&changed, first, end) - simulated_ns;
    }
    return error_ns <= MAX_ERROR * all_ns;
}
