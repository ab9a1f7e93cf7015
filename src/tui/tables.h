// The tables behind the tabs.
#pragma once

#include "tui/table_screen.h"

const char *tab_title(enum tab tab);

// A tab's table; with subjects, only their loops or calls.
struct screen *table_screen_of(struct browser *browser, enum tab tab, const subject_list *subjects,
                               bool is_bottom_up);
