/* The names under which time is shown that belongs to no function of the program. */
#pragma once

#define NAME_MPI "[MPI]"
#define NAME_WAITING "[waiting]"
#define NAME_ASLEEP "[waiting for a thread]"
#define NAME_POLLING "[polling]"
#define NAME_OFF_CPU "[off-CPU]"
#define NAME_ON_CPU "[on-CPU]" /* For whatif: all functions together. */
#define NAME_OPENMP "[OpenMP runtime]"
#define NAME_SHORT_CALLS "[short OpenMP calls]" /* On timelines. */
#define NAME_GPU "[GPU runtime]"
#define NAME_PAUSED "[paused]"
#define NAME_PROFILER "[mpiprof]"
#define NAME_UNSAMPLED "[not sampled]"
#define NAME_UNSTARTED "[not started]"
#define NAME_UNTRACED "[not traced]"
#define NAME_UNRETURNED "[call that has not returned]"
