// Going on from a row of a table: to its code or its calls, or into its object or thread.
#pragma once

#include "tui/table_screen.h"

struct chosen_row {
    struct browser *browser;
    enum row_meaning meaning;
    unsigned dimensions;        // that the table's rows tell apart
    struct row_subject subject; // NO_SUBJECT if the table is empty
    const char *loop;           // the number of the loop that it is, or NULL
};

// May release every screen.
void act_on_row(const struct chosen_row *row, enum action action);
