#include "output/scaling/tables.h"

#include "output/common/figures.h"
#include "output/scaling/words.h"

#define MAX_LOSS_ROWS 12
#define MIN_SHOWN_LOSS 0.002
#define MIN_SHOWN_S 1e-7

static void percent_cell(struct grid *grid, double share)
{
    grid_cell(grid, "%s", is_known(share) ? figure_percent(share).text : "-");
}

/* What a run's parts leave of it may be slightly negative. */
static void seconds_cell(struct grid *grid, double seconds)
{
    seconds = fabs(seconds) < MIN_SHOWN_S ? 0 : seconds;
    grid_cell(grid, "%s%s", seconds < 0 ? "-" : "", figure_seconds(fabs(seconds)).text);
}

static void size_cells(struct grid *grid, const struct study *study, const struct study_size *size)
{
    grid_cell(grid, "%s", size ? figure_count((double)size->ranks).text : "Ranks");
    if (study->detail.has_threads)
        grid_cell(grid, "%s", size ? figure_count((double)size->threads).text : "Threads");
}

static bool table_of_sizes(struct grid *grid, const struct study *study, struct arena *arena)
{
    (void)arena;
    bool has_repeats = false;
    LIST_EACH (size, study->sizes)
        has_repeats |= size->repeats > 1;
    grid_open(grid, 4U + study->detail.has_threads + 2U * has_repeats, 0);
    size_cells(grid, study, NULL);
    grid_cells(grid, has_repeats ? "Runs|Range (s)|Time (s)" : "Time (s)");
    grid_cells(grid, study->is_weak ? "Scaled speed-up|Efficiency %" : "Speed-up|Efficiency %");
    LIST_EACH (size, study->sizes) {
        size_cells(grid, study, size);
        if (has_repeats) {
            grid_cell(grid, "%s", figure_count((double)size->repeats).text);
            grid_cell(grid, "%s",
                      size->repeats > 1 ? figure_range(size->min_s, size->max_s).text : "");
        }
        seconds_cell(grid, size->time_s);
        grid_cell(grid, "%.2f", size->speedup);
        percent_cell(grid, size->efficiency);
    }
    return true;
}

#define OF(member) offsetof(struct study_size, member)

static const struct factor {
    const char *title;
    size_t offset;
    bool is_of_threads;
} factors[] = {
    {"Global", OF(global)},
    {"  Computation scalability", OF(computation)},
    {"  Parallel", OF(factors.parallel)},
    {"    Load balance", OF(factors.load_balance)},
    {"    Communication", OF(factors.communication)},
    {"      Serialisation", OF(factors.serialisation)},
    {"      Transfer", OF(factors.transfer)},
    {"    Threads", OF(factors.threads), true},
    {"      Serial code", OF(factors.thread_serial), true},
    {"      Balance", OF(factors.thread_balance), true},
    {"      Synchronisation", OF(factors.thread_synchronisation), true},
};

static double factor_of(const struct factor *factor, const struct study_size *size)
{
    return *(const double *)((const char *)size + factor->offset);
}

/* Of many sizes, an even choice that has the first and the last. */
#define MAX_FACTOR_COLUMNS 9

static bool table_of_factors(struct grid *grid, const struct study *study, struct arena *arena)
{
    const size_t count = MIN(study->sizes.count, MAX_FACTOR_COLUMNS);
    const struct study_size *shown[MAX_FACTOR_COLUMNS];
    grid_open(grid, 1 + count, 1);
    grid_cell(grid, "POP factors (%%), by %ss", unit_label(study));
    for (size_t i = 0; i < count; i++) {
        shown[i] = &study->sizes.rows[i * (study->sizes.count - 1) / MAX(count - 1, 1)];
        grid_cell(grid, "%s", size_label(study, shown[i], arena));
    }
    for (const struct factor *factor = factors; factor < factors + COUNT_OF(factors); factor++) {
        bool is_any_known = false;
        LIST_EACH (size, study->sizes)
            is_any_known |= is_known(factor_of(factor, size));
        if (!is_any_known || (factor->is_of_threads && !study->detail.has_threads))
            continue;
        grid_cell(grid, "%s", factor->title);
        for (size_t i = 0; i < count; i++)
            percent_cell(grid, factor_of(factor, shown[i]));
    }
    if (grid->cells.count > grid->columns)
        return true;
    grid_free(grid);
    return false;
}

struct loss_row {
    double first_s, last_s, loss;
};

static void loss_cells(struct grid *grid, const char *label, const char *kind, struct loss_row row)
{
    grid_cell(grid, "%s", label);
    grid_cell(grid, "%s", kind);
    seconds_cell(grid, row.first_s);
    seconds_cell(grid, row.last_s);
    percent_cell(grid, fabs(row.loss) < MIN_SHOWN_LOSS / 4 ? 0 : row.loss);
}

static bool is_listed(const struct loss *loss, bool of_regions)
{
    return (strcmp(loss->kind, PART_REGION) == 0) == of_regions &&
           strcmp(loss->name, NAME_OVERLAP) != 0;
}

static double size_of_number(const void *number)
{
    return *(const double *)number;
}

/* The largest gains are shown as the largest losses are. */
static bool add_losses(struct grid *grid, const struct study *study, bool of_regions,
                       struct arena *arena)
{
    const struct study_size *base = study->sizes.rows;
    const struct study_size *largest = study_largest(study);
    LIST_OF(double) amounts = {0};
    LIST_EACH (loss, study->losses)
        if (is_listed(loss, of_regions) && fabs(loss->loss) >= MIN_SHOWN_LOSS)
            LIST_ADD(arena, amounts, fabs(loss->loss));
    if (!amounts.count)
        return false;
    LIST_SORT(arena, amounts, size_of_number);
    const double least = amounts.rows[MIN(amounts.count, MAX_LOSS_ROWS) - 1];

    grid_open(grid, 5, 2);
    grid_cell(grid, "%s", of_regions ? "Loss by region" : "Loss, with the mean time per core");
    grid_cell(grid, "%s", of_regions ? "" : "Kind");
    grid_cell(grid, "On %s (s)", size_label(study, base, arena));
    grid_cell(grid, "On %s (s)", size_label(study, largest, arena));
    grid_cell(grid, "Points");
    const struct loss_row all = {base->time_s, largest->time_s, 1 - largest->efficiency};
    struct loss_row left = all;
    LIST_EACH (loss, study->losses) {
        if (!is_listed(loss, of_regions) || fabs(loss->loss) < least)
            continue;
        const struct loss_row row = {loss->times_s.rows[0],
                                     loss->times_s.rows[loss->times_s.count - 1], loss->loss};
        loss_cells(grid, part_label(loss->kind, loss->name, arena), of_regions ? "" : loss->kind,
                   row);
        left = (struct loss_row){left.first_s - row.first_s, left.last_s - row.last_s,
                                 left.loss - row.loss};
    }
    if (fmax(fabs(left.first_s) / all.first_s, fabs(left.last_s) / all.last_s) >=
        MIN_SHOWN_LOSS / 4)
        loss_cells(grid, "All else", "", left);
    loss_cells(grid, "Sum", "", all);
    return true;
}

static bool table_of_losses(struct grid *grid, const struct study *study, struct arena *arena)
{
    return add_losses(grid, study, false, arena);
}

static bool table_of_regions(struct grid *grid, const struct study *study, struct arena *arena)
{
    return add_losses(grid, study, true, arena);
}

static bool table_of_models(struct grid *grid, const struct study *study, struct arena *arena)
{
    if (!study->forecast.models.count)
        return false;
    grid_open(grid, study->wanted_size ? 4 : 3, 2);
    grid_cell(grid, "Model");
    grid_cell(grid, "Seconds on n %ss", study->unit);
    grid_cell(grid, "Miss %%");
    if (study->wanted_size)
        grid_cell(grid, "On %s (s)", figure_count((double)study->wanted_size).text);
    LIST_EACH (model, study->forecast.models) {
        grid_cell(grid, "%s", part_label(model->kind, model->name, arena));
        grid_cell(grid, "%s", model->formula);
        percent_cell(grid, model->miss);
        if (study->wanted_size)
            seconds_cell(grid, model->predicted_s);
    }
    return true;
}

study_table *const study_tables[] = {table_of_sizes,   table_of_factors, table_of_losses,
                                     table_of_regions, table_of_models,  NULL};
