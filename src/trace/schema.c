#include "trace/schema.h"

const struct layout process_layout = LAYOUT(1, struct process_record, program);
const struct layout placement_layout = LAYOUT(2, struct placement_record, cpus);
const struct layout call_layout = LAYOUT(3, struct call_record, name);
const struct layout module_layout = LAYOUT(4, struct module_record, path);
const struct layout communicator_layout = LAYOUT(5, struct communicator_record, name);
const struct layout region_layout = LAYOUT(6, struct region_record, name);
const struct layout sync_layout = LAYOUT_OF_NUMBERS(7, struct sync_record);
const struct layout note_layout = LAYOUT(8, struct note_record, text);
const struct layout current_layout = LAYOUT_OF_NUMBERS(9, struct current_record);
const struct layout end_layout = LAYOUT_OF_NUMBERS(10, struct end_record);
const struct layout thread_total_layout = LAYOUT_OF_NUMBERS(11, struct thread_total);
const struct layout site_total_layout = LAYOUT_OF_NUMBERS(12, struct site_total);
const struct layout region_total_layout = LAYOUT_OF_NUMBERS(13, struct region_total);
const struct layout size_total_layout = LAYOUT_OF_NUMBERS(14, struct size_total);
const struct layout frame_total_layout = LAYOUT_OF_NUMBERS(15, struct frame_total);
const struct layout limit_layout = LAYOUT_OF_NUMBERS(16, struct limit_record);
const struct layout script_layout = LAYOUT(17, struct script_record, function);
const struct layout object_total_layout = LAYOUT_OF_NUMBERS(18, struct object_total);

const struct layout pause_layout = LAYOUT_OF_NUMBERS(24, struct pause_record);
const struct layout window_layout = LAYOUT_OF_NUMBERS(25, struct window_record);
const struct layout relay_layout = LAYOUT_OF_NUMBERS(26, struct relay_record);
const struct layout numbering_layout = LAYOUT(27, struct numbering_record, name);
const struct layout memory_layout = LAYOUT_OF_NUMBERS(28, struct memory_record);
const struct layout neighbour_layout = LAYOUT_OF_NUMBERS(29, struct neighbour_record);
const struct layout queueing_layout = LAYOUT_OF_NUMBERS(30, struct queueing_record);
const struct layout stolen_layout = LAYOUT_OF_NUMBERS(40, struct stolen_record);
const struct layout poll_total_layout = LAYOUT_OF_NUMBERS(31, struct poll_total);
const struct layout mark_total_layout = LAYOUT_OF_NUMBERS(32, struct mark_total);
const struct layout value_total_layout = LAYOUT_OF_NUMBERS(33, struct value_total);
const struct layout phase_total_layout = LAYOUT_OF_NUMBERS(34, struct phase_total);
const struct layout counter_layout = LAYOUT(35, struct counter_record, name);
const struct layout counter_total_layout = LAYOUT_OF_NUMBERS(36, struct counter_total);
const struct layout missed_layout = LAYOUT_OF_NUMBERS(37, struct missed_record);
