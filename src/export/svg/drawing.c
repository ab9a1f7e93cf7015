#include "export/svg/drawing.h"

#include "base/utf8.h"
#include "render/numbers.h"

void svg_add_text(struct buffer *svg, const char *text)
{
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t character = utf8_next(&text, end);
        bool is_in_xml = character != 0xfffe && character != 0xffff;
        if (character == '&')
            buffer_add_string(svg, "&amp;");
        else if (character == '<')
            buffer_add_string(svg, "&lt;");
        else if (character == '>')
            buffer_add_string(svg, "&gt;");
        else if (character_is_control(character) || !is_in_xml)
            utf8_add_escaped(svg, character);
        else
            utf8_add(svg, character);
    }
}

void svg_add_length(struct buffer *svg, const char *attribute, double pixels)
{
    buffer_add_char(svg, ' ');
    buffer_add_string(svg, attribute);
    buffer_add_string(svg, "=\"");
    add_fixed_point(svg, pixels, 2);
    buffer_add_char(svg, '"');
}
