#include "analysis/model/forks.h"

#include "analysis/engine/shares.h"
#include "util/common.h"
#include "util/hash.h"

#define MAX_FRAMES (1U << 16)
#define MAX_TURNS (1U << 17)
#define MAX_FORKERS 256 /* Of one root. */

struct fork_frame {
    uint64_t outer, code_address;
};

struct forks forks_empty(void)
{
    return (struct forks){.roots = TABLE_OF(struct fork_root, 1),
                          TABLE_OF(struct root_address, 1),
                          TABLE_OF(struct site_name, 1),
                          TABLE_OF(struct fork_frame, 2)};
}

void forks_free(struct forks *forks)
{
    TABLE_EACH (struct fork_root, root, &forks->roots) {
        array_free(&root->forkers);
        array_free(&root->turns);
    }
    table_free(&forks->roots);
    table_free(&forks->addresses);
    table_free(&forks->site_names);
    table_free(&forks->frames);
}

struct fork_root *forks_root(struct forks *forks, uint64_t function)
{
    struct fork_root *root = table_get(&forks->roots, &function);
    if (root && !root->forkers.item_size)
        *root = (struct fork_root){function, ARRAY_OF(struct forker), ARRAY_OF(struct fork_turn)};
    return root;
}

uint64_t forks_stack(struct forks *forks, const uint64_t *frames, size_t depth, uint64_t outer)
{
    while (depth--) {
        const struct fork_frame wanted = {outer, frames[depth]};
        const struct fork_frame *frame = forks->frames.entries.count < MAX_FRAMES
                                             ? table_get(&forks->frames, &wanted)
                                             : table_find(&forks->frames, &wanted);
        if (!frame)
            return 0;
        outer = (uint64_t)(frame - (const struct fork_frame *)forks->frames.entries.items) + 1;
    }
    return outer;
}

static struct forker *forker_of(struct fork_root *root, uint64_t stack)
{
    ARRAY_EACH (struct forker, forker, &root->forkers)
        if (forker->stack == stack)
            return forker;
    return root->forkers.count < MAX_FORKERS ? array_push(&root->forkers, &(struct forker){stack})
                                             : NULL;
}

/* Where several threads fork one construct, their teams may run at once. */
void forks_add(struct forks *forks, struct fork_root *root, uint64_t thread, struct forker forker,
               uint64_t from_ticks)
{
    struct forker *known = forker.stack && forker.ns ? forker_of(root, forker.stack) : NULL;
    if (!known)
        return;
    const struct fork_turn *last = array_last(&root->turns);
    const bool turns = !last || last->stack != forker.stack;
    root->is_untimed |=
        !from_ticks || (root->ns && thread != root->thread) || (turns && forks->turns >= MAX_TURNS);
    root->thread = thread;
    root->ns += forker.ns;
    known->ns += forker.ns;
    if (root->is_untimed || !turns)
        return;
    from_ticks = last ? MAX(from_ticks, last->from_ticks) : 0;
    root->is_untimed = !array_push(&root->turns, &(struct fork_turn){from_ticks, forker.stack});
    forks->turns++;
}

/* A worker may go on long after the thread that forked was last seen, but starts when that does. */
static uint64_t stack_at(const struct fork_root *root, uint64_t ticks)
{
    if (!root->is_untimed) {
        const size_t begun = array_count_up_to(&root->turns, ticks);
        return ((const struct fork_turn *)array_at(&root->turns, begun - 1))->stack;
    }
    const struct forker *forker = root->forkers.items;
    const struct forker *last = array_last(&root->forkers);
    for (uint64_t lot = hash_word(root->function, ticks) % MAX(root->ns, 1);
         forker < last && lot >= forker->ns; forker++)
        lot -= forker->ns;
    return forker->stack;
}

static void append_stack(const struct forks *forks, struct sample *sample, uint64_t stack)
{
    while (stack && sample->depth < SAMPLE_MAX_FRAMES) {
        const struct fork_frame *frame = array_at(&forks->frames.entries, stack - 1);
        sample->frames[sample->depth++] = frame->code_address;
        stack = frame->outer;
    }
}

void forks_continue(const struct forks *forks, const struct sample *sample,
                    void (*visit)(void *context, const struct sample *sample), void *context)
{
    const struct root_address *address = NULL;
    size_t depth = sample->depth < SAMPLE_MAX_FRAMES ? sample->depth : 0;
    while (depth && !(address = table_find(&forks->addresses, &sample->frames[depth - 1])))
        depth--;
    const struct fork_root *root = address ? table_find(&forks->roots, &address->function) : NULL;
    if (!root || !root->forkers.count) {
        visit(context, sample);
        return;
    }
    struct sample whole;
    memcpy(&whole, sample, sample_words(sample) * sizeof(uint64_t));
    whole.frames[depth++] = address->runtime;
    if (sample->ticks) {
        whole.depth = depth;
        append_stack(forks, &whole, stack_at(root, sample->ticks));
        visit(context, &whole);
        return;
    }
    struct shares shares = {sample->cpu_ns, root->ns};
    ARRAY_EACH (const struct forker, forker, &root->forkers) {
        whole.depth = depth;
        whole.cpu_ns = shares_take(&shares, forker->ns);
        append_stack(forks, &whole, forker->stack);
        if (whole.cpu_ns)
            visit(context, &whole);
    }
}

const char *forks_site_name(const struct forks *forks, uint64_t site, const char *own)
{
    const struct site_name *name = table_find(&forks->site_names, &site);
    return name ? name->function : own;
}
