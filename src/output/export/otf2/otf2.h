/* What the archive of the OTF2 format and its locations share. */
#pragma once

#include "output/export/otf2/records.h"

struct otf2 {
    struct export *export;
    OTF2_Archive *archive;
    /* After a failed write, OTF2 3.0 has freed a buffer that it would use and free again. So
     * nothing more is flushed, and the archive is left open. */
    bool is_broken;
    struct definitions definitions;
    struct groups groups;
    struct links links;
    struct records records;
    uint32_t ranks;
    uint32_t extra_locations;  /* Those that are not threads. */
    OTF2_LocationRef location; /* The open one. */
    OTF2_MetricRef memory;
    int64_t first_ns, last_ns;
    int64_t real_start_ns; /* The time of day at the start of the run. */
};

/* These write whole locations. The first two are for the rank of `records`. */
void otf2_write_thread(struct otf2 *otf2, const struct thread_facts *thread);
void otf2_write_memory(struct otf2 *otf2);
void otf2_write_lanes(struct otf2 *otf2);
