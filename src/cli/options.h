// The command line, parsed. One table in option_table.c serves both parsing and help.
#pragma once

#include "base/arena.h"
#include "profile/counting/filter.h"
#include "query/selection.h"
#include "record/recorder.h"
#include "view/listing/settings.h"

enum output_format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV
};

enum color_choice {
    COLOR_AUTO,
    COLOR_ALWAYS,
    COLOR_NEVER
};

// All zeros is the default. A choice is an int, so that the table can set it.
struct options {
    string_list arguments; // what is left after the options
    bool wants_help, wants_version;
    bool unneeded_flag; // one of perf's that asks for what is done anyway

    string_list inputs;
    string_list event_names; // each is OLD=NEW
    unsigned jobs;

    struct selection_request selection;
    struct sample_filter filter; // but for its times, which need the recording
    const char *time_range;
    struct optional_share {
        bool is_given;
        double share;
    } percent_limit;

    struct search_paths paths;

    int format; // enum output_format
    int color;  // enum color_choice
    bool wants_ascii, wants_stdio, wants_tui;

    string_list sort_keys;
    uint64_t time_quantum; // in nanoseconds
    const char *loop_number;
    bool wants_children, wants_no_children;
    bool wants_top_down, wants_bottom_up;
    const char *export_format, *output_path;
    bool omits_source, keeps_private_data;
    int weight; // enum export_weight
    int view;   // enum listing_view
    struct listing_settings listing;

    struct record_request record;
    bool is_quiet;

    string_list old_inputs, new_inputs;
    int comparison_unit; // enum comparison_unit
    struct optional_share fail_above;
    bool runs_commands;
    unsigned time_limit; // in seconds

    struct {
        string_list binaries, weighted_inputs, lists;
        unsigned indexed_version;
        bool is_sparse;
    } pgo;

    struct {
        unsigned older_than; // in days
        bool removes_all;
    } cache;

    struct arena arena;
};

// Each command takes some groups, and an option is in no more than one of those.
enum option_group {
    GROUP_REPORT = 1 << 0,
    GROUP_LISTING = 1 << 1,
    GROUP_CALLS = 1 << 2,
    GROUP_EXPORT = 1 << 3,
    GROUP_ARCHIVE = 1 << 4,
    GROUP_PGO_SHOW = 1 << 5,
    GROUP_PGO_MERGE = 1 << 6,
    GROUP_RECORD = 1 << 7,
    GROUP_DIFF = 1 << 8,
    GROUP_LOOPS = 1 << 9,
    GROUP_BROWSER = 1 << 10,
    GROUP_INPUT = 1 << 11,
    GROUP_FILTERS = 1 << 12,
    GROUP_FILES = 1 << 13,
    GROUP_OUTPUT = 1 << 14,
    GROUP_HELP = 1 << 15,
    GROUP_INPUT_FILES = 1 << 16,
    GROUP_CACHE = 1 << 17,
    GROUP_CACHE_PRUNE = 1 << 18,
    GROUP_WHY = 1 << 19,
    GROUPS_OF_PGO = GROUP_PGO_SHOW | GROUP_PGO_MERGE,
    GROUPS_OF_READING =
        GROUP_INPUT_FILES | GROUP_INPUT | GROUP_FILTERS | GROUP_FILES | GROUP_OUTPUT | GROUP_HELP,
};

struct option_spec;

// Stores an option's value, which is NULL for a flag, in its field of the options.
typedef struct error *option_reader(const struct option_spec *spec, const char *value, void *field,
                                    struct arena *arena);

struct option_spec {
    unsigned group; // one enum option_group or several
    char letter;    // or zero
    const char *name;
    const char *value; // as help shows it, or NULL for a flag; of a choice, "first|second"
    option_reader *read;
    size_t field; // its offset
    const char *help;
};

// As in --user-regs[=LIST].
static inline bool option_value_is_optional(const struct option_spec *spec)
{
    return spec->value && spec->value[0] == '[' && spec->value[1] == '=';
}

extern const struct option_spec option_specs[];
extern const size_t option_spec_count;

const char *option_group_title(enum option_group group);

// Reads the words after the command's name. Deinitialise the options even after an error.
MUST_CHECK struct error *options_parse(struct options *options, unsigned groups, int word_count,
                                       char **words);
void options_deinit(struct options *options);
