/* A prediction as JSON and as text, with what the reader should know before trusting it. */

#include <string.h>

#include "analysis/model/stand_ins.h"
#include "analysis/summary/run_shares.h"
#include "output/answers/answers.h"
#include "output/common/figures.h"
#include "output/common/grid.h"
#include "output/fields/json.h"
#include "query/replay/efficiency.h"

#define ENOUGH_SAMPLES 100 /* For an error of a tenth. */
#define ASSUMED_OF_THREADS                                                                         \
    "each thread has a core and works as fast as now, so memory is no limit; that loops divide "   \
    "about as evenly as now; and that serial code, critical sections, MPI calls and each fork "    \
    "and "                                                                                         \
    "barrier take as long as now"

struct prediction {
    const char *change, *name, *kind, *doubt;
    double measured_s, predicted_s, saving_s, factor, total_s, serialisation, transfer;
    double error_s;      /* Of a prediction from slices. */
    double from_s, to_s; /* Of one for a part of the run. */
    int64_t threads;
    const char *assumes;
    text_list warnings;
    struct arena arena;
};

/* clang-format off */
#define ROW struct prediction
static const struct field prediction_fields[] = {
    FIELD(measured_s), FIELD(predicted_s), FIELD(saving_s), NAME(change), FIELD(name), FIELD(kind),
    FIELD(factor), FIELD(total_s), FIELD(serialisation), FIELD(transfer), FIELD(doubt),
    FIELD(threads), FIELD(assumes), FIELD(error_s), FIELD(from_s), FIELD(to_s),
    LIST(warnings, text_list_fields),
    {0}};
/* clang-format on */

static void warn_if(struct prediction *prediction, bool condition, const char *text)
{
    if (condition)
        LIST_ADD(&prediction->arena, prediction->warnings, text);
}

static void add_warnings(struct prediction *prediction, const struct run_summary *summary,
                         const struct whatif_question *question, const struct whatif_answer *answer)
{
    const char *name = question->name;
    bool sampled =
        name && !answer->is_region && !answer->is_construct && strcmp(name, NAME_OFF_CPU) != 0;
    bool threaded = false;
    LIST_EACH (rank, summary->ranks)
        threaded |= rank->busy_threads > 1 || rank->workers > 1;
    LIST_OPEN(prediction->warnings);
    warn_if(prediction, name && !answer->trial.named_ns,
            "It took no time outside MPI on the threads that are replayed.");
    warn_if(prediction, sampled && answer->trial.named_ns && answer->trial.samples < ENOUGH_SAMPLES,
            "Fewer than 100 samples found the function, so the saving is rough. Run for longer, "
            "or mark it as a region.");
    warn_if(prediction, answer->trial.sleep_ns > answer->trial.named_ns / 10,
            "Around the function, ranks slept for over a tenth of its time. That is not changed, "
            "so if it is the function that sleeps, the true effect is larger.");
    warn_if(prediction, threaded && !summary->constructs.count,
            "Ranks have several threads. A thread that spins for another, or sleeps on a mutex, "
            "keeps its measured time, unless flows mark that wait.");
    warn_if(prediction,
            summary->messages.unmatched_receives > 0 || summary->messages.ambiguous > 0 ||
                summary->messages.entering > 0 || summary->collectives.incomplete > 0 ||
                summary->collectives.mismatched > 0,
            "Some messages or collectives are unmatched or ambiguous, so the replay may miss "
            "dependencies.");
    warn_if(prediction, summary->windows.count,
            "Locks are replayed in the measured order, and only where they held a rank up. Tasks "
            "that ranks draw from a shared counter stay with those ranks.");
}

static void write_text(const struct prediction *answer, struct buffer *out)
{
    struct pool pool = {0};
    const char *name = or_empty(answer->name);
    const char *kind = answer->kind;
    const char *change = "On an ideal network";
    if (is_known(answer->factor))
        change = pool_format(&pool, "With %s %s %g times as fast", kind, name, answer->factor);
    else if (strcmp(answer->change, whatif_change_name(WHATIF_TRIM)) == 0)
        change =
            pool_format(&pool, "With %s %s as short on every rank as on the quickest", kind, name);
    else if (answer->threads != NO_COUNT)
        change = pool_format(&pool, "With %jd thread%s on each rank", answer->threads,
                             answer->threads == 1 ? "" : "s");
    else if (strcmp(answer->change, whatif_change_name(WHATIF_PARALLELISE)) == 0)
        change = pool_format(&pool, "With %s %s shared among each rank's threads", kind, name);
    else if (*name)
        change = pool_format(&pool, "With %s %s perfectly balanced", kind, name);
    double measured_s = answer->measured_s;
    double saving_s = answer->saving_s;
    if (answer->doubt)
        paragraph(out,
                  "This run cannot be predicted reliably: %s. What follows assumes that nothing "
                  "else changes.",
                  answer->doubt);
    if (is_known(answer->from_s))
        paragraph(out, "The trace has all ranks only from %s to %s into the run.",
                  figure_duration(answer->from_s).text, figure_duration(answer->to_s).text);
    paragraph(out, "%s, %s would take %s instead of %s.", change,
              is_known(answer->from_s) ? "that part" : "the run",
              figure_duration(answer->predicted_s).text, figure_duration(measured_s).text);
    paragraph(out, "That %s %s (%s%%)%s.", saving_s < 0 ? "costs" : "saves",
              figure_duration(fabs(saving_s)).text,
              figure_percent(measured_s > 0 ? fabs(saving_s) / measured_s : 0).text,
              answer->error_s > 0
                  ? pool_format(&pool, ", give or take %s, going by slices of the run",
                                figure_duration(answer->error_s).text)
                  : "");
    if (*name)
        paragraph(out, "Over all ranks, it took %s outside MPI.",
                  figure_duration(answer->total_s).text);
    else if (answer->assumes)
        paragraph(out, "That assumes that %s.", answer->assumes);
    else if (!is_known(answer->serialisation))
        paragraph(out, "Efficiency  transfer %s%%", figure_percent(or_zero(answer->transfer)).text);
    else
        paragraph(out, "Efficiency  serialisation %s%%, transfer %s%%",
                  figure_percent(answer->serialisation).text,
                  figure_percent(or_zero(answer->transfer)).text);
    LIST_EACH (warning, answer->warnings)
        paragraph(out, "Warning: %s", *warning);
    pool_free(&pool);
}

void report_prediction(const struct run_summary *summary, const struct whatif_question *question,
                       const struct whatif_answer *answer, bool as_json, struct buffer *out)
{
    const struct replay_result *times = &answer->trial.times;
    const bool network = question->change == WHATIF_IDEAL_NETWORK;
    const bool resizes = question->change == WHATIF_THREADS;
    const bool is_cut = traced_part_is_cut(&answer->trial.part);
    const int64_t from_ns = MAX(answer->trial.part.from_ns, 0);
    const char *kind = answer->is_region      ? "region"
                       : answer->is_library   ? "library"
                       : answer->is_construct ? "construct"
                                              : "function";
    struct prediction prediction = {
        .change = whatif_change_name(question->change),
        .name = question->name,
        .kind = question->name ? kind : NULL,
        .threads = count_if(resizes, (uint64_t)question->factor),
        .assumes = resizes ? ASSUMED_OF_THREADS : NULL,
        .measured_s = SECONDS(times->measured_ns),
        .predicted_s = number_if(!answer->is_void, SECONDS(times->predicted_ns)),
        .saving_s = number_if(!answer->is_void, SECONDS(times->measured_ns - times->predicted_ns)),
        .factor = number_if(question->change == WHATIF_SPEEDUP, question->factor),
        .total_s = number_if(question->name, SECONDS(answer->trial.named_ns)),
        .serialisation =
            number_if(network && summary->efficiency.known && !is_cut,
                      serialisation_of(&summary->efficiency.factors, &answer->trial.ideal)),
        .transfer = number_if(network, transfer_of(&answer->trial.ideal)),
        .error_s = number_if(is_thinned(&answer->trial.part.thinning) && !answer->is_void,
                             SECONDS(times->error_ns)),
        .from_s = number_if(is_cut, SECONDS(from_ns)),
        .to_s = number_if(is_cut, SECONDS(from_ns + times->measured_ns)),
    };
    if (answer->hinges_on_progress)
        prediction.doubt = "ranks wait for others to call MPI, and a change also changes which "
                           "call ends such a wait";
    else if (answer->trial.lacks_steps)
        prediction.doubt = "the slices of the run are too few or too short to show which steps of "
                           "the ranks belong together";
    else if (summary_unclear_share(summary) >= MIN_UNCLEAR_SHARE)
        prediction.doubt =
            "some loops poll and may work or wait, and the replay takes them for work";
    else if (answer->no_core_share > 0)
        prediction.doubt = pool_format(&prediction.arena.texts,
                                       "the ranks had no core for %.0f%% of their time outside "
                                       "MPI, and a change also changes who gets one",
                                       100 * answer->no_core_share);
    add_warnings(&prediction, summary, question, answer);
    if (as_json)
        json_write(prediction_fields, &prediction, JSON_INDENTED, out);
    else if (answer->is_void)
        paragraph(out, "That cannot be predicted: %s.%s", prediction.doubt,
                  answer->hinges_on_progress || answer->trial.lacks_steps
                      ? ""
                      : " Run with a free core for each rank.");
    else
        write_text(&prediction, out);
    arena_free(&prediction.arena);
}
