// Expressions of the source that lead from a variable to some data, such as `grid->cells[].mass`.
#pragma once

#include "base/buffer.h"
#include "base/string_pool.h"
#include "code/variables/types.h"

enum expression_kind {
    EXPRESSION_VARIABLE,
    EXPRESSION_ANONYMOUS, // a pointer of which only the type is known
    EXPRESSION_MEMBER,    // operand.name
    EXPRESSION_TARGET,    // *operand
    EXPRESSION_ELEMENT,   // operand[]
    EXPRESSION_ADDRESS,   // &operand
};

// Equal expressions have the same pointer.
struct expression {
    const struct expression *operand;
    const char *name;
    struct type *type;
    enum expression_kind kind;
    enum container container; // of a member: what it is an inner part of
};

// Begin with a zeroed one whose types are ready.
struct expressions {
    struct types types;
    struct string_pool names; // of variables; Go's DWARF repeats them
    MAP(struct {
        struct expression key;
        const struct expression *kept;
    }) known;
};

void expressions_deinit(struct expressions *all);

const struct expression *expression_variable(struct expressions *all, const char *name,
                                             struct type *type);
const struct expression *expression_address(struct expressions *all,
                                            const struct expression *object);

// For a pointer of this type. NULL unless it points at a named struct, since that tells nothing.
const struct expression *expression_anonymous(struct expressions *all, struct type *pointer);

// For a struct of this type, unless it is one of the standard library's containers. Otherwise NULL.
const struct expression *expression_anonymous_object(struct expressions *all, struct type *type);

// The variable or anonymous pointer with which it begins.
const struct expression *expression_root(const struct expression *expression);

// Whether it begins with a variable.
bool expression_is_named(const struct expression *expression);

// `offset` bytes, and any whole multiple of `step` more.
struct displacement {
    int64_t offset;
    uint64_t step;
};

// The smallest part of `object`, or of what `pointer` leads to, that holds `size` bytes at that
// distance. NULL if there is none, or if it is in doubt.
const struct expression *expression_within(struct expressions *all, const struct expression *object,
                                           struct displacement at, uint64_t size);
const struct expression *expression_behind(struct expressions *all,
                                           const struct expression *pointer, struct displacement at,
                                           uint64_t size);

// What covers both, as `p[].next` does `p->next` and itself. NULL if nothing does.
const struct expression *expression_common(struct expressions *all, const struct expression *a,
                                           const struct expression *b);

void expression_add_text(struct buffer *text, const struct expression *expression,
                         enum language language);
