/* The global definitions of an OTF2 archive that many events share. Each is written when it is
 * first asked for. */
#pragma once

#include <otf2/otf2.h>

#include "analysis/symbols/symbols.h"
#include "output/export/timeline/slice.h"

/* Those that only this format has. */
enum {
    ATTRIBUTE_SOURCE = SLICE_ATTRIBUTES,
    ATTRIBUTE_CALLER,
    ATTRIBUTE_PEER,
    ATTRIBUTE_TAG,
    ATTRIBUTE_TEXT,
    ATTRIBUTE_WAIT_KIND
};

enum definition_kind {
    DEFINED_STRING,
    DEFINED_REGION,
    DEFINED_SOURCE,
    DEFINED_HOST,
    DEFINED_FILE,
    DEFINED_METRIC_MEMBER,
    DEFINED_METRIC,
    DEFINITION_KINDS
};

struct definitions {
    OTF2_GlobalDefWriter *writer;
    struct table references;
    uint32_t counts[DEFINITION_KINDS];
    struct table own_regions, own_sites; /* The current rank's, which spare hashing their names. */
    struct symbols *symbols;
};

void definitions_open(struct definitions *definitions, OTF2_GlobalDefWriter *writer,
                      struct symbols *symbols);
void definitions_close(struct definitions *definitions);

/* Comes before names of another origin than those so far, since they are known by pointer. */
void definitions_forget_names(struct definitions *definitions);

/* Defines the rank as a location group on its host. Comes before its regions and sites. */
void define_rank(struct definitions *definitions, const struct rank *rank,
                 OTF2_LocationGroupRef group);

/* Bytes that are not UTF-8 become \xNN. */
OTF2_StringRef define_string(struct definitions *definitions, const char *text);

/* The same for what may come in millions. Past some number, these are not remembered. */
OTF2_StringRef define_text(struct definitions *definitions, const char *text);

/* A metric for the user's values of this name, or the class of the ranks' memory. */
OTF2_MetricRef define_metric(struct definitions *definitions, const char *name, bool is_memory);

/* Only a call needs its rank. */
OTF2_RegionRef define_region(struct definitions *definitions, const struct rank *rank,
                             const struct export_slice *slice);

OTF2_IoFileRef define_file(struct definitions *definitions, OTF2_StringRef name);

struct site {
    uint64_t location;
    OTF2_SourceCodeLocationRef source;
    OTF2_StringRef function;
};

struct site define_site(struct definitions *definitions, struct symbols *symbols,
                        const struct rank *rank, uint64_t location);
