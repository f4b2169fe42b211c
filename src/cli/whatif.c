#include <stdlib.h>

#include "cli/output.h"
#include "cli/stored.h"
#include "output/answers/answers.h"

#define MIN_FACTOR 1e-3
#define MAX_FACTOR 1e12

static struct option speedup_option = {"speedup", "NAME=FACTOR",
                                       "Its time outside MPI is divided by FACTOR."};
static struct option balance_option = {"balance", "NAME", "All ranks spend the same time in it."};
static struct option trim_option = {"trim", "NAME",
                                    "No rank spends longer in it than the one that spends least."};
static struct option network_option = {"network", "ideal",
                                       "Messages and collectives take no time to travel."};

/* The name may hold an equals sign itself, as operator= does. */
static struct whatif_question parse_speedup(const char *text, struct pool *pool)
{
    const char *sign = strrchr(text, '=');
    char *end = NULL;
    const double factor = sign && sign != text ? strtod(sign + 1, &end) : 0;
    if (!end || end[*end == 'x'] || !(factor >= MIN_FACTOR && factor <= MAX_FACTOR))
        usage_error("--speedup: '%s' is not NAME=FACTOR with a factor from %g to %g", text,
                    MIN_FACTOR, MAX_FACTOR);
    return (struct whatif_question){WHATIF_SPEEDUP,
                                    pool_format(pool, "%.*s", (int)(sign - text), text), factor};
}

static int whatif(char **operands)
{
    const bool json = wants_json();
    const char *network = network_option.value;
    if (speedup_option.uses + balance_option.uses + trim_option.uses + network_option.uses != 1)
        usage_error("give one of --speedup, --balance, --trim and --network, once");
    if (network && strcmp(network, "ideal") != 0)
        refuse_value(&network_option, "`ideal`");
    SCOPED(pool) pool = {0};
    const struct whatif_question change =
        speedup_option.uses ? parse_speedup(speedup_option.value, &pool)
        : trim_option.uses
            ? (struct whatif_question){WHATIF_TRIM, trim_option.value}
            : (struct whatif_question){network ? WHATIF_IDEAL_NETWORK : WHATIF_BALANCE,
                                       balance_option.value};
    struct stored stored;
    struct whatif_answer predicted;
    if (stored_open(&stored, operands[0], OPEN_WITH_TRACE) &&
        whatif_predict(&stored.trace, stored.merged.summary, &change, &predicted) == 0) {
        struct buffer text = {0};
        report_prediction(stored.merged.summary, &change, &predicted, json, &text);
        print_answer(&text, &stored.error);
    }
    return stored_close(&stored);
}

const struct command whatif_command = {
    "whatif",
    "RUN OPTION " FORMAT_USAGE,
    "Predicts the run time after a change",
    whatif,
    "Give one of --speedup, --balance, --trim and --network. NAME is a region, or a function with "
    "all "
    "that it calls.",
    {"mpiprof whatif app.mpiprof --speedup forces=2", "mpiprof whatif app.mpiprof --balance forces",
     "mpiprof whatif app.mpiprof --network ideal"},
    {"RUN"},
    {&speedup_option, &balance_option, &trim_option, &network_option, &format_option},
};
