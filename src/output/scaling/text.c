#include "output/scaling/scaling.h"
#include "output/scaling/tables.h"
#include "output/scaling/words.h"

static void put_paragraphs(text_list paragraphs, const char *lead, struct buffer *out)
{
    if (paragraphs.count)
        buffer_format(out, "\n");
    LIST_EACH (text, paragraphs)
        paragraph(out, "%s%s", lead, *text);
}

static void put_table(study_table *table, const struct study *study, struct arena *arena,
                      struct buffer *out)
{
    struct grid grid;
    if (!table(&grid, study, arena))
        return;
    buffer_format(out, "\n");
    grid_close(&grid, out);
}

void scaling_as_text(const struct study *study, struct buffer *out)
{
    struct arena arena = {0};
    const struct study_words words = study_words(study, &arena);
    paragraph(out, "%s", words.title);
    put_paragraphs(words.warnings, "Warning: ", out);
    put_paragraphs(words.answer, "", out);
    put_paragraphs(words.forecast, "", out);
    for (study_table *const *table = study_tables; *table; table++)
        put_table(*table, study, &arena, out);
    arena_free(&arena);
}
