#include "output/page/names.h"

#include <string.h>

#include "util/common.h"
#include "util/hash.h"
#include "util/text.h"

json_t *json_from_text(const char *text)
{
    SCOPED(buffer) valid = {0};
    text_as_utf8(or_empty(text), &valid);
    return json_string(buffer_text(&valid));
}

json_t *json_from_texts(const char *const *texts, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_from_text(texts[i]));
    return list;
}

void names_open(struct names *names, struct symbols *symbols)
{
    *names = (struct names){symbols,
                            json_pack("[[sssi]]", "other", "", "", 0),
                            json_pack("[[ssi]]", "", "", 0),
                            json_pack("[s]", ""),
                            TABLE_OF(struct numbered, 2),
                            .of_rank = TABLE_OF(struct numbered, 2)};
}

void names_close(struct names *names)
{
    json_decref(names->labels);
    json_decref(names->sites);
    json_decref(names->texts);
    table_free(&names->numbers);
    table_free(&names->of_rank);
}

void names_enter_rank(struct names *names, const struct rank *rank)
{
    names->rank = rank;
    table_free(&names->of_rank);
    memset(names->recent, 0, sizeof names->recent);
}

/* An entry is its texts and then its line; one with no line is a bare text. */
static int64_t number_in(struct names *names, json_t *list, const char *const *texts, size_t count,
                         const uint64_t *line)
{
    uint64_t hash = line ? *line : 0;
    for (size_t i = 0; i < count; i++)
        hash = hash_text(hash, or_empty(texts[i]));
    struct numbered *known = table_get(&names->numbers, &(struct numbered){list, hash});
    if (!known || known->number)
        return known ? known->number : 0;
    json_t *entry = line ? json_from_texts(texts, count) : json_from_text(texts[0]);
    if (line)
        json_array_append_new(entry, json_integer((json_int_t)*line));
    if (json_array_append_new(list, entry) == 0)
        known->number = (int64_t)json_array_size(list) - 1;
    return known->number;
}

static int64_t name_label(struct names *names, const char *kind, uint64_t name)
{
    return number_in(names, names->labels, (const char *[]){kind, (const char *)name, ""}, 3,
                     &(uint64_t){0});
}

int64_t names_function(struct names *names, const char *name, const char *file, uint64_t line)
{
    return number_in(names, names->labels, (const char *[]){"function", name, file}, 3, &line);
}

static const char *kind_of_class(uint64_t class)
{
    static const char *const kinds[] = {
        [CLASS_LIFE] = "life",
        [CLASS_SEND] = "send",
        [CLASS_START] = "send",
        [CLASS_RECEIVE... CLASS_PROBE] = "receive",
        [CLASS_BARRIER... CLASS_CONSTRUCTOR] = "collective",
        [CLASS_COMPLETION] = "completion",
        [CLASS_FILE] = "access",
        [CLASS_ONE_SIDED] = "access",
        [CLASS_WINDOW_SYNC] = "access",
    };
    return class < COUNT_OF(kinds) && kinds[class] ? kinds[class] : "other";
}

static int64_t name_call(struct names *names, uint64_t id)
{
    const struct call_record *call = rank_call(names->rank, id);
    const char *kind = kind_of_class(call->class);
    if (thread_call_record(id))
        kind = thread_call_paradigm((enum thread_call)id) == PARADIGM_OPENMP ? "openmp" : "thread";
    return name_label(names, kind, (uintptr_t)call->name);
}

static int64_t name_construct(struct names *names, const char *what, uint64_t code_address)
{
    struct symbol symbol;
    symbols_find(names->symbols, names->rank, code_address, 0, &symbol);
    return number_in(names, names->labels, (const char *[]){what, symbol.function, symbol.file}, 3,
                     &symbol.line);
}

static int64_t name_parallel(struct names *names, uint64_t code_address)
{
    return name_construct(names, "parallel", code_address);
}

static int64_t name_task(struct names *names, uint64_t code_address)
{
    return name_construct(names, "task", code_address);
}

static int64_t name_site(struct names *names, uint64_t code_address)
{
    struct symbol symbol;
    if (!code_address || !symbols_find(names->symbols, names->rank, code_address, 0, &symbol))
        return 0;
    return number_in(names, names->sites, (const char *[]){symbol.function, symbol.file}, 2,
                     &symbol.line);
}

static int64_t name_communicator(struct names *names, uint64_t identity)
{
    const struct communicator_record *record = table_find(&names->rank->communicators, &identity);
    const struct path made = path_format("made by %s", record ? record->made_by : "");
    const char *text = record && *or_empty(record->name) ? record->name : made.text;
    if (identity == COMMUNICATOR_WORLD || identity == COMMUNICATOR_SELF)
        text = identity == COMMUNICATOR_SELF ? "MPI_COMM_SELF" : "MPI_COMM_WORLD";
    return record || text != made.text ? number_in(names, names->texts, &text, 1, NULL) : 0;
}

/* Each id of a rank is named once. Without `name`, `kind` and `id` are the texts of a label. */
HOT int64_t remember(struct names *names, const char *kind, uint64_t id,
                     int64_t (*name)(struct names *, uint64_t))
{
    struct numbered fresh = {kind, id};
    struct numbered *recent =
        &names->recent[((uintptr_t)kind + id) * HASH_MULTIPLIER >> (64 - RECENT_NAME_BITS)];
    if (LIKELY(recent->kind == kind && recent->key == id))
        return recent->number;
    const struct numbered *known = table_find(&names->of_rank, &fresh);
    fresh.number = known ? known->number : name ? name(names, id) : name_label(names, kind, id);
    if (!known)
        table_put(&names->of_rank, &fresh);
    *recent = fresh;
    return fresh.number;
}

int64_t names_label(struct names *names, const char *kind, const char *name)
{
    return remember(names, kind, (uintptr_t)name, NULL);
}

int64_t names_call(struct names *names, uint64_t call)
{
    return remember(names, "call", call, name_call);
}

int64_t names_construct(struct names *names, uint64_t call, uint64_t code_address)
{
    return call == CALL_OMP_TASK ? remember(names, "task", code_address, name_task)
                                 : remember(names, "parallel", code_address, name_parallel);
}

int64_t names_site(struct names *names, uint64_t code_address)
{
    return remember(names, "site", code_address, name_site);
}

int64_t names_communicator(struct names *names, uint64_t identity)
{
    return remember(names, "communicator", identity, name_communicator);
}
