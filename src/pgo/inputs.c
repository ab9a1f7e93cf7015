#include "pgo/inputs.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"
#include "format/llvm/indexed.h"
#include "format/llvm/raw.h"

#include <ctype.h>
#include <errno.h>
#include <fts.h>
#include <stdio.h>

enum content {
    CONTENT_RAW,
    CONTENT_INDEXED,
    CONTENT_OTHER,
    CONTENT_KINDS
};

// What is called a raw profile is taken for one, so that a damaged one is not passed over.
static enum content content_of(const char *path)
{
    SCOPED(file_unmap) struct mapped_file file = {0};
    if (text_ends_with(path, ".profraw") || (file_map(path, &file) && llvm_is_raw(file.bytes)))
        return CONTENT_RAW;
    return llvm_is_indexed(file.bytes) ? CONTENT_INDEXED : CONTENT_OTHER;
}

static struct error *list_folder(const char *path, struct arena *arena,
                                 string_list found[CONTENT_KINDS])
{
    FTS *walk =
        fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!walk)
        return error_create("%s: %s", path, strerror(errno));
    struct error *error = NULL;
    for (FTSENT *entry; !error && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS) {
            error = error_create("%s: %s", entry->fts_path, strerror(entry->fts_errno));
        } else if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL) {
            string_list *alike = &found[content_of(entry->fts_path)];
            vector_push(alike, arena_string(arena, entry->fts_path));
        }
    }
    fts_close(walk);
    for (size_t kind = 0; kind < CONTENT_KINDS; kind++)
        vector_sort(&found[kind], compare_strings);
    return error;
}

static struct error *add_folder(struct pgo_inputs *inputs, const char *path, uint64_t weight)
{
    string_list found[CONTENT_KINDS] = {0};
    struct error *error = list_folder(path, &inputs->arena, found);
    const string_list *raw = &found[CONTENT_RAW], *indexed = &found[CONTENT_INDEXED];
    if (!error && !raw->count && !indexed->count)
        error = error_create("%s: holds no LLVM profile; an instrumented program writes to the "
                             "path in LLVM_PROFILE_FILE when it exits",
                             path);
    const string_list *taken = raw->count ? raw : indexed;
    vector_each(file, taken)
        vector_push(inputs, (struct pgo_input){*file, weight});
    for (size_t i = 0; raw->count && i < indexed->count; i++)
        notes_add(
            &inputs->notes, NOTE_SKIPPED_PROFILE, 0,
            "%s: left out, as it may be merged from the raw profiles in %s; name it to add it",
            indexed->items[i], path);
    for (size_t i = 0; i < CONTENT_KINDS; i++)
        vector_deinit(&found[i]);
    return error;
}

struct error *pgo_inputs_add(struct pgo_inputs *inputs, const char *path, uint64_t weight)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_create("%s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return add_folder(inputs, path, weight);
    vector_push(inputs, (struct pgo_input){arena_string(&inputs->arena, path), weight});
    return NULL;
}

// Gives what follows "WEIGHT,", or NULL.
static const char *read_weight(const char *text, uint64_t *weight)
{
    if (!text_take_decimal(&text, UINT64_MAX, weight) || !*weight || *text != ',')
        return NULL;
    return text + 1 + strspn(text + 1, " \t");
}

struct error *pgo_inputs_add_weighted(struct pgo_inputs *inputs, const char *text)
{
    uint64_t weight = 0;
    const char *path = read_weight(text, &weight);
    if (!path)
        return error_usage("\"%s\" is not WEIGHT,FILE with a whole weight of 1 or more", text);
    return pgo_inputs_add(inputs, path, weight);
}

static struct error *add_line(struct pgo_inputs *inputs, struct bytes text)
{
    if (bytes_before_nul(text).size != text.size)
        return error_create("holds NUL bytes; a list is UTF-8 text with a path on each line");
    while (text.size && isspace(text.data[text.size - 1]))
        text.size--;
    SCOPED_FREE char *copy = string_copy(text.data, text.size);
    const char *line = copy + text.size - without_byte_order_mark(text).size;
    line += strspn(line, " \t");
    if (!*line || *line == '#')
        return NULL;
    uint64_t weight = 0;
    const char *path = read_weight(line, &weight);
    struct stat status;
    if (!path && strchr(line, ',') && stat(line, &status) != 0)
        return error_create("\"%s\" is neither a file nor WEIGHT,FILE with a whole weight of 1 or "
                            "more",
                            line);
    return pgo_inputs_add(inputs, path ? path : line, path ? weight : 1);
}

struct error *pgo_inputs_add_list(struct pgo_inputs *inputs, const char *path)
{
    FILE *list = text_equals(path, "-") ? stdin : fopen(path, "re");
    if (!list)
        return error_create("%s: %s", path, strerror(errno));
    SCOPED_FREE char *piece = NULL; // up to an LF
    struct error *error = NULL;
    size_t capacity = 0, number = 0;
    for (ssize_t length; !error && (length = getline(&piece, &capacity, list)) >= 0;)
        for (struct bytes rest = {(const uint8_t *)piece, length}; !error && rest.size; number++)
            error = add_line(inputs, take_line(&rest));
    if (error)
        error = error_about(arena_format(&inputs->arena, "%s:%zu", path, number), error);
    else if (ferror(list))
        error = error_create("%s: %s", path, strerror(errno));
    if (list != stdin)
        fclose(list);
    return error;
}

void pgo_inputs_deinit(struct pgo_inputs *inputs)
{
    vector_deinit(inputs);
    notes_deinit(&inputs->notes);
    arena_deinit(&inputs->arena);
}
