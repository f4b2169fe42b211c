/* The first fit of the clocks, from what the recorders measured: anchors and synchronisations. */
#pragma once

#include "analysis/clocks/timeline.h"
#include "analysis/model/rank.h"

/* What the lowest rank of each domain knows, in the order of those ranks. */
struct clock_evidence {
    struct table domains;
};

void clock_evidence_init(struct clock_evidence *evidence);
void clock_evidence_free(struct clock_evidence *evidence);

/* Ranks must come in rising order. */
void clock_evidence_add(struct clock_evidence *evidence, const struct rank *rank);
void clock_evidence_pack(const struct clock_evidence *evidence, struct buffer *out);
void clock_evidence_absorb(struct clock_evidence *evidence, const struct section *section);

/* The position of a domain in the timeline, or NO_DOMAIN. */
uint32_t clock_evidence_find(const struct clock_evidence *evidence, uint64_t identity);

/* Something that happened in one domain before something in another. */
struct ordering {
    uint64_t from_domain, from_ticks;
    uint64_t to_domain, to_ticks;
    uint64_t is_message;
};

/* Gives the timeline its domains. Each follows its own monotonic clock, shifted to agree with its
 * parent at the synchronisations, or without them, by the time of day. `orderings` gets what the
 * synchronisations prove. */
void alignment_fit(const struct clock_evidence *evidence, struct timeline *timeline,
                   struct array *orderings);
