/* What the reader of a report should know. A warning that many ranks have is given once. */
#pragma once

#include "trace/record.h"

#define WHOLE_JOB UINT32_MAX

struct warnings {
    struct table entries;
    struct pool pool;
};

void warnings_init(struct warnings *warnings);
void warnings_free(struct warnings *warnings);

/* A rank's warning starts in lower case, since its ranks are put before it. */
void warn(struct warnings *warnings, uint32_t rank, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same for a set of ranks. */
void warn_ranks(struct warnings *warnings, const struct array *ranks, const char *text);

void warnings_pack(const struct warnings *warnings, struct buffer *out);
void warnings_absorb(struct warnings *warnings, const struct section *section);

/* Whole sentences, valid while the warnings are: first those about the job, then the ranks'. */
struct array warnings_texts(struct warnings *warnings);
