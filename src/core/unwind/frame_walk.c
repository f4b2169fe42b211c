#include "core/unwind/frame_walk.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/loader/loaded.h"
#include "core/unwind/frame_rule.h"
#include "core/unwind/frame_search.h"
#include "util/error.h"
#include "util/hash.h"

#define CACHED_RULES 2048
#define SMALLEST_PAGE 4096

/* All threads share these without a lock. The check tells both whose rule it is, and that it is
 * whole. */
static struct cached_rule {
    uint64_t check, words[2];
} cache[CACHED_RULES];

struct walk {
    struct machine_frame frame;
    const ucontext_t *context; /* While the frame is the one that was interrupted. */
    bool is_innermost;         /* Its address is no return address. */
    uintptr_t readable_page;
    struct stack_copy *copy; /* For another thread's stack. */
};

static uint64_t check_of(uintptr_t address, const uint64_t words[2])
{
    return hash_word(hash_word(hash_word(0, address), words[0]), words[1]);
}

/* NULL if no object with tables holds the address. */
static const void *index_at(uintptr_t address)
{
    struct loaded_object object;
    if (loaded_find(address, &object))
        for (size_t i = 0; i < object.header_count; i++)
            if (object.headers[i].p_type == PT_GNU_EH_FRAME)
                return (const void *)(object.bias + object.headers[i].p_vaddr);
    return NULL;
}

static enum frame_kind find_rule(uintptr_t address, struct frame_rule *rule)
{
    struct cached_rule *cached = &cache[hash_word(0, address) % CACHED_RULES];
    uint64_t words[2];
    _Static_assert(sizeof words == sizeof *rule, "a rule fills its words");
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = __atomic_load_n(&cached->words[i], __ATOMIC_RELAXED);
    memcpy(rule, words, sizeof words);
    if (__atomic_load_n(&cached->check, __ATOMIC_RELAXED) == check_of(address, words))
        return FRAME_DESCRIBED;

    const void *index = index_at(address);
    const enum frame_kind kind =
        index ? frame_rule_find(index, address, FRAME_REGISTER, rule) : FRAME_UNDESCRIBED;
    if (kind == FRAME_DESCRIBED) {
        memcpy(words, rule, sizeof words);
        for (size_t i = 0; i < COUNT_OF(words); i++)
            __atomic_store_n(&cached->words[i], words[i], __ATOMIC_RELAXED);
        __atomic_store_n(&cached->check, check_of(address, words), __ATOMIC_RELAXED);
    }
    return kind;
}

/* Tables can be wrong, so the kernel reads each page first: it takes in the mask before it refuses
 * the request. */
EARLY static bool read_word(struct walk *walk, uintptr_t address, uintptr_t *word)
{
    if (address % sizeof *word || address < SMALLEST_PAGE)
        return false;
    if (walk->copy)
        return stack_copy_read(walk->copy, address, word);
    if (address / SMALLEST_PAGE != walk->readable_page &&
        (syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) == 0 || errno != EINVAL))
        return false;
    walk->readable_page = address / SMALLEST_PAGE;
    *word = *(const uintptr_t *)address;
    return true;
}

/* Zero if it is not known. */
static uintptr_t register_value(const struct walk *walk, unsigned number)
{
    if (number == STACK_REGISTER)
        return walk->frame.stack;
    if (number == FRAME_REGISTER)
        return walk->frame.base;
    return walk->context && walk->frame.stack ? interrupted_register(walk->context, number) : 0;
}

/* The kernel does not tell another thread's frame pointer, and no callee may have saved it. */
static void recover_base(struct walk *walk, uintptr_t address)
{
    const void *index = index_at(address);
    if (index)
        walk->frame.base =
            frame_search(walk->copy, frame_function_start(index, address), walk->frame.stack);
}

static bool step_by_rule(struct walk *walk, const struct frame_rule *rule)
{
    const uintptr_t from = register_value(walk, rule->cfa_register);
    struct machine_frame caller = {
        .address = register_value(walk, rule->return_register),
        .stack = from + (uintptr_t)rule->cfa_offset,
        .base = walk->frame.base,
    };
    if (!from ||
        (rule->is_realigned &&
         (!read_word(walk, caller.stack, &caller.stack) || !read_word(walk, from, &caller.base))) ||
        (rule->return_offset &&
         !read_word(walk, caller.stack + (uintptr_t)rule->return_offset, &caller.address)) ||
        (rule->frame_offset &&
         !read_word(walk, caller.stack + (uintptr_t)rule->frame_offset, &caller.base)))
        return false;
    walk->frame = caller;
    return true;
}

static bool is_described(uintptr_t return_address)
{
    return find_rule(without_signature(return_address) - 1, &(struct frame_rule){0}) ==
           FRAME_DESCRIBED;
}

/* For code without tables, such as a kernel in assembly or a stub of the linker. It is left by the
 * link register or by a frame record, and neither tells where the caller's stack pointer is. */
static bool step_by_convention(struct walk *walk, bool has_tables)
{
    const uintptr_t record = walk->frame.base;
    struct machine_frame caller = {0};
    const bool has_record = HAS_FRAME_RECORDS && read_word(walk, record, &caller.base) &&
                            read_word(walk, record + sizeof record, &caller.address) &&
                            (caller.base > record || !caller.base);
    const uintptr_t link =
        walk->context && !has_tables ? interrupted_register(walk->context, LINK_REGISTER) : 0;
    if (link && link != caller.address && is_described(link))
        caller = (struct machine_frame){.address = link, .base = record};
    else if (!has_record ||
             !loaded_find(without_signature(caller.address), &(struct loaded_object){0}))
        return false;
    walk->frame = caller;
    return true;
}

static bool step(struct walk *walk)
{
    struct frame_rule rule;
    const uintptr_t address = walk->frame.address - !walk->is_innermost;
    const enum frame_kind kind = find_rule(address, &rule);
    if (walk->copy && kind == FRAME_DESCRIBED && rule.cfa_register == FRAME_REGISTER &&
        !walk->frame.base)
        recover_base(walk, address);
    const bool stepped =
        (kind == FRAME_DESCRIBED && step_by_rule(walk, &rule)) ||
        (kind != FRAME_OUTERMOST && step_by_convention(walk, kind == FRAME_DESCRIBED));
    walk->context = NULL;
    walk->is_innermost = false;
    walk->frame.address = without_signature(walk->frame.address);
    return stepped && walk->frame.address;
}

static size_t walk_on(struct walk *walk, uint64_t *addresses, size_t most)
{
    KEEP_ERRNO;
    if (loaded_has_changed())
        for (size_t i = 0; i < CACHED_RULES; i++)
            __atomic_store_n(&cache[i].check, 0, __ATOMIC_RELAXED);
    size_t count = 0;
    for (bool has_more = true; has_more && count < most; has_more = step(walk))
        addresses[count++] = walk->frame.address;
    return count;
}

size_t frame_walk_own(const ucontext_t *context, uint64_t *addresses, size_t most)
{
    struct walk walk = {.context = context, .is_innermost = context};
    if (context)
        walk.frame = (struct machine_frame){interrupted_address(context),
                                            interrupted_register(context, STACK_REGISTER),
                                            interrupted_register(context, FRAME_REGISTER)};
    else
        READ_OWN_FRAME(walk.frame);
    return walk_on(&walk, addresses, most);
}

size_t frame_walk_other(struct machine_frame frame, uint64_t *addresses, size_t most)
{
    struct stack_copy copy;
    copy.start = copy.end = 0;
    return walk_on(&(struct walk){frame, .is_innermost = true, .copy = &copy}, addresses, most);
}
