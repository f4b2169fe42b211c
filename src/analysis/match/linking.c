#include "analysis/match/linking.h"

#include "analysis/match/carry.h"
#include "analysis/match/joiner.h"
#include "analysis/model/own_ranks.h"

struct linking {
    struct worker *worker;
    struct warnings *warnings;
    struct matcher matcher;
    struct instances instances;
};

static bool go_on(void *context)
{
    struct linking *linking = context;
    shuffle_poll(&linking->matcher.shuffle);
    return worker_may_go_on(linking->worker);
}

static void read_rank(void *context, struct rank *rank)
{
    struct linking *linking = context;
    struct carry *carry = linking->worker->carry;
    shuffle_poll(&linking->matcher.shuffle);
    operations_walk(linking->worker->run, rank,
                    &(struct operation_visitor){NULL, go_on, linking,
                                                carry ? &carry->receives : NULL, &linking->matcher,
                                                &linking->instances});
    warn_of_damage(linking->warnings, rank);
}

struct link_counts linking_run(struct worker *worker, const struct link_visitor *visitor,
                               struct warnings *warnings)
{
    struct linking linking = {worker, warnings};
    matcher_open(&linking.matcher, worker, visitor);
    instances_open(&linking.instances, worker, visitor);
    own_ranks_each(worker, rank_load, read_rank, &linking);
    matcher_finish(&linking.matcher);
    instances_finish(&linking.instances);
    return (struct link_counts){linking.matcher.counts, linking.instances.counts};
}
