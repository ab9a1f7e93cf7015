// Copies of a perf.data file's parts without the sampled programs' data: their stack memory, their
// registers and the arguments of tracepoints. The copies keep the file's byte order.
#pragma once

#include "format/perf/header.h"

enum {
    // Leaves a quarter of a record's 16-bit size to the other fields.
    MOST_REDACTED_CHAIN_WORDS = 6000
};

bool perf_samples_hold_data(const struct perf_attribute *attribute);

// Whether their callers are found from such data, and so must be unwound before it goes. That holds
// for the kernel's chains too: in code without frame pointers, it takes any word for an address.
static inline bool perf_samples_need_unwinding(const struct perf_attribute *attribute)
{
    return (attribute->fields & FIELD_USER_STACK) ||
           ((attribute->fields & FIELD_CALL_CHAIN) && !attribute->is_unwound);
}

// Appends a copy of a sample. One that needs unwinding gets this chain in place of its own.
void perf_redact_sample(struct buffer *out, const struct perf_attribute *attribute,
                        const struct perf_record *record, const uint64_t *chain,
                        size_t chain_length, bool keeps_registers);

// Whether a record other than a sample belongs in the copy as it is. The others hold such data, or
// have their content elsewhere in the copy.
bool perf_redaction_keeps(const struct perf_record *record);

// What goes before and after the records, in a plain file whatever the original was. The size of
// what goes before does not depend on theirs. `command` replaces the command line.
void perf_redact_header(const struct perf_header *header, const char *command,
                        uint64_t size_of_records, struct buffer *before, struct buffer *after);
