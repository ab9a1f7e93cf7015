// Inlined calls in generated code, where our JVM agent has described them.
#pragma once

#include "code/dwarf/context.h"
#include "code/image/image.h"

// Zeroed, it is ready. A compilation is read when it is first asked for. Any thread may ask.
struct jit_scopes {
    pthread_mutex_t lock;
    struct arena arena;
    MAP(struct compilation_scopes) compilations;
};

void jit_scopes_deinit(struct jit_scopes *scopes);

// The innermost, or NULL. Files get their names in `context`.
const struct debug_scope *jit_scopes_find(struct jit_scopes *scopes, struct dwarf_context *context,
                                          const struct image *image, code_address address);
