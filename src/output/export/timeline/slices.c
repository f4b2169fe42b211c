/* Events are stored in the order they ended, so a call comes after those of its callbacks. Where
 * a location has any, a first pass finds the few calls that enclose others, so that the second can
 * enter them in time. */

#include "output/export/timeline/slices.h"

#include "analysis/analysed/cursor.h"
#include "analysis/model/stand_ins.h"
#include "analysis/model/thread_life.h"
#include "output/export/timeline/gaps.h"

#define UNFINISHED UINT64_MAX /* Stands for the event of a call that never returned. */

struct enclosing {
    uint64_t enter_ticks, inverted_event; /* The order: outermost first. */
    struct signature signature;
};

struct walk {
    struct export *export;
    struct links *links;
    const struct rank *rank;
    const struct thread_visitor *visitor;
    struct nesting nesting;
    uint64_t events;
    uint64_t first_ticks, latest_ticks;
    struct gaps gaps;
    struct sorter enclosing;
    const struct enclosing *next_enclosing;

    /* The latest call or fold, whose parts may still follow. */
    int64_t enter_ns, exit_ns;
    uint64_t exit_ticks;
    bool is_entered;
    struct array actions, stack;
    uint64_t folded_ticks; /* Where its next share of polls is put. Zero unless it is a fold. */
};

static int64_t ns_of(const struct walk *walk, uint64_t ticks)
{
    return export_ns(walk->export, walk->rank->number, ticks);
}

static bool is_fold(const struct event *event)
{
    return event->signature->kind == EVENT_POLL && event->value_count >= FOLD_VALUES;
}

static bool is_shown(const struct node *node)
{
    return !(node->marks & MARK_END) && node->kind != EVENT_COUNTERS &&
           (!node->event.untimed || kind_nests(node->kind));
}

/* Both passes ask this of every event that is no part. */
static bool encloses_others(struct walk *walk, const struct event *event)
{
    unsigned kind = event->signature->kind;
    if (kind == EVENT_LIFE || kind == EVENT_OVERHEAD)
        return false;
    bool encloses =
        kind_is_call(kind) && !is_fold(event) && event->enter_ticks < walk->latest_ticks;
    walk->first_ticks =
        MIN(walk->first_ticks, kind_is_call(kind) ? event->enter_ticks : event->exit_ticks);
    walk->latest_ticks = MAX(walk->latest_ticks, event->exit_ticks);
    return encloses;
}

/* Also finds when the location was first heard of. */
static void find_enclosing(struct walk *walk, const struct analysed_location *location)
{
    struct node_cursor cursor = cursor_of(walk->export->trace, location);
    for (struct node node;
         (location->has_nesting || !walk->latest_ticks) && cursor_next(&cursor, &node);) {
        const struct event *event = &node.event;
        if (!(node.flags & FLAG_PART) && is_shown(&node) && encloses_others(walk, event))
            sorter_put(&walk->enclosing,
                       &(struct enclosing){event->enter_ticks, ~event->id, *event->signature});
    }
}

static struct slice slice_of_call(const struct walk *walk, uint64_t event,
                                  const struct signature *signature)
{
    return (struct slice){
        .kind = SLICE_CALL,
        .key = event,
        .name = rank_call(walk->rank, signature->call)->name,
        .calls = event != UNFINISHED,
        .event = event,
        .signature = *signature,
        .is_unfinished = event == UNFINISHED,
    };
}

static void enter_enclosing(struct walk *walk, uint64_t until_ticks)
{
    for (const struct enclosing *call;
         (call = walk->next_enclosing) && call->enter_ticks <= until_ticks;
         walk->next_enclosing = sorter_next(&walk->enclosing)) {
        struct slice slice = slice_of_call(walk, ~call->inverted_event, &call->signature);
        gaps_pass(&walk->gaps, call->enter_ticks, true);
        nesting_enter(&walk->nesting, &slice, ns_of(walk, call->enter_ticks));
    }
}

static void enter_named(struct walk *walk, enum slice_kind kind, uint64_t key, const char *name,
                        int64_t ns)
{
    nesting_enter(&walk->nesting, &(struct slice){kind, key, name, .calls = 1}, ns);
}

static void leave(struct walk *walk, enum slice_kind kind, uint64_t key, int64_t ns)
{
    nesting_leave(&walk->nesting, &(struct slice){kind, key}, ns);
}

static void finish_call(struct walk *walk)
{
    const struct thread_visitor *visitor = walk->visitor;
    const struct action *first = walk->actions.items;
    const int64_t enter_ns = walk->enter_ns;
    const int64_t exit_ns = walk->exit_ns;
    if (!walk->is_entered) {
        struct slice slice = slice_of_call(walk, first->event, &first->signature);
        nesting_enter(&walk->nesting, &slice, enter_ns);
    }
    int64_t now_ns = walk->nesting.now_ns;
    if (visitor->act && export_holds(walk->export, enter_ns, MAX(exit_ns, now_ns)))
        visitor->act(visitor->slices.context, &(struct actions){first, first + walk->actions.count,
                                                                now_ns, MAX(exit_ns, now_ns)});
    if (visitor->stack && walk->stack.count && now_ns < walk->export->window.to_ns &&
        exit_ns >= walk->export->window.from_ns)
        visitor->stack(visitor->slices.context, walk->stack.items, walk->stack.count);
    leave(walk, SLICE_CALL, first->event, exit_ns);
}

static void finish_latest(struct walk *walk)
{
    if (walk->actions.count)
        finish_call(walk);
    else if (walk->folded_ticks)
        leave(walk, SLICE_POLLING, 0, walk->exit_ns);
    walk->actions.count = walk->stack.count = walk->folded_ticks = 0;
}

/* The sites of a fold follow each other from its start, each as long as its calls were together. */
static void add_polls(struct walk *walk, const struct event *event)
{
    struct slice slice = slice_of_call(walk, event->id, event->signature);
    slice.calls = event->values[FOLD_CALLS];
    slice.is_folded = true;
    nesting_enter(&walk->nesting, &slice, ns_of(walk, walk->folded_ticks));
    walk->folded_ticks = MIN(walk->folded_ticks + event->values[FOLD_TICKS], walk->exit_ticks);
    leave(walk, SLICE_CALL, slice.key, ns_of(walk, walk->folded_ticks));
}

static void add_action(struct walk *walk, const struct event *event)
{
    struct action *action = array_push(&walk->actions, NULL);
    const struct event_link *link =
        walk->links ? links_find(walk->links, walk->rank->number, event->id) : NULL;
    if (!action)
        return;
    action->event = event->id;
    action->signature = *event->signature;
    if (link)
        action->link = *link;
}

static void add_traffic(struct action *action, const struct event *event)
{
    action->has_traffic = true;
    action->traffic = (struct collective_traffic){event_value(event, 0), event_value(event, 1)};
}

static void add_part(struct walk *walk, const struct event *event)
{
    if (walk->folded_ticks && is_fold(event))
        add_polls(walk, event);
    else if (walk->actions.count && kind_is_call(event->signature->kind))
        add_action(walk, event);
    else if (walk->actions.count && event->signature->kind == EVENT_TRAFFIC)
        add_traffic(array_last(&walk->actions), event);
    else if (event->signature->kind == EVENT_STACK && walk->visitor->stack)
        for (uint64_t i = 0; i < event->value_count; i++)
            array_push(&walk->stack, &event->values[i]);
}

static void add_node(struct walk *walk, const struct node *node)
{
    const struct event *event = &node->event;
    const unsigned kind = node->kind;
    walk->events += !(node->marks & MARK_END);
    walk->export->progress.step++;
    if (!is_shown(node))
        return;
    if (event->signature->flags & FLAG_PART) {
        add_part(walk, event);
        return;
    }
    finish_latest(walk);
    if (kind == EVENT_LIFE)
        return;
    walk->is_entered = encloses_others(walk, event);
    const uint64_t enter_ticks = kind_is_annotation(kind) ? event->exit_ticks : event->enter_ticks;
    walk->enter_ns = MAX(node->enter_ns, 0);
    walk->exit_ns = MAX(node->exit_ns, 0);
    walk->exit_ticks = event->exit_ticks;
    enter_enclosing(walk, enter_ticks);
    gaps_pass(&walk->gaps, enter_ticks, kind_is_call(kind));
    if (is_fold(event)) {
        walk->folded_ticks = event->enter_ticks;
        if (node_waits_by_polling(node))
            enter_named(walk, SLICE_POLLING, 0, "[polling]", walk->enter_ns);
        add_polls(walk, event);
    } else if (kind_is_call(kind)) {
        add_action(walk, event);
    } else if (kind_is_annotation(kind)) {
        slices_add_annotation(&walk->nesting, walk->visitor, walk->rank, event, walk->exit_ns);
    } else if (kind == EVENT_OVERHEAD) {
        enter_named(walk, SLICE_OVERHEAD, 0, NAME_PROFILER, walk->enter_ns);
        leave(walk, SLICE_OVERHEAD, 0, walk->exit_ns);
    }
}

static bool go_on(struct walk *walk)
{
    progress_draw(&walk->export->progress);
    return export_may_go_on(walk->export) && !walk->nesting.stopped;
}

struct window thread_life(const struct export *export, const struct rank *rank,
                          const struct thread_facts *thread)
{
    return window_overlap(
        export->kept,
        (struct window){export_ns(export, rank->number, thread_start_ticks(rank, thread)),
                        export_ns(export, rank->number, thread_end_ticks(rank, thread))});
}

/* It is read from the rank, since a run without events has no analysed trace. */
static void note_unfinished_call(struct walk *walk, const struct thread_facts *thread)
{
    const struct current_record *call =
        thread->stuck_ticks ? table_find(&walk->rank->currents, &thread->thread) : NULL;
    if (!call || ns_of(walk, call->enter_ticks) > walk->export->kept.to_ns)
        return;
    const struct signature signature = {.site = call->site,
                                        .object = call->object,
                                        .peer = (int32_t)call->peer,
                                        .tag = (int32_t)call->tag,
                                        .call = (uint16_t)call->call,
                                        .kind = EVENT_CALL};
    walk->first_ticks = MIN(walk->first_ticks, call->enter_ticks);
    sorter_put(&walk->enclosing, &(struct enclosing){call->enter_ticks, ~UNFINISHED, signature});
}

/* In a pruned copy, and after the trace window, events are missing on purpose. */
static bool is_cut_short(const struct walk *walk, const struct thread_facts *thread)
{
    const struct rank *rank = walk->rank;
    if (walk->events >= thread->total.events || walk->nesting.stopped)
        return false;
    return rank->limited ? rank->limit_ticks != rank->pauses.after_window.from_ticks
                         : window_is_whole(walk->export->kept) && !rank->windowed;
}

static void finish_thread(struct walk *walk, const struct thread_facts *thread, int64_t end_ns)
{
    finish_latest(walk);
    const bool is_cut = is_cut_short(walk, thread);
    if (!is_cut && walk->next_enclosing) {
        enter_enclosing(walk, UINT64_MAX);
        nesting_leave_all(&walk->nesting, end_ns);
    }
    gaps_finish(&walk->gaps, end_ns, is_cut);
}

void export_thread(struct export *export, struct links *links, const struct rank *rank,
                   const struct thread_facts *thread, const struct thread_visitor *visitor)
{
    struct walk walk = {export,
                        links,
                        rank,
                        visitor,
                        .first_ticks = rank->end_ticks,
                        .actions = ARRAY_OF(struct action),
                        .stack = ARRAY_OF(uint64_t)};
    nesting_init(&walk.nesting, export->window, visitor->slices);
    sorter_open(&walk.enclosing, export->worker, sizeof(struct enclosing), 2);
    const struct analysed_location *location =
        analysed_location_of(export->trace, rank->number, thread->thread);
    if (location && location->blocks)
        find_enclosing(&walk, location);
    note_unfinished_call(&walk, thread);
    walk.next_enclosing = sorter_next(&walk.enclosing);
    walk.latest_ticks = 0;

    struct window life = thread_life(export, rank, thread);
    int64_t first_ns = ns_of(&walk, walk.first_ticks);
    if (thread->thread == 0)
        enter_named(&walk, SLICE_PROGRAM, 0, rank->process.program, MIN(life.from_ns, first_ns));
    else
        nesting_advance(&walk.nesting, MIN(life.from_ns, first_ns));
    walk.gaps = gaps_of(export, rank, &walk.nesting);
    struct node_cursor cursor = cursor_of(export->trace, location);
    for (struct node node;
         (!cursor_is_at_block(&cursor) || go_on(&walk)) && cursor_next(&cursor, &node);)
        add_node(&walk, &node);
    finish_thread(&walk, thread, life.to_ns);

    export->written_calls += walk.nesting.calls;
    sorter_close(&walk.enclosing);
    nesting_free(&walk.nesting);
    array_free(&walk.actions);
    array_free(&walk.stack);
}
