#include "archive/unpack.h"

#include "archive/tar.h"
#include "base/spool.h"
#include "base/string_pool.h"
#include "base/text.h"

#include <zstd.h>

enum {
    BLOCK_SIZE = 256 << 10,
    ALIGNMENT = 64, // of a member's content, which is read in place
    TAR_HEADER_SIZE = 512,
    TAR_MAGIC_OFFSET = 257,
    MAX_HEADER_SIZE = 2048, // for a member, with an extended header and padding
    MAX_OVERHEAD = 1 << 20  // besides those
};

struct member {
    const char *key; // its name, pooled
    uint64_t size, offset;
    bool was_read;
};

struct unpacker {
    struct tar_library library;
    struct archive *tar;
    ZSTD_DCtx *decompressor;
    ZSTD_inBuffer input;
    uint8_t *inflated, *block;
    uint64_t allowance; // how much more may be inflated
    bool is_at_frame_end;
    struct progress *progress;

    manifest_entries entries;
    struct string_pool names;
    MAP(struct member) members;
    struct spool spool;
};

static void unpacker_deinit(struct unpacker *unpacker)
{
    if (unpacker->tar)
        unpacker->library.free(unpacker->tar);
    ZSTD_freeDCtx(unpacker->decompressor);
    free(unpacker->inflated);
    free(unpacker->block);
    vector_deinit(&unpacker->entries);
    string_pool_deinit(&unpacker->names);
    map_deinit(&unpacker->members);
    spool_deinit(&unpacker->spool);
}

bool archive_may_begin(struct bytes start)
{
    return bytes_start_with(start, "\x28\xb5\x2f\xfd");
}

// One that breaks off before a header is taken for an archive, to be refused as cut short.
bool archive_recognises(struct bytes file)
{
    if (!archive_may_begin(file))
        return false;
    uint8_t header[TAR_HEADER_SIZE];
    ZSTD_DCtx *decompressor = ZSTD_createDCtx();
    ZSTD_outBuffer output = {header, sizeof header};
    size_t left =
        ZSTD_decompressStream(decompressor, &output, &(ZSTD_inBuffer){file.data, file.size});
    ZSTD_freeDCtx(decompressor);
    if (output.pos < sizeof header)
        return left != 0;
    return bytes_start_with(bytes_from((struct bytes){header, sizeof header}, TAR_MAGIC_OFFSET),
                            "ustar");
}

// Gives zero only after a whole frame, so with its checksum checked.
static la_ssize_t inflate_block(struct archive *tar, void *context, const void **block)
{
    (void)tar;
    struct unpacker *unpacker = context;
    ZSTD_inBuffer *input = &unpacker->input;
    ZSTD_outBuffer output = {unpacker->inflated, BLOCK_SIZE};
    *block = output.dst;
    progress_show(unpacker->progress, "Unpacking", input->pos, input->size);
    while (!output.pos && !(unpacker->is_at_frame_end && input->pos == input->size)) {
        size_t before = input->pos;
        size_t left = ZSTD_decompressStream(unpacker->decompressor, &output, input);
        if (ZSTD_isError(left) || (!output.pos && input->pos == before) ||
            output.pos > unpacker->allowance || progress_is_cancelled(unpacker->progress))
            return -1;
        unpacker->is_at_frame_end = !left;
    }
    unpacker->allowance -= output.pos;
    return (la_ssize_t)output.pos;
}

static struct error *damaged(const struct unpacker *unpacker)
{
    return error_create(progress_is_cancelled(unpacker->progress)
                            ? "interrupted"
                            : "is cut short or damaged; copy it again, or make it again");
}

static struct error *altered(const char *member, const char *fault)
{
    return error_create("its member %s %s; make the archive again", member, fault);
}

// Gives NULL at the end. Folders, which tar adds when it packs a tree again, are passed over.
static struct error *next_header(struct unpacker *unpacker, struct archive_entry **header)
{
    const struct tar_library *library = &unpacker->library;
    do {
        int status = library->read_next_header(unpacker->tar, header);
        if (status == ARCHIVE_EOF) {
            *header = NULL;
            return NULL;
        }
        if (status != ARCHIVE_OK || !library->entry_pathname(*header))
            return damaged(unpacker);
    } while (library->entry_filetype(*header) == AE_IFDIR);
    if (library->entry_filetype(*header) != AE_IFREG || library->entry_hardlink(*header))
        return altered(library->entry_pathname(*header), "is not a regular file");
    return NULL;
}

static struct error *read_manifest(struct unpacker *unpacker, struct arena *arena)
{
    const struct tar_library *library = &unpacker->library;
    struct archive_entry *header = NULL;
    TRY(next_header(unpacker, &header));
    if (!header || !text_equals(library->entry_pathname(header), MANIFEST_NAME))
        return error_create("is a tar file that `hotloop archive` did not make, since it does not "
                            "begin with " MANIFEST_NAME "; unpack it, and name the recording");
    uint64_t size = library->entry_size(header);
    TRY(tar_check_limits(0, size, 0));
    unpacker->allowance += size;
    SCOPED_FREE uint8_t *text = allocate(size, 1);
    if (library->read_data(unpacker->tar, text, size) != (la_ssize_t)size)
        return damaged(unpacker);
    return manifest_read((struct bytes){text, size}, MAX_ENTRIES, arena, &unpacker->entries);
}

static const char *pooled(struct unpacker *unpacker, const char *name)
{
    return string_pool_add_string(&unpacker->names, name);
}

static int compare_keys(const void *a, const void *b)
{
    return manifest_key_compare(&((const struct manifest_entry *)a)->key,
                                &((const struct manifest_entry *)b)->key);
}

static struct error *check_keys_differ(manifest_entries *entries)
{
    vector_sort(entries, compare_keys);
    for (size_t i = 1; i < entries->count; i++)
        if (compare_keys(&entries->items[i - 1], &entries->items[i]) == 0)
            return error_create("its manifest has one entry twice; make the archive again");
    return NULL;
}

static struct error *expect_members(struct unpacker *unpacker)
{
    uint64_t total = 0;
    vector_each(entry, &unpacker->entries) {
        if (!entry->member || map_find(&unpacker->members, pooled(unpacker, entry->member)))
            continue;
        map_entry(&unpacker->members, pooled(unpacker, entry->member))->size = entry->size;
        total = saturating_add(total, entry->size);
    }
    TRY(tar_check_limits(unpacker->entries.count, 0, total));
    unpacker->allowance += total + unpacker->members.count * MAX_HEADER_SIZE;
    return NULL;
}

static struct error *copy_member(struct unpacker *unpacker, struct archive_entry *header)
{
    static const uint8_t padding[ALIGNMENT];
    const struct tar_library *library = &unpacker->library;
    const char *name = library->entry_pathname(header);
    struct member *member = map_find(&unpacker->members, pooled(unpacker, name));
    if (!member || member->was_read)
        return altered(name, member ? "comes twice" : "is not in its manifest");
    if ((uint64_t)library->entry_size(header) != member->size)
        return altered(name, "has another size than its manifest says");
    member->was_read = true;
    member->offset = unpacker->spool.size;
    for (uint64_t left = member->size; left;) {
        la_ssize_t size =
            library->read_data(unpacker->tar, unpacker->block, MINIMUM(left, (uint64_t)BLOCK_SIZE));
        if (size <= 0)
            return damaged(unpacker);
        TRY(spool_write(&unpacker->spool, unpacker->block, size));
        left -= size;
    }
    return spool_write(&unpacker->spool, padding, ALIGNMENT - member->size % ALIGNMENT);
}

static struct error *copy_members(struct unpacker *unpacker)
{
    for (;;) {
        struct archive_entry *header = NULL;
        TRY(next_header(unpacker, &header));
        if (!header)
            break;
        TRY(copy_member(unpacker, header));
    }
    const void *padding = NULL;
    for (la_ssize_t size; (size = inflate_block(NULL, unpacker, &padding));)
        if (size < 0)
            return damaged(unpacker);
    vector_each(member, &unpacker->members)
        if (!member->was_read)
            return altered(member->key, "is missing");
    return NULL;
}

static struct error *hand_over(struct unpacker *unpacker, size_t earlier_inputs,
                               struct archive_contents *contents)
{
    struct mapped_file storage;
    TRY(spool_map(&unpacker->spool, &storage));
    vector_push(&contents->storage, storage);
    vector_each(entry, &unpacker->entries) {
        entry->key.input += entry->key.input ? earlier_inputs : 0;
        entry->has_content = entry->member;
        if (entry->member) {
            const struct member *member =
                map_find(&unpacker->members, pooled(unpacker, entry->member));
            entry->content = bytes_slice(storage.bytes, member->offset, member->size);
        }
        vector_push(&contents->list, *entry);
    }
    archive_contents_sort(contents);
    return NULL;
}

struct error *archive_unpack(struct bytes file, size_t earlier_inputs, struct progress *progress,
                             struct archive_contents *contents)
{
    SCOPED(unpacker_deinit)
    struct unpacker unpacker = {.decompressor = ZSTD_createDCtx(),
                                .input = {file.data, file.size},
                                .inflated = reallocate(NULL, BLOCK_SIZE, 1),
                                .block = reallocate(NULL, BLOCK_SIZE, 1),
                                .allowance = MAX_OVERHEAD,
                                .progress = progress};
    const struct tar_library *library = &unpacker.library;
    TRY(tar_library_load(&unpacker.library));
    unpacker.tar = library->read_new();
    library->read_support_format_tar(unpacker.tar);
    if (library->read_open(unpacker.tar, &unpacker, NULL, inflate_block, NULL) != ARCHIVE_OK)
        return damaged(&unpacker);
    TRY(read_manifest(&unpacker, &contents->arena));
    TRY(expect_members(&unpacker));
    TRY(check_keys_differ(&unpacker.entries));
    TRY(copy_members(&unpacker));
    return hand_over(&unpacker, earlier_inputs, contents);
}
