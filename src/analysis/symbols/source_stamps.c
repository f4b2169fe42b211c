#include "analysis/symbols/source_stamps.h"

#include <sys/stat.h>

#include "analysis/symbols/line_digests.h"
#include "analysis/symbols/user_code.h"
#include "util/files.h"
#include "util/timing.h"

/* The job waits for this. A file that is left out is later judged by its time alone. */
#define MAX_READING_NS (50 * NS_PER_MS)
#define MAX_FILE_BYTES (1 << 20)

struct stamping {
    struct table *stamps;
    struct describer *describer;
    Dwarf_Die *unit;
};

void source_stamps_want(struct table *stamps, const struct run_module *module, const char *file)
{
    if (file && *file)
        table_put(stamps,
                  &(struct source_stamp){source_stamp_key(path_base(module->wanted.path), file),
                                         .path = file});
}

static void take_digest(void *context, const char *file, struct md5 digest)
{
    const struct stamping *work = context;
    const char *module = path_base(work->describer->module->wanted.path);
    const uint64_t key =
        source_stamp_key(module, describer_path(work->describer, work->unit, file));
    struct source_stamp *stamp = table_find(work->stamps, &key);
    if (stamp)
        stamp->md5 = pool_keep(work->describer->pool, digest.text);
}

static void take_compilers_digests(void *context, Dwarf *dwarf, Dwarf_Die *unit)
{
    struct stamping *work = context;
    work->unit = unit;
    line_digests_each(dwarf, unit, take_digest, work);
}

/* The ranks' copy of a file that has gone is younger than the build. */
static int64_t built_ns(const struct run_module *module)
{
    struct stat status;
    return module->file.is_copy || stat(module->wanted.path, &status) < 0 ? 0
                                                                          : modified_ns(&status);
}

/* A file that is no younger than the module is still what the compiler read. */
static void take_own_digest(struct source_stamp *stamp, struct pool *pool)
{
    struct stat status;
    SCOPED(buffer) contents = {0};
    if (stat(stamp->path, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size <= MAX_FILE_BYTES && modified_ns(&status) <= stamp->built_ns &&
        file_read(stamp->path, &contents) == 0)
        stamp->md5 = pool_keep(pool, md5_of(contents.data, contents.size).text);
}

void source_stamps_write(struct table *stamps, struct describer *describer, struct buffer *out)
{
    if (!stamps->entries.count)
        return;
    describer_each_unit(describer, take_compilers_digests, &(struct stamping){stamps, describer});
    const int64_t module_ns = built_ns(describer->module);
    const int64_t until_ns = monotonic_ns() + MAX_READING_NS;
    TABLE_EACH (struct source_stamp, stamp, stamps) {
        stamp->built_ns = module_ns;
        if (!stamp->md5 && *stamp->path == '/' && !is_installed_path(stamp->path) &&
            monotonic_ns() < until_ns)
            take_own_digest(stamp, describer->pool);
        record_write(out, &source_stamp_layout, stamp);
    }
}
