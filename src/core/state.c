#include "core/state.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "util/error.h"
#include "util/table.h"

THREAD_LOCAL struct thread_state this_thread;
bool recording_flag;
int64_t process_start_ns;
bool calls_are_concurrent;

struct reservation {
    uint64_t thread_id;
    uint32_t number;
};

static pthread_mutex_t numbers_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table reservations = TABLE_OF(struct reservation, 1);
static uint32_t next_number;

bool set_recording(bool on)
{
    return __atomic_exchange_n(&recording_flag, on, __ATOMIC_ACQ_REL);
}

void recording_fail(const char *reason)
{
    SHIELD;
    if (set_recording(false))
        complain("%s. Recording stops here, and the job runs on.", reason);
}

pid_t system_thread_id(void)
{
    return (pid_t)syscall(SYS_gettid);
}

uint32_t thread_number(void)
{
    if (!this_thread.number) {
        HOLD(&numbers_lock);
        struct reservation *reserved =
            table_find(&reservations, &(uint64_t){(uint64_t)system_thread_id()});
        this_thread.number = 1 + (reserved ? reserved->number : next_number++);
        if (reserved)
            table_remove(&reservations, reserved);
    }
    return this_thread.number - 1;
}

uint32_t thread_number_reserve(pid_t thread_id)
{
    HOLD(&numbers_lock);
    struct reservation *reserved = table_get(&reservations, &(uint64_t){(uint64_t)thread_id});
    if (reserved)
        reserved->number = next_number;
    return next_number++;
}
