// Reads a function's jump tables into its graph. No table says where it ends: unless the code
// checks the index, it ends before the first entry that is no instruction of the function.
#pragma once

#include "code/flow/table_access.h"

struct table_reader {
    struct flow_reader *reader;
    struct flow_graph *graph;
    struct unexpected_targets *unexpected;
    MAP(struct known_table) known;
    VECTOR(struct sort_item) references; // what the instructions refer to, once it is needed
    uint64_t entries_left;               // keeps the time linear, whatever the code
};

void table_reader_init(struct table_reader *tables, struct flow_reader *reader,
                       struct flow_graph *graph, struct unexpected_targets *unexpected);

// Also cuts each table that ran on into the next.
void table_reader_finish(struct table_reader *tables);

// The table's id, the same for the same table; NO_ID if it leads nowhere in the function.
uint32_t table_reader_add(struct table_reader *tables, struct table_access access);

// The largest array of the function's labels that it refers to, or NO_ID. A threaded interpreter
// copies such labels into its programs, so its jumps do not show where they came from.
uint32_t table_reader_add_labels(struct table_reader *tables, struct slicer *slicer);
