#include "format/carried.h"

#define MAGIC "hotloop"

enum entry_kind {
    ENTRY_START = 1,
    ENTRY_END = 2,
    ENTRY_CODE = 3,
    ENTRY_HELD = 4,
    ENTRY_FILE = 5,
    ENTRY_CONTENT = 6,
    ENTRY_OMISSION = 7,
    ENTRY_USAGE = 8,
    ENTRY_BUILD = 9,
    ENTRY_TIMING = 12,
    ENTRY_SIGHTING = 13,
    ENTRY_RUN = 14,
    ENTRY_SIZE_LIMIT = 17,
    ENTRY_KEPT_SOURCE = 18,
    ENTRY_MACHINE = 24,
};

enum {
    SMALLEST_RECORD = 80, // perf warns of a shorter one
    MAX_FIELDS = 11,
    MEGAHERTZ_IN_GIGAHERTZ = 1000
};

struct entry_header {
    char magic[sizeof MAGIC];
    uint16_t version, kind, field_count, data_size;
};

// Every entry is some 64-bit fields and then some bytes.
struct entry {
    enum entry_kind kind;
    uint16_t field_count;
    uint64_t fields[MAX_FIELDS];
    struct bytes data;
};

static void write_entry(struct carried_writer *writer, struct entry entry)
{
    size_t fields_size = entry.field_count * sizeof *entry.fields;
    size_t used = RECORD_HEADER_SIZE + sizeof(struct entry_header) + fields_size + entry.data.size;
    struct {
        uint32_t type;
        uint16_t misc, size;
        struct entry_header entry;
    } start = {.type = RECORD_CARRIED,
               .misc = 0,
               .size = MAXIMUM((used + 7) & ~(size_t)7, SMALLEST_RECORD),
               .entry = {.magic = MAGIC,
                         .version = CARRIED_VERSION,
                         .kind = entry.kind,
                         .field_count = entry.field_count,
                         .data_size = entry.data.size}};
    buffer_add(writer->records, &start, sizeof start);
    buffer_add(writer->records, entry.fields, fields_size);
    buffer_add_bytes(writer->records, entry.data);
    buffer_add_repeated(writer->records, 0, start.size - used);
}

void carried_write_start(struct carried_writer *writer, const char *recorder)
{
    write_entry(writer, (struct entry){ENTRY_START, .data = bytes_of_text(recorder)});
}

void carried_write_end(struct carried_writer *writer)
{
    write_entry(writer, (struct entry){ENTRY_END});
}

uint32_t carried_write_code(struct carried_writer *writer, const struct carried_code *code)
{
    write_entry(writer,
                (struct entry){.kind = ENTRY_CODE,
                               .field_count = 4,
                               .fields = {writer->code_count, code->pid, code->address, code->from},
                               .data = code->bytes});
    return writer->code_count++;
}

void carried_write_held(struct carried_writer *writer, uint32_t number, uint64_t until,
                        uint64_t changed)
{
    write_entry(
        writer,
        (struct entry){.kind = ENTRY_HELD, .field_count = 3, .fields = {number, until, changed}});
}

uint32_t carried_write_file(struct carried_writer *writer, const struct carried_file *file)
{
    write_entry(writer,
                (struct entry){.kind = ENTRY_FILE,
                               .field_count = 4,
                               .fields = {writer->file_count, file->kind, file->pid, file->time},
                               .data = bytes_slice(file->path, 0, CARRIED_MAX_DATA)});
    return writer->file_count++;
}

void carried_write_content(struct carried_writer *writer, uint32_t number, struct bytes piece)
{
    for (size_t done = 0; done < piece.size; done += CARRIED_MAX_DATA)
        write_entry(writer, (struct entry){.kind = ENTRY_CONTENT,
                                           .field_count = 1,
                                           .fields = {number},
                                           .data = bytes_slice(piece, done, CARRIED_MAX_DATA)});
}

void carried_write_omission(struct carried_writer *writer, const struct carried_omission *omission)
{
    write_entry(writer,
                (struct entry){.kind = ENTRY_OMISSION,
                               .field_count = 3,
                               .fields = {omission->pid, omission->reason, omission->time}});
}

void carried_write_usage(struct carried_writer *writer, const struct carried_usage *usage)
{
    write_entry(writer, (struct entry){.kind = ENTRY_USAGE,
                                       .field_count = 4,
                                       .fields = {usage->used, usage->sampled, usage->at_exits,
                                                  usage->in_kernel}});
}

void carried_write_timing(struct carried_writer *writer, struct carried_timing timing)
{
    write_entry(writer, (struct entry){.kind = ENTRY_TIMING,
                                       .field_count = 2,
                                       .fields = {timing.time, timing.is_on}});
}

void carried_write_sighting(struct carried_writer *writer, const struct carried_sighting *sighting)
{
    write_entry(writer, (struct entry){.kind = ENTRY_SIGHTING,
                                       .field_count = 5,
                                       .fields = {sighting->pid, sighting->tid, sighting->from,
                                                  sighting->until, sighting->kind},
                                       .data = bytes_slice(sighting->chain, 0, CARRIED_MAX_DATA)});
}

void carried_write_run(struct carried_writer *writer, struct carried_run run)
{
    write_entry(writer, (struct entry){.kind = ENTRY_RUN,
                                       .field_count = 3,
                                       .fields = {run.elapsed, run.cpu_time, run.runnable}});
}

void carried_write_machine(struct carried_writer *writer, const struct machine *machine)
{
    const uint64_t *caches = machine->cache_sizes;
    uint64_t megahertz = (uint64_t)(machine->cycles_per_ns * MEGAHERTZ_IN_GIGAHERTZ);
    write_entry(writer,
                (struct entry){.kind = ENTRY_MACHINE,
                               .field_count = 6,
                               .fields = {caches[0], caches[1], caches[2], machine->line_size,
                                          machine->vector_size, megahertz}});
}

void carried_write_size_limit(struct carried_writer *writer, uint64_t limit)
{
    write_entry(writer,
                (struct entry){.kind = ENTRY_SIZE_LIMIT, .field_count = 1, .fields = {limit}});
}

struct mapping_key mapping_key_of(const struct perf_mmap *mmap, const char *pooled_path)
{
    struct mapping_key key = {
        .path = pooled_path, .file_offset = mmap->file_offset, .build_id = mmap->build_id};
    if (!key.build_id.size) {
        key.device = (uint64_t)mmap->device_major << 32 | mmap->device_minor;
        key.inode = mmap->inode;
        key.generation = mmap->generation;
    }
    return key;
}

void carried_write_build(struct carried_writer *writer, const struct mapping_key *key,
                         const struct fingerprint *fingerprint, uint64_t start)
{
    SCOPED_BUFFER struct buffer data = {0};
    buffer_add(&data, key->build_id.bytes, key->build_id.size);
    buffer_add_string(&data, key->path);
    write_entry(writer,
                (struct entry){
                    .kind = ENTRY_BUILD,
                    .field_count = 11,
                    .fields = {key->file_offset, key->device, key->inode, key->generation,
                               key->build_id.size, start, fingerprint->stamp, fingerprint->content,
                               fingerprint->code, fingerprint->link_bias, fingerprint->modified},
                    .data = bytes_slice(bytes_of_buffer(&data), 0, CARRIED_MAX_DATA)});
}

void carried_write_source(struct carried_writer *writer, struct kept_source source)
{
    write_entry(writer, (struct entry){.kind = ENTRY_KEPT_SOURCE,
                                       .field_count = 3,
                                       .fields = {source.build, source.name, source.text}});
}

static struct carried_build build_of(const struct entry *entry)
{
    const uint64_t *field = entry->fields;
    return (struct carried_build){
        .path = bytes_from(entry->data, field[4]),
        .key = {.file_offset = field[0],
                .device = field[1],
                .inode = field[2],
                .generation = field[3],
                .build_id = build_id_from(bytes_slice(entry->data, 0, field[4]))},
        .start = field[5],
        .fingerprint = {.stamp = field[6],
                        .content = field[7],
                        .code = field[8],
                        .link_bias = field[9],
                        .modified = field[10]}};
}

// False if the entry is out of place or refers to nothing.
static bool add_entry(struct carried *carried, const struct entry *entry)
{
    const uint64_t *field = entry->fields;
    uint64_t number = field[0];
    switch (entry->kind) {
    case ENTRY_START: carried->recorder = entry->data; break;
    case ENTRY_END: carried->is_finished = true; break;
    case ENTRY_CODE:
        if (number != carried->code.count || !entry->data.size ||
            field[2] > UINT64_MAX - entry->data.size)
            return false;
        vector_push(&carried->code, (struct carried_code){.pid = (int32_t)field[1],
                                                          .address = field[2],
                                                          .bytes = entry->data,
                                                          .from = field[3],
                                                          .until = field[3]});
        break;
    case ENTRY_HELD:
        if (number >= carried->code.count || field[1] < carried->code.items[number].from)
            return false;
        carried->code.items[number].until = field[1];
        carried->code.items[number].changed = field[2];
        break;
    case ENTRY_FILE:
        if (number != carried->files.count)
            return false;
        vector_push(&carried->files, (struct carried_file){.kind = field[1],
                                                           .pid = (int32_t)field[2],
                                                           .time = field[3],
                                                           .path = entry->data});
        break;
    case ENTRY_CONTENT:
        if (number >= carried->files.count)
            return false;
        buffer_add_bytes(&carried->files.items[number].content, entry->data);
        break;
    case ENTRY_OMISSION:
        vector_push(&carried->omissions, (struct carried_omission){.pid = (int32_t)field[0],
                                                                   .reason = field[1],
                                                                   .time = field[2]});
        break;
    case ENTRY_BUILD: vector_push(&carried->builds, build_of(entry)); break;
    case ENTRY_KEPT_SOURCE:
        vector_push(&carried->sources,
                    (struct kept_source){.build = field[0], .name = field[1], .text = field[2]});
        break;
    case ENTRY_TIMING:
        vector_push(&carried->timings, (struct carried_timing){field[0], field[1]});
        break;
    case ENTRY_SIGHTING:
        if (entry->data.size % sizeof(uint64_t))
            return false;
        vector_push(&carried->sightings, (struct carried_sighting){.pid = (int32_t)field[0],
                                                                   .tid = (int32_t)field[1],
                                                                   .from = field[2],
                                                                   .until = field[3],
                                                                   .kind = field[4],
                                                                   .chain = entry->data});
        break;
    case ENTRY_RUN:
        carried->run =
            (struct carried_run){.elapsed = field[0], .cpu_time = field[1], .runnable = field[2]};
        break;
    case ENTRY_MACHINE:
        carried->machine =
            (struct machine){.cache_sizes = {field[0], field[1], field[2]},
                             .line_size = field[3],
                             .vector_size = field[4],
                             .cycles_per_ns = (double)field[5] / MEGAHERTZ_IN_GIGAHERTZ};
        break;
    case ENTRY_SIZE_LIMIT: carried->size_limit = field[0]; break;
    case ENTRY_USAGE:
        carried->usage = (struct carried_usage){
            .used = field[0], .sampled = field[1], .at_exits = field[2], .in_kernel = field[3]};
        break;
    }
    return true;
}

void carried_absorb(struct carried *carried, const struct perf_record *record)
{
    struct cursor cursor = perf_record_cursor(record);
    struct bytes magic = cursor_take(&cursor, sizeof MAGIC);
    if (cursor.overrun || memcmp(magic.data, MAGIC, sizeof MAGIC) != 0)
        return; // an event's name, from a perf of before 2013
    if (cursor_u16(&cursor) > CARRIED_VERSION) {
        carried->has_later_version = true;
        return;
    }
    struct entry entry = {cursor_u16(&cursor)};
    entry.field_count = cursor_u16(&cursor);
    uint16_t data_size = cursor_u16(&cursor);
    struct bytes fields = cursor_take_array(&cursor, entry.field_count, sizeof *entry.fields);
    entry.data = cursor_take(&cursor, data_size);

    struct cursor field = cursor_over(fields, record->swapped);
    for (size_t i = 0; i < MAX_FIELDS; i++)
        entry.fields[i] = cursor_u64(&field); // zero where the entry has fewer
    if (cursor.overrun || !add_entry(carried, &entry))
        carried->damaged_entries++;
}

void carried_deinit(struct carried *carried)
{
    vector_each(file, &carried->files)
        buffer_deinit(&file->content);
    vector_deinit(&carried->files);
    vector_deinit(&carried->code);
    vector_deinit(&carried->omissions);
    vector_deinit(&carried->builds);
    vector_deinit(&carried->sources);
    vector_deinit(&carried->timings);
    vector_deinit(&carried->sightings);
}

struct bytes carried_kernel_file(const struct carried *carried, enum carried_file_kind kind)
{
    struct bytes last = {0};
    vector_each(file, &carried->files) {
        if (file->kind == kind && file->pid == CARRIED_ANY_PID)
            last = bytes_of_buffer(&file->content);
    }
    return last;
}
