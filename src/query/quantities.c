#include "query/quantities.h"

#include "analysis/summary/run_shares.h"
#include "util/files.h"
#include "util/text.h"

const struct quantity_facts quantity_facts[QUANTITIES] = {
    [QUANTITY_TIME] = {"time", "Run time", "Time in", UNIT_SECONDS,
                       .parts = PART_REGION | PART_FUNCTION | PART_CALL},
    [QUANTITY_WAITING] = {"waiting", "Waiting per rank", "Waiting in", UNIT_SECONDS,
                          .parts = PART_CALL},
    [QUANTITY_CALLS] = {"calls", "MPI calls", "Calls of", UNIT_COUNT, true,
                        PART_REGION | PART_CALL},
    [QUANTITY_MESSAGES] = {"messages", "Messages", NULL, UNIT_COUNT, true},
    [QUANTITY_BYTES] = {"bytes", "Bytes sent", "Bytes sent by", UNIT_BYTES, true, PART_CALL},
    [QUANTITY_MEMORY] = {"memory", "Peak memory", NULL, UNIT_BYTES},
    [QUANTITY_SELF] = {"self", NULL, "Self time in", UNIT_SECONDS,
                       .parts = PART_REGION | PART_FUNCTION},
};

static bool depends_on_timing(const char *call)
{
    return text_starts_with(call, "MPI_Test") || text_starts_with(call, "MPI_Request_get_status") ||
           text_is_any(call, WORDS("MPI_Iprobe", "MPI_Improbe", "MPI_Waitsome", "MPI_Win_test",
                                   "MPI_Parrived", "MPI_Wtime"));
}

static double of_call(const struct call_summary *call, enum quantity quantity)
{
    if (quantity == QUANTITY_CALLS || quantity == QUANTITY_BYTES)
        return count_as_number(quantity == QUANTITY_CALLS ? call->calls : call->bytes);
    return quantity == QUANTITY_WAITING ? call->wait_s : call->total_s;
}

static double of_run(const struct run_summary *summary, enum quantity quantity)
{
    double figure = NO_NUMBER;
    switch (quantity) {
    case QUANTITY_TIME:
        return summary->run.wall_s;
    case QUANTITY_WAITING:
        return number_if(summary->waits.rows,
                         summary_wait_seconds(summary) / summary_readable_ranks(summary));
    case QUANTITY_CALLS:
    case QUANTITY_BYTES:
        figure = number_if(summary->calls.rows, 0);
        LIST_EACH (call, summary->calls)
            if (quantity == QUANTITY_BYTES || !depends_on_timing(call->name))
                figure += of_call(call, quantity);
        return figure;
    case QUANTITY_MESSAGES:
        figure = number_if(summary->message_sizes.rows, 0);
        LIST_EACH (size, summary->message_sizes)
            figure += count_as_number(size->messages);
        return figure;
    case QUANTITY_MEMORY:
        LIST_EACH (rank, summary->ranks)
            figure = fmax(figure, count_as_number(rank->peak_memory_bytes));
        return figure;
    default:
        return figure;
    }
}

static bool is_part(struct run_part part, enum part_kind kind, struct code_place code)
{
    if (part.kind != kind || !part.name || !text_starts_with(code.function, part.name))
        return false;
    const char next = code.function[strlen(part.name)];
    return (!next || (next == '(' && kind == PART_FUNCTION)) &&
           (!part.file || strcmp(path_base(or_empty(code.file)), path_base(part.file)) == 0);
}

static bool has_measured(const struct run_summary *summary, enum quantity quantity,
                         enum part_kind kind)
{
    if (kind == PART_FUNCTION)
        return summary->functions.count > 0;
    return quantity != QUANTITY_WAITING || summary->waits.rows;
}

double quantity_of(const struct run_summary *summary, enum quantity quantity, struct run_part part,
                   bool *is_found)
{
    *is_found |= !part.kind;
    if (!part.kind)
        return of_run(summary, quantity);
    double sum = number_if(has_measured(summary, quantity, part.kind), 0);
    LIST_EACH (row, summary->regions)
        if (is_part(part, PART_REGION, (struct code_place){row->name})) {
            sum += quantity == QUANTITY_CALLS  ? count_as_number(row->calls)
                   : quantity == QUANTITY_SELF ? row->self_s
                                               : row->total_s;
            *is_found = true;
        }
    LIST_EACH (row, summary->functions)
        if (is_part(part, PART_FUNCTION, row->code)) {
            sum += quantity == QUANTITY_SELF ? row->self_s : row->total_s;
            *is_found = true;
        }
    LIST_EACH (row, summary->calls)
        if (is_part(part, PART_CALL, (struct code_place){row->name})) {
            sum += of_call(row, quantity);
            *is_found = true;
        }
    return quantity_facts[quantity].unit == UNIT_SECONDS ? sum / summary_readable_ranks(summary)
                                                         : sum;
}

static double sampled_seconds(const struct run_summary *summary)
{
    double seconds = 0;
    LIST_EACH (row, summary->functions)
        seconds += row->samples > 0 ? row->self_s : 0;
    return seconds;
}

double sample_seconds(const struct run_summary *summary)
{
    double samples = 0;
    LIST_EACH (row, summary->functions)
        samples += (double)MAX(row->samples, 0);
    return samples > 0 ? sampled_seconds(summary) / samples : 0;
}

/* The time outside MPI is measured, and each sample falls into the function or does not. */
double sampling_variance(const struct run_summary *summary, double time_s)
{
    const double ranks = summary_readable_ranks(summary);
    const double share = fmin(time_s * ranks / sampled_seconds(summary), 1);
    return time_s * (1 - share) * sample_seconds(summary) / ranks;
}
