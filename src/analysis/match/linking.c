#include "analysis/match/linking.h"

#include "analysis/match/carry.h"
#include "analysis/match/router.h"
#include "analysis/model/own_ranks.h"

struct linking {
    struct router router;
    struct warnings *warnings;
};

HOT void deliver_send(void *matcher, const void *send)
{
    matcher_add_send(matcher, send);
}

DEFINE_ROW_TAKER(take_sends, struct message_end, deliver_send)

void route_odd_message(struct router *router, uint32_t rank, const struct operation *operation)
{
    const struct link_visitor *visitor = router->visitor;
    struct message_counts *counts = &router->matcher.counts;
    const bool sends = operation->kind == EVENT_SEND;
    const bool is_unknown = !sends && operation->flags & OPERATION_UNKNOWN;
    const bool has_received = !sends && operation->completed.exit_ticks;
    if (visitor->unlinked && has_received && (operation->peer == PEER_OUTSIDE || is_unknown))
        visitor->unlinked(visitor->context, rank, operation->completed.event, 0);
    if (operation->peer == PEER_OUTSIDE) {
        counts->leaving += sends && !(operation->flags & OPERATION_UNTIMED);
        counts->entering += has_received && !(operation->flags & OPERATION_UNTIMED);
    } else if (is_unknown) {
        struct message_end end;
        message_end_set(&end, rank, operation);
        matcher_add_unknown(&router->matcher, &end);
    } else if (sends && (uint32_t)operation->peer >= router->ranks) {
        counts->unmatched_sends++;
    } else {
        route_message(router, rank, operation);
    }
}

static bool go_on(void *context)
{
    struct router *router = context;
    shuffle_poll(&router->sends);
    return worker_may_go_on(router->worker);
}

static void read_rank(void *context, struct rank *rank)
{
    struct linking *linking = context;
    struct router *router = &linking->router;
    struct carry *carry = router->worker->carry;
    shuffle_poll(&router->sends);
    operations_walk(
        router->worker->run, rank,
        &(struct operation_visitor){NULL, go_on, router, carry ? &carry->receives : NULL, router});
    warn_of_damage(linking->warnings, rank);
}

struct link_counts linking_run(struct worker *worker, const struct link_visitor *visitor,
                               struct warnings *warnings)
{
    struct linking linking = {{worker, worker->run->ranks, visitor}, warnings};
    struct matcher *matcher = &linking.router.matcher;
    struct instances *instances = &linking.router.instances;
    matcher_open(matcher, worker);
    instances_open(instances, worker);
    shuffle_open(&linking.router.sends, worker, sizeof(struct message_end), deliver_send, matcher);
    shuffle_take_rows_by(&linking.router.sends, take_sends);
    own_ranks_each(worker, rank_load, read_rank, &linking);
    shuffle_close(&linking.router.sends);

    matcher_run(matcher, &(struct match_visitor){visitor->links, visitor->pair, visitor->context,
                                                 visitor->unlinked});
    matcher_close(matcher);
    instances->unlinked = visitor->unlinked;
    instances_run(instances, visitor->instance, visitor->context);
    instances_close(instances);
    return (struct link_counts){matcher->counts, instances->counts};
}
