/* The time in MPI calls, which is measured. Only a long call has its callers recorded. */

#include "output/export/folded/folded.h"
#include "output/export/timeline/threads.h"

#define NO_CALLERS "[callers not recorded]"

struct open_call {
    int64_t enter_ns;
    uint64_t inner_ns; /* Of the calls that its callbacks made. */
};

struct polls {
    uint64_t call, site, ns;
};

struct calls {
    struct folded *folded;
    struct thread_time time;
    struct array open;
    int64_t entered_ns; /* Of the latest slice. A gap has none inside it. */
    int64_t callers;    /* The stack around the call that is about to be left, or zero. */
    struct array polls; /* The latest fold's. The call that ends a long one has its stack. */
};

static struct site_time *site_of(struct folded *folded, uint64_t call, uint64_t site)
{
    return table_get(&folded->sites, (uint64_t[]){call, site});
}

static void leave_to_site(struct folded *folded, uint64_t call, uint64_t code_address, uint64_t ns)
{
    struct site_time *site = site_of(folded, call, code_address);
    if (site)
        site->left_ns += ns;
}

/* Returns the time of the polls that were made from `site`, and leaves the others' to theirs. */
static uint64_t settle_polls(struct calls *calls, uint64_t site)
{
    uint64_t ns = 0;
    ARRAY_EACH (const struct polls, polls, &calls->polls) {
        if (site && polls->site == site)
            ns += polls->ns;
        else
            leave_to_site(calls->folded, polls->call, polls->site, polls->ns);
    }
    calls->polls.count = 0;
    return ns;
}

static void enter(void *context, const struct export_slice *slice, int64_t ns)
{
    struct calls *calls = context;
    if (slice_is_mpi_call(slice))
        array_push(&calls->open, &(struct open_call){ns});
    else if (slice->kind == SLICE_POLLING)
        settle_polls(calls, 0);
    calls->entered_ns = ns;
}

static void note_callers(void *context, const uint64_t *frames, size_t depth, uint16_t call)
{
    struct calls *calls = context;
    calls->callers = stack_tree_find(&calls->folded->stacks.tree, 0, frames, depth, &call);
}

static void place_call(struct calls *calls, const struct export_slice *slice, uint64_t ns)
{
    struct folded *folded = calls->folded;
    const struct signature *signature = &slice->signature;
    if (slice->is_folded) {
        if (calls->polls.count == MAX_SLICE_DEPTH)
            settle_polls(calls, 0);
        array_push(&calls->polls, &(struct polls){signature->call, signature->site, ns});
    } else if (!calls->callers) {
        settle_polls(calls, 0);
        leave_to_site(folded, signature->call, signature->site, ns);
    } else {
        stacks_add(&folded->stacks, calls->callers, slice->name,
                   (double)(ns + settle_polls(calls, signature->site)));
    }
    calls->callers = 0;
}

static void leave(void *context, const struct export_slice *slice, int64_t ns)
{
    struct calls *calls = context;
    if (slice->kind == SLICE_PAUSED || slice->kind == SLICE_UNTRACED) {
        struct thread_time *time = &calls->time;
        time->last_gap = (struct window){calls->entered_ns, ns};
        *(slice->kind == SLICE_PAUSED ? &time->paused_ns : &time->untraced_ns) +=
            window_ns(time->last_gap);
    }
    const struct open_call *call = slice_is_mpi_call(slice) ? array_last(&calls->open) : NULL;
    if (!call)
        return;
    uint64_t total_ns = (uint64_t)(ns - call->enter_ns);
    uint64_t self_ns = total_ns - call->inner_ns;
    calls->open.count--;
    struct open_call *outer = array_last(&calls->open);
    struct site_time *site = site_of(calls->folded, slice->signature.call, slice->signature.site);
    if (outer)
        outer->inner_ns += total_ns;
    if (site && !slice->is_unfinished)
        site->traced_ns += total_ns;
    calls->time.mpi_ns += self_ns;
    place_call(calls, slice, self_ns);
}

struct thread_time folded_add_calls(struct folded *folded, const struct thread_facts *thread)
{
    struct calls calls = {folded, .open = ARRAY_OF(struct open_call),
                          .polls = ARRAY_OF(struct polls)};
    thread_walk(folded->export, NULL, folded->rank, thread,
                &(struct thread_visitor){{enter, leave, &calls}, .stack = note_callers});
    settle_polls(&calls, 0);
    array_free(&calls.open);
    array_free(&calls.polls);
    return calls.time;
}

/* The calls that have no events are still in the totals. */
static void add_untraced(struct folded *folded)
{
    TABLE_EACH (const struct site_total, total, &folded->rank->sites) {
        struct site_time *site = site_of(folded, total->call, total->site);
        uint64_t total_ns = rank_ns(folded->rank, total->ticks);
        if (site && total_ns > site->traced_ns)
            site->left_ns += total_ns - site->traced_ns;
    }
}

void folded_add_sites(struct folded *folded, bool has_untraced)
{
    if (has_untraced && folded_is_whole(folded))
        add_untraced(folded);
    TABLE_EACH (const struct site_time, site, &folded->sites) {
        struct stack_tree *tree = &folded->stacks.tree;
        const uint16_t call = (uint16_t)site->call;
        stacks_add(
            &folded->stacks,
            stack_tree_find(tree, stack_tree_call(tree, 0, NO_CALLERS), &site->site, 1, &call),
            rank_call(folded->rank, call)->name, (double)site->left_ns);
    }
    table_free(&folded->sites);
}
