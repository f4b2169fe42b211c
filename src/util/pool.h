/* Keeps one copy of each text for as long as the pool lives. */
#pragma once

#include "util/table.h"

struct pool {
    struct table texts; /* All zero is an empty pool. */
};

/* The pool's copy. "" for NULL, and without memory. */
const char *pool_keep(struct pool *pool, const char *text);

const char *pool_format(struct pool *pool, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void pool_free(struct pool *pool);
