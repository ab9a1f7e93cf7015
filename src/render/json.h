// A page as one JSON object, with a line for each row.
#pragma once

#include "render/output.h"
#include "view/page.h"

void render_json(struct output *output, const struct page *page);
