// Callgrind's format, which Cachegrind and several other profilers write too. It is text:
//
//     positions: instr line      what the numbers at the start of a cost line are
//     events: Ir Dr              and what the rest are
//     ob=(1) /bin/app            a name, which "(1)" stands for from here on
//     fn=(7) main
//     0x1070 12 500 20           500 instructions and 20 reads at this address and line
//     +2 * 500                   two bytes further, on the same line
//     jcnd=499/500 -2 *          a branch to there, from the position on the next line
//     * *
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/string_pool.h"

#define CALLGRIND_INSTRUCTIONS "Ir"
#define CALLGRIND_UNKNOWN "???"         // in place of a name
#define CALLGRIND_UNLISTED "[unlisted]" // has the costs that only a summary tells of

enum {
    CALLGRIND_MAX_EVENTS = 256
};

// What the cost lines between two name lines have in common. Names are pooled, and never NULL.
struct callgrind_scope {
    const char *object, *function;
    const char *function_file, *file; // they differ in inlined code
    int32_t pid, thread;              // zero where the file does not say
};

struct callgrind_position {
    code_address address; // as the object was linked; at run time, if the object is unknown
    uint32_t line, scope;
};

struct callgrind_cost {
    uint32_t position, event;
    uint64_t count; // not zero
};

struct callgrind_branch {
    const char *to_object;
    code_address to;
    uint64_t count; // how often it was taken; not zero
    uint32_t from;  // a position
    uint32_t kind;  // enum branch_kind; a jump into another function passes for a call
};

// All parts of a file. The same position may be listed many times. It starts zeroed.
struct callgrind_file {
    string_list events;
    MAP(struct { struct callgrind_scope key; }) scopes;
    VECTOR(struct callgrind_position) positions;
    VECTOR(struct callgrind_cost) costs;
    VECTOR(struct callgrind_branch) branches;

    const char *creator, *command; // may be NULL
    uint32_t part_count;
    uint32_t start_count; // the parts that begin at a program's first instruction
    bool has_addresses;
    bool has_jumps; // else its branches are only calls
    bool is_cut;
    bool has_wrong_totals;
};

bool callgrind_recognise(struct bytes start);

// Deinitialise the file even after an error.
MUST_CHECK struct error *callgrind_parse(struct callgrind_file *file, struct bytes text,
                                         struct string_pool *strings);
void callgrind_deinit(struct callgrind_file *file);

static inline const struct callgrind_scope *
callgrind_scope_of(const struct callgrind_file *file, const struct callgrind_position *position)
{
    return &file->scopes.items[position->scope].key;
}

// Copies the text without the arguments of its commands.
void callgrind_redact(struct bytes text, struct buffer *copy);
