/* The unwinder of Arm and POWER, on whichever processor this is. glibc's says what is right. */

#include <errno.h>
#include <execinfo.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/loader/loaded.h"
#include "core/unwind/frame_rule.h"
#include "core/unwind/frame_walk.h"
#include "core/unwind/unwinder.h"
#include "support/testing.h"

#define MAX_FRAMES 64
#define KEPT __attribute__((noinline))

static int look_at_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct loaded_object *object = argument;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &info->dlpi_phdr[i];
        if (header->p_type == PT_LOAD &&
            object->start - info->dlpi_addr - header->p_vaddr < header->p_memsz) {
            object->bias = info->dlpi_addr;
            object->headers = info->dlpi_phdr;
            object->header_count = info->dlpi_phnum;
            return 1;
        }
    }
    return 0;
}

bool loaded_find(uintptr_t address, struct loaded_object *object)
{
    object->start = address;
    return dl_iterate_phdr(look_at_object, object);
}

bool read_carefully(uintptr_t address, void *copy, size_t size)
{
    return process_vm_readv(getpid(), &(struct iovec){copy, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

void loaded_refresh(void)
{
}

bool loaded_has_changed(void)
{
    return false;
}

static uint64_t ours[MAX_FRAMES];
static void *glibcs[MAX_FRAMES];
static size_t our_count, glibc_count;

static void walk_both(const ucontext_t *context)
{
    our_count = unwinder_walk(context, ours, MAX_FRAMES);
    glibc_count = (size_t)backtrace(glibcs, MAX_FRAMES);
}

static void assert_same_outermost(size_t count)
{
    assert_in_range(count, 6, MIN(our_count, glibc_count));
    assert_memory_equal(ours + our_count - count, glibcs + glibc_count - count,
                        count * sizeof *ours);
}

static int compare_and_walk(const void *one, const void *other)
{
    walk_both(NULL);
    return *(const char *)one - *(const char *)other;
}

KEPT static void sort_in_variable_frame(size_t size)
{
    char room[size];
    memset(room, 0, size);
    qsort(room, 2, 1, compare_and_walk);
}

TEST(a_walk_finds_what_glibc_finds_and_so_does_the_next)
{
    for (volatile size_t size = 100000; size > 100; size /= 100) {
        sort_in_variable_frame(size);
        assert_same_outermost(glibc_count - 3);
    }
}

static void handle(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    walk_both(context);
}

TEST(a_walk_begins_where_the_signal_came)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = handle, .sa_flags = SA_SIGINFO}, NULL);
    raise(SIGUSR1);
    assert_same_outermost(our_count);
}

/* Never run. The registers are Arm's, and each label is an instruction that a test asks about. */
__asm__(".pushsection .text\n"
        ".cfi_startproc simple\n"
        ".cfi_return_column 30\n"
        ".cfi_def_cfa 31, 0\n"
        "at_entry: .skip 4\n"
        ".cfi_escape 0x2d\n" /* The return address is signed. */
        ".cfi_def_cfa_offset 70000\n"
        ".cfi_offset 29, -70000\n"
        ".cfi_offset 30, -69992\n"
        ".cfi_offset 19, -8\n"
        "after_prologue: .skip 400\n"
        ".cfi_def_cfa_register 29\n"
        ".cfi_remember_state\n"
        ".skip 4\n"
        ".cfi_def_cfa 31, 0\n"
        ".cfi_restore 29\n"
        ".cfi_register 30, 9\n"
        "in_epilogue: .skip 4\n"
        ".cfi_restore_state\n"
        "after_epilogue: .skip 4\n"
        ".cfi_escape 0x0f, 1, 0x30\n" /* The CFA is an expression. */
        "by_expression: .skip 4\n"
        ".cfi_undefined 30\n"
        "outermost: .skip 4\n"
        ".cfi_endproc\n"
        "past_the_end: .skip 4\n"
        ".popsection");

#define LABEL(name) extern const char(name)[] __attribute__((visibility("hidden")))
LABEL(at_entry);
LABEL(after_prologue);
LABEL(in_epilogue);
LABEL(after_epilogue);
LABEL(by_expression);
LABEL(outermost);
LABEL(past_the_end);
extern const char own_index[] __asm__("__GNU_EH_FRAME_HDR") __attribute__((visibility("hidden")));

static void assert_rule(const char *label, enum frame_kind kind, struct frame_rule expected)
{
    struct frame_rule rule = {0};
    assert_int_equal(frame_rule_find(own_index, (uintptr_t)label, 29, &rule), kind);
    assert_memory_equal(&rule, &expected, sizeof rule);
}

TEST(each_instruction_has_the_rule_that_the_assembler_was_given)
{
    assert_rule(at_entry + 3, FRAME_DESCRIBED, (struct frame_rule){0, 0, 0, 31, 30});
    assert_rule(after_prologue, FRAME_DESCRIBED,
                (struct frame_rule){70000, -69992, -70000, 31, 30});
    assert_rule(in_epilogue, FRAME_DESCRIBED, (struct frame_rule){0, 0, 0, 31, 9});
    assert_rule(after_epilogue, FRAME_DESCRIBED,
                (struct frame_rule){70000, -69992, -70000, 29, 30});
    assert_rule(by_expression, FRAME_UNDESCRIBED, (struct frame_rule){0});
    assert_rule(outermost, FRAME_OUTERMOST, (struct frame_rule){0});
    assert_rule(past_the_end, FRAME_UNDESCRIBED, (struct frame_rule){0});
}

#ifdef __x86_64__
TEST(a_stack_that_cannot_be_read_ends_the_walk)
{
    ucontext_t context = {0};
    context.uc_mcontext.gregs[REG_RIP] = (greg_t)(uintptr_t)handle;
    context.uc_mcontext.gregs[REG_RSP] = 1 << 14;
    errno = EDOM;
    assert_int_equal(unwinder_walk(&context, ours, MAX_FRAMES), 1);
    assert_int_equal(errno, EDOM);
}

/* As the kernel tells of a blocked thread: without the frame pointer, which this does not save. */
#define WALK_AS_IF_BLOCKED()                                                                       \
    do {                                                                                           \
        struct machine_frame frame;                                                                \
        READ_OWN_FRAME(frame);                                                                     \
        frame.base = 0;                                                                            \
        our_count = frame_walk_other(frame, ours, MAX_FRAMES);                                     \
        glibc_count = (size_t)backtrace(glibcs, MAX_FRAMES);                                       \
    } while (0)

KEPT static void block_in_variable_frame(size_t size)
{
    char room[size];
    explicit_bzero(room, size);
    WALK_AS_IF_BLOCKED();
    explicit_bzero(room, size);
}

KEPT static void block_in_aligned_frame(size_t size)
{
    char room[size];
    _Alignas(64) char aligned[64];
    explicit_bzero(room, size);
    explicit_bzero(aligned, sizeof aligned);
    WALK_AS_IF_BLOCKED();
    explicit_bzero(room, size);
}

TEST(a_walk_from_outside_finds_a_lost_frame_pointer)
{
    for (volatile size_t size = 100000; size > 1; size /= 10) {
        block_in_variable_frame(size);
        assert_same_outermost(glibc_count - 2);
        block_in_aligned_frame(size);
        assert_same_outermost(glibc_count - 2);
    }
}

TEST(a_walk_from_outside_bears_any_stack)
{
    static uintptr_t stack[512];
    const uintptr_t code[] = {(uintptr_t)block_in_variable_frame, (uintptr_t)block_in_aligned_frame,
                              (uintptr_t)qsort, (uintptr_t)stack};
    unsigned seed = 1;
    for (int trial = 0; trial < 300; trial++) {
        for (size_t i = 0; i < COUNT_OF(stack); i++)
            stack[i] = rand_r(&seed) % 4 ? code[(size_t)rand_r(&seed) % COUNT_OF(code)] +
                                               (uintptr_t)rand_r(&seed) % 128
                                         : (uintptr_t)rand_r(&seed) << rand_r(&seed) % 32;
        const struct machine_frame frame = {stack[0], trial % 8 ? (uintptr_t)stack : stack[1]};
        assert_in_range(frame_walk_other(frame, ours, MAX_FRAMES), 1, MAX_FRAMES);
        assert_int_equal(ours[0], frame.address);
    }
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_walk_finds_what_glibc_finds_and_so_does_the_next),
        cmocka_unit_test(a_walk_begins_where_the_signal_came),
        cmocka_unit_test(each_instruction_has_the_rule_that_the_assembler_was_given),
#ifdef __x86_64__
        cmocka_unit_test(a_stack_that_cannot_be_read_ends_the_walk),
        cmocka_unit_test(a_walk_from_outside_finds_a_lost_frame_pointer),
        cmocka_unit_test(a_walk_from_outside_bears_any_stack),
#endif
    };
    unwinder_load(&(struct error){0});
    return cmocka_run_group_tests(tests, NULL, NULL);
}
