#include "output/fields/tree_fields.h"

#include "output/fields/summary_fields.h"

/* clang-format off */
#define ROW struct tree_node
const struct field tree_node_fields[] = {
    FIELD(id), FIELD(parent), FIELD(depth), TYPED("name", FIELD_NAME, code.function, 0),
    KEYED("file", code.file), KEYED("line", code.line), FIELD(module), NAME(kind), FIELD(is_user),
    FIELD(total_s), FIELD(self_s), FIELD(mpi_s), FIELD(wait_s), FIELD(caused_wait_s),
    FIELD(per_rank.min_s), FIELD(per_rank.mean_s), FIELD(per_rank.max_s), FIELD(per_rank.max_rank),
    {0}};

#undef ROW
#define ROW struct tree
const struct field tree_fields[] = {
    OBJECT(selection, selection_fields), NAME(direction), FIELD(total_s), LIST(nodes, tree_node_fields),
    {0}};
/* clang-format on */
