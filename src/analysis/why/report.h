// Why the hot spots of a profile are slow. The command, the overview, listings, the browser and the
// web page all draw this report. It holds only what was derived from registers, never their values.
#pragma once

#include "base/arena.h"
#include "code/dwarf/location.h"
#include "code/files/origin.h"
#include "query/selection.h"

enum access_pattern {
    PATTERN_UNKNOWN,
    PATTERN_FIXED,      // the same address in every iteration
    PATTERN_SEQUENTIAL, // it moves less than a cache line
    PATTERN_STRIDED,    // it moves a constant distance, of a line or more
    PATTERN_SCATTERED,  // its address is computed from data
    PATTERN_CHASED,     // its address comes from the previous iteration's load
};

// Such as "sequential"; NULL if it is unknown.
const char *access_pattern_name(enum access_pattern pattern);

// A memory access of the source. All the copies that unrolling made of it are one.
struct spot_access {
    code_address address; // of the costliest copy
    struct source_position position;
    const char *name; // such as "node->next", or NULL
    enum access_pattern pattern;
    bool is_load, is_store, has_stride;
    int64_t stride;   // in bytes, for one iteration of the source's loop
    uint64_t span;    // the bytes over which its addresses lie; zero if unknown
    uint64_t samples; // that waited for it
};

// A cause, with its evidence and its remedy as whole sentences.
struct finding {
    const char *code;  // such as "strided-access"
    const char *title; // such as "Strided access"
    uint64_t samples;  // that it explains
    code_address address;
    struct source_position position;
    const char *message, *remedy;
    const char *remark; // the compiler's own on that line, or NULL
};

// A loop without its inner loops, or a function's code outside any loop.
struct spot {
    uint32_t function;
    bool is_loop;
    code_address header; // or the function's entry
    struct source_position position;
    struct cost cost;             // with what it led to in libraries and the kernel
    id_list tallies;              // of the profile, that make up that cost; none for a wait
    uint64_t samples_elsewhere;   // how many of its samples were there
    const char *callee;           // the library's function that has most of those, or NULL
    struct image_problem problem; // why its code, and so its loops, could not be read
    bool is_mostly_unsampled; // its threads were mostly in the kernel, which was not sampled, or
                              // waited

    // For the loop in the source; NAN where they were not measured.
    double trips, ns_per_iteration;
    uint32_t unrolling; // how many of its iterations the code does at a time, in all lanes
    uint32_t lanes;     // of its vectors; one for scalar code

    VECTOR(struct spot_access) accesses; // the costliest first
    VECTOR(struct finding) findings;     // the weightiest first
};

struct why_request {
    const id_list *functions; // whose spots are wanted; NULL or empty for those of all
    double least_share;       // of a spot in the whole
    size_t most_spots;        // zero for no limit
};

struct why_report {
    VECTOR(struct spot) spots; // the costliest first
    struct cost total;         // of which the spots have their shares
    bool has_registers;
    bool lacks_operands; // some spot is of an architecture whose operands we do not decode
    struct arena arena;  // for the text
};

// What the profile must be counted by.
#define DIMENSIONS_OF_WHY (BY_STACK_IF_ANY | BY_REGISTERS | BY_BRANCH | BY_WAITER)

void why_report_init(struct why_report *report, const struct selection *selection,
                     const struct why_request *request);
void why_report_deinit(struct why_report *report);
#define SCOPED_WHY_REPORT SCOPED(why_report_deinit)
