/* The cursor of slices keeps each level in order, and cuts waits where calls begin and end. */

#include "analysis/analysed/slices.h"

#include "support/random_run.h"
#include "support/story.h"

struct seen {
    int64_t level_ends_ns[2], wait_end_ns, leg_end_ns;
    struct slice call; /* The latest that is not inner. */
    int64_t waits_ns, legs_ns;
};

static enum block_use read_all(void *seen, const struct analysed_block *block, int64_t from_ns)
{
    (void)seen, (void)block, (void)from_ns;
    return BLOCK_READ;
}

static void follow(int64_t *end_ns, int64_t from_ns, int64_t to_ns)
{
    assert_true(*end_ns <= from_ns && from_ns <= to_ns);
    *end_ns = to_ns;
}

static void see_slice(void *context, struct slice_cursor *cursor)
{
    struct seen *seen = context;
    const struct slice slice = cursor->slice;
    if (kind_is_annotation(cursor->node.kind))
        return;
    follow(&seen->level_ends_ns[slice.is_inner], slice.from_ns, slice.to_ns);
    seen->call = slice.is_inner ? seen->call : slice;
}

static void see_wait(void *context, const struct wait_piece *piece)
{
    struct seen *seen = context;
    follow(&seen->wait_end_ns, piece->from_ns, piece->to_ns);
    assert_true(!piece->is_in_call ||
                (seen->call.from_ns <= piece->from_ns && piece->to_ns <= seen->call.to_ns));
    seen->waits_ns += piece->to_ns - piece->from_ns;
}

static void see_leg(void *context, int64_t from_ns, int64_t to_ns)
{
    struct seen *seen = context;
    follow(&seen->leg_end_ns, from_ns, to_ns);
    seen->legs_ns += to_ns - from_ns;
}

TEST(slices_are_in_order_and_add_up_to_the_summary)
{
    struct built_run *built = random_run(3, 2, 20000);
    struct merged merged = merge_with(&built->run, 1, 0);
    struct worker worker = worker_for(&built->run, &EXCHANGE_ALONE, 0);
    struct analysed trace;
    assert_int_equal(merged_open_trace(&trace, &built->run, &merged, &worker.error), 0);
    int64_t waits_ns = 0;
    int64_t legs_ns = 0;
    ARRAY_EACH (const struct analysed_location, location, &trace.locations) {
        struct seen seen = {{INT64_MIN, INT64_MIN}, INT64_MIN, INT64_MIN};
        slices_walk(&trace, location, &worker,
                    &(struct slice_sink){&seen, read_all, see_slice, .wait = see_wait, see_leg});
        waits_ns += location->role == ROLE_RELAY ? 0 : seen.waits_ns;
        legs_ns += seen.legs_ns;
    }
    assert_true(waits_ns > 0 && legs_ns > 0);
    assert_int_equal(waits_ns, ns_of(&merged, "waits", "kind", NULL, "time_s"));
    assert_int_equal(legs_ns, llround(merged.summary->critical_path.length_s * NS_PER_S));
    analysed_close(&trace);
    merged_free(&merged);
    built_destroy(built);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slices_are_in_order_and_add_up_to_the_summary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
