/* The findings that say what limits a farm: its master, its tail, or the work itself. */

#include "output/common/sentences.h"
#include "output/report/context_words.h"
#include "output/report/findings.h"

#define MAX_FARMS 3
#define MIN_LOSS_SHARE 0.1    /* Of the farm's time. */
#define MIN_SHARE_OF_RUN 0.25 /* For a farm that loses nothing to be worth a sentence. */
#define MIN_FILLED_SHARE 0.8  /* Of the time from its first round to its last. */

static bool is_of_master(const struct farm_summary *farm, const struct blame_summary *culprit)
{
    return culprit->ranks.count == 1 && culprit->ranks.rows[0] == farm->master;
}

/* A master waits all the time, and for the first tasks before its first request. */
static bool lies_in(const struct findings *findings, const struct farm_summary *farm,
                    const struct worst_wait *wait)
{
    const bool is_within = wait->end_s > farm->start_s && wait->start_s < farm->end_s;
    if (wait->rank == farm->master)
        return is_within || farm->time_s > findings->wall_s / 2;
    return is_within && farm->time_s >= MIN_FILLED_SHARE * (farm->end_s - farm->start_s);
}

bool farm_explains(const struct findings *findings, const struct blame_summary *culprit)
{
    LIST_EACH (farm, findings->summary->farms)
        if (culprit->worst.known && lies_in(findings, farm, &culprit->worst))
            return true;
    return false;
}

/* Words the master's or the workers' main function, and makes it the finding's. */
static void put_function(struct findings *findings, const struct farm_summary *farm, bool of_master,
                         struct finding *finding)
{
    LIST_EACH (culprit, findings->culprits) {
        if (is_of_master(farm, culprit) != of_master || !lies_in(findings, farm, &culprit->worst))
            continue;
        if (!*culprit->group->stand_in) {
            buffer_format(&findings->text, ", mostly in ");
            put_group_briefly(culprit->group, &findings->text);
        }
        finding->name = group_name(culprit->group);
        finding->worst = culprit->worst;
        return;
    }
}

static void put_farm(struct findings *findings, const struct farm_summary *farm, const char *limit)
{
    buffer_format(&findings->text, "The %s limits the farm in which rank %jd hands out tasks to ",
                  limit, farm->master);
    put_count(&findings->text, farm->workers, "worker");
}

static void add_master(struct findings *findings, const struct farm_summary *farm)
{
    struct finding finding = {.kind = "farm_master", .saving_s = farm->held_up_s};
    LIST_ADD(findings->arena, finding.ranks, farm->master);
    put_farm(findings, farm, "master");
    buffer_format(&findings->text, ": it is busy for %.0f%% of the time",
                  100 * MIN(farm->serving_s / farm->time_s, 1));
    put_function(findings, farm, true, &finding);
    buffer_format(&findings->text,
                  ", and they wait for it. Less work on the master, or fewer and larger tasks,");
    add_advice(findings, finding);
}

static void add_tail(struct findings *findings, const struct farm_summary *farm)
{
    struct finding finding = {.kind = "farm_tail", .saving_s = farm->tail_s};
    put_farm(findings, farm, "tail");
    buffer_format(&findings->text, ": they are idle while the last tasks finish");
    put_function(findings, farm, false, &finding);
    buffer_format(&findings->text, ". Smaller tasks, or the longest ones first,");
    add_advice(findings, finding);
}

static void add_work(struct findings *findings, const struct farm_summary *farm)
{
    put_farm(findings, farm, "work");
    buffer_format(&findings->text, ": they balance themselves, and are busy for %.0f%% of the time",
                  100 * MAX(1 - (farm->held_up_s + farm->tail_s) / farm->time_s, 0));
    put_function(findings, farm, false, &(struct finding){0});
    buffer_format(&findings->text, ". The master's waiting is no loss to them, so only faster "
                                   "tasks or more workers would help.");
    add_remark(findings, "farm_work");
}

void add_farms(struct findings *findings)
{
    for (size_t i = 0; i < MIN(findings->summary->farms.count, MAX_FARMS); i++) {
        const struct farm_summary *farm = &findings->summary->farms.rows[i];
        const double min_s =
            MAX(MIN_LOSS_SHARE * farm->time_s, MIN_SAVING_SHARE * findings->wall_s);
        if (farm->held_up_s > min_s)
            add_master(findings, farm);
        if (farm->tail_s > min_s)
            add_tail(findings, farm);
        if (MAX(farm->held_up_s, farm->tail_s) <= min_s &&
            farm->time_s > MIN_SHARE_OF_RUN * findings->wall_s)
            add_work(findings, farm);
    }
}
