#include "output/export/otf2/groups.h"

#include "analysis/engine/sorter.h"
#include "analysis/profile/objects.h"
#include "util/hash.h"

#define MPI_IO_PARADIGM 0

enum {
    GROUP_OF_LOCATIONS,
    GROUP_OF_SELF,
    FIRST_LISTED_GROUP
};

struct group {
    uint64_t hash;
    size_t first, count; /* In `members`. */
    OTF2_GroupRef reference;
};

struct place {
    uint64_t group, number;
    uint32_t place;
};

struct membership {
    uint64_t identity, order, number;
};

uint32_t groups_number(const struct groups *groups, int64_t rank)
{
    return rank >= 0 && (uint64_t)rank < groups->numbers.count
               ? *(const uint32_t *)array_at(&groups->numbers, (size_t)rank)
               : NOT_EXPORTED;
}

const struct object *groups_object(const struct groups *groups, uint64_t identity, uint32_t rank)
{
    const struct object *shared = table_find(&groups->objects, (uint64_t[]){identity, 0});
    return shared ? shared : table_find(&groups->objects, (uint64_t[]){identity, rank + 1});
}

uint32_t groups_place(const struct groups *groups, const struct object *object, int64_t rank)
{
    uint32_t number = groups_number(groups, rank);
    if (number != NOT_EXPORTED && object->group == GROUP_OF_SELF)
        return 0;
    const struct place *place = table_find(&groups->places, (uint64_t[]){object->group, number});
    return place ? place->place : NOT_EXPORTED;
}

uint64_t groups_count_members(const void *context, uint64_t identity)
{
    const struct groups *groups = context;
    const struct object *object = table_find(&groups->objects, (uint64_t[]){identity, 0});
    if (!object || object->group == GROUP_OF_SELF)
        return 1;
    const struct group *group =
        array_at(&groups->groups.entries, object->group - FIRST_LISTED_GROUP);
    return group->count;
}

OTF2_GroupRef groups_add(struct groups *groups, const struct array *members)
{
    uint64_t hash = hash_bytes(0, members->items, members->count * members->item_size);
    struct group *group = table_get(&groups->groups, &hash);
    if (!group || group->reference)
        return group ? group->reference : GROUP_OF_SELF;
    group->reference = (OTF2_GroupRef)(FIRST_LISTED_GROUP + groups->groups.entries.count - 1);
    group->first = groups->members.count;
    ARRAY_EACH (const uint64_t, number, members) {
        table_put(&groups->places,
                  &(struct place){group->reference, *number, (uint32_t)group->count});
        group->count += array_push(&groups->members, number) != NULL;
    }
    return group->reference;
}

static struct object new_object(struct groups *groups, const struct rank *rank,
                                const struct communicator_record *record)
{
    const struct object *parent = groups_object(groups, record->parent, rank->number);
    bool is_file = record->flags & COMMUNICATOR_FILE;
    bool is_window = record->flags & COMMUNICATOR_WINDOW;
    struct object object = {
        .identity = record->identity,
        .owner = is_file && record->members == 1 ? rank->number + 1 : 0,
        .flags = record->flags,
        .parent = parent ? parent->communicator : OTF2_UNDEFINED_COMM,
        .group = GROUP_OF_SELF,
        .is_communicator = !parent || !(is_file || is_window),
    };
    object.communicator = object.is_communicator ? groups->communicators++ : object.parent;
    if (is_file || is_window)
        object.number = is_file ? groups->files++ : groups->windows++;
    return object;
}

/* What is made from MPI_COMM_SELF has one identity on all ranks. The trace does not say on which
 * side of an inter-communicator a rank is, so that becomes a communicator of both. */
static void add_rank(struct groups *groups, struct sorter *memberships, const struct rank *rank)
{
    TABLE_EACH (const struct communicator_record, record, &rank->communicators) {
        const struct object *known = groups_object(groups, record->identity, rank->number);
        struct object object = known ? *known : new_object(groups, rank, record);
        if (!object.name)
            object.name =
                define_string(groups->definitions, communicator_name(rank, record->identity));
        table_put(&groups->objects, &object);
        uint64_t order = record->flags & COMMUNICATOR_INTER ? rank->number : record->rank;
        if (record->members != 1)
            sorter_put(memberships, &(struct membership){record->identity, order, groups->ranks});
    }
    *(uint32_t *)array_at(&groups->numbers, rank->number) = groups->ranks++;
}

static void gather_members(struct groups *groups, struct sorter *memberships)
{
    SCOPED(array) members = ARRAY_OF(uint64_t);
    for (const struct membership *next = sorter_next(memberships); next;) {
        const uint64_t identity = next->identity;
        for (members.count = 0; next && next->identity == identity; next = sorter_next(memberships))
            array_push(&members, &next->number);
        struct object *object = table_find(&groups->objects, (uint64_t[]){identity, 0});
        if (object)
            object->group = groups_add(groups, &members);
    }
}

void groups_open(struct groups *groups, struct export *export, struct definitions *definitions)
{
    *groups = (struct groups){
        .definitions = definitions,
        .numbers = ARRAY_OF(uint32_t),
        .objects = TABLE_OF(struct object, 2),
        .groups = TABLE_OF(struct group, 1),
        .members = ARRAY_OF(uint64_t),
        .places = TABLE_OF(struct place, 2),
    };
    while (groups->numbers.count < export->reading.run->ranks &&
           array_push(&groups->numbers, &(uint32_t){NOT_EXPORTED}))
        ;
    struct sorter memberships;
    sorter_open(&memberships, &export->reading.worker, sizeof(struct membership), 3);
    READING_EACH_RANK (rank, &export->reading, "reading communicators", rank_load)
        add_rank(groups, &memberships, rank);
    gather_members(groups, &memberships);
    sorter_close(&memberships);
}

/* A rank's first thread has the rank's number for its location. */
static void write_groups(struct groups *groups)
{
    OTF2_GlobalDefWriter *writer = groups->definitions->writer;
    OTF2_StringRef nameless = define_string(groups->definitions, "");
    SCOPED(array) locations = ARRAY_OF(uint64_t);
    for (uint64_t number = 0; number < groups->ranks; number++)
        array_push(&locations, &number);
    OTF2_GlobalDefWriter_WriteGroup(
        writer, GROUP_OF_LOCATIONS, nameless, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
        OTF2_GROUP_FLAG_NONE, (uint32_t)locations.count, locations.items);
    OTF2_GlobalDefWriter_WriteGroup(writer, GROUP_OF_SELF, nameless, OTF2_GROUP_TYPE_COMM_SELF,
                                    OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, 0, NULL);
    TABLE_EACH (const struct group, group, &groups->groups)
        OTF2_GlobalDefWriter_WriteGroup(
            writer, group->reference, nameless, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
            OTF2_GROUP_FLAG_NONE, (uint32_t)group->count, array_at(&groups->members, group->first));
}

OTF2_GroupRef groups_close(struct groups *groups)
{
    const OTF2_GroupRef count = (OTF2_GroupRef)(FIRST_LISTED_GROUP + groups->groups.entries.count);
    OTF2_GlobalDefWriter *writer = groups->definitions->writer;
    write_groups(groups);
    if (groups->files) {
        OTF2_StringRef name = define_string(groups->definitions, "MPI-IO");
        OTF2_GlobalDefWriter_WriteIoParadigm(writer, MPI_IO_PARADIGM, name, name,
                                             OTF2_IO_PARADIGM_CLASS_PARALLEL,
                                             OTF2_IO_PARADIGM_FLAG_NONE, 0, NULL, NULL, NULL);
    }
    TABLE_EACH (const struct object, object, &groups->objects) {
        OTF2_StringRef name = object->name; /* Else it has the id that `mpiprof dump` shows. */
        if (!name)
            name = define_string(groups->definitions,
                                 path_format(COMMUNICATOR_ID_FORMAT, object->identity).text);
        if (object->is_communicator)
            OTF2_GlobalDefWriter_WriteComm(writer, object->communicator, name, object->group,
                                           object->parent, OTF2_COMM_FLAG_NONE);
        if (object->flags & COMMUNICATOR_FILE) {
            OTF2_IoFileRef file = define_file(groups->definitions, name);
            OTF2_GlobalDefWriter_WriteIoHandle(writer, object->number, name, file, MPI_IO_PARADIGM,
                                               OTF2_IO_HANDLE_FLAG_NONE, object->communicator,
                                               OTF2_UNDEFINED_IO_HANDLE);
        } else if (object->flags & COMMUNICATOR_WINDOW) {
            OTF2_GlobalDefWriter_WriteRmaWin(writer, object->number, name, object->communicator,
                                             OTF2_RMA_WIN_FLAG_NONE);
        }
    }
    array_free(&groups->numbers);
    array_free(&groups->members);
    table_free(&groups->objects);
    table_free(&groups->groups);
    table_free(&groups->places);
    return count;
}
