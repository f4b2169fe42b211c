#include "output/export/folded/stacks.h"

#include <math.h>

#include "util/text.h"

#define MAX_HELD_BYTES (16U << 20)

struct line {
    const char *text;
    long long ns;
};

struct stacks stacks_of(struct export *export)
{
    return (struct stacks){export, stack_tree_of(&export->reading, SIZE_MAX, false)};
}

/* The format has no quoting, so a semicolon is written like a byte that is not text. */
static void put_stack(const struct stack_tree *tree, int64_t stack, struct buffer *out)
{
    const struct stack_node *node = stack_tree_node(tree, stack);
    if (node->parent) {
        put_stack(tree, node->parent, out);
        buffer_put(out, ";", 1);
    }
    SCOPED(buffer) valid = {0};
    SCOPED(buffer) line = {0};
    text_as_utf8(node->name, &valid);
    text_as_line(buffer_text(&valid), &line);
    for (const char *next = buffer_text(&line); *next; next++)
        buffer_put(out, *next == ';' ? "\\x3b" : next, *next == ';' ? 4 : 1);
}

static int by_text(const void *left, const void *right)
{
    return strcmp(((const struct line *)left)->text, ((const struct line *)right)->text);
}

void stacks_close(struct stacks *stacks)
{
    SCOPED(array) lines = ARRAY_OF(struct line);
    SCOPED(buffer) text = {0};
    struct stack_tree *tree = &stacks->tree;
    for (int64_t stack = 1; stack < (int64_t)tree->nodes.entries.count; stack++) {
        const long long ns = llround(stack_tree_node(tree, stack)->ns);
        if (ns <= 0)
            continue;
        buffer_clear(&text);
        put_stack(tree, stack, &text);
        array_push(&lines, &(struct line){pool_keep(&tree->pool, buffer_text(&text)), ns});
    }
    array_sort(&lines, by_text);
    ARRAY_EACH (const struct line, line, &lines) {
        buffer_clear(&text);
        buffer_format(&text, "%s %lld\n", line->text, line->ns);
        export_put(stacks->export, text.data, text.size);
    }
    stack_tree_free(tree);
}

void stacks_add(struct stacks *stacks, int64_t outer, const char *name, double ns)
{
    struct stack_tree *tree = &stacks->tree;
    const int64_t stack = name && ns > 0 ? stack_tree_call(tree, outer, name) : outer;
    if (ns <= 0 || !stack)
        return;
    struct stack_node *node = stack_tree_node(tree, stack);
    for (const struct stack_node *frame = node; node->ns == 0 && frame->name;
         frame = stack_tree_node(tree, frame->parent))
        stacks->text_bytes += strlen(frame->name) + 1;
    node->ns += ns;
    if (stacks->text_bytes + tree->nodes.entries.count * sizeof *node > MAX_HELD_BYTES) {
        stacks_close(stacks);
        *stacks = stacks_of(stacks->export);
    }
}
