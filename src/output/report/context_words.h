/* Says where in the program a group of calling contexts lies. */
#pragma once

#include "analysis/profile/context_groups.h"

/* Whether there is more to say of it than the name of its stand-in. */
bool group_is_located(const struct context_group *group);

/* The function, library or stand-in that a finding about it names. */
const char *group_name(const struct context_group *group);

/* "in repack (halo.c:88), mostly in memcpy", or "in checkpoint (io.c:40), writing state.chk". */
void put_group(const struct context_group *group, struct buffer *text);

/* Only its first part: "repack (halo.c:88)". */
void put_group_briefly(const struct context_group *group, struct buffer *text);

void put_named_line(struct named_line place, struct buffer *text);
