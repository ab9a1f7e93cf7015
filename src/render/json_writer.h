// Writes JSON text, and puts the commas where they belong:
//
//     struct json json = {&buffer};
//     json_open(&json, '{');
//     json_string(json_key(&json, "name"), "main");
//     json_open(json_key(&json, "lines"), '[');
//     json_count(&json, 15);
//     json_count(&json, 17);
//     json_close(&json, ']');
//     json_close(&json, '}');                        // {"name":"main","lines":[15,17]}
#pragma once

#include "base/buffer.h"

struct json {
    struct buffer *text; // may be flushed at any point
    bool is_spaced;      // with a space after each comma and colon
    bool needs_comma;    // before the next key or value
};

// Begins a value, which the caller then writes into the buffer that this gives.
static inline struct buffer *json_value(struct json *json)
{
    if (json->needs_comma) {
        buffer_add_char(json->text, ',');
        if (json->is_spaced)
            buffer_add_char(json->text, ' ');
    }
    json->needs_comma = true;
    return json->text;
}

// Gives `json`, for the member's value to be added.
struct json *json_any_key(struct json *json, const char *key);

// The same, but faster and never spaced, for a literal with nothing to escape.
#define json_key(json, key) json_quoted_key(json, ",\"" key "\":")

static ALWAYS_INLINE struct json *json_quoted_key(struct json *json, const char *with_comma)
{
    if (json->needs_comma)
        buffer_add_string(json->text, with_comma);
    else
        buffer_add_string(json->text, with_comma + 1);
    json->needs_comma = false;
    return json;
}

static inline void json_open(struct json *json, char bracket)
{
    buffer_add_char(json_value(json), bracket);
    json->needs_comma = false;
}

static inline void json_close(struct json *json, char bracket)
{
    buffer_add_char(json->text, bracket);
    json->needs_comma = true;
}

// Puts the next key or value on a line of its own.
void json_new_line(struct json *json, size_t indent);

// Always valid UTF-8, and free of characters that a terminal would act on. NULL gives null.
void json_string(struct json *json, const char *text);

// For text that will be drawn as it is: control characters are shown as escapes, and NULL gives "".
void json_display_string(struct json *json, const char *text);

static inline void json_count(struct json *json, uint64_t count)
{
    buffer_add_decimal(json_value(json), count);
}

void json_id(struct json *json, uint32_t id);   // NO_ID gives -1
void json_real(struct json *json, double real); // to six digits
void json_flag(struct json *json, bool flag);
