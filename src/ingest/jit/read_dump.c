// A jitdump as a source.
#include "base/clock.h"
#include "format/jit/quirks.h"
#include "ingest/jit/source.h"

struct address_state {
    runtime_address key;
    const uint8_t *lines; // waits for the load of this address: threads write in between each other
    uint32_t compilation; // the last that was loaded here
    bool was_loaded;
};

struct dump_reading {
    struct jit_source *source;
    bool has_times;
    const uint8_t *frames;             // waits for the next load
    size_t table_count, shifted_count; // of lines

    MAP(struct address_state) addresses;

    // Where each load is now. Few dumps have moves, so this is filled only when one comes.
    MAP(struct {
        uint64_t key;
        uint32_t compilation;
    }) by_index;
    VECTOR(uint64_t) indices; // of each compilation
    size_t known_count;       // how many of those `by_index` has seen
};

static void add(struct dump_reading *reading, const struct jitdump_record *record,
                struct compilation compilation)
{
    struct generated_code *code = &reading->source->code;
    if (reading->has_times)
        jit_source_map(reading->source, compilation.start, compilation.start + compilation.size,
                       code->compilations.count, 0, record->time);
    vector_push(&code->compilations, compilation);
    code->has_lines |= compilation.lines != NULL;
    vector_push(&reading->indices, record->index);
}

// node logs shared WebAssembly once for each worker, which must not split its samples.
static bool is_logged_again(const struct compilation *earlier, const struct compilation *loaded)
{
    bool tells_more = (loaded->lines && !earlier->lines) || (loaded->frames && !earlier->frames);
    return !tells_more && jit_is_repeat(earlier, loaded);
}

static void renew(struct dump_reading *reading, const struct jitdump_record *record, uint32_t id)
{
    if (reading->has_times)
        jit_source_map(reading->source, record->start, record->start + record->size, id, 0,
                       record->time);
    map_entry(&reading->by_index, record->index)->compilation = id;
}

static void load(struct dump_reading *reading, const struct jitdump_record *record)
{
    struct generated_code *code = &reading->source->code;
    struct address_state *state = map_entry(&reading->addresses, record->start);
    struct compilation loaded = {.start = record->start,
                                 .size = record->size,
                                 .name_length = record->name.size,
                                 .name = record->name.data,
                                 .bytes = record->code.data,
                                 .lines = state->lines,
                                 .frames = reading->frames,
                                 .form = record->code.size ? FORM_BYTES : FORM_NAME};
    reading->frames = state->lines = NULL;
    const struct compilation *earlier =
        state->was_loaded ? &code->compilations.items[state->compilation] : NULL;
    if (earlier && is_logged_again(earlier, &loaded)) {
        renew(reading, record, state->compilation);
    } else if (record->size) {
        state->was_loaded = true;
        state->compilation = code->compilations.count;
        add(reading, record, loaded);
    }
}

static void move(struct dump_reading *reading, const struct jitdump_record *record)
{
    for (; reading->known_count < reading->indices.count; reading->known_count++)
        map_entry(&reading->by_index, reading->indices.items[reading->known_count])->compilation =
            reading->known_count;
    __auto_type known = map_find(&reading->by_index, record->index);
    if (!known)
        return;
    struct compilation moved = reading->source->code.compilations.items[known->compilation];
    if (record->start + moved.size < moved.size)
        return;
    if (reading->has_times)
        jit_source_map(reading->source, moved.start, moved.start + moved.size, NO_ID, 0,
                       record->time);
    moved.start = record->start;
    moved.was_moved = true;
    add(reading, record, moved);
}

// Growing by steps would take twice the memory.
static void make_room(struct dump_reading *reading, struct jitdump_reader reader)
{
    size_t count = 0;
    for (struct jitdump_record record; jitdump_next(&reader, &record);)
        count += record.kind == JITDUMP_LOAD;
    vector_reserve(&reading->source->code.compilations, count);
    vector_reserve(&reading->source->space.mappings, count);
    vector_reserve(&reading->indices, count);
    map_reserve(&reading->addresses, count);
}

static void read_records(struct dump_reading *reading, struct jitdump_reader *reader)
{
    make_room(reading, *reader);
    for (struct jitdump_record record; jitdump_next(reader, &record);) {
        switch (record.kind) {
        case JITDUMP_LOAD: load(reading, &record); break;
        case JITDUMP_MOVE: move(reading, &record); break;
        case JITDUMP_LINES:
            map_entry(&reading->addresses, record.start)->lines = record.whole;
            reading->table_count++;
            reading->shifted_count += jitdump_seems_shifted(reader->dialect, &record);
            break;
        case JITDUMP_FRAMES: reading->frames = record.whole; break;
        }
    }
    map_deinit(&reading->addresses);
    map_deinit(&reading->by_index);
    vector_deinit(&reading->indices);
}

// Without times, nothing says which of the functions at an address ran.
static void map_what_is_certain(struct jit_source *source)
{
    jit_source_map_timeless(source);
    vector_each(mapping, &source->space.mappings) {
        if (mapping->doubts) {
            mapping->image = NO_ID;
            mapping->doubts = DOUBT_UNTIMED_DUMP;
        }
    }
}

static uint64_t date_of_dump(const struct input *input, struct jitdump_reader reader,
                             bool has_times)
{
    struct jitdump_record first;
    return has_times && input->clock.date_of_zero && jitdump_next(&reader, &first)
               ? input->clock.date_of_zero + first.time
               : (uint64_t)nanoseconds_of(input->host.recorded_by);
}

struct jit_source *jit_read_dump(const struct jit_reading *reading,
                                 const struct jit_process *process)
{
    const char *path = process->dump.path;
    struct notes *notes = &reading->catalog->notes;
    struct jitdump_reader reader;
    if (!path)
        return NULL;
    struct error *error = jitdump_reader_init(&reader, process->dump.bytes);
    if (error) {
        notes_add(notes, NOTE_DAMAGED_FILE, 0, "%s %s; record again, and let the program finish",
                  path, error->message);
        error_destroy(error);
        return NULL;
    }
    struct dump_reading dump = {jit_source_create(reading->input),
                                reader.has_monotonic_times && reading->input->clock.is_monotonic};
    dump.source->code.dialect = reader.dialect;
    dump.source->code.date = date_of_dump(reading->input, reader, dump.has_times);
    read_records(&dump, &reader);
    dump.source->code.dialect.has_shifted_lines = dump.shifted_count * 2 > dump.table_count;
    if (reader.rest.size && !process->map.path) // else the map names the rest
        notes_add(notes, NOTE_TRUNCATED_FILE, 0,
                  "%s is cut short or damaged, so the last code may be unnamed; %s", path,
                  jit_remedy_for_cut(reader.rest));
    if (!dump.has_times)
        map_what_is_certain(dump.source);
    return dump.source;
}
