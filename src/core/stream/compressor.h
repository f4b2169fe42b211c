/* The functions of zstd that trace/block.c calls, passed on to the private copy of that library. */
#pragma once

#include "util/error.h"

/* Must succeed before the first block is packed. */
int compressor_load(struct error *error);
