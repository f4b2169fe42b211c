/* Loads the merge module on all ranks, or on none. */
#pragma once

#include "merge/module.h"

/* Collective. NULL on every rank if any fails. One of those then has the reason in `error`. */
const struct merge_module *merge_module_load(struct exchange *exchange, struct error *error);
