#include "wrappers/mpi/constructors.h"

#include "wrappers/mpi/collectives.h"

static struct communicator *record_on_parent(struct call *call, MPI_Comm parent,
                                             const MPI_Request *request)
{
    struct collective collective = collective_before(call, parent, NO_ROOT);
    collective_after(call, &collective, 0, request);
    return collective.communicator;
}

static uint64_t next_child_key(struct communicator *parent)
{
    return hash_word(parent->identity, parent->children++);
}

/* Tells apart the communicators that one call makes. */
static int32_t leader_of(MPI_Comm handle, const struct communicator *communicator)
{
    int32_t leader = rank_map_translate(communicator->peers, 0);
    if (communicator->flags & COMMUNICATOR_INTER) {
        MPI_Group local;
        PMPI_Comm_group(handle, &local);
        int32_t local_leader = group_world_rank(local, 0);
        PMPI_Group_free(&local);
        leader = MAX(leader, local_leader);
    }
    return leader;
}

static void finish(const struct call *call, MPI_Comm handle, struct communicator communicator,
                   const char *name, MPI_Info info)
{
    communicator.made_by = name;
    communicator.site = call->site;
    communicator.site_call = call->id;
    if (info_allows_overtaking(info))
        communicator.flags |= COMMUNICATOR_OVERTAKING;
    communicator_register(handle, communicator, "");
}

void constructor_after(struct call *call, const char *name, MPI_Comm parent, MPI_Comm made,
                       MPI_Info info)
{
    SHIELD;
    struct communicator *from = record_on_parent(call, parent, NULL);
    uint64_t key = next_child_key(from);
    if (made == MPI_COMM_NULL)
        return;
    struct communicator child = communicator_inspect(made);
    child.identity = hash_word(key, (uint64_t)leader_of(made, &child));
    child.parent = from->identity;
    if (from->flags & COMMUNICATOR_OPEN)
        communicator_count_members(&child, communicator_membership(made));
    else
        child.flags |= from->flags & COMMUNICATOR_ADOPTED;
    finish(call, made, child, name, info);
}

void duplicate_after(struct call *call, const char *name, MPI_Comm parent, MPI_Comm made,
                     MPI_Info info, const MPI_Request *request)
{
    SHIELD;
    struct communicator *from = record_on_parent(call, parent, request);
    struct communicator child = *from;
    child.identity = next_child_key(from);
    child.parent = from->identity;
    child.children = 0;
    child.neighbours_defined = child.has_channels = false;
    rank_map_retain(child.peers);
    finish(call, made, child, name, info);
}

uint64_t constructor_key(MPI_Comm parent, int tag)
{
    return hash_word(communicator_adopt(parent)->identity, (uint64_t)tag);
}

void members_constructor_after(struct call *call, const char *name, uint64_t key, MPI_Comm made,
                               MPI_Info info)
{
    if (made == MPI_COMM_NULL)
        return;
    SHIELD;
    struct membership membership = communicator_membership(made);
    struct communicator communicator = communicator_inspect(made);
    key = hash_word(hash_text(key, "members"), membership.hash);
    communicator.identity = hash_word(key, communicator_count(key, 0));
    communicator_count_members(&communicator, membership);
    finish(call, made, communicator, name, info);

    /* Its making is the first collective on it. */
    call->object = communicator.identity;
    call_record_own(call, EVENT_COLLECTIVE, 0, 0);
}
