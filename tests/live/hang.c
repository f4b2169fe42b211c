/* Verdicts on random programs, against a model of MPI that then runs them to their end. */

#include "live/hang.h"

#include "live/simulation.h"

#define LARGE_BYTES (UINT64_C(1) << 32)
#define SECOND_TICKS UINT64_C(1000000000) /* From one move to the next. */

static void read_message_counters(struct watched *watched,
                                  const struct message_counters *message_counters)
{
    struct buffer records = {0};
    watched->heartbeat.flags = message_counters_write(message_counters, true, &records);
    struct cursor in = cursor_over(&records);
    for (struct section section; section_next(&in, &section);) {
        struct channel_record channel;
        struct request_record request;
        if (record_read(&section, &channel_layout, &channel, NULL))
            table_put(&watched->channels, &channel);
        else if (record_read(&section, &request_layout, &request, NULL))
            array_push(&watched->requests, &request);
    }
    buffer_free(&records);
}

/* With large messages, a call that could return counts as stuck too while data is on the way. */
static void take_heartbeat(struct model *model, int32_t rank, struct watched *watched)
{
    struct process *process = &model->ranks[rank];
    const struct step step = process->program[MIN(process->next, STEPS - 1)];
    struct message_counters audit;
    message_counters_init(&audit);
    message_counters_copy(&audit, &process->message_counters);
    message_counters_add_chunk(&audit, process->chunk);
    bool moving = false;
    EACH_SIDE (side, model) {
        if (side->rank == rank && side->awaited && side->open)
            message_counters_request(&audit, side->event)->awaited_by = 1;
        moving |= side->rank == rank && side->awaited && side->matched && !side->ordinal &&
                  !(side->sends && side->other->finished) && process->message_bytes == LARGE_BYTES;
    }
    read_message_counters(watched, &audit);
    message_counters_free(&audit);

    watched->heard = true;
    const bool ended = process->next == process->length;
    const uint64_t now_ticks =
        ended ? process->since * SECOND_TICKS : model->moment * SECOND_TICKS + SECOND_TICKS * 3 / 4;
    watched->anchor = (struct anchor){now_ticks, .real_ns = (int64_t)now_ticks};
    watched->rank.ns_per_tick = 1;
    table_put(&watched->rank.communicators,
              &(struct communicator_record){COMMUNICATOR_WORLD, .members = RANKS});
    for (size_t call = 0; call < CALLS; call++)
        table_put(&watched->rank.calls, &model_calls[call]);
    if (ended) {
        watched->heartbeat.flags |= HEARTBEAT_ENDED;
        return;
    }
    const bool stuck = process->inside && (!may_leave(model, rank) || moving);
    const bool is_wait = step.call == WAITALL || step.call == WAITANY;
    table_put(&watched->threads,
              &(struct current_record){0, step.call, 0, is_wait ? 0 : COMMUNICATOR_WORLD, step.peer,
                                       step.tag, 1, !process->inside, process->since * SECOND_TICKS,
                                       .heartbeats = stuck, .send_peer = step.send_peer,
                                       .send_tag = step.send_tag});
}

struct verdict {
    bool hangs;
    size_t claimed;
};

/* Each rank's heartbeat is taken at a moment of its own, or else at the end. */
static struct verdict judge(uint64_t seed, bool plain, bool at_the_end)
{
    struct model model = {seed};
    struct watch watch;
    assert_int_equal(watch_open(&watch, &(struct run){.ranks = RANKS}, &(struct error){0}), 0);
    write_programs(&model, plain);
    uint64_t moments[RANKS];
    size_t places[RANKS];
    for (int rank = 0; rank < RANKS; rank++) {
        static struct chunk chunks[RANKS];
        struct chunk *chunk = model.ranks[rank].chunk = &chunks[rank];
        chunk->first_event = chunk->row_count = chunk->signature_count = 0;
        message_counters_init(&model.ranks[rank].message_counters);
        model.ranks[rank].message_bytes = !at_the_end && seed % 2 ? LARGE_BYTES : 8;
        moments[rank] = at_the_end ? UINT64_MAX : random_below(&model.random, 40);
    }
    bool moved = true;
    for (uint64_t moment = 0; moved; moment++) {
        moved = move(&model);
        for (int rank = 0; rank < RANKS; rank++) {
            if (moments[rank] == moment || (!moved && moments[rank] > moment)) {
                take_heartbeat(&model, rank, &watch.ranks[rank]);
                places[rank] = model.ranks[rank].next;
            }
        }
    }

    struct hang hang;
    hang_find(&hang, &watch);
    const struct array *claims[] = {&hang.proven.ranks, &hang.proven.blocked};
    for (size_t i = 0; i < COUNT_OF(claims); i++)
        ARRAY_EACH (const uint32_t, rank, claims[i])
            if (model.ranks[*rank].next != places[*rank] || !model.ranks[*rank].inside)
                fail_msg("with seed %lu, rank %u went on", seed, *rank);
    struct verdict verdict = {.claimed = claims[0]->count + claims[1]->count};
    assert_int_equal(hang.proven.chain.count >= 2, verdict.claimed > 0);
    for (int rank = 0; rank < RANKS; rank++) {
        verdict.hangs |= model.ranks[rank].inside;
        message_counters_free(&model.ranks[rank].message_counters);
    }
    hang_free(&hang);
    watch_close(&watch);
    return verdict;
}

static uint64_t seeds(void)
{
    const char *wanted = getenv("SEEDS");
    return wanted ? strtoull(wanted, NULL, 10) : 10000;
}

TEST(no_rank_that_is_called_deadlocked_ever_goes_on)
{
    uint64_t claims = 0;
    for (uint64_t seed = 0; seed < seeds(); seed++)
        claims += judge(seed, false, false).claimed > 0;
    assert_in_range(claims, seeds() / 10, seeds());
}

/* Counts cannot always tell which wildcard took a message, nor the size of one being sent. */
TEST(nearly_every_hang_is_proven)
{
    for (int plain = 0; plain < 2; plain++) {
        uint64_t hangs = 0;
        uint64_t proven = 0;
        for (uint64_t seed = 0; seed < seeds() / 4; seed++) {
            const struct verdict verdict = judge(seed, plain, true);
            hangs += verdict.hangs;
            proven += verdict.claimed > 0;
        }
        assert_in_range(hangs, seeds() / 20, seeds() / 4 - 1);
        assert_in_range(proven, hangs * (plain ? 95 : 90) / 100, hangs);
    }
}

/* A rank that has been in a call on MPI_COMM_WORLD for eight seconds. */
static void stand_in(struct watched *watched, const struct call_record *call, int32_t peer)
{
    watched->heard = true;
    watched->heartbeat.flags = HEARTBEAT_COLLECTIVES | HEARTBEAT_MESSAGES;
    watched->anchor = (struct anchor){9 * SECOND_TICKS, .real_ns = 9 * NS_PER_S};
    watched->rank.ns_per_tick = 1;
    table_put(&watched->rank.communicators,
              &(struct communicator_record){COMMUNICATOR_WORLD, .members = RANKS});
    table_put(&watched->rank.calls, call);
    table_put(&watched->threads,
              &(struct current_record){0, call->id, 0, COMMUNICATOR_WORLD, peer, 0, 1, false,
                                       SECOND_TICKS, .heartbeats = 1});
}

TEST(members_that_name_different_roots_are_in_different_collectives)
{
    struct watch watch;
    assert_int_equal(watch_open(&watch, &(struct run){.ranks = RANKS}, &(struct error){0}), 0);
    for (int rank = 0; rank < RANKS; rank++)
        stand_in(&watch.ranks[rank], &model_calls[BCAST], rank ? 0 : 1);
    struct hang hang;
    hang_find(&hang, &watch);
    assert_int_equal(hang.accounts.meetings.entries.count, 2);
    TABLE_EACH (const struct meeting, meeting, &hang.accounts.meetings)
        assert_int_equal(meeting->differing.count, meeting->root ? RANKS - 1 : 1);
    assert_int_equal(hang.proven.ranks.count, RANKS);
    hang_free(&hang);
    watch_close(&watch);
}

/* Rank 0 is in a collective, or waits for one. The others have not made it, and wait for rank 0. */
TEST(a_call_that_storage_or_a_connection_may_hold_up_proves_nothing)
{
    const struct {
        struct call_record call;
        bool is_request, is_stuck;
    } cases[] = {
        {{CALLS, CLASS_ONE_TO_ALL, "MPI_Bcast"}, .is_stuck = true},
        {{CALLS, CLASS_ONE_TO_ALL, "MPI_Ibcast"}, .is_request = true, .is_stuck = true},
        {{CALLS, CLASS_FILE, "MPI_File_sync"}},
        {{CALLS, CLASS_FILE, "MPI_File_iwrite_all"}, .is_request = true},
        {{CALLS, CLASS_OTHER, "MPI_Comm_disconnect"}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct watch watch;
        assert_int_equal(watch_open(&watch, &(struct run){.ranks = RANKS}, &(struct error){0}), 0);
        for (int rank = 1; rank < RANKS; rank++)
            stand_in(&watch.ranks[rank], &model_calls[RECV], 0);
        stand_in(watch.ranks, cases[i].is_request ? &model_calls[WAITALL] : &cases[i].call, 1);
        if (cases[i].is_request) {
            table_put(&watch.ranks->rank.calls, &cases[i].call);
            table_put(&watch.ranks->channels,
                      &(struct channel_record){EVENT_COLLECTIVE, COMMUNICATOR_WORLD, .count = 1});
            array_push(&watch.ranks->requests,
                       &(struct request_record){0, EVENT_COLLECTIVE, FLAG_REQUEST, CALLS,
                                                COMMUNICATOR_WORLD, 1, .ordinal = 1,
                                                .awaited_by = 1});
        }
        struct hang hang;
        hang_find(&hang, &watch);
        assert_int_equal(hang.proven.ranks.count, cases[i].is_stuck ? RANKS : 0);
        hang_free(&hang);
        watch_close(&watch);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_rank_that_is_called_deadlocked_ever_goes_on),
        cmocka_unit_test(nearly_every_hang_is_proven),
        cmocka_unit_test(members_that_name_different_roots_are_in_different_collectives),
        cmocka_unit_test(a_call_that_storage_or_a_connection_may_hold_up_proves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
