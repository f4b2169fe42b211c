#include "cli/stored.h"
#include "output/answers/answers.h"
#include "util/quantity.h"
#include "util/typed.h"

static struct option hops_option = {
    "hops", "N", "Stops after N hops; `all` sets no limit. Relays do not count.", "100"};

static int backtrace(char **operands)
{
    const bool json = wants_json();
    const char *hops = hops_option.value;
    struct backtrace_request request = {.max_hops = UINT64_MAX};
    if (!typed_is_unlimited(hops) && !parse_count(hops, &request.max_hops))
        refuse_value(&hops_option, "a whole number or `all`");
    if (!backtrace_parse_event(typed_unwrap(operands[1]), &request))
        usage_error("'%s' is not an event id such as r3t0e1234", operands[1]);
    struct stored stored;
    if (stored_open(&stored, operands[0], OPEN_WITH_TRACE))
        report_backtrace(&stored.trace, &request, json, stdout);
    return stored_close(&stored);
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
    {"RUN", "EVENT"},
    {&hops_option, &format_option},
};
