/* Takes each operation to where it is matched: a receive to this worker's matcher, a send to that
 * of its receiver's worker, and a collective to the instances. It is inlined into the walk, so
 * that an operation is written only once. */
#pragma once

#include "analysis/engine/shuffle.h"
#include "analysis/match/linking.h"

struct router {
    struct worker *worker;
    uint32_t ranks; /* Of the job. */
    const struct link_visitor *visitor;
    struct shuffle sends;
    struct matcher matcher;
    struct instances instances;
};

/* For a message whose peer is no rank of the job, or that may not exist. */
void route_odd_message(struct router *router, uint32_t rank, const struct operation *operation);

HOT void route_message(struct router *router, uint32_t rank, const struct operation *operation)
{
    struct message_end end;
    message_end_set(&end, rank, operation);
    if (operation->kind != EVENT_SEND)
        matcher_add_receive(&router->matcher, &end);
    else if (worker_owns(router->worker, end.channel.receiver))
        matcher_add_send(&router->matcher, &end);
    else
        shuffle_send(&router->sends, worker_owning(router->worker, (uint32_t)operation->peer),
                     &end);
}

HOT void route(struct router *router, const struct rank *rank, const struct operation *operation)
{
    if (operation->kind == EVENT_COLLECTIVE) {
        instances_add(&router->instances, rank, operation);
    } else if (LIKELY((uint32_t)operation->peer < router->ranks &&
                      !(operation->flags & OPERATION_UNKNOWN))) {
        route_message(router, rank->number, operation);
    } else {
        const struct operation copy = *operation; /* So that the original can stay in registers. */
        route_odd_message(router, rank->number, &copy);
    }
}
