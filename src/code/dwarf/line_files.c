// The lists of folders and files in a line program's header.
#include "base/buffer.h"
#include "code/dwarf/lines.h"
#include "code/dwarf/unit.h"

#include <dwarf.h>
#include <limits.h>

// Before DWARF 5 both lists count from 1, and folder 0 is the unit's.
static void read_old_lists(struct line_program *program, struct cursor *cursor)
{
    vector_push(&program->folders, (struct line_file){program->directory});
    for (const char *name; *(name = cursor_string(cursor));)
        vector_push(&program->folders, (struct line_file){name});
    vector_push(&program->files, (struct line_file){0});
    for (const char *name; *(name = cursor_string(cursor));) {
        vector_push(&program->files, (struct line_file){name, cursor_uleb128(cursor)});
        cursor_uleb128(cursor); // its time
        cursor_uleb128(cursor); // its size
    }
}

// Since DWARF 5 a list starts by saying which fields its items have.
struct item_format {
    struct {
        uint64_t content; // a DW_LNCT_ value
        struct dwarf_form form;
    } fields[UINT8_MAX];
    uint8_t count;
};

// Gives the number of items.
static uint64_t begin_list(const struct line_program *program, struct cursor *cursor,
                           struct item_format *format)
{
    format->count = cursor_u8(cursor);
    for (unsigned i = 0; i < format->count; i++) {
        format->fields[i].content = cursor_uleb128(cursor);
        format->fields[i].form = dwarf_form_of(cursor_uleb128(cursor), program->encoding);
    }
    uint64_t count = cursor_uleb128(cursor);
    return MINIMUM(count, cursor->left);
}

static struct line_file read_item(const struct line_program *program, struct cursor *cursor,
                                  const struct item_format *format)
{
    struct line_file item = {0};
    for (unsigned i = 0; i < format->count; i++) {
        uint64_t content = format->fields[i].content;
        struct dwarf_value value =
            dwarf_read_value(cursor, format->fields[i].form, program->encoding);
        if (content == DW_LNCT_path && !cursor->overrun)
            item.name = dwarf_file_string(program->file, value);
        else if (content == DW_LNCT_directory_index)
            item.folder = value.number;
        else if (content == DW_LNCT_MD5 && value.kind == VALUE_BYTES)
            item.md5 = value.bytes;
    }
    // Assemblers write zeros for a file whose sum they were not given.
    static const uint8_t no_md5[MD5_BYTES];
    if (item.md5 && memcmp(item.md5, no_md5, MD5_BYTES) == 0)
        item.md5 = NULL;
    return item;
}

static void read_lists(struct line_program *program)
{
    line_program_read_header(program);
    struct cursor cursor = program->lists;
    if (!cursor.left || !dwarf_may_read(program->file, SECTION_LINE))
        return;
    dwarf_count_read(program->file, SECTION_LINE, cursor.left);
    if (program->encoding.version < 5) {
        read_old_lists(program, &cursor);
    } else {
        struct item_format format;
        for (uint64_t left = begin_list(program, &cursor, &format); left > 0; left--)
            vector_push(&program->folders, read_item(program, &cursor, &format));
        for (uint64_t left = begin_list(program, &cursor, &format); left > 0; left--)
            vector_push(&program->files, read_item(program, &cursor, &format));
    }
    if (cursor.overrun)
        dwarf_report_damage(program->file, SECTION_LINE);
}

// An absolute part starts the path anew. `part` may be NULL. Thousands of files can share one, so
// it is cut where no system could open it anyway.
static void add_part(struct buffer *path, const char *part)
{
    if (!part || !*part)
        return;
    if (part[0] == '/')
        path->count = 0;
    if (path->count && *vector_last(path) != '/')
        buffer_add_char(path, '/');
    buffer_add(path, part, strnlen(part, PATH_MAX));
}

static struct named_source *name_source(const struct line_program *program,
                                        const struct line_file *file)
{
    const char *directory = program->folders.count ? program->folders.items[0].name : NULL;
    SCOPED_BUFFER struct buffer path = {0};
    add_part(&path, directory);
    if (file->folder > 0 && file->folder < program->folders.count)
        add_part(&path, program->folders.items[file->folder].name);
    add_part(&path, file->name);
    return dwarf_name_source(program->file->context, buffer_string(&path), directory, file->md5);
}

struct named_source *line_program_source(struct line_program *program, uint64_t file)
{
    if (once_begin(&program->lists_once)) {
        read_lists(program);
        once_end(&program->lists_once);
    }
    if (file >= program->files.count || !program->files.items[file].name)
        return NULL;
    struct line_file *listed = &program->files.items[file];
    if (!listed->source)
        listed->source = name_source(program, listed);
    return listed->source;
}
