/* Regions and phases, which may begin before MPI_Init, and what all annotations share. */
#pragma once

#include "core/annotate/names.h"
#include "core/record/recorder.h"

/* Attaches the calling thread, and records what it began before MPI_Init and has not ended. */
void markers_resume(void);

/* The calling thread's recorder. NULL while nothing is being recorded. */
struct recorder *markers_recorder(void) OFFERED(markers_recorder);

struct annotation {
    enum event_kind kind;
    uint64_t object;
    uint64_t values[2]; /* As many as values_before_text says. */
    const char *text;
    uint64_t since_ticks; /* Zero unless it lasts. */
};

/* Records an annotation that ends now. */
void markers_add(struct recorder *recorder, const struct annotation *annotation);

/* The same for the calling thread, with the name as its object, if anything is being recorded. */
void markers_add_named(const char *name, struct annotation annotation);
