#include "export/nesting.h"

#include <string.h>

#include "util/common.h"

struct too_deep {
    uint64_t key, count;
};

void nesting_init(struct nesting *nesting, struct window window, struct slice_visitor visitor)
{
    *nesting = (struct nesting){visitor, window, .open = ARRAY_OF(struct slice),
                                .too_deep = TABLE_OF(struct too_deep, 1)};
}

void nesting_free(struct nesting *nesting)
{
    array_free(&nesting->open);
    table_free(&nesting->too_deep);
}

static bool is_showing(const struct nesting *nesting)
{
    return nesting->started && !nesting->stopped;
}

/* These two act on the open slices from `depth` inwards. */
static void show_leaving(struct nesting *nesting, size_t depth, int64_t ns)
{
    for (size_t i = nesting->open.count; is_showing(nesting) && i-- > depth;)
        nesting->visitor.leave(nesting->visitor.context, array_at(&nesting->open, i), ns);
}

static void show_resuming(struct nesting *nesting, size_t depth, int64_t ns)
{
    for (size_t i = depth; is_showing(nesting) && i < nesting->open.count; i++) {
        struct slice *slice = array_at(&nesting->open, i);
        slice->calls = 0;
        nesting->visitor.enter(nesting->visitor.context, slice, ns);
    }
}

bool nesting_advance(struct nesting *nesting, int64_t ns)
{
    nesting->now_ns = GREATER(nesting->now_ns, ns);
    if (!nesting->started && nesting->now_ns >= nesting->window.from_ns) {
        nesting->started = true;
        show_resuming(nesting, 0, nesting->window.from_ns);
    }
    if (!nesting->stopped && nesting->now_ns >= nesting->window.to_ns) {
        show_leaving(nesting, 0, nesting->window.to_ns);
        nesting->stopped = true;
    }
    return is_showing(nesting);
}

void nesting_enter(struct nesting *nesting, const struct slice *slice, int64_t ns)
{
    bool shown = nesting_advance(nesting, ns);
    if (!array_push(&nesting->open, slice))
        return;
    if (shown) {
        nesting->visitor.enter(nesting->visitor.context, slice, nesting->now_ns);
        nesting->calls += slice->kind == SLICE_CALL ? slice->calls : 0;
    }
    if (slice->kind == SLICE_REGION && nesting->open.count > MOST_SLICE_DEPTH) {
        struct too_deep *deep = table_get(&nesting->too_deep, &slice->key);
        if (deep)
            deep->count++;
        nesting_unwind(nesting, nesting->open.count - 1, ns);
    }
}

void nesting_leave(struct nesting *nesting, enum slice_kind kind, uint64_t key, int64_t ns)
{
    nesting_advance(nesting, ns);
    struct too_deep *deep = kind == SLICE_REGION ? table_find(&nesting->too_deep, &key) : NULL;
    if (deep && deep->count) {
        deep->count--;
        return;
    }
    struct slice *open = nesting->open.items;
    for (size_t depth = nesting->open.count; depth--;) {
        if (open[depth].kind != kind || open[depth].key != key)
            continue;
        show_leaving(nesting, depth, nesting->now_ns);
        nesting->open.count--;
        memmove(&open[depth], &open[depth + 1], (nesting->open.count - depth) * sizeof *open);
        show_resuming(nesting, depth, nesting->now_ns);
        return;
    }
}

void nesting_unwind(struct nesting *nesting, size_t depth, int64_t ns)
{
    nesting_advance(nesting, ns);
    show_leaving(nesting, depth, nesting->now_ns);
    nesting->open.count = LESSER(nesting->open.count, depth);
}
