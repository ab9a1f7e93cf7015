#include "code/dwarf/context.h"

#include "base/text.h"
#include "code/files/source_paths.h"

void dwarf_context_deinit(struct dwarf_context *context)
{
    vector_deinit(&context->code);
    string_pool_deinit(&context->names);
    map_deinit(&context->sources);
}

struct named_source *dwarf_name_source(struct dwarf_context *context, const char *name,
                                       const char *directory, const uint8_t *md5)
{
    pthread_mutex_lock(&context->lock);
    name = string_pool_add_string(&context->names, name);
    struct named_source **known = &map_entry(&context->sources, name)->source;
    if (!*known) {
        *known = arena_allocate(&context->names.arena, 1, sizeof **known);
        (*known)->name = name;
        (*known)->is_system = source_is_system(name);
    }
    struct named_source *source = *known;
    // Units may disagree, and which one comes first depends on threads.
    if (text_compare(directory, source->directory) < 0)
        source->directory = directory;
    if (md5 && (!source->md5 || memcmp(md5, source->md5, MD5_BYTES) < 0))
        source->md5 = md5;
    pthread_mutex_unlock(&context->lock);
    return source;
}

struct source_position dwarf_position(struct named_source *source, uint32_t line, uint32_t column,
                                      uint32_t discriminator)
{
    if (!source)
        return (struct source_position){0};
    for (unsigned highest = source->highest_line; highest < line;)
        if (atomic_compare_exchange_weak(&source->highest_line, &highest, line))
            break;
    return (struct source_position){.file = source->name,
                                    .line = line,
                                    .column = column,
                                    .discriminator = discriminator,
                                    .is_system = source->is_system};
}

void dwarf_report(struct dwarf_context *context, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED_FREE char *message = string_vformat(format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&context->lock);
    // Of several, the same one is kept whatever their order.
    if (text_compare(message, context->problem.message) < 0)
        context->problem =
            (struct image_problem){code, arena_string(&context->names.arena, message)};
    pthread_mutex_unlock(&context->lock);
}
