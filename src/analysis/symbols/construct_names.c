#include "analysis/symbols/construct_names.h"

/* A function without a name that holds constructs. */
struct holder {
    uint64_t function;
    const char *entry; /* The exported function that leads to it, or NULL. */
};

struct naming {
    struct frames *frames;
    struct table holders;
    size_t unnamed;
    uint64_t region;
};

/* The function at the code address. Zeros if there is no memory. */
static struct frame frame_at(const struct naming *naming, uint64_t code_address)
{
    const struct stack stack = frames_at(naming->frames, code_address);
    return stack.depth ? *stack.frames : (struct frame){0};
}

static struct holder *holder_of(const struct naming *naming, uint64_t code_address)
{
    return table_find(&naming->holders, &(uint64_t){frame_at(naming, code_address).key});
}

static void name_holder(struct naming *naming, struct holder *holder, const char *entry)
{
    holder->entry = entry;
    naming->unnamed -= entry != NULL;
}

static const char *own_name(struct frame frame)
{
    return frame.is_stripped || frame.is_runtime ? NULL : frame.function;
}

static void see_sample(void *context, const struct sample *sample)
{
    struct naming *naming = context;
    for (size_t i = 0; i < sample->depth && naming->unnamed; i++) {
        struct holder *holder = holder_of(naming, sample->frames[i]);
        if (!holder || holder->entry)
            continue;
        const struct stack stack =
            frames_of_stack(naming->frames, sample->frames + i, sample->depth - i);
        name_holder(naming, holder, stack.depth ? own_name(*stack.frames) : NULL);
    }
}

static void see_event(void *context, const struct event *event)
{
    struct naming *naming = context;
    if (!kind_is_sync(event->signature->kind))
        return;
    const bool is_within = naming->region && event->signature->call > CALL_OMP_JOIN;
    struct holder *holder = is_within ? holder_of(naming, event->signature->site) : NULL;
    if (holder && !holder->entry) {
        const struct holder *forker = holder_of(naming, naming->region);
        name_holder(naming, holder,
                    forker ? forker->entry : own_name(frame_at(naming, naming->region)));
    }
    naming->region = region_after(event->signature, naming->region);
}

void name_constructs(struct rank *rank, const struct run *run, struct frames *frames)
{
    struct naming naming = {frames, TABLE_OF(struct holder, 1)};
    TABLE_EACH (const struct sync_total, total, &rank->sync_totals) {
        const struct frame frame = frame_at(&naming, total->site);
        if (frame.is_stripped && !is_program_path(frame.path))
            table_get(&naming.holders, &frame.key);
    }
    naming.unnamed = naming.holders.entries.count;
    if (naming.unnamed)
        rank_walk_samples(run, rank, see_sample, &naming);
    /* The threads of a team mostly meet the same constructs, so one of them will do. */
    const struct thread_facts *worker =
        table_find(&rank->threads, rank->team_workers.entries.items);
    if (naming.unnamed && worker)
        thread_walk_events(run, rank, worker, &(struct walker){see_event, NULL, &naming});
    TABLE_EACH (const struct sync_total, total, &rank->sync_totals) {
        const struct holder *holder = holder_of(&naming, total->site);
        if (holder && holder->entry)
            table_put(&rank->forks.site_names,
                      &(struct site_name){total->site, pool_keep(&rank->pool, holder->entry)});
    }
    table_free(&naming.holders);
}
