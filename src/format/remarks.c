#include "format/remarks.h"

#include "base/lines.h"
#include "base/text.h"

#include <ctype.h>
#include <limits.h>

enum {
    LONGEST_REASON = 300
};

struct search {
    const char *file_name;
    uint32_t line;
    struct buffer found;
    bool is_ambiguous;
    struct buffer scratch;
};

// As a C string, until the next call.
static char *next_line(struct search *search, struct bytes *text)
{
    search->scratch.count = 0;
    buffer_add_bytes(&search->scratch, take_line(text));
    buffer_string(&search->scratch);
    return search->scratch.items;
}

// NULL if the text does not begin with it.
static char *after(char *text, const char *prefix)
{
    return text_starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

static bool is_wanted(const struct search *search, const char *path, const char *number)
{
    uint64_t line;
    return text_take_decimal(&number, UINT32_MAX, &line) && line == search->line &&
           text_equals(path_base_name(path), search->file_name);
}

static void offer(struct search *search, const char *reason)
{
    const char *const openings[] = {"loop not vectorized: ", "not vectorized: "};
    for (size_t i = 0; i < ARRAY_LENGTH(openings); i++)
        reason += text_starts_with(reason, openings[i]) ? strlen(openings[i]) : 0;
    size_t length = strlen(reason) - text_ends_with(reason, ".");
    struct bytes text = {(const uint8_t *)reason, length};
    if (!length || length > LONGEST_REASON)
        return;
    if (search->found.count)
        search->is_ambiguous |= !bytes_equal(bytes_of_buffer(&search->found), text);
    else
        buffer_add_bytes(&search->found, text);
}

// Takes a YAML scalar from `text`. A plain one ends at any of `ends`.
static void take_scalar(const char **text, const char *ends, struct buffer *value)
{
    const char *at = *text + strspn(*text, " ");
    if (*at != '\'' && *at != '"') {
        buffer_add(value, at, strcspn(at, ends));
        *text = at + strcspn(at, ends);
        return;
    }
    char quote = *at++, escape = quote == '"' ? '\\' : '\'';
    for (; *at; at++) {
        if (*at == escape && (at[1] == quote || at[1] == escape))
            at++;
        else if (*at == quote)
            break;
        buffer_add_char(value, *at);
    }
    *text = at;
}

// One document of clang's.
struct document {
    bool is_analysis, is_of_vectoriser, is_verdict, is_at_wanted_line, is_success;
    struct buffer message;
};

static void read_field(struct search *search, struct document *document, char *line)
{
    const char *rest;
    if ((rest = after(line, "Pass:"))) {
        document->is_of_vectoriser = text_equals(rest + strspn(rest, " "), "loop-vectorize");
    } else if (!document->is_of_vectoriser) {
        return;
    } else if ((rest = after(line, "Name:"))) {
        document->is_verdict = text_equals(rest + strspn(rest, " "), "MissedDetails");
    } else if (after(line, "DebugLoc:") && (rest = strstr(line, "File:"))) {
        SCOPED_BUFFER struct buffer path = {0};
        rest += strlen("File:");
        take_scalar(&rest, ",", &path);
        const char *number = strstr(rest, "Line: ");
        document->is_at_wanted_line =
            number && is_wanted(search, buffer_string(&path), number + strlen("Line: "));
    } else if (after(line, "  - ") && (rest = strchr(line, ':'))) {
        rest++;
        take_scalar(&rest, "", &document->message);
    }
}

// Reasons stand at the lines that cause them, and are followed by a verdict at the loop's own:
//
//     --- !Analysis   Line: 9   'loop not vectorized: ' cannot identify array bounds
//     --- !Missed     Line: 8   MissedDetails
static void search_yaml(struct search *search, struct bytes text)
{
    SCOPED_BUFFER struct buffer reason = {0};
    struct document document = {0};
    while (text.size) {
        char *line = next_line(search, &text);
        if (after(line, "--- !")) {
            document.message.count = 0;
            document = (struct document){.is_analysis = after(line, "--- !Analysis"),
                                         .is_success = after(line, "--- !Passed"),
                                         .message = document.message};
        } else if (!text_equals(line, "...")) {
            // A long path pushes the rest of a position onto the next line.
            while (after(line, "DebugLoc:") && !text_ends_with(line, "}") && text.size &&
                   search->scratch.count < PATH_MAX) {
                buffer_add_bytes(&search->scratch, take_line(&text));
                buffer_string(&search->scratch);
                line = search->scratch.items;
            }
            read_field(search, &document, line);
        } else if (document.is_of_vectoriser && document.is_analysis) {
            if (!reason.count)
                buffer_add_bytes(&reason, bytes_of_buffer(&document.message));
        } else if (document.is_of_vectoriser) {
            bool is_refusal_by_cost = !document.is_verdict && !document.is_success;
            if (document.is_at_wanted_line && document.is_verdict)
                offer(search, buffer_string(&reason));
            else if (document.is_at_wanted_line && is_refusal_by_cost &&
                     text_contains(buffer_string(&document.message), "vectorization"))
                offer(search, buffer_string(&document.message));
            reason.count = 0;
        }
    }
    buffer_deinit(&document.message);
}

// As in "no vectype for stmt: _6 = *_5;".
static bool names_temporary(const char *reason)
{
    for (const char *at = reason; (at = strchr(at, '_')); at++) {
        if (isdigit((uint8_t)at[1]))
            return true;
    }
    return false;
}

// The verdict stands at the loop's line, and its reason comes next:
//
//     k.c:12:3: missed: couldn't vectorize loop
//     k.c:13:9: missed: not vectorized: control flow in loop.
static void search_lines(struct search *search, struct bytes text)
{
    static const char mark[] = ": missed: ";
    bool follows_verdict = false;
    while (text.size) {
        char *line = next_line(search, &text), *message = strstr(line, mark);
        if (!message)
            continue;
        *message = '\0';
        message += strlen(mark);
        if (!text_equals(message, "couldn't vectorize loop")) {
            if (follows_verdict && after(message, "not vectorized: ") && !names_temporary(message))
                offer(search, message);
            follows_verdict = false;
            continue;
        }
        char *column = strrchr(line, ':');
        if (column)
            *column = '\0';
        char *number = strrchr(line, ':');
        if (number)
            *number++ = '\0';
        follows_verdict = number && is_wanted(search, line, number);
    }
}

bool remarks_find_reason(struct bytes text, const char *file_name, uint32_t line,
                         struct buffer *reason)
{
    struct search search = {.file_name = file_name, .line = line};
    text = without_byte_order_mark(text);
    (bytes_start_with(text, "--- !") ? search_yaml : search_lines)(&search, text);
    bool is_found = search.found.count && !search.is_ambiguous;
    if (is_found)
        buffer_add_bytes(reason, bytes_of_buffer(&search.found));
    buffer_deinit(&search.found);
    buffer_deinit(&search.scratch);
    return is_found;
}
