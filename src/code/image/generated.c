#include "code/image/generated.h"

#include "base/buffer.h"

// Code from `address` up to the next line's address is at `position`.
struct given_line {
    code_address address;
    struct source_position position;
};

struct parsed_compilation {
    const struct compilation *key;
    const char *name;
    bool has_lines;
    VECTOR(struct given_line) lines; // by address
    struct frame_table *frames;      // apart, since rules point into it
};

static runtime_address end_of(const struct compilation *compilation)
{
    return compilation->start + compilation->size;
}

static void drop_unwanted_and_sort(struct generated_code *code)
{
    vector_reserve(&code->order, code->compilations.count);
    vector_each(compilation, &code->compilations) {
        uint32_t index = vector_index(&code->compilations, compilation);
        if (compilation->layer != NO_ID)
            vector_push(&code->order, (struct sort_item){compilation->start, index});
    }
    sort_by_key(code->order.items, code->order.count);
}

// Leaves layer 1 in those that share an address and 0 in the rest, and gives the ends of the first.
static size_t find_sharers(struct generated_code *code, struct sort_item *ends)
{
    size_t count = 0;
    runtime_address highest_end = 0;
    vector_each(item, &code->order) {
        struct compilation *own = &code->compilations.items[item->index];
        own->layer = own->start < highest_end ||
                     (item < vector_last(&code->order) && item[1].key < end_of(own));
        highest_end = MAXIMUM(highest_end, end_of(own));
        if (own->layer)
            ends[count++] = (struct sort_item){end_of(own), item->index};
    }
    sort_by_key(ends, count);
    return count;
}

// Going up the addresses, each takes a layer that an earlier one has left, or else a new one.
static uint32_t assign_layers(struct generated_code *code)
{
    SCOPED_FREE struct sort_item *ends = reallocate(NULL, code->order.count + 1, sizeof *ends);
    size_t end_count = find_sharers(code, ends), ended = 0;
    SCOPED_VECTOR id_list free_layers = {0};
    uint32_t layer_count = 1;
    vector_each(item, &code->order) {
        struct compilation *own = &code->compilations.items[item->index];
        for (; ended < end_count && ends[ended].key <= own->start; ended++)
            vector_push(&free_layers, code->compilations.items[ends[ended].index].layer);
        if (own->layer)
            own->layer = free_layers.count ? free_layers.items[--free_layers.count] : layer_count++;
    }
    return layer_count;
}

uint32_t generated_code_assign_layers(struct generated_code *code)
{
    drop_unwanted_and_sort(code);
    uint32_t layer_count = assign_layers(code);
    vector_each(item, &code->order)
        item->key = code->compilations.items[item->index].layer;
    sort_by_key(code->order.items, code->order.count);
    vector_each(item, &code->order) {
        while (code->layer_starts.count <= item->key)
            vector_push(&code->layer_starts, vector_index(&code->order, item));
        item->key = code->compilations.items[item->index].start;
    }
    while (code->layer_starts.count <= layer_count)
        vector_push(&code->layer_starts, code->order.count);
    return layer_count;
}

void generated_code_deinit(struct generated_code *code)
{
    vector_each(parsed, &code->parsed) {
        vector_deinit(&parsed->lines);
        if (parsed->frames)
            frame_table_deinit(parsed->frames);
    }
    map_deinit(&code->parsed);
    garbled_files_deinit(&code->scripts);
    vector_deinit(&code->compilations);
    vector_deinit(&code->order);
    vector_deinit(&code->layer_starts);
    arena_deinit(&code->arena);
}

static const struct compilation *find_in_layer(const struct generated_code *code, uint32_t layer,
                                               code_address address)
{
    if (!code)
        return NULL;
    const uint32_t *bounds = &code->layer_starts.items[layer];
    const struct sort_item *items = code->order.items + bounds[0];
    size_t before = count_up_to(items, bounds[1] - bounds[0], key, address);
    const struct compilation *found =
        before ? &code->compilations.items[items[before - 1].index] : NULL;
    return found && address < end_of(found) ? found : NULL;
}

const struct compilation *image_compilation(const struct image *image, code_address address)
{
    return find_in_layer(image_origin(image)->generated, image_origin(image)->layer, address);
}

struct jit_quirks image_quirks(const struct image *image, const char *raw_name)
{
    const struct generated_code *code = image_origin(image)->generated;
    return jit_quirks_of(code ? code->dialect : (struct jitdump_dialect){0}, raw_name);
}

// The caller holds the lock.
static struct parsed_compilation *parsed_of(struct generated_code *code,
                                            const struct compilation *compilation)
{
    struct parsed_compilation *parsed = map_entry(&code->parsed, compilation);
    if (!parsed->name && compilation->name_length)
        parsed->name = arena_copy(&code->arena, compilation->name, compilation->name_length);
    return parsed;
}

static bool find_symbol(struct generated_code *code, uint32_t layer, code_address address,
                        struct symbol *symbol)
{
    const struct compilation *found = find_in_layer(code, layer, address);
    if (!found)
        return false;
    pthread_mutex_lock(&code->lock);
    *symbol = (struct symbol){
        .start = found->start, .size = found->size, .raw_name = parsed_of(code, found)->name};
    pthread_mutex_unlock(&code->lock);
    return true;
}

bool generated_find_function(const struct image *image, code_address address, struct symbol *symbol)
{
    return find_symbol(image_origin(image)->generated, image_origin(image)->layer, address, symbol);
}

bool generated_find_name(const struct image *image, code_address address, struct symbol *symbol)
{
    return find_symbol(image_origin(image)->generated, 0, address, symbol) && symbol->raw_name;
}

struct bytes generated_bytes(const struct image *image, code_address address)
{
    const struct compilation *found = image_compilation(image, address);
    if (found && found->form == FORM_BYTES)
        return bytes_from((struct bytes){found->bytes, found->size}, address - found->start);
    if (!found || found->form != FORM_PIECES)
        return (struct bytes){0};
    size_t before = count_up_to(found->pieces, found->count, start, address);
    const struct code_piece *piece = before ? &found->pieces[before - 1] : NULL;
    return piece ? bytes_from(piece->bytes, address - piece->start) : (struct bytes){0};
}

static struct garbled_files *scripts_of(struct generated_code *code)
{
    if (code->has_scripts)
        return &code->scripts;
    code->has_scripts = true;
    SCOPED_BUFFER struct buffer name = {0};
    vector_each(own, &code->compilations) {
        if (!own->lines || !own->name_length)
            continue;
        name.count = 0;
        buffer_add(&name, own->name, own->name_length);
        garbled_files_learn(&code->scripts, code->dialect, own->lines, buffer_string(&name),
                            own->size);
    }
    return &code->scripts;
}

static void parse_lines(struct generated_code *code, struct parsed_compilation *parsed)
{
    const struct compilation *own = parsed->key;
    parsed->has_lines = true;
    if (jit_quirks_of(code->dialect, parsed->name).has_bytecode_lines)
        return;
    SCOPED_VECTOR jitdump_lines lines = {0};
    jitdump_read_lines(code->dialect, own->lines, parsed->name ? parsed->name : "", own->size,
                       &lines);
    vector_each(line, &lines) {
        if (line->garbled_length)
            line->file = garbled_files_find(scripts_of(code), line);
    }
    SCOPED_FREE struct sort_item *order = allocate(lines.count, sizeof *order);
    for (uint32_t i = 0; i < lines.count; i++)
        order[i] = (struct sort_item){lines.items[i].offset, i};
    sort_by_key(order, lines.count);
    const char *file = "";
    for (size_t i = 0; i < lines.count && order[i].key < own->size; i++) {
        const struct jitdump_line *line = &lines.items[order[i].index];
        struct source_position position = {0};
        if (line->file.size) {
            if (strlen(file) != line->file.size || !bytes_start_with(line->file, file))
                file = arena_copy(&code->arena, line->file.data, line->file.size);
            position = (struct source_position){.file = file,
                                                .line = line->line,
                                                .column = line->column,
                                                .discriminator = line->discriminator};
        }
        vector_push(&parsed->lines, (struct given_line){own->start + line->offset, position});
    }
}

struct source_position generated_line(const struct image *image, code_address address)
{
    struct generated_code *code = image_origin(image)->generated;
    const struct compilation *found = image_compilation(image, address);
    if (!found || !found->lines)
        return (struct source_position){0};
    pthread_mutex_lock(&code->lock);
    struct parsed_compilation *parsed = parsed_of(code, found);
    if (!parsed->has_lines)
        parse_lines(code, parsed);
    size_t before = count_up_to(parsed->lines.items, parsed->lines.count, address, address);
    struct source_position position =
        before ? parsed->lines.items[before - 1].position : (struct source_position){0};
    pthread_mutex_unlock(&code->lock);
    return position;
}

const char *generated_remedy_for_lines(const struct image *image)
{
    enum {
        ENOUGH_NAMES = 16
    };
    const struct generated_code *code = image_origin(image)->generated;
    for (size_t i = 0; i < MINIMUM(code->compilations.count, ENOUGH_NAMES); i++) {
        const struct compilation *own = &code->compilations.items[i];
        const char *remedy = jit_remedy_for_lines((struct bytes){own->name, own->name_length});
        if (remedy)
            return remedy;
    }
    return "the runtime must write line tables into a jitdump";
}

const struct frame_table *generated_frames(const struct image *image, code_address address)
{
    struct generated_code *code = image_origin(image)->generated;
    const struct compilation *found = image_compilation(image, address);
    if (!found || !found->frames)
        return NULL;
    pthread_mutex_lock(&code->lock);
    struct parsed_compilation *parsed = parsed_of(code, found);
    if (!parsed->frames) {
        struct jitdump_frames frames =
            jitdump_read_frames(code->dialect, found->frames, found->start, found->size);
        parsed->frames = arena_allocate(&code->arena, 1, sizeof *parsed->frames);
        frame_table_init(parsed->frames,
                         (struct frame_section){.bytes = frames.eh_frame,
                                                .address = frames.address,
                                                .is_64_bit = image_architecture(image).is_64_bit,
                                                .swapped = code->dialect.swapped});
    }
    const struct frame_table *table = parsed->frames;
    pthread_mutex_unlock(&code->lock);
    return table;
}
