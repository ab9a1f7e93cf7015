#include "format/perf/machine.h"

#include "base/text.h"

enum {
    CACHE_FEATURE_VERSION = 1,
    LONGEST_LINE = 1024,
    AVX2 = 32,
    AVX512 = 64
};

void machine_add_cache(struct machine *machine, uint32_t level, const char *type, const char *size,
                       uint32_t line_size)
{
    uint64_t kibibytes;
    if (level < 1 || level > CACHE_LEVELS || text_starts_with(type, "Instruction") ||
        !text_take_decimal(&size, UINT32_MAX, &kibibytes) || *size != 'K')
        return;
    machine->cache_sizes[level - 1] = MAXIMUM(machine->cache_sizes[level - 1], kibibytes << 10);
    if (level == 1 && line_size <= LONGEST_LINE && __builtin_popcount(line_size) == 1)
        machine->line_size = MAXIMUM(machine->line_size, line_size);
}

static char *copy_of(struct bytes text)
{
    return string_copy(text.size ? (const char *)text.data : "", text.size);
}

static void add_caches(struct machine *machine, const struct perf_header *header)
{
    struct cursor cursor = cursor_over(header->features[FEATURE_CACHES], header->swapped);
    if (cursor_u32(&cursor) != CACHE_FEATURE_VERSION)
        return;
    for (uint32_t left = cursor_u32(&cursor); left > 0 && cursor.left > 0; left--) {
        uint32_t level = cursor_u32(&cursor), line_size = cursor_u32(&cursor);
        cursor_take(&cursor, 2 * sizeof(uint32_t)); // sets and ways
        SCOPED_FREE char *type = copy_of(perf_take_string(&cursor));
        SCOPED_FREE char *size = copy_of(perf_take_string(&cursor));
        perf_take_string(&cursor); // the CPUs that share it
        if (!cursor.overrun)
            machine_add_cache(machine, level, type, size, line_size);
    }
}

// perf keeps only the model's number. A model that is not listed stays unknown.
static const struct {
    const char *vendor;
    uint8_t family, first_model, last_model, vector_size;
} models[] = {
    {"AuthenticAMD,", 0x17, 0x00, 0xff, AVX2},   // Zen and Zen 2
    {"AuthenticAMD,", 0x19, 0x00, 0x0f, AVX2},   // Zen 3
    {"AuthenticAMD,", 0x19, 0x10, 0x1f, AVX512}, // Zen 4
    {"AuthenticAMD,", 0x19, 0x20, 0x5f, AVX2},   // Zen 3
    {"AuthenticAMD,", 0x19, 0x60, 0xaf, AVX512}, // Zen 4
    {"AuthenticAMD,", 0x1a, 0x00, 0xff, AVX512}, // Zen 5
    {"GenuineIntel,", 6, 0x3c, 0x3d, AVX2},      // Haswell and Broadwell
    {"GenuineIntel,", 6, 0x3f, 0x3f, AVX2},      // Haswell server
    {"GenuineIntel,", 6, 0x45, 0x47, AVX2},      // Haswell and Broadwell
    {"GenuineIntel,", 6, 0x4e, 0x4f, AVX2},      // Skylake, and Broadwell server
    {"GenuineIntel,", 6, 0x55, 0x55, AVX512},    // Skylake to Cooper Lake server
    {"GenuineIntel,", 6, 0x5e, 0x5e, AVX2},      // Skylake
    {"GenuineIntel,", 6, 0x6a, 0x6c, AVX512},    // Ice Lake server
    {"GenuineIntel,", 6, 0x7d, 0x7e, AVX512},    // Ice Lake
    {"GenuineIntel,", 6, 0x8c, 0x8d, AVX512},    // Tiger Lake
    {"GenuineIntel,", 6, 0x8e, 0x8e, AVX2},      // Kaby Lake
    {"GenuineIntel,", 6, 0x8f, 0x8f, AVX512},    // Sapphire Rapids
    {"GenuineIntel,", 6, 0x97, 0x97, AVX2},      // Alder Lake
    {"GenuineIntel,", 6, 0x9a, 0x9a, AVX2},      // Alder Lake
    {"GenuineIntel,", 6, 0x9e, 0x9e, AVX2},      // Kaby Lake and Coffee Lake
    {"GenuineIntel,", 6, 0xa5, 0xa6, AVX2},      // Comet Lake
    {"GenuineIntel,", 6, 0xaa, 0xac, AVX2},      // Meteor Lake
    {"GenuineIntel,", 6, 0xad, 0xae, AVX512},    // Granite Rapids
    {"GenuineIntel,", 6, 0xb7, 0xbf, AVX2},      // Raptor Lake and Lunar Lake
    {"GenuineIntel,", 6, 0xc5, 0xc6, AVX2},      // Arrow Lake
    {"GenuineIntel,", 6, 0xcf, 0xcf, AVX512},    // Emerald Rapids
};

// The id is vendor, family, model and stepping, as in "AuthenticAMD,25,1,1".
static uint32_t vector_size_of(const char *id, const char *name)
{
    // These share their numbers with models that have AVX, and often lack it.
    if (text_contains(name, "Pentium") || text_contains(name, "Celeron"))
        return 0;
    for (size_t i = 0; i < ARRAY_LENGTH(models); i++) {
        if (!text_starts_with(id, models[i].vendor))
            continue;
        const char *rest = id + strlen(models[i].vendor);
        uint64_t family, model;
        if (text_take_decimal(&rest, UINT8_MAX, &family) && *rest++ == ',' &&
            text_take_decimal(&rest, UINT8_MAX, &model) && family == models[i].family &&
            model >= models[i].first_model && model <= models[i].last_model)
            return models[i].vector_size;
    }
    return 0;
}

struct machine perf_header_machine(const struct perf_header *header)
{
    SCOPED_FREE char *id = copy_of(perf_header_string(header, FEATURE_PROCESSOR_ID));
    SCOPED_FREE char *name = copy_of(perf_header_string(header, FEATURE_PROCESSOR));
    struct machine machine = {.vector_size = vector_size_of(id, name)};
    add_caches(&machine, header);
    return machine;
}
