// The kinds of value that options take, each with the type of its field.
#pragma once

#include "cli/options.h"

option_reader read_flag;       // bool
option_reader read_string;     // const char *
option_reader read_path;       // const char *, of something that exists
option_reader read_paths;      // string_list, one of those each time
option_reader read_repeated;   // string_list, one each time
option_reader read_recordings; // the same; the parser adds the recordings that follow
option_reader read_list;       // string_list, split at commas
option_reader read_names;      // string_list, whose items may have commas of their own
option_reader read_events;     // string_list, split at the commas between events
option_reader read_ranges;     // range_list
option_reader read_positive;   // unsigned
option_reader read_duration;   // uint64_t, in nanoseconds
option_reader read_percent;    // struct optional_share
option_reader read_growth;     // the same, and can be over 100%
option_reader read_source_map; // the vector in struct search_paths
option_reader read_jit_file;   // the same
option_reader read_choice;     // int: the position among the spec's values
