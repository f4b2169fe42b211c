/* Stands in for dlclose, since other code may come to lie where a library was. */

#include <dlfcn.h>

#include "core/loader/loaded.h"
#include "core/modules/module_copies.h"
#include "core/modules/modules.h"
#include "core/record/recorder.h"

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
EXPORT int dlclose(void *library)
{
    static void *next;
    __typeof__(dlclose) *unload = next_in_line(&next, "dlclose");
    if (is_recording())
        modules_add_expected(library);
    loaded_begin_change();
    const int status = unload(library);
    loaded_end_change();
    if (this_thread.recorder)
        recorder_forget_sites(this_thread.recorder);
    if (is_recording())
        module_copies_check(RELEASE_UNLOADED);
    return status;
}
