// A page for people to read.
#pragma once

#include "render/output.h"
#include "view/page.h"

// All but the notes.
void render_text(struct output *output, const struct page *page);

// Either `all` of them, or their digest.
void render_notes(struct output *output, const struct page *page, bool all);
