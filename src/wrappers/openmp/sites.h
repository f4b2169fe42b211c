/* One thread's totals of OpenMP calls, by the place in the code that made them. */
#pragma once

#include "core/loader/loaded.h"
#include "core/process/state.h"
#include "trace/thread_calls.h"
#include "util/hash.h"
#include "util/table.h"

#define SITE_BUCKET_BITS 8
#define OPENMP_CALLS (CALL_OMP_TASK - CALL_OMP_FORK + 1)

/* As in a struct sync_total. The flush thread reads them. */
struct sums {
    uint64_t calls, ticks, wait_ticks, work_ticks, led_calls;
};

/* It is never moved or freed. */
struct site {
    struct site *next;
    uint64_t return_address;
    uint64_t changes; /* loaded_changes, when the address was last known to mean this code. */
    uint64_t code_address;
    struct sums sums[OPENMP_CALLS];
};

/* All zero is empty. */
struct sites {
    struct site *buckets[1U << SITE_BUCKET_BITS];
    struct site unknown;
};

HOT struct sums *site_sums(struct site *site, enum thread_call call)
{
    return &site->sums[call - CALL_OMP_FORK];
}

HOT struct site **sites_bucket(struct sites *sites, uint64_t return_address)
{
    return &sites->buckets[return_address * HASH_MULTIPLIER >> (64 - SITE_BUCKET_BITS)];
}

struct site *sites_add(struct sites *sites, uint64_t return_address, struct site *enclosing);

/* A call that ends a region's or a task's function seems to come from what has called that, or from
 * address zero. It gets the site `enclosing`. */
HOT struct site *sites_find(struct sites *sites, uint64_t return_address, struct site *enclosing)
{
    for (struct site *site = *sites_bucket(sites, return_address); site; site = site->next)
        if (LIKELY(site->return_address == return_address) &&
            LIKELY(site->changes == SHOWN(loaded_changes)))
            return site;
    return sites_add(sites, return_address, enclosing);
}

/* Sets all sums to zero. */
void sites_clear(struct sites *sites);

/* Adds the sums to a table of struct sync_total. Their thread may be adding to them. */
void sites_gather(const struct sites *sites, uint64_t thread, struct table *totals);
