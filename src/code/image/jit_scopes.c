#include "code/image/jit_scopes.h"

#include "code/dwarf/scopes.h"
#include "code/image/generated.h"

enum {
    SCOPE_NUMBER_BITS = 16 // of an id; the others hold the compilation's address
};

struct compilation_scopes {
    const struct compilation *key;
    bool is_read;
    jitdump_lines lines; // by offset, as the agent writes them
    VECTOR(const struct debug_scope *) scopes;
};

void jit_scopes_deinit(struct jit_scopes *scopes)
{
    vector_each(known, &scopes->compilations) {
        vector_deinit(&known->lines);
        vector_deinit(&known->scopes);
    }
    map_deinit(&scopes->compilations);
    arena_deinit(&scopes->arena);
}

static struct source_position position_in(struct dwarf_context *context, const char *file,
                                          uint32_t line)
{
    return dwarf_position(*file ? dwarf_name_source(context, file, NULL, NULL) : NULL, line, 0, 0);
}

static void read_scopes(struct compilation_scopes *known, struct jitdump_dialect dialect,
                        struct dwarf_context *context, struct arena *arena)
{
    SCOPED_VECTOR jitdump_scopes given = {0};
    jitdump_read_scopes(dialect, known->key->lines, &known->lines, &given);
    for (size_t i = 0; i < given.count && i >> SCOPE_NUMBER_BITS == 0; i++) {
        const struct jitdump_scope *own = &given.items[i];
        struct debug_scope scope = {.id = known->key->start << SCOPE_NUMBER_BITS | i | 1ULL << 63};
        if (i) {
            scope.caller = known->scopes.items[own->caller];
            scope.call = position_in(context, given.items[own->caller].file, own->call_line);
            scope.depth = scope.caller->depth + 1;
        }
        if (scope.depth > MAX_INLINING_DEPTH)
            break;
        vector_push(&known->scopes,
                    debug_scope_create(arena, scope, own->name,
                                       position_in(context, own->file, own->first_line)));
    }
}

const struct debug_scope *jit_scopes_find(struct jit_scopes *scopes, struct dwarf_context *context,
                                          const struct image *image, code_address address)
{
    const struct generated_code *code = image_origin(image)->generated;
    const struct compilation *found =
        code && code->dialect.is_from_agent ? image_compilation(image, address) : NULL;
    if (!found || !found->lines)
        return NULL;
    pthread_mutex_lock(&scopes->lock);
    struct compilation_scopes *known = map_entry(&scopes->compilations, found);
    if (!known->is_read)
        read_scopes(known, code->dialect, context, &scopes->arena);
    known->is_read = true;
    size_t before =
        count_up_to(known->lines.items, known->lines.count, offset, address - found->start);
    uint32_t number = before ? known->lines.items[before - 1].scope : 0;
    const struct debug_scope *scope =
        number < known->scopes.count ? known->scopes.items[number] : NULL;
    pthread_mutex_unlock(&scopes->lock);
    return scope;
}
