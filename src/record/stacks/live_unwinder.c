#include "record/stacks/live_unwinder.h"

#include "code/files/running_kernel.h"
#include "code/image/load_content.h"
#include "format/perf/redaction.h"
#include "format/unwound_chain.h"
#include "record/stacks/truncation.h"

#include <limits.h>
#include <sys/utsname.h>

enum {
    MAX_REMEMBERED_SITES = 1 << 19 // a long recording of JITs or of many programs never runs out
};

struct live_unwinder {
    struct binaries *binaries;
    struct host host;
    struct search_paths paths;
    struct image_set images;
    MAP(struct {
        const struct binary *key;
        uint32_t image;
    }) binary_images;
    MAP(struct {
        uint32_t key;
        uint32_t image;
    }) trampoline_images;
    uint32_t vdso_image, vdso_32_image, generated_image, frameless_image, missing_image;

    struct timeline timeline; // has only the kernel's space
    struct address_space no_space;
    uint64_t snapshot_count;

    struct resolver resolver;
    struct stack_table table;
    struct unwinder *unwinder;
    unwound_chain chain;
};

static uint32_t add_image(struct live_unwinder *live, enum image_kind kind, const char *path,
                          struct bytes content)
{
    // One path can hold many builds, so each gets an identity of its own.
    struct image_origin origin = {.kind = kind,
                                  .path = path,
                                  .identity.inode = live->images.images.count,
                                  .host = &live->host};
    uint32_t id = image_set_add(&live->images, &origin);
    image_load_content(image_set_get(&live->images, id), content);
    return id;
}

struct live_unwinder *live_unwinder_create(struct binaries *binaries)
{
    const struct bytes none = {0};
    struct live_unwinder *live = allocate(1, sizeof *live);
    live->binaries = binaries;
    struct utsname system;
    uname(&system);
    live->host.architecture = architecture_from_name(system.machine);
    image_set_init(&live->images, &live->paths);
    live->vdso_image = add_image(live, IMAGE_FILE, "[vdso]", own_vdso());
    live->generated_image = add_image(live, IMAGE_ANONYMOUS, "[generated]", none);
    live->frameless_image =
        image_set_add(&live->images, &(struct image_origin){.kind = IMAGE_GENERATED,
                                                            .path = "[frameless]",
                                                            .host = &live->host,
                                                            .omits_frame_pointers = true});
    live->missing_image = live->vdso_32_image = add_image(live, IMAGE_FILE, "[missing]", none);
    // The kernel's frames are only passed on, so nothing need be known of them.
    vector_push(&live->timeline.kernel.mappings,
                (struct mapping){.end = UINT64_MAX,
                                 .image = add_image(live, IMAGE_ANONYMOUS, "[kernel]", none)});
    live->unwinder = unwinder_create(&live->table, &live->resolver, &live->images);
    truncation_catch();
    return live;
}

void live_unwinder_destroy(struct live_unwinder *live)
{
    if (!live)
        return;
    unwinder_destroy(live->unwinder);
    stack_table_deinit(&live->table);
    timeline_deinit(&live->timeline);
    image_set_deinit(&live->images);
    map_deinit(&live->binary_images);
    map_deinit(&live->trampoline_images);
    vector_deinit(&live->chain);
    free(live);
}

void live_unwinder_set_vdso_32(struct live_unwinder *live, struct bytes vdso)
{
    live->vdso_32_image = add_image(live, IMAGE_FILE, "[vdso]", vdso);
}

static void fill_in_binary(struct live_unwinder *live, struct live_process *process,
                           const struct region *region, struct mapping *mapping)
{
    const struct binary *binary =
        binaries_map(live->binaries, region->binary, &process->root, process->key, region->start);
    if (!binary) {
        mapping->image = live->missing_image;
        return;
    }
    uint32_t *image = &map_entry(&live->binary_images, binary)->image;
    if (!*image)
        *image = add_image(live, IMAGE_FILE, binary->job.path,
                           bytes_from(binary->content.bytes, binary->job.file.start));
    mapping->image = *image;
    mapping->bias += binary->job.file.start;
}

static uint32_t image_of_trampolines(struct live_unwinder *live, struct trampoline_arena arena)
{
    uint32_t key = arena.size << CHAR_BIT | arena.stride;
    uint32_t *image = &map_entry(&live->trampoline_images, key)->image;
    if (!*image)
        *image = image_set_add(&live->images, &(struct image_origin){.kind = IMAGE_GENERATED,
                                                                     .path = "[trampolines]",
                                                                     .host = &live->host,
                                                                     .trampolines = arena});
    return *image;
}

static struct mapping mapping_of(struct live_unwinder *live, struct live_process *process,
                                 const struct region *region)
{
    struct mapping mapping = {.start = region->start, .end = region->end, .bias = region->bias};
    if (region->kind == REGION_BINARY) {
        fill_in_binary(live, process, region, &mapping);
    } else if (region->kind == REGION_VDSO) {
        bool is_foreign = sizeof(void *) > 4 && region->start <= UINT32_MAX;
        mapping.image = is_foreign ? live->vdso_32_image : live->vdso_image;
        mapping.bias = region->start;
    } else if (region->trampolines.size) {
        // Arenas share an image but no offset, since each offset must lead back to one function.
        mapping.image = image_of_trampolines(live, region->trampolines);
        mapping.bias %= TRAMPOLINE_ARENA_SIZE;
    } else {
        mapping.image =
            process->omits_frame_pointers ? live->frameless_image : live->generated_image;
        mapping.bias = 0;
    }
    return mapping;
}

// No two snapshots have the same moment, so the unwinder's caches never mix them up.
static void take_snapshot(struct live_unwinder *live, struct live_process *process)
{
    process->space.is_snapshot = true;
    process->space.mappings.count = 0;
    vector_each(region, &process->regions)
        vector_push(&process->space.mappings, mapping_of(live, process, region));
    process->space_moment = ++live->snapshot_count;
}

static void forget_stacks(struct live_unwinder *live)
{
    unwinder_destroy(live->unwinder);
    stack_table_deinit(&live->table);
    live->table = (struct stack_table){0};
    live->unwinder = unwinder_create(&live->table, &live->resolver, &live->images);
}

const unwound_chain *live_unwinder_chain(struct live_unwinder *live, struct live_process *process,
                                         const struct sample *sample, struct bytes code)
{
    if (live->table.sites.count + live->table.nodes.count > MAX_REMEMBERED_SITES)
        forget_stacks(live);
    truncation_guard_begin();
    if (process && !process->space_moment)
        take_snapshot(live, process);
    struct sample in_snapshot = *sample;
    in_snapshot.moment = process ? process->space_moment : 0;
    struct located_sample located = {.sample = &in_snapshot,
                                     .timeline = &live->timeline,
                                     .space = process ? &process->space : &live->no_space,
                                     .code = code};
    located.place = resolver_place(&live->resolver, &live->timeline, located.space, sample->mode,
                                   sample->address, in_snapshot.moment);
    unwinder_write_chain(live->unwinder, &located, MOST_REDACTED_CHAIN_WORDS, &live->chain);
    if (truncation_guard_end()) {
        live->chain.count = UNWOUND_FIRST_CALLER;
        vector_push(&live->chain, UNWOUND_CUT + CUT_WITHOUT_FILE);
    }
    return &live->chain;
}
