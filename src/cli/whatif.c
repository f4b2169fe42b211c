#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/stored.h"
#include "output/answers/answers.h"
#include "util/common.h"

#define MIN_FACTOR 1e-3
#define MAX_FACTOR 1e12

struct request {
    struct whatif_question question;
    bool json;
};

static int answer(struct analysed *trace, const struct run_summary *summary, void *context)
{
    const struct request *request = context;
    struct whatif_answer predicted;
    if (whatif_predict(trace, summary, &request->question, &predicted) < 0)
        return -1;
    struct buffer text = {0};
    report_prediction(summary, &request->question, &predicted, request->json, &text);
    fputs(text.failed ? "" : buffer_text(&text), stdout);
    if (text.failed)
        error_set(trace->error, "out of memory");
    buffer_free(&text);
    return error_is_set(trace->error) ? -1 : 0;
}

/* The name may hold an equals sign itself, as operator= does. */
static bool parse_speedup(const char *text, struct pool *pool, struct whatif_question *question)
{
    const char *sign = strrchr(text, '=');
    if (!sign || sign == text)
        return false;
    char *end;
    *question = (struct whatif_question){WHATIF_SPEEDUP,
                                         pool_format(pool, "%.*s", (int)(sign - text), text),
                                         strtod(sign + 1, &end)};
    end += *end == 'x';
    return !*end && question->factor >= MIN_FACTOR && question->factor <= MAX_FACTOR;
}

static int whatif(int count, char **arguments)
{
    struct option options[] = {
        {"speedup", "NAME=FACTOR", "Its time outside MPI is divided by FACTOR."},
        {"balance", "NAME", "All ranks spend the same time in it."},
        {"trim", "NAME", "No rank spends longer in it than the one that spends least."},
        {"network", "ideal", "Messages and collectives take no time to travel."},
        FORMAT_OPTION,
    };
    struct syntax syntax = {options, COUNT_OF(options), (const char *[]){"RUN", NULL}, false};
    parse_arguments(&whatif_command, &syntax, count, arguments);
    const char *speedup = options[0].value;
    const char *trim = options[2].value;
    const char *network = options[3].value;
    struct request request = {{network ? WHATIF_IDEAL_NETWORK : WHATIF_BALANCE, options[1].value},
                              wants_json(&whatif_command, &options[4])};
    if (trim)
        request.question = (struct whatif_question){WHATIF_TRIM, trim};
    if (options[0].uses + options[1].uses + options[2].uses + options[3].uses != 1)
        return usage_error(&whatif_command, "give one of --speedup, --balance, --trim and --network, once");
    if (network && strcmp(network, "ideal") != 0)
        return usage_error(&whatif_command, "--network: '%s' is not `ideal`", network);

    struct pool pool = {0};
    int status = speedup && !parse_speedup(speedup, &pool, &request.question)
                     ? usage_error(&whatif_command,
                                   "--speedup: '%s' is not NAME=FACTOR with a factor from %g to %g",
                                   speedup, MIN_FACTOR, MAX_FACTOR)
                     : query_trace(arguments[0], answer, &request);
    pool_free(&pool);
    return status;
}

const struct command whatif_command = {
    "whatif",
    "RUN OPTION " FORMAT_USAGE,
    "Predicts the run time after a change",
    whatif,
    "Give one of --speedup, --balance, --trim and --network. NAME is a region, or a function with all "
    "that it calls.",
    {"mpiprof whatif app.mpiprof --speedup forces=2", "mpiprof whatif app.mpiprof --balance forces",
     "mpiprof whatif app.mpiprof --network ideal"},
};
