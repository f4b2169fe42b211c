#include "trace/sample.h"

#include "util/common.h"

#define AS_TEXTS(value, name, words) {name, words},

static const struct {
    const char *name, *words;
} actions[] = {EACH_KERNEL_ACTION(AS_TEXTS)};

const char *action_name(uint64_t action)
{
    return actions[action < KERNEL_ACTIONS ? action : ACTION_NONE].name;
}

const char *action_words(uint64_t action)
{
    return actions[action < KERNEL_ACTIONS ? action : ACTION_NONE].words;
}

enum kernel_action action_named(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(actions); i++)
        if (strcmp(actions[i].name, name) == 0)
            return (enum kernel_action)i;
    return ACTION_NONE;
}

void sample_write(struct buffer *out, const struct sample *sample)
{
    for (size_t i = 0; i < sample_words(sample); i++)
        buffer_put_varint(out, sample_word(sample, i));
}

bool sample_next(struct cursor *in, struct sample *sample)
{
    if (!in->left)
        return false;
    sample->depth = 0;
    for (size_t i = 0; i < sample_words(sample) && !in->failed; i++) {
        sample_set_word(sample, i, cursor_varint(in));
        if (sample->depth > SAMPLE_MAX_FRAMES)
            *in = (struct cursor){.failed = true};
    }
    return !in->failed;
}
