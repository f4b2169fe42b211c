#include "analysis/profile/sampled_contexts.h"

#include <string.h>

#include "analysis/model/stand_ins.h"
#include "util/hash.h"

#define RARE_DIVISOR 512 /* Of the thread's sampled time. */

struct sighting {
    uint64_t key;
    uint64_t shorter; /* The same context with fewer callers, or zero. */
    uint64_t ns;      /* With that of the longer ones. */
    uint64_t kept;    /* The key that it counts for, once that is decided. */
};

void sampled_contexts_open(struct sampled_contexts *sampled, const struct rank *rank,
                           struct symbols *symbols, struct contexts *kept)
{
    *sampled = (struct sampled_contexts){.sightings = TABLE_OF(struct sighting, 1), .kept = kept};
    frames_open(&sampled->frames, rank, symbols);
    contexts_init(&sampled->seen);
}

void sampled_contexts_close(struct sampled_contexts *sampled)
{
    frames_close(&sampled->frames);
    contexts_free(&sampled->seen);
    table_free(&sampled->sightings);
}

static const char *library_of(const struct frame *frame)
{
    return frame->is_user ? frame->library : frame_foreign_library(frame);
}

/* The frame through which the innermost one's module was entered. */
static size_t end_of_module(struct stack stack)
{
    size_t last = 0;
    while (last + 1 < stack.depth && !stack.frames[last + 1].is_user &&
           strcmp(stack.frames[last + 1].module, stack.frames->module) == 0)
        last++;
    return last;
}

/* What the user's code called. A binding without symbols says less than the library behind it.
 * Where the user's code is not in the stack, the innermost frame stands in. */
static const struct frame *entry_of(struct stack stack)
{
    size_t count = 0;
    while (count < stack.depth && !stack.frames[count].is_user)
        count++;
    if (!count || count == stack.depth)
        return count ? stack.frames : NULL;
    size_t named = count - 1;
    while (named && !*stack_called_name(stack, named))
        named--;
    const bool says_more =
        *stack_called_name(stack, named) && !is_system_library(stack.frames[named].library);
    return &stack.frames[says_more ? named : count - 1];
}

static enum activity_class class_of(const struct context *context, const struct frame *entry)
{
    const enum activity_class class = class_by_name(context->function);
    if (context->is_own || *context->function != '[') {
        const bool is_io = does_io(context->function, context->module) ||
                           does_io(context->routine, context->module) ||
                           (entry && does_io(context->entry, entry->module));
        return is_io ? ACTIVITY_IS_IO : ACTIVITY_IS_WORK;
    }
    return class;
}

/* All but its key and its callers. */
static struct context context_of(struct stack stack, const struct sample *sample,
                                 const struct rank *rank)
{
    const bool is_blocked = sample->kind == SAMPLE_BLOCKED;
    const struct frame *leaf = stack.frames;
    const struct frame named = is_blocked ? stand_in_frame(NAME_OFF_CPU) : *leaf;
    struct context context = {
        .is_own = leaf->is_user && !is_blocked,
        .action = sample->action,
        .line = named.function_line,
        .function = named.function,
        .module = named.module,
        .file = named.function_file,
        .routine = leaf->is_stripped ? "" : leaf->function,
        .library = library_of(leaf),
        .entry = "",
        .entry_library = "",
        .io_file = rank_file(rank, sample->file).series,
    };
    if (is_system_library(leaf->library))
        context.routine = stack_called_name(stack, end_of_module(stack));
    const struct frame *entry = entry_of(stack);
    if (entry) {
        context.entry =
            entry == leaf ? context.routine : stack_called_name(stack, (size_t)(entry - leaf));
        context.entry_library = library_of(entry);
    }
    context.class = class_of(&context, entry);
    const uint64_t key = hash_text(hash_word(named.key, context.action), context.routine);
    context.key = hash_text(hash_text(key, context.entry), context.entry_library);
    context.key = hash_word(hash_text(context.key, context.library), context.is_own);
    context.key = hash_text(context.key, context.io_file);
    return context;
}

static struct caller caller_of(const struct frame *frame, uint64_t outer)
{
    const bool has_line = frame->line;
    return (struct caller){.outer = outer,
                           .line = has_line ? frame->line : frame->function_line,
                           .function_line = frame->function_line,
                           .function = frame->function,
                           .file = has_line ? frame->file : frame->function_file};
}

/* Counts the sample for the context with so many callers. Returns its key, or else `shorter`. */
static uint64_t see_with(struct sampled_contexts *sampled, struct context context,
                         const struct frame *const *callers, size_t count, uint64_t shorter,
                         uint64_t ns)
{
    uint64_t key = context.key;
    for (size_t i = 0; i < count; i++)
        key = hash_word(hash_word(key, callers[i]->key), callers[i]->line);
    context.key = key;
    context.callers = count; /* Only a context that has some may be refused. */
    const bool is_new = !table_find(&sampled->sightings, &key);
    if (!contexts_add(&sampled->seen, &context))
        return shorter;
    struct sighting *sighting = table_get(&sampled->sightings, &key);
    struct context *added = table_find(&sampled->seen.all, &key);
    if (!sighting || !added)
        return shorter;
    if (is_new) {
        added->callers = 0;
        while (count--)
            added->callers =
                contexts_add_caller(&sampled->seen, caller_of(callers[count], added->callers));
    }
    sighting->shorter = shorter;
    sighting->ns += ns;
    return key;
}

uint64_t sampled_contexts_see(struct sampled_contexts *sampled, const struct sample *sample)
{
    const struct stack stack = frames_of_stack(&sampled->frames, sample->frames, sample->depth);
    if (!stack.depth)
        return 0;
    const struct context context = context_of(stack, sample, sampled->frames.rank);
    const struct frame *functions[MAX_CONTEXT_CALLERS + 1];
    const size_t own = context.is_own && !stack.frames->is_stripped;
    const size_t count = stack_user_frames(stack, functions, MAX_CONTEXT_CALLERS + own) - own;
    sampled->sampled_ns[sample->kind == SAMPLE_BLOCKED] += sample->cpu_ns;
    uint64_t key = see_with(sampled, context, NULL, 0, 0, sample->cpu_ns);
    if (count)
        key = see_with(sampled, context, functions + own, 1, key, sample->cpu_ns);
    if (count > 1)
        key = see_with(sampled, context, functions + own, count, key, sample->cpu_ns);
    return key;
}

static uint64_t decide(struct sampled_contexts *sampled, const struct sighting *sighting)
{
    const struct context *context = table_find(&sampled->seen.all, sighting);
    const uint64_t all_ns = sampled->sampled_ns[context->class == ACTIVITY_IS_OFF_CPU];
    const bool is_rare = sighting->shorter && sighting->ns < all_ns / RARE_DIVISOR;
    if (!is_rare && contexts_copy(sampled->kept, &sampled->seen, context))
        return sighting->key;
    return decide(sampled, table_find(&sampled->sightings, &sighting->shorter));
}

const struct context *sampled_contexts_keep(struct sampled_contexts *sampled, uint64_t key)
{
    struct sighting *sighting = table_find(&sampled->sightings, &key);
    if (!sighting)
        return NULL;
    if (!sighting->kept)
        sighting->kept = decide(sampled, sighting);
    struct context *context = table_find(&sampled->kept->all, &sighting->kept);
    if (context)
        context->samples++;
    return context;
}
