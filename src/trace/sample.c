#include "trace/sample.h"

void sample_write(struct buffer *out, const struct sample *sample)
{
    buffer_put_varint(out, sample->thread);
    buffer_put_varint(out, sample->ticks);
    buffer_put_varint(out, sample->cpu_ns);
    buffer_put_varint(out, sample->kind);
    buffer_put_varint(out, sample->call);
    buffer_put_varint(out, sample->depth);
    for (uint64_t i = 0; i < sample->depth; i++)
        buffer_put_varint(out, sample->frames[i]);
}

bool sample_next(struct cursor *in, struct sample *sample)
{
    if (!in->left)
        return false;
    sample->thread = cursor_varint(in);
    sample->ticks = cursor_varint(in);
    sample->cpu_ns = cursor_varint(in);
    sample->kind = cursor_varint(in);
    sample->call = cursor_varint(in);
    sample->depth = cursor_varint(in);
    if (sample->depth > SAMPLE_MAX_FRAMES)
        *in = (struct cursor){.failed = true};
    for (uint64_t i = 0; i < sample->depth && !in->failed; i++)
        sample->frames[i] = cursor_varint(in);
    return !in->failed;
}
