/* The fields of the part of the summary that says where an unfinished job stands. */
#include "output/fields/summary_fields.h"

/* clang-format off */
#define ROW struct deadlock_summary
const struct field deadlock_fields[] = {
    LIST(ranks, rank_list_fields), LIST(blocked, rank_list_fields), LIST(chain, rank_list_fields),
    LIST(unless, text_list_fields, .omit_unknown = true),
    {0}};

#undef ROW
#define ROW struct awaited_summary
static const struct field awaited_fields[] = {
    NAME(kind), FIELD(communicator), PEER(peer), PEER(tag), FIELD(matched),
    {0}};

#undef ROW
#define ROW struct thread_summary
static const struct field thread_fields[] = {
    FIELD(rank), FIELD(thread), NAME(state),
    KEYED("call", site.call), KEYED("function", site.code.function),
    KEYED("file", site.code.file), KEYED("line", site.code.line),
    PEER(peer), PEER(tag), FIELD(time_s), LIST(awaits, awaited_fields),
    FIELD(silent_s), FIELD(mpi_share),
    {0}};

#undef ROW
#define ROW struct meeting_summary
static const struct field meeting_fields[] = {
    NAME(call), FIELD(communicator), FIELD(number), FIELD(time_s), LIST(waiting, rank_list_fields),
    LIST(absent, rank_list_fields), LIST(differing, rank_list_fields),
    {0}};

#undef ROW
#define ROW struct recent_summary
static const struct field recent_fields[] = {
    KEYED("name", code.function), KEYED("file", code.file), KEYED("line", code.line),
    FIELD(share), FIELD(min_share), FIELD(max_share), FIELD(max_rank),
    {0}};

#undef ROW
#define ROW struct live_summary
const struct field live_fields[] = {
    LIST(threads, thread_fields),
    LIST(collectives, meeting_fields),
    OBJECT(suspected_deadlock, deadlock_fields),
    FIELD(window_s),
    LIST(activities, recent_fields),
    LIST(regions, recent_fields),
    {0}};
/* clang-format on */
