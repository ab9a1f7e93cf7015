// The source's types, without typedefs and qualifiers, and read only as deep as they are asked.
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "code/variables/libdw.h"

enum {
    POINTER_SIZE = 8
};

enum type_kind {
    TYPE_UNKNOWN, // void too
    TYPE_SCALAR,
    TYPE_POINTER,
    TYPE_REFERENCE,
    TYPE_ARRAY,
    TYPE_RECORD // a struct, a class or a union
};

// What a type of the standard library stands for. Users think of that, and not of its members.
enum container {
    CONTAINER_NONE,
    CONTAINER_SEQUENCE, // its pointers lead to its elements: vector, a slice
    CONTAINER_POINTER,  // unique_ptr, an iterator
    CONTAINER_WRAPPER,  // it is its content: atomic, Cell
};

struct member {
    const char *name; // NULL for a base class, or an anonymous struct or union
    struct type *type;
    uint64_t offset, size; // of a bit field, the bytes that it touches
    bool is_bit_field;
};

struct type {
    enum type_kind kind;
    enum container container;
    const char *name; // may be NULL
    uint64_t size;    // zero if unknown
    unsigned rank;    // of an array, its dimensions

    // Ask the functions below for these.
    Dwarf_Die die;
    bool is_expanded;
    struct type *target, *pointer;
    struct member *members;
    size_t member_count;
};

enum language {
    LANGUAGE_C, // and C++, and any other
    LANGUAGE_RUST,
    LANGUAGE_GO,
    LANGUAGE_FORTRAN
};

// Begin with a zeroed one that has its reader and language.
struct types {
    struct die_reader *reader;
    enum language language;
    struct arena arena;
    MAP(struct {
        const void *key; // a DIE's `addr`
        struct type *type;
    }) known;
    struct type unknown;
};

void types_deinit(struct types *types);

enum language language_of_unit(Dwarf_Die root);

// None of these gives NULL. This is the type of a variable or a member.
struct type *type_of(struct types *types, Dwarf_Die die);

// What a pointer points at, an array's element, or a template's first type argument.
struct type *type_target(struct types *types, struct type *type);
struct type *type_pointer_to(struct types *types, struct type *type);

// For data that DWARF does not describe: an array of something unknown.
struct type *type_of_size(struct types *types, uint64_t size);

// Those that hold data. The array has `member_count` of them.
const struct member *type_members(struct types *types, struct type *type);

static inline bool type_is_pointer(const struct type *type)
{
    return type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE;
}
