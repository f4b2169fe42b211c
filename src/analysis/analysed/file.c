#include "analysis/analysed/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "trace/bundle.h"
#include "trace/results.h"
#include "util/hash.h"

#define MAGIC "mpiprof analysed"
#define FILE_VERSION 5 /* Rises with any change to the rules, or to what the file holds. */
#define LISTS 3

struct header {
    char magic[24];
    uint64_t fingerprint;
    uint64_t nodes, block_nodes;
    uint64_t lists_offset, counts[LISTS];
    uint64_t check; /* Of the lists, and of all above. */
};

/* Changes with any stream, and with the fit of the clocks. */
static uint64_t fingerprint_of(struct analysed *trace)
{
    const struct analysed_source *source = &trace->source;
    if (trace->fingerprint)
        return trace->fingerprint;
    uint64_t hash = hash_word(hash_text(FILE_VERSION, PACKAGE_VERSION), source->run->ranks);
    for (uint32_t rank = 0; rank < source->run->ranks; rank++) {
        struct stream_file file;
        SCOPED_FILE descriptor = stream_file_open(source->run, rank, &file);
        if (descriptor >= 0)
            hash = hash_word(hash_word(hash, file.size), (uint64_t)file.modified_ns);
    }
    ARRAY_EACH (const struct domain, domain, &source->timeline->domains)
        hash = hash_bytes(hash, domain->knots.items, domain->knots.count * sizeof(struct knot));
    return trace->fingerprint = hash;
}

static struct array *list_of(struct analysed *trace, size_t index)
{
    return (struct array *[LISTS]){&trace->ranks, &trace->locations, &trace->blocks}[index];
}

static size_t bytes_of(const struct array *list)
{
    return list->count * list->item_size;
}

static uint64_t check_of(const struct header *header, struct analysed *trace)
{
    uint64_t hash = hash_bytes(0, header, offsetof(struct header, check));
    for (size_t i = 0; i < LISTS; i++)
        if (list_of(trace, i)->count)
            hash = hash_bytes(hash, list_of(trace, i)->items, bytes_of(list_of(trace, i)));
    return hash;
}

static bool read_lists(struct analysed *trace, int descriptor)
{
    struct header header;
    struct stat status;
    if (fstat(descriptor, &status) < 0 ||
        read_fully_at(descriptor, &header, sizeof header, 0) < 0 ||
        header.fingerprint != fingerprint_of(trace))
        return false;
    uint64_t offset = header.lists_offset;
    for (size_t i = 0; i < LISTS; i++) {
        struct array *list = list_of(trace, i);
        if (header.counts[i] > (uint64_t)status.st_size / list->item_size ||
            !array_reserve(list, header.counts[i]))
            return false;
        list->count = header.counts[i];
        if (read_fully_at(descriptor, list->items, bytes_of(list), offset) < 0)
            return false;
        offset += bytes_of(list);
    }
    trace->nodes = header.nodes;
    trace->block_nodes = header.block_nodes;
    return header.check == check_of(&header, trace);
}

bool analysed_file_load(struct analysed *trace)
{
    const struct run *run = trace->source.run;
    const int descriptor =
        open(run_file(run, RUN_ANALYSED).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    if (read_lists(trace, descriptor)) {
        trace->file = scratch_adopt(run, descriptor, trace->error);
        return true;
    }
    close(descriptor);
    trace->nodes = trace->ranks.count = trace->locations.count = trace->blocks.count = 0;
    return false;
}

static bool is_analysed_trace(struct cursor start)
{
    return strncmp((const char *)start.next, MAGIC, sizeof MAGIC) == 0;
}

static bool may_store(const struct run *run)
{
    return !run->read_only &&
           run_may_store(run, RUN_ANALYSED, is_analysed_trace, &(struct error){0});
}

struct path analysed_draft_open(struct analysed *trace)
{
    const struct run *run = trace->source.run;
    struct path draft = {0};
    if (trace->source.is_to_store && may_store(run)) {
        const struct path path = path_draft(run_file(run, RUN_ANALYSED).text);
        const int descriptor = open(path.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0) {
            draft = path;
            fingerprint_of(trace); /* Before the streams are read. */
            trace->file = scratch_adopt(run, descriptor, trace->error);
        }
    }
    scratch_append(&trace->file, &(struct header){0}, sizeof(struct header));
    return draft;
}

static void write_lists(struct analysed *trace)
{
    struct header header = {MAGIC, trace->fingerprint, trace->nodes, trace->block_nodes,
                            trace->file.size};
    for (size_t i = 0; i < LISTS; i++)
        if ((header.counts[i] = list_of(trace, i)->count))
            scratch_append(&trace->file, list_of(trace, i)->items, bytes_of(list_of(trace, i)));
    header.check = check_of(&header, trace);
    scratch_write(&trace->file, &header, sizeof header, 0);
}

/* Whoever may read the run may read this, and nobody else. */
void analysed_draft_close(const struct path *draft, struct analysed *trace)
{
    const struct run *run = trace->source.run;
    struct stat marker;
    if (!*draft->text)
        return;
    if (!error_is_set(trace->error))
        write_lists(trace);
    if (error_is_set(trace->error) || !scratch_settle(&trace->file) ||
        stat(run_file(run, RUN_MARKER).text, &marker) < 0 ||
        fchmod(trace->file.descriptor, marker.st_mode & DEFFILEMODE) < 0 || !may_store(run) ||
        rename(draft->text, run_file(run, RUN_ANALYSED).text) < 0)
        unlink(draft->text);
}
