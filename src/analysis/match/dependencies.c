#include "analysis/match/dependencies.h"

void progress_dependencies(uint64_t rank, const struct message_end *end, uint64_t peer_rank,
                           const struct message_end *peer, dependency_visitor *visit, void *context)
{
    struct dependency found = dependency_of(rank, end, peer_rank, peer->comeback.event,
                                            peer->comeback.enter_ticks, WAIT_LATE_PROGRESS);
    if (found.cause_ticks)
        visit(context, &found);
    found.cause_event = peer->completed.event;
    found.cause_ticks = peer->completed.enter_ticks;
    if (peer->flags & OPERATION_LEFT_ALONE)
        visit(context, &found);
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
