// The table of taken branches, the commonest first.
#pragma once

#include "query/branches.h"
#include "view/parts.h"

// Of the branches that begin or end in some functions, or with NULL of all.
void view_branches(struct page *page, const struct selection *selection, const id_list *functions,
                   struct row_limits limits);
