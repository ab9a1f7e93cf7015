// Keeps the registers of x86-64 samples.
#include "profile/counting/collector.h"
#include "profile/counting/counter.h"

enum {
    LINUX_IP = 8
};

// By Linux's numbers: ax bx cx dx si di bp sp ip, the flags and six segments, r8 to r15.
static const uint8_t numbers[] = {REGISTER_RAX,
                                  REGISTER_RBX,
                                  REGISTER_RCX,
                                  REGISTER_RDX,
                                  REGISTER_RSI,
                                  REGISTER_RDI,
                                  REGISTER_RBP,
                                  REGISTER_RSP,
                                  [16] = REGISTER_R8,
                                  10,
                                  11,
                                  12,
                                  13,
                                  14,
                                  15,
                                  16};

struct kept {
    struct register_samples samples; // whose locations are indices of `places`
    MAP(struct { struct place key; }) places;
};

static bool is_recorded(const struct event *event)
{
    return event->has_registers;
}

// By a hash, so that the choice is the same for every worker and does not beat with the program.
static bool survives(const struct register_sample *sample, unsigned halvings)
{
    uint64_t window =
        sample->time ? register_sample_window(sample) : sample->registers[REGISTER_RAX];
    return !halvings || (halvings < 64 && !(hash_step(hash_step(1, window), 1) >> (64 - halvings)));
}

static void thin_out(struct register_samples *samples)
{
    vector_keep_if(sample, samples, survives(sample, samples->halvings));
    if (samples->count > MOST_REGISTER_SAMPLES) {
        samples->halvings++;
        thin_out(samples);
    }
}

static void read_registers(const struct sample_details *details, struct register_sample *sample)
{
    struct cursor cursor = cursor_over(details->registers, details->swapped);
    for (uint64_t left = details->register_mask; left; left &= left - 1) {
        unsigned recorded = __builtin_ctzll(left);
        uint64_t value = cursor_u64(&cursor);
        if (recorded == LINUX_IP) {
            sample->address = value;
        } else if (recorded < ARRAY_LENGTH(numbers) && numbers[recorded]) {
            sample->registers[numbers[recorded]] = value;
            sample->known |= register_bit(numbers[recorded]);
        }
    }
}

static void add(void *state, const struct sample_batch *batch)
{
    struct kept *kept = state;
    for (size_t i = 0; i < batch->count; i++) {
        const struct located_sample *located = &batch->samples[i];
        const struct sample *source = located->sample;
        // Without its own address, a set of registers is that of the sampled instruction or none.
        bool is_at_sample = source->mode == MODE_USER && !source->details->is_precise;
        struct register_sample sample = {.time = source->time,
                                         .period = source->period,
                                         .address = is_at_sample ? source->address : 0,
                                         .pid = source->pid,
                                         .tid = source->tid,
                                         .cpu = source->cpu,
                                         .event = source->event};
        read_registers(source->details, &sample);
        if (!sample.known || !sample.address || !survives(&sample, kept->samples.halvings))
            continue;
        struct place place = resolver_place(batch->resolver, located->timeline, located->space,
                                            MODE_USER, sample.address, source->moment);
        sample.location = map_intern(&kept->places, (struct place){place.offset, place.image});
        vector_push(&kept->samples, sample);
        if (kept->samples.count > MOST_REGISTER_SAMPLES)
            thin_out(&kept->samples);
    }
}

static void list_places(const void *state, place_list *places)
{
    const struct kept *kept = state;
    vector_each(sample, &kept->samples)
        vector_push(places, kept->places.items[sample->location].key);
}

static void merge(const void *state, const uint32_t *locations, struct profile *profile)
{
    const struct kept *kept = state;
    vector_reserve(&profile->register_samples,
                   profile->register_samples.count + kept->samples.count);
    vector_each(sample, &kept->samples)
        vector_push(&profile->register_samples, *sample)->location = *locations++;
    profile->register_samples.halvings =
        MAXIMUM(profile->register_samples.halvings, kept->samples.halvings);
}

static int compare_samples(const void *first, const void *second)
{
    const struct register_sample *a = first, *b = second;
    int order = a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->time, b->time);
    order = order ? order : COMPARE(a->event, b->event);
    order = order ? order : COMPARE(a->location, b->location);
    return order ? order : memcmp(a->registers, b->registers, sizeof a->registers);
}

static void finish(struct profile *profile)
{
    thin_out(&profile->register_samples);
    vector_sort(&profile->register_samples, compare_samples);
}

static void deinit(void *state)
{
    struct kept *kept = state;
    vector_deinit(&kept->samples);
    map_deinit(&kept->places);
}

const struct collector register_collector = {
    .dimension = BY_REGISTERS,
    .state_size = sizeof(struct kept),
    .is_recorded = is_recorded,
    .add = add,
    .list_places = list_places,
    .merge = merge,
    .finish = finish,
    .deinit = deinit,
};
