/* Gives numbers to the names in a page, and lists them for its manifest. Zero is "none". */
#pragma once

#include <jansson.h>

#include "analysis/summary/merged.h"

#define RECENT_NAME_BITS 8

struct numbered {
    const void *kind;
    uint64_t key;
    int64_t number;
};

struct names {
    struct symbols *symbols;
    json_t *labels; /* [kind, name, file, line] */
    json_t *sites;  /* [function, file, line] */
    json_t *texts;
    struct table numbers;    /* Of all three, by hash. */
    const struct rank *rank; /* Whose ids and code addresses are being named. */
    struct table of_rank;
    struct numbered recent[1 << RECENT_NAME_BITS]; /* Some of those. */
};

/* A string, made valid UTF-8. */
json_t *json_from_text(const char *text);
json_t *json_from_texts(const char *const *texts, size_t count); /* An array of such. */

void names_open(struct names *names, struct symbols *symbols);
void names_close(struct names *names);
void names_enter_rank(struct names *names, const struct rank *rank);

/* A label is what a slice is called and coloured by. src/viewer/data/labels.js knows the
 * kinds. Until the next rank, the two texts of names_label must neither move nor change. */
int64_t names_label(struct names *names, const char *kind, const char *name);
int64_t names_function(struct names *names, const char *name, const char *file, uint64_t line);
int64_t names_call(struct names *names, uint64_t call);
int64_t names_construct(struct names *names, uint64_t call, uint64_t code_address);
int64_t names_site(struct names *names, uint64_t code_address);
int64_t names_communicator(struct names *names, uint64_t identity); /* A text. */
