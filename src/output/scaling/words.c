#include "output/scaling/words.h"

#include "analysis/model/stand_ins.h"
#include "output/common/abbreviation.h"
#include "output/common/figures.h"
#include "output/common/sentences.h"
#include "util/text.h"

#define MAX_NAMED 4
#define MIN_LOSS 0.01       /* To be named. */
#define MIN_LOSS_SHARE 0.04 /* The same, as a share of all that is lost. */
#define MIN_REST_LOSS 0.03  /* Of all that are not. */
#define SAME_TIME 1.12      /* Times within this factor are called equal. */
#define NEW_TIME 20         /* And one that grows by this had hardly been there. */
#define HARDLY 0.15         /* A speed-up that is this power of the ideal one. */
#define SAME_WORK 0.2       /* The same, for the work of a core. */
#define MAX_SPREAD 0.1      /* Of the repeats of one size. */
#define TESTED_REACH 4

struct writer {
    const struct study *study;
    struct arena *arena;
    struct buffer text;
};

#define SAY(...) buffer_format(&writer->text, __VA_ARGS__)

static void end_paragraph(struct writer *writer, text_list *list)
{
    if (writer->text.size)
        LIST_ADD(writer->arena, *list, arena_text(writer->arena, buffer_text(&writer->text)));
    buffer_clear(&writer->text);
}

static bool is_kind(const struct loss *loss, const char *kind)
{
    return strcmp(loss->kind, kind) == 0;
}

const char *part_label(const char *kind, const char *name, struct arena *arena)
{
    if (strcmp(kind, PART_REGION) != 0)
        name = abbreviated(name, WITHOUT_TEMPLATES, &arena->texts);
    if (strcmp(kind, PART_WAIT) != 0)
        return name;
    return pool_format(&arena->texts, "waiting for %s%s",
                       text_starts_with(name, "MPI_") ? "ranks in " : "", name);
}

const char *size_label(const struct study *study, const struct study_size *size,
                       struct arena *arena)
{
    return strcmp(study->unit, "core") == 0
               ? pool_format(&arena->texts, "%jdx%jd", (intmax_t)size->ranks,
                             (intmax_t)size->threads)
               : arena_text(arena, figure_count((double)size->size).text);
}

const char *unit_label(const struct study *study)
{
    return strcmp(study->unit, "core") == 0 ? "ranks x thread" : study->unit;
}

/* What comes before an item of a list. */
static const char *separator(size_t index, size_t count, const char *lead, const char *last)
{
    return !index ? lead : index + 1 < count ? ", " : last;
}

static void say_amount(struct writer *writer, double size)
{
    put_count(&writer->text, (int64_t)size, writer->study->unit);
}

/* Where both vary, the number of cores does not say which run is meant. */
static void say_size(struct writer *writer, const struct study_size *size)
{
    if (strcmp(writer->study->unit, "core") != 0) {
        say_amount(writer, (double)size->size);
        return;
    }
    put_count(&writer->text, size->ranks, "rank");
    SAY(" of %s", size->cores == size->ranks * size->threads ? "" : "up to ");
    put_count(&writer->text, size->threads, "thread");
}

static void say_span(struct writer *writer)
{
    const struct study *study = writer->study;
    if (strcmp(study->unit, "core") == 0)
        say_size(writer, study->sizes.rows);
    else
        SAY("%s", figure_count((double)study->sizes.rows->size).text);
    SAY(" to ");
    say_size(writer, study_largest(study));
}

static void say_trend(struct writer *writer, const struct loss *loss)
{
    const double growth = loss->times_s.rows[loss->times_s.count - 1] / loss->times_s.rows[0];
    const double ideal_growth =
        (double)writer->study->sizes.rows->cores / (double)study_largest(writer->study)->cores;
    if (!(growth > 0 && growth < NEW_TIME))
        return;
    if (growth > SAME_TIME)
        SAY(" takes %.1f times as long and", growth);
    else if (writer->study->is_weak)
        return;
    else if (growth > 1 / SAME_TIME)
        SAY(" does not get faster and");
    else if (growth > pow(ideal_growth, HARDLY))
        SAY(" hardly gets faster and");
    else
        SAY(" gets only %.1f times as fast and", 1 / growth);
}

static void say_points(struct writer *writer, double loss, bool with_unit)
{
    const double points = round(100 * fabs(loss));
    SAY(" %s %.0f%s", loss > 0 ? "costs" : "gains", points,
        !with_unit    ? ""
        : points == 1 ? " point"
                      : " points");
}

static void say_loss(struct writer *writer, const struct loss *loss, bool is_first)
{
    const char *label = part_label(loss->kind, loss->name, writer->arena);
    const bool is_wait = is_kind(loss, PART_WAIT);
    SAY("%s%s%s", is_first ? " " : "; ", is_wait && is_first ? "W" : "",
        label + (is_wait && is_first));
    if (is_kind(loss, PART_CALL) && writer->study->detail.has_waits)
        SAY(", apart from waiting,");
    else if (is_kind(loss, PART_FUNCTION) || is_kind(loss, PART_REGION))
        say_trend(writer, loss);
    say_points(writer, loss->loss, is_first);
}

/* Returns the sum of those that it has named. */
static double say_losses(struct writer *writer, bool of_regions, const char *lead)
{
    const double least =
        fmax(MIN_LOSS, MIN_LOSS_SHARE * (1 - study_largest(writer->study)->efficiency));
    size_t count = 0;
    double named = 0;
    LIST_EACH (loss, writer->study->losses) {
        if (is_kind(loss, PART_REGION) != of_regions || loss->loss < least || count == MAX_NAMED ||
            strcmp(loss->name, NAME_OVERLAP) == 0)
            continue;
        SAY("%s", count ? "" : lead);
        say_loss(writer, loss, !count++);
        named += loss->loss;
    }
    SAY("%s", count ? "." : "");
    return named;
}

/* Returns it, if it is worth naming. */
static double say_largest_gain(struct writer *writer)
{
    const struct loss *best = NULL;
    LIST_EACH (loss, writer->study->losses)
        best = is_kind(loss, PART_REGION) ? best : loss;
    if (!best || best->loss > -MIN_REST_LOSS)
        return 0;
    SAY(" Against that, %s", part_label(best->kind, best->name, writer->arena));
    say_points(writer, best->loss, true);
    SAY(".");
    return best->loss;
}

static void say_efficiency(struct writer *writer)
{
    const double efficiency = study_largest(writer->study)->efficiency;
    const double percent = round(100 * efficiency);
    SAY("From ");
    say_span(writer);
    SAY(", efficiency %s %.*f%%.",
        percent < 100   ? "falls to"
        : percent > 100 ? "rises to"
                        : "stays at",
        percent < 1, 100 * efficiency);
    double named = say_losses(writer, false, "");
    named += say_largest_gain(writer);
    if (fabs(1 - efficiency - named) >= MIN_REST_LOSS) {
        SAY(" The sum of the smaller parts");
        say_points(writer, 1 - efficiency - named, true);
        SAY(".");
    }
}

static void say_fastest(struct writer *writer)
{
    const struct study *study = writer->study;
    const struct study_size *fastest = study->sizes.rows;
    LIST_EACH (size, study->sizes)
        fastest = size->time_s < fastest->time_s ? size : fastest;
    if (study->is_weak || fastest->max_s >= study_largest(study)->min_s)
        return;
    SAY("Of these runs, the fastest is that on ");
    say_size(writer, fastest);
    SAY(".");
}

static void warn_of_cores(struct writer *writer)
{
    const struct study *study = writer->study;
    size_t count = 0;
    size_t said = 0;
    LIST_EACH (size, study->sizes)
        count += size->is_short_of_cores;
    LIST_EACH (size, study->sizes)
        if (size->is_short_of_cores)
            SAY("%s%s", separator(said++, count, "The job was short of cores on ", " and "),
                size_label(study, size, writer->arena));
    if (count)
        SAY(" %s%s. Such times show the limit of the machine, and not how the program scales.",
            unit_label(study),
            count > 1 || study->sizes.rows->size > 1 || !study->sizes.rows->is_short_of_cores ? "s"
                                                                                              : "");
}

static void warn_of_noise(struct writer *writer)
{
    const struct study_size *worst = writer->study->sizes.rows;
    LIST_EACH (size, writer->study->sizes)
        worst = size->max_s / size->min_s > worst->max_s / worst->min_s ? size : worst;
    const double spread = (worst->max_s - worst->min_s) / worst->time_s;
    if (spread <= MAX_SPREAD)
        return;
    SAY("The repeats on ");
    say_size(writer, worst);
    SAY(" differ by %.0f%% of their time, so smaller differences may be noise.", 100 * spread);
}

/* Whether the work of a core is as the other kind of scaling would have it. */
static void warn_of_kind(struct writer *writer)
{
    const struct study *study = writer->study;
    const struct study_size *largest = study_largest(study);
    const double growth = (double)largest->cores / (double)study->sizes.rows->cores;
    const double under_other = largest->computation * (study->is_weak ? 1 / growth : growth);
    if (growth < 2 || !(fabs(log(under_other)) < SAME_WORK * log(growth)))
        return;
    SAY("%s", study->is_weak ? "Each core has less to do in the larger runs. If all solve the same "
                               "problem, leave out --weak."
                             : "Each core has about as much to do at all sizes. If the problem "
                               "grows with the cores, give --weak.");
}

static void add_warnings(struct writer *writer, text_list *list)
{
    const struct study *study = writer->study;
    warn_of_cores(writer);
    end_paragraph(writer, list);
    warn_of_kind(writer);
    end_paragraph(writer, list);
    warn_of_noise(writer);
    end_paragraph(writer, list);
    if (!study->detail.has_functions)
        SAY("Some runs have no samples, so all functions count as " NAME_UNSAMPLED ".");
    end_paragraph(writer, list);
    if (!study->detail.has_waits)
        SAY("Some runs lack the causes of their waits, which take a trace of the whole run. So "
            "waiting counts as time in the calls.");
    else if (study->has_estimates)
        SAY("The waits of some runs are estimates, from slices of their traces.");
    end_paragraph(writer, list);
    if (study->has_pauses)
        SAY("The times leave out the pauses.");
    end_paragraph(writer, list);
}

static void say_prediction(struct writer *writer)
{
    const struct study *study = writer->study;
    const struct prediction *prediction = &study->forecast.prediction;
    const struct model *largest = study->forecast.models.rows;
    SAY("On ");
    say_amount(writer, prediction->size);
    SAY(", a run would take about %s, and likely from %s to %s. That is an efficiency of %.0f%%",
        figure_duration(prediction->time_s).text, figure_duration(prediction->low_s).text,
        figure_duration(prediction->high_s).text,
        100 * study_ideal_s(study, prediction->size) / prediction->time_s);
    bool is_sum_of_parts = true;
    LIST_EACH (model, study->forecast.models)
        is_sum_of_parts &= strcmp(model->kind, KIND_WHOLE) != 0;
    if (is_sum_of_parts && largest && study->forecast.models.count > 1 &&
        strcmp(largest->kind, KIND_REST) != 0)
        SAY(", and %s would take %.0f%% of the time",
            part_label(largest->kind, largest->name, writer->arena),
            100 * largest->predicted_s / prediction->time_s);
    SAY(". ");
    if (prediction->size > TESTED_REACH * (double)study_largest(study)->size)
        SAY("At over %d times the largest size, a cost that is still too small to see may have "
            "taken over. ",
            TESTED_REACH);
}

static void say_limits(struct writer *writer)
{
    const struct study *study = writer->study;
    const struct forecast *forecast = &study->forecast;
    if (!is_known(forecast->stops_paying_at)) {
        SAY("By the models, more %ss still pay at %d times the largest size.", study->unit,
            MAX_REACH);
        return;
    }
    SAY("Beyond %s", forecast->stops_paying_at > (double)study->sizes.rows->size ? "about " : "");
    say_amount(writer, forecast->stops_paying_at);
    SAY(", more %ss stop paying: twice as many would save under %.0f%% of the time%s.", study->unit,
        100 * MIN_DOUBLING_GAIN, study->is_weak ? " for each unit of work" : "");
    if (forecast->fastest_at > forecast->stops_paying_at) {
        SAY(" A run would be fastest on about ");
        say_amount(writer, forecast->fastest_at);
        SAY(".");
    }
}

static void say_check(struct writer *writer)
{
    const struct forecast *forecast = &writer->study->forecast;
    SAY("Fitted without one size at a time, the models miss that size by at most %s%%.",
        figure_percent(forecast->check.miss).text);
    const size_t failed = forecast->failed.count;
    for (size_t i = 0; i < MIN(failed, MAX_NAMED); i++) {
        const struct series *part = &forecast->failed.rows[i];
        SAY("%s", separator(i, MIN(failed, MAX_NAMED), " This check leaves no model for ", " or "));
        if (i + 1 == MAX_NAMED && failed > MAX_NAMED)
            SAY("%zu more parts", failed - i);
        else
            SAY("%s", part_label(part->kind, part->name, writer->arena));
    }
    SAY("%s", forecast->failed.count ? "." : "");
    LIST_EACH (model, forecast->models)
        if (strcmp(model->kind, KIND_WHOLE) == 0)
            SAY(" The figures above rest on the model of the whole run.");
}

static void add_forecast(struct writer *writer, text_list *list)
{
    const struct study *study = writer->study;
    const struct forecast *forecast = &study->forecast;
    const char *lack = study->wanted_size ? "prediction" : "model";
    if (study->obstacle == OBSTACLE_FEW_SIZES) {
        SAY("There is no %s, since that takes runs at %d sizes, and these have %zu.", lack,
            MIN_MODELLED_SIZES, study->sizes.count);
    } else if (study->obstacle == OBSTACLE_EQUAL_CORES) {
        SAY("There is no %s, since some runs divide the same cores in different ways. Give one "
            "way for each number of cores.",
            lack);
    } else if (!forecast->has_passed) {
        SAY("There is no %s of the run's time, since no model passes the check. Fitted without the "
            "runs on ",
            lack);
        say_amount(writer, forecast->check.size);
        SAY(", the best one misses their time by %.0f%%. Repeats and more sizes help against "
            "noise. If the program behaves differently from some size on, leave out those below.",
            100 * forecast->check.miss);
    } else {
        if (study->wanted_size)
            say_prediction(writer);
        say_limits(writer);
        end_paragraph(writer, list);
        say_check(writer);
    }
    end_paragraph(writer, list);
}

struct study_words study_words(const struct study *study, struct arena *arena)
{
    struct writer *writer = &(struct writer){study, arena};
    struct study_words words;
    int64_t runs = 0;
    LIST_EACH (size, study->sizes)
        runs += size->repeats;
    SAY("%s scaling of %s, from ", study->is_weak ? "Weak" : "Strong", study->program);
    put_count(&writer->text, runs, "run");
    SAY(" at %zu sizes", study->sizes.count);
    words.title = arena_text(arena, buffer_text(&writer->text));
    buffer_clear(&writer->text);

    LIST_OPEN(words.warnings);
    LIST_OPEN(words.answer);
    LIST_OPEN(words.forecast);
    add_warnings(writer, &words.warnings);
    say_efficiency(writer);
    end_paragraph(writer, &words.answer);
    say_losses(writer, true, "By region,");
    end_paragraph(writer, &words.answer);
    say_fastest(writer);
    end_paragraph(writer, &words.answer);
    add_forecast(writer, &words.forecast);
    buffer_free(&writer->text);
    return words;
}
