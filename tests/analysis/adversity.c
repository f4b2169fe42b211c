/* The merge when a worker runs out of memory, or stops answering, at each point in turn.
 * With STARVE_EVERY=1 it leaves no kind of allocation out. */

#include <fcntl.h>
#include <unistd.h>

#include "analysis/engine/exchange_threads.h"
#include "merge/replays.h"
#include "support/cluster.h"
#include "support/famine.h"
#include "support/story.h"

#define WORKERS 2

struct trial {
    const struct run *run;
    uint32_t victim;
    long silent_at, steps; /* In maxima. */
    bool silent;
    int status;
};

static _Thread_local bool starving;
static _Thread_local struct trial *own_trial;
static _Thread_local bool (*real_try_max)(struct exchange *, uint64_t *);
static _Thread_local size_t (*real_unfinished)(struct exchange *);
static _Thread_local bool (*real_receive)(struct exchange *, uint32_t, enum exchange_tag,
                                          struct buffer *);

static bool is_fair_game(const void *caller)
{
    (void)caller;
    return starving;
}

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* Behind our allocator, the sanitizer no longer sees which memory is the loader's own. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void)
{
    return "leak:dl_open_worker";
}
#endif

/* Patience ends when the victim has fallen silent, and so not by chance on a busy machine. */
static void lose_patience(struct exchange *exchange)
{
    exchange->give_up_ns = PUBLISHED(own_trial->silent);
}

static bool try_max(struct exchange *exchange, uint64_t *value)
{
    lose_patience(exchange);
    const bool is_victim = exchange->worker == own_trial->victim;
    if (is_victim && own_trial->steps + 1 == own_trial->silent_at) {
        PUBLISH(own_trial->silent, true);
        return false;
    }
    const bool done = real_try_max(exchange, value);
    if (is_victim)
        own_trial->steps += done;
    return done;
}

static size_t unfinished(struct exchange *exchange)
{
    lose_patience(exchange);
    return real_unfinished(exchange);
}

static bool receive(struct exchange *exchange, uint32_t from, enum exchange_tag tag,
                    struct buffer *message)
{
    lose_patience(exchange);
    return real_receive(exchange, from, tag, message);
}

static void merge_share(struct exchange *exchange, void *context)
{
    struct trial *trial = own_trial = context;
    real_try_max = exchange->try_max;
    real_unfinished = exchange->unfinished;
    real_receive = exchange->receive;
    exchange->try_max = try_max;
    exchange->unfinished = unfinished;
    exchange->receive = receive;
    starving = famine.at && exchange->worker == trial->victim;
    const int status =
        merge_and_tell(trial->run, exchange, 0, replay_in_merge, "run", STDERR_FILENO);
    starving = false;
    if (exchange->worker == 0)
        trial->status = status;
}

/* The summary that was stored, if any. */
static json_t *attempt(struct trial *trial)
{
    static const char *const results[] = {RUN_SUMMARY_JSON, RUN_SUMMARY_TEXT, RUN_SYMBOLS,
                                          RUN_CLOCKS};
    for (size_t i = 0; i < COUNT_OF(results); i++)
        unlink(run_file(trial->run, results[i]).text);
    const int errors = dup(STDERR_FILENO);
    const int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDERR_FILENO);
    exchange_run_threads(WORKERS, merge_share, trial);
    dup2(errors, STDERR_FILENO);
    close(nowhere);
    close(errors);
    return json_load_file(run_file(trial->run, RUN_SUMMARY_JSON).text, 0, NULL);
}

/* The replay on an ideal network is left out without a word, and its figures are then null. */
static bool is_same_but_for_the_replay(const json_t *summary, const json_t *whole)
{
    json_t *expected = json_deep_copy(whole);
    if (summary && !json_at(summary, "efficiency.transfer"))
        json_object_set(expected, "efficiency", json_at(summary, "efficiency"));
    const bool same = json_equal(summary, expected);
    json_decref(expected);
    return same;
}

/* Whatever is stored is right, and whatever is missing is owned up to. */
static void judge(struct trial *trial, const json_t *whole)
{
    json_t *summary = attempt(trial);
    if (!is_same_but_for_the_replay(summary, whole) && trial->status == 0 &&
        json_equal(json_at(summary, "warnings"), json_at(whole, "warnings")))
        fail_msg("worker %u, allocation %ld, step %ld: another summary, and no warning",
                 trial->victim, famine.at, trial->silent_at);
    static const char *const lists[] = {"messages", "waits", "blame", "critical_path"};
    for (size_t i = 0; summary && i < COUNT_OF(lists); i++)
        if (json_at(summary, lists[i]) &&
            !json_equal(json_at(summary, lists[i]), json_at(whole, lists[i])))
            fail_msg("worker %u, allocation %ld, step %ld: %s is wrong", trial->victim, famine.at,
                     trial->silent_at, lists[i]);
    json_decref(summary);
}

/* Nodes with clocks of their own, which send, meet and work. */
static struct cluster *small_job(void)
{
    struct cluster *cluster = cluster_create(3, (struct faults){.seed = 1, .drift = 1e-5});
    cluster_synchronise(cluster, 0);
    for (uint32_t i = 0; i < 6; i++) {
        cluster_send(cluster, i % 3, (i + 1) % 3, 0.1 + 0.1 * i, 0);
        cluster_allreduce(cluster, 0.15 + 0.1 * i, 0.01);
    }
    cluster_synchronise(cluster, 0.9);
    cluster_stop(cluster, 1, true);
    return cluster;
}

TEST(each_allocation_may_fail)
{
    struct cluster *cluster = small_job();
    const struct run *run = &cluster->built->run;
    json_t *whole = attempt(&(struct trial){run});
    assert_int_equal(count_at(whole, "messages.linked"), 6);
    const char *wanted = getenv("STARVE_EVERY");
    const long every = wanted ? strtol(wanted, NULL, 10) : 5;
    backtrace((void *[1]){0}, 1); /* Its first use loads a library. */
    for (uint32_t way = 0; way < 2 * WORKERS; way++) {
        famine.lasting = way / WORKERS;
        famine.at = 0;
        do {
            famine.at += famine.lasting ? 5 * every : every;
            famine.paths = 0;
            judge(&(struct trial){run, way % WORKERS}, whole);
        } while (famine_has_struck());
        assert_true(famine.at > 50);
    }
    famine.at = 0;
    json_decref(whole);
    cluster_destroy(cluster);
}

TEST(a_worker_may_fall_silent_at_each_step)
{
    struct cluster *cluster = small_job();
    struct trial calm = {&cluster->built->run};
    json_t *whole = attempt(&calm);
    assert_true(calm.steps > 10);
    for (uint32_t victim = 0; victim < WORKERS; victim++)
        for (long step = 1; step <= calm.steps; step++)
            judge(&(struct trial){calm.run, victim, step}, whole);
    json_decref(whole);
    cluster_destroy(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worker_may_fall_silent_at_each_step),
        cmocka_unit_test(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
