// Tells which code a program chooses by its processor, and so may choose otherwise under Valgrind.
#pragma once

#include "code/flow/branch_probe.h"
#include "profile/profile.h"

// It starts zeroed, apart from the profile.
struct variant_finder {
    const struct profile *profile;
    struct branch_probe probe;
    MAP(struct { uint64_t key; }) read_images;
    MAP(struct {
        struct exported_function {
            uint64_t image;
            code_address address;
        } key;
    }) exported;
};

void variant_finder_deinit(struct variant_finder *finder);

// Whether the instruction there is one with which threads spin.
bool is_pause(struct image *image, code_address address);

bool is_dynamic_linker(struct image *image);

// Whether it is no surprise that Valgrind did not run a function as the processor did.
bool may_run_otherwise(struct variant_finder *finder, const struct function *function);

// Whether a branch went through a stub to what an ifunc had chosen.
bool leads_to_ifunc_variant(struct variant_finder *finder, const struct branch_edge *edge);
