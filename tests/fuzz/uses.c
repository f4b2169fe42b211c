#include "fuzz/uses.h"

#include "merge/pruned_copy.h"
#include "merge/replays.h"
#include "output/answers/answers.h"
#include "output/csv/dump.h"
#include "output/export/export.h"
#include "output/page/page.h"
#include "output/report/text.h"

#define DISCARDED "/dev/null"
#define NEW_FOLDER "fuzzed-output"

struct use {
    const struct run *run;
    struct merged *merged;
    size_t choices; /* What is left of them. */
    FILE *out;
    struct selection selection;
    struct buffer text;
    struct error error;
};

static size_t pick(struct use *use, size_t count)
{
    const size_t picked = use->choices % count;
    use->choices /= count;
    return picked;
}

static bool select_part(struct use *use)
{
    ranges_add(&use->selection.ranks, 0, pick(use, 4) ? use->run->ranks - 1 : 0);
    use->selection.window =
        pick(use, 4) ? WHOLE_TIME : (struct window){NS_PER_S / 100, NS_PER_S / 5};
    return selection_check(&use->selection, &use->error) == 0;
}

static void report(struct use *use)
{
    replay_if_quick(use->run, use->merged);
    report_full(use->merged->summary, &use->text);
    report_json(use->merged->summary, &use->text);
    struct compared_run runs[] = {{"a", use->merged->summary}, {"b", use->merged->summary}};
    const struct comparison comparison = {{{runs, 1}, {runs, 1 + pick(use, 2)}},
                                          {&(struct threshold){QUANTITY_TIME, .share = 0.1}, 1}};
    const struct diff diff = diff_runs(&comparison, &use->merged->arena);
    report_diff_json(&diff, &use->text);
    report_diff_text(&diff, pick(use, 2), &use->text);
}

static void dump(struct use *use)
{
    size_t tables = 1;
    while (dump_table_name(tables))
        tables++;
    const char *table = dump_table_name(pick(use, tables));
    if (select_part(use))
        dump_run(&use->selection, table, (struct csv){use->out}, &use->error);
}

static void export(struct use *use)
{
    size_t formats = 1;
    while (export_format(formats))
        formats++;
    const struct format *format = export_format(pick(use, formats));
    if (!format->unavailable && select_part(use))
        export_run(&(struct export){0}, &use->selection, format,
                   format->is_folder ? NEW_FOLDER : DISCARDED, &use->error);
}

static void view(struct use *use)
{
    if (select_part(use))
        page_write(&use->selection, &(struct page_request){512U << 10, DISCARDED},
                   &(struct page_result){0}, &use->error);
}

static void prune(struct use *use)
{
    if (select_part(use))
        prune_copy(&use->selection, NEW_FOLDER, &use->text, &use->error);
}

static void trace_back(struct use *use, struct analysed *trace)
{
    struct backtrace_request request = {.max_hops = 100};
    request.rank = pick(use, 2);
    request.event = event_id(0, pick(use, 32));

    report_backtrace(trace, &request, pick(use, 2), use->out);
}

/* The names are those of the stored runs. */
static void predict(struct use *use, struct analysed *trace)
{
    static const struct {
        enum whatif_change change;
        const char *name;
        double factor;
    } questions[] = {{WHATIF_SPEEDUP, "round", 2}, {WHATIF_SPEEDUP, "solve", 0.5},
                     {WHATIF_BALANCE, "kernel"},   {WHATIF_BALANCE, "simmer"},
                     {WHATIF_TRIM, "[off-CPU]"},   {WHATIF_IDEAL_NETWORK}};
    const size_t picked = pick(use, COUNT_OF(questions));
    const struct whatif_question *question = &(struct whatif_question){
        questions[picked].change, questions[picked].name, questions[picked].factor};
    struct whatif_answer answer;
    if (whatif_predict(trace, use->merged->summary, question, &answer) < 0)
        return;
    report_prediction(use->merged->summary, question, &answer, pick(use, 2), &use->text);
}

static void query(struct use *use)
{
    struct analysed trace;
    if (merged_open_trace(&trace, use->run, use->merged, &use->error) == 0)
        (pick(use, 2) ? trace_back : predict)(use, &trace);
    analysed_close(&trace);
}

void use_run(const struct run *run, struct merged *merged, size_t choice)
{
    static void (*const uses[])(struct use *) = {report, dump, export, view, prune, query};
    struct run numbered = *run;
    numbered.numbering = &merged->symbols.numbering;
    struct use use = {
        &numbered, merged, choice, fopen(DISCARDED, "we"), {&numbered, merged, RANGES_EMPTY}};
    uses[pick(&use, COUNT_OF(uses))](&use);
    fclose(use.out);
    array_free(&use.selection.ranks);
    buffer_free(&use.text);
    remove_tree(NEW_FOLDER);
    remove_tree(run_file(run, RUN_ANALYSED).text);
}
