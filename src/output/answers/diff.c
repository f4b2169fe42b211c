/* The comparison of runs, as JSON. */
#include "output/answers/answers.h"
#include "output/answers/diff_words.h"
#include "output/fields/json.h"
#include "output/fields/summary_fields.h"

struct named_judgement {
    const char *quantity, *kind, *name, *verdict, *refusal;
    struct judgement of;
};

struct named_diff {
    struct diff diff;
    const char *verdict;
    enum truth regression;
    LIST_OF(struct named_judgement) figures;
};

/* clang-format off */
#define SIDES_OF(measure, ending) \
    KEYED("before" ending, of[measure].before), KEYED("after" ending, of[measure].after)
#define CHANGE_OF(measure, word) \
    SIDES_OF(measure, word "_s"), KEYED("change" word "_s", of[measure].difference), \
    KEYED("noise" word "_s", of[measure].noise), KEYED("significant" word, of[measure].significant)

#define ROW struct diff_row
static const struct field region_fields[] = {
    NAME(name), CHANGE_OF(MEASURE_TIME, ""), SIDES_OF(MEASURE_MAX, "_max_s"),
    CHANGE_OF(MEASURE_SELF, "_self"), SIDES_OF(MEASURE_CALLS, "_calls"),
    {0}};

static const struct field function_fields[] = {
    NAME(name), CHANGE_OF(MEASURE_TIME, ""), SIDES_OF(MEASURE_MAX, "_max_s"),
    CHANGE_OF(MEASURE_TOTAL, "_total"), SIDES_OF(MEASURE_TOTAL_MAX, "_total_max_s"),
    {0}};

static const struct field call_fields[] = {
    NAME(name), CHANGE_OF(MEASURE_TIME, ""), SIDES_OF(MEASURE_MAX, "_max_s"),
    CHANGE_OF(MEASURE_WAIT, "_wait"), SIDES_OF(MEASURE_CALLS, "_calls"),
    SIDES_OF(MEASURE_BYTES, "_bytes"),
    {0}};

static const struct field wait_fields[] = {NAME(name), CHANGE_OF(MEASURE_TIME, ""), {0}};

#undef ROW
#define ROW struct named_judgement
static const struct field figure_fields[] = {
    NAME(quantity), FIELD(kind), FIELD(name), KEYED("before", of.change.before),
    KEYED("after", of.change.after), KEYED("change", of.growth),
    KEYED("min_change", of.least_growth), KEYED("max_change", of.most_growth),
    KEYED("significant", of.change.significant), KEYED("threshold", of.threshold.share),
    FIELD(verdict), FIELD(refusal),
    {0}};

#undef ROW
#define ROW struct named_diff
// NOLINTBEGIN(bugprone-macro-parentheses): offsetof takes none.
#define OWN(member) KEYED(#member, diff.member)
#define SIDE(side) \
    OWN(side.program), OWN(side.ranks), OWN(side.wall_s), OWN(side.complete), \
    TYPED(#side ".efficiency", FIELD_OBJECT, diff.side.efficiency, .fields = efficiency_fields), \
    OWN(side.paused), OWN(side.runs), OWN(side.min_wall_s), OWN(side.max_wall_s), \
    OWN(side.short_of_cores), OWN(side.no_core), OWN(side.dropped)
#define ROWS(list, table) \
    TYPED(#list, FIELD_LIST, diff.list, .fields = (table), .row_size = sizeof(struct diff_row))
// NOLINTEND(bugprone-macro-parentheses)
static const struct field diff_fields[] = {
    SIDE(before), SIDE(after), OWN(same_program),
    KEYED("change_s", diff.run_time.change.difference), KEYED("change", diff.run_time.growth),
    KEYED("noise_s", diff.run_time.change.noise),
    KEYED("significant", diff.run_time.change.significant),
    OWN(scaling_efficiency), KEYED("threshold", diff.run_time.threshold.share),
    FIELD(regression), FIELD(verdict), LIST(figures, figure_fields),
    ROWS(regions, region_fields), ROWS(functions, function_fields), ROWS(calls, call_fields),
    ROWS(waits, wait_fields), ROWS(causes, wait_fields),
    {0}};
/* clang-format on */

void report_diff_json(const struct diff *diff, struct buffer *out)
{
    SCOPED(arena) arena = {0};
    struct named_diff named = {*diff, verdict_name(diff->verdict),
                               truth_if(diff->verdict && diff->verdict != VERDICT_REFUSED,
                                        diff->verdict == VERDICT_REGRESSION)};
    LIST_EACH (judgement, diff->judgements) {
        const struct threshold *threshold = &judgement->threshold;
        LIST_ADD(&arena, named.figures,
                 {quantity_facts[threshold->quantity].key,
                  part_kind_name(threshold->parts[AFTER].kind), threshold_part_name(threshold),
                  verdict_name(judgement->verdict), refusal_name(judgement->refusal), *judgement});
    }
    json_write(diff_fields, &named, JSON_INDENTED, out);
}
