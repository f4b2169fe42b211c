#include "analysis/analysed/nodes.h"

#include "analysis/model/own_ranks.h"
#include "analysis/profile/poll_loops.h"
#include "analysis/waits/critical_path.h"

#define MAX_OPEN_REGIONS 16384
#define MAX_OPEN_PROBES 65536
#define MAX_BLOCK_BYTES (4U << 20) /* Of one column. */
#define WRITTEN_BYTES (256U << 10) /* At a time. */

struct open_region {
    uint64_t identity, position;
};

/* A message that a probe has found, and no receive has yet taken. */
struct found_message {
    uint64_t communicator;
    int64_t peer, tag;
};

struct known_call {
    uint32_t id_plus_one;
    uint8_t class;
    bool is_test;
};

struct writer {
    const struct node_input *input;
    struct node_lists *lists;
    struct block_encoder encoder;
    struct buffer packed; /* The blocks from `first_unwritten` on. */
    size_t first_unwritten;

    /* Each is read one ahead. */
    const struct edge *edge;
    struct spool_reader *waits;
    const struct wait_span *wait;
    const struct path_leg *leg;
    bool is_on_path;
    int64_t path_ns; /* When it came. */
    uint64_t path_leaves_ns;

    const struct rank *rank;
    bool has_lost_events;
    struct known_call calls[256];
    struct analysed_location location;
    uint64_t location_id;
    struct analysed_block block;
    struct fit_piece piece;
    struct clock_reader causes_clock;
    struct array regions; /* struct open_region, outermost first. */
    struct table found;
    struct array edges; /* Of the present node. */
    struct wait_span latest_wait;
    struct node node;
    uint64_t left_ticks;
};

static void write_packed(struct writer *writer)
{
    const struct node_input *input = writer->input;
    struct array *blocks = &writer->lists->blocks;
    if (!writer->packed.size)
        return;
    pthread_mutex_lock(input->lock);
    input->trace->file.error = &input->analysis->worker->error;
    const uint64_t offset =
        scratch_append(&input->trace->file, writer->packed.data, writer->packed.size);
    input->trace->file.error = input->trace->error;
    pthread_mutex_unlock(input->lock);
    for (; writer->first_unwritten < blocks->count; writer->first_unwritten++)
        ((struct analysed_block *)array_at(blocks, writer->first_unwritten))->offset += offset;
    buffer_clear(&writer->packed);
}

static void end_block(struct writer *writer)
{
    struct analysed_block *block = &writer->block;
    if (!(block->count = writer->encoder.count))
        return;
    block->offset = writer->packed.size;
    if (!block_encoder_finish(&writer->encoder, &writer->packed))
        error_set(&writer->input->analysis->worker->error, "the analysis ran out of memory");
    block->stored_bytes = (uint32_t)(writer->packed.size - block->offset);
    array_push(&writer->lists->blocks, block);
    writer->location.blocks++;
    if (writer->packed.size >= WRITTEN_BYTES)
        write_packed(writer);
}

HOT void widen(struct writer *writer, struct analysed_block *block, const struct node *node)
{
    block->from_ns = MIN(block->from_ns, node->enter_ns);
    block->to_ns = MAX(block->to_ns, node->exit_ns);
    const unsigned kind = node->event.signature->kind;
    if (UNLIKELY(kind >= EVENT_SKIP))
        block->has_marks |= kind == EVENT_SKIP || kind == EVENT_MARK || kind == EVENT_VALUE ||
                            kind == EVENT_HAND_OFF || kind == EVENT_PICK_UP;
    NODE_EACH_EDGE (edge, node) {
        if (edge->kind < EDGE_WAIT_BEGINS)
            continue;
        writer->path_ns = edge->kind == EDGE_PATH_JOINS ? edge->ns : writer->path_ns;
        block->waits_until_ns = edge->kind == EDGE_WAIT_ENDS ? edge->ns : block->waits_until_ns;
        block->from_ns =
            MIN(block->from_ns, edge->kind == EDGE_PATH_LEAVES ? writer->path_ns : edge->ns);
        block->to_ns = MAX(block->to_ns, edge->ns);
    }
}

HOT void put_node(struct writer *writer, struct node *node)
{
    const struct block_encoder *encoder = &writer->encoder;
    if (UNLIKELY(encoder->count == writer->input->trace->block_nodes ||
                 node->event.id != writer->block.first_event + encoder->count ||
                 encoder->columns[COLUMN_VALUES].size > MAX_BLOCK_BYTES ||
                 encoder->columns[COLUMN_SHAPE].size > MAX_BLOCK_BYTES))
        end_block(writer);
    struct analysed_block *block = &writer->block;
    if (UNLIKELY(!encoder->count))
        *block = (struct analysed_block){writer->lists->nodes,        node->event.id,
                                         .enter_ns = node->enter_ns,  .from_ns = INT64_MAX,
                                         .to_ns = INT64_MIN,          .path_ns = writer->path_ns,
                                         .waits_until_ns = INT64_MIN, .rank = encoder->rank};
    node->edges = writer->edges.items;
    node->edges_end = node->edges + writer->edges.count;
    widen(writer, block, node);
    block_encoder_add(&writer->encoder, node);
    writer->edges.count = 0;
    writer->lists->nodes++;
}

HOT void add_edge(struct writer *writer, struct node_edge edge)
{
    ARRAY_ADD(&writer->edges, struct node_edge, edge);
}

HOT void add_waits(struct writer *writer, int64_t before_ns)
{
    for (const struct wait_span *wait;
         (wait = writer->wait) && wait->location == writer->location_id &&
         (int64_t)wait->from_ns < before_ns;
         writer->wait = spool_next(writer->waits)) {
        add_edge(writer, (struct node_edge){(int64_t)wait->from_ns, wait->event, 0,
                                            writer->rank->number, EDGE_WAIT_BEGINS});
        add_edge(writer,
                 (struct node_edge){(int64_t)wait->to_ns, event_id(location_thread(wait->cause), 0),
                                    wait->kind, location_rank(wait->cause), EDGE_WAIT_ENDS});
        writer->latest_wait = *wait;
    }
}

/* Where workers shared the search, a leg comes in pieces. */
HOT void add_path(struct writer *writer, int64_t before_ns)
{
    for (;;) {
        const struct path_leg *leg =
            writer->leg && writer->leg->location == writer->location_id ? writer->leg : NULL;
        if (writer->is_on_path && (!leg || leg->from_ns != writer->path_leaves_ns)) {
            if ((int64_t)writer->path_leaves_ns >= before_ns)
                return;
            add_edge(writer,
                     (struct node_edge){(int64_t)writer->path_leaves_ns, .kind = EDGE_PATH_LEAVES});
            writer->is_on_path = false;
        }
        if (!leg || (!writer->is_on_path && (int64_t)leg->from_ns >= before_ns))
            return;
        if (!writer->is_on_path)
            add_edge(writer, (struct node_edge){(int64_t)leg->from_ns, .kind = EDGE_PATH_JOINS});
        writer->is_on_path = true;
        writer->path_leaves_ns = leg->from_ns + leg->length_ns;
        writer->leg = sorter_next(writer->input->legs);
    }
}

HOT void add_dependency(struct writer *writer, struct node *node, struct node_edge edge)
{
    const struct wait_span *wait = &writer->latest_wait;
    edge.ns =
        (int64_t)analysis_ns(writer->input->analysis, &writer->causes_clock, edge.rank, edge.value);
    edge.value = 0;
    if (!(edge.flags & EDGE_OF_MEMBER) && wait->event == node->event.call_id &&
        wait->kind == edge.kind && (int64_t)wait->to_ns == edge.ns)
        edge.flags |= EDGE_BINDS;
    if (!(edge.flags & EDGE_BINDS) && wait_source_of(edge.kind) != SOURCE_SEND)
        return;
    edge.flags &= (uint16_t) ~(EDGE_MAY_WAIT | EDGE_NEEDED | EDGE_GLOBAL);
    if (edge.kind != WAIT_LATE_PROGRESS && !(edge.flags & EDGE_UNFINISHED))
        node->marks &= (uint8_t)~MARK_UNLINKED;
    add_edge(writer, edge);
}

HOT void add_edges(struct writer *writer, struct node *node)
{
    unsigned marks = 0;
    const uint64_t rank = writer->rank->number;
    for (const struct edge *edge;
         (edge = writer->edge) && edge->rank == rank && edge->event <= node->event.id;
         writer->edge = sorter_next(writer->input->edges)) {
        const struct node_edge kept = {0,
                                       edge->cause_event,
                                       edge->cause_ticks,
                                       (uint32_t)edge->cause_rank,
                                       (uint16_t)edge->kind,
                                       (uint16_t)edge->flags};
        if (UNLIKELY(edge->event < node->event.id))
            continue;
        if (edge->kind < WAIT_KINDS)
            add_dependency(writer, node, kept);
        else if (edge->kind != EDGE_UNLINKED)
            add_edge(writer, kept);
        else if (!(kept.value & UNLINKED_SEND))
            marks |= MARK_UNLINKED | (kept.value & UNLINKED_COLLECTIVE ? MARK_COLLECTIVE : 0U) |
                     (kept.value & UNLINKED_IN_THE_DARK ? MARK_IN_THE_DARK : 0U);
        if (edge->kind == EDGE_MEMBERSHIP && edge->flags & MEMBER_ENDS_PHASE)
            marks |= MARK_PHASE_END;
    }
    node->marks |= (uint8_t)marks;
}

/* Regions may cross, so the one that ends need not be the innermost. */
static void follow_regions(struct array *regions, uint64_t position, const struct signature *marker)
{
    if (marker->kind == EVENT_BEGIN && regions->count < MAX_OPEN_REGIONS)
        array_push(regions, &(struct open_region){marker->object, position});
    struct open_region *open = regions->items;
    for (size_t i = regions->count; marker->kind == EVENT_END && i--;) {
        if (open[i].identity == marker->object) {
            memmove(&open[i], &open[i + 1], (--regions->count - i) * sizeof *open);
            return;
        }
    }
}

/* Whether it is the first probe to find its message. */
static bool follow_probes(struct table *found, const struct signature *signature)
{
    const bool takes = signature->kind != EVENT_PROBE;
    const struct found_message message = {signature->object, signature->peer, signature->tag};
    struct found_message *earlier = table_find(found, &message);
    if (!takes && !earlier && found->entries.count < MAX_OPEN_PROBES)
        table_put(found, &message);
    else if (takes && earlier)
        table_remove(found, earlier);
    else if (takes && (signature->peer < 0 || signature->tag < 0))
        table_free(found); /* It may have taken any of them. */
    return !takes && !earlier;
}

/* Linking tells of the receives and collectives that lack a link. These lack one unless an edge
 * comes: a pick-up, a probe, and an end that pruning has cut from its start. */
HOT bool needs_edge(struct writer *writer, const struct node *node)
{
    const struct signature *signature = node->event.signature;
    const unsigned kind = signature->kind;
    if (signature->peer == PEER_NONE || kind == EVENT_PICK_UP)
        return kind == EVENT_PICK_UP;
    if ((kind == EVENT_PROBE ||
         (writer->found.entries.count && (kind == EVENT_RECEIVE || kind == EVENT_POST))) &&
        follow_probes(&writer->found, signature))
        return true;
    if (kind == EVENT_POST)
        return node->class == CLASS_PROBE;
    return signature->peer == PEER_OUTSIDE && writer->input->trace->source.pruning &&
           !(signature->flags & FLAG_REQUEST) &&
           (kind == EVENT_COMPLETE || kind == EVENT_CALL || kind == EVENT_PROBE);
}

HOT const struct known_call *known_call(struct writer *writer, uint16_t id)
{
    struct known_call *known = &writer->calls[id % COUNT_OF(writer->calls)];
    if (UNLIKELY(known->id_plus_one != id + 1U)) {
        const struct call_record *call = rank_call(writer->rank, id);
        *known = (struct known_call){id + 1U, (uint8_t)call->class,
                                     strstr(call->name, "MPI_Test") == call->name};
    }
    return known;
}

/* Whether it is a test that did not fail, at a site where the thread is not known to wait. */
HOT bool tests_in_passing(struct writer *writer, const struct event *event)
{
    if (LIKELY(!known_call(writer, event->signature->call)->is_test))
        return false;
    const struct poll_loop *loop = table_find(
        &writer->rank->polls, (uint64_t[]){event_thread(event->id), event->signature->site});
    return !loop || loop->verdict == POLLS_WORK;
}

static uint32_t distance_back(uint64_t from, uint64_t to)
{
    return from - to <= UINT32_MAX ? (uint32_t)(from - to) : 0;
}

HOT void set_times(struct writer *writer, struct node *node)
{
    const struct timeline *timeline = writer->input->trace->source.timeline;
    node->enter_ns =
        ticks_to_ns(&writer->piece, timeline, writer->rank->number, node->event.enter_ticks);
    node->exit_ns =
        ticks_to_ns(&writer->piece, timeline, writer->rank->number, node->event.exit_ticks);
}

HOT void add_event(void *context, const struct event *event)
{
    struct writer *writer = context;
    struct analysed_location *location = &writer->location;
    const struct signature *signature = event->signature;
    const struct open_region *region = array_last(&writer->regions);
    struct node *node = &writer->node;
    const bool is_part =
        event->call_id != event->id && location->count && event->id == location->last_event + 1;
    node->event = *event;
    node->to_call = is_part ? node->to_call + 1 : 0;
    node->to_region = region ? distance_back(writer->lists->nodes, region->position) : 0;
    node->class = kind_is_annotation(signature->kind) ? CLASS_OTHER
                                                      : known_call(writer, signature->call)->class;
    node->marks =
        (event->untimed ? MARK_UNTIMED : 0U) | (needs_edge(writer, node) ? MARK_UNLINKED : 0U);
    if (!is_part) {
        set_times(writer, node);
        location->has_nesting |=
            event->enter_ticks < writer->left_ticks && signature->kind != EVENT_LIFE;
        writer->left_ticks = MAX(writer->left_ticks, event->exit_ticks);
    }
    if (UNLIKELY(is_poll(signature))) {
        location->has_polls = true;
        node->marks |=
            is_part || verdict_on(writer->rank, location->thread, signature) <= POLLS_IDLE
                ? 0
                : MARK_WORKS;
    } else if (node->class == CLASS_COMPLETION) {
        node->marks |= !is_part && tests_in_passing(writer, event) ? MARK_WORKS : 0U;
    } else if (UNLIKELY(kind_nests(signature->kind))) {
        follow_regions(&writer->regions, writer->lists->nodes, signature);
    }
    if (!is_part && !event->untimed) {
        add_waits(writer, node->exit_ns);
        add_path(writer, node->exit_ns);
    }
    add_edges(writer, node);
    location->phase_ends += !!(node->marks & MARK_PHASE_END);
    location->first_event = location->count++ ? location->first_event : event->id;
    location->last_event = event->id;
    put_node(writer, node);
}

static void add_chunk(void *writer, const struct chunk *chunk, struct event *latest)
{
    walk_chunk(chunk, latest, add_event, writer);
}

static bool go_on(void *context)
{
    return worker_may_go_on(((struct writer *)context)->input->analysis->worker);
}

static void add_end(struct writer *writer, const struct thread_facts *facts)
{
    const struct rank *rank = writer->rank;
    const struct current_record *call =
        facts->stuck_ticks ? table_find(&rank->currents, &facts->thread) : NULL;
    struct signature signature = {.kind = EVENT_NOTHING};
    struct node node = {{writer->location.last_event + 1, &signature,
                         .enter_ticks = rank->end_ticks, .exit_ticks = rank->end_ticks},
                        .marks = MARK_END};
    if (call) {
        signature = (struct signature){
            call->site,         call->object,         0,         (int32_t)call->peer,
            (int32_t)call->tag, (uint16_t)call->call, EVENT_CALL};
        node.event.enter_ticks = call->enter_ticks;
        node.marks |= MARK_UNFINISHED;
    }
    set_times(writer, &node);
    add_waits(writer, INT64_MAX);
    add_path(writer, INT64_MAX);
    put_node(writer, &node);
    end_block(writer);
}

static void skip_to_location(struct writer *writer)
{
    while (writer->edge && writer->edge->rank < writer->rank->number)
        writer->edge = sorter_next(writer->input->edges);
    while (writer->wait && writer->wait->location < writer->location_id)
        writer->wait = spool_next(writer->waits);
    while (writer->leg && writer->leg->location < writer->location_id)
        writer->leg = sorter_next(writer->input->legs);
}

static enum location_role role_of(const struct rank *rank, const struct thread_facts *facts)
{
    if (rank_is_relay(rank, facts->thread))
        return ROLE_RELAY;
    return facts->is_team_worker     ? ROLE_TEAM_WORKER
           : thread_is_helper(facts) ? ROLE_HELPER
                                     : ROLE_MPI;
}

static void add_location(struct writer *writer, const struct thread_facts *facts)
{
    const struct rank *rank = writer->rank;
    const struct timeline *timeline = writer->input->trace->source.timeline;
    const bool takes_part = !facts->thread || thread_takes_part(facts) || facts->stuck_ticks;
    writer->location = (struct analysed_location){
        .first = writer->lists->nodes,
        .rank = rank->number,
        .thread = facts->thread,
        .role =
            takes_part || rank_is_relay(rank, facts->thread) ? role_of(rank, facts) : ROLE_OTHER,
        .in_team = facts->in_team,
        .first_block = writer->lists->blocks.count,
        .start_ns = timeline_ns(timeline, rank->number, rank->process.start_ticks),
        .end_ns = timeline_ns(timeline, rank->number, rank->end_ticks),
    };
    writer->location_id = location_id(rank->number, facts->thread);
    writer->latest_wait = (struct wait_span){.kind = WAIT_KINDS};
    writer->regions.count = writer->left_ticks = 0;
    table_free(&writer->found);
    skip_to_location(writer);
    if (takes_part || facts->total.events) {
        writer->has_lost_events |=
            !thread_walk_events(writer->input->analysis->worker->run, rank, facts,
                                &(struct walker){add_event, go_on, writer, true, true, add_chunk});
        add_end(writer, facts);
    }
    array_push(&writer->lists->locations, &writer->location);
}

static void add_missing_ranks(struct writer *writer, uint32_t end_rank)
{
    struct node_lists *lists = writer->lists;
    while (writer->input->analysis->worker->first_rank + lists->ranks.count < end_rank &&
           array_push(&lists->ranks, &(struct analysed_rank){lists->locations.count}))
        continue;
}

static void add_rank(void *context, struct rank *rank)
{
    struct writer *writer = context;
    const struct analysis *analysis = writer->input->analysis;
    struct analysed_rank entry = {writer->lists->locations.count,  rank->threads.entries.count,
                                  .has_gaps = rank_has_gaps(rank), .team_size = rank->team_size,
                                  .traced_from_ns = INT64_MIN,     .traced_to_ns = INT64_MAX,
                                  .thinning = rank->thinning};
    const struct timeline *timeline = writer->input->trace->source.timeline;
    if (analysis->worker->run->thinned) {
        entry.thinning = analysis->worker->thinning;
        entry.thinning.whole_from_ticks = rank->end_ticks;
    }
    if (rank->pauses.before_window.to_ticks)
        entry.traced_from_ns = timeline_ns(
            timeline, rank->number, MIN(rank->pauses.before_window.to_ticks, rank->end_ticks));
    if (rank->limited || !rank->ended)
        entry.traced_to_ns = timeline_ns(timeline, rank->number,
                                         rank->limited ? rank->limit_ticks : rank->end_ticks);
    add_missing_ranks(writer, rank->number);
    polling_judge(rank, analysis->worker->run, &analysis->facts->symbols);
    writer->rank = rank;
    writer->has_lost_events = false;
    memset(writer->calls, 0, sizeof writer->calls);
    writer->encoder.rank = rank->number;
    writer->piece = (struct fit_piece){0};
    TABLE_EACH (const struct thread_facts, facts, &rank->threads) {
        entry.has_flows |= facts->total.flows != 0;
        add_location(writer, facts);
    }
    entry.is_damaged = rank->damage || writer->has_lost_events;
    entry.state = rank->limited                      ? STREAM_LIMITED
                  : rank->ended && !entry.is_damaged ? STREAM_WHOLE
                                                     : STREAM_CUT;
    array_push(&writer->lists->ranks, &entry);
}

void nodes_write(const struct node_input *input, struct node_lists *lists)
{
    struct worker *worker = input->analysis->worker;
    *lists = (struct node_lists){ARRAY_OF(struct analysed_rank), ARRAY_OF(struct analysed_location),
                                 ARRAY_OF(struct analysed_block)};
    struct writer writer = {input,
                            lists,
                            .edge = sorter_next(input->edges),
                            .waits = spool_read_all(input->waits),
                            .leg = input->legs ? sorter_next(input->legs) : NULL,
                            .regions = ARRAY_OF(struct open_region),
                            .found = TABLE_OF(struct found_message, 3),
                            .edges = ARRAY_OF(struct node_edge)};
    writer.wait = spool_next(writer.waits);
    block_encoder_init(&writer.encoder);
    if (array_reserve(&writer.edges, 1))
        own_ranks_each(worker, rank_load_totals, add_rank, &writer);
    add_missing_ranks(&writer, worker->end_rank);
    exchange_take_relay(input->sharers, 0); /* So that a small file is always the same. */
    write_packed(&writer);
    exchange_pass_relay(input->sharers, 0);
    block_encoder_free(&writer.encoder);
    buffer_free(&writer.packed);
    array_free(&writer.regions);
    array_free(&writer.edges);
    table_free(&writer.found);
}

void node_lists_free(struct node_lists *lists)
{
    array_free(&lists->ranks);
    array_free(&lists->locations);
    array_free(&lists->blocks);
}
