#include "output/answers/diff_words.h"

#include "output/common/figures.h"

#define MAX_SETTLING_RUNS 100
#define MIN_SHOWN_GROWTH 0.0005

const char *verdict_name(enum verdict verdict)
{
    return (const char *[]){NULL, "pass", "undecided", "refused", "regression"}[verdict];
}

const char *refusal_name(enum refusal refusal)
{
    static const char *const names[] = {
        [REFUSAL_PROGRAMS] = "different_programs",
        [REFUSAL_INCOMPLETE] = "incomplete",
        [REFUSAL_CORES] = "short_of_cores",
        [REFUSAL_UNMEASURED] = "not_measured",
        [REFUSAL_MISSING] = "missing",
    };
    return names[refusal];
}

const char *part_kind_name(enum part_kind kind)
{
    return !kind ? NULL : kind == PART_REGION ? "region" : kind == PART_CALL ? "call" : "function";
}

const char *threshold_part_name(const struct threshold *threshold)
{
    return threshold->parts[threshold->parts[AFTER].name ? AFTER : BEFORE].name;
}

const char *threshold_title(const struct threshold *threshold, struct prose *prose)
{
    const struct quantity_facts *facts = &quantity_facts[threshold->quantity];
    const enum part_kind kind = threshold->parts[AFTER].kind;
    if (!kind)
        return facts->title;
    return pool_format(&prose->pool, "%s %s%s", facts->part_title,
                       kind == PART_REGION ? "region " : "",
                       prose_name(prose, threshold_part_name(threshold)));
}

const char *amount_words(double amount, enum unit unit, struct pool *pool)
{
    if (!is_known(amount))
        return "unknown";
    return pool_keep(pool, unit == UNIT_SECONDS ? figure_duration(amount).text
                           : unit == UNIT_BYTES ? figure_bytes(amount).text
                                                : figure_count(amount).text);
}

const char *growth_words(const struct judgement *judgement, struct pool *pool)
{
    const double difference = judgement->change.difference;
    if (!is_known(difference) || difference == 0)
        return is_known(difference) ? "none" : "";
    const char sign = difference < 0 ? '-' : '+';
    if (fabs(judgement->growth) >= MIN_SHOWN_GROWTH)
        return pool_format(pool, "%c%s%%", sign, figure_percent(fabs(judgement->growth)).text);
    const enum unit unit = quantity_facts[judgement->threshold.quantity].unit;
    return pool_format(pool, "%c%s", sign, amount_words(fabs(difference), unit, pool));
}

const char *refusal_words(const struct diff *diff, const struct judgement *judgement,
                          struct prose *prose)
{
    const struct threshold *threshold = &judgement->threshold;
    const char *run = prose_name(prose, or_empty(judgement->refused_path));
    switch (judgement->refusal) {
    case REFUSAL_PROGRAMS:
        return pool_format(
            &prose->pool, "the runs are of different programs. If %s and %s are one, give %s",
            prose_name(prose, diff->before.program), prose_name(prose, diff->after.program),
            prose_name(prose, "--same-program"));
    case REFUSAL_INCOMPLETE:
        return pool_format(&prose->pool, "%s is incomplete", run);
    case REFUSAL_CORES:
        if (diff->allows_shared_cores)
            return pool_format(&prose->pool,
                               "%s was short of cores. Times take %d runs a side that were not",
                               run, MIN_UNCROWDED_RUNS);
        return pool_format(
            &prose->pool,
            "%s was short of cores. Run it again with a free core for each rank and "
            "thread. %s judges counts and memory all the same, and times if %d runs a "
            "side had their cores",
            run, prose_name(prose, "--allow-shared-cores"), MIN_UNCROWDED_RUNS);
    case REFUSAL_UNMEASURED:
        return pool_format(&prose->pool, "%s %s", run,
                           threshold->parts[AFTER].kind == PART_FUNCTION ? "has no samples"
                           : threshold->quantity == QUANTITY_WAITING
                               ? "has no waits, which take a run with events"
                               : "has not measured that");
    default:
        return pool_format(&prose->pool,
                           "no run after the change has the %s %s. It may have been renamed",
                           part_kind_name(threshold->parts[AFTER].kind),
                           prose_name(prose, threshold_part_name(threshold)));
    }
}

static void write_undecided(const struct judgement *judgement, const char *title,
                            const char *growth, struct prose *prose)
{
    const double percent = 100 * judgement->threshold.share;
    if (!is_known(judgement->change.noise)) {
        prose_sentence(prose, "%s: one run a side cannot tell %s from the threshold of %g%%.",
                       title, growth, percent);
        return;
    }
    const char *range =
        is_known(judgement->most_growth)
            ? pool_format(&prose->pool, "anything from %+.1f%% to %+.1f%%",
                          100 * judgement->least_growth, 100 * judgement->most_growth)
            : "no change";
    const char *remedy =
        judgement->settling_runs <= MAX_SETTLING_RUNS
            ? pool_format(&prose->pool, "About %.0f runs a side", judgement->settling_runs)
            : "A quieter machine or a wider threshold";
    prose_sentence(prose,
                   "%s: %s, but the noise allows %s, so the threshold of %g%% is undecided. %s "
                   "could settle it.",
                   title, growth, range, percent, remedy);
}

/* Refusals for one reason are told once. */
static void write_refusal(const struct diff *diff, const struct judgement *judgement,
                          struct prose *prose)
{
    const char *words = refusal_words(diff, judgement, prose);
    for (const struct judgement *earlier = diff->judgements.rows; earlier < judgement; earlier++)
        if (earlier->refusal && strcmp(refusal_words(diff, earlier, prose), words) == 0)
            return;
    prose_sentence(prose, "The gate cannot judge, since %s.", words);
}

void write_verdicts(const struct diff *diff, struct prose *prose)
{
    size_t thresholds = 0;
    LIST_EACH (judgement, diff->judgements) {
        const char *title = threshold_title(&judgement->threshold, prose);
        const char *growth =
            judgement->change.difference == 0 ? "no change" : growth_words(judgement, &prose->pool);
        thresholds += judgement->verdict != VERDICT_NONE;
        if (judgement->verdict == VERDICT_REGRESSION)
            prose_sentence(prose, "%s: %s is a regression, past the threshold of %g%%.", title,
                           growth, 100 * judgement->threshold.share);
        else if (judgement->verdict == VERDICT_UNDECIDED)
            write_undecided(judgement, title, growth, prose);
        else if (judgement->verdict == VERDICT_REFUSED)
            write_refusal(diff, judgement, prose);
    }
    if (diff->verdict == VERDICT_PASS && thresholds == 1)
        prose_sentence(prose, "The gate passes. %s: within the threshold of %g%%.",
                       threshold_title(&diff->judgements.rows->threshold, prose),
                       100 * diff->judgements.rows->threshold.share);
    else if (diff->verdict == VERDICT_PASS)
        prose_sentence(prose, "The gate passes. All %zu figures are within their thresholds.",
                       thresholds);
}
