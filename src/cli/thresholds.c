#include "cli/thresholds.h"

#include "util/quantity.h"
#include "util/suggestion.h"
#include "util/typed.h"

#define MAX_THRESHOLDS 256

_Static_assert((int)PART_REGION == NAME_OF_REGION && (int)PART_FUNCTION == NAME_OF_FUNCTION &&
                   (int)PART_CALL == NAME_OF_CALL,
               "a kind of name is a kind of part");

/* What was typed: [FIGURE][:][NAME][=]PERCENT */
struct wish {
    enum quantity quantity;
    unsigned kinds;
    const char *name; /* NULL for the whole run. */
    double share;
};

static struct wish wishes[MAX_THRESHOLDS];

/* Whether the word is a quantity, or a kind of part, which stands for its time. */
static bool read_word(const char *word, struct wish *wish)
{
    static const char *const kinds[] = {"region", "function", "call"};
    for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++)
        if (typed_is(word, quantity_facts[quantity].key)) {
            wish->quantity = quantity;
            wish->kinds = quantity_facts[quantity].parts;
            return true;
        }
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (typed_is(word, kinds[i])) {
            wish->kinds = 1U << i;
            return true;
        }
    return false;
}

/* A C++ name has its colons in pairs. */
static void read_figure(char *text, struct wish *wish)
{
    const size_t length = strcspn(text, ":");
    struct path word = path_format("%.*s", (int)length, text);
    if ((text[length] && text[length + 1] == ':') || !read_word(typed_unwrap(word.text), wish))
        wish->name = text;
    else if (text[length])
        wish->name = typed_unwrap(text + length + 1);
    else if (wish->quantity == QUANTITY_SELF || wish->kinds != quantity_facts[wish->quantity].parts)
        wish->name = "";

    if (wish->name && !*wish->name)
        usage_error("--threshold: a name is missing, as in %s%ssolve=10%%", word.text,
                    *word.text ? ":" : "");
    if (wish->name && !wish->kinds)
        usage_error("--threshold: %s is a figure of the whole run, and takes no name", word.text);
}

static void take_threshold(const struct option *option, char *text)
{
    if (option->uses > MAX_THRESHOLDS)
        usage_error("--threshold is given more than %d times", MAX_THRESHOLDS);
    struct wish *wish = &wishes[option->uses - 1];
    *wish = (struct wish){QUANTITY_TIME, quantity_facts[QUANTITY_TIME].parts};
    char *equals = strrchr(text, '=');
    struct path percentage = path_format("%s", equals ? equals + 1 : text);
    if (!parse_percentage(typed_unwrap(percentage.text), &wish->share))
        refuse_value(option, "a percentage such as 5%, or a figure with one, such as bytes=5%");
    if (equals) {
        *equals = '\0';
        read_figure(typed_unwrap(text), wish);
    }
}

struct option threshold_option = {"threshold", "LIMIT",
                                  "A PERCENT for the run time, or FIGURE=PERCENT. Exits with "
                                  "status 3 if that grew by more. Give one for each figure.",
                                  .take = take_threshold};

void thresholds_print_figures(void)
{
    help_paragraph("Figures:");
    help_item("time", "The length of the run.");
    help_item("NAME", "The total time of a region, a function or an MPI call. To say which, write "
                      "region:NAME, function:NAME or call:NAME.");
    help_item("self:NAME", "The self time of a region or a function.");
    help_item("waiting[:NAME]", "All waiting, or that in one MPI call.");
    help_item("calls[:NAME]",
              "The number of MPI calls other than polls and MPI_Wtime, or of one call or region.");
    help_item("messages", "The number of point-to-point messages.");
    help_item("bytes[:NAME]", "The bytes sent by all MPI calls, or by one.");
    help_item("memory", "The peak memory of the largest rank.");
}

/* In the first run that has the name. */
static struct meaning meaning_in(const side_runs *side, unsigned kinds, const char *typed,
                                 struct error *error)
{
    struct meaning meaning = {0};
    LIST_EACH (run, *side)
        if (naming_find(&(*run)->stored.merged, kinds, typed, &meaning, error) < 0 || meaning.kind)
            break;
    return meaning;
}

static void refuse_name(const struct wish *wish, const char *closest, struct error *error)
{
    static const char *const kinds[] = {NULL,       "region",
                                        "function", "region or function",
                                        "MPI call", "region or MPI call",
                                        NULL,       "region, function or MPI call"};
    struct suggestion figure = {wish->name};
    for (enum quantity quantity = 0; quantity < QUANTITY_SELF; quantity++)
        suggestion_consider(&figure, quantity_facts[quantity].key);
    error_set(error, "--threshold: the runs have no %s named '%s'", kinds[wish->kinds], wish->name);
    naming_suggest(error, closest ? closest : figure.best);
}

static struct threshold resolved(const struct wish *wish, const side_runs sides[SIDES],
                                 struct error *error)
{
    struct threshold threshold = {wish->quantity, .share = wish->share};
    if (!wish->name)
        return threshold;
    const struct meaning before = meaning_in(&sides[BEFORE], wish->kinds, wish->name, error);
    const struct meaning after =
        meaning_in(&sides[AFTER], before.kind ? before.kind : wish->kinds, wish->name, error);
    const enum part_kind kind = (enum part_kind)(before.kind | after.kind);
    if (!kind)
        refuse_name(wish, before.closest ? before.closest : after.closest, error);
    threshold.parts[BEFORE] =
        (struct run_part){kind, before.kind ? before.name : NULL, before.file};
    threshold.parts[AFTER] = (struct run_part){kind, after.kind ? after.name : NULL, after.file};
    return threshold;
}

static bool is_same_figure(const struct threshold *one, const struct threshold *other)
{
    bool is_same = one->quantity == other->quantity;
    for (int side = 0; side < SIDES; side++)
        is_same &=
            one->parts[side].kind == other->parts[side].kind &&
            strcmp(or_empty(one->parts[side].name), or_empty(other->parts[side].name)) == 0 &&
            strcmp(or_empty(one->parts[side].file), or_empty(other->parts[side].file)) == 0;
    return is_same;
}

int thresholds_resolve(struct comparison *comparison, const side_runs sides[SIDES],
                       struct arena *arena, struct error *error)
{
    for (unsigned i = 0; i < threshold_option.uses && !error_is_set(error); i++) {
        const struct threshold threshold = resolved(&wishes[i], sides, error);
        bool is_new = true;
        LIST_EACH (earlier, comparison->thresholds)
            if (is_same_figure(earlier, &threshold)) {
                *earlier = threshold;
                is_new = false;
            }
        if (is_new)
            LIST_ADD(arena, comparison->thresholds, threshold);
    }
    return error_is_set(error) ? -1 : 0;
}
