#include "output/answers/answers.h"
#include "query/scenes.h"

/* Rank 0 solves for `slowest_ns`, the others for half of that, and then all meet. */
static void build(struct scene *scene, uint32_t ranks, uint64_t slowest_ns, const char *extra)
{
    *scene = (struct scene){built_create(ranks)};
    for (uint32_t rank = 0; rank < ranks; rank++) {
        uint64_t done_ns = rank ? slowest_ns / 2 : slowest_ns;
        region(scene, rank, extra, 0, 40);
        region(scene, rank, "solve", 40, 40 + done_ns);
        call(scene, rank, CALL_BARRIER, PEER_NONE, 40 + done_ns, 200 + slowest_ns);
    }
    scene_finish(scene);
}

static bool regresses(const struct scene *before, const struct scene *after, double threshold)
{
    const json_t *diff = json_of_diff(before->merged.summary, after->merged.summary, threshold);
    return json_is_true(json_at(diff, "regression"));
}

TEST(compares_means_across_rank_counts)
{
    struct scene two;
    struct scene four;
    build(&two, 2, 1000, "old");
    build(&four, 4, 800, "new");
    const json_t *diff = json_of_diff(two.merged.summary, four.merged.summary, NO_NUMBER);
    assert_int_equal(ns_at(diff, "after.wall_s"), 1000);
    assert_float_equal(json_number_at(diff, "scaling_efficiency"), 0.6, 1e-6);
    const json_t *solve = json_array_get(json_at(diff, "regions"), 0);
    assert_string_equal(json_text_at(solve, "name"), "solve");
    assert_int_equal(ns_at(solve, "before_s"), 750);
    assert_int_equal(ns_at(solve, "after_s"), 500);
    assert_int_equal(ns_at(solve, "after_max_s"), 800);
    assert_int_equal(ns_at(row_named(diff, "regions", "old"), "after_s"), 0);
    assert_int_equal(ns_at(row_named(diff, "regions", "new"), "change_s"), 40);
    assert_int_equal(ns_at(row_named(diff, "calls", "MPI_Barrier"), "change_s"), 460 - 410);

    assert_true(regresses(&four, &two, 0.19));
    assert_false(regresses(&four, &two, 0.21));
    assert_false(regresses(&two, &four, 0));
    assert_false(regresses(&two, &two, 0));
    scene_close(&two);
    scene_close(&four);
}

TEST(a_row_that_changes_on_the_slowest_rank_alone_comes_first)
{
    struct region_summary regions[2][2];
    struct run_summary sides[2];
    for (int after = 0; after < 2; after++) {
        regions[after][0] = (struct region_summary){"output", .total_s = 1 + 0.2 * after,
                                                    .per_rank.max_s = 0.5 + 0.1 * after};
        regions[after][1] =
            (struct region_summary){"forces", .total_s = 4, .per_rank.max_s = 3.0 - after};
        sides[after] = (struct run_summary){.run = {"app", .ranks = 2, .wall_s = 4},
                                            .regions = {regions[after], 2}};
    }
    struct arena arena = {0};
    struct compared_run runs[] = {{"before", &sides[0]}, {"after", &sides[1]}};
    const struct diff diff = diff_runs(&(struct comparison){{{runs, 1}, {runs + 1, 1}}}, &arena);
    struct buffer text = {0};
    report_diff_text(&diff, false, &text);
    assert_string_equal(diff.regions.rows[0].name, "forces");
    assert_contains(buffer_text(&text), "forces");
    buffer_free(&text);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compares_means_across_rank_counts),
        cmocka_unit_test(a_row_that_changes_on_the_slowest_rank_alone_comes_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
