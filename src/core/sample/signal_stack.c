#include "core/sample/signal_stack.h"

#include <limits.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "core/loader/dynamic.h"
#include "core/process/machine.h"
#include "core/process/state.h"

#define GUARD_BYTES (64U << 10)

/* As large as a thread's own, since the application's SA_ONSTACK handlers come to run on it too.
 * Only the pages that are used take memory, but all count against a limit on addresses or data. */
#define STACK_BYTES (8U << 20)
#define LIMITED_STACK_BYTES (256U << 10)

#define FRAME_SIZE_ENTRY 51    /* AT_MINSIGSTKSZ, which kernels before 5.14 lack. */
#define USUAL_FRAME_BYTES 3632 /* With AVX-512. */

static THREAD_LOCAL struct {
    char *memory;
    size_t size;
    bool has_ended;
    stack_t shown; /* What the program has set, while ours is in its place. */
} own;

static pthread_key_t exit_key;

EARLY static int real_sigaltstack(const stack_t *wanted, stack_t *before)
{
    static void *next;
    return ((__typeof__(sigaltstack) *)next_in_line(&next, "sigaltstack"))(wanted, before);
}

static bool is_ours(const stack_t *stack)
{
    return own.memory && stack->ss_sp == own.memory;
}

static bool is_too_small(const stack_t *stack)
{
    return stack->ss_flags & SS_DISABLE ||
           stack->ss_size < 2 * MAX(getauxval(FRAME_SIZE_ENTRY), USUAL_FRAME_BYTES);
}

static bool is_limited(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

void *stack_map(size_t size_bytes)
{
    char *memory = mmap(NULL, GUARD_BYTES + size_bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, GUARD_BYTES + size_bytes, MADV_NOHUGEPAGE);
    mprotect(memory, GUARD_BYTES, PROT_NONE);
    return memory + GUARD_BYTES;
}

static char *map_stack(void)
{
    own.size = is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA) ? LIMITED_STACK_BYTES : STACK_BYTES;
    return stack_map(own.size);
}

void signal_stack_provide_on_return(stack_t *restored)
{
    if (own.has_ended || !is_too_small(restored) || !(own.memory || (own.memory = map_stack())))
        return;
    own.shown = *restored;
    *restored = (stack_t){.ss_sp = own.memory, .ss_size = own.size};
}

static void fill_gap(void)
{
    KEEP_ERRNO;
    stack_t stack;
    if (real_sigaltstack(NULL, &stack) == 0 && is_too_small(&stack)) {
        signal_stack_provide_on_return(&stack);
        real_sigaltstack(&stack, NULL);
    }
}

static void withdraw(void *unused)
{
    (void)unused;
    stack_t stack;
    own.has_ended = true;
    if (real_sigaltstack(NULL, &stack) == 0 && is_ours(&stack) &&
        real_sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) < 0)
        return; /* The thread ends inside a handler. */
    munmap(own.memory - GUARD_BYTES, GUARD_BYTES + own.size);
    own.memory = NULL;
}

static void create_exit_key(void)
{
    if (pthread_key_create(&exit_key, withdraw) != 0)
        exit_key = PTHREAD_KEYS_MAX;
}

void signal_stack_provide(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_exit_key);
    own.memory = own.memory ? own.memory : map_stack();
    pthread_setspecific(exit_key, own.memory);
    fill_gap();
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
EARLY EXPORT int sigaltstack(const stack_t *wanted, stack_t *before)
{
    if (real_sigaltstack(wanted, before) < 0)
        return -1;
    if (!own.memory)
        return 0;
    if (before && is_ours(before)) {
        const int in_use = before->ss_flags & SS_ONSTACK;
        *before = own.shown;
        before->ss_flags |= own.shown.ss_size ? in_use : SS_DISABLE;
    }
    if (wanted)
        fill_gap();
    return 0;
}
