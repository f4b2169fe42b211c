/* Writes what one rank's calls did as OTF2 records, between their Enter and their Leave. */
#pragma once

#include "output/export/otf2/groups.h"
#include "output/export/timeline/slices.h"

struct records {
    struct groups *groups;
    OTF2_AttributeList *attributes; /* Empty between records. */
    const struct rank *rank;
    OTF2_EvtWriter *writer;       /* The current thread's. */
    struct table accesses, locks; /* struct access */
    struct table epochs;
    struct table collectives; /* struct action: the posts of those that are not complete yet. */
    struct table open_files;  /* Their identities. */
};

/* A call, as the three functions below see it. */
struct call_records {
    const struct action *first, *end;
    OTF2_TimeStamp enter, exit;
    const char *name;
    const struct object *object; /* Of its first action. May be NULL. */
};

/* Messages and collectives. */
void write_communication(struct records *records, const struct call_records *call);

/* For a call on a window. */
void write_one_sided(struct records *records, const struct call_records *call);

/* Reads, writes, and the opening and closing of files. It follows write_communication. */
void write_file_access(struct records *records, const struct call_records *call);

struct access {
    uint64_t window, target;
    uint64_t id;
};

struct epoch {
    uint64_t window, is_exposure;
    OTF2_GroupRef group;
};
