#include "analysis/match/instances.h"

#include "analysis/engine/shuffle.h"
#include "analysis/match/carry.h"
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

static void describe(struct member *member, const struct rank *rank,
                     const struct operation *operation)
{
    const struct communicator_record *communicator =
        table_find(&rank->communicators, &operation->communicator);
    *member = (struct member){
        .communicator = operation->communicator,
        .rank = rank->number,
        .call = operation->call,
        .class = rank_collective(rank, operation->call, operation->communicator)->class,
        .expected = communicator ? communicator->members : 0,
        .flags = communicator ? (uint32_t)communicator->flags : 0,
        .place = communicator ? (uint32_t)communicator->rank : 0,
    };
}

void instances_add(struct instances *instances, const struct rank *rank,
                   const struct operation *operation)
{
    struct member *member = &instances->latest;
    if (!member->expected || member->communicator != operation->communicator ||
        member->call != operation->call || member->rank != rank->number)
        describe(member, rank, operation);
    copy_words(&member->posted, &operation->posted, sizeof member->posted);
    copy_words(&member->completed, &operation->completed, sizeof member->completed);
    member->untimed = operation->flags & OPERATION_UNTIMED;
    member->bytes = operation->bytes;
    member->root = operation->peer;
    sorter_put_sized(&instances->own, member, sizeof *member, OWN_KEY_WORDS);
}

static void deliver(void *gathered, const void *member)
{
    sorter_put_sized(gathered, member, sizeof(struct member), GATHERED_KEY_WORDS);
}

/* Every rank has a communicator of its own under the identity of MPI_COMM_SELF. */
static uint32_t owner_of(const struct exchange *exchange, const struct member *member)
{
    const uint64_t deal = hash_word(member->communicator, member->sequence / INSTANCES_PER_DEAL);
    return member->expected == 1 ? exchange->worker : (uint32_t)(deal % exchange->workers);
}

static void number_and_deal(struct instances *instances)
{
    struct exchange *exchange = instances->worker->exchange;
    struct shuffle shuffle;
    shuffle_open(&shuffle, instances->worker, sizeof(struct member), deliver, &instances->gathered);
    struct member member = {0};
    uint64_t count = 0;
    uint32_t owner = 0;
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
        if (!follows || sequence % INSTANCES_PER_DEAL == 0)
            owner = owner_of(exchange, &member);
        shuffle_put(&shuffle, owner, &member);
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
        if (member->completed.exit_ticks && instances->unlinked)
            instances->unlinked(context, member->rank, member->completed.event,
                                UNLINKED_COLLECTIVE | UNLINKED_IN_THE_DARK);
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
        ARRAY_ADD(&members, struct member, *next);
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
