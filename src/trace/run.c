#include "trace/run.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/block.h"
#include "util/common.h"
#include "util/text.h"

#define MARKER_TITLE "mpiprof run\n"

struct path run_marker_text(uint32_t ranks, const char *job_key)
{
    return path_format(MARKER_TITLE "format %d\nranks %u\njob %s\n", FORMAT_VERSION, ranks,
                       job_key);
}

static int parse_marker(struct run *run, const char *text, struct error *error)
{
    unsigned long version = text_number_after(text, "\nformat ");
    unsigned long ranks = text_number_after(text, "\nranks ");
    bool titled = strncmp(text, MARKER_TITLE, strlen(MARKER_TITLE) - 1) == 0;
    if (titled && version > FORMAT_VERSION)
        return error_set(error,
                         "%s is in format %lu, and this mpiprof reads up to format %d; "
                         "use a newer mpiprof",
                         run->folder.text, version, FORMAT_VERSION);
    if (!titled || !version || !ranks || ranks > MAX_RANKS)
        return error_set(error, "%s is damaged, or %s is not an mpiprof run",
                         run_file(run, RUN_MARKER).text, run->folder.text);
    run->ranks = (uint32_t)ranks;
    return 0;
}

/* One of a run's own files stands for the run. A rank's lie three levels down. */
static struct path folder_around(const char *file)
{
    struct path entry = path_trimmed(file);
    for (int level = 0; level < 3; level++) {
        const struct path parent = path_parent(entry.text);
        if (text_is_any(path_base(entry.text), WORDS(RUN_FILES)) &&
            access(path_format("%s/" RUN_MARKER, parent.text).text, F_OK) == 0)
            return parent;
        entry = parent;
    }
    return path_trimmed(file);
}

int run_open(struct run *run, const char *folder, struct error *error)
{
    *run = (struct run){.folder = path_trimmed(folder)};
    struct stat status;
    if (stat(folder, &status) < 0)
        return error_set_errno(error, "cannot open %s", folder);
    if (S_ISREG(status.st_mode))
        run->folder = folder_around(folder);

    SCOPED(buffer) marker = {0};
    if (file_read(run_file(run, RUN_MARKER).text, &marker) == 0)
        return parse_marker(run, buffer_text(&marker), error);
    if (errno == ENOENT || errno == ENOTDIR || errno == EISDIR)
        return error_set(error, "%s is not an mpiprof run; name a folder such as app-1234.mpiprof",
                         folder);
    return error_set_errno(error, "cannot read %s", run_file(run, RUN_MARKER).text);
}

struct path run_file(const struct run *run, const char *name)
{
    return path_format("%s/%s", run->folder.text, name);
}

struct path run_rank_folder(const struct run *run, uint32_t rank)
{
    return path_format("%s/" RUN_RANKS "/%u", run->folder.text, rank - rank % RANKS_PER_FOLDER);
}

struct path run_rank_file(const struct run *run, uint32_t rank, const char *extension)
{
    return path_format("%s/%u.%s", run_rank_folder(run, rank).text, rank, extension);
}
