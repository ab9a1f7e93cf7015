#include "code/flow/loop_text.h"

#include <ctype.h>

enum {
    MAX_LOOP_LINES = 10000,
    TAB_WIDTH = 8,
};

static bool is_word_character(uint8_t character)
{
    return isalnum(character) || character == '_';
}

// Takes the next word off `text`; none once a comment or a string begins.
static struct bytes take_word(struct bytes *text)
{
    for (; text->size && !is_word_character(text->data[0]); *text = bytes_from(*text, 1))
        if (text->data[0] == '"' || bytes_start_with(*text, "//") || bytes_start_with(*text, "/*"))
            return (struct bytes){0};
    size_t length = 0;
    while (length < text->size && is_word_character(text->data[length]))
        length++;
    struct bytes word = bytes_slice(*text, 0, length);
    *text = bytes_from(*text, length);
    return word;
}

static bool is_word(struct bytes word, const char *wanted)
{
    return word.size == strlen(wanted) && bytes_start_with(word, wanted);
}

// Macros such as list_for_each_entry count too.
static bool has_loop_keyword(struct bytes text)
{
    for (struct bytes word; (word = take_word(&text)).size;)
        if (is_word(word, "for") || is_word(word, "while") || is_word(word, "do") ||
            is_word(word, "loop") || is_word(word, "foreach") ||
            memmem(word.data, word.size, "_each", strlen("_each")) ||
            memmem(word.data, word.size, "EACH", strlen("EACH")))
            return true;
    return false;
}

// UINT32_MAX for what opens no statement: a blank line, a comment, a directive, a brace, a label.
static uint32_t indentation(struct bytes text)
{
    uint32_t column = 0;
    for (; text.size && isblank(text.data[0]); text = bytes_from(text, 1))
        column += text.data[0] == '\t' ? TAB_WIDTH - column % TAB_WIDTH : 1;
    if (!text.size || strchr("#/*{", text.data[0]))
        return UINT32_MAX;
    bool is_case = is_word(take_word(&text), "case");
    return is_case || (bytes_start_with(text, ":") && !bytes_start_with(text, "::") &&
                       !has_loop_keyword(text))
               ? UINT32_MAX
               : column;
}

uint32_t find_loop_keyword(const struct source_file *file, uint32_t line, uint32_t first_line)
{
    if (has_loop_keyword(source_file_line(file, line)))
        return line;
    uint32_t depth = indentation(source_file_line(file, line));
    for (uint32_t at = line;
         depth > 0 && at > MAXIMUM(first_line, 1) && line - at < MAX_LOOP_LINES;) {
        struct bytes text = source_file_line(file, --at);
        if (indentation(text) >= depth)
            continue;
        if (has_loop_keyword(text))
            return at;
        depth = indentation(text);
    }
    return 0;
}

bool is_choice_line(const struct source_file *file, uint32_t line)
{
    struct bytes text = source_file_line(file, line), word = take_word(&text);
    return is_word(word, "if") || is_word(word, "else") || is_word(word, "switch");
}
