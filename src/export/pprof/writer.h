// A profile.proto in the making, with the numbers of its fields. Ids are ours plus one.
#pragma once

#include "format/protobuf.h"
#include "query/selection.h"

// clang-format off
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
       PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE, PROFILE_PERIOD,
       PROFILE_COMMENT, PROFILE_DEFAULT_TYPE };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STRING, LABEL_NUMBER };
enum { MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_PATH, MAPPING_BUILD_ID,
       MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINING };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_RAW_NAME, FUNCTION_FILE, FUNCTION_LINE };
// clang-format on

struct image_use {
    code_address first, last;
    uint64_t samples;
    bool is_used, has_names, has_lines;
};

struct pprof_writer {
    const struct selection *selection;
    const struct profile *profile;
    struct buffer whole, message, inner;
    struct string_pool strings; // in the order of the string table
    MAP(struct { const char *key; }) string_ids;
    MAP(struct {
        struct function_key {
            const char *file;
            uint64_t routine;
        } key;
    }) functions;
    bool *is_used; // for each location
    struct image_use *images;
};

// The index in the string table, which gains the string if need be. NULL is the empty string.
uint64_t pprof_string_id(struct pprof_writer *writer, const char *text);
void pprof_add_string(struct pprof_writer *writer, struct buffer *message, unsigned field,
                      const char *text);
