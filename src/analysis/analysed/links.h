/* Lists the messages and collectives of the analysed trace, with all their ends. */
#pragma once

#include "analysis/analysed/analysed.h"

/* A function may be NULL. A link has no comebacks, and of the flags only OPERATION_POST_UNTIMED. */
struct analysed_link_visitor {
    void (*link)(void *context, const struct link *link);
    void (*instance)(void *context, const struct instance *instance);
    void *context;
};

/* Visits them roughly in order of time, while the worker may go on. */
void analysed_each_link(struct analysed *trace, struct worker *worker,
                        const struct analysed_link_visitor *visitor);
