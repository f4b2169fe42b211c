#include "analysis/dependencies.h"

struct side {
    uint64_t rank;
    const struct message_end *end;
};

static struct dependency dependency_of(struct side waiter, uint64_t cause_rank,
                                       uint64_t cause_event, uint64_t cause_ticks,
                                       enum wait_kind kind)
{
    const struct message_end *end = waiter.end;
    const struct step *earliest = end->flags & OPERATION_POLLED ? &end->posted : &end->completed;
    return (struct dependency){kind,
                               false,
                               waiter.rank,
                               end->completed.event,
                               earliest->enter_ticks,
                               end->completed.exit_ticks,
                               cause_rank,
                               cause_event,
                               cause_ticks};
}

/* The calls in which the peer came back to an operation that it had left. */
static struct dependency *add_progress(struct dependency *next, struct side waiter,
                                       struct side peer, const struct timeline *timeline)
{
    const struct message_end *end = peer.end;
    if (end->comeback.enter_ticks)
        *next++ = dependency_of(waiter, peer.rank, end->comeback.event, end->comeback.enter_ticks,
                                WAIT_LATE_PROGRESS);
    if (end->completed.enter_ticks > end->posted.exit_ticks &&
        timeline_ns(timeline, peer.rank, end->completed.enter_ticks) >=
            timeline_ns(timeline, peer.rank, end->posted.exit_ticks) + LEAST_ABSENCE_NS)
        *next++ = dependency_of(waiter, peer.rank, end->completed.event, end->completed.enter_ticks,
                                WAIT_LATE_PROGRESS);
    return next;
}

size_t link_dependencies(const struct link *link, const struct timeline *timeline,
                         struct dependency found[MOST_LINK_DEPENDENCIES])
{
    const struct message_end *send = link->send;
    const struct message_end *receive = link->receive;
    const struct side sender = {send->channel.sender, send};
    const struct side receiver = {send->channel.receiver, receive};
    struct dependency *next = found;

    struct dependency on_send = dependency_of(receiver, sender.rank, send->posted.event,
                                              send->posted.enter_ticks, WAIT_LATE_SENDER);
    on_send.needed = !link->ambiguous;
    if (receive->completed.exit_ticks) {
        *next++ = on_send;
        next = add_progress(next, receiver, sender, timeline);
    }
    if (receive->probed_by) {
        on_send.event = receive->probed_by - 1;
        on_send.from_ticks = 0;
        on_send.to_ticks = receive->posted.exit_ticks;
        *next++ = on_send;
    }
    if (!send->completed.exit_ticks)
        return (size_t)(next - found);

    /* After a matched probe, data moves only when the message is asked for. */
    const bool was_matched = receive->probed_by == receive->posted.event + 1;
    const struct step *asked =
        was_matched && receive->completed.exit_ticks ? &receive->completed : &receive->posted;
    if (!(receive->flags & OPERATION_POST_UNTIMED))
        *next++ = dependency_of(sender, receiver.rank, asked->event, asked->enter_ticks,
                                WAIT_LATE_RECEIVER);
    return (size_t)(add_progress(next, sender, receiver, timeline) - found);
}

bool handover_dependency(const struct handover *handover, struct dependency *found)
{
    static const enum wait_kind kinds[] = {
        [HANDOVER_POST] = WAIT_ONE_SIDED,          [HANDOVER_COMPLETE] = WAIT_ONE_SIDED,
        [HANDOVER_NEIGHBOUR] = WAIT_NEIGHBOURHOOD, [HANDOVER_LOCK] = WAIT_LOCK,
        [HANDOVER_FLOW] = WAIT_HAND_OFF,
    };
    const struct party *giver = handover->giver;
    const struct party *taker = handover->taker;
    if (!giver || !taker || giver->kind == HANDOVER_PAIR ||
        (giver->flags | taker->flags) & PARTY_UNTIMED)
        return false;
    *found = (struct dependency){kinds[giver->kind],
                                 giver->kind == HANDOVER_COMPLETE || giver->kind == HANDOVER_FLOW,
                                 taker->rank,
                                 taker->event,
                                 0,
                                 taker->exit_ticks,
                                 giver->rank,
                                 giver->event,
                                 giver->enter_ticks};
    return true;
}
