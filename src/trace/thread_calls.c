#include "trace/thread_calls.h"

#include "trace/event.h"
#include "util/common.h"

#define AS_RECORD(id, name, paradigm) {id, CLASS_LOCAL, name},
#define AS_PARADIGM(id, name, paradigm) paradigm,

const struct call_record *thread_call_record(uint64_t id)
{
    static const struct call_record records[] = {EACH_THREAD_CALL(AS_RECORD)};
    const uint64_t place = id - BEFORE_THREAD_CALLS - 1;
    return place < COUNT_OF(records) ? &records[place] : NULL;
}

enum paradigm thread_call_paradigm(enum thread_call call)
{
    static const uint8_t paradigms[] = {EACH_THREAD_CALL(AS_PARADIGM)};
    return paradigms[call - BEFORE_THREAD_CALLS - 1];
}
