#include "cli/selection.h"

#include <stdlib.h>
#include <strings.h>

#include "util/quantity.h"

enum {
    RANKS,
    FROM,
    TO
};

static void take_time(const struct command *command, const struct option *option, int64_t *ns)
{
    uint64_t parsed_ns;
    if (!option->value)
        return;
    if (!parse_duration(option->value, &parsed_ns) || parsed_ns >= INT64_MAX)
        exit(usage_error(command, "--%s: '%s' is not a time such as 1.5s or 0:01:30", option->name,
                         option->value));
    *ns = (int64_t)parsed_ns;
}

struct selection selection_parse(const struct command *command, const struct option *options)
{
    struct selection selection = {RANGES_EMPTY, WHOLE_TIME};
    for (int i = RANKS; i <= TO; i++)
        refuse_repeats(command, &options[i]);
    take_time(command, &options[FROM], &selection.window.from_ns);
    take_time(command, &options[TO], &selection.window.to_ns);
    if (selection.window.from_ns >= selection.window.to_ns)
        exit(usage_error(command, "--from must come before --to"));
    const char *list = options[RANKS].value;
    selection.all_ranks = list && strcasecmp(list, "all") == 0;
    if (list && !selection.all_ranks &&
        (!ranges_parse(&selection.ranks, list) || !selection.ranks.count)) {
        selection_free(&selection);
        exit(usage_error(command, "--ranks: '%s' is not a list such as 0-3,8", list));
    }
    return selection;
}

void selection_free(struct selection *selection)
{
    array_free(&selection->ranks);
}

bool selection_is_given(const struct selection *selection)
{
    return selection->all_ranks || selection->ranks.count || !window_is_whole(selection->window);
}

int selection_fit(struct selection *selection, const struct run *run,
                  const struct run_summary *summary, struct error *error)
{
    if (!selection->ranks.count)
        ranges_add(&selection->ranks, 0, run->ranks - 1);
    return prune_check_choice(run, summary, &selection->ranks, selection->window, error);
}
