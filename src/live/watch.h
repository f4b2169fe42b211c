/* Follows a job through its ranks' heartbeats. It writes nothing, and of the streams it reads only
 * the definitions, each once. */
#pragma once

#include "analysis/symbols/symbols.h"
#include "trace/heartbeat.h"

struct watched {
    struct rank rank; /* Its definitions, and of the calls' only those that it mentions here. */
    bool heard;       /* If not, nothing below is known. */
    bool moved; /* A thread has gone on since the heartbeat, so its counters are out of date. */
    struct anchor anchor; /* The latest sign of life. */
    struct heartbeat_record heartbeat;
    struct table threads;  /* struct current_record */
    struct table syncs;    /* struct sync_current_record */
    struct table channels; /* struct channel_record */
    struct array requests; /* struct request_record */
    struct array recents;  /* struct recent_record */
    uint64_t read_bytes;   /* Of its stream. */
};

struct watch {
    struct run run;
    struct watched *ranks;
    struct table calls; /* Nearly always the same on every rank, and so kept once. */
    struct pool pool;
    int64_t newest_real_ns;  /* The latest sign of life of any rank. Zero if there is none. */
    int64_t silent_after_ns; /* A rank that runs is never heard of less often. */
};

/* watch_close is due in either case. */
int watch_open(struct watch *watch, const struct run *run, struct error *error);
void watch_close(struct watch *watch);

/* Reads each rank's latest heartbeat. With `to_the_end`, also the calls that threads have entered
 * since, which takes longer. */
void watch_refresh(struct watch *watch, bool to_the_end);

/* Adds the names of the code addresses that the heartbeats mention. */
void watch_name_code_addresses(struct watch *watch, struct symbols *symbols,
                               struct warnings *warnings);

static inline bool watched_has_ended(const struct watched *watched)
{
    return watched->heartbeat.flags & HEARTBEAT_ENDED;
}

/* From then to the rank's latest sign of life. */
static inline uint64_t watched_ns_since(const struct watched *watched, uint64_t ticks)
{
    return ticks < watched->anchor.ticks ? rank_ns(&watched->rank, watched->anchor.ticks - ticks)
                                         : 0;
}
