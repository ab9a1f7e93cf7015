#include "ingest/pmclog/inference.h"

#include "isa/calling.h"
#include "profile/spaces/resolver.h"

struct gathering {
    struct sample_sink sink;
    struct timeline
        timeline; // a copy, in which a guess's doubts are its evidence's number plus one
    struct resolver resolver;
    struct evidence *all;
};

static void note_address(struct evidence *evidence, runtime_address address, bool is_return)
{
    if (!is_return) {
        bool is_first = !evidence->highest_sample;
        evidence->lowest_sample = is_first ? address : MINIMUM(evidence->lowest_sample, address);
        evidence->highest_sample = MAXIMUM(evidence->highest_sample, address);
        return;
    }
    if (evidence->returns.count < ENOUGH_RETURNS && !vector_contains(&evidence->returns, address))
        vector_push(&evidence->returns, address);
}

static void note_sample(struct gathering *gathering, const struct sample *sample)
{
    const struct address_space *space =
        timeline_thread(&gathering->timeline, sample->pid, sample->tid, sample->moment).space;
    struct cursor chain = cursor_over(sample->details->call_chain, false);
    cursor_take(&chain, 2 * sizeof(uint64_t)); // a marker and the sample's own address
    runtime_address address = sample->address;
    for (bool is_return = false; address; address = cursor_u64(&chain), is_return = true) {
        uint32_t number =
            resolver_range(&gathering->resolver, space, address, sample->moment)->doubts;
        if (number)
            note_address(&gathering->all[number - 1], address, is_return);
    }
}

static void take_samples(struct sample_sink *sink, const struct sample *samples, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (samples[i].mode == MODE_USER)
            note_sample((struct gathering *)sink, &samples[i]);
}

void evidence_gather(const struct input *input, const struct image_set *images,
                     struct evidence *all, size_t count)
{
    SCOPED_FREE struct gathering *gathering = allocate(1, sizeof *gathering);
    gathering->sink = (struct sample_sink){take_samples, .wants_details = true};
    gathering->all = all;
    vector_each(change, &input->timeline.changes)
        timeline_add(&gathering->timeline, change);
    for (size_t i = 0; i < count; i++)
        gathering->timeline.changes.items[all[i].change].mapping.doubts = i + 1;
    timeline_replay(&gathering->timeline, images);
    for (size_t chunk = 0; chunk < input->chunks.count; chunk++)
        input->adapter->read_chunk(input, chunk, &gathering->sink);
    timeline_deinit(&gathering->timeline);
}

// How many of the return addresses would follow a call. Gives up on a bias once it is far behind.
static size_t count_fits(const struct evidence *evidence, struct image *image, uint64_t bias)
{
    enum {
        PATIENCE = 4
    };
    const struct calling_convention *convention = calling_convention_of(image_architecture(image));
    size_t fits = 0;
    for (size_t i = 0; convention && i < evidence->returns.count && i < 2 * fits + PATIENCE; i++) {
        code_address end = evidence->returns.items[i] - bias, target = 0;
        struct bytes before = bytes_slice(image_bytes(image, end - LONGEST_CALL), 0, LONGEST_CALL);
        fits += before.size == LONGEST_CALL &&
                call_ending(convention, before, end, &target) != CALL_NONE;
    }
    return fits;
}

bool evidence_find_bias(const struct evidence *evidence, struct image *image, uint64_t *bias)
{
    enum {
        PAGE = 4096,
        LEAST_FITS = 4 // by chance, one place in some dozens looks like the end of a call
    };
    const struct freebsd_file *file = image_origin(image)->freebsd_file;
    struct elf_segment code = file->code[0];
    if (file->code_count > 1 || (!evidence->highest_sample && !evidence->returns.count))
        return false;
    image_load(image);
    code.size = MINIMUM(code.size, image_bytes(image, code.address).size);
    // A program that does all its work in libraries shows only in return addresses.
    bool has_samples = evidence->highest_sample;
    runtime_address lowest = has_samples ? evidence->lowest_sample : evidence->returns.items[0];
    uint64_t span = has_samples ? evidence->highest_sample - lowest : 0;

    size_t candidates = 0, best = 0, second = 0;
    for (uint64_t offset = (lowest - code.address) % PAGE; saturating_add(offset, span) < code.size;
         offset += PAGE) {
        uint64_t candidate = lowest - (code.address + offset);
        size_t fits = count_fits(evidence, image, candidate);
        if (!candidates++ || fits > best)
            *bias = candidate;
        second = MAXIMUM(second, MINIMUM(best, fits));
        best = MAXIMUM(best, fits);
    }
    bool is_plausible = 2 * best >= evidence->returns.count;
    return is_plausible && (candidates == 1 || (best >= LEAST_FITS && best >= 2 * second));
}
