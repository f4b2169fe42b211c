#include "analysis/match/epochs.h"

#include <string.h>

#include "analysis/engine/sorter.h"
#include "util/common.h"

#define EPOCH_KEY_WORDS 3

/* An event of a window. Epochs belong to the rank, so its threads' events are sorted by time. */
struct step {
    uint64_t enter_ticks, event;
    uint64_t exit_ticks, window, kind, flags, bytes;
    int64_t peer;
};

struct search {
    const struct rank *rank;
    struct sorter steps;
    struct table open;
    void (*visit)(void *context, const struct epoch *epoch);
    void *context;
};

static void add_event(void *context, const struct event *event)
{
    struct search *search = context;
    const struct signature *signature = event->signature;
    const unsigned kind = signature->kind;
    const struct call_record *call =
        kind == EVENT_COLLECTIVE ? rank_call(search->rank, signature->call) : NULL;
    bool is_fence = call && strcmp(call->name, "MPI_Win_fence") == 0;
    bool is_boundary =
        (kind == EVENT_EPOCH_OPEN || kind == EVENT_EPOCH_CLOSE) && !(signature->flags & FLAG_PART);
    if (is_fence || is_boundary || kind == EVENT_PUT || kind == EVENT_GET || kind == EVENT_SKIP)
        sorter_put(&search->steps, &(struct step){event->enter_ticks, event->id, event->exit_ticks,
                                                  signature->object, kind, signature->flags,
                                                  signature->bytes, signature->peer});
}

static struct epoch epoch_bounded_by(const struct step *step)
{
    struct epoch epoch = {step->window, EPOCH_ACCESS, PEER_NONE, step->enter_ticks};
    if (step->kind == EVENT_COLLECTIVE) {
        epoch.kind = EPOCH_FENCE;
    } else if (step->flags & FLAG_EXPOSURE) {
        epoch.kind = EPOCH_EXPOSURE;
    } else if (step->peer == PEER_ANY) {
        epoch.kind = EPOCH_LOCK_ALL;
    } else if (step->peer != PEER_NONE) {
        epoch.kind = EPOCH_LOCK;
        epoch.target = step->peer;
    }
    return epoch;
}

static void add_access(struct search *search, const struct step *step)
{
    const struct epoch candidates[] = {
        {step->window, EPOCH_LOCK, step->peer},
        {step->window, EPOCH_LOCK_ALL, PEER_NONE},
        {step->window, EPOCH_ACCESS, PEER_NONE},
        {step->window, EPOCH_FENCE, PEER_NONE},
    };
    struct epoch *epoch = NULL;
    for (size_t i = 0; i < COUNT_OF(candidates) && !epoch; i++)
        epoch = table_find(&search->open, &candidates[i]);
    if (epoch && step->kind == EVENT_PUT) {
        epoch->puts++;
        epoch->put_bytes += step->bytes;
    } else if (epoch) {
        epoch->gets++;
        epoch->get_bytes += step->bytes;
    }
}

static void add_boundary(struct search *search, const struct step *step)
{
    if (step->kind == EVENT_SKIP) { /* Neither their ends nor their accesses are known. */
        table_free(&search->open);
        return;
    }
    struct epoch bounded = epoch_bounded_by(step);
    struct epoch *open =
        step->kind == EVENT_EPOCH_OPEN ? NULL : table_find(&search->open, &bounded);
    if (open) {
        open->close_ticks = step->exit_ticks;
        search->visit(search->context, open);
        table_remove(&search->open, open);
    }
    if (step->kind != EVENT_EPOCH_CLOSE)
        table_put(&search->open, &bounded);
}

void epochs_walk(struct worker *worker, struct rank *rank,
                 void (*visit)(void *context, const struct epoch *epoch), void *context)
{
    struct search search = {
        .rank = rank,
        .open = TABLE_OF(struct epoch, EPOCH_KEY_WORDS),
        .visit = visit,
        .context = context,
    };
    sorter_open(&search.steps, worker, sizeof(struct step), 2);
    rank_walk_events(worker->run, rank, &(struct walker){add_event, NULL, &search});
    for (const struct step *step; (step = sorter_next(&search.steps));) {
        if (step->kind == EVENT_PUT || step->kind == EVENT_GET)
            add_access(&search, step);
        else
            add_boundary(&search, step);
    }
    TABLE_EACH (const struct epoch, epoch, &search.open)
        if (epoch->kind != EPOCH_FENCE || epoch->puts || epoch->gets)
            visit(context, epoch);
    table_free(&search.open);
    sorter_close(&search.steps);
}
