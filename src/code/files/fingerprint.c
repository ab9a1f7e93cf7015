#include "code/files/fingerprint.h"

#include "base/clock.h"

#include <isa-l/crc64.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 128 << 10
};

static uint64_t add_word(uint64_t sum, uint64_t word)
{
    uint8_t bytes[sizeof word];
    for (size_t i = 0; i < sizeof word; i++)
        bytes[i] = word >> 8 * i;
    return crc64_ecma_refl(sum, bytes, sizeof bytes);
}

static bool add_range(uint64_t *sum, struct elf_extent extent, uint64_t offset, uint64_t end)
{
    SCOPED_FREE uint8_t *block = allocate(BLOCK_SIZE, 1);
    while (offset < end) {
        ssize_t size = pread(extent.descriptor, block, MINIMUM(end - offset, BLOCK_SIZE),
                             (off_t)(extent.start + offset));
        if (size <= 0)
            return false;
        *sum = crc64_ecma_refl(*sum, block, size);
        offset += size;
    }
    return true;
}

uint64_t file_stamp(const struct stat *status)
{
    uint64_t words[] = {status->st_dev, status->st_ino, status->st_size,
                        nanoseconds_of(status->st_mtim), nanoseconds_of(status->st_ctim)};
    uint64_t sum = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
        sum = add_word(sum, words[i]);
    return sum | 1;
}

uint64_t checksum_of_code(const struct elf_file *file, struct elf_extent extent)
{
    uint64_t sum = 0, done = sizeof(Elf64_Ehdr); // strip rewrites the header
    vector_each(segment, &file->segments) {
        if (!segment->is_executable)
            continue;
        uint64_t end = saturating_add(segment->offset, segment->size);
        sum = add_word(add_word(sum, segment->offset), segment->address);
        if (!add_range(&sum, extent, MAXIMUM(segment->offset, done), end))
            return 0;
        done = MAXIMUM(done, end);
    }
    return sum | 1;
}

// A build-id stands for the debug information, which may be gigabytes.
uint64_t checksum_of_content(const struct elf_file *file, struct elf_extent extent, uint64_t code)
{
    uint64_t sum = 0;
    if (!file->build_id.size)
        return add_range(&sum, extent, 0, extent.size) ? sum | 1 : 0;
    sum = add_word(add_word(sum, code), extent.size);
    return code ? crc64_ecma_refl(sum, file->build_id.data, file->build_id.size) | 1 : 0;
}

uint64_t elf_file_link_bias(const struct elf_file *file)
{
    vector_each(segment, &file->segments) {
        if (segment->is_executable)
            return segment->address - segment->offset;
    }
    return 0;
}

uint64_t checksum_of_bytes(struct bytes bytes)
{
    return crc64_ecma_refl(0, bytes.data, bytes.size) | 1;
}
