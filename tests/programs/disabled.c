/* Calls all of mpiprof.h in C89 and C++98. Succeeds if it was built with -DMPIPROF_DISABLE, and
 * its arguments were evaluated all the same. */

#include <mpiprof.h>

int main(void)
{
    struct mpiprof_path_region path[2];
    mpiprof_handle handle = mpiprof_region("handle");
    double start_s = mpiprof_now();
    uint64_t id = 0;

    mpiprof_begin("name");
    mpiprof_end("name");
    mpiprof_begin_with("name", "text");
    mpiprof_end_with("name", 0);
    mpiprof_enter(handle);
    mpiprof_leave(handle);
    mpiprof_begin_id("name", id++, "text");
    mpiprof_end_id("name", id++, "text");
    mpiprof_interval("name", start_s, mpiprof_now(), "text");
    mpiprof_event("name", "text");
    mpiprof_note("text");
    mpiprof_value("name", 1.5);
    mpiprof_phase("name");
    mpiprof_hand_off("name", id++);
    mpiprof_await();
    mpiprof_pick_up("name", id++);
    mpiprof_relay_thread();
    mpiprof_relay_rank();
    mpiprof_pause();
    mpiprof_resume();
    mpiprof_flush();
    mpiprof_describe_pair(1, 2, "name");
    mpiprof_describe_event(3, "name");
    mpiprof_numbered(3, "text");

    /* Results may be ignored. */
    mpiprof_region("handle");
    mpiprof_now();
    mpiprof_folder();
    mpiprof_critical_path(path, 2);
    return id == 4 && !mpiprof_folder() && mpiprof_critical_path(path, 2) == -1 ? 0 : 1;
}
