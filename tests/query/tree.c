/* The tree and the summary of a selection, on streams with exact times. */
#include "query/tree.h"

#include <math.h>

#include "query/partial_summary.h"
#include "support/random_run.h"
#include "support/story.h"

enum {
    MAIN = 0x10,
    EARLY = 0x20,
    LATE = 0x30,
    HELPER = 0x40,
    EXCHANGE = 0x50,
};

#define STACK(...)                                                                                 \
    (const uint64_t[])                                                                             \
    {                                                                                              \
        __VA_ARGS__, 0                                                                             \
    }
#define WINDOW(from_ms, to_ms) ((struct window){(int64_t)MS(from_ms), (int64_t)MS(to_ms)})
#define assert_ms(seconds, ms) assert_int_equal(llround((seconds)*1e6), (ms)*1000)

struct opened {
    struct built_run *built;
    struct merged merged;
    struct analysed trace;
    struct selection selection;
    struct error error;
};

static size_t addresses_of(const uint64_t *offsets, uint64_t *addresses)
{
    size_t depth = 0;
    for (; offsets[depth]; depth++)
        addresses[depth] = code_address_of(1, offsets[depth]);
    return depth;
}

static void work(struct built_run *built, uint32_t rank, const uint64_t *stack, int from_ms,
                 int to_ms)
{
    struct sample sample = {.cpu_ns = MS(1)};
    sample.depth = addresses_of(stack, sample.frames);
    for (int ms = from_ms; ms < to_ms; ms++) {
        sample.ticks = AT(ms) + MS(1) / 2;
        put_sample(&built->ranks[rank], &sample);
    }
    built->ranks[rank].latest_ticks = MAX(built->ranks[rank].latest_ticks, AT(to_ms));
}

/* Its stack is recorded if it has more than the site. */
static void barrier(struct built_run *built, uint32_t rank, const uint64_t *stack, int from_ms,
                    int to_ms)
{
    uint64_t frames[8];
    const size_t depth = addresses_of(stack, frames);
    struct signature call = call_of(CALL_BARRIER, PEER_NONE, TAG_NONE, 0);
    call.site = frames[0];
    put_event(main_thread(built, rank), call, AT(from_ms), AT(to_ms));
    if (depth > 1)
        put_event_with(main_thread(built, rank),
                       (struct signature){.kind = EVENT_STACK, .flags = FLAG_PART}, AT(to_ms),
                       AT(to_ms), frames, (uint32_t)depth);
}

static void open_run(struct opened *run)
{
    run->merged = merge_with(&run->built->run, 1, 0);
    assert_int_equal(merged_open_trace(&run->trace, &run->built->run, &run->merged, &run->error),
                     0);
    run->selection = select_all(&run->built->run, &run->merged, WHOLE_TIME);
}

static void close_run(struct opened *run)
{
    array_free(&run->selection.ranks);
    analysed_close(&run->trace);
    merged_free(&run->merged);
    built_destroy(run->built);
}

/* Rank 0 is 30 ms late in EARLY, and rank 1 is 10 ms late in LATE, which is a region too. Each
 * barrier takes 1 ms more, and the last one, from EXCHANGE, has no stack. */
static void open_stages(struct opened *run)
{
    struct built_run *built = story_begin(2);
    *run = (struct opened){built};
    for (uint32_t rank = 0; rank < 2; rank++) {
        const int first_ms = rank ? 10 : 40;
        const int second_ms = rank ? 61 : 51;
        work(built, rank, STACK(HELPER, EARLY, MAIN), 0, first_ms);
        barrier(built, rank, STACK(EXCHANGE, EARLY, MAIN), first_ms, 41);
        story_mark(main_thread(built, rank), EVENT_BEGIN, "late", 0, 41, 41);
        work(built, rank, STACK(HELPER, LATE, MAIN), 41, second_ms);
        barrier(built, rank, STACK(EXCHANGE, LATE, MAIN), second_ms, 62);
        story_mark(main_thread(built, rank), EVENT_END, "late", 0, 62, 62);
        barrier(built, rank, STACK(EXCHANGE), 62, 63);
    }
    story_finalize(built);
    open_run(run);
}

static struct tree tree_of(struct opened *run, struct tree_question question)
{
    struct tree tree;
    question.max_depth = question.max_depth ? question.max_depth : UINT64_MAX;
    tree_build(&run->selection, &run->trace, &question, &tree, &run->error);
    assert_string_equal(run->error.text, "");
    return tree;
}

static const struct run_summary *summary_of(struct opened *run)
{
    const struct run_summary *summary = partial_summary(&run->selection, &run->trace, &run->error);
    assert_string_equal(run->error.text, "");
    return summary;
}

static const struct tree_node *node_at(const struct tree *tree, const char *const *names)
{
    const struct tree_node *found = NULL;
    for (; *names; names++) {
        const int64_t parent = found ? found->id : NO_COUNT;
        found = NULL;
        LIST_EACH (node, tree->nodes)
            if (node->parent == parent && strcmp(node->code.function, *names) == 0)
                found = node;
        if (!found)
            fail_msg("the tree has no %s there", *names);
    }
    return found;
}

#define NODE(tree, ...) node_at(&(tree), WORDS(__VA_ARGS__))

TEST(each_path_has_its_own_time_and_waiting)
{
    struct opened run;
    open_stages(&run);
    const struct tree tree = tree_of(&run, (struct tree_question){0});
    assert_ms(tree.total_s, 126);
    const struct tree_node *early = NODE(tree, "app+0x10", "app+0x20");
    assert_ms(early->total_s, 82);
    assert_ms(early->self_s, 0);
    assert_ms(early->mpi_s, 32);
    assert_ms(early->wait_s, 30);
    const struct tree_node *helper = NODE(tree, "app+0x10", "app+0x30", "app+0x40");
    assert_ms(helper->self_s, 30);
    assert_ms(NODE(tree, "app+0x10")->total_s, 126);
    assert_ms(helper->per_rank.min_s, 10);
    assert_ms(helper->per_rank.max_s, 20);
    assert_int_equal(helper->per_rank.max_rank, 1);
    assert_ms(NODE(tree, "app+0x10", "app+0x30", "app+0x50", "MPI_Barrier")->wait_s, 10);
    assert_ms(NODE(tree, "app+0x10", "[callers not recorded]", "app+0x50", "MPI_Barrier")->total_s,
              2);
    close_run(&run);
}

TEST(up_from_a_function_and_down)
{
    struct opened run;
    open_stages(&run);
    const struct tree up = tree_of(&run, (struct tree_question){TREE_UP, "app+0x40"});
    assert_ms(up.total_s, 80);
    assert_ms(NODE(up, "app+0x40")->per_rank.max_s, 50);
    assert_ms(NODE(up, "app+0x40", "app+0x20")->self_s, 50);
    assert_ms(NODE(up, "app+0x40", "app+0x30", "app+0x10")->total_s, 30);
    const struct tree down = tree_of(&run, (struct tree_question){TREE_DOWN, "app+0x50"});
    assert_int_equal(down.nodes.count, 2);
    assert_ms(NODE(down, "app+0x50", "MPI_Barrier")->total_s, 46);
    close_run(&run);
}

TEST(small_branches_are_folded_and_still_add_up)
{
    struct opened run;
    open_stages(&run);
    const struct tree tree =
        tree_of(&run, (struct tree_question){.min_share = 0.5, .max_depth = 2});
    assert_int_equal(tree.nodes.count, 3);
    assert_ms(NODE(tree, "app+0x10", "[2 more]")->total_s, 44);
    close_run(&run);
}

TEST(a_bound_on_the_branches_folds_the_smallest)
{
    struct opened run;
    open_stages(&run);
    const struct tree whole = tree_of(&run, (struct tree_question){0});
    for (size_t most = 1; most <= whole.nodes.count; most++) {
        const struct tree tree = tree_of(&run, (struct tree_question){.max_branches = most});
        double self_s = 0;
        LIST_EACH (node, tree.nodes)
            self_s += node->self_s;
        assert_ms(self_s - whole.total_s, 0);
        assert_true(tree.nodes.count <= 2 * most + 1);
        assert_true(most < whole.nodes.count || tree.nodes.count == most);
    }
    close_run(&run);
}

TEST(a_window_cuts_calls_and_waits)
{
    struct opened run;
    open_stages(&run);
    run.selection.window = WINDOW(30, 56);
    const struct tree tree = tree_of(&run, (struct tree_question){0});
    assert_ms(tree.total_s, 52);
    assert_ms(NODE(tree, "app+0x10", "app+0x20", "app+0x40")->total_s, 10);
    assert_ms(NODE(tree, "app+0x10", "app+0x20")->wait_s, 10);
    assert_ms(NODE(tree, "app+0x10", "app+0x30")->wait_s, 5);
    assert_false(is_known(tree.nodes.rows->caused_wait_s));

    const struct run_summary *part = summary_of(&run);
    assert_int_equal(part->calls.rows->calls, 2);
    assert_ms(part->calls.rows->total_s, 17);
    assert_ms(part->calls.rows->wait_s, 15);
    assert_ms(part->regions.rows->total_s, 30);
    assert_false(part->efficiency.known || part->critical_path.known || part->findings.rows);
    close_run(&run);
}

static double caused_by(const struct run_summary *summary, int64_t rank)
{
    double seconds = 0;
    LIST_EACH (row, summary->blame) {
        assert_int_equal(row->ranks.count, 1);
        seconds += row->ranks.rows[0] == rank ? row->caused_wait_s : 0;
    }
    return seconds;
}

TEST(only_the_chosen_waiting_is_blamed)
{
    struct opened run;
    open_stages(&run);
    run.selection.region = "late";
    const struct run_summary *part = summary_of(&run);
    assert_ms(part->selection.time_s, 42);
    assert_ms(caused_by(part, 0), 0);
    assert_ms(caused_by(part, 1), 10);

    run.selection.region = NULL;
    run.selection.window = WINDOW(0, 25);
    assert_ms(caused_by(summary_of(&run), 0), 15);

    run.selection.window = WHOLE_TIME;
    array_free(&run.selection.ranks);
    ranges_add(&run.selection.ranks, 1, 1);
    part = summary_of(&run);
    assert_ms(caused_by(part, 0), 30);
    assert_ms(caused_by(part, 1), 0);
    assert_int_equal(part->ranks.count, 1);
    close_run(&run);
}

TEST(endless_paths_take_bounded_memory)
{
    enum {
        SAMPLES = 1500
    };
    struct opened run = {story_begin(1)};
    uint64_t seed = 1;
    uint64_t stack[SAMPLE_MAX_FRAMES] = {0};
    for (int ms = 0; ms < SAMPLES; ms++) {
        for (size_t i = 0; i + 1 < COUNT_OF(stack); i++)
            stack[i] = 1 + random_below(&seed, 4);
        work(run.built, 0, stack, ms, ms + 1);
    }
    story_finalize(run.built);
    open_run(&run);
    const struct tree tree = tree_of(&run, (struct tree_question){0});
    double self_s = 0;
    LIST_EACH (node, tree.nodes)
        self_s += node->self_s;
    assert_ms(self_s, SAMPLES);
    assert_in_range(tree.nodes.count, MAX_TREE_PATHS, MAX_TREE_PATHS + SAMPLES);
    assert_contains(tree.selection.lacks.rows[0], "too many call paths");
    close_run(&run);
}

struct sums {
    double calls, bytes, call_s, wait_s, region_s, messages, caused_s;
};

static void add_sums(struct sums *sums, const struct run_summary *summary)
{
    LIST_EACH (row, summary->calls) {
        sums->calls += (double)row->calls;
        sums->bytes += (double)row->bytes;
        sums->call_s += row->total_s;
    }
    LIST_EACH (row, summary->waits)
        sums->wait_s += row->time_s;
    LIST_EACH (row, summary->regions)
        sums->region_s += row->total_s + row->self_s;
    LIST_EACH (row, summary->message_sizes)
        sums->messages += (double)row->messages;
    LIST_EACH (row, summary->blame)
        sums->caused_s += row->caused_wait_s;
}

static void assert_close(double a, double b, double error)
{
    if (!(fabs(a - b) <= error))
        fail_msg("%.12g is not %.12g", a, b);
}

/* A fold that is cut has its calls rounded, on either side. */
TEST(the_parts_of_a_random_run_add_up_to_the_whole)
{
    for (uint64_t seed = 1; seed <= 8; seed++) {
        struct opened run = {random_run(seed, 4, 400)};
        open_run(&run);
        struct sums whole = {0};
        struct sums parts = {0};
        add_sums(&whole, run.merged.summary);
        const struct tree tree = tree_of(&run, (struct tree_question){0});
        struct sums roots = {0};
        LIST_EACH (node, tree.nodes) {
            roots.wait_s += node->depth ? 0 : node->wait_s;
            roots.caused_s += node->depth ? 0 : node->caused_wait_s;
        }
        assert_true(whole.wait_s > 0 && whole.region_s > 0);
        assert_close(roots.wait_s, whole.wait_s, 1e-9);
        assert_close(roots.caused_s, whole.caused_s, 1e-7);

        uint64_t random = seed;
        const int64_t cut_ns =
            (int64_t)(run.merged.summary->run.wall_s * 1e9 * random_between(&random, 0.2, 0.8));
        for (uint32_t part = 0; part < 4; part++) {
            run.selection.window =
                part % 2 ? (struct window){cut_ns, INT64_MAX} : (struct window){INT64_MIN, cut_ns};
            array_free(&run.selection.ranks);
            ranges_add(&run.selection.ranks, part < 2 ? 0 : 1, part < 2 ? 0 : 3);
            add_sums(&parts, summary_of(&run));
        }
        assert_close(parts.calls, whole.calls, 2);
        assert_close(parts.bytes, whole.bytes, 0);
        assert_close(parts.messages, whole.messages, 0);
        assert_close(parts.call_s, whole.call_s, 1e-8);
        assert_close(parts.wait_s, whole.wait_s, 1e-9);
        assert_close(parts.region_s, whole.region_s, 1e-9);
        assert_close(parts.caused_s, whole.caused_s, 1e-9);
        close_run(&run);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_path_has_its_own_time_and_waiting),
        cmocka_unit_test(up_from_a_function_and_down),
        cmocka_unit_test(small_branches_are_folded_and_still_add_up),
        cmocka_unit_test(a_bound_on_the_branches_folds_the_smallest),
        cmocka_unit_test(a_window_cuts_calls_and_waits),
        cmocka_unit_test(only_the_chosen_waiting_is_blamed),
        cmocka_unit_test(endless_paths_take_bounded_memory),
        cmocka_unit_test(the_parts_of_a_random_run_add_up_to_the_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
