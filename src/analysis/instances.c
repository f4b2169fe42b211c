#include "analysis/instances.h"

#include "analysis/carry.h"
#include "analysis/shuffle.h"
#include "util/hash.h"

#define OWN_KEY_WORDS 5      /* Up to the posting event. */
#define GATHERED_KEY_WORDS 3 /* Up to the rank. */
#define INSTANCES_PER_DEAL 256
#define CHECK_EVERY 65536

void instances_open(struct instances *instances, struct worker *worker)
{
    *instances = (struct instances){.worker = worker};
    sorter_open(&instances->own, worker, sizeof(struct member), OWN_KEY_WORDS);
    sorter_open(&instances->gathered, worker, sizeof(struct member), GATHERED_KEY_WORDS);
}

void instances_close(struct instances *instances)
{
    sorter_close(&instances->own);
    sorter_close(&instances->gathered);
}

void instances_add(struct instances *instances, const struct rank *rank,
                   const struct operation *operation)
{
    const struct communicator_record *communicator =
        table_find(&rank->communicators, &operation->communicator);
    struct member member = {
        .communicator = operation->communicator,
        .rank = rank->number,
        .posted = operation->posted,
        .completed = operation->completed,
        .call = operation->call,
        .class = rank_collective(rank, operation->call, operation->communicator)->class,
        .untimed = operation->flags & OPERATION_UNTIMED,
        .bytes = operation->bytes,
        .expected = communicator ? communicator->members : 0,
        .flags = communicator ? communicator->flags : 0,
        .root = operation->peer,
    };
    sorter_put(&instances->own, &member);
}

static void number_and_deal(struct instances *instances)
{
    struct exchange *exchange = instances->worker->exchange;
    struct shuffle shuffle;
    shuffle_open(&shuffle, exchange, sizeof(struct member), sorter_deliver, &instances->gathered);
    struct member member = {0};
    uint64_t count = 0;
    for (const struct member *next; (next = sorter_next(&instances->own)); count++) {
        if (count % CHECK_EVERY == 0 && !worker_may_go_on(instances->worker))
            break;
        bool follows =
            count && next->communicator == member.communicator && next->rank == member.rank;
        uint64_t sequence = follows ? member.sequence + 1 : 0;
        if (UNLIKELY(instances->worker->carry))
            sequence = next_in_sequence(&instances->worker->carry->collectives, next->communicator);
        member = *next;
        member.sequence = sequence;
        uint64_t deal = hash_word(member.communicator, sequence / INSTANCES_PER_DEAL);
        /* Every rank has a communicator of its own under the identity of MPI_COMM_SELF. */
        uint64_t owner = member.expected == 1 ? exchange->worker : deal % exchange->workers;
        shuffle_put(&shuffle, (uint32_t)owner, &member);
    }
    shuffle_close(&shuffle);
    sorter_close(&instances->own);
}

static void count_instance(struct instance_counts *counts, const struct instance *instance)
{
    counts->instances++;
    counts->incomplete += instance->count != instance->members[0].expected;
    for (size_t i = 1; i < instance->count; i++) {
        if (instance->members[i].class != instance->members[0].class) {
            counts->mismatched++;
            break;
        }
    }
}

static bool is_timed(struct instances *instances, const struct instance *instance, void *context)
{
    const struct member *end = instance->members + instance->count;
    size_t timed = 0;
    for (const struct member *member = instance->members; member < end; member++)
        timed += !member->untimed;
    if (LIKELY(timed == instance->count))
        return true;
    instances->counts.half_traced += timed != 0;
    for (const struct member *member = instance->members; member < end; member++)
        if (member->completed.exit_ticks && instances->in_the_dark)
            instances->in_the_dark(context, member->rank, member->completed.event);
    return false;
}

void instances_run(struct instances *instances,
                   void (*visit)(void *context, const struct instance *instance), void *context)
{
    number_and_deal(instances);
    struct array members = ARRAY_OF(struct member);
    for (uint64_t count = 0; count % CHECK_EVERY || worker_may_go_on(instances->worker); count++) {
        const struct member *next = sorter_next(&instances->gathered);
        const struct member *first = members.items;
        if (members.count && (!next || next->communicator != first->communicator ||
                              next->sequence != first->sequence || first->expected == 1)) {
            struct instance instance = {first, members.count};
            if (is_timed(instances, &instance, context)) {
                count_instance(&instances->counts, &instance);
                if (visit)
                    visit(context, &instance);
            }
            members.count = 0;
        }
        if (!next)
            break;
        array_push(&members, next);
    }
    array_free(&members);
}

bool instance_synchronises(const struct instance *instance)
{
    for (size_t i = 0; i < instance->count; i++) {
        const struct member *member = &instance->members[i];
        bool needs_all =
            member->class == CLASS_BARRIER || (member->class == CLASS_ALL_TO_ALL && member->bytes);
        if (!needs_all || member->flags & (COMMUNICATOR_INTER | COMMUNICATOR_ADOPTED))
            return false;
    }
    return true;
}
