// Rows and columns as data. Text, JSON, CSV and the browser all draw the same table.
//
// Throughout, "readers" are people, who get text, the browser or HTML. "Programs" get JSON or CSV.
//
// A view states each column once, with its type, field, title and value:
//
//     static void file_columns(struct table *table, const struct file *file, bool shows_owner)
//     {
//         path_column(table, "path", "File", file->path);
//         count_column(table, "bytes", "Bytes", file->size, .need = NEED_LOW);
//         if (shows_owner)
//             text_column(table, "owner", "Owner", name_of(file->owner));
//     }
//
//     file_columns(table, &(struct file){0}, shows_owner);
//     vector_each(file, &files) {
//         table_begin_row(table, NO_SUBJECT);
//         file_columns(table, file, shows_owner);
//     }
//
// The call before the first row declares the columns, so that an empty table has them too. It
// evaluates no value, and any blank row will do for it. Later calls evaluate only the values.
// A value of the wrong type does not compile. Which columns there are must not depend on the row.
#pragma once

#include "base/vector.h"

#include <assert.h>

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
    bool is_grouped;  // a number that is a count, and so has commas for readers
    enum column_need need;
};

// What the subjects of a table's rows can be trusted for. The finest comes first.
enum row_meaning {
    ROWS_ARE_WITHIN_FUNCTIONS, // such as lines, or inlined code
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

static inline void table_begin_row(struct table *table, struct row_subject subject)
{
    assert(table->cells.count == table->rows.count * table->columns.count);
    vector_push(&table->rows, subject);
}

// Each takes (table, field, title, value), and then any other members of struct column by name.
#define text_column(...) TABLE_COLUMN(CELL_TEXT, __VA_ARGS__)
#define symbol_column(...) TABLE_COLUMN(CELL_SYMBOL, __VA_ARGS__)
#define path_column(...) TABLE_COLUMN(CELL_PATH, __VA_ARGS__)
#define count_column(...) TABLE_COLUMN(CELL_COUNT, __VA_ARGS__)
#define number_column(...) TABLE_COLUMN(CELL_NUMBER, __VA_ARGS__)
#define address_column(...) TABLE_COLUMN(CELL_ADDRESS, __VA_ARGS__)
#define share_column(...) TABLE_COLUMN(CELL_SHARE, __VA_ARGS__)
#define real_column(...) TABLE_COLUMN(CELL_REAL, __VA_ARGS__)
#define flag_column(...) TABLE_COLUMN(CELL_FLAG, __VA_ARGS__)
#define counts_column(...) TABLE_COLUMN(CELL_COUNTS, __VA_ARGS__)
#define nested_column(...) TABLE_COLUMN(CELL_TABLE, __VA_ARGS__)

// The value, or zero while the columns are declared. For what several columns share, if a blank
// row cannot give it.
#define IF_ROW(table, value) ((table)->rows.count ? (value) : (__typeof__(value)){0})

#define TABLE_COLUMN(cell_type, table, its_field, its_title, value, ...)                           \
    ((table)->rows.count ? table_add_cell(table, TYPED_CELL(cell_type, value))                     \
                         : table_add_column(table, &(struct column){.field = (its_field),          \
                                                                    .title = (its_title),          \
                                                                    .type = (cell_type),           \
                                                                    __VA_ARGS__}))

// The C types that each type of cell accepts. A comparison is an int.
// clang-format off
#define TYPED_CELL(type, value) ((union cell){type##_FROM(value)})
#define CELL_TEXT_FROM(v) .text = _Generic(v, const char *: (v), char *: (v))
#define CELL_SYMBOL_FROM CELL_TEXT_FROM
#define CELL_PATH_FROM CELL_TEXT_FROM
#define CELL_COUNT_FROM(v) .count = _Generic((v) + 0U, uint64_t: (v), unsigned: (v))
#define CELL_NUMBER_FROM(v) .number = _Generic((v) + (int64_t)0, int64_t: (v))
#define CELL_ADDRESS_FROM(v) .count = _Generic(v, uint64_t: (v))
#define CELL_REAL_FROM(v) .real = _Generic(v, double: (v))
#define CELL_SHARE_FROM CELL_REAL_FROM
#define CELL_FLAG_FROM(v) .count = _Generic(+(v), int: (v))
#define CELL_COUNTS_FROM(v) .counts = _Generic(v, const struct count_list *: (v))
#define CELL_TABLE_FROM(v) .table = _Generic(v, struct table *: (v))
// clang-format on

void table_add_column(struct table *table, const struct column *column);

static inline void table_add_cell(struct table *table, union cell cell)
{
    vector_push(&table->cells, cell);
}

// For a line or a depth, where zero means that there is none.
static inline int64_t number_unless_zero(uint32_t number)
{
    return number ? number : NO_NUMBER;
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
struct column *table_find_column(const struct table *table, const char *field);

static inline bool cell_is_text(enum cell_type type)
{
    return type == CELL_TEXT || type == CELL_SYMBOL || type == CELL_PATH;
}

bool cell_is_empty(enum cell_type type, union cell cell);
