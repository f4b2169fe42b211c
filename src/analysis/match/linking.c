#include "analysis/match/linking.h"

#include "analysis/engine/shuffle.h"
#include "analysis/match/carry.h"
#include "analysis/model/own_ranks.h"

struct linking {
    struct worker *worker;
    const struct rank *rank;
    const struct link_visitor *visitor;
    struct warnings *warnings;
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
    struct message_end end;
    message_end_set(&end, linking->rank->number, operation);
    bool sends = operation->kind == EVENT_SEND;
    const struct link_visitor *visitor = linking->visitor;
    if (UNLIKELY(visitor->unlinked) && !sends && operation->completed.exit_ticks &&
        (operation->peer == PEER_OUTSIDE || operation->flags & OPERATION_UNKNOWN))
        visitor->unlinked(visitor->context, linking->rank->number, operation->completed.event, 0);
    if (operation->peer == PEER_OUTSIDE) {
        if (operation->flags & OPERATION_UNTIMED)
            return;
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

static void read_rank(void *context, struct rank *rank)
{
    struct linking *linking = context;
    linking->rank = rank;
    shuffle_poll(&linking->sends);
    struct carry *carry = linking->worker->carry;
    operations_walk(
        linking->worker->run, rank,
        &(struct operation_visitor){route, go_on, linking, carry ? &carry->receives : NULL});
    warn_of_damage(linking->warnings, rank);
}

struct link_counts linking_run(struct worker *worker, const struct link_visitor *visitor,
                               struct warnings *warnings)
{
    struct linking linking = {.worker = worker, .visitor = visitor, .warnings = warnings};
    matcher_open(&linking.matcher, worker);
    instances_open(&linking.instances, worker);
    shuffle_open(&linking.sends, worker, sizeof(struct message_end), deliver_send,
                 &linking.matcher);
    own_ranks_each(worker, rank_load, read_rank, &linking);
    shuffle_close(&linking.sends);

    matcher_run(&linking.matcher, &(struct match_visitor){visitor->link, visitor->pair,
                                                          visitor->context, visitor->unlinked});
    matcher_close(&linking.matcher);
    linking.instances.unlinked = visitor->unlinked;
    instances_run(&linking.instances, visitor->instance, visitor->context);
    instances_close(&linking.instances);
    return (struct link_counts){linking.matcher.counts, linking.instances.counts};
}
