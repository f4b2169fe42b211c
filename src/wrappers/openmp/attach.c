#include "wrappers/openmp/attach.h"

#include "core/loader/loaded.h"
#include "core/loader/patch.h"
#include "util/settings.h"
#include "util/text.h"
#include "wrappers/openmp/gomp.h"

#define LANDMARK "omp_set_lock"

struct redirection {
    const char *name;
    const ElfW(Sym) * symbol;
    uintptr_t from, to;
};

bool openmp_is_wanted(void)
{
    struct settings settings;
    SCOPED(buffer) complaints = {0};
    settings_read(&settings, &complaints);
    return settings.threads && settings.mode != MODE_OFF;
}

/* LLVM's runtime and those like it have GOMP_ functions too, but tell of their constructs through
 * OMPT. Their locks are wrapped all the same: OMPT tells of a release too late, and before LLVM 17
 * cannot tell a test that fails from a wait. */
bool openmp_is_llvm(const struct link_map *object)
{
    return dynamic_symbol(object, "__kmpc_fork_call");
}

static bool is_new_runtime(const struct link_map *object)
{
    const void *landmark = dynamic_address(object, LANDMARK);
    return landmark && !is_own_code((uintptr_t)landmark) &&
           (openmp_is_llvm(object) || dynamic_symbol(object, "GOMP_parallel_start"));
}

/* False if the entry points have run out. */
static bool plan(struct array *redirections, const struct link_map *object,
                 const struct runtime *runtime, const struct wrapper *wrapper)
{
    for (; wrapper->name; wrapper++) {
        const ElfW(Sym) * symbol;
        for (unsigned i = 0; (symbol = dynamic_version(object, wrapper->name, i)); i++) {
            const uintptr_t from = object->l_addr + symbol->st_value;
            const void *to = entry_point_for(&(struct wrapped){
                wrapper->narrow, wrapper->region, wrapper->task, (void *)from, *runtime});
            if (!to || !array_push(redirections, &(struct redirection){wrapper->name, symbol, from,
                                                                       (uintptr_t)to}))
                return false;
        }
    }
    return true;
}

static void replace_addresses(struct patch *patch, const struct array *redirections,
                              const struct link_map *object)
{
    REFERENCE_EACH (reference, object) {
        if (!text_starts_with(reference.name, "GOMP_") && !text_starts_with(reference.name, "omp_"))
            continue;
        ARRAY_EACH (const struct redirection, each, redirections)
            if (*reference.place == each->from && strcmp(reference.name, each->name) == 0)
                patch_word(patch, reference.place, each->to);
    }
}

/* All of its functions, or none. */
static void redirect(struct patch *patch, const struct link_map *library)
{
    const struct runtime runtime = {
        dynamic_address(library, "omp_get_thread_num"),
        dynamic_address(library, "omp_get_num_threads"),
        dynamic_address(library, "omp_get_max_threads"),
        dynamic_address(library, "omp_get_level"),
    };
    SCOPED(array) redirections = ARRAY_OF(struct redirection);
    if (!runtime.thread_num || !runtime.num_threads || !runtime.max_threads || !runtime.level ||
        !plan(&redirections, library, &runtime, lock_wrappers) ||
        (!openmp_is_llvm(library) && !plan(&redirections, library, &runtime, construct_wrappers)))
        return;
    ARRAY_EACH (const struct redirection, each, &redirections)
        patch_word(patch, &each->symbol->st_value, each->to - library->l_addr);
    LOADED_EACH (object)
        replace_addresses(patch, &redirections, object);
}

static void redirect_new_runtimes(void *unused)
{
    (void)unused;
    struct patch patch = {0};
    LOADED_EACH (object)
        if (is_new_runtime(object) && openmp_is_wanted())
            redirect(&patch, object);
    patch_finish(&patch, &(struct error){0});
}

void openmp_attach(void)
{
    loaded_hold_settled(redirect_new_runtimes, NULL);
}
