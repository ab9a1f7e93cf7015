#include "ingest/jit/source.h"

struct jit_source *jit_source_create(struct input *input)
{
    return *vector_push(&input->jit_sources, allocate(1, sizeof(struct jit_source)));
}

bool jit_is_repeat(const struct compilation *a, const struct compilation *b)
{
    return a->start == b->start && a->size == b->size && a->name_length == b->name_length &&
           memcmp(a->name, b->name, a->name_length) == 0 && a->form != FORM_TEXT &&
           a->form == b->form && (a->form != FORM_BYTES || !memcmp(a->bytes, b->bytes, a->size));
}

// Lists, in order, the ranges that lie in several compilations. Runtimes log some functions twice.
static void find_shared_ranges(const struct generated_code *code, struct range_table *shared)
{
    size_t count = code->compilations.count;
    SCOPED_FREE struct sort_item *order = reallocate(NULL, count + 1, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct sort_item){code->compilations.items[i].start, i};
    sort_by_key(order, count);
    runtime_address highest_end = 0;
    for (size_t i = 0; i < count; i++) {
        const struct compilation *own = &code->compilations.items[order[i].index];
        if (i && jit_is_repeat(own, &code->compilations.items[order[i - 1].index]))
            continue;
        runtime_address listed_end = shared->count ? vector_last(shared)->end : 0;
        runtime_address end = own->start + own->size;
        range_table_add(shared, MAXIMUM(own->start, listed_end), MINIMUM(end, highest_end), 0);
        highest_end = MAXIMUM(highest_end, end);
    }
}

// For example:
//
//     first    f  0x100..0x180
//     then     g  0x140..0x200
//     gives    f  0x100..0x140,  g with a doubt 0x140..0x180,  g 0x180..0x200
void jit_source_map_timeless(struct jit_source *source)
{
    SCOPED_VECTOR struct range_table shared = {0}, visible = {0};
    find_shared_ranges(&source->code, &shared);
    vector_reserve(&visible, source->code.compilations.count);
    vector_each(own, &source->code.compilations)
        range_table_add(&visible, own->start, own->start + own->size,
                        vector_index(&source->code.compilations, own));
    range_table_finish(&visible, HIGHEST_OWNER);

    size_t next = 0;
    vector_reserve(&source->space.mappings, visible.count);
    vector_each(range, &visible) {
        for (runtime_address at = range->start, end = 0; at < range->end; at = end) {
            while (next < shared.count && shared.items[next].end <= at)
                next++;
            struct address_range ahead =
                next < shared.count ? shared.items[next] : (struct address_range){UINT64_MAX};
            bool is_shared = ahead.start <= at;
            end = MINIMUM(range->end, is_shared ? ahead.end : ahead.start);
            jit_source_map(source, at, end, range->owner, is_shared ? DOUBT_REUSED_ADDRESS : 0, 0);
        }
    }
}

static void sort_by_moment(struct address_space *space)
{
    size_t count = space->mappings.count, sorted = 1;
    while (sorted < count &&
           space->mappings.items[sorted - 1].since <= space->mappings.items[sorted].since)
        sorted++;
    if (sorted == count)
        return;
    SCOPED_FREE struct sort_item *order = reallocate(NULL, count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct sort_item){space->mappings.items[i].since, i};
    sort_by_key(order, count);
    SCOPED_FREE struct mapping *unsorted = space->mappings.items;
    space->mappings.items = reallocate(NULL, count, sizeof *unsorted);
    space->mappings.capacity = count;
    for (size_t i = 0; i < count; i++)
        space->mappings.items[i] = unsorted[order[i].index];
}

static void make_images(struct jit_source *source, const struct jit_reading *reading,
                        const char *path)
{
    struct compilation *compilations = source->code.compilations.items;
    vector_each(compilation, &source->code.compilations)
        compilation->layer = NO_ID;
    vector_each(mapping, &source->space.mappings) {
        if (mapping->image != NO_ID)
            compilations[mapping->image].layer = 0;
    }
    struct image_set *images = &reading->catalog->images;
    struct image_origin origin = {.kind = IMAGE_GENERATED,
                                  .path = string_pool_add_string(&reading->catalog->strings, path),
                                  .host = &reading->input->host,
                                  .generated = &source->code};
    uint32_t first_image =
        image_set_add_layers(images, &origin, generated_code_assign_layers(&source->code));
    vector_each(mapping, &source->space.mappings) {
        if (mapping->image != NO_ID)
            mapping->image = first_image + compilations[mapping->image].layer;
    }
}

void jit_source_publish(struct jit_source *source, const struct jit_reading *reading,
                        const struct jit_process *process, const char *path)
{
    if (!source || !source->space.mappings.count)
        return;
    if (source->code.compilations.count)
        make_images(source, reading, path);
    sort_by_moment(&source->space);
    address_space_index(&source->space);
    vector_push(&process->key->space.overlays, &source->space);
}
