#include "core/stream/placement.h"

#include <unistd.h>

#include "core/stream/stream.h"
#include "util/helper.h"
#include "util/timing.h"

#define PATIENCE_NS (10 * NS_PER_S)

void placement_record(void)
{
    struct buffer question = {0};
    struct buffer answer = {0};
    struct pool pool = {0};
    struct section section;
    struct placement_record record;
    buffer_format(&question, "%d", getpid());
    helper_ask("mpiprof-placement", &question, monotonic_ns() + PATIENCE_NS, &answer,
               &(struct error){0});
    struct cursor in = cursor_over(&answer);
    if (section_next(&in, &section) && record_read(&section, &placement_layout, &record, &pool))
        stream_put_record(&placement_layout, &record);
    pool_free(&pool);
    buffer_free(&answer);
    buffer_free(&question);
}
