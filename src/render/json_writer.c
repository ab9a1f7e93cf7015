#include "render/json_writer.h"

#include "base/utf8.h"

struct json *json_any_key(struct json *json, const char *key)
{
    json_string(json, key);
    buffer_add_string(json->text, json->is_spaced ? ": " : ":");
    json->needs_comma = false;
    return json;
}

void json_new_line(struct json *json, size_t indent)
{
    buffer_add_string(json->text, json->needs_comma ? ",\n" : "\n");
    buffer_add_repeated(json->text, ' ', indent);
    json->needs_comma = false;
}

void json_string(struct json *json, const char *text)
{
    struct buffer *buffer = json_value(json);
    if (!text) {
        buffer_add_string(buffer, "null");
        return;
    }
    buffer_add_char(buffer, '"');
    for (const char *end = text + strlen(text); text < end;) {
        size_t plain = plain_length_without(text, end - text, '"', '\\');
        buffer_add(buffer, text, plain);
        text += plain;
        if (text == end)
            break;
        uint32_t character = utf8_next(&text, end);
        if (character_is_control(character)) {
            buffer_add_format(buffer, "\\u%04x", character);
            continue;
        }
        if (character == '"' || character == '\\')
            buffer_add_char(buffer, '\\');
        utf8_add(buffer, character);
    }
    buffer_add_char(buffer, '"');
}

void json_display_string(struct json *json, const char *text)
{
    SCOPED_BUFFER struct buffer harmless = {0};
    if (text)
        utf8_add_harmless(&harmless, text, strlen(text));
    json_string(json, buffer_string(&harmless));
}

void json_id(struct json *json, uint32_t id)
{
    if (id == NO_ID)
        buffer_add_string(json_value(json), "-1");
    else
        json_count(json, id);
}

void json_real(struct json *json, double real)
{
    buffer_add_format(json_value(json), "%.6g", real);
}

void json_flag(struct json *json, bool flag)
{
    buffer_add_string(json_value(json), flag ? "true" : "false");
}
