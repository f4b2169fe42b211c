/* thread_walk: the exports' sink of the cursor of slices. It names them, and adds the gaps. */

#include "output/export/timeline/threads.h"

#include <math.h>

#include "analysis/analysed/slices.h"
#include "analysis/model/stand_ins.h"
#include "analysis/model/thread_life.h"

#define UNFINISHED UINT64_MAX /* Stands for the event of a call that never returned. */

struct walk {
    struct export *export;
    struct links *links;
    const struct rank *rank;
    const struct thread_facts *thread;
    const struct thread_visitor *visitor;
    struct nesting nesting;
    bool has_begun;
    struct gap gap;                          /* The one that the thread is in, or comes to. */
    int64_t gap_ns;                          /* When that begins. */
    const struct current_record *unfinished; /* Until it is entered. */
    struct array actions;
};

static int64_t ns_of(const struct walk *walk, uint64_t ticks)
{
    return ticks == UINT64_MAX ? INT64_MAX : export_ns(walk->export, walk->rank->number, ticks);
}

static void turn_to_gap_after(struct walk *walk, uint64_t ticks)
{
    walk->gap = gap_ending_after(&walk->rank->pauses, ticks);
    walk->gap_ns = ns_of(walk, walk->gap.from_ticks);
}

static void end_gap(struct walk *walk, bool may_be_pause, int64_t ns)
{
    static const struct export_slice paused = {SLICE_PAUSED, .name = NAME_PAUSED, .calls = 1};
    static const struct export_slice other = {SLICE_UNTRACED, .name = NAME_UNTRACED, .calls = 1};
    const uint64_t from_ticks = walk->gap.from_ticks;
    const struct gap *pause = pause_around(&walk->rank->pauses, from_ticks, from_ticks);
    const bool is_pause = may_be_pause && pause && pause->from_ticks == from_ticks;
    walk->export->is_cut |= !is_pause;
    nesting_end_gap(&walk->nesting, is_pause ? &paused : &other, ns);
}

/* A call that has times and began in a gap ends that gap for its thread. */
static void pass_gaps(struct walk *walk, int64_t ns, bool is_call)
{
    for (struct nesting *nesting = &walk->nesting; UNLIKELY(walk->gap_ns <= ns);
         turn_to_gap_after(walk, walk->gap.to_ticks)) {
        const int64_t to_ns = ns_of(walk, walk->gap.to_ticks);
        if (!nesting->in_gap && to_ns > nesting->now_ns)
            nesting_begin_gap(nesting,
                              MAX(walk->gap_ns, ns_of(walk, walk->rank->process.start_ticks)));
        if (ns < to_ns && !is_call)
            return;
        if (nesting->in_gap)
            end_gap(walk, true, MIN(to_ns, ns));
    }
}

static struct export_slice slice_of_call(const struct walk *walk, uint64_t event,
                                         const struct signature *signature)
{
    return (struct export_slice){
        .kind = SLICE_CALL,
        .key = event,
        .name = rank_call(walk->rank, signature->call)->name,
        .calls = event != UNFINISHED,
        .signature = *signature,
        .is_unfinished = event == UNFINISHED,
    };
}

static void enter_call(struct walk *walk, uint64_t event, const struct signature *signature,
                       int64_t ns)
{
    const struct export_slice slice = slice_of_call(walk, event, signature);
    pass_gaps(walk, ns, true);
    nesting_enter(&walk->nesting, &slice, ns);
}

static void enter_sync(struct walk *walk, const struct node *node, int64_t ns)
{
    struct export_slice slice = slice_of_call(walk, node->event.id, node->event.signature);
    const struct node_edge *edge = node_thread_edge(node);
    const int64_t cause_ns = edge ? MIN(edge->ns, node->exit_ns) : ns;
    if (cause_ns > ns)
        slice.cause = (struct thread_cause){edge->event, cause_ns, (uint64_t)(cause_ns - ns),
                                            (enum wait_kind)edge->kind};
    pass_gaps(walk, ns, true);
    nesting_enter(&walk->nesting, &slice, ns);
}

static void enter_own(struct walk *walk, enum slice_kind kind, const char *name, int64_t ns)
{
    nesting_enter(&walk->nesting, &(struct export_slice){kind, .name = name, .calls = 1}, ns);
}

static void leave(struct walk *walk, enum slice_kind kind, uint64_t key, int64_t ns)
{
    nesting_leave(&walk->nesting, &(struct export_slice){kind, key}, ns);
}

struct window thread_life(const struct export *export, const struct rank *rank,
                          const struct thread_facts *thread)
{
    return window_overlap(
        export->reading.kept,
        (struct window){export_ns(export, rank->number, thread_start_ticks(rank, thread)),
                        export_ns(export, rank->number, thread_end_ticks(rank, thread))});
}

/* The thread begins with its life, or with its first event if that is earlier. */
static void begin_by(struct walk *walk, int64_t ns)
{
    const int64_t born_ns = thread_life(walk->export, walk->rank, walk->thread).from_ns;
    walk->has_begun = true;
    if (walk->thread->thread == 0)
        enter_own(walk, SLICE_PROGRAM, walk->rank->process.program, MIN(born_ns, ns));
    else
        nesting_advance(&walk->nesting, MIN(born_ns, ns));
}

/* The call that never returned is read from the rank, since a run without events has no analysed
 * trace. Its callbacks may have returned. */
static void move_to(struct walk *walk, int64_t ns)
{
    const struct current_record *call = walk->unfinished;
    const int64_t call_ns = UNLIKELY(call) ? ns_of(walk, call->enter_ticks) : INT64_MAX;
    if (UNLIKELY(!walk->has_begun))
        begin_by(walk, MIN(ns, call_ns));
    if (!call || call_ns > ns)
        return;
    walk->unfinished = NULL;
    enter_call(walk, UNFINISHED,
               &(struct signature){call->site, call->object, 0, (int32_t)call->peer,
                                   (int32_t)call->tag, (uint16_t)call->call, EVENT_CALL},
               call_ns);
}

static void add_entry(void *walk, const struct call_entry *call)
{
    const int64_t ns = MAX(ns_of_order(call->order), 0);
    move_to(walk, ns);
    enter_call(walk, ~call->inverted_event, &call->signature, ns);
}

static void add_part(struct walk *walk, const struct event *event, uint16_t call, bool is_shown)
{
    const struct thread_visitor *visitor = walk->visitor;
    struct action *action = array_last(&walk->actions);
    if (kind_is_call(event->signature->kind) && visitor->act) {
        const struct event_link *link = links_find(walk->links, walk->rank->number, event->id);
        array_push(&walk->actions, &(struct action){event->id, *event->signature,
                                                    link ? *link : (struct event_link){0}});
    } else if (event->signature->kind == EVENT_TRAFFIC && action) {
        action->has_traffic = true;
        action->traffic = (struct collective_traffic){event_value(event, 0), event_value(event, 1)};
    } else if (event->signature->kind == EVENT_STACK && visitor->stack && is_shown) {
        visitor->stack(visitor->slices.context, event->values, event->value_count, call);
    }
}

static void add_call(struct walk *walk, struct slice_cursor *cursor, struct window time)
{
    const struct event *event = &cursor->node.event;
    const struct window window = walk->nesting.window;
    const uint64_t id = event->id;
    const uint16_t call = cursor->node.call;
    if (cursor->slice.encloses)
        pass_gaps(walk, time.from_ns, true);
    else
        enter_call(walk, id, event->signature, time.from_ns);
    const int64_t now_ns = walk->nesting.now_ns;
    const int64_t exit_ns = MAX(time.to_ns, now_ns);
    walk->actions.count = 0;
    do
        add_part(walk, event, call, now_ns < window.to_ns && time.to_ns >= window.from_ns);
    while (slices_next_part(cursor));
    const struct action *first = walk->actions.items;
    if (walk->actions.count && export_holds(walk->export, time.from_ns, exit_ns))
        walk->visitor->act(walk->visitor->slices.context,
                           &(struct actions){first, first + walk->actions.count, now_ns, exit_ns});
    leave(walk, SLICE_CALL, id, time.to_ns);
}

/* These have nothing to link, and their callers are of no use to any format. */
static void add_among_threads(struct walk *walk, const struct slice_cursor *cursor,
                              struct window time)
{
    if (!cursor->slice.encloses)
        enter_sync(walk, &cursor->node, time.from_ns);
    leave(walk, SLICE_CALL, cursor->node.event.id, time.to_ns);
}

static void add_short_calls(void *context, const struct short_calls *piece)
{
    struct walk *walk = context;
    const struct event *fold = &piece->fold->event;
    struct export_slice slice = slice_of_call(walk, fold->id, fold->signature);
    slice.name = NAME_SHORT_CALLS;
    slice.calls = piece->calls;
    slice.is_folded = true;
    move_to(walk, MAX(piece->from_ns, 0));
    pass_gaps(walk, piece->from_ns, false);
    if (walk->nesting.in_gap)
        return;
    nesting_enter(&walk->nesting, &slice, piece->from_ns);
    leave(walk, SLICE_CALL, slice.key, piece->to_ns);
}

static void add_fold(struct walk *walk, struct slice_cursor *cursor, struct window time)
{
    const struct event *event = &cursor->node.event;
    if (!(cursor->node.flags & FLAG_PART))
        pass_gaps(walk, time.from_ns, true);
    if (!cursor->slice.is_share)
        enter_own(walk, SLICE_POLLING, "[polling]", time.from_ns);
    do {
        if (!node_is_fold(&cursor->node))
            continue;
        struct export_slice share = slice_of_call(walk, event->id, event->signature);
        share.calls = event->values[FOLD_CALLS];
        share.is_folded = true;
        nesting_enter(&walk->nesting, &share, cursor->share_from_ns);
        leave(walk, SLICE_CALL, share.key, cursor->share_to_ns);
    } while (slices_next_part(cursor));
    if (!cursor->slice.is_share)
        leave(walk, SLICE_POLLING, 0, time.to_ns);
}

/* Regions and moments. Phases, pairs and intervals are left to the lanes. */
static void add_annotation(struct walk *walk, const struct event *event, int64_t ns)
{
    static const enum slice_kind kinds[EVENT_NUMBERED + 1] = {
        [EVENT_BEGIN] = SLICE_REGION,      [EVENT_END] = SLICE_REGION,
        [EVENT_MARK] = SLICE_MARK,         [EVENT_VALUE] = SLICE_VALUE,
        [EVENT_HAND_OFF] = SLICE_HAND_OFF, [EVENT_PICK_UP] = SLICE_PICK_UP,
        [EVENT_PAIR_END] = SLICE_PAIR_END};
    const struct thread_visitor *visitor = walk->visitor;
    const unsigned kind = event->signature->kind;
    struct export_slice slice = {
        kinds[kind], kind_nests(kind) ? event->signature->object : event_value(event, 0),
        rank_event_name(walk->rank, event->signature), .calls = 1};
    struct event_text text;
    if (event->value_count > values_before_text(kind)) {
        text = event_text(event);
        slice.text = *text.text ? text.text : NULL;
    }
    slice.value = kind == EVENT_VALUE ? double_of(slice.key) : 0;
    if (kind == EVENT_BEGIN)
        nesting_enter(&walk->nesting, &slice, ns);
    else if (kind == EVENT_END)
        nesting_leave(&walk->nesting, &slice, ns);
    else if (slice.kind >= SLICE_MARK && nesting_advance(&walk->nesting, ns) && visitor->moment &&
             isfinite(slice.value) && (slice.text || kind != EVENT_PAIR_END))
        visitor->moment(visitor->slices.context, &slice, walk->nesting.now_ns);
}

static void add_slice(void *context, struct slice_cursor *cursor)
{
    struct walk *walk = context;
    const struct node *node = &cursor->node;
    const bool is_annotation = kind_is_annotation(node->kind);
    const struct window time = {MAX(is_annotation ? node->exit_ns : node->enter_ns, 0),
                                MAX(node->exit_ns, 0)};
    if (node->kind == EVENT_LIFE || node->marks & MARK_END)
        return;
    move_to(walk, time.from_ns);
    if (!kind_is_call(node->kind))
        pass_gaps(walk, time.from_ns, false);
    if (node_is_fold(node)) {
        add_fold(walk, cursor, time);
    } else if (node->kind == EVENT_SYNC || node->kind == EVENT_CONSTRUCT) {
        add_among_threads(walk, cursor, time);
    } else if (kind_is_call(node->kind)) {
        add_call(walk, cursor, time);
    } else if (is_annotation) {
        add_annotation(walk, &node->event, time.to_ns);
    } else if (node->kind == EVENT_OVERHEAD) {
        enter_own(walk, SLICE_OVERHEAD, NAME_PROFILER, time.from_ns);
        leave(walk, SLICE_OVERHEAD, 0, time.to_ns);
    } else if (node->kind == EVENT_SKIP && !walk->nesting.in_gap) {
        nesting_begin_gap(&walk->nesting, time.from_ns);
        end_gap(walk, false, time.to_ns);
    }
}

static enum block_use choose(void *context, const struct analysed_block *block, int64_t from_ns)
{
    struct walk *walk = context;
    struct reading *reading = &walk->export->reading;
    (void)from_ns;
    progress_draw(&reading->progress);
    reading->progress.step += block->count;
    return worker_may_go_on(&reading->worker) && !walk->nesting.stopped ? BLOCK_READ : BLOCK_STOP;
}

/* Pruning, thinning and the end of the trace window leave events out on purpose. */
static bool is_cut_short(const struct walk *walk, uint64_t events)
{
    const struct rank *rank = walk->rank;
    if (events >= walk->thread->total.events || walk->nesting.stopped)
        return false;
    return rank->limited ? rank->limit_ticks != rank->pauses.after_window.from_ticks
                         : window_is_whole(walk->export->reading.kept) && !rank->windowed &&
                               !(is_thinned(&rank->thinning) && !rank->damage);
}

/* If it `is_cut`, the rest of its time is a gap. */
static void finish(struct walk *walk, bool is_cut)
{
    struct nesting *nesting = &walk->nesting;
    const int64_t end_ns = thread_life(walk->export, walk->rank, walk->thread).to_ns;
    if (!is_cut && walk->unfinished) {
        move_to(walk, INT64_MAX);
        nesting_leave_all(nesting, end_ns);
    }
    if (!walk->has_begun)
        begin_by(walk, ns_of(walk, walk->rank->end_ticks));
    if (!is_cut)
        pass_gaps(walk, end_ns, false);
    else if (!nesting->in_gap)
        nesting_begin_gap(nesting, nesting->now_ns);
    nesting_leave_all(nesting, end_ns);
    if (nesting->in_gap)
        end_gap(walk, !is_cut, end_ns);
}

void thread_walk(struct export *export, struct links *links, const struct rank *rank,
                 const struct thread_facts *thread, const struct thread_visitor *visitor)
{
    struct reading *reading = &export->reading;
    const struct analysed_location *location =
        analysed_location_of(&reading->trace, rank->number, thread->thread);
    struct walk walk = {export, links, rank, thread, visitor, .actions = ARRAY_OF(struct action)};
    const struct current_record *call =
        thread->stuck_ticks ? table_find(&rank->currents, &thread->thread) : NULL;
    walk.unfinished = call && ns_of(&walk, call->enter_ticks) <= reading->kept.to_ns ? call : NULL;
    nesting_init(&walk.nesting, reading->window, visitor->slices);
    turn_to_gap_after(&walk, rank->process.start_ticks);
    analysed_limit_cache(&reading->trace, 0, 1);
    slices_walk(
        &reading->trace, location, &reading->worker,
        &(struct slice_sink){&walk, choose, add_slice, add_short_calls, .entry = add_entry});
    finish(&walk, is_cut_short(&walk, location ? location->count : 0));
    export->written_calls += walk.nesting.calls;
    nesting_free(&walk.nesting);
    array_free(&walk.actions);
}
