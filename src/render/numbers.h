// Formats the cells of a table that are not text.
#pragma once

#include "base/buffer.h"
#include "view/table.h"

void add_fixed_point(struct buffer *buffer, double value, unsigned decimals);

// The cell must not be empty.
void add_number_for_readers(struct buffer *buffer, enum cell_type type, union cell cell);
void add_number_for_programs(struct buffer *buffer, enum cell_type type, union cell cell);
