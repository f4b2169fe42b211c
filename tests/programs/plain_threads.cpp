/* Plain threads that wait for each other. The first argument names the scenario. */

#include <atomic>
#include <cerrno>
#include <cfenv>
#include <condition_variable>
#include <csetjmp>
#include <csignal>
#include <future>
#include <mutex>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>
#if __GLIBC_PREREQ(2, 28)
#include <threads.h>
#endif

#include "common.h"

#define LATE_S 0.05

static std::mutex mutex;
static std::condition_variable condition;
static bool is_ready;
static sem_t semaphore;

static void wait_until_ready()
{
    std::unique_lock<std::mutex> lock(mutex);
    condition.wait(lock, [] { return is_ready; });
}

static void make_ready()
{
    const std::lock_guard<std::mutex> lock(mutex);
    is_ready = true;
    condition.notify_all();
}

/* The worker acts late, and the main thread says how long it waited. */
template <class Wait, class Act> static void late(Wait wait, Act act)
{
    std::thread worker([&] {
        BURN(LATE_S);
        act();
    });
    const double start = now();
    wait();
    printf("waited %.6f\n", now() - start);
    worker.join();
}

static void with_join()
{
    std::thread worker([] { BURN(LATE_S); });
    const double start = now();
    worker.join();
    printf("waited %.6f\n", now() - start);
}

static void with_condition()
{
    late(wait_until_ready, make_ready);
}

static void with_semaphore()
{
    late(
        [] {
            errno = EDOM;
            REQUIRE(sem_wait(&semaphore) == 0 && errno == EDOM);
        },
        [] {
            errno = ERANGE;
            REQUIRE(sem_post(&semaphore) == 0 && errno == ERANGE);
        });
}

static void with_future()
{
    std::promise<int> promise;
    late([&] { REQUIRE(promise.get_future().get() == 7); }, [&] { promise.set_value(7); });
}

static void with_c11()
{
#if __GLIBC_PREREQ(2, 28)
    static mtx_t lock;
    static cnd_t changed;
    thrd_t worker;
    mtx_init(&lock, mtx_plain);
    cnd_init(&changed);
    mtx_lock(&lock);
    const auto work = [](void *) {
        BURN(LATE_S);
        mtx_lock(&lock);
        cnd_signal(&changed);
        return mtx_unlock(&lock);
    };
    thrd_create(&worker, work, nullptr);
    const double start = now();
    cnd_wait(&changed, &lock);
    printf("waited %.6f\n", now() - start);
    mtx_unlock(&lock);
    thrd_join(worker, nullptr);
#else
    with_condition();
#endif
}

/* In round r, thread r % 3 comes last. */
static void barriers()
{
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, nullptr, 3);
    const auto rounds = [&](int self) {
        for (int round = 0; round < 6; round++) {
            if (round % 3 == self)
                rest(LATE_S);
            pthread_barrier_wait(&barrier);
        }
    };
    std::thread first(rounds, 1);
    std::thread second(rounds, 2);
    rounds(0);
    first.join();
    second.join();
}

static void joined_afterwards()
{
    std::atomic<bool> is_done(false);
    std::thread worker([&] {
        BURN(LATE_S);
        is_done = true;
    });
    while (!is_done)
        rest(0.001);
    rest(LATE_S);
    worker.join();
}

/* The worker times out once, and is never woken. */
static void never_woken()
{
    std::thread([] {
        static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
        static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
        timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += (deadline.tv_nsec += 10000000) / 1000000000;
        deadline.tv_nsec %= 1000000000;
        REQUIRE(sem_timedwait(&semaphore, &deadline) == -1 && errno == ETIMEDOUT);
        __atomic_store_n(&is_ready, true, __ATOMIC_RELAXED);
        pthread_mutex_lock(&lock);
        for (;;)
            pthread_cond_wait(&never, &lock);
    }).detach();
    while (!__atomic_load_n(&is_ready, __ATOMIC_RELAXED))
        rest(0.001);
    rest(LATE_S);
}

static void restless()
{
    std::thread worker([] {
        std::unique_lock<std::mutex> lock(mutex);
        int count = 0;
        for (const double end = now() + 0.5; now() < end; count++)
            condition.wait_for(lock, std::chrono::microseconds(100));
        printf("timeouts %d\n", count);
    });
    worker.join();
}

static void many_short()
{
    for (int i = 0; i < 3000; i++)
        std::thread([] {}).join();
}

static void cancelled()
{
    pthread_t worker;
    void *result;
    const auto work = [](void *) -> void * {
        sem_wait(&semaphore);
        return nullptr;
    };
    pthread_create(&worker, nullptr, work, nullptr);
    rest(0.01);
    pthread_cancel(worker);
    REQUIRE(pthread_join(worker, &result) == 0 && result == PTHREAD_CANCELED);
    with_semaphore();
}

/* The handler posts while its thread is in the allocator, or in the profiler. */
static void from_handlers()
{
    static std::atomic<bool> is_over;
    signal(SIGUSR1, [](int) { sem_post(&semaphore); });
    std::thread victim([] {
        for (size_t size = 0; !is_over; size++) {
            void *volatile block = malloc(4096 + size % 4096);
            free(block);
        }
    });
    std::thread sender([&] {
        for (int i = 0; i < 100; i++) {
            rest(0.001);
            pthread_kill(victim.native_handle(), SIGUSR1);
        }
        is_over = true;
        sem_post(&semaphore);
    });
    while (!is_over)
        sem_wait(&semaphore);
    sender.join();
    victim.join();
}

static void jumps_out()
{
    static sigjmp_buf back;
    std::thread([] {
        const pthread_t self = pthread_self();
        signal(SIGUSR1, [](int) { siglongjmp(back, 1); });
        if (!sigsetjmp(back, 1)) {
            std::thread([=] { rest(0.01), pthread_kill(self, SIGUSR1); }).detach();
            sem_wait(&semaphore);
        }
        pthread_exit(nullptr);
    }).join();
    with_semaphore();
}

static void across_a_fork()
{
    with_join();
    fflush(stdout);
    auto *shared = static_cast<sem_t *>(
        mmap(nullptr, sizeof(sem_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    sem_init(shared, 1, 0);
    if (fork() == 0) {
        std::thread([=] { rest(LATE_S), sem_post(shared); }).join();
        _exit(0);
    }
    int status;
    REQUIRE(sem_wait(shared) == 0 && wait(&status) > 0 && status == 0);
}

#ifdef __x86_64__
extern "C" {
int old_init(void *, void *), old_wait(void *, pthread_mutex_t *), old_signal(void *),
    old_destroy(void *);
}
__asm__(".symver old_init, pthread_cond_init@GLIBC_2.2.5\n"
        ".symver old_wait, pthread_cond_wait@GLIBC_2.2.5\n"
        ".symver old_signal, pthread_cond_signal@GLIBC_2.2.5\n"
        ".symver old_destroy, pthread_cond_destroy@GLIBC_2.2.5");
#endif

/* Such a condition is one pointer. */
static void old_conditions()
{
#ifdef __x86_64__
    uint64_t words[6] = {1, 2, 3, 4, 5, 6};
    old_init(words, nullptr);
    mutex.lock();
    late([&] { old_wait(words, mutex.native_handle()); },
         [&] { mutex.lock(), old_signal(words), mutex.unlock(); });
    mutex.unlock();
    old_destroy(words);
    for (uint64_t i = 1; i < 6; i++)
        REQUIRE(words[i] == i + 1);
#endif
}

static long live_file_kib()
{
    long kib = 0;
    char line[4096];
    FILE *maps = fopen("/proc/self/maps", "r");
    for (unsigned long from, to; fgets(line, sizeof line, maps);)
        if (strstr(line, ".live") &&
            sscanf(line, "%lx-%lx", &from, &to) == 2) // NOLINT(cert-err34-c)
            kib += (long)(to - from) / 1024;
    fclose(maps);
    return kib;
}

/* A large pool is woken now and then for nothing. At last, one of its threads has work. */
static void crowd()
{
    const int size = 300;
    const int rounds = 4;
    int round = 0;
    std::vector<std::thread> pool;
    const long before_kib = live_file_kib();
    pool.reserve(size);
    for (int i = 0; i < size; i++)
        pool.emplace_back([&, i] {
            for (int next = 1; next <= rounds; next++) {
                std::unique_lock<std::mutex> lock(mutex);
                condition.wait(lock, [&] { return round >= next; });
            }
            if (i == size - 1) {
                BURN(LATE_S);
                sem_post(&semaphore);
            }
        });
    for (int next = 1; next <= rounds; next++) {
        rest(LATE_S);
        const std::lock_guard<std::mutex> lock(mutex);
        round = next;
        condition.notify_all();
    }
    sem_wait(&semaphore);
    for (std::thread &thread : pool)
        thread.join();
    printf("live_kib %ld\n", live_file_kib() - before_kib);
}

/* The worker gets a recorder, and fills its first chunk. */
static void without_arithmetic()
{
    feclearexcept(FE_ALL_EXCEPT);
    std::thread worker([] {
        usleep(10000);
        make_ready();
        for (int i = 0, rank; i < 40000; i++)
            MPI_Comm_rank(WORLD, &rank);
        REQUIRE(!fetestexcept(FE_ALL_EXCEPT));
    });
    wait_until_ready();
    worker.join();
    REQUIRE(!fetestexcept(FE_ALL_EXCEPT));
}

static std::thread *early_worker;

static void older_than_init()
{
    rest(LATE_S);
    make_ready();
    early_worker->join();
}

int main(int count, char **arguments)
{
    static const scenario scenarios[] = {
        {"join", with_join},
        {"condition", with_condition},
        {"semaphore", with_semaphore},
        {"future", with_future},
        {"c11", with_c11},
        {"barriers", barriers},
        {"joined_afterwards", joined_afterwards},
        {"never_woken", never_woken},
        {"restless", restless},
        {"many_short", many_short},
        {"crowd", crowd},
        {"without_arithmetic", without_arithmetic},
        {"cancelled", cancelled},
        {"from_handlers", from_handlers},
        {"jumps_out", jumps_out},
        {"across_a_fork", across_a_fork},
        {"old_conditions", old_conditions},
        {"older_than_init", older_than_init},
        {"none", [] { MPI_Barrier(WORLD); }},
        {},
    };
    int provided;
    sem_init(&semaphore, 0, 0);
    if (strcmp(arguments[1], "older_than_init") == 0)
        early_worker = new std::thread(wait_until_ready);
    MPI_Init_thread(&count, &arguments, MPI_THREAD_SERIALIZED, &provided);
    play(scenarios, arguments[1]);
    return MPI_Finalize();
}
