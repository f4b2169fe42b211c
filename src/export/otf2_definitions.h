/* The global definitions of an OTF2 archive that many events share. Each is written when it is
 * first asked for. */
#pragma once

#include <otf2/otf2.h>

#include "export/nesting.h"

enum attribute {
    ATTRIBUTE_SOURCE,
    ATTRIBUTE_CALLER,
    ATTRIBUTE_CALLS,
    ATTRIBUTE_UNFINISHED,
    ATTRIBUTE_FAILED,
    ATTRIBUTE_PEER,
    ATTRIBUTE_TAG,
    ATTRIBUTE_AMBIGUOUS,
    ATTRIBUTES
};

struct definitions {
    OTF2_GlobalDefWriter *writer;
    struct table strings, regions, sources, hosts, files;
    struct table own_regions, own_sites; /* The current rank's, which spare hashing their names. */
    struct buffer text;
};

void definitions_open(struct definitions *definitions, OTF2_GlobalDefWriter *writer);
void definitions_close(struct definitions *definitions);

/* Defines the rank as a location group on its host. Comes before its regions and sites. */
void define_rank(struct definitions *definitions, const struct rank *rank,
                 OTF2_LocationGroupRef group);

/* Bytes that are not UTF-8 become \xNN. */
OTF2_StringRef define_string(struct definitions *definitions, const char *text);

OTF2_RegionRef define_region(struct definitions *definitions, const struct rank *rank,
                             const struct slice *slice);

OTF2_IoFileRef define_file(struct definitions *definitions, OTF2_StringRef name);

struct site {
    uint64_t location;
    OTF2_SourceCodeLocationRef source;
    OTF2_StringRef function;
};

struct site define_site(struct definitions *definitions, struct symbols *symbols,
                        const struct rank *rank, uint64_t location);
