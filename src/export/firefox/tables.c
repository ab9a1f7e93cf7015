#include "export/firefox/tables.h"

#include "base/text.h"
#include "code/elf/elf_file.h"

void firefox_tables_init(struct firefox_tables *tables, const struct selection *selection)
{
    const struct frames *frames = selection_frames(selection);
    *tables =
        (struct firefox_tables){.profile = selection->profile,
                                .our_frames = frames,
                                .places = frames_places(selection),
                                .stack_of_callers = allocate_ids(selection->profile->stacks.count),
                                .frame_of_frame = allocate_ids(frames->frames.count)};
    frames_prepare_labels(frames, NULL);
    map_reserve(&tables->sampled, selection->profile->tallies.count);
    vector_reserve(&tables->stacks,
                   selection->profile->stacks.count + selection->profile->tallies.count);
    vector_reserve(&tables->frames, frames->frames.count);
}

void firefox_tables_deinit(struct firefox_tables *tables)
{
    free(tables->stack_of_callers);
    free(tables->frame_of_frame);
    map_deinit(&tables->sampled);
    vector_deinit(&tables->unknown_callers);
    vector_deinit(&tables->stacks);
    vector_deinit(&tables->frames);
    map_deinit(&tables->functions);
    map_deinit(&tables->symbols);
    map_deinit(&tables->libraries);
    map_deinit(&tables->resources);
    map_deinit(&tables->sources);
    map_deinit(&tables->strings);
}

static uint32_t add_string(struct firefox_tables *tables, const char *text)
{
    return map_intern(&tables->strings, string_pool_add_string(tables->profile->strings, text));
}

static uint32_t add_function(struct firefox_tables *tables, uint32_t routine, const char *file)
{
    const struct frames *frames = tables->our_frames;
    uint32_t source = file ? map_intern(&tables->sources, add_string(tables, file)) : NO_ID;
    size_t known = tables->functions.count;
    __auto_type function =
        map_entry(&tables->functions, (struct firefox_function){routine, source});
    if (tables->functions.count > known) {
        const char *path =
            profile_image_path(tables->profile, routine_entry(frames, routine)->image);
        function->name = add_string(tables, routine_label(frames, routine));
        function->resource =
            map_intern(&tables->resources, add_string(tables, path_base_name(path)));
        function->kind = routine_code_kind(frames, routine);
    }
    return vector_index(&tables->functions, function);
}

// A symbol server can show a frame's instructions, given its library and its address there, which
// counts from the first segment and has 31 bits.
static void add_symbol(struct firefox_tables *tables, const struct location *location,
                       struct firefox_frame *frame)
{
    const struct image *image = profile_image(tables->profile, location->image);
    const struct symbol *ours = &tables->profile->functions.items[location->function].symbol;
    const struct elf_file *file =
        image_origin(image)->kind == IMAGE_FILE ? image_code_file(image) : NULL;
    if (!file || !file->segments.count || !ours->size)
        return;
    code_address base = file->segments.items->address;
    if (ours->start < base || location->address - base > INT32_MAX)
        return;
    size_t known = tables->symbols.count;
    __auto_type symbol = map_entry(&tables->symbols, location->function);
    if (tables->symbols.count > known) {
        symbol->name =
            add_string(tables, profile_function_label(tables->profile, location->function));
        symbol->library = map_intern(&tables->libraries, location->image);
        symbol->address = ours->start - base;
    }
    frame->symbol = vector_index(&tables->symbols, symbol);
    frame->address = location->address - base;
}

static uint32_t add_frame(struct firefox_tables *tables, uint32_t id)
{
    if (tables->frame_of_frame[id] != NO_ID)
        return tables->frame_of_frame[id];
    const struct frames *frames = tables->our_frames;
    const struct frame *ours = &frames->frames.items[id];
    struct source_position at = frame_place(frames, id, tables->places[ours->location]).position;
    struct firefox_frame frame = {.function = add_function(tables, ours->routine, at.file),
                                  .symbol = NO_ID,
                                  .address = NO_ID,
                                  .line = at.line,
                                  .inline_depth =
                                      MINIMUM(id - frames->firsts[ours->location], UINT8_MAX)};
    add_symbol(tables, &tables->profile->locations.items[ours->location], &frame);
    vector_push(&tables->frames, frame);
    return tables->frame_of_frame[id] = tables->frames.count - 1;
}

static uint32_t extend_stack(struct firefox_tables *tables, uint32_t stack, uint32_t location)
{
    const uint32_t *firsts = tables->our_frames->firsts;
    for (uint32_t frame = firsts[location]; frame < firsts[location + 1]; frame++) {
        vector_push(&tables->stacks, (struct firefox_stack){stack, add_frame(tables, frame)});
        stack = tables->stacks.count - 1;
    }
    return stack;
}

static uint32_t add_callers(struct firefox_tables *tables, uint32_t callers)
{
    const struct stack *ours = tables->profile->stacks.items;
    id_list *unknown = &tables->unknown_callers;
    for (; callers != NO_CALLERS && tables->stack_of_callers[callers] == NO_ID;
         callers = ours[callers].parent)
        vector_push(unknown, callers);
    uint32_t stack = tables->stack_of_callers[callers];
    while (unknown->count) {
        callers = unknown->items[--unknown->count];
        stack = extend_stack(tables, stack, ours[callers].location);
        tables->stack_of_callers[callers] = stack;
    }
    return stack;
}

void firefox_add_stacks(struct firefox_tables *tables, const struct sampled_stack *samples,
                        size_t count, uint32_t *stacks)
{
    size_t known = tables->sampled.count;
    map_intern_all(&tables->sampled, samples, count, stacks);
    const struct sampled_stack_entry *end = tables->sampled.items + tables->sampled.count;
    for (struct sampled_stack_entry *new = tables->sampled.items + known; new < end; new ++)
        new->stack = extend_stack(tables, add_callers(tables, new->key.callers), new->key.location);
    for (size_t i = 0; i < count; i++)
        stacks[i] = tables->sampled.items[stacks[i]].stack;
}
