#include "analysis/profile/kernel_time.h"

#include "analysis/model/stand_ins.h"
#include "analysis/profile/functions.h"
#include "analysis/profile/idle_pools.h"
#include "util/whole.h"

struct paging {
    uint64_t thread, ns;
};

struct division {
    const struct rank *rank;
    struct profile_table *table;
    struct frames frames;
    struct table paging;
};

/* Without any code of the user's, the function that called the C library says most. */
static struct frame responsible_frame(struct stack stack)
{
    const struct frame *frame = stack_user_frame(stack);
    for (size_t i = 0; !frame && i < stack.depth; i++)
        if (!is_system_library(stack.frames[i].library) && !stack.frames[i].is_stripped)
            frame = &stack.frames[i];
    return frame ? *frame : stack.depth ? stack.frames[0] : stand_in_frame(NAME_UNSAMPLED);
}

/* Page faults lie on many lines of a function. */
struct profile_row kernel_row(struct frames *frames, const struct sample *sample)
{
    const struct frame frame =
        responsible_frame(frames_of_stack(frames, sample->frames, sample->depth));
    const bool has_line = frame.line && sample->action != ACTION_PAGE_FAULT;
    return (struct profile_row){.function = frame.function,
                                .file = has_line ? frame.file : frame.function_file,
                                .line = has_line ? frame.line : frame.function_line,
                                .action = sample->action,
                                .target = rank_file(frames->rank, sample->file).series};
}

/* A helper that waits for input is idle, and so has no time off the CPU. One that waits for a file
 * is at work. */
static double kernel_ns(const struct rank *rank, const struct thread_facts *thread,
                        const struct sample *sample)
{
    const char *file = rank_file(rank, sample->file).name;
    if (sample->kind == SAMPLE_BLOCKED && thread_is_helper(thread) && *file && *file != '[')
        return (double)sample->blocked_ns;
    return sample_ns(rank, thread, sample);
}

static void add_sample(void *context, const struct sample *sample)
{
    struct division *work = context;
    const bool is_blocked = sample->kind == SAMPLE_BLOCKED;
    const struct thread_facts *thread =
        is_blocked || (sample->kind == SAMPLE_APPLICATION && sample->action)
            ? table_find(&work->rank->threads, &sample->thread)
            : NULL;
    const uint64_t ns = thread ? whole_up_to(kernel_ns(work->rank, thread, sample), MAX_NS) : 0;
    if (!ns || is_idle_pool(&work->frames, sample))
        return;
    struct profile_row row = kernel_row(&work->frames, sample);
    row.kind = ROW_KERNEL;
    row.total_ns = ns;
    row.blocked_ns = is_blocked ? ns : 0;
    profile_table_add(work->table, row);
    if (!is_blocked && (sample->action == ACTION_PAGE_FAULT || sample->action == ACTION_MAP))
        table_add_sums(&work->paging, &(struct paging){sample->thread, ns});
}

uint64_t profile_kernel(const struct run *run, const struct rank *rank, struct symbols *symbols,
                        struct profile_table *table)
{
    struct division work = {rank, table, .paging = TABLE_OF(struct paging, 1)};
    frames_open(&work.frames, rank, symbols);
    rank_walk_samples(run, rank, add_sample, &work);
    frames_close(&work.frames);
    uint64_t most_ns = 0;
    TABLE_EACH (const struct paging, paging, &work.paging)
        most_ns = MAX(most_ns, paging->ns);
    table_free(&work.paging);
    return most_ns;
}
