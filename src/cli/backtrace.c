#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/stored.h"
#include "output/answers/answers.h"

struct request {
    struct backtrace_request chain;
    bool json;
};

static bool parse_hops(const char *text, uint64_t *hops)
{
    bool all = strcasecmp(text, "all") == 0;
    *hops = all ? UINT64_MAX : strtoull(text, NULL, 10);
    return all || (*text && !text[strspn(text, "0123456789")]);
}

static int answer(struct analysed *trace, const struct run_summary *summary, void *context)
{
    (void)summary;
    const struct request *request = context;
    return report_backtrace(trace, &request->chain, request->json, stdout);
}

static int backtrace(int count, char **arguments)
{
    struct option options[] = {
        {"hops", "N", "Stops after N hops; `all` sets no limit. Relays do not count.", "100"},
        FORMAT_OPTION,
    };
    struct syntax syntax = {options, 2, (const char *[]){"RUN", "EVENT", NULL}, false};
    parse_arguments(&backtrace_command, &syntax, count, arguments);
    struct request request = {.json = wants_json(&backtrace_command, &options[1])};
    if (!parse_hops(options[0].value, &request.chain.max_hops))
        return usage_error(&backtrace_command, "--hops: '%s' is not a whole number or `all`",
                           options[0].value);
    if (!backtrace_parse_event(arguments[1], &request.chain))
        return usage_error(&backtrace_command, "'%s' is not an event id such as r3t0e1234",
                           arguments[1]);
    return query_trace(arguments[0], answer, &request);
}

const struct command backtrace_command = {
    "backtrace",
    "RUN EVENT [--hops N] " FORMAT_USAGE,
    "Follows an event back to its causes",
    backtrace,
    "EVENT is an id from `mpiprof dump RUN messages` or `mpiprof dump RUN events`. A receive "
    "leads to its send, a collective to the last to arrive, a nested region to its parent, a "
    "pick-up to its hand-off, and anything else to the receive before it.",
    {"mpiprof backtrace app.mpiprof r1t0e100 --hops 10"},
};
