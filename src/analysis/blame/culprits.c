#include "analysis/blame/culprits.h"

#include "analysis/profile/context_groups.h"

#define MAX_CULPRITS 16

struct context_time {
    uint64_t context, rank, ns;
};

void culprits_open(struct culprits *culprits, const struct analysis *analysis)
{
    culprits->analysis = analysis;
    spool_open(&culprits->times, analysis->worker, sizeof(struct context_time));
    spool_open(&culprits->blame, analysis->worker, sizeof(struct context_blame));
}

void culprits_add_time(struct culprits *culprits, uint64_t context, uint64_t rank, uint64_t ns)
{
    contexts_add_time(&culprits->analysis->facts->contexts, context, CONTEXT_TIME, ns);
    spool_put(&culprits->times, &(struct context_time){context, rank, ns});
}

void culprits_add_blame(struct culprits *culprits, struct context_blame blame)
{
    contexts_add_blame(&culprits->analysis->facts->contexts, blame.context, blame.rank, blame.ns);
    spool_put(&culprits->blame, &blame);
}

/* Collective. Returns the struct membership of the culprits' contexts. */
static struct table choose(struct run_facts *facts, struct worker *worker)
{
    SCOPED(buffer) bytes = {0};
    exchange_reduce(worker->exchange, &contexts_reduction, &facts->contexts);
    if (worker_is_root(worker)) {
        SCOPED(array) chosen = ARRAY_OF(struct membership);
        facts->culprits =
            contexts_group(&facts->contexts, CONTEXT_BLAME, MAX_CULPRITS, &chosen, &facts->pool);
        ARRAY_EACH (const struct membership, member, &chosen) {
            buffer_put_varint(&bytes, member->context);
            buffer_put_varint(&bytes, member->group);
        }
    } else {
        contexts_free(&facts->contexts);
    }
    exchange_broadcast(worker->exchange, &bytes);
    struct table members = TABLE_OF(struct membership, 1);
    for (struct cursor in = cursor_over(&bytes); in.left && !in.failed;) {
        const uint64_t context = cursor_varint(&in);
        table_put(&members, &(struct membership){context, cursor_varint(&in)});
    }
    return members;
}

static void add_blame_rows(struct profile_table *causes, uint64_t culprit,
                           const struct context_blame *blame, const struct profile_row *function)
{
    profile_table_add_of(causes,
                         (struct profile_row){.kind = ROW_CULPRITS,
                                              .culprit = culprit,
                                              .region = function ? function->region : NULL,
                                              .total_ns = blame->ns,
                                              .lone_ns = blame->lone_ns,
                                              .among_threads_ns = blame->among_threads_ns,
                                              .max_ns = blame->max_ns,
                                              .worst = blame->worst},
                         blame->rank, blame->among_threads_ns);
    profile_table_add(causes, (struct profile_row){.kind = ROW_CULPRIT_PATHS,
                                                   .culprit = culprit,
                                                   .delayed_path = blame->delayed_path,
                                                   .total_ns = blame->ns,
                                                   .lone_ns = blame->lone_ns,
                                                   .among_threads_ns = blame->among_threads_ns});
    profile_table_add(causes, (struct profile_row){.kind = ROW_BLAME_THREADS,
                                                   .culprit = culprit,
                                                   .thread = blame->thread,
                                                   .total_ns = blame->ns});
}

void culprits_settle(struct culprits *culprits, const struct profile_table *names)
{
    struct run_facts *facts = culprits->analysis->facts;
    SCOPED(table) members = choose(facts, culprits->analysis->worker);
    struct spool_reader *reader = spool_read_all(&culprits->times);
    for (const struct context_time *time; (time = spool_next(reader));) {
        const struct membership *member = table_find(&members, time);
        if (member)
            profile_table_add_of(&facts->causes,
                                 (struct profile_row){.kind = ROW_CULPRIT_TIMES,
                                                      .culprit = member->group,
                                                      .total_ns = time->ns},
                                 time->rank, 0);
    }
    reader = spool_read_all(&culprits->blame);
    for (const struct context_blame *blame; (blame = spool_next(reader));) {
        const struct membership *member = table_find(&members, blame);
        if (member)
            add_blame_rows(&facts->causes, member->group, blame,
                           table_find(&names->rows, &blame->names));
    }
    spool_close(&culprits->times);
    spool_close(&culprits->blame);
}
