// What perf's own features tell of the recorded machine.
#pragma once

#include "format/machine.h"
#include "format/perf/header.h"

struct machine perf_header_machine(const struct perf_header *header);

// Takes in one cache as Linux describes it, with a type such as "Data" and a size such as "48K".
void machine_add_cache(struct machine *machine, uint32_t level, const char *type, const char *size,
                       uint32_t line_size);
