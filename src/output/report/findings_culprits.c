/* The findings that say whose work made the others wait. */

#include <string.h>

#include "analysis/model/stand_ins.h"
#include "analysis/profile/slow_host.h"
#include "output/common/figures.h"
#include "output/common/sentences.h"
#include "output/report/context_words.h"
#include "output/report/episodes.h"
#include "output/report/findings.h"
#include "output/report/labels.h"

#define MAX_CULPRITS 3
#define MAX_SUSPECTS 8
#define MIN_SHARE_OF_SUBJECT 0.5
#define MIN_SHARE_OF_ALL_WORK                                                                      \
    0.8 /* Of the waiting, for a change of all work to stand for a culprit's. */
#define MAX_NAMED_PARTS 2
#define MIN_SHARE_OF_RANK 0.5     /* Of all waiting, for a finding about a rank as a whole. */
#define MAX_SHARE_OF_FUNCTION 0.4 /* Of that rank's, or the function is the finding. */

struct suspect {
    const struct blame_summary *blame;
    enum activity_class class;
    struct difference difference;
};

static bool is_unsampled(const struct context_group *group)
{
    return strcmp(group->stand_in, NAME_UNSAMPLED) == 0;
}

static bool has_few_samples(const struct context_group *group)
{
    return is_unsampled(group) || (!*group->stand_in && group->samples < MIN_NAMED_SAMPLES);
}

void put_activity(struct findings *findings, const struct blame_summary *culprit)
{
    const struct context_group *group = culprit->group;
    const struct rank_row *first = array_at(
        &findings->facts->ranks, culprit->ranks.count ? (size_t)culprit->ranks.rows[0] : 0);
    struct buffer *text = &findings->text;
    if (group->class == ACTIVITY_IS_OFF_CPU && !group_is_located(group))
        buffer_format(text,
                      "off the CPU (asleep, in I/O, or waiting for a thread or child process)");
    else if (!first->sampled)
        buffer_format(text, "in code that has no names, since the sampler was off");
    else if (has_few_samples(group))
        buffer_format(text, "in code that has too few samples to be named");
    else {
        put_group(group, text);
        return;
    }
    if (culprit->region)
        buffer_format(text, " in region %s", culprit->region);
}

struct finding_fix fix_of(const char *change, const char *name)
{
    return (struct finding_fix){true, change, name, NO_NUMBER};
}

/* A replay changes a function together with what it calls, which may be far more than is to blame.
 */
struct finding_fix fix_of_culprit(const struct findings *findings, const char *change,
                                  const struct blame_summary *culprit)
{
    const struct context_group *group = culprit->group;
    if (has_few_samples(group) && !is_unsampled(group) &&
        culprit->caused_wait_s < MIN_SHARE_OF_ALL_WORK * findings->wait_s)
        return (struct finding_fix){0};
    if (has_few_samples(group))
        return fix_of(change, culprit->region ? culprit->region : NAME_ON_CPU);
    return group->share_of_subject >= MIN_SHARE_OF_SUBJECT ? fix_of(change, group->subject)
                                                           : (struct finding_fix){0};
}

/* Work that is spread evenly takes the waiting that it caused from every rank in equal parts. */
static struct finding advise_on_work(struct findings *findings, const struct suspect *suspect)
{
    static const char *const advice[][2] = {
        [PATTERN_STEADY] = {"imbalance", " Balancing it"},
        [PATTERN_MOVING] =
            {"moving_imbalance",
             " Their total loads are about even, but not those of each step. Balancing each step"},
        [PATTERN_TURNS] = {KIND_TURNS,
                           " The ranks work by turns, and their total loads are about even. Doing "
                           "this on all of them at once, or overlapping it,"}};
    const enum pattern pattern = suspect->difference.pattern;
    buffer_format(&findings->text, "%s", advice[pattern][1]);
    return (struct finding){.kind = advice[pattern][0],
                            .saving_s = among_ranks_s(suspect->blame) / findings->workers,
                            .fix = fix_of_culprit(findings, "balance", suspect->blame)};
}

/* The part of its blame that is the program's. The rest is the machine's. */
static double own_share(const struct findings *findings, const struct suspect *suspect)
{
    return strcmp(suspect->blame->group->subject, NAME_OFF_CPU) == 0
               ? 1 - no_core_share(findings, suspect->difference.ranks)
               : 1;
}

/* What is no work cannot be given to other ranks. It can only be cut, and then each rank that
 * waited gains as much as the late ones do. */
static struct finding advise_on_rest(struct findings *findings, const struct suspect *suspect)
{
    static const char *const advice[][2] = {
        [ACTIVITY_IS_OFF_CPU] = {"off_cpu",
                                 " Cutting the extra time, or overlapping it with work,"},
        [ACTIVITY_IS_IO] = {"io", " Cutting the extra I/O, or overlapping it with work,"},
        [ACTIVITY_IS_OPENMP] = {"runtime", " That time goes to starting threads, or to waiting for "
                                           "the slowest. Cutting the extra time"},
        [ACTIVITY_IS_GPU] = {"runtime", " That time goes to waiting for the device. Cutting the "
                                        "extra time, or overlapping it with work,"}};
    const double waiters = other_workers(findings, (double)suspect->difference.ranks.count);
    const double share = own_share(findings, suspect);
    buffer_format(&findings->text, "%s", advice[suspect->class][1]);
    return (struct finding){
        .kind = advice[suspect->class][0],
        .saving_s = share * MIN(among_ranks_s(suspect->blame) / waiters,
                                SECONDS(suspect->blame->group->ns[CONTEXT_PATH])),
        .fix = 1 - share < MAX_NO_CORE_SHARE ? fix_of_culprit(findings, "trim", suspect->blame)
                                             : (struct finding_fix){0}};
}

static void add_culprit(struct findings *findings, const struct suspect *suspect)
{
    const struct difference *difference = &suspect->difference;
    const struct call_place *site = &suspect->blame->waiting_in;
    const double share = own_share(findings, suspect);
    const bool one = difference->ranks.count == 1;
    struct buffer *text = &findings->text;
    put_ranks(difference->ranks, "Rank", text);
    buffer_format(text, " cause%s %.0f%% of the waiting: %s ", one ? "s" : "",
                  100 * share * difference->caused_s / findings->wait_s, one ? "it" : "they");
    if (difference->pattern == PATTERN_STEADY && !is_unsampled(suspect->blame->group))
        buffer_format(text, "spend%s %s more than the others ", one ? "s" : "",
                      figure_duration(share * difference->extra_s).text);
    else
        buffer_format(text, "%s late%s because of time ", one ? "is" : "are",
                      one || difference->pattern == PATTERN_STEADY ? "" : " in turn,");
    put_activity(findings, suspect->blame);
    const struct episode when = difference->pattern == PATTERN_STEADY
                                    ? episode_of(findings, suspect->blame, difference->extra_s)
                                    : (struct episode){0};
    if (when.known)
        buffer_format(text, ", between %s and %s into the run", figure_duration(when.start_s).text,
                      figure_duration(when.end_s).text);
    buffer_format(text, ".");
    if (site->call)
        buffer_format(text, " %s in %s%s.",
                      (double)difference->ranks.count < findings->ranks
                          ? "The others wait"
                          : "They wait for each other",
                      site->call, site_words(site, &findings->pool));
    struct finding finding = suspect->class == ACTIVITY_IS_WORK ? advise_on_work(findings, suspect)
                                                                : advise_on_rest(findings, suspect);
    finding.name = group_name(suspect->blame->group);
    finding.ranks = difference->ranks;
    finding.worst = suspect->blame->worst;
    finding.when = when;
    if (is_worth_saving(findings, finding.saving_s))
        add_advice(findings, finding);
    buffer_clear(text);
}

/* The rank whose work causes the most waiting. */
static uint64_t max_blamed_rank(const struct run_facts *facts)
{
    struct blamed {
        uint64_t rank, ns;
    } worst = {0};
    struct table sums = TABLE_OF(struct blamed, 1);
    PROFILE_ROWS_EACH (row, &facts->causes, ROW_BLAME)
        if (class_by_name(row->name) == ACTIVITY_IS_WORK)
            RANK_TIMES_EACH (time, &facts->causes, row)
                table_add_sums(&sums, &(struct blamed){time->rank, time->ns - time->part_ns});
    TABLE_EACH (const struct blamed, sum, &sums)
        worst = sum->ns > worst.ns ? *sum : worst;
    table_free(&sums);
    return worst.rank;
}

static void put_parts(struct findings *findings, const struct suspect *suspects, size_t count,
                      uint64_t rank)
{
    struct buffer *text = &findings->text;
    const struct named_line branch = contexts_blamed_branch(&findings->facts->contexts);
    if (*branch.function) {
        buffer_format(text, ", mostly under ");
        put_named_line(branch, text);
    }
    buffer_format(text, ", and no one function stands out");
    size_t named = 0;
    for (const struct suspect *suspect = suspects; suspect < suspects + count; suspect++) {
        const struct context_group *group = suspect->blame->group;
        if (named == MAX_NAMED_PARTS || suspect->class != ACTIVITY_IS_WORK || *group->stand_in ||
            has_few_samples(group) || !has_rank(suspect->blame->ranks, rank))
            continue;
        buffer_format(text, named++ ? ", and then " : ". First comes ");
        put_group_briefly(group, text);
    }
    buffer_format(text, ".");
}

/* For a rank that has more of all work, such as an interpreter's, where any one function would
 * understate it. Clears the suspects that it stands for. */
static void add_loaded_rank(struct findings *findings, struct suspect *suspects, size_t count)
{
    const uint64_t rank = max_blamed_rank(findings->facts);
    const struct difference whole = difference_of_rank(findings, rank);
    const struct blame_summary *largest = NULL;
    LIST_EACH (explained, findings->explained)
        if (has_rank((*explained)->ranks, rank))
            return;
    for (const struct suspect *suspect = suspects; suspect < suspects + count; suspect++) {
        if ((suspect->class != ACTIVITY_IS_WORK && suspect->class != ACTIVITY_IS_IO) ||
            !has_rank(suspect->blame->ranks, rank))
            continue;
        if (suspect->difference.pattern >= PATTERN_STEADY &&
            suspect->difference.caused_s > MAX_SHARE_OF_FUNCTION * whole.caused_s)
            return;
        largest = largest ? largest : suspect->blame;
    }
    const double saving_s = whole.caused_s / findings->workers;
    if (whole.pattern != PATTERN_STEADY || whole.caused_s < MIN_SHARE_OF_RANK * findings->wait_s ||
        !largest || !is_worth_saving(findings, saving_s))
        return;
    buffer_format(&findings->text,
                  "Rank %ju causes %.0f%% of the waiting: it has more work than the others, %s in "
                  "all",
                  (uintmax_t)rank, 100 * whole.caused_s / findings->wait_s,
                  figure_duration(whole.extra_s).text);
    put_parts(findings, suspects, count, rank);
    buffer_format(&findings->text, " Balancing it");
    add_advice(findings, (struct finding){.kind = "imbalance",
                                          .saving_s = saving_s,
                                          .fix = fix_of("balance", NAME_ON_CPU),
                                          .ranks = whole.ranks,
                                          .worst = largest->worst});
    for (struct suspect *suspect = suspects; suspect < suspects + count; suspect++)
        if (suspect->class == ACTIVITY_IS_WORK && has_rank(suspect->difference.ranks, rank))
            suspect->difference.pattern = PATTERN_UNSURE;
}

static bool add_slow_host(struct findings *findings, const struct blame_summary *largest)
{
    const struct slow_host host = find_slow_host(findings->facts);
    const double saving_s = SECONDS(host.caused_wait_ns) / findings->workers;
    if (!host.name || !is_worth_saving(findings, saving_s))
        return false;
    buffer_format(&findings->text,
                  "The ranks on %s%s%s%s cause %.0f%% of the waiting: every main function takes at "
                  "least %.1f times as long there. Either the hardware is slow, or its ranks "
                  "have more of all work. Evening it out",
                  *host.socket ? "socket " : "", host.socket, *host.socket ? " of " : "", host.name,
                  100 * SECONDS(host.caused_wait_ns) / findings->wait_s, host.factor);
    add_advice(findings, (struct finding){.kind = "slow_host",
                                          .name = host.name,
                                          .saving_s = saving_s,
                                          .fix = fix_of("balance", NAME_ON_CPU),
                                          .ranks = largest->ranks,
                                          .worst = largest->worst});
    return true;
}

static size_t find_suspects(const struct findings *findings, struct suspect *suspects)
{
    size_t count = 0;
    LIST_EACH (blame, findings->culprits) {
        if (!farm_explains(findings, blame) && !threads_explain(findings, blame))
            suspects[count++] = (struct suspect){blame, blame->group->class,
                                                 difference_in_culprit(findings, blame)};
        if (count == MAX_SUSPECTS)
            break;
    }
    return count;
}

static void gather_jitter(struct findings *findings, const struct suspect *suspect)
{
    const double contrast = suspect->difference.contrast;
    findings->jitter_s += among_ranks_s(suspect->blame);
    if (!findings->jittery) {
        findings->jittery = suspect->blame;
        findings->jitter_size = contrast / (1 - contrast);
    }
}

void add_culprits(struct findings *findings)
{
    struct suspect suspects[MAX_SUSPECTS];
    const size_t count = find_suspects(findings, suspects);
    /* The totals of a farm's ranks differ by design. */
    if (count && !findings->summary->farms.count) {
        if (add_slow_host(findings, suspects->blame))
            return;
        add_loaded_rank(findings, suspects, count);
    }
    const bool lacks_cores = findings->no_core_s > MAX_NO_CORE_SHARE * findings->wall_s;
    const size_t earlier = findings->summary->findings.count;
    for (const struct suspect *suspect = suspects; suspect < suspects + count; suspect++) {
        const enum pattern pattern = suspect->difference.pattern;
        if (pattern == PATTERN_UNSURE ||
            (lacks_cores && pattern != PATTERN_STEADY && suspect->class != ACTIVITY_IS_OFF_CPU) ||
            own_share(findings, suspect) < MAX_NO_CORE_SHARE)
            continue;
        if (pattern == PATTERN_JITTER)
            gather_jitter(findings, suspect);
        else if (findings->summary->findings.count - earlier < MAX_CULPRITS)
            add_culprit(findings, suspect);
    }
    if (!is_worth_saving(findings, findings->jitter_s / findings->workers))
        findings->jittery = NULL;
}

void add_jitter(struct findings *findings)
{
    if (!findings->jittery)
        return;
    buffer_format(&findings->text, "%.0f%% of the waiting is jitter, above all ",
                  100 * findings->jitter_s / findings->wait_s);
    put_activity(findings, findings->jittery);
    buffer_format(&findings->text,
                  ". The ranks are there at the same time, and one or another takes about %.0f%% "
                  "longer. None is slower than chance explains, so there is nothing to balance.",
                  MAX(100 * findings->jitter_size, 1));
    add_remark(findings, "jitter");
}
