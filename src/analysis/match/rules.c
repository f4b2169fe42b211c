#include "analysis/match/rules.h"

#define AS_NAME(kind, name, source) name,

const char *wait_kind_name(enum wait_kind kind)
{
    static const char *const names[] = {EACH_WAIT_KIND(AS_NAME)};
    return names[kind];
}

bool handover_dependency(const struct handover *handover, struct dependency *found)
{
    static const struct {
        enum wait_kind kind;
        enum tie tie;
    } rules[] = {
        [HANDOVER_POST] = {WAIT_ONE_SIDED, TIE_ORDERED},
        [HANDOVER_COMPLETE] = {WAIT_ONE_SIDED, TIE_NEEDED},
        [HANDOVER_NEIGHBOUR] = {WAIT_NEIGHBOURHOOD, TIE_ORDERED},
        [HANDOVER_LOCK] = {WAIT_LOCK, TIE_ORDERED},
        [HANDOVER_PROGRESS] = {WAIT_LATE_PROGRESS, TIE_STALLED},
        [HANDOVER_FLAG] = {WAIT_ONE_SIDED, TIE_NEEDED},
        [HANDOVER_FLOW] = {WAIT_HAND_OFF, TIE_NEEDED},
    };
    const struct party *giver = handover->giver;
    const struct party *taker = handover->taker;
    if (!giver || !taker || giver->kind == HANDOVER_PAIR ||
        (giver->flags | taker->flags) & PARTY_UNTIMED)
        return false;
    *found =
        (struct dependency){rules[giver->kind].kind, rules[giver->kind].tie, .rank = taker->rank,
                            .event = taker->event, .exit_ticks = taker->exit_ticks};
    dependency_on(found, giver->rank, &(struct step){giver->enter_ticks, giver->event});
    return true;
}
