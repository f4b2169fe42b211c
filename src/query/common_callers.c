#include "query/common_callers.h"

struct function {
    uint64_t key;
    struct array frames; /* Innermost first. */
    size_t differing;    /* How many of those the stacks disagree on. */
    bool is_seen, is_whole;
};

struct common_callers common_callers_empty(void)
{
    return (struct common_callers){TABLE_OF(struct function, 1)};
}

void common_callers_free(struct common_callers *callers)
{
    TABLE_EACH (struct function, function, &callers->functions)
        array_free(&function->frames);
    table_free(&callers->functions);
}

void common_callers_want(struct common_callers *callers, uint64_t function)
{
    table_get(&callers->functions, &function);
}

static void keep_shared(struct function *function, struct stack outer)
{
    const size_t count = function->frames.count;
    const size_t most = MIN(count - function->differing, outer.depth);
    size_t shared = 0;
    for (; shared < most; shared++) {
        struct frame *kept = array_at(&function->frames, count - 1 - shared);
        const struct frame *seen = &outer.frames[outer.depth - 1 - shared];
        if (kept->key != seen->key)
            break;
        kept->line = kept->line == seen->line ? kept->line : 0;
    }
    function->differing = count - shared;
    function->is_whole &= shared == count && shared == outer.depth;
}

void common_callers_add(struct common_callers *callers, uint64_t function, struct stack outer)
{
    struct function *known = table_find(&callers->functions, &function);
    if (!known)
        return;
    if (known->is_seen) {
        keep_shared(known, outer);
        return;
    }
    *known = (struct function){function, ARRAY_OF(struct frame), .is_seen = true, true};
    for (size_t i = 0; i < outer.depth; i++)
        array_push(&known->frames, &outer.frames[i]);
}

void common_callers_see(struct common_callers *callers, struct stack stack)
{
    for (size_t i = 0; i < stack.depth; i++)
        if (i + 1 == stack.depth ||
            (stack.frames[i + 1].key != stack.frames[i].key && !stack.frames[i + 1].is_runtime))
            common_callers_add(callers, stack.frames[i].key,
                               (struct stack){stack.frames + i + 1, stack.depth - i - 1});
}

struct stack common_callers_of(const struct common_callers *callers, uint64_t function,
                               bool *is_whole)
{
    const struct function *known = table_find(&callers->functions, &function);
    *is_whole = known && known->is_whole;
    if (!known || known->differing == known->frames.count)
        return (struct stack){0};
    return (struct stack){array_at(&known->frames, known->differing),
                          known->frames.count - known->differing};
}
