#include "format/llvm/record.h"

struct error *llvm_read_version(uint64_t word, uint32_t *version, uint32_t *variant)
{
    *version = (uint32_t)word;
    *variant = word >> 32;
    uint32_t unknown = *variant & (LLVM_LOOP_ENTRIES - 1);
    if (unknown)
        return error_create("it has flags that this hotloop does not know (%#x); use the "
                            "llvm-profdata that came with the compiler",
                            unknown);
    return NULL;
}

bool llvm_read_sites(struct cursor *cursor, struct llvm_sites sites[LLVM_SITE_KINDS])
{
    uint64_t size = cursor_u32(cursor);
    uint32_t kind_count = cursor_u32(cursor);
    struct cursor data = cursor_over(cursor_take(cursor, size - LLVM_WORD), cursor->swapped);
    for (uint32_t i = 0; i < kind_count && !data.overrun; i++) {
        uint32_t kind = cursor_u32(&data);
        struct bytes sizes = cursor_take(&data, cursor_u32(&data));
        if (kind >= LLVM_SITE_KINDS || sites[kind].sizes.size)
            return false;
        cursor_take(&data, llvm_padding(sizes.size));
        uint64_t value_count = 0;
        for (size_t site = 0; site < sizes.size; site++)
            value_count += sizes.data[site];
        sites[kind].sizes = sizes;
        sites[kind].values = cursor_take_array(&data, value_count, sizeof(struct llvm_value));
    }
    return !cursor->overrun && !data.overrun;
}

struct bytes llvm_next_build_id(struct cursor *ids)
{
    struct bytes id = cursor_take(ids, cursor_u64(ids));
    cursor_take(ids, llvm_padding(id.size));
    return id;
}

struct error *llvm_damaged(const char *part)
{
    return error_create("cut short or damaged in its %s; leave it out, or make it again", part);
}
