#include "format/llvm/raw.h"

#define MAGIC_64 0xff6c70726f667281 // "lprofr" between two bytes that no text has
#define MAGIC_32 0xff6c70726f665281

// The version that brought each change.
enum {
    WITH_BUILD_IDS = 6,       // whose size ends the header
    WITH_BUILD_IDS_FIRST = 7, // and now begins it
    WITH_RELATIVE_POINTERS = 8,
    WITH_BITMAPS = 9,
    WITH_VTABLES = 10,
    WITH_UNIFORMITY = 11,
};

struct header {
    uint64_t build_ids_size, record_count, padding_before_counters, counter_count,
        padding_after_counters, bitmaps_size, padding_after_bitmaps, uniform_count,
        padding_after_uniform, names_size, vtable_count, vtable_names_size;
};

static bool is_magic(uint64_t word)
{
    return word == MAGIC_64 || word == MAGIC_32;
}

bool llvm_is_raw(struct bytes file)
{
    return file.size >= LLVM_WORD &&
           (is_magic(load_u64(file.data, false)) || is_magic(load_u64(file.data, true)));
}

static uint64_t word_if(bool is_present, struct cursor *cursor)
{
    return is_present ? cursor_u64(cursor) : 0;
}

static struct header read_header(struct cursor *cursor, struct llvm_raw *raw)
{
    bool has_bitmaps = raw->version >= WITH_BITMAPS, has_vtables = raw->version >= WITH_VTABLES;
    bool has_uniformity = raw->version >= WITH_UNIFORMITY;
    struct header header;
    header.build_ids_size = word_if(raw->version >= WITH_BUILD_IDS_FIRST, cursor);
    header.record_count = cursor_u64(cursor);
    header.padding_before_counters = cursor_u64(cursor);
    header.counter_count = cursor_u64(cursor);
    header.padding_after_counters = cursor_u64(cursor);
    header.bitmaps_size = word_if(has_bitmaps, cursor);
    header.padding_after_bitmaps = word_if(has_bitmaps, cursor);
    header.uniform_count = word_if(has_uniformity, cursor);
    header.padding_after_uniform = word_if(has_uniformity, cursor);
    word_if(has_uniformity, cursor); // the address of the uniform counters
    header.names_size = cursor_u64(cursor);
    raw->counters_base = cursor_u64(cursor);
    raw->bitmaps_base = word_if(has_bitmaps, cursor);
    cursor_u64(cursor); // the address of the names
    header.vtable_count = word_if(has_vtables, cursor);
    header.vtable_names_size = word_if(has_vtables, cursor);
    cursor_u64(cursor); // the last kind of site, which follows from the version
    if (raw->version == WITH_BUILD_IDS)
        header.build_ids_size = cursor_u64(cursor);
    return header;
}

static ALWAYS_INLINE size_t record_size(const struct llvm_raw *raw)
{
    if (raw->version >= WITH_UNIFORMITY)
        return raw->is_64_bit ? 72 : 56;
    if (raw->version >= WITH_BITMAPS)
        return raw->is_64_bit ? 64 : 48;
    return raw->is_64_bit ? 48 : 40;
}

static size_t vtable_size(const struct llvm_raw *raw)
{
    return raw->is_64_bit ? 24 : 16;
}

static size_t counter_size(const struct llvm_raw *raw)
{
    return raw->variant & LLVM_BYTE_COVERAGE ? 1 : LLVM_WORD;
}

static struct bytes take_padded(struct cursor *cursor, uint64_t size)
{
    struct bytes taken = cursor_take(cursor, size);
    cursor_take(cursor, llvm_padding(size));
    return taken;
}

static void find_sections(struct cursor *cursor, const struct header *header, struct llvm_raw *raw)
{
    raw->build_ids = cursor_take(cursor, header->build_ids_size);
    raw->records_left = header->record_count;
    raw->records = cursor_over(cursor_take_array(cursor, header->record_count, record_size(raw)),
                               raw->swapped);
    cursor_take(cursor, header->padding_before_counters);
    raw->counters = cursor_take_array(cursor, header->counter_count, counter_size(raw));
    cursor_take(cursor, header->padding_after_counters);
    raw->bitmaps = cursor_take(cursor, header->bitmaps_size);
    cursor_take(cursor, header->padding_after_bitmaps);
    raw->has_uniformity = cursor_take_array(cursor, header->uniform_count, LLVM_WORD).size > 0;
    cursor_take(cursor, header->padding_after_uniform);
    raw->names = take_padded(cursor, header->names_size);
    raw->vtables = cursor_over(cursor_take_array(cursor, header->vtable_count, vtable_size(raw)),
                               raw->swapped);
    raw->vtable_names = take_padded(cursor, header->vtable_names_size);
}

struct error *llvm_raw_open(struct bytes bytes, struct llvm_raw *raw)
{
    if (!llvm_is_raw(bytes))
        return llvm_damaged("last part");
    *raw = (struct llvm_raw){.swapped = !is_magic(load_u64(bytes.data, false))};
    struct cursor cursor = cursor_over(bytes, raw->swapped);
    raw->is_64_bit = cursor_u64(&cursor) == MAGIC_64;
    TRY(llvm_read_version(cursor_u64(&cursor), &raw->version, &raw->variant));
    if (!cursor.overrun && (raw->version < LLVM_OLDEST_RAW || raw->version > LLVM_NEWEST_RAW))
        return error_create("raw profile version %u, but this hotloop reads %d to %d; use the "
                            "llvm-profdata that came with the compiler",
                            raw->version, LLVM_OLDEST_RAW, LLVM_NEWEST_RAW);
    struct header header = read_header(&cursor, raw);
    find_sections(&cursor, &header, raw);
    if (cursor.overrun)
        return llvm_damaged("sections");
    if ((raw->variant & LLVM_CORRELATED) || (header.counter_count && !header.record_count))
        return error_create("it has counters only, and their functions are described in the "
                            "binary; convert it with llvm-profdata's --debug-info or "
                            "--binary-file");
    raw->budget = bytes.size - cursor.left;
    raw->rest = cursor;
    return NULL;
}

// NULL unless all `size` bytes lie in the section.
static ALWAYS_INLINE const uint8_t *find_in(const struct llvm_raw *raw, struct bytes section,
                                            uint64_t distance, uint64_t size)
{
    struct bytes found = bytes_slice(section, raw->is_64_bit ? distance : (uint32_t)distance, size);
    return found.size == size ? found.data : NULL;
}

// A temporal profile has the time of the function's first call before its counters.
static bool skip_time(const struct llvm_raw *raw, struct llvm_record *record)
{
    uint32_t taken = LLVM_WORD / counter_size(raw);
    if (record->counter_count < taken)
        return false;
    record->counters += LLVM_WORD;
    record->counter_count -= taken;
    return true;
}

struct error *llvm_raw_next(struct llvm_raw *raw, struct llvm_record *record)
{
    struct cursor fields = cursor_over(cursor_take(&raw->records, record_size(raw)), raw->swapped);
    bool has_bitmaps = raw->version >= WITH_BITMAPS;
    record->name_hash = cursor_u64(&fields);
    record->hash = cursor_u64(&fields);
    uint64_t counters = cursor_word(&fields, raw->is_64_bit) - raw->counters_base;
    if (raw->version >= WITH_UNIFORMITY)
        cursor_word(&fields, raw->is_64_bit); // to the uniform counters
    uint64_t bitmap = has_bitmaps ? cursor_word(&fields, raw->is_64_bit) - raw->bitmaps_base : 0;
    record->address = cursor_word(&fields, raw->is_64_bit);
    cursor_word(&fields, raw->is_64_bit); // where the values were kept
    record->counter_count = cursor_u32(&fields);
    bool has_sites = cursor_u32(&fields); // 16 bits for each kind
    if (raw->version >= WITH_VTABLES) {
        has_sites |= cursor_u16(&fields) != 0;
        cursor_u16(&fields); // padding, or a GPU's number of lanes
    }
    record->bitmap_size = has_bitmaps ? cursor_u32(&fields) : 0;

    raw->records_left--;
    if (raw->version >= WITH_RELATIVE_POINTERS) {
        raw->counters_base -= record_size(raw);
        raw->bitmaps_base -= record_size(raw);
    }
    record->counters =
        find_in(raw, raw->counters, counters, record->counter_count * counter_size(raw));
    record->bitmap = find_in(raw, raw->bitmaps, bitmap, record->bitmap_size);
    if (!record->counter_count || !record->counters || (record->bitmap_size && !record->bitmap) ||
        __builtin_sub_overflow(raw->budget, (uint64_t)record->counter_count + record->bitmap_size,
                               &raw->budget) ||
        ((raw->variant & LLVM_TEMPORAL) && !skip_time(raw, record)))
        return llvm_damaged("counters");

    for (unsigned kind = 0; kind < LLVM_SITE_KINDS; kind++)
        record->sites[kind].sizes.size = 0;
    if (has_sites && !llvm_read_sites(&raw->rest, record->sites))
        return llvm_damaged("value profiles");
    return NULL;
}

bool llvm_raw_next_vtable(struct llvm_raw *raw, struct llvm_vtable *vtable)
{
    struct cursor fields = cursor_over(cursor_take(&raw->vtables, vtable_size(raw)), raw->swapped);
    vtable->name_hash = cursor_u64(&fields);
    vtable->address = cursor_word(&fields, raw->is_64_bit);
    vtable->size = cursor_u32(&fields);
    return !fields.overrun;
}

struct bytes llvm_raw_following(const struct llvm_raw *raw)
{
    struct bytes rest = {raw->rest.at, raw->rest.left};
    while (rest.size && !rest.data[0])
        rest = bytes_from(rest, 1);
    return rest;
}
