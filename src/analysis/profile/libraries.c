#include "analysis/profile/libraries.h"

#include "util/text.h"
#include "util/whole.h"

struct library {
    const char *name; /* The key. Equal names are one text of a pool. */
    const char *path;
    bool is_user;
    double self_ns, total_ns;
    uint64_t last_sample;
};

struct libraries libraries_open(void)
{
    return (struct libraries){TABLE_OF(struct library, 1)};
}

void libraries_add(struct libraries *libraries, struct stack stack, double ns)
{
    stack.depth = stack_inner_depth(stack);
    libraries->samples++;
    STACK_EACH (frame, stack) {
        struct library *library =
            *frame->library ? table_get(&libraries->sums, &frame->library) : NULL;
        if (!library)
            continue;
        /* A package of Python has many files. */
        if (frame->is_runtime || text_starts_with(frame->module, frame->library))
            library->path = strcmp(frame->module, "python") != 0 ? frame->path : NULL;
        library->is_user |= frame->is_user || (library->path && is_program_path(library->path));
        library->self_ns += frame == stack.frames ? ns : 0;
        library->total_ns += library->last_sample != libraries->samples ? ns : 0;
        library->last_sample = libraries->samples;
    }
}

void libraries_close(struct libraries *libraries, struct profile_table *table)
{
    TABLE_EACH (const struct library, library, &libraries->sums)
        profile_table_add(table,
                          (struct profile_row){.kind = ROW_LIBRARIES,
                                               .name = library->name,
                                               .file = library->path,
                                               .is_user = library->is_user,
                                               .self_ns = whole_up_to(library->self_ns, MAX_NS),
                                               .total_ns = whole_up_to(library->total_ns, MAX_NS)});
    table_free(&libraries->sums);
}
