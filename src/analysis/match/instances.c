#include "analysis/match/instances.h"

#include "analysis/engine/shuffle.h"
#include "analysis/match/carry.h"
#include "analysis/model/call_family.h"

#define OWN_MEMBER_KEY_WORDS 5 /* Up to the posting event. */
#define GATHERED_KEY_WORDS 3   /* Up to the rank. */
#define INSTANCES_PER_DEAL 256

void instances_open(struct instances *instances, struct worker *worker,
                    const struct link_visitor *visitor)
{
    *instances = (struct instances){worker, visitor};
    sorter_open(&instances->own, worker, sizeof(struct member), OWN_MEMBER_KEY_WORDS);
    sorter_open(&instances->gathered, worker, sizeof(struct member), GATHERED_KEY_WORDS);
}

void instances_describe(struct instances *instances, const struct rank *rank, uint64_t communicator,
                        uint16_t call)
{
    const struct communicator_record *record = table_find(&rank->communicators, &communicator);
    const struct call_record *made = rank_collective(rank, call, communicator);
    instances->latest = (struct member){
        .communicator = communicator,
        .rank = rank->number,
        .call = call,
        .class = made->class,
        .family = (uint32_t)call_family(made),
        .expected = record ? record->members : 0,
        .flags = record ? (uint32_t)record->flags : 0,
        .place = record ? (uint32_t)record->rank : 0,
    };
}

/* Every rank has a communicator of its own under the identity of MPI_COMM_SELF. */
HOT uint32_t owner_of(const struct exchange *exchange, const struct member *member)
{
    const uint64_t deal = hash_word(member->communicator, member->sequence / INSTANCES_PER_DEAL);
    return member->expected == 1 ? exchange->worker : (uint32_t)(deal % exchange->workers);
}

static void tell_of_member(const struct link_visitor *visitor, const struct member *member)
{
    if (member->completed.exit_ticks && visitor->unlinked)
        visitor->unlinked(visitor->context, member->rank, member->completed.event,
                          UNLINKED_COLLECTIVE | UNLINKED_IN_THE_DARK);
}

static void number_and_deal(struct instances *instances)
{
    struct exchange *exchange = instances->worker->exchange;
    struct shuffle shuffle;
    shuffle_open(&shuffle, instances->worker, sizeof(struct member), sorter_put_rows,
                 &instances->gathered);
    struct member before = {0};
    uint64_t count = 0;
    uint32_t owner = 0;
    for (const uint64_t *row; (row = sorter_next_row(&instances->own)); count++) {
        struct member *member = ROW_AS(struct member, row);
        const bool follows =
            count && member->communicator == before.communicator && member->rank == before.rank;
        member->sequence = follows ? before.sequence + 1 : 0;
        if (UNLIKELY(instances->worker->carry))
            member->sequence =
                next_in_sequence(&instances->worker->carry->collectives, member->communicator);
        const bool follows_skip = before.untimed & OPERATION_SKIPPED;
        before = (struct member){member->communicator, member->sequence, member->rank,
                                 .untimed = member->untimed};
        if (UNLIKELY(member->untimed & OPERATION_SKIPPED)) {
            before.sequence += member->skipped - 1;
            tell_of_member(instances->visitor, member);
            continue;
        }
        if (!follows || follows_skip || member->sequence % INSTANCES_PER_DEAL == 0)
            owner = owner_of(exchange, member);
        shuffle_put(&shuffle, owner, member);
    }
    shuffle_close(&shuffle);
    sorter_close(&instances->own);
}

/* The two sides of an inter-communicator name the root differently. */
static bool differ(const struct member *a, const struct member *b)
{
    return a->family != b->family || (a->root != b->root && !(a->flags & COMMUNICATOR_INTER));
}

static void count_instance(struct instance_counts *counts, const struct instance *instance)
{
    counts->instances++;
    counts->incomplete += instance->count != instance->members[0].expected;
    for (size_t i = 1; i < instance->count; i++) {
        if (differ(&instance->members[i], instance->members)) {
            counts->mismatched++;
            break;
        }
    }
}

/* In a thinned trace, a member that is missing lies in a skip. */
static bool is_timed(struct instances *instances, const struct instance *instance)
{
    const struct member *end = instance->members + instance->count;
    size_t timed = 0;
    for (const struct member *member = instance->members; member < end; member++)
        timed += !member->untimed;
    if (LIKELY(timed == instance->count) &&
        (timed >= instance->members->expected || !is_thinned(&instances->worker->thinning)))
        return true;
    instances->counts.half_traced += timed != 0;
    for (const struct member *member = instance->members; member < end; member++)
        tell_of_member(instances->visitor, member);
    if (timed == instance->count && instances->visitor->partial_instance)
        instances->visitor->partial_instance(instances->visitor->context, instance);
    return false;
}

void instances_finish(struct instances *instances)
{
    const struct link_visitor *visitor = instances->visitor;
    number_and_deal(instances);
    SCOPED(array) members = ARRAY_OF(struct member);
    for (;;) {
        const uint64_t *next = sorter_next_row(&instances->gathered);
        const struct member *first = members.items;
        if (members.count &&
            (!next || ROW_FIELD(next, struct member, communicator) != first->communicator ||
             ROW_FIELD(next, struct member, sequence) != first->sequence || first->expected == 1)) {
            struct instance instance = {first, members.count};
            if (is_timed(instances, &instance)) {
                count_instance(&instances->counts, &instance);
                if (visitor->instance)
                    visitor->instance(visitor->context, &instance);
            }
            members.count = 0;
        }
        if (!next)
            break;
        row_add_to(&members, next, sizeof *first);
    }
    sorter_close(&instances->gathered);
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
