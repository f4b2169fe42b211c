#include "query/scaling/study.h"
#include "query/scenes.h"

#define assert_close(found, wanted) assert_true(fabs((found) - (wanted)) < 1e-9)

/* All ranks assemble for 100 ns and share 1,200 ns of work. Rank 0 then solves for 200 ns, and the
 * barrier takes 50 ns more. */
static void build(struct scene *scene, uint32_t ranks)
{
    const uint64_t done_ns = 100 + 1200 / ranks;
    *scene = (struct scene){built_create(ranks)};
    for (uint32_t rank = 0; rank < ranks; rank++) {
        region(scene, rank, "assemble", 0, 100);
        region(scene, rank, "work", 100, done_ns);
        if (rank == 0)
            region(scene, rank, "solve", done_ns, done_ns + 200);
        call(scene, rank, CALL_BARRIER, PEER_NONE, done_ns + (rank ? 0 : 200), done_ns + 250);
    }
    scene_finish(scene);
}

static double loss_of(const struct study *study, const char *kind, const char *name)
{
    LIST_EACH (loss, study->losses)
        if (strcmp(loss->kind, kind) == 0 && strcmp(loss->name, name) == 0)
            return loss->loss;
    return 0;
}

TEST(an_analysed_run_is_divided_as_it_was_built)
{
    struct scene two;
    struct scene eight;
    build(&two, 2);
    build(&eight, 8);
    struct study_input inputs[] = {{"eight", eight.merged.summary}, {"two", two.merged.summary}};
    struct study study;
    assert_int_equal(study_make(&study, &(struct study_request){{inputs, 2}}, &two.merged.arena,
                                &(struct error){0}),
                     0);
    const double all_ns = 8 * 500;
    assert_close(study_largest(&study)->efficiency, 2 * 950 / all_ns);
    assert_close(study_largest(&study)->computation, 1600.0 / 2200);
    assert_close(loss_of(&study, PART_WAIT, "solve"), 6 * 200 / all_ns);
    assert_close(loss_of(&study, PART_CALL, "MPI_Barrier"), 6 * 50 / all_ns);
    assert_close(loss_of(&study, PART_FUNCTION, "[not sampled]"), 6 * 100 / all_ns);
    assert_close(loss_of(&study, PART_REGION, "assemble"), 6 * 100 / all_ns);
    assert_close(loss_of(&study, PART_REGION, "work"), 0);
    scene_close(&two);
    scene_close(&eight);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_analysed_run_is_divided_as_it_was_built),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
