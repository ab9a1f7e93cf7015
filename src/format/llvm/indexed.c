#include "format/llvm/indexed.h"

enum {
    CUTOFF_SIZE = 3 * LLVM_WORD
};

bool llvm_is_indexed(struct bytes file)
{
    return file.size >= LLVM_WORD && load_u64(file.data, HOST_IS_BIG_ENDIAN) == LLVM_INDEXED_MAGIC;
}

static struct cursor cursor_at(struct bytes file, uint64_t offset)
{
    return cursor_over(bytes_from(file, offset), HOST_IS_BIG_ENDIAN);
}

// The header has the section's offset, and the section begins with its size.
static struct bytes read_section(struct bytes file, struct cursor *header)
{
    struct cursor cursor = cursor_at(file, cursor_u64(header));
    struct bytes section = cursor_take(&cursor, cursor_u64(&cursor));
    header->overrun |= cursor.overrun;
    return section;
}

static void skip_summary(struct cursor *cursor)
{
    uint64_t field_count = cursor_u64(cursor);
    uint64_t cutoff_count = cursor_u64(cursor);
    cursor_take_array(cursor, field_count, LLVM_WORD);
    cursor_take_array(cursor, cutoff_count, CUTOFF_SIZE);
}

struct error *llvm_indexed_open(struct bytes file, struct llvm_indexed *indexed)
{
    *indexed = (struct llvm_indexed){0};
    struct cursor header = cursor_at(file, LLVM_WORD);
    TRY(llvm_read_version(cursor_u64(&header), &indexed->version, &indexed->variant));
    uint32_t version = indexed->version;
    if (!header.overrun && (version < LLVM_OLDEST_INDEXED || version > LLVM_NEWEST_INDEXED))
        return error_create("indexed profile version %u, but this hotloop reads %d to %d; use the "
                            "llvm-profdata that came with the compiler",
                            version, LLVM_OLDEST_INDEXED, LLVM_NEWEST_INDEXED);
    cursor_u64(&header); // unused
    bool hashes_with_md5 = cursor_u64(&header) == 0;
    struct cursor index = cursor_at(file, cursor_u64(&header));
    if (version >= LLVM_INDEXED_WITH_MEMORY)
        cursor_u64(&header);
    if (version >= LLVM_INDEXED_WITH_BUILD_IDS)
        indexed->build_ids = read_section(file, &header);
    if (version >= LLVM_INDEXED_WITH_TRACES)
        cursor_u64(&header);
    if (version >= LLVM_INDEXED_WITH_VTABLES)
        indexed->vtable_names = read_section(file, &header);
    skip_summary(&header);
    if (indexed->variant & LLVM_CONTEXT_SENSITIVE)
        skip_summary(&header);

    uint64_t bucket_count = cursor_u64(&index);
    indexed->names_left = cursor_u64(&index);
    cursor_take_array(&index, bucket_count, LLVM_WORD);
    indexed->buckets = header;
    return header.overrun || index.overrun || !hashes_with_md5 ? llvm_damaged("sections") : NULL;
}

static void next_name(struct llvm_indexed *indexed)
{
    struct cursor *buckets = &indexed->buckets;
    if (!indexed->names_left_in_bucket)
        indexed->names_left_in_bucket = cursor_u16(buckets);
    buckets->overrun |= !indexed->names_left_in_bucket;
    indexed->names_left_in_bucket--;
    indexed->names_left--;
    indexed->name_hash = cursor_u64(buckets);
    uint64_t name_size = cursor_u64(buckets);
    uint64_t records_size = cursor_u64(buckets);
    indexed->name = cursor_take(buckets, name_size);
    indexed->records = cursor_over(cursor_take(buckets, records_size), HOST_IS_BIG_ENDIAN);
}

// A count, that many items, and padding.
static const uint8_t *take_items(struct cursor *cursor, size_t item_size, uint32_t *count)
{
    struct bytes items = cursor_take_array(cursor, cursor_u64(cursor), item_size);
    cursor_take(cursor, llvm_padding(items.size));
    *count = items.size / item_size;
    return items.data;
}

struct error *llvm_indexed_next(struct llvm_indexed *indexed, struct llvm_record *record)
{
    struct cursor *records = &indexed->records;
    if (!records->left)
        next_name(indexed);
    *record = (struct llvm_record){indexed->name_hash, cursor_u64(records)};
    record->counters = take_items(records, LLVM_WORD, &record->counter_count);
    if (indexed->version >= LLVM_INDEXED_WITH_BITMAPS)
        record->bitmap =
            take_items(records, llvm_bitmap_stride(indexed->version), &record->bitmap_size);
    uint32_t uniformity_size = 0;
    if (indexed->version >= LLVM_INDEXED_WITH_UNIFORMITY)
        take_items(records, 1, &uniformity_size);
    indexed->has_uniformity |= uniformity_size > 0;
    if (!llvm_read_sites(records, record->sites) || indexed->buckets.overrun)
        return llvm_damaged("functions");
    if (record->counter_count &&
        load_u64(record->counters, HOST_IS_BIG_ENDIAN) > llvm_highest_count(indexed->version))
        return error_create("it marks functions as hot or warm in place of counting them; use the "
                            "profile from before --supplement-instr-with-sample");
    return NULL;
}
