// Rows and columns as data. Text, JSON, CSV and the browser all draw the same table.
#pragma once

#include "base/vector.h"

enum cell_type {
    CELL_TEXT,    // .text; like the next two it is NULL where there is none
    CELL_SYMBOL,  // .text, which readers may be shown shortened
    CELL_PATH,    // .text, of which readers may be shown only the end
    CELL_COUNT,   // .count
    CELL_NUMBER,  // .number: an id or a line; NO_NUMBER where there is none
    CELL_ADDRESS, // .count; NO_ADDRESS where there is none
    CELL_SHARE,   // .real, from 0 to 1, given as a percentage
    CELL_REAL,    // .real; NAN where there is none
    CELL_FLAG,    // .count
    CELL_COUNTS,  // .counts, which are not for readers
    CELL_TABLE,   // .table, which the cell owns
};

#define NO_NUMBER INT64_MIN
#define NO_ADDRESS UINT64_MAX

struct count_list {
    const uint64_t *items;
    size_t count;
};

union cell {
    const char *text;
    uint64_t count;
    int64_t number;
    double real;
    const struct count_list *counts;
    struct table *table;
};

// A screen that is too narrow for a table loses the columns that matter least.
enum column_need {
    NEED_ALWAYS,
    NEED_HIGH,
    NEED_MEDIUM,
    NEED_LOW
};

struct column {
    const char *field; // in JSON and CSV; NULL keeps it from those
    const char *title; // for readers; NULL keeps it from them
    enum cell_type type;
    bool is_indented; // by each row's depth
    bool is_signed;   // readers are shown a plus too
    enum column_need need;
};

// What the subjects of a table's rows can be trusted for. The finest comes first.
enum row_meaning {
    ROWS_ARE_PLACES, // within functions
    ROWS_ARE_FUNCTIONS,
    ROWS_ARE_CALLS, // functions, or inlined calls, whose function is that of a row above or below
    ROWS_ARE_OBJECTS,
    ROWS_ARE_THREADS,
};

// What a row is about, so that a reader can go on from it. NO_ID for what it is not about.
struct row_subject {
    uint32_t function, location, context;
    uint32_t depth;      // in a tree, where each row follows its parent
    const char *inlined; // the raw name of a call that was inlined into the function, or NULL
};

#define NO_SUBJECT ((struct row_subject){NO_ID, NO_ID, NO_ID, 0})

// It borrows all strings.
struct table {
    const char *field;          // in JSON; NULL keeps it from there
    const char *title, *footer; // for readers, or NULL
    bool is_titled_by_symbol;   // so that the title may be shown shortened
    bool is_form;               // readers are shown a line for each cell, not for each row
    VECTOR(struct column) columns;
    VECTOR(struct row_subject) rows;
    VECTOR(union cell) cells;
    string_list guides; // none, or for each row the lines of a tree, in place of its indentation

    // A table for programs may hold only a batch of its rows, each with a long table in it. Then
    // this replaces them with the next batch, or gives false.
    bool (*next_batch)(void *source);
    void *source;
};

struct table *table_create(const char *field, const char *title);
void table_destroy(struct table *table);
void table_drop_rows(struct table *table);

void table_add_column_array(struct table *table, const struct column *columns, size_t count);
void table_add_cell_array(struct table *table, const union cell *cells, size_t count);

// Add all columns first. Then begin each row and add its cells, in one go or several:
//
//     table_add_columns(table, {"name", "Name", CELL_TEXT}, {"size", "Size", CELL_COUNT});
//     table_begin_row(table, NO_SUBJECT);
//     table_add_cells(table, {.text = "main"}, {.count = 42});
#define table_add_columns(table, ...)                                                              \
    table_add_column_array(table, (struct column[]){__VA_ARGS__},                                  \
                           ARRAY_LENGTH(((struct column[]){__VA_ARGS__})))
#define table_add_cells(table, ...)                                                                \
    table_add_cell_array(table, (union cell[]){__VA_ARGS__},                                       \
                         ARRAY_LENGTH(((union cell[]){__VA_ARGS__})))

static inline void table_begin_row(struct table *table, struct row_subject subject)
{
    vector_push(&table->rows, subject);
}

static inline union cell *table_row(const struct table *table, size_t row)
{
    return &table->cells.items[row * table->columns.count];
}

static inline union cell table_cell(const struct table *table, size_t row,
                                    const struct column *column)
{
    return table_row(table, row)[vector_index(&table->columns, column)];
}

// The first column with this field, or NULL.
const struct column *table_find_column(const struct table *table, const char *field);

static inline bool cell_is_text(enum cell_type type)
{
    return type == CELL_TEXT || type == CELL_SYMBOL || type == CELL_PATH;
}

bool cell_is_empty(enum cell_type type, union cell cell);
