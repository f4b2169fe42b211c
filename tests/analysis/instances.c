/* Collective calls of two or three ranks, matched into instances. */

#include "analysis/engine/exchange_threads.h"
#include "analysis/match/linking.h"
#include "support/builder.h"
#include "support/testing.h"

struct result {
    const struct run *run;
    struct buffer text;
    struct instance_counts counts;
};

static void describe(void *context, const struct instance *instance)
{
    struct buffer *text = &((struct result *)context)->text;
    for (size_t i = 0; i < instance->count; i++)
        buffer_format(text, "%s%d-%d", i ? " " : "[", (int)instance->members[i].posted.enter_ticks,
                      (int)instance->members[i].completed.exit_ticks);
    buffer_format(text, "]%s", instance_synchronises(instance) ? "=" : "");
}

static void link_all(struct exchange *exchange, void *context)
{
    struct result *result = context;
    struct worker worker = worker_for(result->run, exchange, 0);
    struct warnings warnings;
    warnings_init(&warnings);
    struct link_visitor visitor = {.instance = describe, .context = result};
    result->counts = linking_run(&worker, &visitor, &warnings).collectives;
    warnings_free(&warnings);
}

/* An instance is each member's "entry-exit" in brackets, then "=" if it synchronises them. This
 * ends the run. */
static void assert_instances(struct built_run *built, const char *text, uint64_t incomplete,
                             uint64_t mismatched)
{
    struct result result = {&built->run};
    built_finalize(built, 10000);
    exchange_run_threads(1, link_all, &result);
    built_destroy(built);
    assert_string_equal(buffer_text(&result.text), text);
    assert_int_equal(result.counts.incomplete, incomplete);
    assert_int_equal(result.counts.mismatched, mismatched);
    buffer_free(&result.text);
}

static uint64_t call_on(struct built_run *built, uint32_t rank, uint64_t communicator,
                        enum built_call call, uint64_t at)
{
    struct signature signature = call_of(call, PEER_NONE, TAG_NONE, 8);
    signature.object = communicator;
    return put_event(main_thread(built, rank), signature, at, at + 5);
}

static uint64_t call(struct built_run *built, uint32_t rank, enum built_call id, uint64_t at)
{
    return call_on(built, rank, COMMUNICATOR_WORLD, id, at);
}

static void wait_for(struct built_run *built, uint32_t rank, uint64_t request, uint64_t at)
{
    put_follow_up(main_thread(built, rank), request, call_of(CALL_WAIT, PEER_NONE, TAG_NONE, 0), at,
                  at + 5);
}

static void define(struct built_run *built, uint32_t rank, uint64_t identity, uint64_t members)
{
    put_record(&built->ranks[rank], &communicator_layout,
               &(struct communicator_record){identity, .members = members});
}

TEST(a_missing_member_makes_an_instance_incomplete)
{
    struct built_run *built = built_create(2);
    call(built, 0, CALL_ALLREDUCE, 10);
    call(built, 1, CALL_ALLREDUCE, 11);
    call(built, 0, CALL_BCAST, 20);
    assert_instances(built, "[10-15 11-16]=[20-25]", 1, 0);
}

TEST(different_calls_are_a_mismatch)
{
    struct built_run *built = built_create(2);
    call(built, 0, CALL_BARRIER, 10);
    call(built, 1, CALL_BCAST, 11);
    assert_instances(built, "[10-15 11-16]", 0, 1);
}

/* Each rank has its own ids for calls. */
static void call_named(struct built_run *built, uint32_t rank, const char *name,
                       enum call_class class, int32_t root)
{
    struct signature signature = call_of(CALL_BCAST, root, TAG_NONE, 0);
    signature.call = (uint16_t)(50 + rank);
    signature.object = 77;
    put_record(&built->ranks[rank], &call_layout,
               &(struct call_record){signature.call, class, name});
    put_event(main_thread(built, rank), signature, 10, 15);
}

TEST(calls_of_one_class_are_a_mismatch_unless_mpi_lets_them_meet)
{
    const struct {
        const char *names[2];
        enum call_class class;
        bool differ;
        int32_t roots[2];
        uint64_t flags;
    } cases[] = {
        {{"MPI_Win_fence", "MPI_Win_free"}, CLASS_WINDOW_SYNC, true},
        {{"MPI_Bcast", "MPI_Ibcast"}, CLASS_ONE_TO_ALL, true},
        {{"MPI_Bcast", "MPI_Scatter"}, CLASS_ONE_TO_ALL, true},
        {{"MPI_Bcast", "MPI_Bcast"}, CLASS_ONE_TO_ALL, true, {0, 1}},
        {{"MPI_Bcast", "MPI_Bcast"}, CLASS_ONE_TO_ALL, false, {0, PEER_NONE}, COMMUNICATOR_INTER},
        {{"MPI_Bcast", "MPI_Bcast_c"}, CLASS_ONE_TO_ALL, false, {1, 1}},
        {{"MPI_Comm_accept", "MPI_Comm_connect"}, CLASS_CONSTRUCTOR, false},
        {{"MPI_Start", "MPI_Startall"}, CLASS_START, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct built_run *built = built_create(2);
        for (uint32_t rank = 0; rank < 2; rank++) {
            put_record(&built->ranks[rank], &communicator_layout,
                       &(struct communicator_record){77, .flags = cases[i].flags, .members = 2});
            call_named(built, rank, cases[i].names[rank], cases[i].class, cases[i].roots[rank]);
        }
        assert_instances(built, "[10-15 10-15]", 0, cases[i].differ);
    }
}

TEST(non_blocking_calls_match_in_the_order_they_were_posted)
{
    struct built_run *built = built_create(2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        uint64_t requests[2];
        requests[0] = call(built, rank, CALL_IBARRIER, 10 + rank);
        requests[1] = call(built, rank, CALL_IBARRIER, 20 + rank);
        call(built, rank, CALL_BCAST, 30 + rank);
        wait_for(built, rank, requests[rank], 40);
        wait_for(built, rank, requests[!rank], 50);
    }
    assert_instances(built, "[10-45 11-55]=[20-55 21-45]=[30-35 31-36]", 0, 0);
}

TEST(each_communicator_counts_its_own_calls)
{
    struct built_run *built = built_create(3);
    define(built, 0, 77, 2);
    define(built, 2, 77, 2);
    call_on(built, 0, 77, CALL_BCAST, 10);
    call(built, 0, CALL_BCAST, 20);
    call_on(built, 0, 77, CALL_BCAST, 30);
    call(built, 1, CALL_BCAST, 40);
    call_on(built, 2, 77, CALL_BCAST, 50);
    call_on(built, 2, 77, CALL_BCAST, 60);
    call(built, 2, CALL_BCAST, 70);
    assert_instances(built, "[20-25 40-45 70-75][10-15 50-55][30-35 60-65]", 0, 0);
}

TEST(each_rank_has_a_self_of_its_own)
{
    struct built_run *built = built_create(2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        define(built, rank, COMMUNICATOR_SELF, 1);
        call_on(built, rank, COMMUNICATOR_SELF, CALL_BCAST, 10 + rank);
    }
    assert_instances(built, "[10-15][11-16]", 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_member_makes_an_instance_incomplete),
        cmocka_unit_test(different_calls_are_a_mismatch),
        cmocka_unit_test(calls_of_one_class_are_a_mismatch_unless_mpi_lets_them_meet),
        cmocka_unit_test(non_blocking_calls_match_in_the_order_they_were_posted),
        cmocka_unit_test(each_communicator_counts_its_own_calls),
        cmocka_unit_test(each_rank_has_a_self_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
