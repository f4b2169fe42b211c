#include "analysis/symbols/tail_calls.h"

#include <string.h>
#include <strings.h>

#include "util/common.h"
#include "util/files.h"
#include "util/mpi_family.h"
#include "util/text.h"

#define MAX_STEPS 4096

/* A function that is reached, and by which jumps. */
struct step {
    struct hop function;
    struct route route;
};

static bool begins_like_mpi(const char *symbol)
{
    return strncasecmp(symbol + (*symbol == 'p' || *symbol == 'P'), "mpi_", strlen("mpi_")) == 0;
}

/* Whether the symbol is an entry of the call, in C or Fortran, for small or large counts. */
static bool is_entry_of(const char *symbol, const char *call)
{
    size_t length = strlen(call);
    length -= length > 2 && strcmp(call + length - 2, "_c") == 0 ? 2 : 0;
    symbol += *symbol == 'p' || *symbol == 'P';
    return strncasecmp(symbol, call, length) == 0 &&
           text_choice(symbol + length, WORDS("", "_c", "_", "__", "_f08_", "_f08ts_",
                                              "_f08_large_", "_f08ts_large_", "_cptr_")) >= 0;
}

/* The others have no part in the application's calls, though they use dlsym or jump into MPI. */
static bool is_applications(const struct run_module *module)
{
    const char *path = module->wanted.path;
    return !is_c_library(path) && !is_kernel_library(path) && !is_mpi_file(path) &&
           !text_starts_with_any(path_base(path),
                                 WORDS("libgomp", "libomp.", "libiomp", "libgfortran", "libstdc++",
                                       "libgcc_s", "libmpiprof", "ownzstd"));
}

/* The function that a transfer leads to. It has no module if none, or more than one, exports it. */
static struct hop target_of(struct array *modules, struct run_module *from,
                            const struct transfer *transfer)
{
    struct hop found = {from, transfer->target};
    if (found.code_address ||
        (found.code_address = machine_code_export(&from->code, transfer->name)))
        return found;
    size_t count = 0;
    ARRAY_EACH (struct run_module, module, modules) {
        const struct machine_code *code = is_applications(module) ? run_module_code(module) : NULL;
        const uint64_t address = code ? machine_code_export(code, transfer->name) : 0;
        if (address && !count++)
            found = (struct hop){module, address};
    }
    return count == 1 ? found : (struct hop){0};
}

static bool has_passed(const struct route *route, struct hop jump)
{
    for (size_t i = 0; i < route->count; i++)
        if (route->hops[i].module == jump.module &&
            route->hops[i].code_address == jump.code_address)
            return true;
    return false;
}

/* Adds what each jump of the step's function leads to. False if that cannot all be known. */
static bool take_step(struct array *modules, struct step step, const char *call,
                      struct array *steps, struct array *routes)
{
    struct run_module *module = step.function.module;
    SCOPED(array) jumps = ARRAY_OF(struct transfer);
    const bool is_known = machine_code_exits(&module->code, step.function.code_address, &jumps) &&
                          (!jumps.count || step.route.count < MAX_HOPS);
    ARRAY_EACH (const struct transfer, jump, &jumps) {
        const struct hop hop = {module, jump->code_address};
        struct step next = {.route = step.route};
        if (!is_known || has_passed(&step.route, hop))
            continue;
        if (!jump->is_to_cold_part)
            next.route.hops[next.route.count++] = hop;
        if (is_entry_of(jump->name, call))
            array_push(routes, &next.route);
        else if ((next.function = target_of(modules, module, jump)).module)
            array_push(steps, &next);
    }
    return is_known;
}

/* Finds all routes or none, since one that is missed could be the one that was taken. */
static void find_routes(struct array *modules, struct hop function, const char *call,
                        struct array *routes)
{
    SCOPED(array) steps = ARRAY_OF(struct step);
    array_push(&steps, &(struct step){function});
    for (size_t i = 0; i < steps.count; i++) {
        if (i == MAX_STEPS ||
            !take_step(modules, *(struct step *)array_at(&steps, i), call, &steps, routes)) {
            routes->count = 0;
            break;
        }
    }
}

static bool may_point_to(const struct machine_code *code, const char *call)
{
    ARRAY_EACH (const char *, symbol, &code->pointers)
        if (is_entry_of(*symbol, call))
            return true;
    return code->looks_up_symbols;
}

/* A pointer leads to the MPI function itself, or to any function that ends in a jump to it. */
static void follow_pointer(struct array *modules, const char *call, struct call_origin *origin)
{
    bool may_be_direct = false;
    SCOPED(array) jumps = ARRAY_OF(struct transfer);
    ARRAY_EACH (struct run_module, module, modules) {
        if (!is_applications(module))
            continue;
        struct machine_code *code = run_module_code(module);
        may_be_direct |= !code || may_point_to(code, call);
        jumps.count = 0;
        if (code)
            machine_code_jumps_out(code, is_entry_of, call, &jumps);
        ARRAY_EACH (const struct transfer, jump, &jumps)
            array_push(&origin->routes, &(struct route){1, {{module, jump->code_address}}});
    }
    if (origin->routes.count)
        origin->kind = may_be_direct ? ORIGIN_DOUBT : ORIGIN_ROUTES;
}

struct call_origin call_origin_of(struct array *modules, struct hop site, const char *call)
{
    struct call_origin origin = {ORIGIN_SITE, ARRAY_OF(struct route)};
    struct machine_code *code = run_module_code(site.module);
    struct transfer transfer;
    if (!code || !code->instructions)
        return origin;
    if (!machine_code_call(code, site.code_address, &transfer)) {
        follow_pointer(modules, call, &origin);
        return origin;
    }
    if (is_entry_of(transfer.name, call))
        return origin;
    origin.callee = target_of(modules, site.module, &transfer);
    origin.callee_symbol = transfer.name;
    if (origin.callee.module)
        find_routes(modules, origin.callee, call, &origin.routes);
    if (origin.callee.module || !begins_like_mpi(transfer.name))
        origin.kind = origin.routes.count ? ORIGIN_ROUTES : ORIGIN_CALLEE;
    return origin;
}
