#include "support/cluster.h"

#include <math.h>
#include <stdlib.h>

#include "support/testing.h"

#define EPOCH_NS (INT64_C(1700000000) * NS_PER_S)

static uint64_t ticks_at(const struct cluster *cluster, uint32_t node, double at_s)
{
    const struct node_clock *clock = &cluster->clocks[node];
    double own_s = clock->boot_s + at_s * (1 + clock->drift);
    for (const struct wave *wave = clock->waves; wave < clock->waves + 3; wave++)
        own_s += wave->amplitude * wave->period_s / (2 * M_PI) *
                 (sin(2 * M_PI * at_s / wave->period_s + wave->phase) - sin(wave->phase));
    return (uint64_t)llround(own_s * clock->hertz);
}

static struct anchor read_clocks(const void *context, uint64_t ticks)
{
    const struct node_clock *clock = context;
    int64_t monotonic_ns = llround((double)ticks / clock->hertz * 1e9);
    int64_t offset_ns = llround((clock->time_of_day_s - clock->boot_s) * 1e9);
    return (struct anchor){ticks, monotonic_ns, EPOCH_NS + offset_ns + monotonic_ns};
}

/* Neighbours are far apart, and nodes 0 and 1 are the extremes: 0.5, -0.5, 0.25, -0.25 and on. */
static double spread(uint32_t node)
{
    const uint32_t pair = node / 2;
    return (node % 2 ? -0.5 : 0.5) / (pair + 1);
}

struct cluster *cluster_create(uint32_t nodes, struct faults faults)
{
    static const struct wave shapes[] = {{0.6, 20000}, {0.3, 3000}, {0.1, 300}};
    struct cluster *cluster = calloc(1, sizeof *cluster);
    *cluster = (struct cluster){built_create(nodes), nodes, faults.seed};
    uint64_t *random = &cluster->random;
    for (uint32_t node = 0; node < nodes; node++) {
        struct node_clock *clock = &cluster->clocks[node];
        clock->boot_s = 1000 * (double)(1 + (node * 3 + 2) % 8);
        clock->hertz = random_between(random, 1e9, 3e9);
        clock->drift = faults.drift * spread(node);
        clock->time_of_day_s = faults.time_of_day_s * spread(node);
        for (size_t i = 0; i < COUNT_OF(shapes); i++) {
            clock->waves[i].amplitude = faults.wander * shapes[i].amplitude;
            clock->waves[i].period_s = shapes[i].period_s * random_between(random, 0.7, 1.4);
            clock->waves[i].phase = random_between(random, 0, 2 * M_PI);
        }
        struct built_rank *rank = &cluster->built->ranks[node];
        rank->read_clocks = read_clocks;
        rank->clock = clock;
        rank->process.clock_domain = 100 + node;
        rank->process.origin_ticks = ticks_at(cluster, node, -0.5);
        rank->process.start_ticks = ticks_at(cluster, node, 0);
    }
    return cluster;
}

void cluster_destroy(struct cluster *cluster)
{
    built_destroy(cluster->built);
    free(cluster);
}

void cluster_synchronise(struct cluster *cluster, double at_s)
{
    cluster_synchronise_slowly(cluster, at_s, 0);
}

void cluster_synchronise_slowly(struct cluster *cluster, double at_s, double late_s)
{
    for (uint32_t node = 1; node < cluster->nodes; node++) {
        uint32_t parent = node - (UINT32_C(1) << (31 - __builtin_clz(node)));
        double there_s = SYNC_LATENCY_S * random_between(&cluster->random, 0.8, 1.2);
        uint64_t sent = ticks_at(cluster, node, at_s);
        uint64_t round_trip = ticks_at(cluster, node, at_s + 2 * SYNC_LATENCY_S + late_s) - sent;
        put_record(&cluster->built->ranks[node], &sync_layout,
                   &(struct sync_record){100 + parent, sent + round_trip / 2,
                                         ticks_at(cluster, parent, at_s + there_s), round_trip});
    }
}

static void put_call(struct cluster *cluster, uint32_t node, struct signature signature,
                     double enter_s, double exit_s)
{
    put_event(main_thread(cluster->built, node), signature, ticks_at(cluster, node, enter_s),
              ticks_at(cluster, node, exit_s));
}

static double latency_s(struct cluster *cluster)
{
    return random_between(&cluster->random, 20e-6, 60e-6);
}

void cluster_send(struct cluster *cluster, uint32_t from, uint32_t to, double at_s, double late_s)
{
    double exit_s = at_s + latency_s(cluster) + late_s;
    put_call(cluster, from, call_of(CALL_SEND, (int32_t)to, 0, 8), at_s, at_s + 2e-6);
    put_call(cluster, to, call_of(CALL_RECV, (int32_t)from, 0, 8), exit_s - 10e-6, exit_s);
}

void cluster_allreduce(struct cluster *cluster, double at_s, double skew_s)
{
    const uint64_t last = random_below(&cluster->random, cluster->nodes);
    for (uint32_t node = 0; node < cluster->nodes; node++) {
        double early_s = node == last ? 0 : random_between(&cluster->random, 0, skew_s);
        put_call(cluster, node, call_of(CALL_ALLREDUCE, PEER_NONE, TAG_NONE, 8), at_s - early_s,
                 at_s + latency_s(cluster));
    }
}

void cluster_stop(struct cluster *cluster, double at_s, bool finalize)
{
    for (uint32_t node = 0; node < cluster->nodes; node++)
        put_call(cluster, node, call_of(CALL_TEST, PEER_NONE, TAG_NONE, 0), at_s, at_s);
    if (finalize)
        built_finalize(cluster->built, 0);
    else
        built_kill(cluster->built);
}

int64_t cluster_error_ns(const struct cluster *cluster, const struct timeline *timeline,
                         double end_s)
{
    enum {
        STEPS = 30011
    };
    int64_t worst_ns = 0;
    for (int step = 0; step <= STEPS; step++) {
        int64_t min_ns = INT64_MAX;
        int64_t max_ns = INT64_MIN;
        for (uint32_t node = 0; node < cluster->nodes; node++) {
            int64_t ns = timeline_ns(timeline, node, ticks_at(cluster, node, end_s * step / STEPS));
            min_ns = MIN(min_ns, ns);
            max_ns = MAX(max_ns, ns);
        }
        worst_ns = MAX(worst_ns, max_ns - min_ns);
    }
    return worst_ns;
}
