/* Where the time goes, for a run that loses little of it. */

#include "analysis/summary/run_shares.h"
#include "analysis/symbols/user_code.h"
#include "output/report/context_words.h"
#include "output/report/findings.h"
#include "util/text.h"

#define MAX_WAIT_SHARE 0.2
#define MAX_NAMED_SAVING                                                                           \
    0.05                      /* Of the run. Other advice that saves more leaves none for these.   \
                               */
#define MAX_OTHER_SAVING 0.15 /* The same, for advice that blames no function. */
#define MIN_FIRST_SHARE 0.05
#define MIN_LATER_SHARE 0.1
#define MAX_HOT_SPOTS 2
#define MAX_CANDIDATES 8
#define MIN_SHARE_OF_LIBRARY 0.6 /* For one function that calls it to be named in its place. */
#define MIN_SHARE_OF_SUBJECT 0.8
#define FACTOR 2

static bool blames_a_function(const struct finding *finding)
{
    return finding->name && !text_is_any(finding->kind, WORDS("machine", "costly_call"));
}

/* Loops that may work or wait could hide any loss. */
static bool loses_little(const struct findings *findings)
{
    LIST_EACH (finding, findings->summary->findings)
        if (finding->saving_s >
            (blames_a_function(finding) ? MAX_NAMED_SAVING : MAX_OTHER_SAVING) * findings->wall_s)
            return false;
    const double share = summary_wait_share(findings->summary);
    return share >= 0 && share < MAX_WAIT_SHARE &&
           summary_unclear_share(findings->summary) < MIN_UNCLEAR_SHARE;
}

/* The tuned ones also answer to libblas.so, but from a folder or file that bears their own name. */
static bool is_reference_blas(const struct findings *findings, const char *name)
{
    LIST_EACH (library, findings->summary->libraries) {
        const char *path = or_empty(library->path);
        if (strcmp(library->name, name) == 0)
            return strstr(path, "/blas/libblas.so.") || strstr(path, "/lib64/libblas.so.3.");
    }
    return false;
}

static double path_s(const struct context_group *group)
{
    return SECONDS(group->ns[CONTEXT_PATH]);
}

static bool is_mostly_in(const struct context_group *spot, const char *library)
{
    return strcmp(spot->library, library) == 0 || strcmp(spot->entry_library, library) == 0;
}

/* A library stands for the functions that are mostly in it, unless one of them has most of it. */
static void add_library(const struct findings *findings, const char *name, struct array *spots)
{
    const struct context_group library =
        contexts_of_library(&findings->facts->contexts, CONTEXT_PATH, name);
    ARRAY_EACH (const struct context_group, spot, spots)
        if (*spot->place.function && is_mostly_in(spot, name) &&
            path_s(spot) >= MIN_SHARE_OF_LIBRARY * path_s(&library))
            return;
    ARRAY_EACH (struct context_group, spot, spots)
        if (!*spot->stand_in && is_mostly_in(spot, name) && path_s(spot) <= path_s(&library))
            spot->ns[CONTEXT_PATH] = 0;
    array_push(spots, &library);
}

/* Code without symbols gives least to go on. */
static int by_promise(const void *left, const void *right)
{
    const struct context_group *a = left;
    const struct context_group *b = right;
    if (a->is_nameless != b->is_nameless)
        return COMPARE(a->is_nameless, b->is_nameless);
    const int order = COMPARE(b->ns[CONTEXT_PATH], a->ns[CONTEXT_PATH]);
    return order ? order : strcmp(group_name(a), group_name(b));
}

static bool can_be_told(const struct context_group *spot)
{
    const bool is_work = spot->class == ACTIVITY_IS_WORK || spot->class == ACTIVITY_IS_IO;
    return spot->samples >= MIN_NAMED_SAMPLES && group_is_located(spot) &&
           !strstr(group_name(spot), "+0x") &&
           (is_work ? !*spot->stand_in
                    : *spot->place.function && spot->class != ACTIVITY_IS_OPENMP);
}

static void add_hot_spot(struct findings *findings, const struct context_group *spot)
{
    struct buffer *text = &findings->text;
    buffer_format(text, "%.0f%% of the critical path is spent ",
                  100 * MIN(path_s(spot) / findings->wall_s, 1));
    put_group(spot, text);
    buffer_format(text, ".");
    if (is_reference_blas(findings, spot->library))
        buffer_format(text, " That is the reference BLAS, so link a tuned one such as OpenBLAS.");
    if (spot->is_nameless)
        buffer_format(text, " A build with -g would show its functions.");
    buffer_format(text, " Making it twice as fast");
    struct finding finding = {
        .kind = KIND_HOT_SPOT, .name = group_name(spot), .saving_s = path_s(spot) / FACTOR};
    if (spot->share_of_subject >= MIN_SHARE_OF_SUBJECT)
        finding.fix = fix_of("speedup", spot->subject);
    finding.fix.factor = FACTOR;
    add_advice(findings, finding);
}

void add_hot_spots(struct findings *findings)
{
    if (!loses_little(findings))
        return;
    SCOPED(array)
    spots = contexts_group(&findings->facts->contexts, CONTEXT_PATH, MAX_CANDIDATES, NULL,
                           &findings->pool);
    size_t count = 0;
    LIST_EACH (library, findings->summary->libraries)
        if (!library->is_user && !is_system_library(library->name) && count++ < MAX_CANDIDATES)
            add_library(findings, library->name, &spots);
    array_sort(&spots, by_promise);
    count = 0;
    ARRAY_EACH (const struct context_group, spot, &spots) {
        const double min_s = (count ? MIN_LATER_SHARE : MIN_FIRST_SHARE) * findings->wall_s;
        if (count < MAX_HOT_SPOTS && path_s(spot) >= min_s && can_be_told(spot) &&
            !(count && spot->is_nameless)) {
            add_hot_spot(findings, spot);
            count++;
        }
    }
}
