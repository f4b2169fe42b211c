#include "query/wait_scales.h"

#include "analysis/waits/wait_span.h"
#include "trace/thinning.h"
#include "util/whole.h"

struct site_scale {
    uint64_t call, site;
    uint64_t certain_ns, sliced_ns; /* Of its calls. */
    double scale;                   /* Zero if its total is of no use. */
    bool has_polls;
};

static struct site_scale parts_of(const struct wait_scales *scales, const struct node *node,
                                  int64_t from_ns, int64_t to_ns)
{
    const struct scope *scope = scales->scope;
    if ((uint64_t)MAX(to_ns - from_ns, node->exit_ns - node->enter_ns) >= scope->thinning.long_ns)
        return (struct site_scale){.certain_ns = (uint64_t)(to_ns - from_ns)};
    return (struct site_scale){.certain_ns =
                                   (uint64_t)MAX(to_ns - MAX(from_ns, scope->whole_from_ns), 0),
                               chosen_ns_between(&scales->slices, from_ns, to_ns)};
}

static void add_call(struct wait_scales *scales, const struct node *node)
{
    struct site_scale *site = table_get(&scales->sites, (uint64_t[]){node->call, node->subject});
    if (!site)
        return;
    const struct site_scale parts = parts_of(scales, node, node->enter_ns, node->exit_ns);
    site->certain_ns += parts.certain_ns;
    site->sliced_ns += parts.sliced_ns;
    site->has_polls |= is_poll(node->event.signature);
}

void wait_scales_open(struct wait_scales *scales, const struct scope *scope, struct analysed *trace,
                      const struct rank *rank, const struct thread_facts *thread)
{
    *scales = (struct wait_scales){
        scope, chosen_slices(&scope->thinning, trace->source.timeline, rank, scope->whole_from_ns),
        TABLE_OF(struct site_scale, 2)};
    if (!is_thinned(&scope->thinning) || !rank_totals_are_of(rank, thread))
        return;
    struct node_cursor cursor =
        cursor_of(trace, analysed_location_of(trace, rank->number, thread->thread));
    for (struct node node; cursor_next(&cursor, &node);)
        if (kind_is_call(node.kind) && !(node.flags & FLAG_PART) &&
            !(node.marks & (MARK_END | MARK_UNTIMED)))
            add_call(scales, &node);
    TABLE_EACH (struct site_scale, site, &scales->sites) {
        const struct site_total *total = table_find(&rank->sites, site);
        if (total && site->sliced_ns && !site->has_polls)
            site->scale = MAX((double)rank_ns(rank, total->ticks) - (double)site->certain_ns, 1) /
                          (double)site->sliced_ns;
    }
}

void wait_scales_free(struct wait_scales *scales)
{
    chosen_time_free(&scales->slices);
    table_free(&scales->sites);
}

uint64_t scaled_wait_ns(const struct wait_scales *scales, const struct node *node,
                        const struct node_wait *wait)
{
    if (!is_thinned(&scales->scope->thinning) || wait->event == WAIT_IN_FINALIZE)
        return (uint64_t)(wait->to_ns - wait->from_ns);
    const struct site_scale *site =
        table_find(&scales->sites, (uint64_t[]){node->call, node->subject});
    const double scale = site && site->scale > 0 && wait->from_ns >= node->enter_ns
                             ? site->scale
                             : (double)thinning_factor(&scales->scope->thinning);
    const struct site_scale parts = parts_of(scales, node, wait->from_ns, wait->to_ns);
    return parts.certain_ns + whole_up_to(scale * (double)parts.sliced_ns, MAX_NS);
}
