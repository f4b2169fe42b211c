/* The tables of fields of the call tree. */
#pragma once

#include "output/fields/fields.h"
#include "query/tree.h"

extern const struct field tree_fields[];      /* struct tree */
extern const struct field tree_node_fields[]; /* struct tree_node */
