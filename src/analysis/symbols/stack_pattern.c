#include "analysis/symbols/stack_pattern.h"

#include <stdlib.h>

#include "analysis/model/stand_ins.h"
#include "util/text.h"

#define MAX_USER_FRAMES 64

bool function_is_named(const char *function, const char *name)
{
    const size_t length = strlen(name);
    return strncmp(function, name, length) == 0 && (!function[length] || function[length] == '(');
}

/* "repack (halo.c:88)", or only "repack". */
static struct pattern_step read_step(const char *text, struct pool *pool)
{
    const char *place = NULL;
    for (const char *next = text; (next = strstr(next, " (")); next++)
        place = next;
    const char *colon = place ? strrchr(place, ':') : NULL;
    char *end = NULL;
    const uint64_t line = colon ? strtoull(colon + 1, &end, 10) : 0;
    if (!line || strcmp(end, ")") != 0)
        return (struct pattern_step){text};
    return (struct pattern_step){pool_format(pool, "%.*s", (int)(place - text), text), line};
}

void stack_pattern_read(struct stack_pattern *pattern, const char *name)
{
    *pattern = (struct stack_pattern){1, {{name}}};
    if (!strstr(name, CALLED_BY))
        return;
    for (pattern->count = 0; name && pattern->count < MAX_PATTERN_STEPS;) {
        const char *end = strstr(name, CALLED_BY);
        const int length = (int)(end ? (size_t)(end - name) : strlen(name));
        pattern->steps[pattern->count++] =
            read_step(pool_format(&pattern->pool, "%.*s", length, name), &pattern->pool);
        name = end ? end + strlen(CALLED_BY) : NULL;
    }
}

void stack_pattern_free(struct stack_pattern *pattern)
{
    pool_free(&pattern->pool);
}

static bool is_in_function(const struct stack_pattern *pattern, struct stack stack)
{
    STACK_EACH (frame, stack)
        if ((function_is_named(frame->function, pattern->steps->function) &&
             (!pattern->file || strcmp(frame->function_file, pattern->file) == 0)) ||
            (!pattern->file && *frame->callee &&
             function_is_named(frame->callee, pattern->steps->function)))
            return true;
    return false;
}

static bool is_in_library(const char *library, struct stack stack)
{
    for (size_t i = stack_inner_depth(stack); i--;)
        if (strcmp(stack.frames[i].library, library) == 0)
            return true;
    return false;
}

static bool starts_in_library_code(const char *name, struct stack stack)
{
    for (size_t i = 0; i < stack.depth && !stack.frames[i].is_user; i++)
        if (strcmp(stack.frames[i].library, name) == 0 ||
            function_is_named(stack.frames[i].function, name) ||
            function_is_named(stack_called_name(stack, i), name))
            return true;
    return false;
}

static bool are_callers(const struct stack_pattern *pattern, const struct frame *const *frames,
                        size_t count)
{
    for (size_t i = 1; i < pattern->count; i++) {
        const struct pattern_step *step = &pattern->steps[i];
        const struct frame *frame = i <= count ? frames[i - 1] : NULL;
        if (!frame || !function_is_named(frame->function, step->function) ||
            (step->line && step->line != (frame->line ? frame->line : frame->function_line)))
            return false;
    }
    return true;
}

bool stack_pattern_is_blocked(const struct stack_pattern *pattern)
{
    return strcmp(pattern->steps->function, NAME_OFF_CPU) == 0;
}

static bool is_on_path(const struct stack_pattern *pattern, struct stack stack)
{
    const struct frame *frames[MAX_USER_FRAMES];
    const size_t count = stack_user_frames(stack, frames, MAX_USER_FRAMES);
    for (size_t i = 0; i < count; i++)
        if (function_is_named(frames[i]->function, pattern->steps->function) &&
            are_callers(pattern, frames + i + 1, count - i - 1))
            return true;
    return (stack_pattern_is_blocked(pattern) ||
            starts_in_library_code(pattern->steps->function, stack)) &&
           are_callers(pattern, frames, count);
}

bool stack_pattern_fits(const struct stack_pattern *pattern, struct stack stack)
{
    if (pattern->is_library)
        return is_in_library(pattern->steps->function, stack);
    return pattern->count > 1 ? is_on_path(pattern, stack) : is_in_function(pattern, stack);
}
