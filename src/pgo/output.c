#include "pgo/output.h"

#include "format/llvm/raw.h"

// For each raw version, the newest indexed one that all compilers which write it can read.
static const uint32_t indexed_versions[LLVM_NEWEST_RAW + 1] = {
    [5] = 5,   // LLVM 10 to 12
    [6] = 7,   // 13
    [7] = 7,   // 13
    [8] = 7,   // 14 to 17
    [9] = 11,  // 18
    [10] = 12, // 19 to 22
    [11] = 13, // from 23 on; 14 adds only what GPUs count
};

// clang's front end hashes and counts as the profile's version says, not as it did itself.
enum {
    RAW_OF_LLVM_19_TO_22 = 10,
    FRONT_END_OF_LLVM_12 = 7,
    FRONT_END_OF_LLVM_22 = 13, // clears the top four bits of a hash
    ENOUGH_DIGESTS = 6,        // that all lack those bits by chance once in 16 million
};

// A small function's hash lists its statements, in six bits each that never reach 32. Any other's
// is a digest.
#define ONLY_IN_DIGESTS 0x0820820820820820

static uint32_t front_end_version(struct merged *merged, uint32_t raw_version)
{
    if (raw_version == LLVM_OLDEST_RAW) {
        notes_add(&merged->notes, NOTE_UNCERTAIN_VERSION, 0,
                  "written for clang 12; for clang 11 add --indexed-version 6, for clang 10, 5");
        return FRONT_END_OF_LLVM_12;
    }
    uint64_t digests = 0, top_bits = 0;
    vector_each(function, &merged->sum.functions) {
        digests += (function->key.hash & ONLY_IN_DIGESTS) != 0;
        top_bits |= function->key.hash >> 60;
    }
    if (raw_version == RAW_OF_LLVM_19_TO_22 && !top_bits && digests >= ENOUGH_DIGESTS)
        return FRONT_END_OF_LLVM_22;
    if (raw_version == RAW_OF_LLVM_19_TO_22 && !top_bits && digests)
        notes_add(&merged->notes, NOTE_UNCERTAIN_VERSION, 0,
                  "written for clang 19 to 21; for clang 22 add --indexed-version 13");
    return indexed_versions[raw_version];
}

static struct error *choose_version(struct merged *merged, const struct pgo_inputs *inputs,
                                    uint32_t *version)
{
    const struct pgo_input *raw = NULL;
    vector_each(input, inputs) {
        *version = MAXIMUM(*version, input->indexed_version);
        if (!input->raw_version)
            continue;
        raw = raw ? raw : input;
        if (indexed_versions[input->raw_version] != indexed_versions[raw->raw_version])
            return error_create("%s: raw version %u, but %s is version %u, so they are from "
                                "different compilers; leave one out, or give --indexed-version",
                                input->path, input->raw_version, raw->path, raw->raw_version);
    }
    if (raw)
        *version = raw->variant & LLVM_IR_LEVEL ? indexed_versions[raw->raw_version]
                                                : front_end_version(merged, raw->raw_version);
    return NULL;
}

static void note_left_out(struct merged *merged, bool is_left_out, const char *what)
{
    if (is_left_out)
        notes_add(&merged->notes, NOTE_LEFT_OUT, 0, "the merged profile lacks %s", what);
}

static void note_losses(struct merged *merged, const struct pgo_inputs *inputs)
{
    const struct llvm_contents *contents = &merged->contents;
    bool has_bitmaps = false, has_vtables = false, has_long_site = false, has_uniformity = false;
    vector_each(input, inputs)
        has_uniformity |= input->has_uniformity;
    vector_each(function, &merged->sum.functions) {
        has_bitmaps |= function->bitmap_size > 0;
        has_vtables |= function->site_counts[LLVM_VTABLES] > 0;
    }
    for (size_t i = 0; i < merged->sum.site_count; i++)
        has_long_site |= contents->sites[i].count > LLVM_MOST_VALUES;
    note_left_out(merged, has_bitmaps && contents->version < LLVM_INDEXED_WITH_BITMAPS,
                  "the MC/DC bitmaps, which need --indexed-version 11");
    note_left_out(merged, has_vtables && contents->version < LLVM_INDEXED_WITH_VTABLES,
                  "the vtables, which need --indexed-version 12");
    note_left_out(merged, has_long_site,
                  "a site's rarest values: the format has room for the commonest 255");
    note_left_out(merged, contents->variant & LLVM_TEMPORAL,
                  "the order in which functions first ran; llvm-profdata keeps it");
    note_left_out(merged, contents->variant & LLVM_MEMORY,
                  "the memory profile; llvm-profdata keeps it");
    note_left_out(merged, has_uniformity,
                  "which blocks a GPU's lanes ran together; llvm-profdata keeps it");
}

struct error *merged_write(struct merged *merged, const struct pgo_inputs *inputs, uint32_t version,
                           struct buffer *file)
{
    if (!version)
        TRY(choose_version(merged, inputs, &version));
    merged->contents.version = version;
    note_losses(merged, inputs);
    merged->contents.variant &= ~(LLVM_TEMPORAL | LLVM_MEMORY);
    llvm_write_indexed(&merged->contents, file);
    return NULL;
}

static bool has_run(const struct llvm_function *function)
{
    for (uint32_t i = 0; i < function->counter_count + function->bitmap_size; i++) {
        if (function->counters[i])
            return true;
    }
    return false;
}

void merged_drop_unused(struct merged *merged)
{
    SCOPED_MAP MAP(struct { uint64_t key; }) used = {0};
    vector_each(function, &merged->sum.functions) {
        if (has_run(function))
            map_entry(&used, function->key.name_hash);
    }
    vector_keep_if(function, &merged->contents.functions,
                   map_find(&used, (*function)->key.name_hash));
}
