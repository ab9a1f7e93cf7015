#include "code/flow/loop_text.h"

#include <ctype.h>
#include <strings.h>

enum {
    MAX_LOOP_LINES = 10000,
    TAB_WIDTH = 8,
    CONTINUATION_COLUMN = 5, // of fixed-form Fortran, counted from zero
};

#define NO_STATEMENT UINT32_MAX

static bool is_word_character(uint8_t character)
{
    return isalnum(character) || character == '_';
}

// Takes the next word off `text`; none once a comment or a string begins.
static struct bytes take_word(struct bytes *text)
{
    for (; text->size && !is_word_character(text->data[0]); *text = bytes_from(*text, 1)) {
        bool is_quote = text->data[0] == '"' && !bytes_start_with(*text, "\"'");
        if (is_quote || bytes_start_with(*text, "//") || bytes_start_with(*text, "/*"))
            return (struct bytes){0};
    }
    size_t length = 0;
    while (length < text->size && is_word_character(text->data[length]))
        length++;
    struct bytes word = bytes_slice(*text, 0, length);
    *text = bytes_from(*text, length);
    return word;
}

// `words` are parted by spaces.
static bool is_among(struct bytes word, const char *words)
{
    for (size_t length; (length = strcspn(words, " ")); words += length + (words[length] == ' '))
        if (length == word.size && !memcmp(word.data, words, length))
            return true;
    return false;
}

static bool is_fortran_word(struct bytes word, const char *wanted)
{
    return word.size == strlen(wanted) && !strncasecmp((const char *)word.data, wanted, word.size);
}

static bool has_word(struct bytes text, const char *words)
{
    for (struct bytes word; (word = take_word(&text)).size;)
        if (is_among(word, words))
            return true;
    return false;
}

static struct bytes ending_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    return bytes_of_text(dot ? dot + 1 : "");
}

bool is_assembly_file(const char *name)
{
    return is_among(ending_of(name), "s S asm");
}

enum text_syntax syntax_of_file(const char *name)
{
    struct bytes ending = ending_of(name);
    if (is_among(ending, "f F for FOR f77 F77 ftn FTN"))
        return SYNTAX_FIXED_FORM_FORTRAN;
    return is_among(ending, "f90 F90 f95 F95 f03 F03 f08 F08") ? SYNTAX_FORTRAN : SYNTAX_BRACES;
}

// A line without its indentation.
struct code_line {
    struct bytes text;
    // Twice its column, and one more if it closes a block, to which it thereby belongs.
    // NO_STATEMENT for a blank line, a comment, a directive, an opening brace or a label.
    uint32_t level;
    bool is_labelled; // with a number, in Fortran
};

static bool is_fortran_filler(const struct loop_text *text, struct bytes line)
{
    if (text->syntax != SYNTAX_FIXED_FORM_FORTRAN || !line.size)
        return false;
    bool is_continuation = bytes_start_with(line, "     ") && line.size > CONTINUATION_COLUMN &&
                           !strchr(" \t0", line.data[CONTINUATION_COLUMN]);
    return is_continuation || strchr("Cc*", line.data[0]);
}

static uint32_t fortran_level(struct bytes code, uint32_t column, bool is_labelled)
{
    if (!code.size || strchr("!#&", code.data[0]))
        return NO_STATEMENT;
    struct bytes word = take_word(&code);
    return 2 * column + (is_fortran_word(word, "end") || is_fortran_word(word, "enddo") ||
                         (is_labelled && is_fortran_word(word, "continue")));
}

static uint32_t braced_level(struct bytes code, uint32_t column)
{
    // A star begins `*p = 0;` as well as the lines of a comment.
    bool is_comment =
        bytes_start_with(code, "*") && (code.size == 1 || strchr(" */", code.data[1]));
    if (!code.size || is_comment || strchr("#/{", code.data[0]))
        return NO_STATEMENT;
    bool closes = code.data[0] == '}';
    bool is_label = is_among(take_word(&code), "case") ||
                    (bytes_start_with(code, ":") && !bytes_start_with(code, "::") &&
                     !has_word(code, "for while do loop"));
    return is_label ? NO_STATEMENT : 2 * column + closes;
}

static struct code_line read_line(const struct loop_text *text, uint32_t number)
{
    struct bytes code = source_file_line(text->file, number);
    if (is_fortran_filler(text, code))
        return (struct code_line){.level = NO_STATEMENT};
    bool is_fortran = text->syntax != SYNTAX_BRACES, is_labelled = false;
    uint32_t column = 0;
    for (; code.size && (isblank(code.data[0]) || (is_fortran && isdigit(code.data[0])));
         code = bytes_from(code, 1)) {
        is_labelled |= !isblank(code.data[0]);
        column += code.data[0] == '\t' ? TAB_WIDTH - column % TAB_WIDTH : 1;
    }
    return (struct code_line){.text = code,
                              .level = is_fortran ? fortran_level(code, column, is_labelled)
                                                  : braced_level(code, column),
                              .is_labelled = is_labelled};
}

bool has_label(const struct loop_text *text, uint32_t first, uint32_t last)
{
    for (uint32_t number = first; number <= last; number++) {
        struct code_line line = read_line(text, number);
        if (line.is_labelled)
            return true;
        if (line.level != NO_STATEMENT || !line.text.size || !is_word_character(line.text.data[0]))
            continue;
        if (!is_among(take_word(&line.text), "case default"))
            return true;
    }
    return false;
}

// `do i = 1, n`, perhaps with a name before it: `rows: do i = 1, n`.
static bool is_fortran_loop(struct code_line line)
{
    struct bytes word = take_word(&line.text);
    if (bytes_start_with(line.text, ":") || bytes_start_with(line.text, " :"))
        word = take_word(&line.text);
    return line.level != NO_STATEMENT &&
           (is_fortran_word(word, "do") || is_fortran_word(word, "forall"));
}

// Such as list_for_each_entry or TAILQ_FOREACH, where `rest` shows that it is called.
static bool is_loop_macro(struct bytes word, struct bytes rest)
{
    static const char *const parts[] = {"_each", "foreach", "_EACH", "FOREACH"};
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
        if (memmem(word.data, word.size, parts[i], strlen(parts[i])))
            return bytes_start_with(rest, "(") || bytes_start_with(rest, " (");
    return false;
}

static bool has_loop_keyword(const struct loop_text *text, struct code_line line)
{
    if (text->syntax != SYNTAX_BRACES)
        return is_fortran_loop(line);
    for (struct bytes word; (word = take_word(&line.text)).size;)
        if (is_among(word, "for while do loop foreach") || is_loop_macro(word, line.text))
            return true;
    return false;
}

bool is_choice_line(const struct source_file *file, uint32_t line)
{
    struct bytes text = source_file_line(file, line);
    return is_among(take_word(&text), "if else switch");
}

bool is_macro_line(const struct loop_text *text, uint32_t line)
{
    struct bytes code = read_line(text, line).text;
    return text->syntax == SYNTAX_BRACES && code.size && is_word_character(code.data[0]) &&
           !is_among(take_word(&code),
                     "if for while switch return match catch try synchronized func") &&
           bytes_start_with(code, "(");
}

// A macro that is followed by a block stands for a loop's head, unless it begins the function:
//
//     REP(i, n) {
static bool is_loop_line(const struct loop_text *text, uint32_t number, struct code_line line)
{
    if (has_loop_keyword(text, line))
        return true;
    if (!text->first_line || number <= text->first_line || !is_macro_line(text, number) ||
        memchr(line.text.data, ';', line.text.size) || !isupper(line.text.data[0]) ||
        !strchr("){", line.text.data[line.text.size - 1]))
        return false;
    struct bytes name = take_word(&line.text);
    return !islower(name.data[name.size - 1]);
}

// The nearest line above that is less deep than `level`, or zero.
static uint32_t find_opening(const struct loop_text *text, uint32_t line, uint32_t level)
{
    struct indented_run *run = text->run;
    bool is_run_deep = run->file == text->file && run->level >= level;
    uint32_t top = MAXIMUM(MAXIMUM(text->first_line, 1), line - MINIMUM(line, MAX_LOOP_LINES));
    uint32_t at = line; // the lines from here to `line` are not it
    while (level && at > top) {
        if (is_run_deep && run->first < at && at <= run->end)
            at = run->first;
        else if (read_line(text, at - 1).level < level)
            break;
        else
            at--;
    }
    if (line - at > run->end - run->first)
        *run = (struct indented_run){.file = text->file, .first = at, .end = line, .level = level};
    return level && at > top ? at - 1 : 0;
}

// The nearest line below that is no deeper than `level`, or else one past the last.
static uint32_t find_end(const struct loop_text *text, uint32_t line, uint32_t level)
{
    uint32_t at = line + 1;
    while (at <= text->file->line_count && at - line < MAX_LOOP_LINES &&
           read_line(text, at).level > level)
        at++;
    return at;
}

static bool opens_do_while(const struct loop_text *text, uint32_t line)
{
    struct bytes code = read_line(text, line).text;
    return text->syntax == SYNTAX_BRACES && has_word(code, "do") && !has_word(code, "while for");
}

// The statement that has a keyword on `line`.
static struct loop_statement statement_on(const struct loop_text *text, uint32_t line)
{
    struct code_line own = read_line(text, line);
    if (own.level == NO_STATEMENT)
        return (struct loop_statement){.line = line, .first = line, .last = line};
    struct loop_statement found = {.line = line, .first = line};
    uint32_t level = own.level & ~1U;
    if (opens_do_while(text, line)) {
        // The `while` follows the closing brace on its line, or on the next.
        uint32_t end = find_end(text, line, level + 1);
        if (!has_word(read_line(text, end).text, "while"))
            end = find_end(text, line, level);
        found.line = has_word(read_line(text, end).text, "while") ? end : line;
    } else if (has_word(own.text, "while")) {
        uint32_t opening = find_opening(text, line, level + 1);
        found.first = opens_do_while(text, opening) &&
                              (own.level > level || statement_on(text, opening).line == line)
                          ? opening
                          : line;
    }
    found.last = find_end(text, found.line, level) - 1;
    return found;
}

// `do { … } while (0)` is only a block.
static bool runs_once(const struct loop_text *text, struct loop_statement statement)
{
    struct bytes code = read_line(text, statement.line).text, word;
    while ((word = take_word(&code)).size && !is_among(word, "for while"))
        continue;
    return is_among(word, "while") && is_among(take_word(&code), "0 false") &&
           bytes_start_with(code, ")");
}

static struct loop_statement loop_on(const struct loop_text *text, uint32_t line)
{
    if (!is_loop_line(text, line, read_line(text, line)))
        return (struct loop_statement){0};
    struct loop_statement statement = statement_on(text, line);
    return runs_once(text, statement) ? (struct loop_statement){0} : statement;
}

static struct loop_statement find_loop_around(const struct loop_text *text, uint32_t line)
{
    struct loop_statement found = {0};
    while (!found.line && (line = find_opening(text, line, read_line(text, line).level)))
        found = loop_on(text, line);
    return found;
}

struct loop_statement find_loop_at(const struct loop_text *text, uint32_t line)
{
    struct loop_statement found = loop_on(text, line);
    return found.line ? found : find_loop_around(text, line);
}

struct loop_statement find_outer_loop(const struct loop_text *text, struct loop_statement inner)
{
    return find_loop_around(text, inner.first);
}
