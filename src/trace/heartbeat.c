#include "trace/heartbeat.h"

const struct layout heartbeat_layout = LAYOUT_OF_NUMBERS(19, struct heartbeat_record);
const struct layout stretch_layout = LAYOUT_OF_NUMBERS(20, struct stretch);
const struct layout channel_layout = LAYOUT_OF_NUMBERS(21, struct channel_record);
const struct layout request_layout = LAYOUT_OF_NUMBERS(22, struct request_record);
const struct layout recent_layout = LAYOUT_OF_NUMBERS(23, struct recent_record);
