/* A prediction as JSON and as text, with what the reader should know before trusting it. */

#include <math.h>
#include <string.h>

#include "analysis/model/stand_ins.h"
#include "analysis/profile/functions.h"
#include "output/report/figures.h"
#include "output/report/grid.h"
#include "query/efficiency.h"
#include "query/whatif.h"
#include "query/wording.h"

#define ENOUGH_SAMPLES 100 /* For an error of a tenth. */

static void warn_if(json_t *warnings, bool condition, const char *text)
{
    if (condition)
        json_array_append_new(warnings, json_string(text));
}

static json_t *warnings_of(const json_t *summary, const struct whatif_question *question,
                           const struct whatif_answer *answer)
{
    const char *name = question->name;
    bool sampled = name && !answer->is_region && strcmp(name, NAME_OFF_CPU) != 0;
    bool threaded = false;
    const json_t *ranks = json_at(summary, "ranks");
    for (size_t i = 0; i < json_array_size(ranks); i++)
        threaded |= json_number_at(json_array_get(ranks, i), "threads") > 1;
    json_t *warnings = json_array();
    warn_if(warnings, name && !answer->named_ns,
            "It took no time outside MPI on the threads that are replayed.");
    warn_if(warnings, sampled && answer->named_ns && answer->samples < ENOUGH_SAMPLES,
            "Fewer than 100 samples found the function, so the saving is rough. Run for longer, "
            "or mark it as a region.");
    warn_if(warnings, answer->off_cpu_ns > answer->named_ns / 10,
            "Around the function, ranks slept for over a tenth of its time. That is not changed, "
            "so if it is the function that sleeps, the true effect is larger.");
    warn_if(warnings, threaded,
            "Ranks have several threads. Unless flows mark how they wait for each other, those "
            "waits keep their measured length.");
    warn_if(warnings,
            json_number_at(summary, "messages.unmatched_receives") > 0 ||
                json_number_at(summary, "messages.ambiguous") > 0 ||
                json_number_at(summary, "messages.entering") > 0 ||
                json_number_at(summary, "collectives.incomplete") > 0 ||
                json_number_at(summary, "collectives.mismatched") > 0,
            "Some messages or collectives are unmatched or ambiguous, so the replay may miss "
            "dependencies.");
    warn_if(warnings, json_array_size(json_at(summary, "windows")),
            "Locks are replayed in the measured order, and only where they held a rank up.");
    return warnings;
}

static json_t *ratio_if(bool known, int64_t part_ns, int64_t whole_ns)
{
    return known && whole_ns > 0 ? json_real((double)part_ns / (double)whole_ns) : json_null();
}

json_t *whatif_to_json(const json_t *summary, const struct whatif_question *question,
                       const struct whatif_answer *answer)
{
    static const char *const changes[] = {"speedup", "balance", "ideal_network"};
    const struct replay_result *times = &answer->times;
    bool network = question->change == WHATIF_IDEAL_NETWORK;
    const char *kind = answer->is_region ? "region" : "function";
    return json_pack(
        "{sf sf sf ss so so so so so so so}", "measured_s", seconds_of(times->measured_ns),
        "predicted_s", seconds_of(times->predicted_ns), "saving_s",
        seconds_of(times->measured_ns - times->predicted_ns), "change", changes[question->change],
        "name", wording_json(question->name), "kind", wording_json(network ? NULL : kind), "factor",
        question->change == WHATIF_SPEEDUP ? json_real(question->factor) : json_null(), "total_s",
        ratio_if(!network, answer->named_ns, NS_PER_S), "serialisation",
        network ? serialisation_of(json_at(summary, "efficiency"), times) : json_null(), "transfer",
        ratio_if(network, times->predicted_ns, times->measured_ns), "warnings",
        warnings_of(summary, question, answer));
}

void whatif_to_text(const json_t *answer, struct buffer *out)
{
    struct pool pool = {0};
    const char *name = wording_line(&pool, json_text_at(answer, "name"));
    const char *kind = json_text_at(answer, "kind");
    const char *change = "On an ideal network";
    if (json_at(answer, "factor"))
        change = pool_format(&pool, "With %s %s %g times as fast", kind, name,
                             json_number_at(answer, "factor"));
    else if (*name)
        change = pool_format(&pool, "With %s %s perfectly balanced", kind, name);
    double measured_s = json_number_at(answer, "measured_s");
    double saving_s = json_number_at(answer, "saving_s");
    paragraph(out, "%s, the run would take %s instead of %s.", change,
              figure_duration(json_number_at(answer, "predicted_s")).text,
              figure_duration(measured_s).text);
    paragraph(out, "That %s %s (%s%%).", saving_s < 0 ? "costs" : "saves",
              figure_duration(fabs(saving_s)).text,
              figure_percent(measured_s > 0 ? fabs(saving_s) / measured_s : 0).text);
    if (*name)
        paragraph(out, "Over all ranks, it took %s outside MPI.",
                  figure_duration(json_number_at(answer, "total_s")).text);
    else
        paragraph(out, "Efficiency  serialisation %s%%, transfer %s%%",
                  figure_percent(json_number_at(answer, "serialisation")).text,
                  figure_percent(json_number_at(answer, "transfer")).text);
    const json_t *warnings = json_at(answer, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        paragraph(out, "Warning: %s", json_string_value(json_array_get(warnings, i)));
    pool_free(&pool);
}
