// The tables that all threads of a Firefox profile share. They hold only what samples refer to.
#pragma once

#include "base/map.h"
#include "query/code_kind.h"
#include "render/json_writer.h"
#include "render/output.h"

struct firefox_frame {
    uint32_t function, symbol; // the symbol is NO_ID outside of files
    uint32_t address;          // from the start of the symbol's library
    uint32_t line, inline_depth;
};

struct firefox_tables {
    const struct profile *profile;
    const struct frames *our_frames;
    const struct debug_location *places;

    // Indices of theirs by ids of ours, each NO_ID until it is needed.
    uint32_t *stack_of_callers, *frame_of_frame;
    MAP(struct sampled_stack_entry {
        struct sampled_stack {
            uint32_t callers, location;
        } key;
        uint32_t stack;
    }) sampled;
    id_list unknown_callers;

    VECTOR(struct firefox_stack { uint32_t parent, frame; }) stacks;
    VECTOR(struct firefox_frame) frames;
    MAP(struct {
        struct firefox_function {
            uint32_t routine, source; // a function of theirs lies in one file
        } key;
        uint32_t name, resource;
        enum code_kind kind;
    }) functions;
    MAP(struct {
        uint32_t key; // our function
        uint32_t name, library, address;
    }) symbols;
    MAP(struct { uint32_t key; }) libraries;          // images
    MAP(struct { uint32_t key; }) resources, sources; // their names
    MAP(struct { const char *key; }) strings;         // pooled
};

// Borrows the selection.
void firefox_tables_init(struct firefox_tables *tables, const struct selection *selection);
void firefox_tables_deinit(struct firefox_tables *tables);

// Gives the index of each sample's stack. A few dozen at once are quickest.
void firefox_add_stacks(struct firefox_tables *tables, const struct sampled_stack *samples,
                        size_t count, uint32_t *stacks);

// Adds the members `libs` and `shared`.
void firefox_write_tables(struct output *output, struct json *json,
                          const struct firefox_tables *tables);
