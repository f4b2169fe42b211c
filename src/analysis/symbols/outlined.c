#include "analysis/symbols/outlined.h"

#include <ctype.h>

#include "util/text.h"

#define GCC_MARK "._omp_"

/* A symbol is the prefix, the holder's symbol, perhaps a line, the mark, and anything. */
static const struct form {
    const char *prefix, *mark;
    bool has_line; /* An underscore and digits. */
} forms[] = {
    {"", GCC_MARK},         /* solve._omp_fn.3, solve._omp_cpyfn.1 */
    {"", ".omp_"},          /* clang: .omp_outlined..2, .omp_task_entry., solve.omp_outlined */
    {"", ".omp."},          /* .omp.reduction.reduction_func */
    {"", ".DIR.OMP."},      /* icx and ifx */
    {"L_", "__par_", true}, /* icc and ifort: L_solve__12__par_region0_2_0 */
    {"L_", "__task", true}, /* L_solve__14__task0_2_1 */
    {"__nv_", "_F1L"},      /* NVIDIA: __nv_solve__F1L12_1 */
    {"", "$ck_L"},          /* Cray Fortran: solve_$ck_L12_1 */
    {"", "__cray$mt$"},     /* Cray C */
    {"", "$$OL$$"},         /* IBM XL */
};

static const char *without_line(const char *start, const char *end)
{
    const char *digits = end;
    while (digits > start && isdigit((unsigned char)digits[-1]))
        digits--;
    return digits < end && digits > start && digits[-1] == '_' ? digits - 1 : NULL;
}

static bool read_form(const char *symbol, struct symbol_part *holder)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (!text_starts_with(symbol, forms[i].prefix))
            continue;
        const char *start = symbol + strlen(forms[i].prefix);
        const char *end = strstr(start, forms[i].mark);
        if (end && (!forms[i].has_line || (end = without_line(start, end)))) {
            *holder = (struct symbol_part){start, (size_t)(end - start)};
            return true;
        }
    }
    return false;
}

bool is_outlined(const char *symbol)
{
    return symbol && read_form(symbol, &(struct symbol_part){0});
}

bool is_outlined_by_gcc(const char *symbol)
{
    return symbol && strstr(symbol, GCC_MARK);
}

struct symbol_part holder_in_symbol(const char *symbol)
{
    struct symbol_part holder = {symbol, strlen(symbol)};
    read_form(symbol, &holder);
    return holder;
}

bool takes_outlined(const char *symbol)
{
    return text_starts_with_any(symbol, WORDS("__kmpc_fork_", "__kmpc_omp_task_alloc",
                                              "__kmpc_omp_target_task_alloc", "__kmpc_reduce"));
}
