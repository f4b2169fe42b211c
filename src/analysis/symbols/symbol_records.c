#include "analysis/symbols/symbol_records.h"

#include "analysis/engine/tags.h"

const struct layout wanted_module_layout = LAYOUT(RECORD_WANTED_MODULE, struct wanted_module, path);
const struct layout wanted_symbol_layout = LAYOUT(RECORD_WANTED_SYMBOL, struct wanted_symbol, call);
const struct layout symbol_layout = LAYOUT(RECORD_SYMBOL, struct symbol, function);
const struct layout module_note_layout = LAYOUT(RECORD_MODULE_NOTE, struct module_note, text);
