// What the parts of a flame graph share: its measures, in pixels, and the writing of text.
#pragma once

#include "base/buffer.h"

enum {
    SVG_WIDTH = 1200,
    SVG_MARGIN = 10,
    GRAPH_WIDTH = SVG_WIDTH - 2 * SVG_MARGIN,
    ROW_HEIGHT = 18
};

// Of the usual monospaced fonts at 12 pixels, the widest.
#define CHARACTER_WIDTH 7.25

// Adds any text as character data of XML.
void svg_add_text(struct buffer *svg, const char *text);

// As in ` x="12.50"`.
void svg_add_length(struct buffer *svg, const char *attribute, double pixels);
