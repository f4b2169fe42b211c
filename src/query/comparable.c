#include "query/comparable.h"

#include "analysis/profile/crowding.h"
#include "util/files.h"
#include "util/hash.h"
#include "util/table.h"
#include "util/text.h"

#define MAX_NO_CORE_SHARE 0.05

#define MIN_FUNCTION_SHARE 0.01 /* Of the run. Samples find a smaller function only by luck. */
#define MIN_RENAMED_LIKENESS 0.6
#define MAX_NAMESAKE_LIKENESS 0.1
#define MIN_NAMESAKE_TRAITS 2

/* What shows of the code in a program's own executable or scripts. Shared libraries say nothing,
 * since the programs of one package have them in common. */
enum trait_kind {
    TRAIT_NAME,      /* A function, a region, or a call from a function. */
    TRAIT_FILE,      /* Only a build with debug information has these. */
    TRAIT_MAIN_CALL, /* Small programs have many of these in common. */
    TRAIT_BARE_CALL, /* From stripped code. */
    TRAIT_PROGRAM,
    TRAIT_STEM, /* "lmp" of "lmp_mpi" */
    TRAIT_KINDS
};

struct trait {
    uint64_t key;
    enum trait_kind kind;
    bool is_in[2];
};

struct traits {
    struct table table;
    bool has_sites;
    int side;
};

struct overlap {
    double counts[2], shared;
};

static void add_trait(struct traits *traits, enum trait_kind kind, const char *name,
                      const char *place)
{
    struct trait *trait =
        table_get(&traits->table, &(uint64_t){hash_text(hash_text(kind, name), place)});
    if (trait) {
        trait->kind = kind;
        trait->is_in[traits->side] = true;
    }
}

static void add_program(struct traits *traits, const char *program)
{
    const int stem = (int)strcspn(program + (*program != '\0'), "-_.0123456789") + 1;
    add_trait(traits, TRAIT_PROGRAM, program, "");
    add_trait(traits, TRAIT_STEM, path_format("%.*s", stem, program).text, "");
}

/* A script's frames have the module "python", and the interpreter's own one such as "python3". */
static bool is_own_module(const char *module)
{
    return module && !strstr(module, ".so") &&
           (!text_starts_with(module, "python") || strcmp(module, "python") == 0);
}

static bool has_ending(const char *file, const char *const *endings)
{
    const char *ending = strrchr(or_empty(file), '.');
    return ending && text_is_any(ending, endings);
}

/* `call` is "" for a function that samples have found. */
static void add_code(struct traits *traits, struct code_place code, const char *call,
                     const char *program)
{
    const char *file = path_base(or_empty(code.file));
    if (*file && strcmp(file, program) != 0 && strchr(file, '.') &&
        !has_ending(file, WORDS(".h", ".hh", ".hpp", ".H", ".tcc")))
        add_trait(traits, TRAIT_FILE, file, "");
    if (!code.function || strstr(code.function, "+0x")) {
        if (*call)
            add_trait(traits, TRAIT_BARE_CALL, call, "");
    } else if (!text_is_any(code.function, WORDS("main", "MAIN__", "_start", "<module>"))) {
        add_trait(traits, TRAIT_NAME, code.function, call);
    } else if (*call && !text_is_any(call, WORDS("MPI_Comm_rank", "MPI_Comm_size"))) {
        add_trait(traits, TRAIT_MAIN_CALL, call, "");
    }
}

static void add_traits(struct traits *traits, const struct run_summary *summary)
{
    const char *program = summary->run.program;
    add_program(traits, program);
    LIST_EACH (rank, summary->ranks)
        if (rank->program && strcmp(rank->program, program) != 0)
            add_program(traits, rank->program);
    LIST_EACH (region, summary->regions)
        add_trait(traits, TRAIT_NAME, region->name, "");
    LIST_EACH (function, summary->functions)
        if (!function->library && is_own_module(function->module) &&
            function->total_s >=
                MIN_FUNCTION_SHARE * summary->run.wall_s * (double)summary->run.ranks)
            add_code(traits, function->code, "", program);
    if (!traits->has_sites)
        return;
    LIST_EACH (row, summary->sites)
        if (is_own_module(row->module))
            add_code(traits, row->site.code, row->site.call, program);
        else if (has_ending(row->site.called_from.file, WORDS(".py")))
            add_code(traits, row->site.called_from, row->site.call, program);
}

static struct overlap joined(struct overlap a, struct overlap b)
{
    return (struct overlap){{a.counts[0] + b.counts[0], a.counts[1] + b.counts[1]},
                            a.shared + b.shared};
}

static double fewer(struct overlap overlap)
{
    return MIN(overlap.counts[0], overlap.counts[1]);
}

/* Dice's coefficient: 1 for equal sets, and 0 for those that share nothing or are empty. */
static double likeness(struct overlap overlap)
{
    return overlap.shared > 0 ? 2 * overlap.shared / (overlap.counts[0] + overlap.counts[1]) : 0;
}

static bool traits_differ(const struct run_summary *one, const struct run_summary *other,
                          bool has_sites)
{
    struct traits traits = {TABLE_OF(struct trait, 1), has_sites};
    add_traits(&traits, one);
    traits.side = 1;
    add_traits(&traits, other);
    struct overlap of[TRAIT_KINDS] = {0};
    TABLE_EACH (const struct trait, trait, &traits.table)
        of[trait->kind] =
            joined(of[trait->kind], (struct overlap){{trait->is_in[0], trait->is_in[1]},
                                                     trait->is_in[0] && trait->is_in[1]});
    table_free(&traits.table);

    const struct overlap telling =
        fewer(of[TRAIT_FILE]) > 0 ? joined(of[TRAIT_NAME], of[TRAIT_FILE]) : of[TRAIT_NAME];
    if (of[TRAIT_PROGRAM].shared >= fewer(of[TRAIT_PROGRAM])) /* Such as two called a.out. */
        return fewer(telling) >= MIN_NAMESAKE_TRAITS &&
               telling.shared < MAX_NAMESAKE_LIKENESS * fewer(telling);
    const struct overlap named = joined(telling, of[TRAIT_MAIN_CALL]);
    if (fewer(named) > 0 && fewer(of[TRAIT_BARE_CALL]) == 0)
        return likeness(named) < MIN_RENAMED_LIKENESS;
    return likeness(of[TRAIT_STEM]) < 1 && likeness(of[TRAIT_BARE_CALL]) < 1;
}

/* A lone rank, or a build without MPI, passes most call sites by. */
bool programs_differ(const struct run_summary *one, const struct run_summary *other)
{
    const bool one_is_serial = (one->run.ranks == 1) != (other->run.ranks == 1);
    return traits_differ(one, other, true) && (!one_is_serial || traits_differ(one, other, false));
}

/* The findings know of the time without a core inside MPI too, but only a run with events has them
 * all. */
double summary_no_core_share(const struct run_summary *summary)
{
    double lost_s = NO_NUMBER;
    LIST_EACH (rank, summary->ranks)
        lost_s = fmax(lost_s, rank->queued_s / (double)MAX(rank->workers, 1));
    LIST_EACH (finding, summary->findings)
        if (text_is_any(or_empty(finding->kind), WORDS("machine", "oversubscription")))
            lost_s = fmax(lost_s, finding->saving_s);
    return number_if(is_known(lost_s) && summary->run.wall_s > 0,
                     fmin(lost_s / summary->run.wall_s, 1));
}

bool summary_is_short_of_cores(const struct run_summary *summary)
{
    const double share = summary_no_core_share(summary);
    if (is_known(share))
        return share > MAX_NO_CORE_SHARE;
    SCOPED(array) rows = ARRAY_OF(struct rank_row);
    LIST_EACH (rank, summary->ranks)
        array_push(&rows, &(struct rank_row){.rank = (uint64_t)rank->rank,
                                             .readable = rank->host != NULL,
                                             .host = rank->host,
                                             .cores = rank->cores});
    SCOPED(array) sharing = ranks_sharing_cores(&rows);
    return sharing.count > 0;
}
