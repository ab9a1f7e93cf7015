// Folded stacks, as flame graph tools read them: "main;parse;read 42", outermost frame first.
#include "base/text.h"
#include "base/utf8.h"
#include "export/export.h"
#include "query/call_tree.h"

struct folding {
    struct call_tree tree;
    const char **names; // of each routine, once it is needed
    struct arena arena;
    struct buffer stack, scratch;
};

// Unnamed code goes by its object, as in "[libz.so.1+0x3a40]".
static void format_unnamed(struct buffer *text, const struct frames *frames, uint32_t routine)
{
    const struct function *function = routine_entry(frames, routine);
    const char *object = path_base_name(profile_image_path(frames->profile, function->image));
    bool has_brackets = text_starts_with(object, "[") && text_ends_with(object, "]");
    buffer_add_char(text, '[');
    utf8_add_harmless(text, object + has_brackets, strlen(object) - (has_brackets ? 2 : 0));
    if (function->symbol.size) {
        buffer_add_string(text, "+0x");
        buffer_add_hex(text, function->symbol.start);
    }
    buffer_add_char(text, ']');
}

static const char *name_of(struct folding *folding, uint32_t routine)
{
    if (folding->names[routine])
        return folding->names[routine];
    const char *name = routine_name(folding->tree.frames, routine);
    folding->scratch.count = 0;
    if (name)
        utf8_add_harmless(&folding->scratch, name, strlen(name));
    else
        format_unnamed(&folding->scratch, folding->tree.frames, routine);
    vector_each(character, &folding->scratch)
        *character = (char)(*character == ';' ? ':' : *character);
    return folding->names[routine] =
               arena_string(&folding->arena, buffer_string(&folding->scratch));
}

void export_folded(struct output *output, const struct selection *selection,
                   enum export_weight weight)
{
    struct folding folding = {0};
    call_tree_init(&folding.tree, selection, CALLS_TOP_DOWN, NULL);
    frames_name_routines(folding.tree.frames);
    folding.names = allocate(frames_routine_count(folding.tree.frames), sizeof *folding.names);
    bool is_in_samples = export_counts_samples(selection, weight);

    SCOPED_VECTOR VECTOR(size_t) lengths = {0}; // of the stack's text at each depth
    vector_push(&lengths, 0);
    for (uint32_t id = call_tree_next(&folding.tree, CALL_TREE_ROOT, true); id != NO_ID;
         id = call_tree_next(&folding.tree, id, true)) {
        const struct call_node *node = &folding.tree.nodes.items[id];
        lengths.count = node->depth;
        folding.stack.count = *vector_last(&lengths);
        buffer_add(&folding.stack, ";", node->depth > 1);
        buffer_add_string(&folding.stack, name_of(&folding, node->routine));
        vector_push(&lengths, folding.stack.count);
        if (!node->self.samples)
            continue;
        buffer_add(&output->buffer, folding.stack.items, folding.stack.count);
        buffer_add_char(&output->buffer, ' ');
        buffer_add_decimal(&output->buffer, is_in_samples ? node->self.samples : node->self.period);
        buffer_add_char(&output->buffer, '\n');
        output_flush_if_full(output);
    }
    call_tree_deinit(&folding.tree);
    free(folding.names);
    arena_deinit(&folding.arena);
    buffer_deinit(&folding.stack);
    buffer_deinit(&folding.scratch);
}
