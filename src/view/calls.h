// Who calls what.
#pragma once

#include "query/call_tree.h"
#include "view/parts.h"

// Adds the table `nodes`: the tree, depth first, as far as totals reach `least_share`.
struct table *view_call_tree(struct page *page, struct call_tree *tree, double least_share);

// A tree beneath or above chosen routines is trimmed by their cost, however small that is. This is
// the factor: the costliest one's share, or 1 if none were chosen.
double call_tree_top_share(struct call_tree *tree);

// The callers and callees of some routines, which it ranks. Readers get two tables for each.
// Programs get the table `functions`, whose rows each hold a table `calls`.
void view_call_sites(struct page *page, const struct selection *selection, id_list *routines,
                     struct row_limits limits, bool is_for_readers);
