#include "query/scope_marks.h"

#include "base/buffer.h"
#include "base/text.h"

static void describe(struct buffer *mark, const char *name, const struct debug_scope *scope)
{
    const char *arguments = debug_scope_type_arguments(scope, name);
    struct source_position declared = debug_scope_declaration(scope);
    if (arguments)
        buffer_add_string(mark, arguments);
    else if (declared.file)
        buffer_add_format(mark, "%s:%u", path_base_name(declared.file), declared.line);
}

const char *scope_mark(struct scope_marks *marks, const char *name, const struct debug_scope *scope)
{
    SCOPED_BUFFER struct buffer mark = {0};
    if (scope)
        describe(&mark, name, scope);
    struct marked_name key = {string_pool_add_string(marks->strings, name),
                              string_pool_add_string(marks->strings, buffer_string(&mark))};
    uint32_t count = ++map_entry(&marks->given, key)->count;
    if (count > 1 || !mark.count)
        buffer_add_format(&mark, "%s#%u", mark.count ? " " : "", count);
    return string_pool_add_string(marks->strings, buffer_string(&mark));
}

void scope_marks_deinit(struct scope_marks *marks)
{
    map_deinit(&marks->given);
}
