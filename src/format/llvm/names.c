#include "format/llvm/names.h"

#include "base/decompressor.h"
#include "base/md5.h"

enum {
    SEPARATOR = 1,
    BEST_DEFLATE_RATIO = 1032,
};

uint64_t llvm_name_hash(struct bytes name)
{
    return load_u64(md5_of(name).bytes, HOST_IS_BIG_ENDIAN);
}

static void split(struct bytes names, llvm_name_visitor *visit, void *context)
{
    while (names.size) {
        const uint8_t *end = memchr(names.data, SEPARATOR, names.size);
        size_t length = end ? (size_t)(end - names.data) : names.size;
        visit(context, (struct bytes){names.data, length});
        names = bytes_from(names, length + 1);
    }
}

static bool inflate_block(struct bytes stored, uint64_t size, struct buffer *names)
{
    if (!stored.size || size / BEST_DEFLATE_RATIO > stored.size)
        return false;
    vector_reserve(names, size);
    struct decompressor *decompressor = decompressor_create(COMPRESSION_ZLIB, stored);
    bool is_whole = decompressor_read(decompressor, names->items, size) == size &&
                    decompressor_finish(decompressor);
    decompressor_destroy(decompressor);
    return is_whole;
}

struct error *llvm_read_names(struct bytes section, llvm_name_visitor *visit, void *context)
{
    SCOPED_BUFFER struct buffer inflated = {0};
    struct cursor cursor = cursor_over(section, false);
    while (cursor.left) {
        uint64_t size = cursor_uleb128(&cursor);
        if (!size) // the linker's padding between two objects' blocks
            continue;
        uint64_t stored_size = cursor_uleb128(&cursor);
        struct bytes names = cursor_take(&cursor, stored_size ? stored_size : size);
        if (stored_size && !inflate_block(names, size, &inflated))
            return llvm_damaged("names");
        split(stored_size ? (struct bytes){(uint8_t *)inflated.items, size} : names, visit,
              context);
    }
    return cursor.overrun ? llvm_damaged("names") : NULL;
}

void llvm_write_names(struct buffer *section, const string_list *names)
{
    if (!names->count)
        return;
    size_t size = names->count - 1;
    vector_each(name, names)
        size += strlen(*name);
    for (; size >= 0x80; size >>= 7)
        buffer_add_char(section, (char)(size | 0x80));
    buffer_add_char(section, (char)size);
    buffer_add_char(section, 0); // not compressed
    vector_each(name, names) {
        buffer_add_repeated(section, SEPARATOR, name != names->items);
        buffer_add_string(section, *name);
    }
}
