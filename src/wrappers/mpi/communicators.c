#include "wrappers/mpi/communicators.h"

#include <strings.h>

#include "core/stream/stream.h"

struct handle_map communicators = HANDLE_MAP_OF(struct communicator);

/* The counts that end with a communicator form a list. Its head is an entry under their owner's
 * identity. */
struct key_count {
    uint64_t key, count;
    uint64_t next_key; /* Zero at the end. */
};

static pthread_mutex_t counts_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table counts = TABLE_OF(struct key_count, 1);

static uint64_t head_key(uint64_t owner)
{
    return hash_text(owner, "owner");
}

static void forget_counts(uint64_t owner)
{
    SHIELD;
    HOLD(&counts_lock);
    uint64_t key = head_key(owner);
    for (struct key_count *entry; key && (entry = table_find(&counts, &key));) {
        key = entry->next_key;
        table_remove(&counts, entry);
    }
}

uint64_t communicator_count(uint64_t key, uint64_t owner)
{
    SHIELD;
    HOLD(&counts_lock);
    struct key_count *entry = table_find(&counts, &key);
    if (!entry) {
        struct key_count *head = owner ? table_get(&counts, &(uint64_t){head_key(owner)}) : NULL;
        const uint64_t next_key = head ? head->next_key : 0;
        if (head)
            head->next_key = key;
        entry = table_get(&counts, &key);
        if (!entry) {
            recording_fail("out of memory");
            return 0;
        }
        entry->next_key = next_key;
    }
    return entry->count++;
}

void communicator_define(const struct communicator *communicator, const char *name)
{
    struct communicator_record record = {
        .identity = communicator->identity,
        .parent = communicator->parent,
        .flags = communicator->flags,
        .rank = (uint64_t)communicator->rank,
        .members = communicator->members,
        .call = communicator->call,
        .remote = communicator->flags & COMMUNICATOR_INTER ? (uint64_t)communicator->peer_count : 0,
        .has_traffic = communicator->traffic != NULL,
        .traffic = communicator->traffic ? *communicator->traffic : (struct collective_traffic){0},
        .site = communicator->site,
        .site_call = communicator->site_call,
        .name = name,
        .made_by = communicator->made_by,
    };
    stream_put_recurring(&communicator_layout, &record);
}

void communicator_register(MPI_Comm handle, struct communicator communicator, const char *name)
{
    struct communicator *entry = handle_map_get(&communicators, HANDLE_KEY(handle));
    if (!entry)
        return;
    *entry = communicator;
    communicator_define(entry, name);
}

struct communicator communicator_inspect(MPI_Comm handle)
{
    struct communicator communicator = {0};
    int inter = 0;
    MPI_Group peers;
    PMPI_Comm_test_inter(handle, &inter);
    PMPI_Comm_rank(handle, &communicator.rank);
    PMPI_Comm_size(handle, &communicator.size);
    communicator.peer_count = communicator.size;
    communicator.members = (uint64_t)communicator.size;
    if (inter) {
        PMPI_Comm_remote_size(handle, &communicator.peer_count);
        PMPI_Comm_remote_group(handle, &peers);
        communicator.flags = COMMUNICATOR_INTER;
        communicator.members += (uint64_t)communicator.peer_count;
    } else {
        PMPI_Comm_group(handle, &peers);
    }
    communicator.peers = rank_map_create(peers);
    return communicator;
}

struct membership communicator_membership(MPI_Comm handle)
{
    int inter = 0;
    MPI_Group group;
    PMPI_Comm_group(handle, &group);
    struct membership local = group_membership(group);
    PMPI_Group_free(&group);
    PMPI_Comm_test_inter(handle, &inter);
    if (!inter)
        return local;
    PMPI_Comm_remote_group(handle, &group);
    struct membership remote = group_membership(group);
    PMPI_Group_free(&group);
    return (struct membership){
        .hash = hash_word(MIN(local.hash, remote.hash), MAX(local.hash, remote.hash)),
        .inside = local.inside + remote.inside,
    };
}

void communicator_count_members(struct communicator *communicator, struct membership membership)
{
    if (membership.inside < communicator->members)
        communicator->flags |= COMMUNICATOR_OPEN;
    communicator->members = membership.inside;
}

struct communicator *communicator_adopt(MPI_Comm handle)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct communicator nothing;
    SHIELD;
    HOLD(&lock);
    if (!communicator_find(handle)) {
        struct communicator communicator = communicator_inspect(handle);
        struct membership membership = communicator_membership(handle);
        communicator.identity = hash_text(membership.hash, "adopted");
        communicator.flags |= COMMUNICATOR_ADOPTED;
        communicator_count_members(&communicator, membership);
        communicator_register(handle, communicator, "");
    }
    struct communicator *adopted = communicator_find(handle);
    return adopted ? adopted : &nothing;
}

struct communicator communicator_next_channel(struct communicator *communicator, uint64_t key,
                                              bool sending, const char *made_by)
{
    key = hash_word(hash_text(communicator->identity, "channel"), key);
    /* An adopted communicator's identity may come again. */
    const uint64_t owner = communicator->flags & COMMUNICATOR_ADOPTED ? 0 : communicator->identity;
    struct communicator channel = *communicator;
    channel.identity = hash_word(key, communicator_count(key + sending, owner));
    channel.has_channels = false;
    SHOW(communicator->has_channels, owner != 0);
    channel.parent = communicator->identity;
    channel.flags |= COMMUNICATOR_CHANNEL;
    channel.made_by = made_by;
    return channel;
}

void communicators_start(void)
{
    struct communicator world = communicator_inspect(MPI_COMM_WORLD);
    world.identity = COMMUNICATOR_WORLD;
    rank_map_release(world.peers);
    world.peers = NULL;
    communicator_register(MPI_COMM_WORLD, world, "MPI_COMM_WORLD");

    struct communicator self = communicator_inspect(MPI_COMM_SELF);
    self.identity = COMMUNICATOR_SELF;
    communicator_register(MPI_COMM_SELF, self, "MPI_COMM_SELF");
}

bool info_allows_overtaking(MPI_Info info)
{
    char value[8] = "";
    int found = 0;
    if (info != MPI_INFO_NULL)
        PMPI_Info_get(info, "mpi_assert_allow_overtaking", sizeof value - 1, value, &found);
    return found && strcasecmp(value, "false") != 0 && strcmp(value, "0") != 0;
}

void communicator_rename_after(MPI_Comm handle, const char *name)
{
    communicator_define(communicator_adopt(handle), name);
}

void communicator_set_info_after(MPI_Comm handle, MPI_Info info)
{
    if (!info_allows_overtaking(info))
        return;
    struct communicator *communicator = communicator_adopt(handle);
    communicator->flags |= COMMUNICATOR_OVERTAKING;
    communicator_define(communicator, "");
}

struct doomed_communicator communicator_free_before(struct call *call, const MPI_Comm *handle)
{
    struct doomed_communicator doomed = {0};
    doomed.entry = handle ? communicator_before(call, *handle, MPI_PROC_NULL) : NULL;
    if (doomed.entry)
        doomed.was = *doomed.entry;
    return doomed;
}

void communicator_free_after(struct doomed_communicator *doomed)
{
    if (!doomed->entry)
        return;
    if (doomed->was.has_channels)
        forget_counts(doomed->was.identity);
    __atomic_compare_exchange_n(&doomed->entry->identity, &doomed->was.identity, 0, false,
                                __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    rank_map_release(doomed->was.peers);
}
