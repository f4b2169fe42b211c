#include "query/gate.h"

#include "query/comparable.h"

#define ROUNDING 1e-12
#define NORMAL_CRITICAL 1.96
/* A rank without a core also holds up those that wait for it, so the loss is more than its own. */
#define NO_CORE_MARGIN 2

struct judge {
    const struct comparison *comparison;
    bool is_one_program;
    struct noise_test test;
    double *values; /* Room for one from each run. */
};

struct noise_test comparison_test(const struct comparison *comparison, size_t quantities)
{
    return noise_test_for(
        (size_t[]){comparison->sides[BEFORE].count, comparison->sides[AFTER].count}, quantities);
}

const struct compared_run *comparison_find(const struct comparison *comparison,
                                           bool (*holds)(const struct run_summary *))
{
    for (int side = 0; side < SIDES; side++)
        LIST_EACH (run, comparison->sides[side])
            if (holds(run->summary))
                return run;
    return NULL;
}

static void refuse(struct judgement *judgement, enum refusal refusal,
                   const struct compared_run *run)
{
    if (judgement->refusal)
        return;
    judgement->refusal = refusal;
    judgement->refused_path = run ? run->path : NULL;
}

/* `discounts` takes from each run after what it may have lost for lack of cores. */
static struct change measure(const struct judge *judge, struct judgement *judgement, bool discounts)
{
    const struct threshold *threshold = &judgement->threshold;
    double *value = judge->values;
    bool is_found[SIDES] = {false};
    for (int side = 0; side < SIDES; side++)
        LIST_EACH (run, judge->comparison->sides[side]) {
            const struct run_summary *summary = run->summary;
            *value =
                quantity_of(summary, threshold->quantity, threshold->parts[side], &is_found[side]);
            if (!discounts && !is_known(*value))
                refuse(judgement, REFUSAL_UNMEASURED, run);
            if (discounts && side == AFTER && summary_is_short_of_cores(summary))
                *value -= NO_CORE_MARGIN * summary_no_core_share(summary) * summary->run.wall_s;
            value++;
        }
    if (!is_found[AFTER] && threshold->parts[AFTER].kind != PART_CALL)
        refuse(judgement, REFUSAL_MISSING, NULL);
    return change_of(&judge->test, judge->values);
}

/* What is known of the noise with one run a side. */
static double least_noise(const struct judge *judge, const struct judgement *judgement)
{
    const __typeof__(*judge->comparison->sides) *sides = judge->comparison->sides;
    if (judgement->threshold.parts[AFTER].kind != PART_FUNCTION)
        return 0;
    return NORMAL_CRITICAL *
           sqrt(sampling_variance(sides[BEFORE].rows->summary, judgement->change.before) +
                sampling_variance(sides[AFTER].rows->summary, judgement->change.after));
}

static enum verdict verdict_of(const struct judge *judge, const struct judgement *judgement,
                               struct change change)
{
    const struct threshold *threshold = &judgement->threshold;
    const double allowed = change.before * (threshold->share + ROUNDING);
    const double noise = is_known(change.noise) ? change.noise : least_noise(judge, judgement);
    if (change.difference > fmax(allowed, noise))
        return VERDICT_REGRESSION;
    const bool is_blind = !is_known(change.noise) && judge->comparison->is_strict &&
                          quantity_facts[threshold->quantity].unit == UNIT_SECONDS;
    return change.difference + noise <= allowed && !is_blind ? VERDICT_PASS : VERDICT_UNDECIDED;
}

/* Noise falls with the root of the number of runs. */
static double settling_runs(const struct judge *judge, const struct judgement *judgement)
{
    const struct change *change = &judgement->change;
    const double allowed = change->before * judgement->threshold.share;
    const double distance =
        change->difference > allowed ? change->difference : allowed - change->difference;
    const double runs =
        2 / (1 / (double)judge->test.runs[BEFORE] + 1 / (double)judge->test.runs[AFTER]);
    /* With more runs, the critical value falls too. */
    const double noise = change->noise * fmin(1, (NORMAL_CRITICAL + 0.5) / judge->test.critical);
    return number_if(is_known(noise), fmax(ceil(runs * pow(noise / distance, 2)), ceil(runs) + 1));
}

/* A run that was short of cores passes nothing, but can still show a regression: in a count, or in
 * a time that has grown by more than the lack of cores explains. */
static void decide(const struct judge *judge, struct judgement *judgement)
{
    const struct comparison *comparison = judge->comparison;
    const struct compared_run *crowded = comparison_find(comparison, summary_is_short_of_cores);
    const bool is_time = quantity_facts[judgement->threshold.quantity].unit == UNIT_SECONDS;
    if (!judgement->refusal)
        judgement->verdict =
            verdict_of(judge, judgement,
                       crowded && is_time ? measure(judge, judgement, true) : judgement->change);
    if (crowded && judgement->verdict != VERDICT_REGRESSION &&
        (is_time || !comparison->allows_shared_cores))
        refuse(judgement, REFUSAL_CORES, crowded);
    if (judgement->refusal)
        judgement->verdict = VERDICT_REFUSED;
    if (judgement->verdict == VERDICT_UNDECIDED)
        judgement->settling_runs = settling_runs(judge, judgement);
}

static struct judgement judged(const struct judge *judge, struct threshold threshold)
{
    struct judgement judgement = {threshold, .settling_runs = NO_NUMBER};
    const struct compared_run *incomplete = comparison_find(judge->comparison, is_incomplete);
    if (incomplete)
        refuse(&judgement, REFUSAL_INCOMPLETE, incomplete);
    if (!judge->is_one_program)
        refuse(&judgement, REFUSAL_PROGRAMS, NULL);
    const struct change change = judgement.change = measure(judge, &judgement, false);
    const double base = change.before > 0 ? change.before : change.after == 0 ? 1 : NO_NUMBER;
    judgement.growth = change.difference / base;
    judgement.least_growth = (change.difference - change.noise) / base;
    judgement.most_growth = (change.difference + change.noise) / base;
    if (is_known(threshold.share))
        decide(judge, &judgement);
    else
        judgement.refusal = REFUSAL_NONE;
    return judgement;
}

judgement_list gate_judge(const struct comparison *comparison, bool is_one_program,
                          struct arena *arena)
{
    size_t noisy = 0;
    bool has_threshold[QUANTITIES] = {false};
    LIST_EACH (threshold, comparison->thresholds) {
        noisy += !quantity_facts[threshold->quantity].is_exact;
        has_threshold[threshold->quantity] |= !threshold->parts[AFTER].kind;
    }
    const size_t runs = comparison->sides[BEFORE].count + comparison->sides[AFTER].count;
    const struct judge judge = {comparison, is_one_program, comparison_test(comparison, noisy),
                                arena_allocate(arena, runs * sizeof *judge.values)};
    judgement_list list;
    LIST_OPEN(list);
    if (!judge.values)
        return list;
    LIST_EACH (threshold, comparison->thresholds)
        LIST_ADD(arena, list, judged(&judge, *threshold));
    for (enum quantity quantity = 0; quantity < QUANTITY_SELF; quantity++)
        if (!has_threshold[quantity])
            LIST_ADD(arena, list, judged(&judge, (struct threshold){quantity, .share = NO_NUMBER}));
    return list;
}
