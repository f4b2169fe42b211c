#include "analysis/profile/contexts.h"

#include <inttypes.h>

#include "analysis/engine/tags.h"
#include "analysis/symbols/stack_pattern.h"
#include "util/common.h"
#include "util/files.h"
#include "util/hash.h"

#define MAX_CONTEXTS (1U << 15)

static const struct layout context_layout = LAYOUT(RECORD_CONTEXT, struct context, function);
static const struct layout caller_layout = LAYOUT(RECORD_CALLER, struct caller, function);

void contexts_init(struct contexts *contexts)
{
    *contexts = (struct contexts){TABLE_OF(struct context, 1), TABLE_OF(struct caller, 1)};
}

void contexts_free(struct contexts *contexts)
{
    table_free(&contexts->all);
    table_free(&contexts->callers);
    pool_free(&contexts->pool);
}

/* Of two equal ones the lower rank's wins, in whichever order they come. */
static void keep_most_blame(struct context *context, uint64_t rank, uint64_t ns)
{
    if (ns > context->most_blame_ns ||
        (ns == context->most_blame_ns && rank < context->most_blamed_rank)) {
        context->most_blame_ns = ns;
        context->most_blamed_rank = rank;
    }
}

static bool add_new(struct contexts *contexts, struct context context)
{
    const char **texts[] = {&context.function, &context.module,       &context.file,
                            &context.routine,  &context.library,      &context.entry,
                            &context.io_file,  &context.entry_library};
    if (context.callers && contexts->all.entries.count >= MAX_CONTEXTS)
        return false;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = pool_keep(&contexts->pool, *texts[i]);
    table_put(&contexts->all, &context);
    return true;
}

bool contexts_add(struct contexts *contexts, const struct context *context)
{
    struct context *known = table_find(&contexts->all, context);
    if (!known)
        return add_new(contexts, *context);
    known->samples += context->samples;
    for (size_t i = 0; i < CONTEXT_MEASURES; i++)
        known->ns[i] += context->ns[i];
    keep_most_blame(known, context->most_blamed_rank, context->most_blame_ns);
    return true;
}

static void keep_caller(struct contexts *contexts, struct caller caller)
{
    if (table_find(&contexts->callers, &caller) ||
        contexts->callers.entries.count >= (size_t)MAX_CONTEXTS * MAX_CONTEXT_CALLERS)
        return;
    caller.function = pool_keep(&contexts->pool, caller.function);
    caller.file = pool_keep(&contexts->pool, caller.file);
    table_put(&contexts->callers, &caller);
}

bool contexts_copy(struct contexts *contexts, const struct contexts *from,
                   const struct context *context)
{
    if (!contexts_add(contexts, context))
        return false;
    for (const struct caller *caller = caller_at(from, context->callers); caller;
         caller = caller_at(from, caller->outer))
        keep_caller(contexts, *caller);
    return true;
}

uint64_t contexts_add_caller(struct contexts *contexts, struct caller caller)
{
    caller.key = hash_word(hash_word(caller.outer, caller.line), caller.function_line);
    caller.key = hash_text(hash_text(caller.key, caller.function), caller.file);
    keep_caller(contexts, caller);
    return caller.key;
}

uint64_t contexts_stand_in(struct contexts *contexts, const char *name)
{
    const uint64_t key = hash_text(0, name);
    if (!table_find(&contexts->all, &key))
        add_new(contexts, (struct context){key, .class = class_by_name(name), .function = name,
                                           .routine = name});
    return key;
}

void contexts_add_time(struct contexts *contexts, uint64_t key, enum context_measure measure,
                       uint64_t ns)
{
    struct context *context = table_find(&contexts->all, &key);
    if (context)
        context->ns[measure] += ns;
}

void contexts_add_blame(struct contexts *contexts, uint64_t key, uint64_t rank, uint64_t ns)
{
    struct context *context = table_find(&contexts->all, &key);
    if (!context)
        return;
    context->ns[CONTEXT_BLAME] += ns;
    keep_most_blame(context, rank, ns);
}

const struct caller *caller_at(const struct contexts *contexts, uint64_t key)
{
    return key ? table_find(&contexts->callers, &key) : NULL;
}

struct profile_row context_row(const struct context *context)
{
    return (struct profile_row){.name = context->function,
                                .module = context->module,
                                .file = context->file,
                                .line = context->line};
}

void put_caller(const char *function, const char *file, uint64_t line, struct buffer *text)
{
    buffer_format(text, "%s%s", text->size ? CALLED_BY : "", function);
    if (line)
        buffer_format(text, " (%s:%" PRIu64 ")", path_base(file), line);
}

const char *callers_text(const struct contexts *contexts, uint64_t key, struct pool *pool)
{
    SCOPED(buffer) text = {0};
    for (const struct caller *caller = caller_at(contexts, key); caller;
         caller = caller_at(contexts, caller->outer))
        put_caller(caller->function, caller->file, caller->line, &text);
    return pool_keep(pool, buffer_text(&text));
}

static void absorb(void *contexts, struct cursor in)
{
    struct context context;
    struct caller caller;
    for (struct section section; section_next(&in, &section);) {
        if (record_read(&section, &context_layout, &context, NULL))
            contexts_add(contexts, &context);
        else if (record_read(&section, &caller_layout, &caller, NULL))
            keep_caller(contexts, caller);
    }
}

static void pack(void *state, struct buffer *out)
{
    const struct contexts *contexts = state;
    record_write_all(out, &context_layout, &contexts->all.entries);
    record_write_all(out, &caller_layout, &contexts->callers.entries);
}

const struct reduction contexts_reduction = {absorb, pack};
