#include "query/graph.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/engine/exchange_threads.h"
#include "trace/results.h"
#include "util/hash.h"

#define GRAPH_MAGIC "mpindex\n"
#define GRAPH_VERSION 5 /* Rises with any change to what the file holds. */

static uint64_t node_offset(uint64_t position)
{
    return sizeof(struct graph_header) + position * sizeof(struct node);
}

static uint64_t arrival_offset(const struct graph *graph, uint64_t place)
{
    return node_offset(graph->header.nodes) + place * sizeof(struct arrival);
}

static uint64_t edge_offset(const struct graph *graph, uint64_t place)
{
    return arrival_offset(graph, graph->header.arrivals) + place * sizeof(struct edge);
}

struct node graph_node(struct graph *graph, uint64_t position)
{
    struct node node;
    pages_read(&graph->pages, node_offset(position), &node, sizeof node);
    return node;
}

void graph_put_node(struct graph *graph, uint64_t position, const struct node *node)
{
    pages_write(&graph->pages, node_offset(position), node, sizeof *node);
}

struct arrival graph_arrival(struct graph *graph, uint64_t place)
{
    struct arrival arrival;
    pages_read(&graph->pages, arrival_offset(graph, place), &arrival, sizeof arrival);
    return arrival;
}

void graph_add_arrival(struct graph *graph, struct arrival arrival)
{
    pages_write(&graph->pages, arrival_offset(graph, graph->header.arrivals++), &arrival,
                sizeof arrival);
}

struct edge graph_edge(struct graph *graph, uint64_t place)
{
    struct edge edge = {.target = NOWHERE};
    if (place < graph->header.edges)
        pages_read(&graph->pages, edge_offset(graph, place), &edge, sizeof edge);
    return edge;
}

void graph_add_edge(struct graph *graph, const struct edge *edge)
{
    pages_write(&graph->pages, edge_offset(graph, graph->header.edges++), edge, sizeof *edge);
}

uint64_t graph_edges_from(struct graph *graph, uint64_t position)
{
    uint64_t first = 0;
    for (uint64_t left = graph->header.edges; left;) {
        uint64_t half = left / 2;
        bool before = graph_edge(graph, first + half).target < position;
        first += before ? half + 1 : 0;
        left = before ? left - half - 1 : half;
    }
    return first;
}

const struct graph_thread *graph_thread_at(const struct graph *graph, uint64_t position)
{
    return array_at(&graph->threads, array_count_up_to(&graph->threads, position) - 1);
}

const struct graph_thread *graph_thread_of(const struct graph *graph, uint64_t rank,
                                           uint64_t thread)
{
    for (uint64_t i = 0; rank < graph->ranks.count && i < graph_rank(graph, rank)->threads; i++) {
        const struct graph_thread *found =
            array_at(&graph->threads, graph_rank(graph, rank)->first_thread + i);
        if (event_thread(found->first_event) == thread)
            return found;
    }
    return NULL;
}

uint64_t graph_position(const struct graph *graph, uint64_t rank, uint64_t event)
{
    const struct graph_thread *thread = graph_thread_of(graph, rank, event_thread(event));
    return thread && event - thread->first_event < thread->count
               ? thread->first + (event - thread->first_event)
               : NOWHERE;
}

/* Changes with any stream, and with the fit of the clocks. */
static uint64_t fingerprint_of(const struct graph *graph)
{
    uint64_t hash = hash_word(GRAPH_VERSION, graph->run->ranks);
    for (uint32_t rank = 0; rank < graph->run->ranks; rank++) {
        struct stat status = {0};
        stat(run_rank_file(graph->run, rank, RANK_STREAM).text, &status);
        hash = hash_bytes(hash_word(hash, (uint64_t)status.st_size), &status.st_mtim,
                          sizeof status.st_mtim);
    }
    ARRAY_EACH (const struct domain, domain, &graph->merged->timeline.domains)
        hash = hash_bytes(hash, domain->knots.items, domain->knots.count * sizeof(struct knot));
    return hash;
}

static uint64_t read_array(struct graph *graph, uint64_t offset, struct array *array,
                           uint64_t count)
{
    for (; array->count < count && array_push(array, NULL); offset += array->item_size)
        pages_read(&graph->pages, offset, array_last(array), array->item_size);
    return offset;
}

static bool load(struct graph *graph, uint64_t fingerprint)
{
    int descriptor = open(run_file(graph->run, RUN_INDEX).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    struct error means_rebuild = {0};
    pages_open(&graph->pages, graph->run, descriptor, false, &means_rebuild);
    pages_read(&graph->pages, 0, &graph->header, sizeof graph->header);
    if (graph->header.fingerprint == fingerprint) {
        uint64_t offset = edge_offset(graph, graph->header.edges);
        offset = read_array(graph, offset, &graph->threads, graph->header.threads);
        read_array(graph, offset, &graph->ranks, graph->run->ranks);
    }
    graph->pages.error = graph->error;
    if (graph->ranks.count == graph->run->ranks && graph->threads.count == graph->header.threads &&
        !error_is_set(&means_rebuild))
        return true;
    pages_close(&graph->pages);
    graph->threads.count = graph->ranks.count = 0;
    return false;
}

static void fill(struct exchange *exchange, void *context)
{
    struct graph *graph = context;
    struct worker worker = worker_for(graph->run, exchange, 0);
    if (graph->deadline_ns)
        worker.deadline_ns = graph->deadline_ns;
    for (uint32_t rank = 0;
         rank < graph->run->ranks && worker_may_go_on(&worker) && !error_is_set(graph->error);
         rank++)
        graph_add_nodes(graph, rank);
    if (worker_may_go_on(&worker) && !error_is_set(graph->error))
        graph_add_edges(graph, &worker);
    if (worker_agree(&worker) != OUTCOME_DONE)
        error_set(graph->error, "%s", worker.late ? "time ran out" : worker.error.text);

    graph->header.threads = graph->threads.count;
    uint64_t offset = edge_offset(graph, graph->header.edges);
    size_t thread_bytes = graph->threads.count * graph->threads.item_size;
    pages_write(&graph->pages, offset, graph->threads.items, thread_bytes);
    pages_write(&graph->pages, offset + thread_bytes, graph->ranks.items,
                graph->ranks.count * graph->ranks.item_size);
    pages_write(&graph->pages, 0, &graph->header, sizeof graph->header);
}

/* Those of earlier versions have no magic. */
static bool is_index(struct cursor start)
{
    return strncmp((const char *)start.next, GRAPH_MAGIC, strlen(GRAPH_MAGIC)) == 0 ||
           pages_recognize(start);
}

static bool may_store(const struct run *run)
{
    return !run->read_only && run_may_store(run, RUN_INDEX, is_index, &(struct error){0});
}

/* A run that is not complete may still be growing, so its graph is not kept. */
static void build(struct graph *graph, uint64_t fingerprint, bool keep)
{
    graph->header = (struct graph_header){.fingerprint = fingerprint};
    memcpy(graph->header.magic, GRAPH_MAGIC, sizeof graph->header.magic);
    struct path draft = run_file(graph->run, RUN_INDEX "-XXXXXX");
    bool complete = json_is_true(json_at(graph->merged->summary, "run.complete"));
    int descriptor =
        complete && keep && may_store(graph->run) ? mkostemp(draft.text, O_CLOEXEC) : -1;
    if (descriptor < 0)
        pages_open_scratch(&graph->pages, graph->run, graph->error);
    else
        pages_open(&graph->pages, graph->run, descriptor, true, graph->error);
    exchange_run_threads(1, fill, graph);
    if (descriptor < 0)
        return;
    pages_flush(&graph->pages);
    const bool is_whole = !error_is_set(graph->error) && scratch_settle(&graph->pages.file);
    struct stat marker;
    if (is_whole && stat(run_file(graph->run, RUN_MARKER).text, &marker) == 0)
        fchmod(descriptor, marker.st_mode & DEFFILEMODE);
    if (!is_whole || !may_store(graph->run) ||
        rename(draft.text, run_file(graph->run, RUN_INDEX).text) < 0)
        unlink(draft.text);
}

static int open_graph(struct graph *graph, const struct run *run, struct merged *merged, bool keep,
                      struct error *error)
{
    *graph = (struct graph){run,
                            merged,
                            .threads = ARRAY_OF(struct graph_thread),
                            .ranks = ARRAY_OF(struct graph_rank),
                            .deadline_ns = keep ? 0 : merged->deadline_ns,
                            .error = error};
    if (!summary_has_events(merged->summary))
        return error_set(error, "%s has no events: it was recorded with MPIPROF_MODE=profile",
                         run->folder.text);
    uint64_t fingerprint = fingerprint_of(graph);
    if (!load(graph, fingerprint))
        build(graph, fingerprint, keep);
    return error_is_set(error) ? -1 : 0;
}

int graph_open(struct graph *graph, const struct run *run, struct merged *merged,
               struct error *error)
{
    return open_graph(graph, run, merged, true, error);
}

int graph_open_briefly(struct graph *graph, const struct run *run, struct merged *merged,
                       struct error *error)
{
    return open_graph(graph, run, merged, false, error);
}

void graph_close(struct graph *graph)
{
    if (graph->pages.damaged && may_store(graph->run))
        unlink(run_file(graph->run, RUN_INDEX).text);
    pages_close(&graph->pages);
    array_free(&graph->threads);
    array_free(&graph->ranks);
}
