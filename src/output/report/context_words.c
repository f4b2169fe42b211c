#include "output/report/context_words.h"

#include "analysis/symbols/user_code.h"
#include "output/common/abbreviation.h"
#include "output/report/labels.h"
#include "trace/sample.h"
#include "util/files.h"
#include "util/text.h"

#define LONG_NAME_BYTES 60

bool group_is_located(const struct context_group *group)
{
    return *group->place.function || group->action || (!*group->stand_in && *group_name(group));
}

const char *group_name(const struct context_group *group)
{
    if (*group->stand_in)
        return group->stand_in;
    if (*group->place.function)
        return group->place.function;
    return *group->subject ? group->subject : group->routine;
}

static void put_name(const char *function, struct buffer *text)
{
    SCOPED(pool) pool = {0};
    const char *name = abbreviated(function, WITHOUT_PARAMETERS, &pool);
    if (strlen(name) > LONG_NAME_BYTES)
        name = abbreviated(function, WITHOUT_TEMPLATES, &pool);
    buffer_format(text, "%s", name);
}

void put_named_line(struct named_line place, struct buffer *text)
{
    put_name(place.function, text);
    if (place.line)
        buffer_format(text, " (%s:%ju)", path_base(place.file), (uintmax_t)place.line);
}

/* All is called from `main`, and an overload from another of its name. */
static bool says_more(const char *caller, const char *function)
{
    const size_t length = strcspn(function, "(");
    return !text_is_any(caller, WORDS("", "main", "MAIN__", "<module>")) &&
           (strcspn(caller, "(") != length || strncmp(caller, function, length) != 0);
}

static void put_routine(const struct context_group *group, bool with_library, struct buffer *text)
{
    if (*group->routine == '[' && *group->through) {
        put_name(group->through, text);
        return;
    }
    put_name(*group->routine ? group->routine : group->library, text);
    if (with_library && *group->routine && *group->library && !is_system_library(group->library))
        buffer_format(text, " (%s)", group->library);
    if (*group->through) {
        buffer_format(text, " through ");
        put_name(group->through, text);
    }
}

static bool is_io_action(uint64_t action)
{
    return action >= ACTION_READ && action <= ACTION_LOCK;
}

static void put_action(const struct context_group *group, struct buffer *text)
{
    const char *words = action_words(group->action);
    buffer_format(text, "%s", words);
    if (*group->io_file)
        buffer_format(text, " %s%s", text_starts_with(words, "in ") ? "on " : "", group->io_file);
    if (group->class == ACTIVITY_IS_OFF_CPU)
        buffer_format(text, ", off the CPU%s", is_io_action(group->action) ? " in I/O" : "");
}

void put_group_briefly(const struct context_group *group, struct buffer *text)
{
    if (*group->place.function)
        put_named_line(group->place, text);
    else if (group->is_nameless)
        buffer_format(text, "code of %s that has no symbols", group->library);
    else
        put_name(group_name(group), text);
}

void put_group(const struct context_group *group, struct buffer *text)
{
    const bool has_action = group->action && group->action < KERNEL_ACTIONS;
    const bool is_whole_routine = strcmp(group_name(group), group->routine) == 0;
    if (has_action && !*group->place.function && *group->stand_in) {
        put_action(group, text);
        return;
    }
    buffer_format(text, "in ");
    if (is_whole_routine && !*group->place.function)
        put_routine(group, true, text);
    else
        put_group_briefly(group, text);
    const bool has_place = *group->place.function;
    const bool names_library = strcmp(group_name(group), group->library) == 0;
    if (has_action) {
        buffer_format(text, ", ");
        put_action(group, text);
    } else if (group->is_nameless) {
        return;
    } else if (*group->routine ? has_place || !is_whole_routine
                               : *group->library && !names_library) {
        buffer_format(text, ", mostly in ");
        put_routine(group, !names_library, text);
        if (group->class == ACTIVITY_IS_OFF_CPU)
            buffer_format(text, ", off the CPU");
    } else if (has_place && says_more(group->called_from.function, group->place.function)) {
        buffer_format(text, ", called from ");
        put_named_line(group->called_from, text);
    }
    if (!has_place && *group->called_from.function) {
        buffer_format(text, ", called mostly by ");
        put_named_line(group->called_from, text);
    }
}
