#include "merge/pruned_copy.h"

#include <sys/stat.h>

#include "merge/summary_files.h"
#include "query/excerpt.h"
#include "util/memory.h"
#include "util/ownership.h"

#define MAX_DESCRIBED_RANGES 16

static void describe(const struct array *ranks, struct window window, struct buffer *out)
{
    buffer_format(out, "This is a pruned copy. It has the events and samples of rank%s ",
                  ranges_count(ranks) == 1 ? "" : "s");
    ranges_format(ranks, MAX_DESCRIBED_RANGES, out);
    if (window.from_ns != WHOLE_TIME.from_ns)
        buffer_format(out, " from %.9g s", SECONDS(window.from_ns));
    if (window.to_ns != WHOLE_TIME.to_ns)
        buffer_format(out, " up to %.9g s", SECONDS(window.to_ns));
    buffer_format(out, ". Its summary is that of the whole run.");
}

static int store_text(const struct run *copy, const char *name, const char *text,
                      struct error *error)
{
    return file_replace(run_file(copy, name).text, text, strlen(text), error);
}

static void store_summary(const struct run *copy, const struct run_summary *whole,
                          struct window window, const char *description, struct error *error)
{
    SCOPED(arena) arena = {0};
    struct run_summary summary = *whole;
    summary.run.pruned = (struct kept_time){
        true, number_if(window.from_ns != WHOLE_TIME.from_ns, SECONDS(window.from_ns)),
        number_if(window.to_ns != WHOLE_TIME.to_ns, SECONDS(window.to_ns))};
    LIST_OPEN(summary.warnings);
    LIST_ADD(&arena, summary.warnings, description);
    LIST_EACH (warning, whole->warnings)
        LIST_ADD(&arena, summary.warnings, *warning);
    summary_store(copy, &summary, error);
}

/* The marker goes last, since it is what makes the folder a run. */
static void store_the_rest(const struct run *run, const struct run *copy, struct merged *merged,
                           struct window window, const char *description, struct error *error)
{
    store_text(copy, RUN_PRUNED, path_format("%s\n", description).text, error);
    store_summary(copy, merged->summary, window, description, error);
    timeline_save(&merged->timeline, copy, error);
    symbols_save(&merged->symbols, copy, error);
    store_text(copy, RUN_MARKER, run_marker_text(run->ranks, "pruned").text, error);
}

int prune_copy(const struct selection *selection, const char *folder, struct buffer *description,
               struct error *error)
{
    const struct run *run = selection->run;
    if (run_is_pruned(run))
        return error_set(error, "%s is a pruned copy already; prune the original",
                         run->folder.text);
    if (selection_check(selection, error) < 0)
        return -1;
    if (!path_follow_trusted(folder, &(struct path){0}))
        return error_set(error, "cannot make %s: it leads through another user's link", folder);
    if (mkdir(folder, ACCESSPERMS) < 0)
        return error_set_errno(error, "cannot make %s", folder);
    struct run copy = {path_format("%s", folder), run->ranks};
    excerpt_write(selection, &copy, error);
    describe(&selection->ranks, selection->window, description);
    if (memory_ran_out())
        error_set(error, "out of memory");
    if (!error_is_set(error))
        store_the_rest(run, &copy, selection->merged, selection->window, buffer_text(description),
                       error);
    if (!error_is_set(error))
        return 0;
    remove_tree(folder);
    return -1;
}
