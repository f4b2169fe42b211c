#include "analysis/match/rules.h"

#define AS_NAME(kind, name, source) name,

const char *wait_kind_name(enum wait_kind kind)
{
    static const char *const names[] = {EACH_WAIT_KIND(AS_NAME)};
    return names[kind];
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
    const bool is_needed = giver->kind == HANDOVER_COMPLETE || giver->kind == HANDOVER_FLOW;
    *found = (struct dependency){kinds[giver->kind], is_needed ? TIE_NEEDED : TIE_ORDERED,
                                 .rank = taker->rank, .event = taker->event,
                                 .exit_ticks = taker->exit_ticks};
    dependency_on(found, giver->rank, &(struct step){giver->enter_ticks, giver->event});
    return true;
}
