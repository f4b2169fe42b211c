/* excerpt_open: finds the messages and collectives that lie wholly within the window. */

#include "analysis/exchange_threads.h"
#include "analysis/linking.h"
#include "query/excerpt.h"

static bool holds(const struct excerpt *excerpt, uint64_t rank, const struct step *posted,
                  const struct step *completed)
{
    const struct timeline *timeline = &excerpt->graph.merged->timeline;
    return window_holds(excerpt->window, timeline_ns(timeline, rank, posted->exit_ticks)) &&
           (!completed ||
            (completed->exit_ticks &&
             window_holds(excerpt->window, timeline_ns(timeline, rank, completed->exit_ticks))));
}

static void keep(struct excerpt *excerpt, uint64_t rank, const struct step *posted,
                 const struct step *completed)
{
    const struct step *steps[] = {posted, completed};
    for (size_t i = 0; i < 2; i++) {
        uint64_t position = graph_position(&excerpt->graph, rank, steps[i]->event);
        if (steps[i]->exit_ticks && position != NOWHERE)
            pages_write(&excerpt->linked, position, &(uint8_t){true}, 1);
    }
}

/* A receive needs its completion, which says what it matched. A send does not. */
static void keep_link(void *excerpt, const struct link *link)
{
    const struct message_end *send = link->send;
    const struct message_end *receive = link->receive;
    if (link->ambiguous || !holds(excerpt, send->channel.sender, &send->posted, NULL) ||
        !holds(excerpt, send->channel.receiver, &receive->posted, &receive->completed))
        return;
    keep(excerpt, send->channel.sender, &send->posted, &send->completed);
    keep(excerpt, send->channel.receiver, &receive->posted, &receive->completed);
}

static void keep_instance(void *excerpt, const struct instance *instance)
{
    const struct member *end = instance->members + instance->count;
    for (const struct member *member = instance->members; member < end; member++)
        if (instance->count != member->expected ||
            !holds(excerpt, member->rank, &member->posted, &member->completed))
            return;
    for (const struct member *member = instance->members; member < end; member++)
        keep(excerpt, member->rank, &member->posted, &member->completed);
}

static void find_links(struct exchange *exchange, void *context)
{
    struct excerpt *excerpt = context;
    struct worker worker = worker_for(excerpt->run, exchange, 0);
    struct warnings told_by_the_summary;
    warnings_init(&told_by_the_summary);
    linking_run(&worker, &(struct link_visitor){keep_link, NULL, keep_instance, excerpt},
                &told_by_the_summary);
    warnings_free(&told_by_the_summary);
    if (worker_agree(&worker) == OUTCOME_FAILED)
        error_set(excerpt->error, "%s", worker.error.text);
}

void excerpt_open(struct excerpt *excerpt, const struct run *run, struct merged *merged,
                  struct window window, struct error *error)
{
    bool whole_time = window.from_ns == WHOLE_TIME.from_ns && window.to_ns == WHOLE_TIME.to_ns;
    *excerpt = (struct excerpt){run, window, whole_time, .error = error};
    if (whole_time || graph_open(&excerpt->graph, run, merged, error) < 0)
        return;
    pages_open_scratch(&excerpt->linked, run, error);
    exchange_run_threads(1, find_links, excerpt);
}

void excerpt_close(struct excerpt *excerpt)
{
    pages_close(&excerpt->linked);
    graph_close(&excerpt->graph);
}
