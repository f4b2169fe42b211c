#include "output/export/timeline/readings.h"

struct walk {
    const struct export *export;
    uint32_t rank;
    struct window window;
    uint64_t earlier_bytes; /* Zero if none is waiting. */
    void (*visit)(void *context, int64_t ns, uint64_t bytes);
    void *context;
};

static void tell_earlier(struct walk *walk)
{
    if (walk->earlier_bytes)
        walk->visit(walk->context, walk->window.from_ns, walk->earlier_bytes);
    walk->earlier_bytes = 0;
}

static void add_reading(void *context, const struct memory_record *record)
{
    struct walk *walk = context;
    int64_t ns = export_ns(walk->export, walk->rank, record->ticks);
    if (ns < walk->window.from_ns) {
        walk->earlier_bytes = record->bytes;
    } else if (ns < walk->window.to_ns) {
        tell_earlier(walk);
        walk->window.from_ns = ns;
        walk->visit(walk->context, ns, record->bytes);
    }
}

void readings_walk(const struct export *export, const struct rank *rank,
                   void (*visit)(void *context, int64_t ns, uint64_t bytes), void *context)
{
    struct walk walk = {export, rank->number, window_overlap(export->window, export->kept),
                        .visit = visit, .context = context};
    rank_walk_memory(export->run, rank->number, add_reading, &walk);
    tell_earlier(&walk);
}
