#include "wrappers/openmp/sites.h"

#include <stdlib.h>

#include "core/modules/modules.h"

struct site *sites_add(struct sites *sites, uint64_t return_address, struct site *enclosing)
{
    if (!return_address || is_own_code(return_address))
        return enclosing;
    SHIELD;
    const uint64_t changes = PUBLISHED(loaded_changes);
    const uint64_t code_address = code_address_now(return_address);
    struct site **bucket = sites_bucket(sites, return_address);
    struct site *site = *bucket;
    while (site && (site->return_address != return_address || site->code_address != code_address))
        site = site->next;
    if (!site) {
        if (!(site = calloc(1, sizeof *site)))
            return &sites->unknown;
        *site = (struct site){*bucket, return_address, .code_address = code_address};
        PUBLISH(*bucket, site);
    }
    site->changes = changes;
    return site;
}

void sites_clear(struct sites *sites)
{
    memset(sites->unknown.sums, 0, sizeof sites->unknown.sums);
    for (size_t i = 0; i < COUNT_OF(sites->buckets); i++)
        for (struct site *site = sites->buckets[i]; site; site = site->next)
            memset(site->sums, 0, sizeof site->sums);
}

static void gather(const struct site *site, uint64_t thread, struct table *totals)
{
    for (uint64_t i = 0; i < OPENMP_CALLS; i++) {
        const struct sums *sums = &site->sums[i];
        const struct sync_total total = {
            .thread = thread,
            .call = CALL_OMP_FORK + i,
            .site = site->code_address,
            .calls = SHOWN(sums->calls),
            .ticks = SHOWN(sums->ticks),
            .wait_ticks = SHOWN(sums->wait_ticks),
            .work_ticks = SHOWN(sums->work_ticks),
            .led_calls = SHOWN(sums->led_calls),
        };
        if (total.calls || total.ticks || total.work_ticks)
            table_add_sums(totals, &total);
    }
}

void sites_gather(const struct sites *sites, uint64_t thread, struct table *totals)
{
    gather(&sites->unknown, thread, totals);
    for (size_t i = 0; i < COUNT_OF(sites->buckets); i++)
        for (const struct site *site = PUBLISHED(sites->buckets[i]); site; site = site->next)
            gather(site, thread, totals);
}
