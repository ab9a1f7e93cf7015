#include "ingest/perf/origins.h"

#include "base/text.h"
#include "code/files/finder.h"
#include "format/perf/simpleperf.h"

#define KERNEL_PATH "[kernel.kallsyms]"

static struct path_facts *facts_of(struct origins *origins, struct bytes path)
{
    return map_entry(&origins->paths, catalog_string(origins->catalog, path));
}

static bool is_module(const char *path)
{
    return path[0] == '[' || text_ends_with(path, ".ko") || strstr(path_base_name(path), ".ko.");
}

static void add_build_ids(struct origins *origins, const struct perf_header *header)
{
    vector_each(entry, &header->build_ids) {
        if (entry->mode >= MODE_HYPERVISOR)
            continue;
        struct path_facts *facts = facts_of(origins, entry->path);
        facts->build_id = entry->id;
        // perf lists the kernel under the path of its vmlinux, where it found one.
        if (text_equals(facts->key, KERNEL_PATH) ||
            (entry->mode == MODE_KERNEL && facts->key[0] == '/' && !is_module(facts->key)))
            origins->kernel_build_id = entry->id;
    }
}

static void add_carried_symbols(struct origins *origins, const struct perf_header *header)
{
    struct arena *arena = &origins->catalog->strings.arena;
    struct simpleperf_files files = simpleperf_files(header);
    struct simpleperf_file file = {0};
    while (simpleperf_next_file(&files, &file)) {
        struct path_facts *facts = facts_of(origins, file.path);
        facts->symbols = arena_allocate(arena, file.symbols.count, sizeof *facts->symbols);
        facts->symbol_count = 0;
        facts->symbol_bias = file.is_elf ? file.code_address - file.code_offset : 0;
        vector_each(symbol, &file.symbols)
            facts->symbols[facts->symbol_count++] =
                (struct symbol){.start = symbol->address,
                                .size = symbol->size,
                                .raw_name = catalog_string(origins->catalog, symbol->name)};
    }
    vector_deinit(&file.symbols);
}

static void add_carried_builds(struct origins *origins)
{
    vector_each(build, &origins->input->carried.builds) {
        struct mapping_key key = build->key;
        key.path = catalog_string(origins->catalog, build->path);
        map_entry(&origins->builds, key)->build = build;
    }
    vector_each(source, &origins->input->carried.sources)
        finder_add_kept_source(origins->catalog->images.finder, *source);
}

void origins_init(struct origins *origins, struct input *input, struct catalog *catalog)
{
    const struct perf_reader *reader = input->reader;
    *origins = (struct origins){.input = input, .catalog = catalog, .first_time = UINT64_MAX};
    if (reader->has_times)
        input_widen_time_span(input, &origins->first_time, &origins->last_time);
    add_build_ids(origins, &reader->header);
    add_carried_symbols(origins, &reader->header);
    add_carried_builds(origins);
}

void origins_deinit(struct origins *origins)
{
    map_deinit(&origins->paths);
    map_deinit(&origins->builds);
}

static struct file_identity identity_of(const struct perf_mmap *mmap)
{
    return (struct file_identity){.device_major = mmap->device_major,
                                  .device_minor = mmap->device_minor,
                                  .inode = mmap->inode,
                                  .generation = mmap->generation};
}

void origins_observe(struct origins *origins, const struct perf_mmap *mmap, uint64_t moment)
{
    struct path_facts *facts = facts_of(origins, mmap->path);
    if (moment >= facts->last_mapped) {
        facts->last_mapped = moment;
        facts->last_file = identity_of(mmap);
    }
}

// A generation of zero is unknown: mappings that perf copied from /proc have none.
static bool was_replaced(struct file_identity file, struct file_identity last)
{
    return file.device_major == last.device_major && file.device_minor == last.device_minor &&
           file.inode && last.inode &&
           (file.inode != last.inode ||
            (file.generation && last.generation && file.generation != last.generation));
}

// What ran before the recording began was mapped at time zero.
static uint64_t time_since_mapping(const struct origins *origins, const struct path_facts *facts)
{
    uint64_t mapped = MAXIMUM(facts->last_mapped, origins->first_time);
    return origins->last_time - MINIMUM(mapped, origins->last_time);
}

static struct image_origin origin_of(struct origins *origins, enum image_kind kind,
                                     const struct path_facts *facts, const struct perf_mmap *mmap)
{
    struct image_origin origin = {
        .kind = kind,
        .path = facts->key,
        .build_id = mmap->build_id.size ? mmap->build_id : facts->build_id,
        .host = &origins->input->host,
        .size = kind == IMAGE_KERNEL || kind == IMAGE_MODULE ? mmap->size : 0,
        .symbols = facts->symbols,
        .symbol_count = facts->symbol_count,
        .symbol_bias = facts->symbol_bias,
    };
    if (kind == IMAGE_FILE)
        origin.identity = identity_of(mmap);
    // perf reads build-ids when the recording ends, so they say nothing of an earlier file.
    if (was_replaced(origin.identity, facts->last_file))
        origin.build_id = (struct build_id){0};
    else if (origin.identity.inode && facts->build_id.size)
        origin.build_id_delay = saturating_add(time_since_mapping(origins, facts), 1);
    return origin;
}

static struct mapping mapping_of(struct origins *origins, const struct image_origin *origin,
                                 runtime_address start, uint64_t size, uint64_t bias)
{
    return (struct mapping){.start = start,
                            .end = saturating_add(start, size),
                            .bias = bias,
                            .image = image_set_add(&origins->catalog->images, origin)};
}

static enum image_kind kind_of_user_path(const char *path, bool is_elf)
{
    if (text_equals(path, "[vdso]"))
        return IMAGE_VDSO;
    // simpleperf makes up a file for the methods that Android's runtime compiles.
    if (strstr(path, "_jit_app_cache") || strstr(path, "_jit_zygote_cache"))
        return IMAGE_GENERATED;
    return !is_elf && perf_path_is_anonymous(path) ? IMAGE_ANONYMOUS : IMAGE_FILE;
}

struct mapping origins_user_mapping(struct origins *origins, const struct perf_mmap *mmap)
{
    const struct path_facts *facts = facts_of(origins, mmap->path);
    __auto_type known = map_find(&origins->builds, mapping_key_of(mmap, facts->key));
    struct carried_build build = known ? *known->build : (struct carried_build){0};
    // A memfd may hold a library.
    enum image_kind kind = kind_of_user_path(facts->key, known || mmap->build_id.size);
    struct image_origin origin = origin_of(origins, kind, facts, mmap);
    uint64_t bias = 0;
    if (origin.kind == IMAGE_FILE) {
        bias = mmap->start - mmap->file_offset + build.start;
        origin.fingerprint = build.fingerprint;
        origin.load_bias = mmap->is_executable ? bias : 0;
    } else if (origin.kind == IMAGE_VDSO) {
        bias = mmap->start;
        origin.is_32_bit_process = mmap->start <= UINT32_MAX;
        bool is_foreign = origin.is_32_bit_process && origin.host->architecture.is_64_bit;
        if (is_foreign) // the listed build-id is that of perf's own vdso
            origin.build_id = (struct build_id){0};
        origin.vdso = carried_kernel_file(&origins->input->carried,
                                          is_foreign ? CARRIED_VDSO_32 : CARRIED_VDSO);
    } else {
        origin.symbol_bias = 0;
    }
    return mapping_of(origins, &origin, mmap->start, mmap->size, bias);
}

// The kernel's path ends in the name of a symbol, whose address stands in for the file offset.
static struct mapping kernel_itself(struct origins *origins, const struct perf_mmap *mmap)
{
    struct bytes path = bytes_slice(mmap->path, 0, strlen(KERNEL_PATH));
    struct bytes symbol = bytes_from(mmap->path, path.size);
    struct image_origin origin = origin_of(origins, IMAGE_KERNEL, facts_of(origins, path), mmap);
    if (!origin.build_id.size)
        origin.build_id = origins->kernel_build_id;
    origin.kallsyms = ((struct perf_reader *)origins->input->reader)->kallsyms;
    if (symbol.size) {
        origin.base_symbol = catalog_string(origins->catalog, symbol);
        origin.base = mmap->file_offset;
    }
    origin.symbol_bias = origin.base;
    // A kernel that hides its addresses leaves the size at zero too.
    return mapping_of(origins, &origin, mmap->start, mmap->size ? mmap->size : UINT64_MAX,
                      origin.base);
}

struct mapping origins_kernel_mapping(struct origins *origins, const struct perf_mmap *mmap)
{
    if (bytes_start_with(mmap->path, KERNEL_PATH))
        return kernel_itself(origins, mmap);
    const struct path_facts *facts = facts_of(origins, mmap->path);
    if (!is_module(facts->key) && facts->key[0] != '/') // such as x86's entry trampolines
        return origins_kernel_function(origins, mmap->start, mmap->size, mmap->path);
    struct image_origin origin = origin_of(origins, IMAGE_MODULE, facts, mmap);
    origin.base = mmap->start;
    origin.kallsyms = ((struct perf_reader *)origins->input->reader)->kallsyms;
    return mapping_of(origins, &origin, mmap->start, mmap->size, mmap->start);
}

struct mapping origins_kernel_function(struct origins *origins, runtime_address start,
                                       uint64_t size, struct bytes name)
{
    struct symbol *symbol = arena_allocate(&origins->catalog->strings.arena, 1, sizeof *symbol);
    *symbol = (struct symbol){
        .start = start, .size = size, .raw_name = catalog_string(origins->catalog, name)};
    struct image_origin origin = {.kind = IMAGE_GENERATED,
                                  .path = symbol->raw_name,
                                  .host = &origins->input->host,
                                  .symbols = symbol,
                                  .symbol_count = 1};
    return mapping_of(origins, &origin, start, size, 0);
}
