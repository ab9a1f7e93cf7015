// A detector looks for one kind of cause in the evidence of a spot. It stays silent unless the
// evidence decides, since people act on what it says.
//
// To add one: write it in this folder, give it a `struct cause`, and list it in report.c.
#pragma once

#include "analysis/why/access_patterns.h"
#include "base/units.h"

typedef void detector(struct evidence *evidence);

// These need no operands.
detector find_unoptimised_code, find_page_faults, find_repeated_call, find_division;

detector find_strided_access, find_scattered_access, find_pointer_chase, find_streaming,
    find_dependency_chain, find_memory_dependency, find_store_forwarding, find_unpredictable_branch,
    find_short_loop, find_scalar_loop, find_narrow_vectors;

// Looks across spots, for lines of memory that threads share.
void find_sharing(struct evidence *spots, size_t count);

struct cause {
    const char *code, *title;
};

extern const struct cause contention_cause, page_fault_cause;

// The caller words it. Both its message and its remedy begin in lower case and end in a full stop.
struct finding *add_finding(struct evidence *evidence, const struct cause *cause,
                            uint32_t instruction, uint64_t samples);

#define say(evidence, ...) arena_format((evidence)->arena, __VA_ARGS__)

// Such as "line 26", with the file if that is not the spot's.
const char *line_text(const struct evidence *evidence, struct source_position position);

// Such as "b[]", or else "the load on line 26".
const char *access_subject(const struct evidence *evidence, const struct measured_access *access);

// Such as "the loop at line 23", or else "the loop around it".
const char *outer_loop_text(const struct evidence *evidence, uint32_t loop);

// The measured cycles for an iteration of the machine's loop, or NAN.
double measured_cycles(const struct evidence *evidence);

// About what an iteration would take if it only had to issue its instructions.
double issue_cycles(const struct evidence *evidence);

// The same, but also waiting for its longest chain.
double expected_cycles(const struct evidence *evidence);

// Whether it was measured to take less than `times` that. Unknown is not.
static inline bool runs_as_expected(const struct evidence *evidence, double times)
{
    return measured_cycles(evidence) < times * expected_cycles(evidence);
}

// Whether that many of the spot's samples are at least `share` of it, and too many to be chance.
bool is_weighty(const struct evidence *evidence, uint64_t samples, double share);

// The samples that waited for the next few instructions to use what some others produce. A further
// load is slow for reasons of its own, and does not count.
uint64_t samples_on_users(const struct evidence *evidence, const id_list *producers);

// Whether the chain's values go to memory one after another, as those of a running total do.
bool stores_each_result(const struct evidence *evidence, const struct chain *chain);

// A share of the samples in the spot's own instructions.
static inline uint64_t part_of_spot(const struct evidence *evidence, double share)
{
    return (uint64_t)((double)evidence->own_samples * (share < 1 ? share : 1));
}

// As a whole number of per cent of the spot.
int percent_of_spot(const struct evidence *evidence, uint64_t samples);

// Of level 0 to 2; a common size where the recording does not say.
uint64_t cache_size(const struct evidence *evidence, unsigned level);
