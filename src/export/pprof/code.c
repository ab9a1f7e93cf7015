#include "export/pprof/code.h"

#include "base/sort.h"
#include "base/text.h"
#include "code/elf/elf_file.h"
#include "query/frames.h"

// A function of pprof's lies in one file, so a routine with lines in two is two.
static uint64_t function_id(struct pprof_writer *writer, const struct frames *frames,
                            uint32_t routine, struct debug_location debug)
{
    size_t known = writer->functions.count;
    uint32_t id =
        map_intern(&writer->functions, (struct function_key){debug.position.file, routine});
    if (id == known) {
        SCOPED_BUFFER struct buffer function = {0};
        protobuf_add_number(&function, FUNCTION_ID, id + 1);
        // pprof matches profiles by name, which a label's address would defeat.
        const char *name = routine_name(frames, routine);
        pprof_add_string(writer, &function, FUNCTION_NAME,
                         name ? name : routine_label(frames, routine));
        pprof_add_string(writer, &function, FUNCTION_RAW_NAME,
                         routine_entry(frames, routine)->symbol.raw_name);
        pprof_add_string(writer, &function, FUNCTION_FILE, debug.position.file);
        protobuf_add_number(&function, FUNCTION_LINE,
                            debug.scope ? debug_scope_declaration(debug.scope).line : 0);
        protobuf_move_in(&writer->whole, PROFILE_FUNCTION, &function);
    }
    return id + 1;
}

// Unnamed code gets no function, so that a store which has its symbols can still name it.
static void add_location(struct pprof_writer *writer, uint32_t id, struct debug_location debug)
{
    const struct frames *frames = selection_frames(writer->selection);
    const struct location *location = &writer->profile->locations.items[id];
    bool is_named = writer->profile->functions.items[location->function].symbol.raw_name;
    struct image_use *use = &writer->images[location->image];
    *use = (struct image_use){.first = use->is_used ? use->first : location->address,
                              .last = location->address,
                              .samples = use->samples,
                              .is_used = true,
                              .has_names = use->has_names || is_named,
                              .has_lines = use->has_lines || debug.position.line};

    protobuf_add_number(&writer->message, LOCATION_ID, id + 1);
    protobuf_add_number(&writer->message, LOCATION_MAPPING, location->image + 1);
    protobuf_add_number(&writer->message, LOCATION_ADDRESS, location->address);
    for (uint32_t frame = frames->firsts[id + 1]; is_named && frame-- > frames->firsts[id];) {
        struct debug_location own = frame_place(frames, frame, debug);
        protobuf_add_number(&writer->inner, LINE_FUNCTION,
                            function_id(writer, frames, frames->frames.items[frame].routine, own));
        protobuf_add_number(&writer->inner, LINE_NUMBER, own.position.line);
        protobuf_move_in(&writer->message, LOCATION_LINE, &writer->inner);
    }
    protobuf_move_in(&writer->whole, PROFILE_LOCATION, &writer->message);
}

// The segment that the code lies in. Without the file, addresses are offsets already.
static struct elf_segment extent_of(const struct image *image, const struct image_use *use)
{
    const struct elf_file *file = image_code_file(image);
    bool is_file = image_origin(image)->kind == IMAGE_FILE;
    struct elf_segment extent = {.address = is_file && !file ? 0 : use->first};
    for (size_t i = 0; file && i < file->segments.count; i++) {
        if (use->first - file->segments.items[i].address < file->segments.items[i].size)
            extent = file->segments.items[i];
    }
    extent.size = MAXIMUM(extent.size, saturating_add(use->last, 1) - extent.address);
    return extent;
}

static void add_mapping(struct pprof_writer *writer, uint32_t id)
{
    const struct image *image = profile_image(writer->profile, id);
    const struct image_use *use = &writer->images[id];
    struct elf_segment extent = extent_of(image, use);
    struct build_id build_id = image_origin(image)->build_id;
    if (!build_id.size && image_code_file(image))
        build_id = build_id_from(image_code_file(image)->build_id);
    struct buffer *message = &writer->message;
    protobuf_add_number(message, MAPPING_ID, id + 1);
    protobuf_add_number(message, MAPPING_START, extent.address);
    protobuf_add_number(message, MAPPING_LIMIT, extent.address + extent.size);
    protobuf_add_number(message, MAPPING_OFFSET, extent.offset);
    pprof_add_string(writer, message, MAPPING_PATH, image_origin(image)->path);
    pprof_add_string(writer, message, MAPPING_BUILD_ID, build_id_text(&build_id).hex);
    protobuf_add_number(message, MAPPING_HAS_FUNCTIONS, use->has_names);
    for (unsigned field = MAPPING_HAS_FILES; field <= MAPPING_HAS_INLINING; field++)
        protobuf_add_number(message, field, use->has_lines);
    protobuf_move_in(&writer->whole, PROFILE_MAPPING, message);
}

// The first mapping is taken for the program: so the hottest file that is no library.
static void add_mappings(struct pprof_writer *writer)
{
    SCOPED_VECTOR VECTOR(struct sort_item) order = {0};
    for (uint32_t id = 0; id < writer->profile->images->images.count; id++) {
        const struct image_origin *origin = image_set_origin(writer->profile->images, id);
        bool is_program =
            origin->kind == IMAGE_FILE && !strstr(path_base_name(origin->path), ".so");
        if (writer->images[id].is_used)
            vector_push(
                &order,
                (struct sort_item){~((uint64_t)is_program << 63 | writer->images[id].samples), id});
    }
    sort_by_key(order.items, order.count);
    vector_each(item, &order)
        add_mapping(writer, item->index);
}

void pprof_add_code(struct pprof_writer *writer)
{
    const struct debug_location *debug_locations = frames_places(writer->selection);
    for (uint32_t id = 0; id < writer->profile->locations.count; id++) {
        if (writer->is_used[id])
            add_location(writer, id, debug_locations[id]);
    }
    add_mappings(writer);
}
