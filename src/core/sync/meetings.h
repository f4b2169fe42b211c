/* Where a thread that waits on an object learns who let it go on.
 *
 * Objects are known only by their addresses, and never touched. Nothing here blocks or allocates,
 * so all of it is safe in a signal handler. Where threads race, or too many objects are in use, a
 * wake is lost, and the wait then has no cause. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In place of an event's id. */
#define WAKER_UNKNOWN UINT64_MAX
#define WAKER_LEFT_OUT (UINT64_MAX - 1) /* For the sake of the trace's size. */

struct wake {
    uint64_t event, ticks;
};

/* A barrier's last arrival is kept apart, since a quick thread may arrive again before a slow one
 * has looked. */
enum wake_kind {
    WAKE_LATEST,
    WAKE_RELEASE,
    WAKE_KINDS
};

struct meeting;

/* Counts the caller as waiting since then. NULL if there is no room. */
struct meeting *meeting_enter(uintptr_t object, uint64_t ticks);
void meeting_leave(struct meeting *meeting);

/* NULL if nobody has waited on the object lately. */
struct meeting *meeting_find(uintptr_t object);

/* Since when there have been waiters without a break, or the latest restart. Zero if there are
 * none.
 */
uint64_t meeting_since(const struct meeting *meeting);
void meeting_restart(struct meeting *meeting, uint64_t ticks);

/* A wake that is older than the one there is ignored. */
void meeting_write(struct meeting *meeting, uintptr_t object, enum wake_kind kind,
                   struct wake wake);

/* Zeros if there has been none for this object. */
struct wake meeting_read(const struct meeting *meeting, uintptr_t object, enum wake_kind kind);
