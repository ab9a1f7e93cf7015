#include "analysis/why/address_spread.h"

#include "analysis/why/observations.h"

enum {
    FEWEST_ADDRESSES = 12,
    MOST_COPIES_TRIED = 4,
    WIDE_GAP = 64, // times the usual one: it lies between two allocations
    NEAR = 16,     // times less than the span; two random addresses are about a third of it apart
    PAGE_BYTES = 4096
};

static const double in_order_share = 0.75;

// `mov (%rax),%rax` has lost its address by the time that it is sampled, but has the next one.
static bool evaluate_next(struct evidence *evidence, uint32_t address, int64_t *number)
{
    const struct loop_values *loop = &evidence->evolution;
    const struct linear *form = &value_at(loop->graph, address)->form;
    struct linear next = {.constant = form->constant};
    for (uint32_t i = 0; i < form->count; i++) {
        uint32_t atom = is_carried(loop, form->values[i]) ? carried_next(loop, form->values[i])
                                                          : form->values[i];
        if (atom == NO_VALUE ||
            !linear_add(&next, &value_at(loop->graph, atom)->form, form->factors[i]))
            return false;
    }
    return evaluate_form(&evidence->evaluator, &next, number);
}

// In `if (k < size) sum += table[k]`, a sample on the other way has a k that is never used.
static bool is_made_in_iteration(const struct evidence *evidence,
                                 const struct measured_access *access, uint32_t copy,
                                 uint32_t sampled)
{
    const struct flow_step *steps = evidence->analysis->graph.steps;
    return access->evolution <= EVOLUTION_AFFINE ||
           (evidence->loop && is_always_run(evidence, copy)) ||
           dominates(&evidence->values->digraph, steps[copy].block, steps[sampled].block);
}

static bool find_address(struct evidence *evidence, const struct measured_access *access,
                         uint32_t moment, int64_t *number)
{
    const struct instruction_values *values = evidence->values->instructions;
    uint32_t previous = evidence->moments.items[moment].moment.instruction - 1;
    struct evaluator *evaluator = at_moment(evidence, moment);
    if (vector_contains(&access->copies, previous) &&
        is_made_in_iteration(evidence, access, previous, previous + 1) &&
        evaluate(evaluator, values[previous].address, number))
        return true;
    for (size_t i = 0; i < MINIMUM(access->copies.count, MOST_COPIES_TRIED); i++) {
        uint32_t copy = access->copies.items[i], address = values[copy].address;
        if (is_made_in_iteration(evidence, access, copy, previous + 1) &&
            (evaluate(evaluator, address, number) || evaluate_next(evidence, address, number)))
            return true;
    }
    return false;
}

static const struct register_sample *sample_of(const struct evidence *evidence,
                                               const struct observation *address)
{
    return evidence->moments.items[address->moment].sample;
}

// The distances between neighbouring addresses, less those between allocations. Other processes
// have other addresses, so one stands for all.
static uint64_t find_span(const struct evidence *evidence, const struct measured_access *access)
{
    SCOPED_VECTOR observation_list sorted = {0}, gaps = {0};
    int32_t pid = sample_of(evidence, &access->addresses.items[access->addresses.count / 2])->pid;
    vector_each(address, &access->addresses) {
        if (sample_of(evidence, address)->pid == pid)
            vector_push(&sorted, *address);
    }
    sort_observations(&sorted);
    for (size_t i = 1; i < sorted.count; i++) {
        if (sorted.items[i].number != sorted.items[i - 1].number)
            vector_push(&gaps,
                        (struct observation){sorted.items[i].number - sorted.items[i - 1].number});
    }
    sort_observations(&gaps);
    uint64_t span = access->size;
    // Samples come in bursts, so the usual gap is among the larger ones.
    int64_t usual = gaps.count >= FEWEST_ADDRESSES / 2 ? quantile(&gaps, 0.85) : 0;
    vector_each(gap, &gaps)
        span += gap->number <= PAGE_BYTES || gap->number / WIDE_GAP <= usual ? gap->number : 0;
    return sorted.count >= FEWEST_ADDRESSES ? span : 0;
}

// From one sample to the next: whether it mostly goes one way, and whether it mostly stays near.
static void follow_moves(const struct evidence *evidence, struct measured_access *access)
{
    const double picoseconds = 1000;
    SCOPED_VECTOR observation_list speeds = {0}, distances = {0};
    for (size_t i = 1; i < access->addresses.count; i++) {
        const struct observation *to = &access->addresses.items[i], *from = to - 1;
        uint64_t elapsed = sample_of(evidence, to)->time - sample_of(evidence, from)->time;
        int64_t move = to->number - from->number;
        if (from->moment + 1 != to->moment ||
            !evidence->moments.items[to->moment].follows_previous || !elapsed)
            continue;
        vector_push(&speeds,
                    (struct observation){(int64_t)((double)move * picoseconds / (double)elapsed)});
        vector_push(&distances, (struct observation){llabs(move)});
    }
    if (speeds.count < FEWEST_ADDRESSES)
        return;
    sort_observations(&speeds);
    sort_observations(&distances);
    if (quantile(&speeds, 1 - in_order_share) > 0 || quantile(&speeds, in_order_share) < 0)
        access->advance = (double)llabs(quantile(&speeds, 0.5)) / picoseconds;
    access->stays_near = (uint64_t)quantile(&distances, 0.5) < access->facts.span / NEAR;
}

void measure_spread(struct evidence *evidence, struct measured_access *access)
{
    const int64_t end_of_user_space = 1LL << 47;
    for (uint32_t i = 0; i < evidence->moments.count; i++) {
        int64_t address = 0;
        if (find_address(evidence, access, i, &address) && address >= PAGE_BYTES &&
            address < end_of_user_space)
            vector_push(&access->addresses, (struct observation){address, i});
    }
    if (access->addresses.count) {
        access->facts.span = find_span(evidence, access);
        follow_moves(evidence, access);
    }
}
