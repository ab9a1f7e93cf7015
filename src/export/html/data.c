#include "base/utf8.h"
#include "export/html/document.h"

void data_add_text(struct buffer *data, const char *text)
{
    SCOPED_BUFFER struct buffer harmless = {0};
    if (text)
        utf8_add_harmless(&harmless, text, strlen(text));
    json_add_string(data, buffer_string(&harmless));
    buffer_add_char(data, ',');
}

void data_add_number(struct buffer *data, uint64_t number)
{
    buffer_add_decimal(data, number);
    buffer_add_char(data, ',');
}

void data_add_id(struct buffer *data, uint32_t id)
{
    if (id == NO_ID)
        buffer_add_string(data, "-1,");
    else
        data_add_number(data, id);
}

void data_add_share(struct buffer *data, double share)
{
    buffer_add_format(data, "%.6g,", share);
}

void data_add_line(struct buffer *data, const struct line *line)
{
    SCOPED_BUFFER struct buffer text = {0};
    uint32_t start = 0;
    buffer_add_char(data, '[');
    vector_each(span, &line->spans) {
        text.count = 0;
        buffer_add(&text, line->text.items + start, span->end - start);
        buffer_add_char(data, '[');
        data_add_number(data, span->style);
        json_add_string(data, buffer_string(&text));
        data_close(data, ']');
        start = span->end;
    }
    data_close(data, ']');
}

void data_close(struct buffer *data, char bracket)
{
    data->count -= *vector_last(data) == ',';
    buffer_add_char(data, bracket);
    buffer_add_char(data, ',');
}

struct buffer *data_key(struct buffer *data, const char *key)
{
    json_add_string(data, key);
    buffer_add_char(data, ':');
    return data;
}
