#include "query/replay/script.h"

#include <string.h>

#define CUE_WORDS (sizeof(struct cue) / sizeof(uint64_t))
#define MAX_CUE_BYTES (1 + CUE_WORDS * VARINT_MAX_BYTES)
#define WRITTEN_BYTES (16U << 10) /* At a time. */

static const uint8_t words_of[CUE_KINDS] = {
    [CUE_PASS] = 2,  [CUE_NEED] = 3,  [CUE_GATHER] = 5,
    [CUE_LEAVE] = 2, [CUE_START] = 2, [CUE_ARRIVE] = CUE_WORDS};

void scripts_open(struct scripts *scripts, struct worker *worker, size_t readers)
{
    *scripts = (struct scripts){ARRAY_OF(struct script)};
    pages_open(&scripts->bytes, worker->run, readers, &worker->error);
}

void scripts_close(struct scripts *scripts)
{
    array_free(&scripts->list);
    pages_close(&scripts->bytes);
    buffer_free(&scripts->newest);
}

bool script_begin(struct scripts *scripts, uint64_t location, uint64_t first_event)
{
    return array_push(&scripts->list, &(struct script){location, first_event, scripts->size,
                                                       .first_report = scripts->reports});
}

static void write_newest(struct scripts *scripts)
{
    pages_write(&scripts->bytes, scripts->size, scripts->newest.data, scripts->newest.size);
    scripts->size += scripts->newest.size;
    scripts->newest.size = 0;
}

/* A cue is its kind and then its words, as zigzag varints. */
void script_put(struct scripts *scripts, enum cue_kind kind, const struct cue *cue)
{
    uint64_t words[CUE_WORDS];
    uint8_t *out = buffer_reserve(&scripts->newest, MAX_CUE_BYTES);
    if (!out)
        return;
    memcpy(words, cue, sizeof words);
    *out++ = (uint8_t)kind;
    for (size_t i = 0; i < words_of[kind]; i++)
        out = varint_write(out, zigzag(words[i]));
    scripts->newest.size = (size_t)(out - scripts->newest.data);
    ((struct script *)array_last(&scripts->list))->passes += kind == CUE_PASS;
    scripts->reports += kind == CUE_REPORT;
    if (scripts->newest.size >= WRITTEN_BYTES)
        write_newest(scripts);
}

void script_end(struct scripts *scripts)
{
    struct script *script = array_last(&scripts->list);
    write_newest(scripts);
    script->size = scripts->size - script->offset;
}

enum cue_kind script_read(struct pages *bytes, uint64_t *offset, struct cue *cue)
{
    uint8_t copy[MAX_CUE_BYTES];
    uint64_t words[CUE_WORDS] = {0};
    struct cursor in = {pages_view(bytes, *offset, copy, sizeof copy), sizeof copy};
    const enum cue_kind kind = (enum cue_kind)(cursor_varint(&in) % CUE_KINDS);
    for (size_t i = 0; i < words_of[kind]; i++)
        words[i] = unzigzag(cursor_varint(&in));
    memcpy(cue, words, sizeof words);
    *offset += sizeof copy - in.left;
    return kind;
}
