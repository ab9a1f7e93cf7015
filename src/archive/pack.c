#include "archive/pack.h"

#include "archive/tar.h"
#include "base/map.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <isa-l/crc.h>
#include <zstd.h>

enum {
    BLOCK_SIZE = 1 << 20,
    MAX_NAME_LENGTH = 64, // with its folders, a name fits into a plain tar header
    MEMBER_MODE = AE_IFREG | S_IRUSR | S_IWUSR
};

struct packer {
    struct tar_library library;
    struct archive *tar;
    ZSTD_CCtx *compressor;
    void *block;
    int descriptor;
    const char *failure;
    struct progress *progress;
    VECTOR(const struct manifest_entry *) members;
    uint64_t done, total, packed_size;
};

static void packer_deinit(struct packer *packer)
{
    if (packer->tar)
        packer->library.free(packer->tar);
    ZSTD_freeCCtx(packer->compressor);
    free(packer->block);
    vector_deinit(&packer->members);
}

static void drop_repeats(struct archive_contents *contents)
{
    archive_contents_sort(contents);
    manifest_entries *list = &contents->list;
    size_t kept = 0;
    vector_each(entry, list)
        if (!kept || manifest_key_compare(&list->items[kept - 1].key, &entry->key) != 0)
            list->items[kept++] = *entry;
    list->count = kept;
}

// The name is only for people who list the archive, and is harmless wherever they unpack it.
static const char *name_member(const struct manifest_entry *entry, size_t number,
                               struct arena *arena)
{
    char *name =
        arena_format(arena, "files/%zu-%.*s", number, MAX_NAME_LENGTH, path_base_name(entry->path));
    for (char *next = strchr(name, '-'); *next; next++)
        if (!isascii(*next) || (!isalnum(*next) && !strchr(".+-", *next)))
            *next = '_';
    return name;
}

static void choose_members(struct packer *packer, struct archive_contents *contents)
{
    struct digest {
        uint64_t size, checksum;
    };
    SCOPED_MAP MAP(struct {
        struct digest key;
        const struct manifest_entry *first;
    }) seen = {0};
    vector_each(entry, &contents->list) {
        if (!entry->has_content)
            continue;
        struct bytes content = entry->content;
        struct digest digest = {content.size, crc32_gzip_refl(0, content.data, content.size)};
        const struct manifest_entry **first = &map_entry(&seen, digest)->first;
        entry->size = content.size;
        if (*first && bytes_equal((*first)->content, content)) {
            entry->member = (*first)->member;
            continue;
        }
        *first = *vector_push(&packer->members, entry);
        entry->member = name_member(entry, packer->members.count, &contents->arena);
        packer->total += content.size;
    }
}

static bool compress(struct packer *packer, ZSTD_inBuffer input, ZSTD_EndDirective directive)
{
    while (!packer->failure) {
        ZSTD_outBuffer output = {packer->block, BLOCK_SIZE};
        size_t left = ZSTD_compressStream2(packer->compressor, &output, &input, directive);
        if (ZSTD_isError(left))
            packer->failure = ZSTD_getErrorName(left);
        else if (!file_write_all(packer->descriptor, output.dst, output.pos))
            packer->failure = strerror(errno);
        packer->packed_size += output.pos;
        if (directive == ZSTD_e_end ? !left : input.pos == input.size)
            break;
    }
    return !packer->failure;
}

static la_ssize_t take_tar_block(struct archive *tar, void *packer, const void *data, size_t size)
{
    (void)tar;
    return compress(packer, (ZSTD_inBuffer){data, size}, ZSTD_e_continue) ? (la_ssize_t)size : -1;
}

static bool add_member(struct packer *packer, const char *name, struct bytes content, time_t time)
{
    const struct tar_library *library = &packer->library;
    struct archive_entry *header = library->entry_new();
    library->entry_set_pathname(header, name);
    library->entry_set_mode(header, MEMBER_MODE);
    library->entry_set_mtime(header, time, 0);
    library->entry_set_size(header, (la_int64_t)content.size);
    bool is_well = library->write_header(packer->tar, header) == ARCHIVE_OK;
    library->entry_free(header);
    for (size_t at = 0; is_well && at < content.size; at += BLOCK_SIZE) {
        size_t size = MINIMUM(content.size - at, (size_t)BLOCK_SIZE);
        progress_show(packer->progress, "Packing", packer->done, packer->total);
        packer->done += size;
        is_well = library->write_data(packer->tar, content.data + at, size) == (la_ssize_t)size;
    }
    return is_well;
}

static bool write_tar(struct packer *packer, struct bytes manifest)
{
    const struct tar_library *library = &packer->library;
    packer->tar = library->write_new();
    library->write_set_format_gnutar(packer->tar); // unlike ustar, it takes members of over 8 GiB
    bool is_well =
        library->write_open(packer->tar, packer, NULL, take_tar_block, NULL) == ARCHIVE_OK &&
        add_member(packer, MANIFEST_NAME, manifest, 0);
    vector_each(member, &packer->members)
        is_well = is_well && add_member(packer, (*member)->member, (*member)->content,
                                        manifest_entry_time(*member).tv_sec);
    return is_well && library->write_close(packer->tar) == ARCHIVE_OK &&
           compress(packer, (ZSTD_inBuffer){0}, ZSTD_e_end);
}

struct error *archive_pack(struct archive_contents *contents, int descriptor, unsigned jobs,
                           struct progress *progress, uint64_t *packed_size)
{
    SCOPED(packer_deinit) struct packer packer = {.descriptor = descriptor, .progress = progress};
    TRY(tar_library_load(&packer.library));
    drop_repeats(contents);
    choose_members(&packer, contents);
    SCOPED_BUFFER struct buffer manifest = {0};
    manifest_write(&contents->list, &manifest);
    TRY(tar_check_limits(contents->list.count, manifest.count, packer.total));
    packer.total += manifest.count;

    packer.block = reallocate(NULL, BLOCK_SIZE, 1);
    packer.compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(packer.compressor, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(packer.compressor, ZSTD_c_nbWorkers, (int)jobs);
    if (!write_tar(&packer, bytes_of_buffer(&manifest)))
        return error_create("cannot write it: %s",
                            packer.failure ? packer.failure : "libarchive failed");
    *packed_size = packer.packed_size;
    return NULL;
}
