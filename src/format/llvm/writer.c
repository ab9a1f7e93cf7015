#include "format/llvm/writer.h"

#include "base/map.h"
#include "base/sort.h"
#include "format/llvm/names.h"

// Set in the hash of a function that was instrumented after inlining.
#define CONTEXT_SENSITIVE_HASH (1ULL << 60)

// In millionths of all counts. Compilers take their thresholds for hot and cold from these.
static const uint32_t cutoffs[] = {10000,  100000, 200000, 300000, 400000, 500000, 600000, 700000,
                                   800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999};

struct writer {
    const struct llvm_contents *contents;
    struct buffer *file;
    uint64_t highest_count;
};

static void store(struct buffer *file, size_t offset, uint64_t value, size_t size)
{
    value = HOST_IS_BIG_ENDIAN ? __builtin_bswap64(value) : value;
    memcpy(file->items + offset, &value, size);
}

// Gives the number's offset, so that it can be stored anew.
static ALWAYS_INLINE size_t put(struct buffer *file, uint64_t value, size_t size)
{
    vector_reserve(file, file->count + size);
    store(file, file->count, value, size);
    file->count += size;
    return file->count - size;
}

static size_t put_word(struct buffer *file, uint64_t value)
{
    return put(file, value, LLVM_WORD);
}

// Makes the word at `offset` the number of bytes since `start`.
static void store_distance(struct buffer *file, size_t offset, size_t start)
{
    store(file, offset, file->count - start, LLVM_WORD);
}

static void pad(struct buffer *file, size_t size)
{
    buffer_add_repeated(file, 0, llvm_padding(size));
}

struct summary {
    uint64_t functions, counters, highest_first, highest_other, total;
    MAP(struct { uint64_t key, times; }) counts;
};

static void summarise(const struct writer *writer, const struct llvm_function *function,
                      struct summary *summary)
{
    summary->functions++;
    for (uint32_t i = 0; i < function->counter_count; i++) {
        uint64_t count = MINIMUM(function->counters[i], writer->highest_count);
        if (count == UINT64_MAX) // compilers take that for "not counted"
            continue;
        uint64_t *highest = i ? &summary->highest_other : &summary->highest_first;
        *highest = MAXIMUM(*highest, count);
        summary->counters++;
        summary->total = saturating_add(summary->total, count);
        if (count)
            map_entry(&summary->counts, count)->times++;
    }
}

// For each cutoff, the lowest count and the number of the highest counters that make it up.
static void put_cutoffs(struct buffer *file, const struct summary *summary)
{
    size_t left = summary->counts.count;
    SCOPED_FREE struct sort_item *order = allocate(left, sizeof *order);
    for (uint32_t i = 0; i < left; i++)
        order[i] = (struct sort_item){summary->counts.items[i].key, i};
    sort_by_key(order, left);
    unsigned __int128 sum = 0;
    uint64_t lowest = 0, counters = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(cutoffs); i++) {
        while (left && sum < (unsigned __int128)summary->total * cutoffs[i] / 1000000) {
            uint64_t times = summary->counts.items[order[--left].index].times;
            lowest = order[left].key;
            sum += (unsigned __int128)lowest * times;
            counters += times;
        }
        put_word(file, cutoffs[i]);
        put_word(file, lowest);
        put_word(file, counters);
    }
}

static void put_summary(const struct writer *writer, bool is_context_sensitive)
{
    struct summary summary = {0};
    vector_each(function, &writer->contents->functions) {
        if (((*function)->key.hash & CONTEXT_SENSITIVE_HASH) ? is_context_sensitive
                                                             : !is_context_sensitive)
            summarise(writer, *function, &summary);
    }
    uint64_t fields[] = {
        summary.functions,     summary.counters,
        summary.highest_first, MAXIMUM(summary.highest_first, summary.highest_other),
        summary.highest_other, summary.total};
    put_word(writer->file, ARRAY_LENGTH(fields));
    put_word(writer->file, ARRAY_LENGTH(cutoffs));
    for (size_t i = 0; i < ARRAY_LENGTH(fields); i++)
        put_word(writer->file, fields[i]);
    put_cutoffs(writer->file, &summary);
    map_deinit(&summary.counts);
}

static void put_sites(struct buffer *file, unsigned kind, const struct llvm_site *sites,
                      uint32_t count)
{
    put(file, kind, sizeof(uint32_t));
    put(file, count, sizeof(uint32_t));
    for (uint32_t i = 0; i < count; i++)
        put(file, MINIMUM(sites[i].count, LLVM_MOST_VALUES), 1);
    pad(file, count);
    for (const struct llvm_site *site = sites; site < sites + count; site++) {
        for (size_t i = 0; i < MINIMUM(site->count, LLVM_MOST_VALUES); i++) {
            put_word(file, site->values[i].value);
            put_word(file, site->values[i].count);
        }
    }
}

static void put_value_data(const struct writer *writer, const struct llvm_function *function)
{
    struct buffer *file = writer->file;
    bool has_vtables = writer->contents->version >= LLVM_INDEXED_WITH_VTABLES;
    size_t start = put_word(file, 0);
    uint32_t site = function->first_site, kinds = 0;
    for (unsigned kind = 0; kind < (has_vtables ? LLVM_SITE_KINDS : LLVM_VTABLES); kind++) {
        if (!function->site_counts[kind])
            continue;
        put_sites(file, kind, &writer->contents->sites[site], function->site_counts[kind]);
        site += function->site_counts[kind];
        kinds++;
    }
    store(file, start, file->count - start, sizeof(uint32_t));
    store(file, start + sizeof(uint32_t), kinds, sizeof(uint32_t));
}

static void put_record(const struct writer *writer, const struct llvm_function *function)
{
    struct buffer *file = writer->file;
    put_word(file, function->key.hash);
    put_word(file, function->counter_count);
    for (uint32_t i = 0; i < function->counter_count; i++)
        put_word(file, MINIMUM(function->counters[i], writer->highest_count));
    if (writer->contents->version >= LLVM_INDEXED_WITH_BITMAPS) {
        size_t stride = llvm_bitmap_stride(writer->contents->version);
        put_word(file, function->bitmap_size);
        for (uint32_t i = 0; i < function->bitmap_size; i++)
            put(file, function->counters[function->counter_count + i], stride);
        pad(file, function->bitmap_size * stride);
    }
    if (writer->contents->version >= LLVM_INDEXED_WITH_UNIFORMITY)
        put_word(file, 0);
    put_value_data(writer, function);
}

// Writes the name of function `first`, and every record that has it.
static void put_name(const struct writer *writer, size_t first)
{
    struct buffer *file = writer->file;
    const struct llvm_function *const *functions = writer->contents->functions.items;
    uint64_t name_hash = functions[first]->key.name_hash;
    put_word(file, name_hash);
    put_word(file, strlen(functions[first]->name));
    size_t size = put_word(file, 0);
    buffer_add_string(file, functions[first]->name);
    size_t start = file->count;
    for (size_t i = first;
         i < writer->contents->functions.count && functions[i]->key.name_hash == name_hash; i++)
        put_record(writer, functions[i]);
    store_distance(file, size, start);
}

// The buckets, then their index, whose offset goes to `header_field`.
static void put_table(const struct writer *writer, size_t header_field)
{
    struct buffer *file = writer->file;
    const struct llvm_function *const *functions = writer->contents->functions.items;
    size_t function_count = writer->contents->functions.count, bucket_count = 1, name_count = 0;
    while (bucket_count * 3 < function_count * 4)
        bucket_count *= 2;
    SCOPED_FREE struct sort_item *names = allocate(function_count, sizeof *names);
    for (uint32_t i = 0; i < function_count; i++) {
        if (!i || functions[i]->key.name_hash != functions[i - 1]->key.name_hash)
            names[name_count++] = (struct sort_item){functions[i]->key.name_hash % bucket_count, i};
    }
    sort_by_key(names, name_count);

    SCOPED_FREE uint64_t *offsets = allocate(bucket_count, sizeof *offsets);
    for (size_t first = 0, next = 0; first < name_count; first = next) {
        size_t start = offsets[names[first].key] = put(file, 0, sizeof(uint16_t));
        while (next < name_count && names[next].key == names[first].key)
            put_name(writer, names[next++].index);
        store(file, start, next - first, sizeof(uint16_t));
    }
    pad(file, file->count);
    store_distance(file, header_field, 0);
    put_word(file, bucket_count);
    put_word(file, name_count);
    for (size_t i = 0; i < bucket_count; i++)
        put_word(file, offsets[i]);
}

static void put_build_ids(const struct writer *writer, size_t header_field)
{
    struct buffer *file = writer->file;
    store_distance(file, header_field, 0);
    size_t size = put_word(file, 0);
    vector_each(id, &writer->contents->build_ids) {
        put_word(file, id->size);
        buffer_add(file, id->data, id->size);
        pad(file, id->size);
    }
    store_distance(file, size, size + LLVM_WORD);
}

static void put_vtable_names(const struct writer *writer, size_t header_field)
{
    struct buffer *file = writer->file;
    store_distance(file, header_field, 0);
    size_t size = put_word(file, 0);
    llvm_write_names(file, &writer->contents->vtable_names);
    store_distance(file, size, size + LLVM_WORD);
    pad(file, file->count);
}

void llvm_write_indexed(const struct llvm_contents *contents, struct buffer *file)
{
    uint32_t version = contents->version;
    struct writer writer = {
        .contents = contents, .file = file, .highest_count = llvm_highest_count(version)};
    put_word(file, LLVM_INDEXED_MAGIC);
    put_word(file, (uint64_t)contents->variant << 32 | version);
    put_word(file, 0); // unused
    put_word(file, 0); // names are hashed with MD5
    size_t table = put_word(file, 0);
    if (version >= LLVM_INDEXED_WITH_MEMORY)
        put_word(file, 0);
    size_t build_ids = version >= LLVM_INDEXED_WITH_BUILD_IDS ? put_word(file, 0) : 0;
    if (version >= LLVM_INDEXED_WITH_TRACES)
        put_word(file, 0);
    size_t vtable_names = version >= LLVM_INDEXED_WITH_VTABLES ? put_word(file, 0) : 0;

    put_summary(&writer, false);
    if (contents->variant & LLVM_CONTEXT_SENSITIVE)
        put_summary(&writer, true);
    put_table(&writer, table);
    if (build_ids)
        put_build_ids(&writer, build_ids);
    if (vtable_names)
        put_vtable_names(&writer, vtable_names);
}
