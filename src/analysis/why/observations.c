#include "analysis/why/observations.h"

enum {
    WANTED_MOMENTS = 256,
    CHOICE_BITS = 20,     // of nanoseconds: moments this close are chosen together
    ENOUGH_TO_AGREE = 48, // observations
    FEWEST_TO_AGREE = 3
};

static const double usual_share = 0.9;

// Each location's instruction if that is in the spot or an inner loop, or else NO_ID. Free it.
static uint32_t *instructions_by_location(const struct evidence *evidence)
{
    const struct function_analysis *analysis = evidence->analysis;
    uint32_t *instructions = allocate_ids(analysis->analyser->selection->profile->locations.count);
    vector_each(at, &analysis->locations) {
        uint32_t loop = loop_of_instruction(&analysis->loops, &analysis->graph, at->instruction);
        if (evidence->loop ? loop_contains(&analysis->loops, evidence->loop_id, loop)
                           : loop == NO_ID)
            instructions[at->location] = at->instruction;
    }
    return instructions;
}

// By time, so that other threads and spots are seen at the same moments.
static bool is_chosen(const struct register_sample *sample, size_t index, size_t count)
{
    uint64_t key = sample->time ? sample->time >> CHOICE_BITS : index;
    return (hash_step(hash_step(2, key), 2) >> 32) * count >> 32 < WANTED_MOMENTS;
}

void choose_moments(struct evidence *evidence)
{
    const struct selection *selection = evidence->analysis->analyser->selection;
    const struct profile *profile = selection->profile;
    SCOPED_FREE uint32_t *instructions = instructions_by_location(evidence);
    SCOPED_VECTOR VECTOR(const struct register_sample *) all = {0};
    vector_each(sample, &profile->register_samples) {
        if (instructions[sample->location] != NO_ID &&
            selection->series_of_event[sample->event] == 0)
            vector_push(&all, sample);
    }
    size_t last = SIZE_MAX - 1;
    for (size_t i = 0; i < all.count; i++) {
        const struct register_sample *sample = all.items[i], *previous = all.items[i ? i - 1 : 0];
        code_address address = profile->locations.items[sample->location].address;
        if (address != evidence_instruction(evidence, instructions[sample->location])->address ||
            (!is_chosen(sample, i, all.count) &&
             (i + 1 == all.count || !is_chosen(all.items[i + 1], i + 1, all.count))))
            continue;
        bool is_unbroken = !profile->register_samples.halvings ||
                           register_sample_window(sample) == register_sample_window(previous);
        vector_push(&evidence->moments,
                    (struct observed_moment){
                        .sample = sample,
                        .moment = {.instruction = instructions[sample->location],
                                   .known = sample->known,
                                   .registers = sample->registers,
                                   .bias = sample->address - address},
                        .follows_previous = last + 1 == i && previous->tid == sample->tid &&
                                            sample->time && is_unbroken,
                    });
        last = i;
    }
}

static int compare_observations(const void *first, const void *second)
{
    const struct observation *a = first, *b = second;
    return a->number != b->number ? COMPARE(a->number, b->number) : COMPARE(a->moment, b->moment);
}

void sort_observations(observation_list *seen)
{
    vector_sort(seen, compare_observations);
}

// About a form, or about the step of a value in a loop.
struct question {
    struct linear form;
    const struct loop_values *loop;
    uint32_t value;
};

static bool answer(struct evaluator *evaluator, const struct question *question, int64_t *number)
{
    if (question->loop)
        return evaluate_step(evaluator, question->loop, question->value, number);
    return question->value ? evaluate(evaluator, question->value, number)
                           : evaluate_form(evaluator, &question->form, number);
}

// True if the answer needs no registers, and is then the only observation.
static bool observe(struct evidence *evidence, const struct question *question,
                    observation_list *seen)
{
    int64_t number = 0;
    evaluator_move_to(&evidence->evaluator, NULL);
    if (answer(&evidence->evaluator, question, &number)) {
        vector_push(seen, (struct observation){number, NO_ID});
        return true;
    }
    // Every so many, and the others only if those did not tell.
    size_t every = evidence->moments.count / ENOUGH_TO_AGREE + 1;
    for (size_t first = 0; first < every && seen->count < ENOUGH_TO_AGREE / 4; first++) {
        for (size_t i = first; i < evidence->moments.count; i += every) {
            if (answer(at_moment(evidence, i), question, &number))
                vector_push(seen, (struct observation){number, i});
        }
    }
    return false;
}

static bool usual_answer(struct evidence *evidence, const struct question *question,
                         int64_t *number)
{
    SCOPED_VECTOR observation_list seen = {0};
    if (!observe(evidence, question, &seen) && seen.count < FEWEST_TO_AGREE)
        return false;
    sort_observations(&seen);
    *number = quantile(&seen, 0.5);
    size_t agreeing = 0;
    vector_each(one, &seen)
        agreeing += one->number == *number;
    return (double)agreeing >= usual_share * (double)seen.count;
}

bool usual_value(struct evidence *evidence, uint32_t value, int64_t *number)
{
    return value != NO_VALUE && usual_answer(evidence, &(struct question){.value = value}, number);
}

bool usual_step(struct evidence *evidence, const struct loop_values *loop, uint32_t value,
                int64_t *step)
{
    return evolution_of(loop, value) <= EVOLUTION_AFFINE &&
           usual_answer(evidence, &(struct question){.loop = loop, .value = value}, step);
}

static bool ask_distance(const struct evidence *evidence, uint32_t a, uint32_t b,
                         struct question *question)
{
    *question = (struct question){value_at(evidence->values, a)->form};
    return linear_add(&question->form, &value_at(evidence->values, b)->form, -1);
}

bool usual_distance(struct evidence *evidence, uint32_t a, uint32_t b, int64_t *distance)
{
    struct question question;
    return ask_distance(evidence, a, b, &question) && usual_answer(evidence, &question, distance);
}

void observe_distance(struct evidence *evidence, uint32_t a, uint32_t b, observation_list *seen)
{
    struct question question;
    if (ask_distance(evidence, a, b, &question))
        observe(evidence, &question, seen);
}
