// The sort keys that need debug information.
#pragma once

#include "view/sort_keys.h"

extern const struct sort_key source_line_key, source_file_key, inlined_key;

// Reads what the keys need, if any of them does, and adds notes about what is missing.
void key_sources_read_debug_info(struct key_sources *sources, const sort_key_list *keys,
                                 const struct selection *selection, struct notes *notes);
