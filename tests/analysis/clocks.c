/* The merged timeline of simulated clusters, against their true time. */

#include <stdlib.h>
#include <string.h>

#include "support/cluster.h"
#include "support/merging.h"
#include "support/testing.h"
#include "trace/results.h"

#define HOUR_S 3600
#define UNKNOWN INT64_MAX

/* Over 12 hours these clocks part by a second, and leave a straight line by milliseconds. */
static const struct faults usual = {1, .drift = 25e-6, .wander = 3e-6, .time_of_day_s = 0.02};

struct scenario {
    uint32_t nodes;
    struct faults faults;
    int syncs; /* With two, the run reaches MPI_Finalize. */
    void (*step)(struct cluster *cluster, double at_s);
    double period_s, length_s;
    double silence_s; /* At the end. */
};

struct verdict {
    int64_t true_ns, reported_ns, messages, repaired;
};

static void ring(struct cluster *cluster, double at_s)
{
    for (uint32_t node = 0; node < cluster->nodes; node++)
        cluster_send(cluster, node, (node + 1) % cluster->nodes, at_s + node * 1e-3, 0);
}

static void tree(struct cluster *cluster, double at_s)
{
    for (uint32_t node = 1; node < cluster->nodes; node++) {
        cluster_send(cluster, node, (node - 1) / 2, at_s + node * 2e-3, 0);
        cluster_send(cluster, (node - 1) / 2, node, at_s + node * 2e-3 + 1e-3, 0);
    }
}

static void allreduce(struct cluster *cluster, double at_s)
{
    cluster_allreduce(cluster, at_s, 2e-3);
}

static void outward(struct cluster *cluster, double at_s)
{
    cluster_send(cluster, 0, 1, at_s, 0);
}

static void inward(struct cluster *cluster, double at_s)
{
    cluster_send(cluster, 1, 0, at_s, 0);
}

static void answers_read_late(struct cluster *cluster, double at_s)
{
    cluster_send(cluster, 1, 0, at_s, 0);
    cluster_send(cluster, 0, 1, at_s + 1e-3, 0.2);
}

static void mostly_read_late(struct cluster *cluster, double at_s)
{
    cluster_send(cluster, 0, 1, at_s, random_below(&cluster->random, 10) ? 0.05 : 0);
    cluster_send(cluster, 1, 0, at_s + 0.1, random_below(&cluster->random, 10) ? 0.05 : 0);
}

static struct cluster *simulate(const struct scenario *scenario)
{
    struct cluster *cluster = cluster_create(scenario->nodes, scenario->faults);
    if (scenario->syncs > 0)
        cluster_synchronise(cluster, -0.01);
    const int steps = scenario->step ? (int)(scenario->length_s / scenario->period_s) : 0;
    for (int i = 0; i < steps; i++)
        scenario->step(cluster,
                       (i + random_between(&cluster->random, 0.1, 0.6)) * scenario->period_s);
    const double end_s = scenario->length_s + scenario->silence_s;
    if (scenario->syncs > 1)
        cluster_synchronise(cluster, end_s + 0.01);
    cluster_stop(cluster, end_s, scenario->syncs > 1);
    return cluster;
}

/* Whatever else holds, the reported error must cover the true one. */
static struct verdict judge(struct scenario scenario)
{
    struct cluster *cluster = simulate(&scenario);
    struct merged merged = merge_with(&cluster->built->run, 2, 0);
    const json_t *summary = json_of(&merged);
    struct verdict verdict = {
        cluster_error_ns(cluster, &merged.timeline, scenario.length_s + scenario.silence_s),
        json_at(summary, "clock.max_error_s") ? ns_at(summary, "clock.max_error_s") : UNKNOWN,
        count_at(summary, "messages.linked"),
        count_at(summary, "clock.repaired"),
    };
    print_message("true error %.1f us, reported %.1f us, repaired %.0f of %.0f\n",
                  (double)verdict.true_ns / 1e3,
                  verdict.reported_ns == UNKNOWN ? -1 : (double)verdict.reported_ns / 1e3,
                  (double)verdict.repaired, (double)verdict.messages);
    assert_int_equal(count_at(summary, "clock.domains"), scenario.nodes);
    merged_free(&merged);
    cluster_destroy(cluster);
    assert_in_range(verdict.true_ns, 0, verdict.reported_ns);
    assert_in_range(verdict.repaired, 0, verdict.messages / 100);
    return verdict;
}

static void assert_close(struct scenario scenario, int64_t true_us, int64_t reported_us)
{
    struct verdict verdict = judge(scenario);
    assert_in_range(verdict.true_ns, 0, true_us * NS_PER_US);
    assert_in_range(verdict.reported_ns, 0, reported_us * NS_PER_US);
}

TEST(the_simulated_clocks_are_far_from_straight)
{
    assert_true(judge((struct scenario){2, usual, 2, .length_s = 12 * HOUR_S}).true_ns >
                2 * NS_PER_MS);
}

TEST(two_nodes_killed_after_twelve_hours)
{
    assert_close((struct scenario){2, usual, 1, ring, 1, 12 * HOUR_S}, 60, 500);
}

TEST(a_ring_killed_after_twelve_hours)
{
    assert_close((struct scenario){8, usual, 1, ring, 1, 12 * HOUR_S}, 100, 2000);
}

TEST(a_tree_killed_after_twelve_hours)
{
    assert_close((struct scenario){7, usual, 1, tree, 1, 12 * HOUR_S}, 100, 1000);
}

TEST(collectives_as_the_only_traffic)
{
    assert_close((struct scenario){5, usual, 1, allreduce, 1, 12 * HOUR_S}, 100, 1000);
}

TEST(collectives_that_join_many_nodes_to_each_other)
{
    assert_close((struct scenario){32, usual, 1, allreduce, 0.25, 300}, 100, 1000);
}

TEST(no_synchronisation_and_a_wrong_time_of_day)
{
    struct faults faults = usual;
    faults.time_of_day_s = 7;
    assert_close((struct scenario){5, faults, 0, tree, 1, 12 * HOUR_S}, 100, 1000);
    faults.time_of_day_s = -1e9; /* A node that has lost its date. */
    assert_close((struct scenario){3, faults, 0, tree, 1, 600}, 100, 1000);
}

/* The synchronisations are lopsided by at most 3 us, on each of two hops to either side. The ring
 * proves less: five hops to node 0 and five from it, each of up to 60 us and 5 us of wander. */
TEST(two_synchronisations_remove_a_steady_drift)
{
    struct faults steady = {2, .drift = 80e-6, .time_of_day_s = 3};
    assert_close((struct scenario){6, steady, 2, ring, 1, HOUR_S}, 12, 650);
    assert_close((struct scenario){2, steady, 2, .length_s = 0.1}, 3, 20);
}

/* On crowded cores, every round trip of a synchronisation may wait for the scheduler. */
TEST(one_slow_synchronisation_does_not_tilt_a_short_run)
{
    for (int slow_end = 0; slow_end < 2; slow_end++) {
        struct cluster *cluster = cluster_create(2, (struct faults){1});
        cluster_synchronise_slowly(cluster, -0.01, slow_end ? 0 : 4e-3);
        for (int i = 0; i < 100; i++)
            ring(cluster, 1e-3 * (i + 1));
        cluster_synchronise_slowly(cluster, 0.12, slow_end ? 4e-3 : 0);
        cluster_stop(cluster, 0.11, true);
        struct merged merged = merge_with(&cluster->built->run, 1, 0);
        assert_int_equal(count_at(json_of(&merged), "clock.repaired"), 0);
        assert_in_range(cluster_error_ns(cluster, &merged.timeline, 0.11), 0, 10 * NS_PER_US);
        merged_free(&merged);
        cluster_destroy(cluster);
    }
}

TEST(traffic_in_one_direction_bounds_nothing_closely)
{
    assert_true(judge((struct scenario){2, usual, 1, outward, 1, 12 * HOUR_S}).reported_ns >
                NS_PER_S);
    assert_true(judge((struct scenario){2, usual, 1, inward, 1, 12 * HOUR_S}).reported_ns >
                NS_PER_S);
    assert_int_equal(judge((struct scenario){2, usual, 0, inward, 1, HOUR_S}).reported_ns, UNKNOWN);
}

TEST(receives_that_return_late_do_not_shrink_the_error)
{
    assert_true(
        judge((struct scenario){2, usual, 1, answers_read_late, 1, 4 * HOUR_S}).reported_ns >
        100 * NS_PER_MS);
    assert_close((struct scenario){2, usual, 1, mostly_read_late, 1, 4 * HOUR_S}, 100, 2000);
}

/* In five minutes the clocks drift 7.5 ms apart, but leave a straight line by far less. */
TEST(rare_messages_are_joined_by_straight_lines)
{
    struct scenario scenario = {2, usual, 1, ring, 300, 12 * HOUR_S};
    assert_in_range(judge(scenario).true_ns, 0, NS_PER_MS);
}

TEST(a_silent_end_widens_the_error)
{
    assert_true(judge((struct scenario){2, usual, 1, ring, 1, HOUR_S, HOUR_S}).reported_ns >
                10 * NS_PER_MS);
}

static int64_t field(const char *line, int index)
{
    for (; index; index--)
        line = strchr(line, ',') + 1;
    return strtoll(line, NULL, 10);
}

TEST(dumped_messages_take_about_their_true_time)
{
    struct cluster *cluster = simulate(&(struct scenario){5, usual, 1, ring, 2, 12 * HOUR_S});
    struct merged merged = merge_with(&cluster->built->run, 1, 0);
    char *text = dump_text(&cluster->built->run, &merged, "messages");
    int rows = 0;
    for (const char *line = strchr(text, '\n') + 1; *line; line = strchr(line, '\n') + 1, rows++)
        assert_in_range(field(line, 7) - field(line, 5), 0, 150 * NS_PER_US);
    assert_int_equal(rows, 5 * 6 * HOUR_S);
    free(text);
    merged_free(&merged);
    cluster_destroy(cluster);
}

/* No clock explains a message that arrives a millisecond before it leaves, amid sound ones. */
TEST(an_impossible_message_is_counted_and_covered)
{
    struct cluster *cluster = cluster_create(2, usual);
    cluster_synchronise(cluster, -0.01);
    for (int i = 0; i < 2000; i++) {
        cluster_send(cluster, 0, 1, 0.01 * (i + 1), i == 1000 ? -1e-3 : 0);
        cluster_send(cluster, 1, 0, 0.01 * (i + 1) + 0.005, 0);
    }
    cluster_stop(cluster, 20.1, false);
    struct merged merged = merge_with(&cluster->built->run, 1, 0);
    assert_true(count_at(json_of(&merged), "clock.repaired") > 0);
    assert_in_range(ns_at(json_of(&merged), "clock.max_error_s"),
                    cluster_error_ns(cluster, &merged.timeline, 20.1), 20 * NS_PER_MS);
    merged_free(&merged);
    cluster_destroy(cluster);
}

static void mixed(struct cluster *cluster, double at_s)
{
    ring(cluster, at_s);
    allreduce(cluster, at_s + 0.1);
}

TEST(the_timeline_does_not_depend_on_the_workers)
{
    struct cluster *cluster = simulate(&(struct scenario){6, usual, 1, mixed, 1, 300});
    struct buffer first = {0};
    for (uint32_t workers = 1; workers <= 7; workers++) {
        struct merged merged = merge_with(&cluster->built->run, workers, 0);
        struct buffer stored = {0};
        assert_true(run_load(&cluster->built->run, RUN_CLOCKS, &stored));
        if (workers == 1)
            buffer_put(&first, stored.data, stored.size);
        assert_int_equal(stored.size, first.size);
        assert_memory_equal(stored.data, first.data, first.size);
        buffer_free(&stored);
        merged_free(&merged);
    }
    buffer_free(&first);
    cluster_destroy(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_simulated_clocks_are_far_from_straight),
        cmocka_unit_test(two_nodes_killed_after_twelve_hours),
        cmocka_unit_test(a_ring_killed_after_twelve_hours),
        cmocka_unit_test(a_tree_killed_after_twelve_hours),
        cmocka_unit_test(collectives_as_the_only_traffic),
        cmocka_unit_test(collectives_that_join_many_nodes_to_each_other),
        cmocka_unit_test(no_synchronisation_and_a_wrong_time_of_day),
        cmocka_unit_test(two_synchronisations_remove_a_steady_drift),
        cmocka_unit_test(one_slow_synchronisation_does_not_tilt_a_short_run),
        cmocka_unit_test(traffic_in_one_direction_bounds_nothing_closely),
        cmocka_unit_test(receives_that_return_late_do_not_shrink_the_error),
        cmocka_unit_test(rare_messages_are_joined_by_straight_lines),
        cmocka_unit_test(a_silent_end_widens_the_error),
        cmocka_unit_test(dumped_messages_take_about_their_true_time),
        cmocka_unit_test(an_impossible_message_is_counted_and_covered),
        cmocka_unit_test(the_timeline_does_not_depend_on_the_workers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
