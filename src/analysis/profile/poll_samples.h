/* What the samples that followed a poll show of the code between polls. */
#pragma once

#include "analysis/symbols/symbols.h"

/* CPU time. The first four are all of it. */
struct gap_samples {
    uint64_t pausing_ns;        /* In a spin-wait instruction, or in yielding or sleeping. */
    uint64_t timing_ns;         /* Reading the clock, or taking a lock. */
    uint64_t overhead_ns;       /* In the recorder, or in a binding of MPI. */
    uint64_t busy_ns;           /* In anything else. The next two are parts of this. */
    uint64_t also_elsewhere_ns; /* At lines that the thread also runs while it does not poll. */
    uint64_t scattered_ns;      /* Further from `busiest_code` than a delay loop reaches. */
    uint64_t busiest_code;
    bool is_of_site; /* Else these are all the thread's samples, as in the first release's runs. */
};

struct poll_samples {
    struct array places; /* By thread and site. */
    struct table lines;  /* Those that a thread runs while it does not poll. */
    bool names_sites;    /* The first release's samples do not say which poll they followed. */
};

/* Reads nothing if the rank has no polls. */
void poll_samples_open(struct poll_samples *samples, const struct rank *rank, const struct run *run,
                       struct symbols *symbols);
void poll_samples_close(struct poll_samples *samples);

struct gap_samples poll_samples_of(const struct poll_samples *samples,
                                   const struct poll_loop *loop);
