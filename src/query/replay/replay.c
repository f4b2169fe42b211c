#include "query/replay/replay.h"

#include "query/replay/playback.h"

struct ending {
    struct script_ending of_script;
    uint64_t role;
};

static int64_t latest_ns(struct exchange *exchange, int64_t ns)
{
    return (int64_t)exchange_max(exchange, (uint64_t)MIN(MAX(ns, 0), MAX_NS));
}

/* A relay ends when the others tell it to, often in a way that is not recorded. So it keeps its
 * distance from their end. Workers and helpers matter only as far as they are waited for. */
static struct replay_result result_of(const struct array *endings, struct pages *shifts,
                                      const struct shares *shares)
{
    struct exchange *exchange = shares->worker->exchange;
    int64_t measured_ns = 0;
    int64_t worked_ns = 0;
    int64_t predicted_ns = 0;
    double local_ns = 0;
    ARRAY_EACH (const struct ending, ending, endings) {
        const struct script_ending *end = &ending->of_script;
        local_ns += (double)end->local_ns;
        if (ending->role == ROLE_TEAM_WORKER || ending->role == ROLE_HELPER || !end->ns)
            continue;
        measured_ns = MAX(measured_ns, end->ns);
        if (ending->role == ROLE_RELAY)
            continue;
        const int64_t shift_ns = pages_number(shifts, end->report);
        worked_ns = MAX(worked_ns, end->ns);
        predicted_ns = MAX(predicted_ns, end->ns + MIN(MAX(shift_ns, -MAX_NS), MAX_NS));
    }
    measured_ns = latest_ns(exchange, measured_ns);
    worked_ns = latest_ns(exchange, worked_ns);
    predicted_ns = latest_ns(exchange, predicted_ns) + measured_ns - worked_ns;
    exchange_add_numbers(exchange, &local_ns, 1);
    const int64_t from_ns = MIN(MAX(shares->part->from_ns, 0), measured_ns);
    return (struct replay_result){measured_ns - from_ns, MAX(predicted_ns - from_ns, 0),
                                  .local_ns = (int64_t)MIN(local_ns, (double)MAX_NS)};
}

struct replay_result replay_run(struct shares *shares, const struct replay_changes *changes)
{
    struct worker *worker = shares->worker;
    const struct array *locations = &shares->trace->locations;
    const uint32_t group = playback_group(worker);
    struct scripts scripts;
    SCOPED(array) endings = ARRAY_OF(struct ending);
    scripts_open(&scripts, worker, worker->exchange->worker % group ? 1 : group * locations->count);
    ARRAY_EACH (const struct analysed_location, location, locations)
        if (location_is_replayed(location) && worker_may_go_on(worker))
            array_push(&endings, &(struct ending){script_write(&scripts, shares, changes, location),
                                                  location->role});
    struct pages shifts;
    playback_run(&scripts, worker, &shifts);
    scripts_close(&scripts);
    const struct replay_result result = result_of(&endings, &shifts, shares);
    if (shares->chosen == INTERVALS_BY_CHANCE)
        extrapolation_turn(changes->extrapolation, &shifts);
    pages_close(&shifts);
    return result;
}
