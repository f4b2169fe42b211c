/* Analyses a run without replays and stores nothing: analyse RUN WORKERS
 *
 * Prints a JSON object: the summary, and for each worker its CPU time and what it exchanged. */

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "analysis/engine/exchange_threads.h"
#include "merge/merge.h"
#include "output/report/text.h"
#include "util/common.h"

struct counts {
    double cpu_s;
    json_int_t rounds, messages, sent_bytes,
        tree_bytes; /* The last are those received up the tree. */
};

struct job {
    struct run run;
    struct merged merged;
    struct counts *counts;
};

static __thread struct exchange uncounted;
static __thread struct counts *counts;

static void count_send(struct exchange *exchange, uint32_t to, enum exchange_tag tag,
                       struct buffer *message)
{
    counts->messages++;
    counts->sent_bytes += (json_int_t)message->size;
    uncounted.send(exchange, to, tag, message);
}

static bool count_receive(struct exchange *exchange, uint32_t from, enum exchange_tag tag,
                          struct buffer *message)
{
    const bool came = uncounted.receive(exchange, from, tag, message);
    counts->tree_bytes +=
        came && tag == TAG_TREE && from > exchange->worker ? (json_int_t)message->size : 0;
    return came;
}

/* Every step in which all workers wait for each other ends with a maximum. */
static bool count_max(struct exchange *exchange, uint64_t *value)
{
    const bool done = uncounted.try_max(exchange, value);
    counts->rounds += done;
    return done;
}

static void analyse(struct exchange *exchange, void *context)
{
    struct job *job = context;
    SCOPED(merged) nothing = {0};
    struct timespec used;
    uncounted = *exchange;
    counts = &job->counts[exchange->worker];
    exchange->send = count_send;
    exchange->receive = count_receive;
    exchange->try_max = count_max;
    merge_run(&job->run, exchange, 0, exchange->worker ? &nothing : &job->merged);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    counts->cpu_s = (double)used.tv_sec + (double)used.tv_nsec / (double)NS_PER_S;
}

int main(int count, char **arguments)
{
    const long workers = count == 3 ? strtol(arguments[2], NULL, 10) : 0;
    if (workers < 1 || workers > MAX_THREAD_WORKERS) {
        fprintf(stderr, "Usage: analyse RUN WORKERS, with at most %d\n", MAX_THREAD_WORKERS);
        return 2;
    }
    static struct counts of_workers[MAX_THREAD_WORKERS];
    struct job job = {.counts = of_workers};
    if (run_open(&job.run, arguments[1], &job.merged.error) == 0) {
        job.run.read_only = true;
        exchange_run_threads((uint32_t)workers, analyse, &job);
    }
    if (!job.merged.summary) {
        complain("%s.", job.merged.error.text);
        return EXIT_FAILURE;
    }
    json_t *rows = json_array();
    for (const struct counts *row = of_workers; row < of_workers + workers; row++)
        json_array_append_new(rows, json_pack("{sf sI sI sI sI}", "cpu_s", row->cpu_s, "rounds",
                                              row->rounds, "messages", row->messages, "sent_bytes",
                                              row->sent_bytes, "tree_bytes", row->tree_bytes));
    struct buffer summary = {0};
    report_json(job.merged.summary, &summary);
    json_t *both = json_pack("{so so}", "workers", rows, "summary",
                             json_loads(buffer_text(&summary), 0, NULL));
    buffer_free(&summary);
    const int status = json_dumpf(both, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    json_decref(both);
    merged_free(&job.merged);
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
