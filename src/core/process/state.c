#include "core/process/state.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "util/table.h"

THREAD_LOCAL struct thread_state this_thread;
bool recording_flag;
int64_t process_start_ns;
bool calls_are_concurrent;
bool flows_are_marked;
uint64_t threads_recorded_from_ticks;

struct reservation {
    uint64_t thread_id;
    uint32_t number;
    bool is_used; /* The thread itself asked first. */
};

static pthread_mutex_t numbers_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table reservations = TABLE_OF(struct reservation, 1);
static uint32_t next_number;

bool set_recording(bool on)
{
    return __atomic_exchange_n(&recording_flag, on, __ATOMIC_ACQ_REL);
}

static pthread_mutex_t stand_in;
static bool is_forked;

static void notice_fork(void)
{
    stand_in = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    is_forked = true;
}

/* Names and pauses take their locks before MPI_Init too. */
__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, notice_fork);
}

pthread_mutex_t *lock_to_hold(pthread_mutex_t *mutex)
{
    return UNLIKELY(SHOWN(is_forked)) ? &stand_in : mutex;
}

void locks_use_own(void)
{
    SHOW(is_forked, false);
}

sigset_t signals_block(void)
{
    static const int spared[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(spared); i++)
        sigdelset(&blocked, spared[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    SHOW(this_thread.held_locks, this_thread.held_locks + 1);
    return before;
}

void signals_restore(const sigset_t *before)
{
    SHOW(this_thread.held_locks, this_thread.held_locks - 1);
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

fenv_t arithmetic_reset(void)
{
    fenv_t before;
    fegetenv(&before);
    fesetenv(FE_DFL_ENV);
    return before;
}

void arithmetic_restore(const fenv_t *before)
{
    fesetenv(before);
}

pid_t system_thread_id(void)
{
    return (pid_t)syscall(SYS_gettid);
}

/* Whichever of the two asks first leaves the number for the other. */
static uint32_t agree_on_number(pid_t thread_id, bool is_self)
{
    const uint64_t key = (uint64_t)thread_id;
    struct reservation *left = table_find(&reservations, &key);
    if (left && left->is_used != is_self) {
        const uint32_t number = left->number;
        table_remove(&reservations, left);
        return number;
    }
    if (!is_self || !this_thread.is_hooked)
        table_put(&reservations, &(struct reservation){key, next_number, is_self});
    return next_number++;
}

uint32_t thread_number(void)
{
    if (!this_thread.number) {
        HOLD(&numbers_lock);
        this_thread.number = 1 + agree_on_number(system_thread_id(), true);
    }
    return this_thread.number - 1;
}

uint32_t thread_numbers_used(void)
{
    HOLD(&numbers_lock);
    return next_number;
}

uint32_t thread_number_reserve(pid_t thread_id)
{
    HOLD(&numbers_lock);
    return agree_on_number(thread_id, false);
}
