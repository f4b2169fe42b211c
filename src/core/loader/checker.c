#include "core/loader/checker.h"

#include "core/loader/dynamic.h"
#include "core/process/machine.h"

EARLY static const char *checker_in(const struct link_map *object)
{
#ifndef __SANITIZE_THREAD__ /* Then it is there to check the sampler. */
    if (dynamic_symbol(object, "__tsan_init"))
        return "ThreadSanitizer";
#endif
    if (dynamic_symbol(object, "__msan_init"))
        return "MemorySanitizer";
    return dynamic_symbol(object, "_vgnU_freeres") ? "Valgrind" : NULL;
}

/* The first call comes before there is a second thread, so the list is not changing. */
EARLY const char *checker_name(void)
{
    static const char *name;
    static bool is_known;
    if (PUBLISHED(is_known))
        return name;
    LOADED_EACH (object)
        name = name ? name : checker_in(object);
    PUBLISH(is_known, true);
    return name;
}
