/* excerpt_find_links: finds the messages, collectives, pairs and flows that keep their links. */

#include "analysis/analysed/links.h"
#include "analysis/match/handovers.h"
#include "query/excerpt.h"

static bool holds(const struct excerpt *excerpt, uint64_t rank, const struct step *posted,
                  const struct step *completed)
{
    return excerpt_holds(excerpt, rank, posted->exit_ticks) &&
           (!completed ||
            (completed->exit_ticks && excerpt_holds(excerpt, rank, completed->exit_ticks)));
}

static void set_fate(struct excerpt *excerpt, uint64_t rank, uint64_t event, enum fate fate)
{
    const uint64_t position = analysed_position(&excerpt->trace, rank, event);
    if (position != NOWHERE)
        pages_write(&excerpt->linked, position, &(uint8_t){fate}, 1);
}

static void keep(struct excerpt *excerpt, uint64_t rank, const struct step *posted,
                 const struct step *completed)
{
    set_fate(excerpt, rank, posted->event, FATE_KEPT);
    if (completed->exit_ticks)
        set_fate(excerpt, rank, completed->event, FATE_KEPT);
}

/* A receive needs its completion, which says what it matched. A send does not. */
static void keep_link(void *excerpt, const struct link *link)
{
    const struct message_end *send = link->send;
    const struct message_end *receive = link->receive;
    if (receive->completed.exit_ticks)
        set_fate(excerpt, send->channel.receiver, receive->completed.event, FATE_CUT);
    if (link->ambiguous || !holds(excerpt, send->channel.sender, &send->posted, NULL) ||
        !holds(excerpt, send->channel.receiver, &receive->posted, &receive->completed))
        return;
    keep(excerpt, send->channel.sender, &send->posted, &send->completed);
    keep(excerpt, send->channel.receiver, &receive->posted, &receive->completed);
    if (receive->probed_by)
        set_fate(excerpt, send->channel.receiver, receive->probed_by - 1, FATE_KEPT);
}

static void keep_instance(void *excerpt, const struct instance *instance)
{
    const struct member *end = instance->members + instance->count;
    for (const struct member *member = instance->members; member < end; member++)
        if (member->completed.exit_ticks)
            set_fate(excerpt, member->rank, member->completed.event, FATE_CUT);
    for (const struct member *member = instance->members; member < end; member++)
        if (instance->count != member->expected ||
            !holds(excerpt, member->rank, &member->posted, &member->completed))
            return;
    for (const struct member *member = instance->members; member < end; member++)
        keep(excerpt, member->rank, &member->posted, &member->completed);
}

/* Only a taker that has lost its giver would take another's. */
static void keep_handover(void *excerpt, const struct handover *handover)
{
    const struct party *giver = handover->giver;
    const struct party *taker = handover->taker;
    if (taker && taker->kind >= HANDOVER_FLOW &&
        (!giver || excerpt_holds(excerpt, giver->rank, giver->exit_ticks)))
        set_fate(excerpt, taker->rank, taker->event, FATE_KEPT);
}

void excerpt_find_links(struct excerpt *excerpt)
{
    struct worker worker = worker_for(excerpt->run, &EXCHANGE_ALONE, 0);
    analysed_each_link(&excerpt->trace, &worker,
                       &(struct analysed_link_visitor){keep_link, keep_instance, excerpt});
    const struct timeline *timeline = excerpt->trace.source.timeline;
    struct sorter parties;
    handovers_gather(&worker, timeline, &parties);
    handovers_join(timeline, &parties, &(struct handover_visitor){keep_handover, excerpt});
    if (worker_agree(&worker) == OUTCOME_FAILED)
        error_set(excerpt->error, "%s", worker.error.text);
}
