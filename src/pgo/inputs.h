// The profiles that a command line names: files, folders, and lists of both.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/notes.h"

struct pgo_input {
    const char *path;
    uint64_t weight;

    // Known once it has been read. A version is zero where the file is not of that kind.
    uint32_t raw_version, indexed_version;
    uint32_t variant; // enum llvm_variant
    bool has_uniformity;
};

// A zeroed one is empty.
struct pgo_inputs {
    struct pgo_input *items;
    size_t count, capacity;
    struct notes notes;
    struct arena arena;
};

// A folder stands for the raw profiles in and below it. Indexed ones count only where there is no
// raw one, since they are mostly merged from those.
MUST_CHECK struct error *pgo_inputs_add(struct pgo_inputs *inputs, const char *path,
                                        uint64_t weight);

// "WEIGHT,PATH"
MUST_CHECK struct error *pgo_inputs_add_weighted(struct pgo_inputs *inputs, const char *text);

// Each line of the file is empty, a # comment, "PATH" or "WEIGHT,PATH". "-" is standard input.
MUST_CHECK struct error *pgo_inputs_add_list(struct pgo_inputs *inputs, const char *path);

void pgo_inputs_deinit(struct pgo_inputs *inputs);

static inline bool pgo_input_is_empty(const struct pgo_input *input)
{
    return !input->raw_version && !input->indexed_version;
}
