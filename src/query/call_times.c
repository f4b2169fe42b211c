#include "query/call_times.h"

#include "analysis/analysed/slices.h"
#include "analysis/waits/wait_paths.h"
#include "analysis/waits/waits.h"
#include "query/wait_scales.h"
#include "trace/regions.h"
#include "trace/thread_calls.h"
#include "util/hash.h"
#include "util/whole.h"

#define MAX_HELD_FRAMES (1U << 20)

struct held_stack {
    uint64_t key;
    uint64_t call, site;
    size_t first, depth; /* In `frames`. */
    struct call_time time;
};

struct pending_wait {
    uint64_t event;
    uint64_t ns;
};

/* A call from a callback, which the call around it has yet to take out of its own time. */
struct inner_call {
    uint64_t enter_ticks;
    double ns;
};

struct reader_of_calls {
    struct call_times *times;
    const struct chosen_time *chosen;
    bool cuts_time, counts_waits, is_helper;
    struct wait_scales scales; /* If the scope does not cut time. */
    struct table waits;
    struct array inner;
    struct regions regions;
    double in_calls_ns;

    /* The latest call, whose parts may follow. */
    double share;  /* Of its time that is chosen. */
    double weight; /* Zero unless it begins within the chosen time. */
    uint64_t call, site;
    struct call_time time; /* Until its stack takes it. */
};

void call_times_open(struct call_times *times)
{
    times->sites = TABLE_OF(struct site_time, SITE_TIME_KEY_WORDS);
    times->sent = TABLE_OF(struct sent_total, 1);
    times->sizes = TABLE_OF(struct size_total, 1);
    times->objects = TABLE_OF(struct object_total, 3);
    times->regions = TABLE_OF(struct region_total, 1);
    times->stacks = TABLE_OF(struct held_stack, 1);
    times->frames = ARRAY_OF(uint64_t);
}

void call_times_close(struct call_times *times)
{
    struct table *tables[] = {&times->sites,   &times->sent,    &times->sizes,
                              &times->objects, &times->regions, &times->stacks};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        table_free(tables[i]);
    array_free(&times->frames);
}

static struct site_time *site_of(struct call_times *times, uint64_t call, uint64_t site)
{
    return table_get(&times->sites, (uint64_t[]){call, site, false});
}

static void add_time(struct call_time *sum, struct call_time more)
{
    sum->ns += more.ns;
    sum->wait_ns += more.wait_ns;
}

static void release_stacks(struct call_times *times)
{
    TABLE_EACH (const struct held_stack, held, &times->stacks) {
        const struct site_time *site = site_of(times, held->call, held->site);
        if (site && held->depth)
            times->visit_stack(times->context,
                               &(struct call_stack){site, array_at(&times->frames, held->first),
                                                    held->depth, held->time});
    }
    table_free(&times->stacks);
    times->frames.count = 0;
}

static void add_stack(struct reader_of_calls *reader, const struct event *stack)
{
    struct call_times *times = reader->times;
    const size_t depth = MIN(stack->value_count, SAMPLE_MAX_FRAMES);
    const uint64_t key =
        hash_bytes(hash_word(reader->call, reader->site), stack->values, depth * sizeof(uint64_t));
    if (times->frames.count > MAX_HELD_FRAMES)
        release_stacks(times);
    struct held_stack *held = depth ? table_get(&times->stacks, &key) : NULL;
    if (!held)
        return;
    if (!held->depth) {
        *held = (struct held_stack){key, reader->call, reader->site, times->frames.count};
        while (held->depth < depth && array_push(&times->frames, &stack->values[held->depth]))
            held->depth++;
    }
    add_time(&held->time, reader->time);
    reader->time = (struct call_time){0};
}

static void end_call(struct reader_of_calls *reader)
{
    struct site_time *site = reader->time.ns > 0 || reader->time.wait_ns > 0
                                 ? site_of(reader->times, reader->call, reader->site)
                                 : NULL;
    if (site)
        add_time(&site->unstacked, reader->time);
    reader->time = (struct call_time){0};
}

static void note_waits(struct reader_of_calls *reader, const struct node *node)
{
    NODE_EACH_EDGE (edge, node) {
        if (edge->kind != EDGE_WAIT_ENDS)
            continue;
        const struct node_wait wait = wait_ending_with(edge);
        const uint64_t ns = reader->cuts_time
                                ? chosen_ns_between(reader->chosen, wait.from_ns, wait.to_ns)
                                : scaled_wait_ns(&reader->scales, node, &wait);
        if (!reader->counts_waits || !ns || wait.kind >= WAIT_KINDS ||
            wait.kind == WAIT_THREAD_SLEEP)
            continue;
        reader->times->kind_ns[wait.kind] += (double)ns;
        table_add_sums(&reader->waits, &(struct pending_wait){wait.event, ns});
    }
}

static double take_wait(struct reader_of_calls *reader, uint64_t event)
{
    struct pending_wait *wait =
        reader->waits.entries.count ? table_find(&reader->waits, &event) : NULL;
    if (!wait)
        return 0;
    const double ns = (double)wait->ns;
    table_remove(&reader->waits, wait);
    return ns;
}

static double take_inner_calls(struct reader_of_calls *reader, const struct node *node, double ns)
{
    double inner_ns = 0;
    for (const struct inner_call *inner;
         (inner = array_last(&reader->inner)) && inner->enter_ticks >= node->event.enter_ticks;
         reader->inner.count--)
        inner_ns += inner->ns;
    if (node->flags & FLAG_NESTED)
        array_push(&reader->inner, &(struct inner_call){node->event.enter_ticks, ns});
    else
        reader->inner.count = 0;
    return MIN(inner_ns, ns);
}

/* As the totals count them. */
static void add_traffic(struct reader_of_calls *reader, struct site_time *site,
                        const struct signature *signature, uint64_t ticks)
{
    struct call_times *times = reader->times;
    const unsigned kind = signature->kind;
    const uint64_t count = whole_up_to(reader->weight, MAX_NS);
    const uint64_t bytes = count * signature->bytes;
    if (kind == EVENT_SEND || kind == EVENT_COLLECTIVE || kind == EVENT_PUT)
        site->bytes += (double)bytes;
    if (kind == EVENT_SEND && signature->peer == PEER_NONE)
        return;
    if (kind == EVENT_SEND && count && signature->peer >= 0)
        table_add_sums(&times->sent, &(struct sent_total){(uint64_t)signature->peer, count, bytes});
    if (!reader->cuts_time)
        return;
    if (kind == EVENT_SEND && count)
        table_add_sums(&times->sizes,
                       &(struct size_total){
                           signature->bytes ? 64 - (uint64_t)__builtin_clzll(signature->bytes) : 0,
                           count, bytes});
    if (signature->object && !kind_refers_to_request(kind))
        table_add_sums(&times->objects,
                       &(struct object_total){signature->object, kind, PEER_NONE, count, bytes,
                                              whole_up_to(reader->share * (double)ticks, MAX_NS)});
}

/* What one node of a call stands for. */
struct node_sum {
    uint64_t calls, ticks, min_ticks, max_ticks;
};

static struct node_sum sum_of_node(const struct node *node)
{
    const struct event *event = &node->event;
    const uint64_t ticks = event->exit_ticks - event->enter_ticks;
    if (node_is_fold(node))
        return (struct node_sum){event->values[FOLD_CALLS], event->values[FOLD_TICKS],
                                 event->values[FOLD_MIN_TICKS], event->values[FOLD_MAX_TICKS]};
    if (node->kind == EVENT_SYNC_FOLD)
        return (struct node_sum){event_value(event, SYNC_FOLD_CALLS),
                                 event_value(event, SYNC_FOLD_TICKS)};
    return node->flags & FLAG_PART ? (struct node_sum){0}
                                   : (struct node_sum){1, ticks, ticks, ticks};
}

static void add_call_node(struct reader_of_calls *reader, const struct node *node)
{
    const struct rank *rank = reader->times->rank;
    struct site_time *site = site_of(reader->times, node->call, node->subject);
    if (!site)
        return;
    const struct node_sum sum = sum_of_node(node);
    const double ns = reader->share * (double)sum.ticks * rank->ns_per_tick;
    const double calls = (sum.calls > 1 ? reader->share : reader->weight) * (double)sum.calls;
    if (calls > 0) {
        const uint64_t min_ns = rank_ns(rank, sum.min_ticks);
        site->min_ns = site->calls > 0 ? MIN(site->min_ns, min_ns) : min_ns;
        site->max_ns = MAX(site->max_ns, rank_ns(rank, sum.max_ticks));
    }
    site->is_mpi = node->paradigm == PARADIGM_MPI;
    site->calls += calls;
    site->total_ns += ns;
    reader->in_calls_ns += node->flags & FLAG_NESTED ? 0 : ns;
    if (site->is_mpi && (reader->weight > 0 || ns > 0))
        add_traffic(reader, site, node->event.signature, sum.ticks);
    if (node->flags & FLAG_PART) {
        site->unstacked.ns += ns;
        return;
    }
    reader->time = (struct call_time){ns - take_inner_calls(reader, node, ns),
                                      take_wait(reader, node->event.id)};
    site->wait_ns += reader->time.wait_ns;
    if (reader->is_helper) /* It loses nothing while it has no work. */
        reader->time.ns = MIN(reader->time.ns, reader->time.wait_ns);
}

static void begin_call(struct reader_of_calls *reader, const struct node *node)
{
    const int64_t length_ns = node->exit_ns - node->enter_ns;
    end_call(reader);
    reader->call = node->call;
    reader->site = node->subject;
    reader->weight = reader->cuts_time ? chosen_weight_at(reader->chosen, node->enter_ns) : 1;
    reader->share = !reader->cuts_time || length_ns <= 0
                        ? reader->weight
                        : (double)chosen_ns_between(reader->chosen, node->enter_ns, node->exit_ns) /
                              (double)length_ns;
}

static void add_wait_of(struct reader_of_calls *reader, uint64_t call, uint64_t subject,
                        struct call_time time)
{
    struct site_time *site =
        time.ns > 0 || time.wait_ns > 0 ? site_of(reader->times, call, subject) : NULL;
    if (!site)
        return;
    site->is_mpi = call == CALL_PATH_FINALIZE && !subject;
    site->total_ns += time.ns;
    site->wait_ns += time.wait_ns;
    add_time(&site->unstacked, time);
}

/* Regions are timed by a clock that stands still outside the scope, as it does in pauses. */
static void follow_region(struct reader_of_calls *reader, const struct node *node)
{
    const uint64_t ns = chosen_ns_until(reader->chosen, node->exit_ns);
    const uint64_t count = whole_up_to(chosen_weight_at(reader->chosen, node->exit_ns), MAX_NS);
    if (node->kind == EVENT_END)
        regions_end(&reader->regions, node->subject, ns);
    else if (count)
        regions_begin(&reader->regions, node->subject, ns, false);
    else
        regions_begin_paused(&reader->regions, node->subject, ns, false);
    if (node->kind == EVENT_BEGIN && count > 1)
        table_add_sums(&reader->times->regions,
                       &(struct region_total){node->subject, .calls = count - 1});
}

static void add_node(struct reader_of_calls *reader, const struct node *node)
{
    note_waits(reader, node);
    if (reader->cuts_time && (node->kind == EVENT_BEGIN || node->kind == EVENT_END))
        follow_region(reader, node);
    if (node->marks & (MARK_END | MARK_UNTIMED))
        return;
    if (!(node->flags & FLAG_PART))
        begin_call(reader, node);
    if (kind_is_call(node->kind))
        add_call_node(reader, node);
    else if (node->kind == EVENT_STACK)
        add_stack(reader, &node->event);
    else if (node->kind == EVENT_PICK_UP)
        add_wait_of(reader, CALL_PATH_PICK_UP, node->subject,
                    (struct call_time){.wait_ns = take_wait(reader, node->event.id)});
}

static void add_unreturned_call(struct reader_of_calls *reader, const struct thread_facts *thread,
                                int64_t end_ns)
{
    const struct rank *rank = reader->times->rank;
    const struct current_record *call =
        thread->stuck_ticks ? table_find(&rank->currents, &thread->thread) : NULL;
    struct site_time *site =
        call ? table_get(&reader->times->sites, (uint64_t[]){call->call, call->site, true}) : NULL;
    if (!site)
        return;
    const uint64_t stuck_ns = rank_ns(rank, thread->stuck_ticks);
    const double ns =
        (double)(reader->cuts_time
                     ? chosen_ns_between(reader->chosen, end_ns - (int64_t)stuck_ns, end_ns)
                     : stuck_ns);
    site->is_mpi = true;
    site->total_ns += ns;
    site->unstacked.ns += ns;
    reader->in_calls_ns += ns;
}

double call_times_add_thread(struct call_times *times, const struct thread_facts *thread,
                             const struct chosen_time *chosen)
{
    const struct rank *rank = times->rank;
    const struct analysed_location *location =
        times->trace ? analysed_location_of(times->trace, rank->number, thread->thread) : NULL;
    struct reader_of_calls reader = {times,
                                     chosen,
                                     scope_cuts_time(times->scope),
                                     location && location->role != ROLE_RELAY &&
                                         !times->trace->source.pruning,
                                     thread_is_helper(thread),
                                     .waits = TABLE_OF(struct pending_wait, 1),
                                     ARRAY_OF(struct inner_call)};
    if (location && !reader.cuts_time)
        wait_scales_open(&reader.scales, times->scope, times->trace, rank, thread);
    regions_init(&reader.regions);
    struct node_cursor cursor = cursor_of(times->trace, location);
    for (struct node node; location && cursor_next(&cursor, &node);)
        add_node(&reader, &node);
    end_call(&reader);

    const double finalize_ns = take_wait(&reader, WAIT_IN_FINALIZE);
    add_wait_of(&reader, CALL_PATH_FINALIZE, thread->thread != 0,
                (struct call_time){finalize_ns, finalize_ns});
    const int64_t end_ns =
        times->trace ? timeline_ns(times->trace->source.timeline, rank->number, rank->end_ticks)
                     : 0;
    add_unreturned_call(&reader, thread, end_ns);
    regions_close_all(&reader.regions, chosen_ns_until(chosen, end_ns));
    TABLE_EACH (const struct region_state, state, &reader.regions.states)
        table_add_sums(&times->regions, &state->total);
    regions_free(&reader.regions);
    table_free(&reader.waits);
    wait_scales_free(&reader.scales);
    array_free(&reader.inner);
    return reader.in_calls_ns;
}

/* The span of a parallel region holds all its other calls. */
static void add_sync_totals(struct call_times *times)
{
    TABLE_EACH (const struct sync_total, total, &times->rank->sync_totals) {
        struct site_time *site =
            total->call == CALL_OMP_PARALLEL ? NULL : site_of(times, total->call, total->site);
        if (site)
            site->unstacked.ns += (double)rank_ns(times->rank, total->ticks);
    }
}

void call_times_finish(struct call_times *times)
{
    const struct rank *rank = times->rank;
    release_stacks(times);
    if (scope_cuts_time(times->scope))
        return;
    if (!times->trace)
        add_sync_totals(times);
    TABLE_EACH (const struct site_total, total, &rank->sites) {
        struct site_time *site = site_of(times, total->call, total->site);
        if (!site)
            return;
        const double total_ns = (double)rank_ns(rank, total->ticks);
        site->unstacked.ns += (double)total->calls > site->calls ? total_ns - site->total_ns : 0;
        site->is_mpi = true;
        site->calls = (double)total->calls;
        site->bytes = (double)total->bytes;
        site->total_ns = total_ns;
        site->min_ns = rank_ns(rank, total->min_ticks);
        site->max_ns = rank_ns(rank, total->max_ticks);
    }
}
