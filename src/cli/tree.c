#include "cli/output.h"
#include "cli/stored.h"
#include "output/answers/answers.h"
#include "util/quantity.h"
#include "util/typed.h"

static struct option down_option = {"down", "FUNCTION", "Only this function, and what it calls.",
                                    .only_once = true, .is_verbatim = true};
static struct option up_option = {"up", "FUNCTION",
                                  "Up from this function or MPI call, through its callers.",
                                  .only_once = true, .is_verbatim = true};
static struct option min_option = {"min", "PERCENT", "Folds the branches that have less.", "1%"};
static struct option libraries_option = {"libraries", NULL,
                                         "Also shows the calls within libraries."};
static struct option depth_option = {"depth", "N", "Shows no more than N levels.", "all"};

static struct tree_question read_question(void)
{
    struct tree_question question = {up_option.uses ? TREE_UP : TREE_DOWN, .max_depth = UINT64_MAX,
                                     .opens_libraries = libraries_option.uses != 0};
    if (up_option.uses && down_option.uses)
        usage_error("give either --up or --down");
    if (!parse_percentage(min_option.value, &question.min_share) || question.min_share > 1)
        refuse_value(&min_option, "a percentage such as 0.5%");
    if (!typed_is_unlimited(depth_option.value) &&
        (!parse_count(depth_option.value, &question.max_depth) || !question.max_depth))
        refuse_value(&depth_option, "a whole number above zero, or `all`");
    return question;
}

static int tree(char **operands)
{
    const bool json = wants_json();
    struct tree_question question = read_question();
    const char *root = up_option.uses ? up_option.value : down_option.value;
    struct stored stored;
    struct meaning meant = {0};
    if (!stored_open(&stored, operands[0], OPEN_SELECTED | OPEN_WITH_ANY_TRACE) ||
        (root && naming_find(&stored.merged, NAME_OF_FUNCTION | NAME_OF_CALL | NAME_OF_CALLER, root,
                             &meant, &stored.error) < 0))
        return stored_close(&stored);
    question.root = meant.name;
    question.root_file = meant.file;
    struct tree answer;
    if (tree_build(&stored.selection, stored_trace(&stored), &question, &answer, &stored.error) ==
        0) {
        struct buffer text = {0};
        report_tree(stored.merged.summary, &answer, json, &text);
        print_answer(&text, &stored.error);
    } else {
        naming_suggest(&stored.error, meant.closest);
    }
    return stored_close(&stored);
}

const struct command tree_command = {
    "tree",
    "RUN [--down FUNCTION | --up FUNCTION] [--min PERCENT] [--depth N] [--libraries] " FILTER_USAGE
    " " FORMAT_USAGE,
    "Shows the call tree, with its time and waiting",
    tree,
    "Times are summed over ranks and threads. Total includes what a function calls. MPI and Wait "
    "are parts of that, and Caused is the waiting of others that it is to blame for.",
    {"mpiprof tree app.mpiprof", "mpiprof tree app.mpiprof --up forces",
     "mpiprof tree app.mpiprof --ranks 0 --to 200ms --min 5%"},
    {"RUN"},
    {&down_option, &up_option, &min_option, &depth_option, &libraries_option, FILTER_OPTIONS,
     &format_option},
};
