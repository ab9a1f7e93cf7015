// A page's main table as CSV. Where rows hold a table of their own, there is a line for each inner
// row, which begins with its outer row's cells. An outer row with no inner ones has one line.
#pragma once

#include "render/output.h"
#include "view/page.h"

void render_csv(struct output *output, const struct page *page);
