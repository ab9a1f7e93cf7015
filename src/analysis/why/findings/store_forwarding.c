// A load can take its bytes straight from one recent store that holds them all. If it needs more,
// it waits until the stores have reached the cache:
//
//     mov %ax,2(%rdi)
//     mov (%rdi),%rdx
#include "analysis/why/findings/finding.h"
#include "analysis/why/observations.h"

static const struct cause cause = {"store-forwarding", "Store forwarding"};

enum {
    MOST_STORES = 32,
    LEAST_STALL = 5 // cycles
};

static bool straddles(int64_t distance, int64_t store_size, int64_t load_size)
{
    bool overlaps = distance < load_size && distance > -store_size;
    return overlaps && (distance > 0 || distance + store_size < load_size);
}

// A store further on in the loop is from the iteration before.
static bool blocks_load(struct evidence *evidence, const struct measured_access *access,
                        uint32_t load, uint32_t store)
{
    const struct value_graph *values = evidence->values;
    uint32_t from = values->instructions[store].address, to = values->instructions[load].address;
    int64_t step = 0;
    if (from > to && (!evidence->loop || !usual_step(evidence, &evidence->evolution, from, &step)))
        return false;
    SCOPED_VECTOR observation_list distances = {0};
    observe_distance(evidence, from, to, &distances);
    size_t blocked = 0;
    vector_each(distance, &distances)
        blocked += straddles(wrapping_add(distance->number, wrapping_multiply(step, -1)),
                             values->operands[store].memory.size, access->size);
    return blocked * 2 > distances.count;
}

static uint32_t find_blocking_store(struct evidence *evidence, const struct measured_access *access)
{
    uint32_t load = access->copies.items[0], tried = 0;
    vector_each(store, &evidence->instructions) {
        if (*store != load && evidence->values->instructions[*store].stored &&
            tried++ < MOST_STORES && blocks_load(evidence, access, load, *store))
            return *store;
    }
    return NO_ID;
}

void find_store_forwarding(struct evidence *evidence)
{
    vector_each(access, &evidence->accesses) {
        double stall = measured_cycles(evidence) / (double)access->copies.count;
        if (!access->facts.is_load || !is_weighty(evidence, access->waited, 0.3) ||
            stall < LEAST_STALL)
            continue;
        uint32_t store = find_blocking_store(evidence, access);
        if (store == NO_ID)
            continue;
        struct source_position at = evidence_position(evidence, store);
        struct finding *finding =
            add_finding(evidence, &cause, access->copies.items[0], access->waited);
        finding->message =
            say(evidence,
                "%s reads %s, of which a store%s has just written only part. It waits until that "
                "store reaches the cache, for %d%% of the cost.",
                access_subject(evidence, access), size_text(evidence->arena, access->size),
                at.line ? say(evidence, " on %s", line_text(evidence, at)) : "",
                percent_of_spot(evidence, access->waited));
        bool spans_elements = access->name.size && access->name.size < access->size;
        finding->remedy = spans_elements
                              ? "this load takes several elements or fields at once. Keep those "
                                "that were just stored in local variables, or store them together."
                              : "build the whole value in a local variable and store it at once, "
                                "or read only the part that was written.";
        return;
    }
}
