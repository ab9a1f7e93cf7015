// A page as one JSON object, with a line for each row.
#pragma once

#include "render/output.h"
#include "view/page.h"

void render_json(struct output *output, const struct page *page);

// Always valid UTF-8, and free of characters that a terminal would act on. NULL gives null.
void json_add_string(struct buffer *buffer, const char *text);
