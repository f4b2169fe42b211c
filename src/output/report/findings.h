/* The few things most worth fixing, in sentences, each with the run time that it may save. */
#pragma once

#include "output/report/evidence.h"

#define MIN_SAVING_SHARE 0.02 /* Of the run's length. */
#define MAX_NO_CORE_SHARE 0.2 /* Beyond it, the scheduler decides who is late. */

/* Fills in the summary's findings, if the analysis has come to the causes. Their savings are
 * bounds.
 */
void findings_add(struct run_summary *summary, const struct run_facts *facts, struct arena *arena);

/* Replaces a finding's bound with what a replay predicts for its fix. */
void finding_take_prediction(struct finding *finding, double saving_s, struct arena *arena);

/* The largest saving comes first, and what has none last. */
void findings_sort(struct run_summary *summary, struct arena *arena);

/* The rest is shared by the files that word them. */
#define KIND_TURNS "turns"
#define KIND_HOT_SPOT "hot_spot"
#define MIN_NAMED_SAMPLES 10

static inline bool is_worth_saving(const struct findings *findings, double saving_s)
{
    return saving_s > MIN_SAVING_SHARE * findings->wall_s;
}

/* Takes the text so far. Advice must end with the subject of "would save", and comes with a bound
 * in `saving_s`. */
void add_advice(struct findings *findings, struct finding finding);
void add_advice_on(struct findings *findings, const struct blame_summary *culprit,
                   struct finding finding);
void add_remark(struct findings *findings, const char *kind);

struct finding_fix fix_of(const char *change, const char *name);

/* Unknown where whatif has no name for it. */
struct finding_fix fix_of_culprit(const struct findings *findings, const char *change,
                                  const struct blame_summary *culprit);

/* Where the time goes, if the findings so far have little to save. */
void add_hot_spots(struct findings *findings);

/* Those that come from blame. add_culprits gathers the jitter that add_jitter tells of. */
void add_culprits(struct findings *findings);
void add_jitter(struct findings *findings);

/* Where the culprit spends its time: "in solve (heat.c:12)". */
void put_activity(struct findings *findings, const struct blame_summary *culprit);

void put_share_of_waiting(struct findings *findings, double caused_s);

/* All findings on threads, and two parts of that. */
void add_threads(struct findings *findings);
void add_constructs(struct findings *findings);
void add_tiny_constructs(struct findings *findings);

/* Whether those say all that there is to say of it. */
bool threads_explain(const struct findings *findings, const struct blame_summary *culprit);

/* That ranks had no core. It sets `no_core_s`. */
void add_machine(struct findings *findings);

/* Whether ranks that had no core in MPI could account for this much time in it. */
bool lack_cores_in_mpi(const struct findings *findings, double time_s);

/* The part of these ranks' time off the CPU in which they had no core. */
double no_core_share(const struct findings *findings, rank_list ranks);

/* That memory is given back to the system and touched anew, over and over. */
void add_page_faults(struct findings *findings);

/* What limits each farm. */
void add_farms(struct findings *findings);

/* Whether the waiting is that of a farm, in which no function is at fault for it. */
bool farm_explains(const struct findings *findings, const struct blame_summary *culprit);
