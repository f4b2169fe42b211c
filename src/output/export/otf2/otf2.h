/* What the files of the OTF2 format share. */
#pragma once

#include "output/export/otf2/groups.h"
#include "output/export/otf2/thread_teams.h"
#include "output/export/timeline/threads.h"

struct otf2 {
    struct export *export;
    OTF2_Archive *archive;
    /* After a failed write, OTF2 3.0 has freed a buffer that it would use and free again. So
     * nothing more is flushed, and the archive is left open. */
    bool is_broken;
    struct definitions definitions;
    struct groups groups;
    struct thread_teams teams;
    struct links links;
    uint32_t ranks;
    uint32_t extra_locations; /* Those that are not threads. */
    int64_t first_ns, last_ns;
    int64_t real_start_ns; /* The time of day at the start of the run. */

    OTF2_LocationRef location; /* The open one, and its writer. */
    OTF2_EvtWriter *writer;
    OTF2_AttributeList *attributes; /* Empty between records. */

    const struct rank *rank;
    struct table accesses, locks; /* struct access */
    struct table epochs;
    struct table collectives; /* struct action: the posts of those that are not complete yet. */
    struct table open_files;  /* Their identities. */
};

struct access {
    uint64_t window, target;
    uint64_t id;
};

struct epoch {
    uint64_t window, is_exposure;
    OTF2_GroupRef group;
};

/* These write whole locations. The first two are for the present rank. */
void otf2_write_thread(struct otf2 *otf2, const struct thread_facts *thread);
void otf2_write_memory(struct otf2 *otf2);
void otf2_write_lanes(struct otf2 *otf2);

/* A call, whose records the three functions below write between its Enter and its Leave. */
struct call_records {
    const struct action *first, *end;
    OTF2_TimeStamp enter, exit;
    const char *name;
    const struct object *object; /* Of its first action. May be NULL. */
};

/* Messages and collectives. */
void write_communication(struct otf2 *otf2, const struct call_records *call);

/* For a call on a window. */
void write_one_sided(struct otf2 *otf2, const struct call_records *call);

/* Reads, writes, and the opening and closing of files. It follows write_communication. */
void write_file_access(struct otf2 *otf2, const struct call_records *call);

/* `posted` is the action that posted it, or NULL if that is not at hand. What the trace does not
 * tell is zero. */
struct collective_traffic collective_traffic(const struct rank *rank, OTF2_CollectiveOp operation,
                                             const struct event_link *link,
                                             const struct action *posted);
