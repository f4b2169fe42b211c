/* What one location did in chosen intervals of its time.
 *
 * Time in calls, in waits and between calls is measured. Samples only divide the last among
 * functions, within each region, and what they leave uncovered was spent off the CPU. They
 * then divide each function's time, and that off the CPU, among its calling contexts. */
#pragma once

#include "analysis/blame/profiles.h"
#include "analysis/waits/location.h"

/* Whom it waits for is not known, so its time is kept apart from that of its kind. */
#define UNRETURNED_CALL (UINT16_MAX + 1)

/* The subject of waiting that is no loss, since the thread sleeps until another has worked. */
#define ASLEEP 1

struct activity {
    uint64_t kind, subject, region; /* The key. */
    size_t outside;                 /* For a function, the activity that it is a part of. */
    struct profile_row row;         /* Its names. `function` holds the region's. */
};

struct activities {
    const struct location *location;
    struct table known;
    struct sampled_contexts contexts;
};

/* Before the location's first sample is taken. */
void activities_open(struct activities *activities, struct location *location);
void activities_close(struct activities *activities);

/* These return an activity's number. `outside` is the number of an ACTIVITY_OUTSIDE. */
size_t activity_of(struct activities *activities, enum activity_kind kind, uint64_t subject,
                   uint64_t region);
size_t activity_in(struct activities *activities, const struct context *context, size_t outside);

struct profile_visitor {
    void (*visit)(void *context, enum activity_kind kind, struct profile_row row);
    void *context;
    /* Unless it is NULL, it follows for each of the row's calling contexts. Waiting has none. */
    void (*visit_part)(void *context, uint64_t calling_context, uint64_t ns);
};

/* Visits rows whose total_ns add up to the profile's time. Where it is too short for its samples
 * to divide it, those of `whole`, the location's whole time, stand in. */
void profile_divide(const struct activities *activities, const struct profile *profile,
                    const struct profile *whole, const struct profile_visitor *visitor);
