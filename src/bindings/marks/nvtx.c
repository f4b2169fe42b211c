/* An injection library for NVTX 2 and 3. Each copy of NVTX in the process calls the function at the
 * end, which fills in its tables. The handles of domains and of strings are those of their names.
 */

#include <string.h>
#include <wchar.h>

#include "bindings/marks/open_ranges.h"
#include "core/annotate/names.h"
#include "trace/event.h"
#include "util/text.h"

#define UNTRACKED (-2) /* What a push and a pop return without a tool, too. */

/* The numbers and the layouts are those of nvtxTypes.h and nvToolsExt.h. */
enum {
    TABLE_CALLBACKS = 1,
    MODULE_CORE = 1,
    MODULE_DOMAINS = 5,
};

enum {
    MESSAGE_NARROW = 1,
    MESSAGE_WIDE,
    MESSAGE_REGISTERED,
};

struct attributes {
    uint16_t version, size;
    uint32_t category, colour[2], payload_type[2];
    uint64_t payload;
    int32_t message_type;
    const void *message;
};

typedef void (*callback)(void);

struct callback_tables {
    size_t size;
    int (*get)(int module, callback ***table, unsigned *count);
};

struct name_text {
    char text[MAX_TEXT_BYTES + 1];
};

static mpiprof_handle wide_name(const wchar_t *wide)
{
    struct name_text name;
    char *end = name.text;
    for (size_t i = 0; wide && wide[i] && end + MAX_UTF8_BYTES < name.text + sizeof name.text; i++)
        end = text_put_utf8(end, (uint32_t)wide[i]);
    *end = '\0';
    return mpiprof_region(wide ? name.text : NULL);
}

/* As Nsight shows it: "domain:name". */
static mpiprof_handle in_domain(mpiprof_handle domain, mpiprof_handle name)
{
    if (!domain)
        return name;
    char text[2 * sizeof(struct name_text)];
    char *end = stpcpy(text, domain->text);
    *end++ = ':';
    stpcpy(end, name->text);
    return mpiprof_region(text);
}

static mpiprof_handle name_in(mpiprof_handle domain, const struct attributes *event)
{
    const int type = event && event->size >= sizeof *event ? event->message_type : 0;
    if (type == MESSAGE_REGISTERED && event->message)
        return event->message;
    return in_domain(domain, type == MESSAGE_WIDE
                                 ? wide_name(event->message)
                                 : mpiprof_region(type == MESSAGE_NARROW ? event->message : NULL));
}

static void mark(mpiprof_handle name)
{
    mpiprof_event(name->text, NULL);
}

static int push(mpiprof_handle domain, mpiprof_handle name)
{
    range_push(domain, name);
    return UNTRACKED;
}

static int domain_pop(mpiprof_handle domain)
{
    range_pop(domain);
    return UNTRACKED;
}

static void domain_end(mpiprof_handle domain, uint64_t id)
{
    (void)domain;
    range_end(id);
}

static int pop(void)
{
    return domain_pop(NULL);
}

/* A name comes in one of four ways. */
#define WITH_EACH_NAME(suffix, domain, name, ...)                                                  \
    static void mark_##suffix(__VA_ARGS__)                                                         \
    {                                                                                              \
        mark(name);                                                                                \
    }                                                                                              \
    static uint64_t start_##suffix(__VA_ARGS__)                                                    \
    {                                                                                              \
        return range_start(name);                                                                  \
    }                                                                                              \
    static int push_##suffix(__VA_ARGS__)                                                          \
    {                                                                                              \
        return push(domain, name);                                                                 \
    }

WITH_EACH_NAME(narrow, NULL, mpiprof_region(text), const char *text)
WITH_EACH_NAME(wide, NULL, wide_name(text), const wchar_t *text)
WITH_EACH_NAME(event, NULL, name_in(NULL, event), const struct attributes *event)
WITH_EACH_NAME(domain, domain, name_in(domain, event), mpiprof_handle domain,
               const struct attributes *event)

static mpiprof_handle register_narrow(mpiprof_handle domain, const char *text)
{
    return in_domain(domain, mpiprof_region(text));
}

static mpiprof_handle register_wide(mpiprof_handle domain, const wchar_t *text)
{
    return in_domain(domain, wide_name(text));
}

/* NVTX ignores the calls that have none. */
static const struct {
    int module;
    unsigned id;
    callback function;
} callbacks[] = {
    {MODULE_CORE, 1, (callback)mark_event},
    {MODULE_CORE, 2, (callback)mark_narrow},
    {MODULE_CORE, 3, (callback)mark_wide},
    {MODULE_CORE, 4, (callback)start_event},
    {MODULE_CORE, 5, (callback)start_narrow},
    {MODULE_CORE, 6, (callback)start_wide},
    {MODULE_CORE, 7, (callback)range_end},
    {MODULE_CORE, 8, (callback)push_event},
    {MODULE_CORE, 9, (callback)push_narrow},
    {MODULE_CORE, 10, (callback)push_wide},
    {MODULE_CORE, 11, (callback)pop},
    {MODULE_DOMAINS, 1, (callback)mark_domain},
    {MODULE_DOMAINS, 2, (callback)start_domain},
    {MODULE_DOMAINS, 3, (callback)domain_end},
    {MODULE_DOMAINS, 4, (callback)push_domain},
    {MODULE_DOMAINS, 5, (callback)domain_pop},
    {MODULE_DOMAINS, 10, (callback)register_narrow},
    {MODULE_DOMAINS, 11, (callback)register_wide},
    {MODULE_DOMAINS, 12, (callback)mpiprof_region},
    {MODULE_DOMAINS, 13, (callback)wide_name},
};

EXPORT int inject(const void *(*table_of)(uint32_t id)) __asm__("InitializeInjectionNvtx2");
EXPORT int inject(const void *(*table_of)(uint32_t id))
{
    const struct callback_tables *tables = table_of(TABLE_CALLBACKS);
    if (!tables || tables->size < sizeof *tables)
        return false;
    for (size_t i = 0; i < COUNT_OF(callbacks); i++) {
        callback **table = NULL;
        unsigned count = 0;
        if (tables->get(callbacks[i].module, &table, &count) && callbacks[i].id < count &&
            table[callbacks[i].id])
            *table[callbacks[i].id] = callbacks[i].function;
    }
    return true;
}
