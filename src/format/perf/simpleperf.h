// What Android's simpleperf adds to perf.data. It is made to be read away from the device, so it
// carries the symbols that its samples hit.
#pragma once

#include "format/perf/header.h"

struct simpleperf_symbol {
    uint64_t address, size;
    struct bytes name;
};

struct simpleperf_file {
    struct bytes path;
    bool is_elf;
    uint64_t code_address, code_offset; // of an ELF file's first executable segment
    VECTOR(struct simpleperf_symbol) symbols;
};

struct simpleperf_files {
    struct cursor cursor;
    bool is_protobuf;
};

struct simpleperf_files simpleperf_files(const struct perf_header *header);

// Reuses `file`, which starts zeroed; the caller frees its symbols at the end.
bool simpleperf_next_file(struct simpleperf_files *files, struct simpleperf_file *file);

// A value from the list of settings, such as "simpleperf_version"; NULL if it has none.
const char *simpleperf_setting(const struct perf_header *header, const char *key);

// The name that the settings give an event; empty if they do not.
struct bytes simpleperf_event_name(const struct perf_header *header, size_t event);
