/* What a scaling study says in sentences, in all its forms. */
#pragma once

#include "query/scaling/study.h"

/* Each list has a text for each paragraph, and may be empty. */
struct study_words {
    const char *title;
    text_list warnings; /* To be read first. */
    text_list answer;   /* What stops the scaling. */
    text_list forecast;
};

struct study_words study_words(const struct study *study, struct arena *arena);

/* "solve", "MPI_Send" or "waiting for solve". A function is without its parameters. */
const char *part_label(const char *kind, const char *name, struct arena *arena);

/* "1,024", or where both ranks and threads vary, "16x4". */
const char *size_label(const struct study *study, const struct study_size *size,
                       struct arena *arena);

/* What that counts, before the s of its plural. */
const char *unit_label(const struct study *study);
