#include "output/export/timeline/nesting.h"

#include <string.h>

struct too_deep {
    uint64_t key, count;
};

void nesting_init(struct nesting *nesting, struct window window, struct slice_visitor visitor)
{
    *nesting = (struct nesting){visitor, window, .open = ARRAY_OF(struct export_slice),
                                .too_deep = TABLE_OF(struct too_deep, 1)};
}

void nesting_free(struct nesting *nesting)
{
    array_free(&nesting->open);
    table_free(&nesting->too_deep);
}

static bool is_showing(const struct nesting *nesting)
{
    return nesting->started && !nesting->stopped && !nesting->in_gap;
}

/* These two act on the open slices from `depth` inwards. */
static void show_leaving(struct nesting *nesting, size_t depth, int64_t ns)
{
    for (size_t i = nesting->open.count; is_showing(nesting) && i-- > depth;)
        nesting->visitor.leave(nesting->visitor.context, array_at(&nesting->open, i), ns);
}

static void show_resuming(struct nesting *nesting, size_t depth, int64_t ns)
{
    for (size_t i = depth; !nesting->in_gap && i < nesting->open.count; i++) {
        struct export_slice *slice = array_at(&nesting->open, i);
        if (is_showing(nesting))
            nesting->visitor.enter(nesting->visitor.context, slice, ns);
        slice->calls = 0;
    }
}

bool nesting_advance(struct nesting *nesting, int64_t ns)
{
    nesting->now_ns = MAX(nesting->now_ns, ns);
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

void nesting_enter(struct nesting *nesting, const struct export_slice *slice, int64_t ns)
{
    bool shown = nesting_advance(nesting, ns);
    struct export_slice *kept = array_push(&nesting->open, slice);
    if (!kept)
        return;
    kept->text = NULL;
    kept->calls = nesting->in_gap ? slice->calls : 0;
    if (shown) {
        nesting->visitor.enter(nesting->visitor.context, slice, nesting->now_ns);
        nesting->calls += slice_is_mpi_call(slice) ? slice->calls : 0;
    }
    const bool is_region = slice->kind == SLICE_REGION;
    if (nesting->open.count > (is_region ? MAX_SLICE_DEPTH : MAX_CALL_DEPTH)) {
        struct too_deep *deep = is_region ? table_get(&nesting->too_deep, &slice->key) : NULL;
        if (deep)
            deep->count++;
        show_leaving(nesting, nesting->open.count - 1, nesting->now_ns);
        nesting->open.count--;
    }
}

void nesting_leave(struct nesting *nesting, const struct export_slice *end, int64_t ns)
{
    nesting_advance(nesting, ns);
    struct too_deep *deep =
        end->kind == SLICE_REGION ? table_find(&nesting->too_deep, &end->key) : NULL;
    if (deep && deep->count) {
        deep->count--;
        return;
    }
    struct export_slice *open = nesting->open.items;
    for (size_t depth = nesting->open.count; depth--;) {
        if (open[depth].kind != end->kind || open[depth].key != end->key)
            continue;
        open[depth].text = end->text;
        show_leaving(nesting, depth, nesting->now_ns);
        nesting->open.count--;
        memmove(&open[depth], &open[depth + 1], (nesting->open.count - depth) * sizeof *open);
        show_resuming(nesting, depth, nesting->now_ns);
        return;
    }
}

void nesting_leave_all(struct nesting *nesting, int64_t ns)
{
    nesting_advance(nesting, ns);
    show_leaving(nesting, 0, nesting->now_ns);
    nesting->open.count = 0;
}

void nesting_begin_gap(struct nesting *nesting, int64_t ns)
{
    nesting_advance(nesting, ns);
    show_leaving(nesting, 0, nesting->now_ns);
    nesting->in_gap = true;
    nesting->gap_ns = nesting->now_ns;
}

void nesting_end_gap(struct nesting *nesting, const struct export_slice *gap, int64_t ns)
{
    nesting_advance(nesting, ns);
    int64_t from_ns = MAX(nesting->gap_ns, nesting->window.from_ns);
    int64_t to_ns = MIN(nesting->now_ns, nesting->window.to_ns);
    if (from_ns < to_ns) {
        nesting->visitor.enter(nesting->visitor.context, gap, from_ns);
        nesting->visitor.leave(nesting->visitor.context, gap, to_ns);
    }
    nesting->in_gap = false;
    show_resuming(nesting, 0, nesting->now_ns);
}
