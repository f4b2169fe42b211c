#include "analysis/profile/context_members.h"

#include <stdlib.h>

#include "analysis/symbols/user_code.h"
#include "util/common.h"
#include "util/hash.h"

static bool runs_named_code(const struct context *context)
{
    return context->is_own && *context->routine;
}

struct caller function_at(const struct member *member, size_t level)
{
    const struct context *context = member->context;
    if (level >= member->depth)
        return (struct caller){.function = "", .file = ""};
    if (runs_named_code(context) && !level--)
        return (struct caller){.line = context->line,
                               .function_line = context->line,
                               .function = context->function,
                               .file = context->file};
    return *member->callers[level];
}

struct array members_of(const struct contexts *contexts)
{
    struct array all = ARRAY_OF(struct member);
    TABLE_EACH (const struct context, context, &contexts->all) {
        struct member member = {.context = context};
        for (const struct caller *caller = caller_at(contexts, context->callers);
             caller && member.depth < MAX_CONTEXT_CALLERS;
             caller = caller_at(contexts, caller->outer))
            member.callers[member.depth++] = caller;
        member.depth += runs_named_code(context);
        if (context->class != ACTIVITY_IS_NOT_OWN)
            array_push(&all, &member);
    }
    return all;
}

struct members whole_of(const struct array *all)
{
    return all->count ? (struct members){all->items, (struct member *)all->items + all->count}
                      : (struct members){0};
}

const char *outer_library(const struct context *context)
{
    return *context->entry_library ? context->entry_library : context->library;
}

uint64_t by_function(const struct member *member, size_t level)
{
    const struct context *context = member->context;
    const struct caller function = function_at(member, level);
    if (member->depth)
        return hash_text(hash_word(context->class, function.function_line), function.function);
    if (is_system_library(outer_library(context)))
        return hash_text(context->class, context->entry);
    return hash_text(context->class,
                     *outer_library(context) ? outer_library(context) : context->function);
}

bool is_stand_in(const struct member *member)
{
    const struct context *context = member->context;
    return (context->class != ACTIVITY_IS_WORK && context->class != ACTIVITY_IS_IO) ||
           (!member->depth && *context->function == '[');
}

uint64_t by_stand_in(const struct member *member, size_t level)
{
    return is_stand_in(member) ? hash_text(0, member->context->function)
                               : by_function(member, level);
}

uint64_t by_routine(const struct member *member, size_t level)
{
    const struct context *context = member->context;
    return context->is_own ? level : hash_text(hash_text(0, context->routine), context->library);
}

uint64_t by_library(const struct member *member, size_t level)
{
    return member->context->is_own ? level : hash_text(0, member->context->library);
}

uint64_t by_entry(const struct member *member, size_t level)
{
    const struct context *context = member->context;
    return hash_text(hash_text(level, context->entry), context->entry_library);
}

uint64_t by_action(const struct member *member, size_t level)
{
    return hash_text(level + member->context->action, member->context->io_file);
}

uint64_t by_line(const struct member *member, size_t level)
{
    return hash_text(function_at(member, level).line, function_at(member, level).function);
}

/* Level 0 is what the function calls, and each further one is a caller more. */
uint64_t by_detail(const struct member *member, size_t level)
{
    uint64_t key = level ? 0 : by_entry(member, function_at(member, 0).line);
    for (size_t i = 1; i <= level; i++)
        key = hash_word(key, by_line(member, i));
    return key;
}

/* Calls of the C library are a part of the function's own work. */
uint64_t by_library_call(const struct member *member, size_t level)
{
    const char *library = member->context->entry_library;
    return member->depth && !is_stand_in(member) && *library && !is_system_library(library)
               ? by_detail(member, 0)
               : level;
}

static int by_part(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;
    return a->part != b->part ? COMPARE(a->part, b->part)
                              : COMPARE(a->context->key, b->context->key);
}

void sort_into_parts(struct members members, member_key *key, size_t level)
{
    MEMBERS_EACH (member, members)
        member->part = key(member, level);
    if (members.first != members.end)
        qsort(members.first, (size_t)(members.end - members.first), sizeof(struct member), by_part);
}

bool take_part(struct members *rest, struct members *part)
{
    *part = (struct members){rest->first, rest->first};
    while (part->end < rest->end && part->end->part == part->first->part)
        part->end++;
    rest->first = part->end;
    return part->first != part->end;
}

struct sums sums_of(struct members members)
{
    struct sums sums = {.most_blamed = members.first->context};
    MEMBERS_EACH (member, members) {
        sums.samples += member->context->samples;
        for (size_t i = 0; i < CONTEXT_MEASURES; i++)
            sums.ns[i] += member->context->ns[i];
        if (member->context->most_blame_ns > sums.most_blamed->most_blame_ns)
            sums.most_blamed = member->context;
    }
    return sums;
}

double share_in(struct sums part, struct sums whole, enum context_measure measure)
{
    return (double)part.ns[measure] / (double)MAX(whole.ns[measure], 1);
}
