/* Replays a thinned trace, in two passes.
 *
 * The first changes only the strides that the trace has by chance, and measures how fast each
 * location's shift grows in the slices. That rate includes what the location gains or loses by
 * waiting for others. The second pass changes the long strides and the whole end one by one, and
 * stretches all else at that rate, the skips included.
 *
 * A program may have phases with different rates. So each call site has the rate of the slices in
 * which it occurs, and a skip has that of the sites on either side of it. */
#pragma once

#include "analysis/engine/pages.h"
#include "analysis/engine/spool.h"
#include "analysis/waits/estimates.h"
#include "query/replay/shares.h"

struct stride {
    int64_t from_ns, enter_ns, exit_ns;
    uint64_t site;
    bool has_skip;
};

/* A shift's growth in so much time. */
struct growth {
    double ns, in_ns;
};

/* Growth for each moment. */
struct rate {
    double value, error;
    double in_ns; /* The time that it was measured in. */
};

/* The strides between two reports of the shift. */
struct measurement {
    uint64_t location;
    uint64_t report; /* The later of the two. */
    uint64_t length_ns, sliced_ns;
    uint64_t group; /* Of slices. */
    uint64_t site;  /* In place of all these: it occurs in the measurements before it. */
};

struct extrapolation {
    struct shares *shares;
    struct spool measurements;
    const struct analysed_location *location;

    /* In the first pass. */
    struct measurement open;
    bool is_inside, is_outside; /* The latest stride lay wholly so. */
    bool has_measured;          /* Some of the present series. */

    /* In the second. */
    bool has_turned;
    struct pages shifts; /* By report. */
    struct spool_reader *reader;
    const struct measurement *next;
    struct rate of_location;
    struct rate of_all, surest; /* Of the ranks' first threads: together, and the best known. */
    double stretched_ns;        /* Of the ranks' first threads. */

    struct table sites; /* Those of the present series, and then those of the location. */
};

/* Failures go to the worker. */
void extrapolation_open(struct extrapolation *extrapolation, struct shares *shares);
void extrapolation_close(struct extrapolation *extrapolation);

/* Collective. Ends the first pass, and takes over what its scripts have reported. */
void extrapolation_turn(struct extrapolation *extrapolation, struct pages *shifts);

/* Collective, after the second pass. The error that lies in the choice of slices. */
int64_t extrapolation_error_ns(struct extrapolation *extrapolation);

/* How much time each moment of a chosen interval stands for. */
double extrapolation_weight(const struct extrapolation *extrapolation,
                            const struct interval *interval);

/* The rest is for the writer of scripts. Both passes must take the same locations in order. */

void extrapolation_begin_location(struct extrapolation *extrapolation,
                                  const struct analysed_location *location);
void extrapolation_end_location(struct extrapolation *extrapolation, uint64_t report);

/* Whether the shift must be known before the stride that begins with this interval. */
bool extrapolation_wants_report(struct extrapolation *extrapolation,
                                const struct interval *interval);
void extrapolation_take_report(struct extrapolation *extrapolation, uint64_t report);

/* For the stride that begins with the current interval. Zero in the first pass. */
double extrapolation_rate(const struct extrapolation *extrapolation,
                          const struct intervals *intervals);

/* Returns whether the rate applies to the stride's call. */
bool extrapolation_add_stride(struct extrapolation *extrapolation, const struct stride *stride);
