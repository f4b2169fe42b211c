#include "query/tree.h"

#include "analysis/symbols/stack_pattern.h"
#include "query/call_paths.h"
#include "query/path_blame.h"
#include "query/scoped_blame.h"
#include "util/memory.h"
#include "util/whole.h"

#define UNPLACED UINT32_MAX
#define NOT_SHOWN 0

/* A path from the top, whatever the question. */
struct whole_node {
    struct blamed_path path;
    uint32_t
        shown; /* One more than the node of the answer that its own time goes to, once known. */
    bool ends_at_root;
};

struct shown_node {
    struct path_node path;
    double total_ns, self_ns, mpi_ns, wait_ns, caused_ns;
    double rank_ns; /* Of the present rank. */
    double min_ns, max_ns;
    uint32_t max_rank, ranks; /* The second counts those that have time in it. */
    uint32_t first_child, next_sibling;
};

struct growth {
    const struct tree_question *question;
    struct call_paths whole, shown;
    struct array keys; /* Of one path, innermost first. */
    uint32_t ranks;
};

static struct shown_node *shown_at(const struct growth *growth, size_t node)
{
    return call_paths_node(&growth->shown, node);
}

static bool is_root(const struct tree_question *question, const struct path_function *function)
{
    return function_is_named(function->name, question->root) &&
           (!question->root_file || strcmp(function->file, question->root_file) == 0);
}

/* Finds the node of the answer for a whole path. Under recursion, the way down begins at the root's
 * outermost frame, and the way up at its innermost. */
static void place(struct growth *growth, size_t whole)
{
    const struct tree_question *question = growth->question;
    size_t root = UNPLACED;
    growth->keys.count = 0;
    for (size_t node = whole; node;) {
        const struct path_node *path = call_paths_node(&growth->whole, node);
        if (!question->root || ((root == UNPLACED || question->direction == TREE_DOWN) &&
                                is_root(question, call_paths_function(&growth->whole, node))))
            root = growth->keys.count;
        array_push(&growth->keys, &path->function);
        node = path->parent;
    }
    const uint64_t *keys = growth->keys.items;
    const size_t step = question->direction == TREE_UP ? 1 : SIZE_MAX;
    size_t shown = NOT_SHOWN;
    for (size_t i = root; i < growth->keys.count; i += step)
        shown = call_paths_child(&growth->shown, shown, keys[i]);
    struct whole_node *node = call_paths_node(&growth->whole, whole);
    node->shown = (uint32_t)shown + 1;
    node->ends_at_root = root == 0;
}

static const struct whole_node *placed(struct growth *growth, size_t whole)
{
    const struct whole_node *node = call_paths_node(&growth->whole, whole);
    if (!node->shown)
        place(growth, whole);
    return node;
}

/* A question about a library's own function is about its inside. */
static bool folds_libraries(const struct tree_question *question, struct stack stack)
{
    bool has_user_code = false;
    STACK_EACH (frame, stack) {
        if (question->root && !frame->is_user && function_is_named(frame->function, question->root))
            return false;
        has_user_code |= frame->is_user;
    }
    return has_user_code && !question->opens_libraries;
}

static bool is_in_library(const struct frame *frame)
{
    return !frame->is_user && *frame->module;
}

/* Neither what the user's code called, nor what ran. */
static bool is_within_library(struct stack stack, size_t i)
{
    return i && i + 1 < stack.depth && is_in_library(&stack.frames[i]) &&
           is_in_library(&stack.frames[i + 1]);
}

static void add_portion(struct growth *growth, const struct portion *portion)
{
    const bool folds = folds_libraries(growth->question, portion->stack);
    size_t whole = 0;
    for (size_t i = portion->stack.depth; i-- > 0;) {
        const struct frame *frame = &portion->stack.frames[i];
        if (folds && is_within_library(portion->stack, i))
            continue;
        if (!growth->whole.is_cut)
            call_paths_define(&growth->whole, frame, i ? PORTION_FUNCTION : portion->kind);
        whole = call_paths_child(&growth->whole, whole, frame->key);
    }
    ((struct blamed_path *)call_paths_node(&growth->whole, whole))->own_ns +=
        MAX(portion->ns - portion->wait_ns, 0);
    const struct whole_node *node = placed(growth, whole);
    if (node->shown - 1 == NOT_SHOWN)
        return;
    struct shown_node *shown = shown_at(growth, node->shown - 1);
    shown->rank_ns += portion->ns;
    shown->self_ns +=
        growth->question->direction == TREE_DOWN || node->ends_at_root ? portion->ns : 0;
    shown->mpi_ns += portion->kind == PORTION_MPI_CALL ? portion->ns : 0;
    shown->wait_ns += portion->wait_ns;
}

static void end_rank(struct growth *growth, const struct chosen_rank *rank)
{
    growth->ranks++;
    for (size_t i = growth->shown.nodes.entries.count; i-- > 0;) {
        struct shown_node *node = shown_at(growth, i);
        if (node->rank_ns <= 0)
            continue;
        if (i)
            shown_at(growth, node->path.parent)->rank_ns += node->rank_ns;
        node->total_ns += node->rank_ns;
        node->min_ns = node->ranks++ ? MIN(node->min_ns, node->rank_ns) : node->rank_ns;
        if (node->rank_ns > node->max_ns) {
            node->max_ns = node->rank_ns;
            node->max_rank = rank->rank->number;
        }
        node->rank_ns = 0;
    }
}

static void add_portion_to_each(void *growths, const struct portion *portion)
{
    ARRAY_EACH (struct growth, growth, (struct array *)growths)
        add_portion(growth, portion);
}

static void end_rank_in_each(void *growths, const struct chosen_rank *rank)
{
    ARRAY_EACH (struct growth, growth, (struct array *)growths)
        end_rank(growth, rank);
}

static void add_blame(struct growth *growth, blame_path_list blame)
{
    path_blame_charge(&growth->whole, blame);
    for (size_t i = 1; i < growth->whole.nodes.entries.count; i++) {
        const double ns = ((struct blamed_path *)call_paths_node(&growth->whole, i))->caused_ns;
        const size_t shown = ns > 0 ? placed(growth, i)->shown - 1 : NOT_SHOWN;
        if (shown != NOT_SHOWN)
            shown_at(growth, shown)->caused_ns += ns;
    }
}

/* Gives each node the sums of its branch, and links it to its siblings. */
static void add_up(struct growth *growth)
{
    for (size_t i = growth->shown.nodes.entries.count; i-- > 1;) {
        struct shown_node *node = shown_at(growth, i);
        struct shown_node *parent = shown_at(growth, node->path.parent);
        parent->self_ns += growth->question->direction == TREE_UP ? node->self_ns : 0;
        parent->mpi_ns += node->mpi_ns;
        parent->wait_ns += node->wait_ns;
        parent->caused_ns += node->caused_ns;
        node->next_sibling = parent->first_child;
        parent->first_child = (uint32_t)i;
    }
}

struct listing {
    const struct growth *growth;
    struct tree *tree;
    struct arena *arena;
    bool has_waits, has_blame;
    double min_ns; /* Of a branch that is not folded. */
};

static double size_of(const struct shown_node *node)
{
    return MAX(node->total_ns, MAX(node->wait_ns, node->caused_ns));
}

static double least_unfolded_ns(const struct growth *growth)
{
    const size_t most = growth->question->max_branches;
    const double min_ns = growth->question->min_share * shown_at(growth, 0)->total_ns;
    SCOPED(array) sizes = ARRAY_OF(uint64_t);
    for (size_t i = 1; most && i < growth->shown.nodes.entries.count; i++)
        array_push(&sizes, &(uint64_t){whole_up_to(size_of(shown_at(growth, i)), MAX_NS)});
    if (sizes.count <= most)
        return min_ns;
    array_sort(&sizes, by_first_word);
    return MAX(min_ns, (double)*(uint64_t *)array_at(&sizes, sizes.count - most - 1) + 1);
}

static struct tree_node figures_of(const struct listing *listing, const struct shown_node *node,
                                   int64_t parent, int64_t depth)
{
    return (struct tree_node){
        (int64_t)listing->tree->nodes.count,
        parent,
        depth,
        .total_s = SECONDS(node->total_ns),
        .self_s = SECONDS(node->self_ns),
        .mpi_s = SECONDS(node->mpi_ns),
        .wait_s = number_if(listing->has_waits, SECONDS(node->wait_ns)),
        .caused_wait_s = number_if(listing->has_blame, SECONDS(node->caused_ns)),
        .per_rank = {NO_NUMBER, SECONDS(node->total_ns / listing->growth->ranks), NO_NUMBER,
                     NO_COUNT}};
}

static void list_node(const struct listing *listing, size_t index, int64_t parent, int64_t depth)
{
    static const char *const kinds[] = {[PORTION_FUNCTION] = "function",
                                        [PORTION_STAND_IN] = "stand_in",
                                        [PORTION_MPI_CALL] = "mpi",
                                        [PORTION_THREAD_CALL] = "thread"};
    const struct shown_node *node = shown_at(listing->growth, index);
    const struct path_function *function = call_paths_function(&listing->growth->shown, index);
    struct tree_node row = figures_of(listing, node, parent, depth);
    row.code = code_place_of(listing->arena, function->name, function->file, function->line);
    row.module = arena_text_or_null(listing->arena, function->module);
    row.kind = kinds[function->kind];
    row.is_user = function->is_user;
    row.per_rank.min_s = node->ranks < listing->growth->ranks ? 0 : SECONDS(node->min_ns);
    row.per_rank.max_s = SECONDS(node->max_ns);
    row.per_rank.max_rank = count_if(node->ranks, node->max_rank);
    LIST_ADD(listing->arena, listing->tree->nodes, row);
}

static void list_folded(const struct listing *listing, struct shown_node sum, size_t count,
                        int64_t parent, int64_t depth)
{
    if (listing->growth->question->direction == TREE_DOWN)
        sum.self_ns = sum.total_ns;
    struct tree_node row = figures_of(listing, &sum, parent, depth);
    row.code = (struct code_place){pool_format(&listing->arena->texts, "[%zu more]", count), NULL,
                                   NO_COUNT};
    row.kind = "folded";
    LIST_ADD(listing->arena, listing->tree->nodes, row);
}

struct sibling {
    double ns;
    uint64_t function;
    size_t node;
};

static int largest_first(const void *left, const void *right)
{
    const struct sibling *a = left;
    const struct sibling *b = right;
    return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->function, b->function);
}

/* Its depth is bounded by that of a stack. */
static void list_children(const struct listing *listing, size_t index, int64_t parent,
                          int64_t depth)
{
    const struct growth *growth = listing->growth;
    SCOPED(array) siblings = ARRAY_OF(struct sibling);
    struct shown_node folded = {0};
    size_t folded_count = 0;
    size_t last_folded = 0;
    for (size_t i = shown_at(growth, index)->first_child; i;
         i = shown_at(growth, i)->next_sibling) {
        const struct shown_node *node = shown_at(growth, i);
        if (size_of(node) >= listing->min_ns) {
            array_push(&siblings, &(struct sibling){node->total_ns, node->path.function, i});
            continue;
        }
        folded_count++;
        last_folded = i;
        folded.total_ns += node->total_ns;
        folded.self_ns += node->self_ns;
        folded.mpi_ns += node->mpi_ns;
        folded.wait_ns += node->wait_ns;
        folded.caused_ns += node->caused_ns;
    }
    array_sort(&siblings, largest_first);
    ARRAY_EACH (const struct sibling, sibling, &siblings) {
        const int64_t id = (int64_t)listing->tree->nodes.count;
        list_node(listing, sibling->node, parent, depth);
        if ((uint64_t)depth + 1 < growth->question->max_depth)
            list_children(listing, sibling->node, id, depth + 1);
    }
    if (folded_count == 1 && !shown_at(growth, last_folded)->first_child)
        list_node(listing, last_folded, parent, depth);
    else if (folded_count)
        list_folded(listing, folded, folded_count, parent, depth);
}

static void finish(struct growth *growth, const struct selection *selection, struct tree *tree,
                   struct error *error)
{
    struct arena *arena = &selection->merged->arena;
    const struct scope scope = selection_scope(selection);
    const bool cuts_time = scope_cuts_time(&scope);
    const bool is_slow = growth->question->is_hurried && !selection_is_whole(selection);
    struct scoped_blame blame = {0};
    if (!cuts_time && !is_slow && scoped_blame(selection, BLAME_OF_RANKS, &blame, error) < 0)
        return;
    add_blame(growth, blame.paths);
    add_up(growth);
    tree->direction = growth->question->direction == TREE_UP ? "up" : "down";
    tree->total_s = SECONDS(shown_at(growth, 0)->total_ns);
    LIST_OPEN(tree->nodes);
    list_children(&(struct listing){growth, tree, arena, selection_has_waits(selection),
                                    blame.paths.rows != NULL, least_unfolded_ns(growth)},
                  0, NO_COUNT, 0);
    if (!tree->nodes.count)
        error_set(error, "no stack in that selection has '%s'", or_empty(growth->question->root));
    if (selection_has_waits(selection) && cuts_time)
        LIST_ADD(arena, tree->selection.lacks,
                 "Caused waiting is not known for a part of the time. `mpiprof report` with the "
                 "same options names the causes of the waiting in it.");
    else if (selection_has_waits(selection) && is_slow)
        LIST_ADD(arena, tree->selection.lacks,
                 "The waiting that these ranks cause is left out. `mpiprof tree` with the same "
                 "options has it.");
    if (growth->whole.is_cut || growth->shown.is_cut)
        LIST_ADD(arena, tree->selection.lacks,
                 "There are too many call paths to keep. The time of the latest is in " NAME_OTHER
                 ", below the last caller that was kept.");
}

/* With a list of its own, so that sentences can be added to it. */
static struct selection_summary copy_of(const struct selection_summary *covered,
                                        struct arena *arena)
{
    struct selection_summary copy = *covered;
    copy.lacks = (text_list){0};
    LIST_OPEN(copy.lacks);
    LIST_EACH (lack, covered->lacks)
        LIST_ADD(arena, copy.lacks, *lack);
    return copy;
}

int trees_build(const struct selection *selection, struct analysed *trace,
                const struct tree_question *questions, struct tree *trees, size_t count,
                struct error *error)
{
    SCOPED(pool) pool = {0};
    SCOPED(table) functions = TABLE_OF(struct path_function, 1);
    SCOPED(array) growths = ARRAY_OF(struct growth);
    struct selection_summary covered = {0};
    array_reserve(&growths, count);
    for (size_t i = 0; i < count && !memory_ran_out(); i++)
        array_push(&growths,
                   &(struct growth){
                       &questions[i],
                       call_paths_of(sizeof(struct whole_node), MAX_TREE_PATHS, &functions, &pool),
                       call_paths_of(sizeof(struct shown_node), 2 * (size_t)MAX_TREE_PATHS,
                                     &functions, &pool),
                       ARRAY_OF(uint64_t)});
    if (!memory_ran_out())
        portions_walk(selection, trace,
                      &(struct portion_sink){&growths, add_portion_to_each, end_rank_in_each},
                      &covered, error);
    ARRAY_EACH (struct growth, growth, &growths) {
        *trees = (struct tree){copy_of(&covered, &selection->merged->arena)};
        if (!error_is_set(error) && !memory_ran_out())
            finish(growth, selection, trees, error);
        trees++;
        call_paths_free(&growth->whole);
        call_paths_free(&growth->shown);
        array_free(&growth->keys);
    }
    if (memory_ran_out())
        error_set(error, "out of memory");
    return error_is_set(error) ? -1 : 0;
}
