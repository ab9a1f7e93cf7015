#include "view/table.h"

#include "base/text.h"

#include <math.h>

struct table *table_create(const char *field, const char *title)
{
    struct table *table = allocate(1, sizeof *table);
    *table = (struct table){field, title};
    return table;
}

void table_drop_rows(struct table *table)
{
    for (size_t column = 0; column < table->columns.count; column++) {
        for (size_t row = 0;
             table->columns.items[column].type == CELL_TABLE && row < table->rows.count; row++)
            table_destroy(table_row(table, row)[column].table);
    }
    table->rows.count = table->cells.count = table->guides.count = 0;
}

void table_destroy(struct table *table)
{
    if (!table)
        return;
    table_drop_rows(table);
    vector_deinit(&table->columns);
    vector_deinit(&table->rows);
    vector_deinit(&table->cells);
    vector_deinit(&table->guides);
    free(table);
}

void table_add_column(struct table *table, const struct column *column)
{
    vector_push(&table->columns, *column);
}

struct column *table_find_column(const struct table *table, const char *field)
{
    vector_each(column, &table->columns) {
        if (text_compare(column->field, field) == 0)
            return column;
    }
    return NULL;
}

bool cell_is_empty(enum cell_type type, union cell cell)
{
    switch (type) {
    case CELL_TEXT:
    case CELL_SYMBOL:
    case CELL_PATH: return !cell.text;
    case CELL_NUMBER: return cell.number == NO_NUMBER;
    case CELL_ADDRESS: return cell.count == NO_ADDRESS;
    case CELL_SHARE:
    case CELL_REAL: return isnan(cell.real);
    case CELL_TABLE: return !cell.table;
    case CELL_COUNT:
    case CELL_COUNTS:
    case CELL_FLAG: break;
    }
    return false;
}
