// Some profiles added up, with room for more. Each worker keeps one. A zeroed sum is empty.
//
// Sums saturate, so their order does not matter.
#pragma once

#include "base/string_pool.h"
#include "format/llvm/writer.h"
#include "pgo/inputs.h"

struct counted_value {
    struct value_key {
        uint64_t value;
        uint32_t site;
        // Unknown targets all have one value, yet must not add up to a target that seems to
        // dominate. The first that each profile has at a site counts with the others' first.
        uint32_t unknown_rank;
    } key;
    uint64_t count;
};

// Calls to an address that is none of the calling module's functions.
struct cross_module_calls {
    struct {
        struct value_key target;
        uint64_t module; // its signature
    } key;
    uint64_t count;
};

struct pgo_sum {
    MAP(struct llvm_function) functions;
    string_list origins; // for each function, the first file that had it
    uint32_t site_count;
    uint32_t expected; // most files have the same functions in the same order
    MAP(struct counted_value) values;
    MAP(struct cross_module_calls) cross_module;
    MAP(struct { uint64_t key; }) modules; // their signatures
    struct string_pool build_ids, vtable_names;
    struct arena arena;
};

// A module's signature is this, folded over its records from zero.
static inline uint64_t signature_step(uint64_t signature, const struct llvm_record *record)
{
    return hash_step(signature, record->name_hash);
}

static inline uint64_t weigh(uint64_t count, uint64_t weight)
{
    uint64_t product = 0;
    return __builtin_mul_overflow(count, weight, &product) ? UINT64_MAX : product;
}

// The function with the key and the sizes of `shape`; a new one has no name yet. Valid until the
// next call. `origin` is the file that is being read.
MUST_CHECK struct error *sum_function(struct pgo_sum *sum, const struct llvm_function *shape,
                                      const char *origin, struct llvm_function **function);

void sum_value(struct pgo_sum *sum, struct value_key key, uint64_t count);
void sum_cross_module(struct pgo_sum *sum, struct value_key target, uint64_t module,
                      uint64_t count);

// Also fills in what the input is. In sum_file.c.
MUST_CHECK struct error *sum_add_file(struct pgo_sum *sum, struct pgo_input *input);

MUST_CHECK struct error *sum_add(struct pgo_sum *sum, const struct pgo_sum *other);

void sum_deinit(struct pgo_sum *sum);
