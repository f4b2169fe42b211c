/* The names of annotations. Each is kept once, and defined in the stream when it is first used. */
#pragma once

#include "core/process/state.h"
#include "util/hash.h"

#define NAME_CACHE_BITS 10

struct mpiprof_name {
    uint64_t identity;
    bool defined;
    char text[];
};

/* Most names are literals, so the one last seen at an address is tried first. */
extern const struct mpiprof_name *names_by_address[1U << NAME_CACHE_BITS];

HOT const struct mpiprof_name **name_cached_for(const char *text)
{
    return &names_by_address[(uintptr_t)text * HASH_MULTIPLIER >> (64 - NAME_CACHE_BITS)];
}

const struct mpiprof_name *name_by_hash(const char *text);

/* Never NULL. A null or empty name, and one too many, get a stand-in. */
HOT const struct mpiprof_name *name_of(const char *text)
{
    const struct mpiprof_name *name = PUBLISHED(*name_cached_for(text));
    return LIKELY(name && text && strcmp(text, name->text) == 0) ? name : name_by_hash(text);
}

void name_define(const struct mpiprof_name *name);

/* Only while recording. */
HOT uint64_t name_identity(const struct mpiprof_name *name)
{
    if (UNLIKELY(!PUBLISHED(name->defined)))
        name_define(name);
    return name->identity;
}
