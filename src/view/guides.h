// The lines that join the rows of a tree. An only child stands straight beneath its parent, or long
// chains of calls would leave no room for names.
//
//     main
//     run              main's only callee
//     ├ parse
//     │ read_token
//     ╰ evaluate
#pragma once

#include "base/string_pool.h"
#include "view/table.h"

// Sets the guides of some rows, as they look when shown in this order, each after its parent. With
// NULL, those of all rows in their own order.
void table_set_guides(struct table *table, const id_list *order, struct string_pool *strings);
