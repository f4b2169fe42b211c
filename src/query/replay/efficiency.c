#include "query/replay/efficiency.h"

double serialisation_of(const struct pop_factors *factors, const struct replay_result *ideal)
{
    if (ideal->predicted_ns <= 0)
        return NO_NUMBER;
    const double useful_ns = factors->communication * (double)ideal->measured_ns;
    return MIN(useful_ns / (double)ideal->predicted_ns, 1);
}

double transfer_of(const struct replay_result *ideal)
{
    return ideal->measured_ns > 0 ? (double)ideal->predicted_ns / (double)ideal->measured_ns
                                  : NO_NUMBER;
}

static void add_split(struct pop_factors *factors, const struct replay_result *ideal)
{
    factors->serialisation = serialisation_of(factors, ideal);
    factors->transfer = transfer_of(ideal);
}

void split_efficiency(struct run_summary *summary, const struct replay_result *ideal)
{
    add_split(&summary->efficiency.factors, ideal);
    LIST_EACH (row, summary->efficiency.executables)
        add_split(&row->factors, ideal);
}
