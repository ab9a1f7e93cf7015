// Shared by callgrind.c, which reads the headers of a file, and callgrind_body.c.
#pragma once

#include "format/callgrind.h"
#include "format/jit/lines.h"

enum name_kind {
    NAME_OF_OBJECT,
    NAME_OF_FILE,
    NAME_OF_FUNCTION
};

enum subposition {
    AT_ADDRESS,
    AT_BLOCK,
    AT_LINE,
    SUBPOSITIONS
};

// What a header says of the lines up to the next header.
struct part {
    id_list events;
    uint64_t sums[CALLGRIND_MAX_EVENTS], summary[CALLGRIND_MAX_EVENTS]; // by column
    struct callgrind_scope scope; // for its process and thread
    bool has_body, has_totals;
};

struct parser {
    struct callgrind_file *file;
    struct string_pool *strings;
    MAP(struct {
        struct alias {
            uint64_t kind, number;
        } key;
        const char *name;
    }) aliases;
    struct part part;
    bool is_by_valgrind;
    bool has_subposition[SUBPOSITIONS];
    uint64_t last[SUBPOSITIONS]; // of the last cost line
    struct callgrind_scope scope;
    uint32_t scope_id; // NO_ID until a cost line needs it
    const char *called_object;
    struct callgrind_branch branch; // whose source is on the next line, unless its kind is unknown
};

static inline bool take_prefix(struct bytes *text, const char *prefix)
{
    if (!bytes_start_with(*text, prefix))
        return false;
    *text = bytes_from(*text, strlen(prefix));
    return true;
}

static ALWAYS_INLINE bool take_count(struct bytes *text, uint64_t *number)
{
    *text = without_leading_blanks(*text);
    return bytes_start_with(*text, "0x") ? take_number(text, 16, number)
                                         : take_number(text, 10, number);
}

static inline struct bytes take_word(struct bytes *text)
{
    *text = without_leading_blanks(*text);
    struct bytes word = {text->data, 0};
    while (word.size < text->size && !byte_is_blank(text->data[word.size]))
        word.size++;
    *text = bytes_from(*text, word.size);
    return word;
}

static inline const char *pooled(struct parser *parser, struct bytes text)
{
    text = bytes_before_nul(text);
    return text.size ? string_pool_add(parser->strings, (const char *)text.data, text.size)
                     : string_pool_add_string(parser->strings, CALLGRIND_UNKNOWN);
}

// Cachegrind once wrote a full stop for zero.
static ALWAYS_INLINE bool take_cost(struct bytes *text, uint64_t *count)
{
    *count = 0;
    return take_count(text, count) || take_prefix(text, ".");
}

static inline bool is_word(struct bytes text, const char *word)
{
    return bytes_equal(text, bytes_of_text(word));
}

MUST_CHECK struct error *callgrind_read_cost_line(struct parser *parser, struct bytes text);

// A line of the form KEY=VALUE.
MUST_CHECK struct error *callgrind_read_body_line(struct parser *parser, struct bytes key,
                                                  struct bytes value);
