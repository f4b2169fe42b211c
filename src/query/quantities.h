/* The figures of a run that `diff` compares one by one, and can hold to a threshold. */
#pragma once

#include "analysis/summary/run_summary.h"

/* Times are the mean over ranks, counts are the sum, and memory is that of the largest rank. */
enum quantity {
    QUANTITY_TIME,
    QUANTITY_WAITING,
    QUANTITY_CALLS, /* Of the whole run, without those whose number depends on timing. */
    QUANTITY_MESSAGES,
    QUANTITY_BYTES,
    QUANTITY_MEMORY,
    QUANTITY_SELF, /* The only one that the whole run lacks. */
    QUANTITIES
};

enum part_kind {
    PART_REGION = 1 << 0,
    PART_FUNCTION = 1 << 1,
    PART_CALL = 1 << 2,
};

enum unit {
    UNIT_SECONDS,
    UNIT_COUNT,
    UNIT_BYTES
};

struct quantity_facts {
    const char *key;
    const char *title, *part_title; /* "Run time", and "Time in" for a part. */
    enum unit unit;
    bool is_exact;  /* A program that does the same again gives the same figure. */
    unsigned parts; /* The kinds that have it. */
};

extern const struct quantity_facts quantity_facts[QUANTITIES];

/* A region, function or call of a run. Without a kind, the whole run. */
struct run_part {
    enum part_kind kind;
    const char *name; /* Without parameters, it stands for all overloads. NULL is nothing. */
    const char *file; /* NULL for any. Only its last component counts. */
};

static inline double count_as_number(int64_t count)
{
    return number_if(count != NO_COUNT, (double)count);
}

/* NO_NUMBER if the run did not measure it. A part that the run lacks has zero, and otherwise sets
 * `is_found`. */
double quantity_of(const struct run_summary *summary, enum quantity quantity, struct run_part part,
                   bool *is_found);

/* The time that one sample stands for, on average. Zero without any. */
double sample_seconds(const struct run_summary *summary);

/* The variance that sampling alone gives to a function's time, as a mean over ranks. */
double sampling_variance(const struct run_summary *summary, double time_s);
