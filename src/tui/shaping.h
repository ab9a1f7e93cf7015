// The keys that change the shape of all stacks. Each change is a zoom, so going back undoes it.
#pragma once

#include "tui/row_actions.h"

// May release every screen.
void change_shape(const struct chosen_row *row, enum action action);

// Adds a phrase for each way in which the shape differs from stacks as recorded.
void describe_shape(const struct stack_shape *shape, string_list *phrases, struct arena *arena);
