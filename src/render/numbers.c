#include "render/numbers.h"

#include <math.h>

void add_fixed_point(struct buffer *buffer, double value, unsigned decimals)
{
    uint64_t scale = 1;
    for (unsigned i = 0; i < decimals; i++)
        scale *= 10;
    uint64_t units = (uint64_t)MINIMUM(fabs(value) * (double)scale + 0.5, 1e19);
    if (value < 0 && units)
        buffer_add_char(buffer, '-');
    buffer_add_decimal(buffer, units / scale);
    if (!decimals)
        return;
    // The fraction keeps its leading zeros behind a one, which becomes the point.
    size_t point = buffer->count;
    buffer_add_decimal(buffer, scale + units % scale);
    buffer->items[point] = '.';
}

static void add_counts(struct buffer *buffer, const struct count_list *counts)
{
    for (size_t i = 0; i < counts->count; i++) {
        buffer_add_string(buffer, i ? " " : "");
        buffer_add_decimal(buffer, counts->items[i]);
    }
}

void add_number_for_programs(struct buffer *buffer, enum cell_type type, union cell cell)
{
    switch (type) {
    case CELL_NUMBER:
        buffer_add_string(buffer, cell.number < 0 ? "-" : "");
        buffer_add_decimal(buffer, cell.number < 0 ? -cell.count : cell.count);
        break;
    case CELL_ADDRESS:
        buffer_add_string(buffer, "0x");
        buffer_add_hex(buffer, cell.count);
        break;
    case CELL_COUNTS: add_counts(buffer, cell.counts); break;
    case CELL_SHARE: add_fixed_point(buffer, 100 * cell.real, 4); break;
    case CELL_REAL: add_fixed_point(buffer, cell.real, 4); break;
    case CELL_FLAG: buffer_add_string(buffer, cell.count ? "true" : "false"); break;
    default: buffer_add_decimal(buffer, cell.count); break;
    }
}

void add_number_for_readers(struct buffer *buffer, enum cell_type type, union cell cell)
{
    switch (type) {
    case CELL_COUNT: buffer_add_grouped(buffer, cell.count); break;
    case CELL_SHARE:
        add_fixed_point(buffer, 100 * cell.real, 2);
        buffer_add_char(buffer, '%');
        break;
    case CELL_REAL: add_fixed_point(buffer, cell.real, 2); break;
    case CELL_FLAG: buffer_add_string(buffer, cell.count ? "yes" : "no"); break;
    default: add_number_for_programs(buffer, type, cell); break;
    }
}
