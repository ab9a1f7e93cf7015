// Dependency chains: what an iteration must wait for from the one before it.
#pragma once

#include "code/values/evolution.h"

// How long after one value each of a loop's others can be ready, in the same iteration.
struct delays {
    const struct loop_values *loop;
    uint32_t source;
    struct delay {
        uint32_t cycles; // one more than that; zero if it does not depend on the source
        uint32_t input;  // through which it does, the slowest
    } * of_value;
};

void delays_init(struct delays *delays, const struct loop_values *loop);
void delays_deinit(struct delays *delays);
#define SCOPED_DELAYS SCOPED(delays_deinit)

void delays_measure_from(struct delays *delays, uint32_t source);

static inline bool depends_on_source(const struct delays *delays, uint32_t value)
{
    return delays->of_value[value].cycles;
}

// A path from one value to another. A zeroed chain is none.
struct chain {
    uint32_t source, cycles;
    id_list steps;       // the values along it that instructions make, the last first
    bool has_load;       // whose address is on the path
    bool has_reload;     // from a stack slot
    uint32_t operations; // a bit for each `enum operation` on it
};

// The path to a value that depends on the source.
void chain_init(struct chain *chain, const struct delays *delays, uint32_t end);
void chain_deinit(struct chain *chain);

typedef VECTOR(struct chain) chain_list;

// The path from each carried value to its next, except for induction variables; the longest first.
void find_carried_chains(const struct loop_values *loop, chain_list *chains);
void chain_list_deinit(chain_list *chains);
