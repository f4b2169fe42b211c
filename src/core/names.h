/* The names of annotations. Each is kept once, and defined in the stream when it is first used. */
#pragma once

#include "core/state.h"

struct mpiprof_name {
    uint64_t identity;
    bool defined;
    char text[];
};

/* Never NULL. A null or empty name, and one too many, get a stand-in. */
const struct mpiprof_name *name_of(const char *text);

void name_define(const struct mpiprof_name *name);

/* Only while recording. */
HOT uint64_t name_identity(const struct mpiprof_name *name)
{
    if (UNLIKELY(!PUBLISHED(name->defined)))
        name_define(name);
    return name->identity;
}
