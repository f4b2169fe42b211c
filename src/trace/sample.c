#include "trace/sample.h"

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
