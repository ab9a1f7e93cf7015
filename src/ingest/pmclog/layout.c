#include "ingest/pmclog/layout.h"

enum {
    USUAL_PAGE_SIZE = 4 << 10,
    LARGEST_PAGE_SIZE = 64 << 10,
    LARGEST_GUESS = 256 << 20,
    LOWEST_CODE = 64 << 10,
    LOWEST_LINKER = 512 << 20, // it is mapped above the room for the program's heap
};

// These stand for objects that only the program's own file could name or place.
static const char unknown_linker_path[] = "[dynamic linker]";
static const struct freebsd_file unknown_linker = {
    .problem = {NOTE_MISSING_BINARY,
                "[dynamic linker]: only the program's file says which one it is; "
                "give the recorded system's tree with --symfs"}};

static runtime_address page_of(runtime_address address, uint64_t page_size)
{
    return address & ~(page_size - 1);
}

static struct file_key key_of(const struct object *object)
{
    return (struct file_key){object->path, object->mapper.lineage == LINEAGE_OF_KERNEL};
}

static struct object find_object(struct layout *layout, struct mapper mapper, const char *path)
{
    struct object object = {.layout = layout, .mapper = mapper, .path = path};
    struct file_key key = key_of(&object);
    __auto_type known = map_entry(&layout->files, key);
    if (!known->file)
        known->file = freebsd_file_find(layout->input->finder, &layout->input->host, path,
                                        key.is_in_kernel, &layout->catalog->strings.arena);
    object.file = known->file;
    return object;
}

// Gives up a file that was found, for this mapping alone.
static void set_aside(struct object *object, const char *code, const char *why)
{
    struct arena *arena = &object->layout->catalog->strings.arena;
    __auto_type known = map_entry(&object->layout->files, key_of(object));
    if (!known->misfit || known->misfit->problem.code != code) {
        struct freebsd_file *misfit = arena_allocate(arena, 1, sizeof *misfit);
        misfit->problem =
            (struct image_problem){code, arena_format(arena, "%s: %s", object->file->path, why)};
        known->misfit = misfit;
    }
    object->file = known->misfit;
}

static void reject(struct object *object)
{
    set_aside(object, NOTE_BUILD_ID_MISMATCH,
              "its addresses do not fit the log, so it is another build; give the recorded "
              "system's tree with --symfs");
}

static uint32_t add_range(struct layout *layout, struct mapper mapper, struct mapping mapping)
{
    struct timeline *timeline = &layout->input->timeline;
    timeline_add(timeline,
                 &(struct change){.kind = mapper.lineage == LINEAGE_OF_KERNEL ? CHANGE_MAP_KERNEL
                                                                              : CHANGE_MAP,
                                  .moment = mapper.moment,
                                  .pid = mapper.pid,
                                  .mapping = mapping,
                                  .is_executable = mapping.image != NO_ID});
    return timeline->changes.count - 1;
}

void layout_add_hole(struct layout *layout, struct mapper mapper, runtime_address start,
                     runtime_address end)
{
    add_range(layout, mapper, (struct mapping){.start = start, .end = end, .image = NO_ID});
}

static uint32_t image_of(const struct object *object)
{
    return image_set_add(&object->layout->catalog->images,
                         &(struct image_origin){.kind = IMAGE_FILE,
                                                .path = object->path,
                                                .host = &object->layout->input->host,
                                                .freebsd_file = object->file});
}

// `bias` is a run-time address less the file's own.
static void place(const struct object *object, uint64_t bias)
{
    struct layout *layout = object->layout;
    for (size_t i = 0; i < object->file->code_count; i++) {
        struct elf_segment code = object->file->code[i];
        runtime_address start = code.address + bias;
        add_range(layout, object->mapper,
                  (struct mapping){.start = start,
                                   .end = saturating_add(start, code.size),
                                   .bias = start - code.offset,
                                   .image = image_of(object)});
        vector_push(
            &layout->boundaries,
            (struct boundary){.start = start, .lineage = object->mapper.lineage, .guess = NO_ID});
    }
}

// Offsets count from `origin`, so that processes which have the object elsewhere add up.
static void guess(const struct object *object, runtime_address start, uint64_t most,
                  runtime_address origin)
{
    uint32_t change = add_range(object->layout, object->mapper,
                                (struct mapping){.start = start,
                                                 .end = saturating_add(start, most),
                                                 .bias = origin,
                                                 .image = image_of(object)});
    vector_push(
        &object->layout->boundaries,
        (struct boundary){.start = start, .lineage = object->mapper.lineage, .guess = change});
}

// The logged address is where the whole file was loaded. A kernel is loaded in one place and runs
// in the one that it was linked for.
static void add_to_kernel(struct object *object, runtime_address start)
{
    const struct freebsd_file *file = object->file;
    if (!file->path)
        guess(object, start, LARGEST_GUESS, 0);
    else
        place(object, file->is_movable ? start - page_of(file->first_address, USUAL_PAGE_SIZE) : 0);
}

static bool begins_code(const struct freebsd_file *file, size_t first, code_address address)
{
    for (size_t i = first; i < file->code_count; i++)
        for (uint64_t page = USUAL_PAGE_SIZE; page <= LARGEST_PAGE_SIZE; page *= 4)
            if (page_of(file->code[i].address, page) == address)
                return true;
    return false;
}

// The logged address is the first page of a segment of code: the file's first, unless it follows
// the mapping of that.
void layout_add_mapping(struct layout *layout, struct mapper mapper, const char *path,
                        const struct pmclog_change *map_in)
{
    struct object object = find_object(layout, mapper, path);
    if (mapper.lineage == LINEAGE_OF_KERNEL) {
        add_to_kernel(&object, map_in->start);
        return;
    }
    if (object.file->path && !object.file->is_movable &&
        !begins_code(object.file, 0, map_in->start))
        reject(&object);
    const struct freebsd_file *file = object.file;
    if (!file->path) {
        guess(&object, map_in->start, LARGEST_GUESS, map_in->start);
        return;
    }
    __auto_type last = map_entry(&layout->last_mapped, mapper.lineage);
    uint64_t page_size = map_in->page_size ? map_in->page_size : USUAL_PAGE_SIZE;
    if (last->file != file || !begins_code(file, 1, map_in->start - last->bias))
        last->bias =
            file->is_movable ? map_in->start - page_of(file->code[0].address, page_size) : 0;
    last->file = file;
    place(&object, last->bias);
}

// The linker is the one that the program asks for.
static struct object find_linker(const struct object *program, const char *interpreter)
{
    struct layout *layout = program->layout;
    const char *path = string_pool_add_string(&layout->catalog->strings,
                                              interpreter ? interpreter : unknown_linker_path);
    return interpreter ? find_object(layout, program->mapper, path)
                       : (struct object){.layout = layout,
                                         .mapper = program->mapper,
                                         .path = path,
                                         .file = &unknown_linker};
}

// All that is known is that a program lies below its libraries.
static void guess_program(const struct object *program, bool has_linker)
{
    guess(program, LOWEST_CODE, has_linker ? UINT64_MAX : LOWEST_LINKER, 0);
}

static void add_exec_with_bases(struct object *program, const struct pmclog_change *exec)
{
    const char *interpreter = program->file->interpreter;
    bool has_linker = exec->linker_base != exec->program_bias;
    if (program->file->path && (program->file->is_movable != (exec->program_bias != 0) ||
                                has_linker != (interpreter != NULL)))
        reject(program);
    if (program->file->path)
        place(program, exec->program_bias);
    else if (exec->program_bias)
        guess(program, exec->program_bias, LARGEST_GUESS, exec->program_bias);
    else
        guess_program(program, false);
    if (!has_linker)
        return;

    struct object linker = find_linker(program, program->file->interpreter);
    if (linker.file->path)
        place(&linker, exec->linker_base - page_of(linker.file->first_address, USUAL_PAGE_SIZE));
    else
        guess(&linker, exec->linker_base, LARGEST_GUESS, exec->linker_base);
}

// For the object that ran first, which is known to have moved by whole pages, if at all.
static void place_by_entry(struct object *object, runtime_address entry)
{
    uint64_t bias = entry - object->file->entry;
    if (object->file->path && (object->file->is_movable ? bias % USUAL_PAGE_SIZE : bias))
        reject(object);
    if (object->file->path)
        place(object, bias);
    else
        guess(object, page_of(entry, USUAL_PAGE_SIZE), LARGEST_GUESS,
              page_of(entry, USUAL_PAGE_SIZE));
}

// The timeline's next change must be the guess of where it is.
static void leave_unplaced(struct object *program)
{
    struct layout *layout = program->layout;
    vector_push(&layout->unplaced, *program);
    vector_push(&layout->evidence, (struct evidence){layout->input->timeline.changes.count});
    set_aside(program, NOTE_UNPLACED_PROGRAM,
              "before FreeBSD 14 the log does not say where a position-independent program was "
              "loaded, and its samples do not show it; start sampling once it runs (pmcstat -t), "
              "or link it with -no-pie");
}

static void add_exec_with_entry(struct object *program, runtime_address entry)
{
    const char *interpreter = program->file->interpreter;
    if (program->file->path && !interpreter) {
        place_by_entry(program, entry);
        return;
    }
    if (program->file->path && program->file->is_movable)
        leave_unplaced(program);
    bool has_linker = interpreter || entry >= LOWEST_LINKER;
    if (program->file->path)
        place(program, 0);
    else
        guess_program(program, has_linker);
    if (has_linker) {
        struct object linker = find_linker(program, interpreter);
        place_by_entry(&linker, entry);
    }
}

void layout_add_exec(struct layout *layout, struct mapper mapper, const char *path,
                     const struct pmclog_change *exec)
{
    const struct pmclog_reader *reader = layout->input->reader;
    struct object program = find_object(layout, mapper, path);
    if (reader->header.layout == PMCLOG_VERSION_10)
        add_exec_with_bases(&program, exec);
    else
        add_exec_with_entry(&program, exec->entry);
}

static int compare_boundaries(const void *first, const void *second)
{
    const struct boundary *a = first, *b = second;
    return a->lineage != b->lineage ? COMPARE(a->lineage, b->lineage) : COMPARE(a->start, b->start);
}

// An object ends a guess even if it was there at another time, which errs towards unknown.
static void end_guesses(struct layout *layout)
{
    vector_sort(&layout->boundaries, compare_boundaries);
    const struct boundary *all = layout->boundaries.items;
    runtime_address next_start = UINT64_MAX;
    for (size_t i = layout->boundaries.count; i-- > 0;) {
        if (i + 1 == layout->boundaries.count || all[i + 1].lineage != all[i].lineage)
            next_start = UINT64_MAX;
        else if (all[i + 1].start > all[i].start)
            next_start = all[i + 1].start;
        if (all[i].guess == NO_ID)
            continue;
        struct mapping *mapping = &layout->input->timeline.changes.items[all[i].guess].mapping;
        mapping->end = MINIMUM(mapping->end, next_start);
    }
}

static void infer_places(struct layout *layout)
{
    struct catalog *catalog = layout->catalog;
    evidence_gather(layout->input, &catalog->images, layout->evidence.items,
                    layout->evidence.count);
    bool is_any_placed = false;
    vector_each(evidence, &layout->evidence) {
        const struct object *program =
            &layout->unplaced.items[vector_index(&layout->evidence, evidence)];
        uint64_t bias = 0;
        if (evidence_find_bias(evidence, image_set_get(&catalog->images, image_of(program)),
                               &bias)) {
            layout->input->timeline.changes.items[evidence->change].mapping.end = 0;
            place(program, bias);
            is_any_placed = true;
        }
        vector_deinit(&evidence->returns);
    }
    if (is_any_placed)
        notes_add(&catalog->notes, NOTE_INFERRED_ADDRESS, 0,
                  "%s does not say where position-independent programs were loaded, so that was "
                  "worked out from their samples; to be certain, start sampling once they run "
                  "(pmcstat -t)",
                  input_name(layout->input));
}

void layout_finish(struct layout *layout)
{
    end_guesses(layout);
    if (layout->unplaced.count)
        infer_places(layout);
    vector_deinit(&layout->unplaced);
    vector_deinit(&layout->evidence);
    map_deinit(&layout->files);
    map_deinit(&layout->last_mapped);
    vector_deinit(&layout->boundaries);
}
