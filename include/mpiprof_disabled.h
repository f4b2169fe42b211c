/* What mpiprof.h declares under -DMPIPROF_DISABLE: functions that do nothing and leave no code.
 * Arguments are checked and evaluated as before. Include mpiprof.h, not this file. */
#ifndef MPIPROF_DISABLED_H
#define MPIPROF_DISABLED_H

#include <stddef.h>

#if defined(__GNUC__)
#define MPIPROF_EMPTY static __inline__ __attribute__((__always_inline__, __unused__))
#elif defined(__cplusplus) || (defined(__STDC_VERSION__) && __STDC_VERSION__ >= 199901L)
#define MPIPROF_EMPTY static inline
#else
#define MPIPROF_EMPTY static
#endif

/* clang-format off */
MPIPROF_EMPTY void mpiprof_begin(const char *name) { (void)name; }
MPIPROF_EMPTY void mpiprof_end(const char *name) { (void)name; }
MPIPROF_EMPTY void mpiprof_begin_with(const char *name, const char *text)
    { (void)name, (void)text; }
MPIPROF_EMPTY void mpiprof_end_with(const char *name, const char *text) { (void)name, (void)text; }
MPIPROF_EMPTY mpiprof_handle mpiprof_region(const char *name) { (void)name; return NULL; }
MPIPROF_EMPTY void mpiprof_enter(mpiprof_handle region) { (void)region; }
MPIPROF_EMPTY void mpiprof_leave(mpiprof_handle region) { (void)region; }
MPIPROF_EMPTY void mpiprof_begin_id(const char *name, uint64_t id, const char *text)
    { (void)name, (void)id, (void)text; }
MPIPROF_EMPTY void mpiprof_end_id(const char *name, uint64_t id, const char *text)
    { (void)name, (void)id, (void)text; }
MPIPROF_EMPTY void mpiprof_interval(const char *name, double begin_s, double end_s,
                                    const char *text)
    { (void)name, (void)begin_s, (void)end_s, (void)text; }
MPIPROF_EMPTY double mpiprof_now(void) { return 0; }
MPIPROF_EMPTY void mpiprof_event(const char *name, const char *text) { (void)name, (void)text; }
MPIPROF_EMPTY void mpiprof_note(const char *text) { (void)text; }
MPIPROF_EMPTY void mpiprof_value(const char *name, double value) { (void)name, (void)value; }
MPIPROF_EMPTY void mpiprof_phase(const char *name) { (void)name; }
MPIPROF_EMPTY void mpiprof_hand_off(const char *name, uint64_t id) { (void)name, (void)id; }
MPIPROF_EMPTY void mpiprof_await(void) {}
MPIPROF_EMPTY void mpiprof_pick_up(const char *name, uint64_t id) { (void)name, (void)id; }
MPIPROF_EMPTY void mpiprof_relay_thread(void) {}
MPIPROF_EMPTY void mpiprof_relay_rank(void) {}
MPIPROF_EMPTY void mpiprof_pause(void) {}
MPIPROF_EMPTY void mpiprof_resume(void) {}
MPIPROF_EMPTY void mpiprof_flush(void) {}
MPIPROF_EMPTY const char *mpiprof_folder(void) { return NULL; }
MPIPROF_EMPTY int mpiprof_critical_path(struct mpiprof_path_region *regions, int most)
    { (void)regions, (void)most; return -1; }
MPIPROF_EMPTY void mpiprof_describe_pair(int begin_number, int end_number, const char *name)
    { (void)begin_number, (void)end_number, (void)name; }
MPIPROF_EMPTY void mpiprof_describe_event(int number, const char *name)
    { (void)number, (void)name; }
MPIPROF_EMPTY void mpiprof_numbered(int number, const char *text) { (void)number, (void)text; }
/* clang-format on */

#undef MPIPROF_EMPTY

#endif
