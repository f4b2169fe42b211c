#include "cli/command.h"
#include "cli/launcher.h"
#include "cli/output.h"
#include "merge/prediction.h"
#include "util/quantity.h"
#include "util/typed.h"

#define MIN_FACTOR 1e-3
#define MAX_FACTOR 1e12
#define MAX_TEAM 65536

static struct option speedup_option = {
    "speedup", "NAME=FACTOR", "Its time outside MPI is divided by FACTOR.", .is_verbatim = true};
static struct option balance_option = {
    "balance", "NAME", "All ranks and threads spend the same time in it.", .is_verbatim = true};
static struct option trim_option = {"trim", "NAME",
                                    "No rank spends longer in it than the one that spends least.",
                                    .is_verbatim = true};
static struct option parallelise_option = {
    "parallelise", "NAME", "Its serial time is shared among the rank's OpenMP threads.",
    .is_verbatim = true};
static struct option threads_option = {"threads", "N",
                                       "Each rank has N OpenMP threads, and a core for each."};
static struct option network_option = {"network", "ideal",
                                       "Messages and collectives take no time to travel."};

/* The name may hold an equals sign itself, as operator= does. */
static bool split_speedup(const char *text, struct whatif_question *question, struct pool *pool)
{
    const char *sign = strrchr(text, '=');
    if (!sign || sign == text)
        return false;
    question->name = pool_format(pool, "%.*s", (int)(sign - text), text);
    struct path factor = path_format("%s", sign + 1);
    return parse_factor(typed_unwrap(factor.text), &question->factor) &&
           question->factor >= MIN_FACTOR && question->factor <= MAX_FACTOR;
}

static struct whatif_question parse_speedup(const char *text, struct pool *pool)
{
    struct whatif_question question = {WHATIF_SPEEDUP};
    struct path plain = path_format("%s", text);
    if (!split_speedup(text, &question, pool) &&
        !split_speedup(typed_unwrap(plain.text), &question, pool))
        usage_error("--speedup: '%s' is not NAME=FACTOR with a factor from %g to %g", text,
                    MIN_FACTOR, MAX_FACTOR);
    return question;
}

static uint64_t parse_threads(void)
{
    uint64_t threads = 0;
    if (!parse_count(threads_option.value, &threads) || !threads || threads > MAX_TEAM)
        refuse_value(&threads_option, "a number of threads from 1 to 65536");
    return threads;
}

static struct whatif_question parse_question(struct pool *pool)
{
    const char *network = network_option.value;
    if (speedup_option.uses + balance_option.uses + trim_option.uses + parallelise_option.uses +
            threads_option.uses + network_option.uses !=
        1)
        usage_error("give one of --speedup, --balance, --trim, --parallelise, --threads and "
                    "--network, once");
    if (speedup_option.uses)
        return parse_speedup(speedup_option.value, pool);
    if (balance_option.uses)
        return (struct whatif_question){WHATIF_BALANCE, balance_option.value};
    if (trim_option.uses)
        return (struct whatif_question){WHATIF_TRIM, trim_option.value};
    if (parallelise_option.uses)
        return (struct whatif_question){WHATIF_PARALLELISE, parallelise_option.value};
    if (threads_option.uses)
        return (struct whatif_question){WHATIF_THREADS, .factor = (double)parse_threads()};
    if (!typed_is(network, "ideal") && !typed_is(network, whatif_change_name(WHATIF_IDEAL_NETWORK)))
        refuse_value(&network_option, "`ideal`");
    return (struct whatif_question){WHATIF_IDEAL_NETWORK};
}

static int whatif(char **operands)
{
    const bool json = wants_json();
    SCOPED(pool) pool = {0};
    const struct whatif_question change = parse_question(&pool);
    struct error error = {0};
    struct buffer text = {0};
    struct run run;
    if (is_launched())
        launcher_become_helper((const char *[]){NULL, operands[0],
                                                pool_format(&pool, "%d", change.change),
                                                pool_format(&pool, "%a", change.factor),
                                                json ? "json" : "text", change.name, NULL},
                               &error);
    else if (run_open(&run, operands[0], &error) == 0)
        prediction_make(&run, &EXCHANGE_ALONE, change, json, &text, &error);
    print_answer(&text, &error);
    return error_is_set(&error) ? fail(&error) : finish_output();
}

const struct command whatif_command = {
    "whatif",
    "RUN OPTION " FORMAT_USAGE,
    "Predicts the run time after a change",
    whatif,
    "Give one change. NAME is a region, or a function with all that it calls. Under a launcher, "
    "the ranks share the work.",
    {"mpiprof whatif app.mpiprof --speedup forces=2", "mpiprof whatif app.mpiprof --balance forces",
     "mpiprof whatif app.mpiprof --network ideal"},
    {"RUN"},
    {&speedup_option, &balance_option, &trim_option, &parallelise_option, &threads_option,
     &network_option, &format_option},
};
