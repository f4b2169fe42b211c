#include "output/fields/json.h"
#include "output/scaling/scaling.h"
#include "output/scaling/words.h"

struct predicted_run {
    bool known;
    int64_t size, ranks, threads;
    double time_s, low_s, high_s, speedup, efficiency;
};

struct answer {
    struct study study;
    const char *scaling;
    text_list sentences, warnings;
    double miss;
    int64_t stops_paying_at, fastest_at;
    struct predicted_run prediction;
};

/* clang-format off */
#define ROW struct study_size
#define FACTOR(key) KEYED(#key, factors.key)
static const struct field size_fields[] = {
    FIELD(ranks), FIELD(threads), FIELD(time_s), FIELD(speedup), FIELD(efficiency), FIELD(cores),
    FIELD(repeats), FIELD(min_s), FIELD(max_s), FIELD(global),
    KEYED("computation_scalability", computation), FACTOR(parallel), FACTOR(mpi),
    FACTOR(load_balance), FACTOR(communication), FACTOR(serialisation), FACTOR(transfer),
    KEYED("thread_efficiency", factors.threads), FACTOR(thread_serial), FACTOR(thread_balance),
    FACTOR(thread_synchronisation), KEYED("short_of_cores", is_short_of_cores),
    LIST(paths, text_list_fields),
    {0}};

static const struct field time_fields[] = {{"time_s", 0, FIELD_NUMBER, .is_whole_row = true}, {0}};

#undef ROW
#define ROW struct loss
static const struct field loss_fields[] = {
    NAME(name), NAME(kind), FIELD(loss), LIST(times_s, time_fields), {0}};

#undef ROW
#define ROW struct model
static const struct field model_fields[] = {
    NAME(name), NAME(kind), NAME(formula), FIELD(miss), FIELD(predicted_s), {0}};

#undef ROW
#define ROW struct series
static const struct field series_fields[] = {NAME(name), NAME(kind), {0}};

#undef ROW
#define ROW struct predicted_run
static const struct field prediction_fields[] = {
    FIELD(size), FIELD(ranks), FIELD(threads), FIELD(time_s), FIELD(low_s), FIELD(high_s),
    FIELD(speedup), FIELD(efficiency),
    {0}};

#undef ROW
#define ROW struct answer
#define KEYED_LIST(key, member, table) \
    TYPED(key, FIELD_LIST, member, .fields = (table), .row_size = sizeof *MEMBER(member).rows)
static const struct field answer_fields[] = {
    KEYED("program", study.program), NAME(scaling), KEYED("unit", study.unit),
    LIST(sentences, text_list_fields), LIST(warnings, text_list_fields),
    KEYED_LIST("runs", study.sizes, size_fields),
    KEYED_LIST("losses", study.losses, loss_fields),
    KEYED_LIST("models", study.forecast.models, model_fields),
    KEYED_LIST("unmodelled", study.forecast.failed, series_fields),
    FIELD(miss), FIELD(stops_paying_at), FIELD(fastest_at), OBJECT(prediction, prediction_fields),
    {0}};
/* clang-format on */

static struct predicted_run predicted_run_of(const struct study *study)
{
    const struct prediction *prediction = &study->forecast.prediction;
    const struct study_size *base = study->sizes.rows;
    const int64_t size = study->wanted_size;
    const bool of_ranks = strcmp(study->unit, "rank") == 0;
    const bool of_threads = strcmp(study->unit, "thread") == 0;
    if (!size || !study->forecast.has_passed)
        return (struct predicted_run){0};
    const double efficiency = study_ideal_s(study, (double)size) / prediction->time_s;
    return (struct predicted_run){true,
                                  size,
                                  of_ranks ? size : count_if(of_threads, (uint64_t)base->ranks),
                                  of_threads ? size : count_if(of_ranks, (uint64_t)base->threads),
                                  prediction->time_s,
                                  prediction->low_s,
                                  prediction->high_s,
                                  efficiency * (double)size / (double)base->size,
                                  efficiency};
}

static int64_t whole_size(const struct forecast *forecast, double size)
{
    return count_if(forecast->has_passed && is_known(size), (uint64_t)or_zero(size));
}

void scaling_as_json(const struct study *study, struct buffer *out)
{
    struct arena arena = {0};
    const struct forecast *forecast = &study->forecast;
    const struct study_words words = study_words(study, &arena);
    struct answer answer = {*study,
                            study->is_weak ? "weak" : "strong",
                            words.answer,
                            words.warnings,
                            number_if(!study->obstacle, forecast->check.miss),
                            whole_size(forecast, forecast->stops_paying_at),
                            whole_size(forecast, forecast->fastest_at),
                            predicted_run_of(study)};
    LIST_EACH (text, words.forecast)
        LIST_ADD(&arena, answer.sentences, *text);
    if (!forecast->models.rows)
        LIST_OPEN(answer.study.forecast.models);
    if (!forecast->failed.rows)
        LIST_OPEN(answer.study.forecast.failed);
    json_write(answer_fields, &answer, JSON_INDENTED, out);
    arena_free(&arena);
}
