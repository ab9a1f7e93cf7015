// The code that one worker's decoder sees: that of one address space at one moment.
//
// libipt is given each mapping when it first reaches it. A file becomes a section, of which libipt
// remembers what it has decoded; other code is copied an instruction at a time.
#pragma once

#include "ingest/pt/library.h"

#ifdef HAVE_LIBIPT

#include "code/flow/branch_probe.h"
#include "profile/spaces/resolver.h"

enum {
    KNOWN_INSTRUCTION_BITS = 12
};

// How libipt's block ends, which it does not say itself.
struct known_instruction {
    runtime_address address;
    uint32_t view; // its number
    uint8_t length;
    uint8_t kind; // BRANCH_INTERRUPT if it is no branch
};

struct memory_view {
    const struct address_space *key;
    struct pt_image *image;
    uint32_t number;
    uint64_t first_moment, last_moment; // over which all that it was given holds
};

// Set the first two and zero the rest.
struct traced_memory {
    const struct ipt *ipt;
    const struct perf_trace *trace;
    struct pt_image_section_cache *sections;
    MAP(struct memory_view) views;
    struct memory_view *view;
    uint32_t view_count;
    uint64_t moment;
    MAP(struct {
        struct offered_range {
            uint64_t view, start;
        } key;
    }) offered;
    struct resolver resolver;
    struct branch_probe probe;
    struct known_instruction known[1 << KNOWN_INSTRUCTION_BITS];
};

void traced_memory_deinit(struct traced_memory *memory);

// `decoder` may be NULL.
void traced_memory_show(struct traced_memory *memory, struct pt_block_decoder *decoder,
                        const struct address_space *space, uint64_t moment);

bool traced_memory_has_code(struct traced_memory *memory, runtime_address address);

// Its addresses are run-time ones. False where there is none.
bool traced_memory_read(struct traced_memory *memory, runtime_address address,
                        struct instruction *instruction);

void traced_memory_learn(struct traced_memory *memory, struct known_instruction *known,
                         runtime_address address);

static ALWAYS_INLINE struct known_instruction
traced_memory_instruction(struct traced_memory *memory, runtime_address address)
{
    struct known_instruction *known =
        &memory->known[hash_step(0, address) >> (64 - KNOWN_INSTRUCTION_BITS)];
    if (UNLIKELY(known->address != address || known->view != memory->view->number))
        traced_memory_learn(memory, known, address);
    return *known;
}

#endif
