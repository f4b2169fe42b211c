#include "cli/stored.h"

#include <sys/stat.h>

#include "cli/output.h"
#include "merge/replays.h"
#include "merge/stored.h"
#include "util/quantity.h"
#include "util/typed.h"

struct option ranks_option = {"ranks", "LIST", "Only these ranks, such as 0-3,8.",
                              .only_once = true};
struct option from_option = {"from", "TIME", "Only from this time of the run, such as 1.5s.",
                             .only_once = true};
struct option to_option = {"to", "TIME", "Only up to this time, such as 200ms or 1:30:00.",
                           .only_once = true};
struct option region_option = {"region", "NAME", "Only the time within this region.",
                               .only_once = true, .is_verbatim = true};
struct option arguments_option = {"with-arguments", NULL,
                                  "Includes the program's arguments, apart from secrets."};

static int64_t time_of(const struct option *option, int64_t otherwise_ns)
{
    uint64_t ns = 0;
    if (option == &to_option && option->value &&
        (typed_is(option->value, "end") || typed_is_unlimited(option->value)))
        return otherwise_ns;
    if (option->value && (!parse_duration(option->value, &ns) || ns >= INT64_MAX))
        refuse_value(option, "a time such as 1.5s or 0:01:30");
    return option->value ? (int64_t)ns : otherwise_ns;
}

/* The report writes "Ranks 0-3" and "rank 2". */
static const char *without_noun(const char *list)
{
    const char *rest = typed_after(list, "ranks");
    rest = rest ? rest : typed_after(list, "rank");
    return rest ? rest : list;
}

/* Without --ranks, and with `--ranks all`, no rank is chosen yet. */
static void read_selection(struct selection *selection)
{
    const char *list = ranks_option.value;
    selection->window = (struct window){time_of(&from_option, WHOLE_TIME.from_ns),
                                        time_of(&to_option, WHOLE_TIME.to_ns)};
    if (selection->window.from_ns >= selection->window.to_ns)
        usage_error("--from must come before --to");
    if (list && !typed_is(list, "all") &&
        (!ranges_parse(&selection->ranks, without_noun(list)) || !selection->ranks.count))
        refuse_value(&ranks_option, "a list such as 0-3,8");
}

struct option source_folder_option = {"source-dir", "FOLDER",
                                      "Where the sources lie, if they have moved since the build.",
                                      .only_once = true, .is_verbatim = true};

const char *chosen_source_folder(void)
{
    const char *folder = source_folder_option.value;
    struct stat status;
    if (folder && (stat(folder, &status) < 0 || !S_ISDIR(status.st_mode)))
        refuse_value(&source_folder_option, "a folder");
    return folder;
}

static void choose_region(struct stored *stored)
{
    struct meaning meant;
    if (naming_find(&stored->merged, NAME_OF_REGION, region_option.value, &meant, &stored->error) <
        0)
        return;
    stored->selection.region = meant.name;
    if (meant.kind)
        return;
    error_set(&stored->error, "%s has no region named '%s'; `mpiprof dump RUN regions` lists them",
              stored->run.folder.text, meant.name);
    naming_suggest(&stored->error, meant.closest);
}

/* The path is no run. If it is no file either, the error stays. */
static bool open_summary(struct stored *stored, const char *path)
{
    struct stat status;
    if (stat(stored->run.folder.text, &status) < 0 || S_ISDIR(status.st_mode))
        return false;
    stored->error = (struct error){0};
    stored->merged.summary = summary_load_copy(path, &stored->merged.arena, &stored->error);
    return stored->merged.summary;
}

bool stored_open(struct stored *stored, const char *folder, unsigned needs)
{
    struct run *run = &stored->run;
    struct merged *merged = &stored->merged;
    struct selection *selection = &stored->selection;
    *stored = (struct stored){.selection = {run, merged, RANGES_EMPTY}};
    read_selection(selection);
    if (run_open(run, folder, &stored->error) < 0)
        return needs & OPEN_OR_SUMMARY && open_summary(stored, folder);
    run->read_only |= (needs & OPEN_READ_ONLY) != 0;
    merged_load(run, merged);
    if (!merged->summary) {
        stored->error = merged->error;
        return false;
    }
    run->numbering = &merged->symbols.numbering;
    if (needs & OPEN_WITH_SERIALISATION)
        replay_if_quick(run, merged);
    if (needs & OPEN_TO_PASS_ON && !arguments_option.uses)
        merged->summary->run.command = merged->summary->run.program;
    if (!selection->ranks.count)
        ranges_add(&selection->ranks, 0, run->ranks - 1);
    if (needs & OPEN_SELECTED)
        selection_check(selection, &stored->error);
    if (region_option.value)
        choose_region(stored);
    if (!error_is_set(&stored->error) &&
        (needs & OPEN_WITH_TRACE || (needs & OPEN_WITH_ANY_TRACE && stored_trace(stored))))
        merged_open_trace(&stored->trace, run, merged, &stored->error);
    return !error_is_set(&stored->error);
}

void stored_free(struct stored *stored)
{
    analysed_close(&stored->trace);
    merged_free(&stored->merged);
    array_free(&stored->selection.ranks);
}

int stored_close(struct stored *stored)
{
    stored_free(stored);
    return error_is_set(&stored->error) ? fail(&stored->error) : finish_output();
}
