/* Long generated programs, of which only slices are kept or analysed.
 *
 * With two arguments, SEEDS and LAPS, it is a benchmark instead: it keeps 1% of the events, and
 * prints how far off the estimates are. */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "query/scenes.h"
#include "support/simulator.h"
#include "support/thinned.h"

enum lack {
    LACKS_NOTHING,
    LACKS_TIME, /* Scratch space stands in for it, so that nothing depends on the machine. */
    LACKS_DISK,
};

struct trial {
    uint64_t seed;
    enum course course;
    int laps;
    double share;
};

struct outcome_of_trial {
    char finding[256]; /* Its kind, its name and its ranks. */
    double caused_s, wait_s, error_s;
    struct episode when;
};

static void assert_bins_cover_the_run(const struct run_summary *summary)
{
    double end_s = 0;
    LIST_EACH (row, summary->utilization) {
        assert_true(row->start_s == end_s || row->end_s == end_s);
        end_s = row->end_s;
    }
    assert_true(end_s == summary->run.wall_s);
}

static struct outcome_of_trial analyse(const struct run *run, uint32_t workers)
{
    SCOPED(merged) merged = merge_with(run, workers, 0);
    const struct run_summary *summary = merged.summary;
    struct outcome_of_trial outcome = {.error_s = summary->estimate.wait_error_s};
    const struct finding *first = summary->findings.rows;
    assert_true(summary->findings.count);
    assert_bins_cover_the_run(summary);
    snprintf(outcome.finding, sizeof outcome.finding, "%s in %s on %zu ranks from %d", first->kind,
             or_empty(first->name), first->ranks.count,
             first->ranks.count ? (int)*first->ranks.rows : -1);
    outcome.when = first->when;
    LIST_EACH (blame, summary->blame)
        outcome.caused_s +=
            strcmp(blame->code.function, or_empty(first->name)) == 0 ? blame->caused_wait_s : 0;
    LIST_EACH (wait, summary->waits)
        outcome.wait_s += wait->time_s;
    return outcome;
}

struct comparison {
    bool agrees, is_within_error;
    bool says_when, misleads;        /* The second if it gives a time that is wrong. */
    double caused_error, wait_error; /* As shares. */
};

static double start_of_lap_s(const struct plan *plan, const struct timing *timings, int lap)
{
    const struct turn turn = {MIN(MAX(lap, 0), plan->laps - 1), 0, plan->cause.rank};
    return (double)(*timings[timing_index(plan, turn)].enter_ns - *timings->enter_ns) / NS_PER_S;
}

/* A bin of utilization is up to an eighth of these short runs. */
static bool is_wrong(struct episode when, const struct plan *plan, const struct timing *timings,
                     enum course course)
{
    const int first_lap = plan->cause.first_lap;
    const double run_s = start_of_lap_s(plan, timings, plan->laps);
    const double from_s = start_of_lap_s(plan, timings, first_lap - 1);
    const double to_s = course == ONCE ? start_of_lap_s(plan, timings, first_lap + 1) : run_s;
    if (!when.known ||
        ((course == IN_LATER_PART || course == ONCE) && fabs(when.start_s - from_s) < run_s / 8 &&
         fabs(when.end_s - to_s) < run_s / 8))
        return false;
    print_error("Course %d (%s): from %.2f to %.2f s, not from %.2f to %.2f s\n", course,
                plan_text(plan), when.start_s, when.end_s, from_s, to_s);
    return true;
}

/* False if the program has no cause. Else it fills in one comparison for each lack. */
static bool compare(struct trial trial, struct comparison *comparisons)
{
    const struct plan plan = plan_create_long(trial.seed, trial.laps, trial.course);
    if (!plan.cause.ns)
        return false;
    struct timing *timings = simulate(&plan, UNCHANGED);
    struct built_run *built = simulated_run(&plan, timings);
    double true_s = 0;
    for (int rank = 0; rank < plan.ranks; rank++)
        true_s += (double)plan_waited_ns(&plan, timings, rank) / NS_PER_S;
    const struct outcome_of_trial whole = analyse(&built->run, 1);
    const double events = trial.share * (double)most_events(&built->run);
    comparisons[LACKS_NOTHING] = (struct comparison){
        .says_when = whole.when.known, is_wrong(whole.when, &plan, timings, trial.course)};
    for (enum lack lack = LACKS_TIME; lack <= LACKS_DISK; lack++) {
        built->run.max_scratch_bytes = lack == LACKS_TIME ? (uint64_t)(12 * events) : 0;
        if (lack == LACKS_DISK)
            thin_run(&built->run, wish_for_share(&built->run, trial.share));
        const struct outcome_of_trial part = analyse(&built->run, (uint32_t)plan.ranks);
        struct comparison *found = &comparisons[lack];
        *found = (struct comparison){strcmp(part.finding, whole.finding) == 0,
                                     fabs(part.wait_s - true_s) <= part.error_s + 1e-6,
                                     part.when.known,
                                     is_wrong(part.when, &plan, timings, trial.course),
                                     fabs(part.caused_s / whole.caused_s - 1),
                                     fabs(part.wait_s / true_s - 1)};
        if (!found->agrees || !(found->caused_error < 0.1))
            print_error("Seed %ju, course %d, lack %d (%s): %s causes %.3f s of %.3f, not %s %.3f "
                        "s of %.3f\n",
                        (uintmax_t)trial.seed, trial.course, lack, plan_text(&plan), part.finding,
                        part.caused_s, part.wait_s, whole.finding, whole.caused_s, true_s);
    }
    built_destroy(built);
    free(timings);
    return true;
}

TEST(the_first_finding_and_its_waiting_are_those_of_the_whole)
{
    int episodes = 0;
    int told = 0;
    for (uint64_t seed = 1; seed <= 40; seed++) {
        struct comparison comparisons[LACKS_DISK + 1];
        if (!compare((struct trial){seed, seed % COURSES, 8000, 0.13}, comparisons))
            continue;
        for (enum lack lack = LACKS_TIME; lack <= LACKS_DISK; lack++)
            assert_true(comparisons[lack].agrees && comparisons[lack].caused_error < 0.1 &&
                        comparisons[lack].wait_error < 0.1);
        for (enum lack lack = LACKS_NOTHING; lack <= LACKS_DISK; lack++) {
            assert_false(comparisons[lack].misleads);
            episodes += seed % COURSES == IN_LATER_PART || seed % COURSES == ONCE;
            told += comparisons[lack].says_when;
        }
    }
    /* Not where the cause moves or ranks drift apart, and not from so few bins of an estimate. */
    assert_true(told > episodes / 3);
}

static int measure(uint64_t seeds, int laps)
{
    int misses = 0;
    printf("| Cause | Lacking | Programs | Same first finding | Its waiting within 10%% | Worst | "
           "All waiting within its stated error | Says when | Wrongly "
           "|\n|---|---|---|---|---|---|---|---|---|\n");
    for (enum course course = 0; course < COURSES; course++) {
        int counts[LACKS_DISK + 1][6] = {0};
        double worst[LACKS_DISK + 1] = {0};
        struct comparison found[LACKS_DISK + 1];
        for (uint64_t seed = 1 + course; seed <= seeds; seed += COURSES) {
            const bool has_cause = compare((struct trial){seed, course, laps, 0.01}, found);
            for (enum lack lack = LACKS_TIME; has_cause && lack <= LACKS_DISK; lack++) {
                counts[lack][0]++;
                counts[lack][1] += found[lack].agrees;
                counts[lack][2] += found[lack].caused_error < 0.1;
                counts[lack][3] += found[lack].is_within_error;
                counts[lack][4] += found[lack].says_when;
                counts[lack][5] += found[lack].misleads;
                worst[lack] = MAX(worst[lack], found[lack].caused_error);
                misses += !found[lack].agrees || !(found[lack].caused_error < 0.1);
            }
        }
        for (enum lack lack = LACKS_TIME; lack <= LACKS_DISK; lack++)
            printf("| %s | %s | %d | %d | %d | %.1f%% | %d | %d | %d |\n",
                   (const char *[]){"Throughout", "In the later part", "Periodic", "Once"}[course],
                   lack == LACKS_TIME ? "Time" : "Disk", counts[lack][0], counts[lack][1],
                   counts[lack][2], 100 * worst[lack], counts[lack][3], counts[lack][4],
                   counts[lack][5]);
    }
    return misses != 0;
}

int main(int count, char **arguments)
{
    if (count == 3)
        return measure(strtoul(arguments[1], NULL, 10), (int)strtol(arguments[2], NULL, 10));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_finding_and_its_waiting_are_those_of_the_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
