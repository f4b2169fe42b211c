/* What is known of each communicator: an identity that all its members share, and its ranks. */
#pragma once

#include "core/record/call.h"
#include "core/record/handle_map.h"
#include "wrappers/mpi/rank_map.h"

struct communicator {
    uint64_t identity;      /* Zero once it is freed. */
    struct rank_map *peers; /* The remote group of an intercommunicator, else its own. */
    int rank, size, peer_count;
    uint32_t flags; /* enum communicator_flags */
    uint64_t parent, members;
    uint64_t children; /* Counts the constructors that were collective over it. */
    const char *made_by;
    uint64_t site, site_call;                 /* Of that call. */
    uint64_t call;                            /* As in its record. */
    const struct collective_traffic *traffic; /* The same. NULL for none. */
    bool neighbours_defined, has_channels;
};

extern INTERNAL struct handle_map communicators;

/* NULL for a handle that is not known, which may be no communicator at all. */
HOT struct communicator *communicator_find(MPI_Comm handle)
{
    struct communicator *communicator = handle_map_find(&communicators, HANDLE_KEY(handle));
    return LIKELY(communicator && communicator->identity) ? communicator : NULL;
}

/* Describes a valid communicator whose making was not seen. Never NULL. */
struct communicator *communicator_adopt(MPI_Comm handle);

/* Notes a call's communicator and peer before the call, when either may still be invalid. */
HOT struct communicator *communicator_before(struct call *call, MPI_Comm handle, int rank)
{
    struct communicator *communicator = communicator_find(handle);
    if (LIKELY(communicator)) {
        call->object = communicator->identity;
        call->peer = rank_map_translate(communicator->peers, rank);
    }
    return communicator;
}

/* Completes communicator_before, which returned `known`, once the call has succeeded. */
HOT struct communicator *communicator_after(struct call *call, struct communicator *known,
                                            MPI_Comm handle, int rank)
{
    if (LIKELY(known))
        return known;
    struct communicator *adopted = communicator_adopt(handle);
    call->object = adopted->identity;
    call->peer = rank_map_translate(adopted->peers, rank);
    return adopted;
}

/* Asks MPI for the rank, sizes and group. The identity is left to the caller. */
struct communicator communicator_inspect(MPI_Comm handle);

/* Makes a communicator known, and defines it in the stream. Takes over its rank map. */
void communicator_register(MPI_Comm handle, struct communicator communicator, const char *name);

/* Writes a communicator, window or file to the stream. */
void communicator_define(const struct communicator *communicator, const char *name);

/* A copy, not yet defined, for traffic that is matched apart from the rest of a communicator's: the
 * next of those that have this key. Each member must ask in the same order. The two directions are
 * counted apart, since a rank may be at both ends. */
struct communicator communicator_next_channel(struct communicator *communicator, uint64_t key,
                                              bool sending, const char *made_by);

/* How often this key has been counted before. The count ends with `owner`, unless that is zero. */
uint64_t communicator_count(uint64_t key, uint64_t owner);

/* A hash of the members, the same on both sides of an intercommunicator. */
struct membership communicator_membership(MPI_Comm handle);

/* Leaves the processes of other jobs out of a communicator that was just inspected. */
void communicator_count_members(struct communicator *communicator, struct membership membership);

bool info_allows_overtaking(MPI_Info info);

/* Registers the predefined communicators. */
void communicators_start(void);

void communicator_rename_after(MPI_Comm handle, const char *name);
void communicator_set_info_after(MPI_Comm handle, MPI_Info info);

/* A copy, since another thread may get the handle the moment it is free. */
struct doomed_communicator {
    struct communicator *entry;
    struct communicator was;
};

struct doomed_communicator communicator_free_before(struct call *call, const MPI_Comm *handle);
void communicator_free_after(struct doomed_communicator *doomed);
