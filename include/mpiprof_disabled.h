/* What mpiprof.h declares under -DMPIPROF_DISABLE. Arguments are evaluated as before, and nothing
 * else is left. Include mpiprof.h, not this file. */
#ifndef MPIPROF_DISABLED_H
#define MPIPROF_DISABLED_H

#define mpiprof_begin(name) ((void)(name))
#define mpiprof_end(name) ((void)(name))
#define mpiprof_begin_with(name, text) ((void)(name), (void)(text))
#define mpiprof_end_with(name, text) ((void)(name), (void)(text))
#define mpiprof_enter(region) ((void)(region))
#define mpiprof_leave(region) ((void)(region))
#define mpiprof_begin_id(name, id, text) ((void)(name), (void)(id), (void)(text))
#define mpiprof_end_id(name, id, text) ((void)(name), (void)(id), (void)(text))
#define mpiprof_interval(name, begin_s, end_s, text)                                               \
    ((void)(name), (void)(begin_s), (void)(end_s), (void)(text))
#define mpiprof_event(name, text) ((void)(name), (void)(text))
#define mpiprof_note(text) ((void)(text))
#define mpiprof_value(name, value) ((void)(name), (void)(value))
#define mpiprof_phase(name) ((void)(name))
#define mpiprof_hand_off(name, id) ((void)(name), (void)(id))
#define mpiprof_await() ((void)0)
#define mpiprof_pick_up(name, id) ((void)(name), (void)(id))
#define mpiprof_relay_thread() ((void)0)
#define mpiprof_relay_rank() ((void)0)
#define mpiprof_pause() ((void)0)
#define mpiprof_resume() ((void)0)
#define mpiprof_flush() ((void)0)
#define mpiprof_describe_pair(begin_number, end_number, name)                                      \
    ((void)(begin_number), (void)(end_number), (void)(name))
#define mpiprof_describe_event(number, name) ((void)(number), (void)(name))
#define mpiprof_numbered(number, text) ((void)(number), (void)(text))

#define mpiprof_region(name) ((void)(name), (mpiprof_handle)0)
#define mpiprof_now() (0.0)
#define mpiprof_folder() ((const char *)0)
#define mpiprof_critical_path(regions, most) ((void)(regions), (void)(most), -1)

#endif
