#include "query/replay/script_writer.h"

#include <math.h>

#define STRIDES_PER_LOOK 4096 /* At the clock. */

struct writer {
    struct scripts *scripts;
    struct shares *shares;
    const struct replay_changes *changes;
    struct intervals intervals; /* One ahead of the call. */
    bool more;                  /* Its current interval has not been written. */

    /* The pass that is not yet written, and the change that comes after it. */
    int64_t pass_ns;
    uint64_t written_event, end_event;
    double carried_ns;

    uint64_t first_needing; /* The first position whose edges are still due, or NOWHERE. */
    int64_t left_ns;        /* As the script has it. */
    int64_t local_ns;
};

static void write_pass(struct writer *writer)
{
    if (writer->pass_ns || writer->end_event != writer->written_event)
        script_put(writer->scripts, CUE_PASS,
                   &(struct cue){writer->pass_ns, {writer->end_event - writer->written_event}});
    writer->written_event = writer->end_event;
    writer->pass_ns = 0;
}

/* What rounding leaves over is carried on. */
static void pass_to(struct writer *writer, uint64_t end_event)
{
    const int64_t ns = llrint(MIN(MAX(writer->carried_ns, -(double)MAX_NS), (double)MAX_NS));
    if (ns && writer->end_event != writer->written_event)
        write_pass(writer);
    writer->pass_ns += ns;
    writer->carried_ns -= (double)ns;
    writer->end_event = MAX(writer->end_event, end_event);
}

static void put(struct writer *writer, enum cue_kind kind, struct cue cue)
{
    write_pass(writer);
    script_put(writer->scripts, kind, &cue);
}

static uint64_t report(struct writer *writer)
{
    pass_to(writer, writer->end_event);
    put(writer, CUE_REPORT, (struct cue){0});
    return writer->scripts->reports - 1;
}

static void enter_collectives(struct writer *writer, const struct interval *interval,
                              int64_t added_ns)
{
    for (uint64_t position = interval->position; position < interval->end; position++) {
        const struct node node = analysed_node(writer->shares->trace, position);
        const struct node_edge *member = node_edge_of(&node, EDGE_MEMBERSHIP);
        if (member)
            put(writer, CUE_ARRIVE,
                (struct cue){node.enter_ns,
                             {member->event},
                             member->rank,
                             membership_size(member->value),
                             {membership_place(member->value)},
                             member->flags,
                             added_ns});
    }
}

/* Takes out of the interval what its calls no longer cost. Returns whether that includes the call
 * that ends it. */
static bool drop_costs(struct writer *writer, const struct interval *interval)
{
    struct shares *shares = writer->shares;
    if (writer->changes->costs == COSTS_MEASURED || !shares_chooses(shares, interval))
        return false;
    const int64_t folded_ns = shares_folded_ns(shares, interval);
    const bool is_local =
        !interval->communicates && !interval->last &&
        is_mpi_call(analysed_node(shares->trace, interval->position).event.signature);
    if (writer->changes->costs == COSTS_NONE) {
        writer->carried_ns -= (double)folded_ns;
        return interval->communicates || is_local;
    }
    writer->local_ns += folded_ns + (is_local ? interval->exit_ns - interval->enter_ns : 0);
    return interval->communicates;
}

static struct interval_change change_gap(struct writer *writer, bool is_waiting)
{
    const struct replay_changes *changes = writer->changes;
    const struct interval_change change =
        changes->change ? changes->change(changes->context, &writer->intervals.current, is_waiting)
                        : (struct interval_change){0};
    writer->carried_ns += change.own_ns;
    return change;
}

static bool binds(const struct replay_changes *changes, const struct node_edge *edge)
{
    return edge->kind < WAIT_KINDS && edge->flags & EDGE_BINDS &&
           (edge->kind != WAIT_LATE_PROGRESS || changes->costs == COSTS_MEASURED) &&
           (edge->kind != WAIT_THREAD_LOCK || !changes->frees_locks);
}

/* `lead_ns` is the time from the call's entry to its cause. */
static void need(struct writer *writer, const struct node *node, struct node_edge edge,
                 int64_t lead_ns)
{
    const bool needs_members = edge.flags & (EDGE_ALL | EDGE_PREFIX);
    const struct node posted =
        needs_members ? analysed_posting(writer->shares->trace,
                                         writer->intervals.current.location->rank, node)
                      : *node;
    const struct node_edge *member = needs_members ? node_edge_of(&posted, EDGE_MEMBERSHIP) : NULL;
    if (!member) {
        put(writer, CUE_NEED, (struct cue){lead_ns, {edge.event}, edge.rank});
        return;
    }
    const uint32_t size = membership_size(member->value);
    put(writer, CUE_GATHER,
        (struct cue){lead_ns - edge.ns,
                     {member->event},
                     member->rank,
                     size,
                     {edge.flags & EDGE_PREFIX ? membership_place(member->value) + 1 : size}});
}

/* Returns when the call had all that it needs. */
static int64_t leave(struct writer *writer, const struct stride *stride, uint64_t end)
{
    enum cue_kind kind = CUE_KINDS;
    int64_t ready_ns = stride->enter_ns;
    for (uint64_t position = writer->first_needing; position < end; position++) {
        const struct node node = analysed_node(writer->shares->trace, position);
        NODE_EACH_EDGE (edge, &node) {
            if (!binds(writer->changes, edge))
                continue;
            const int64_t cause_ns = MIN(edge->ns, stride->exit_ns);
            const bool starts = node.call == CALL_OMP_IDLE || node.call == CALL_THREAD_START;
            ready_ns = starts && kind != CUE_START ? cause_ns : MAX(ready_ns, cause_ns);
            kind = starts || kind == CUE_START ? CUE_START : CUE_LEAVE;
            need(writer, &node, *edge, cause_ns - stride->enter_ns);
        }
    }
    writer->first_needing = NOWHERE;
    if (kind != CUE_KINDS) {
        put(writer, kind,
            (struct cue){ready_ns - stride->enter_ns,
                         .later_ns = stride->exit_ns - writer->left_ns});
        writer->left_ns = stride->exit_ns;
    }
    return ready_ns;
}

/* Writes the intervals up to the end of the call, and returns the position after them. */
static uint64_t enter(struct writer *writer, struct stride *stride)
{
    const struct interval *interval = &writer->intervals.current;
    uint64_t end = 0;
    for (bool is_waiting = false, goes_on = true; goes_on; is_waiting = true) {
        const struct interval_change change = change_gap(writer, is_waiting);
        pass_to(writer, interval->end_event);
        if (interval->has_edges)
            writer->first_needing = MIN(writer->first_needing, interval->position);
        if (interval->has_members || interval->is_barrier)
            enter_collectives(writer, interval, change.team_ns);
        stride->exit_ns = interval->exit_ns;
        stride->has_skip |= interval->is_skip;
        end = interval->end;
        writer->more = intervals_next(&writer->intervals);
        goes_on = writer->more && UNLIKELY(interval->between_polls) &&
                  interval->exit_ns <= writer->shares->part->to_ns &&
                  shares_is_waiting(writer->shares, interval);
    }
    return end;
}

/* A test in passing leaves its edges to the next call, if that waits or tests. */
static void write_stride(struct writer *writer)
{
    const struct interval *interval = &writer->intervals.current;
    struct extrapolation *extrapolation = writer->changes->extrapolation;
    struct stride stride = {interval->from_ns, interval->enter_ns, .site = interval->subject};
    if (extrapolation && extrapolation_wants_report(extrapolation, interval))
        extrapolation_take_report(extrapolation, report(writer));
    const double rate = extrapolation ? extrapolation_rate(extrapolation, &writer->intervals) : 0;
    if (rate != 0 && (interval->is_skip ||
                      traced_by_chance(writer->shares->part, interval->from_ns, interval->exit_ns)))
        writer->carried_ns += rate * (double)interval_gap_ns(interval);
    const bool is_instant = drop_costs(writer, interval);
    const bool tests = interval->tests;
    const uint64_t end = enter(writer, &stride);
    const bool defers = tests && writer->more && interval->completes;
    const int64_t ready_ns = defers ? stride.enter_ns : leave(writer, &stride, end);
    if (is_instant)
        writer->carried_ns -= (double)(stride.exit_ns - ready_ns);
    if (extrapolation && extrapolation_add_stride(extrapolation, &stride))
        writer->carried_ns += rate * (double)(stride.exit_ns - MAX(ready_ns, stride.enter_ns));
}

/* Writes the strides, and returns when the last ended. Where the traced part ends, the location
 * stops within a gap or at the entry of a call. */
static int64_t write_strides(struct writer *writer)
{
    const struct interval *interval = &writer->intervals.current;
    const int64_t to_ns = writer->shares->part->to_ns;
    for (uint64_t strides = 1; writer->more; strides++) {
        if (UNLIKELY(interval->exit_ns > to_ns)) {
            change_gap(writer, false);
            return interval->from_ns <= to_ns ? MIN(interval->enter_ns, to_ns) : 0;
        }
        if (strides % STRIDES_PER_LOOK == 0 && !worker_may_go_on(writer->shares->worker))
            break;
        write_stride(writer);
    }
    return interval->exit_ns;
}

struct script_ending script_write(struct scripts *scripts, struct shares *shares,
                                  const struct replay_changes *changes,
                                  const struct analysed_location *location)
{
    struct writer writer = {scripts,
                            shares,
                            changes,
                            shares_intervals(shares, location),
                            .written_event = location->first_event,
                            .end_event = location->first_event,
                            .first_needing = NOWHERE};
    if (!script_begin(scripts, location_id((uint32_t)location->rank, location->thread),
                      location->first_event))
        return (struct script_ending){0};
    if (changes->extrapolation)
        extrapolation_begin_location(changes->extrapolation, location);
    writer.more = intervals_next(&writer.intervals);
    const int64_t end_ns = write_strides(&writer);
    const struct script_ending ending = {end_ns, report(&writer), writer.local_ns};
    if (changes->extrapolation)
        extrapolation_end_location(changes->extrapolation, ending.report);
    script_end(scripts);
    return ending;
}
