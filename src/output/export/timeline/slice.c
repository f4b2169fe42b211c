#include "output/export/timeline/slice.h"

const struct attribute_kind attribute_kinds[SLICE_ATTRIBUTES] = {
    [ATTRIBUTE_CALLS] = {"calls", "How many calls this stands for, if not one", 64},
    [ATTRIBUTE_UNFINISHED] = {"unfinished", "It had not ended", 8},
    [ATTRIBUTE_FAILED] = {"failed", "The call returned an error", 8},
    [ATTRIBUTE_AMBIGUOUS] = {"ambiguous", "It may have had another partner", 8},
    [ATTRIBUTE_ID] = {"id", "The user's id of a pair or flow", 64},
    [ATTRIBUTE_ITERATION] = {"iteration", "Of a phase on its thread", 64},
    [ATTRIBUTE_END_RANK] = {"end_rank", "Where the pair ended", 32},
    [ATTRIBUTE_HALF_TRACED] = {"half_traced", "One end lies in a gap", 8},
    [ATTRIBUTE_WAIT] = {"wait_ns", "How long the call waited for another thread", 64},
    [ATTRIBUTE_CAUSE_THREAD] = {"cause_thread", "The thread that it waited for", 32},
};

const char *slice_category(const struct export_slice *slice)
{
    static const char *const words[] = {
        [SLICE_CALL] = "call",         [SLICE_REGION] = "region",     [SLICE_PHASE] = "phase",
        [SLICE_PAIR] = "pair",         [SLICE_INTERVAL] = "interval", [SLICE_MARK] = "mark",
        [SLICE_VALUE] = "value",       [SLICE_HAND_OFF] = "hand_off", [SLICE_PICK_UP] = "pick_up",
        [SLICE_PAIR_END] = "pair_end",
    };
    static const char *const paradigms[PARADIGMS] = {"mpi", "openmp", "thread", "io"};
    if (slice->kind == SLICE_CALL && paradigm_of(&slice->signature) < PARADIGMS)
        return paradigms[paradigm_of(&slice->signature)];
    return words[slice->kind] ? words[slice->kind] : "mpiprof";
}
