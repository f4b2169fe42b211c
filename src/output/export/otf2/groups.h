/* The communicators, windows and files of an OTF2 archive, and their members.
 *
 * The archive is a job of the exported ranks alone. They are numbered anew from zero, and each
 * communicator has those of its members, in their order. */
#pragma once

#include "output/export/export.h"
#include "output/export/otf2/definitions.h"

#define NOT_EXPORTED OTF2_UNDEFINED_UINT32

struct object {
    uint64_t identity;
    uint64_t owner; /* One more than the rank, for a file of one rank. Else zero. */
    uint64_t flags;
    OTF2_CommRef communicator, parent; /* A window or file has the one it was made on. */
    uint32_t number;                   /* Among the windows, or the files. */
    OTF2_GroupRef group;
    OTF2_StringRef name; /* Zero if it has none. */
    bool is_communicator;
};

struct groups {
    struct definitions *definitions;
    struct array numbers; /* uint32_t: each world rank's in the archive, or NOT_EXPORTED. */
    uint32_t ranks, communicators, windows, files;
    struct table objects;
    struct table groups;  /* Equal lists of members are kept once. */
    struct array members; /* uint64_t: all those lists. */
    struct table places;  /* Of each member in its group. */
};

/* Reads the definitions of the chosen ranks. */
void groups_open(struct groups *groups, struct export *export, struct definitions *definitions);

/* Writes the definitions, which must follow those of the locations, and frees the groups.
 * Returns how many there were. */
OTF2_GroupRef groups_close(struct groups *groups);

/* A world rank's number in the archive, or NOT_EXPORTED. */
uint32_t groups_number(const struct groups *groups, int64_t rank);

/* NULL if the rank did not define it. */
const struct object *groups_object(const struct groups *groups, uint64_t identity, uint32_t rank);

/* A world rank's place among an object's members, or NOT_EXPORTED. */
uint32_t groups_place(const struct groups *groups, const struct object *object, int64_t rank);

/* For struct link_rules, with the groups as its context. */
uint64_t groups_count_members(const void *context, uint64_t identity);

/* The group of these ranks of the archive, which are uint64_t. */
OTF2_GroupRef groups_add(struct groups *groups, const struct array *members);
