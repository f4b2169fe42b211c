#include "analysis/linking.h"

#include "analysis/shuffle.h"

struct linking {
    struct worker *worker;
    const struct rank *rank;
    struct shuffle sends;
    struct matcher matcher;
    struct instances instances;
};

static void deliver_send(void *matcher, const void *send)
{
    matcher_add_send(matcher, send);
}

static void route_message(struct linking *linking, const struct operation *operation)
{
    struct message_end end = message_end_of(linking->rank->number, operation);
    bool sends = operation->kind == EVENT_SEND;
    if (operation->peer == PEER_OUTSIDE) {
        linking->matcher.counts.leaving += sends;
        linking->matcher.counts.entering += !sends && operation->completed.exit_ticks;
    } else if (!sends) {
        matcher_add_receive(&linking->matcher, &end);
    } else if (end.channel.receiver < linking->worker->run->ranks) {
        shuffle_put(&linking->sends, worker_owning(linking->worker, (uint32_t)operation->peer),
                    &end);
    } else {
        linking->matcher.counts.unmatched_sends++;
    }
}

static void route(void *context, const struct operation *operation)
{
    struct linking *linking = context;
    if (operation->kind == EVENT_COLLECTIVE)
        instances_add(&linking->instances, linking->rank, operation);
    else
        route_message(linking, operation);
}

static bool go_on(void *context)
{
    struct linking *linking = context;
    shuffle_poll(&linking->sends);
    return worker_may_go_on(linking->worker);
}

static void read_ranks(struct linking *linking, struct warnings *warnings)
{
    struct worker *worker = linking->worker;
    for (uint32_t number = worker->first_rank; number < worker->end_rank && go_on(linking);
         number++) {
        struct rank rank;
        struct error already_told = {0};
        if (rank_load(&rank, worker->run, number, &already_told) == 0) {
            linking->rank = &rank;
            operations_walk(worker->run, &rank, &(struct operation_visitor){route, go_on, linking});
            warn_of_damage(warnings, &rank);
        }
        linking->rank = NULL;
        rank_free(&rank);
    }
}

struct link_counts linking_run(struct worker *worker, const struct link_visitor *visitor,
                               struct warnings *warnings)
{
    struct linking linking = {.worker = worker};
    matcher_open(&linking.matcher, worker);
    instances_open(&linking.instances, worker);
    shuffle_open(&linking.sends, worker->exchange, sizeof(struct message_end), deliver_send,
                 &linking.matcher);
    read_ranks(&linking, warnings);
    shuffle_close(&linking.sends);

    matcher_run(&linking.matcher,
                &(struct match_visitor){visitor->link, visitor->pair, visitor->context});
    matcher_close(&linking.matcher);
    instances_run(&linking.instances, visitor->instance, visitor->context);
    instances_close(&linking.instances);
    return (struct link_counts){linking.matcher.counts, linking.instances.counts};
}
