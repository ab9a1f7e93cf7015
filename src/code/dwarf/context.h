// What all the DWARF files of one image share: where its code is, the names of its source files,
// and what has gone wrong. Any thread may use it.
#pragma once

#include "base/once.h"
#include "base/range_table.h"
#include "base/string_pool.h"
#include "code/dwarf/location.h"
#include "code/files/finder.h"

struct named_source {
    const char *name, *directory;
    const uint8_t *md5;
    atomic_uint highest_line;
    bool is_system;
};

struct dwarf_context {
    // For finding the other files that the DWARF refers to.
    struct finder *finder;
    struct manifest_key image_key;
    const char *code_path; // NULL if the image has no code file
    uint64_t checksum;     // under which the cache keeps its files; zero if it has none

    struct range_table code;           // the executable sections, but for the linker's stubs
    _Atomic(enum debug_detail) detail; // the most that has been announced

    pthread_mutex_t lock; // guards what follows
    struct string_pool names;
    MAP(struct {
        const char *key;
        struct named_source *source;
    }) sources;
    struct image_problem problem;
};

void dwarf_context_deinit(struct dwarf_context *context);

// Linkers leave the descriptions of functions that they discard, at an address such as 0 or -1.
static inline bool dwarf_is_code(const struct dwarf_context *context, code_address address)
{
    return range_table_find(&context->code, address) != NO_ID;
}

// Copies `name`. `directory` and `md5` may be NULL, and otherwise outlive the context.
struct named_source *dwarf_name_source(struct dwarf_context *context, const char *name,
                                       const char *directory, const uint8_t *md5);

// `source` may be NULL.
struct source_position dwarf_position(struct named_source *source, uint32_t line, uint32_t column,
                                      uint32_t discriminator);

void dwarf_report(struct dwarf_context *context, const char *code, const char *format, ...)
    PRINTF_LIKE(3);
