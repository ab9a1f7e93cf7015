#include "format/perf/writer.h"

enum {
    RECORD_FINISHED_ROUND = 68,
    STRING_ALIGNMENT = 64,
    PROTECTION_READ = 1,
    PROTECTION_EXECUTE = 4,
    MAPPING_PRIVATE = 2,
    KSYMBOL_OUT_OF_LINE = 2
};

static const uint64_t file_magic = 0x32454c4946524550; // "PERFILE2", least significant byte first

static void add_padded(struct buffer *out, struct bytes text, size_t alignment)
{
    buffer_add_bytes(out, text);
    buffer_add_repeated(out, 0, alignment - text.size % alignment);
}

struct buffer *perf_begin_feature(struct perf_features *features, enum perf_feature feature)
{
    features->present[feature / 64] |= (uint64_t)1 << feature % 64;
    vector_push(&features->starts, features->content.count);
    return &features->content;
}

void perf_features_deinit(struct perf_features *features)
{
    vector_deinit(&features->starts);
    buffer_deinit(&features->content);
}

void perf_write_string(struct buffer *content, const char *text)
{
    buffer_add_u32(content, (strlen(text) / STRING_ALIGNMENT + 1) * STRING_ALIGNMENT, false);
    add_padded(content, bytes_of_text(text), STRING_ALIGNMENT);
}

void perf_write_strings(struct buffer *content, const char *const *texts, uint32_t count)
{
    buffer_add_u32(content, count, false);
    for (uint32_t i = 0; i < count; i++)
        perf_write_string(content, texts[i]);
}

void perf_write_event_names(struct buffer *content, const struct perf_written_event *events,
                            uint32_t count)
{
    buffer_add_u32(content, count, false);
    buffer_add_u32(content, events->attribute.size, false);
    for (const struct perf_written_event *event = events; event < events + count; event++) {
        buffer_add_bytes(content, event->attribute);
        buffer_add_u32(content, event->ids.size / sizeof(uint64_t), false);
        perf_write_string(content, event->name);
        buffer_add_bytes(content, event->ids);
    }
}

void perf_write_features(struct buffer *out, const struct perf_features *features, uint64_t offset)
{
    uint64_t content_offset = offset + features->starts.count * 2 * sizeof(uint64_t);
    vector_each(start, &features->starts) {
        bool is_last = start == vector_last(&features->starts);
        buffer_add_u64(out, content_offset + *start, false);
        buffer_add_u64(out, (is_last ? features->content.count : start[1]) - *start, false);
    }
    buffer_add(out, features->content.items, features->content.count);
}

struct perf_file_header perf_write_start(struct buffer *out,
                                         const struct perf_written_event *events, size_t count)
{
    struct perf_file_header header = {.magic = file_magic,
                                      .size = sizeof header,
                                      .attribute_size =
                                          events->attribute.size + sizeof header.attributes};
    buffer_add_repeated(out, 0, sizeof header);
    for (size_t i = 0; i < count; i++)
        buffer_add_bytes(out, events[i].ids);
    header.attributes.offset = out->count;
    header.attributes.size = count * header.attribute_size;
    for (size_t i = 0, ids_offset = sizeof header; i < count; ids_offset += events[i++].ids.size) {
        buffer_add_bytes(out, events[i].attribute);
        buffer_add_u64(out, ids_offset, false);
        buffer_add_u64(out, events[i].ids.size, false);
    }
    header.records.offset = out->count;
    memcpy(out->items, &header, sizeof header);
    return header;
}

// A record is fixed fields, perhaps a name, and a trailer, which is zeros if it has no data.
static void write_record(struct buffer *out, uint32_t type, uint16_t misc, struct bytes fields,
                         const struct bytes *name, struct bytes trailer)
{
    size_t start = out->count;
    struct {
        uint32_t type;
        uint16_t misc, size;
    } header = {type, misc};
    buffer_add_repeated(out, 0, sizeof header);
    buffer_add_bytes(out, fields);
    if (name)
        add_padded(out, *name, sizeof(uint64_t));
    if (trailer.data)
        buffer_add_bytes(out, trailer);
    else
        buffer_add_repeated(out, 0, trailer.size);
    header.size = out->count - start;
    memcpy(out->items + start, &header, sizeof header);
}

#define BYTES_OF(object) ((struct bytes){(const uint8_t *)&(object), sizeof(object)})

struct mmap_fields {
    int32_t pid, tid;
    uint64_t start, size, file_offset;
    union {
        struct {
            uint32_t major, minor;
            uint64_t inode, generation;
        } file;
        struct {
            uint8_t size, unused[3], bytes[BUILD_ID_MAX_SIZE];
        } build_id;
    };
    uint32_t protection, flags;
};

static void write_mmap(struct buffer *out, enum processor_mode mode, struct mmap_fields fields,
                       const struct perf_mmap *mmap, struct bytes trailer)
{
    fields.file = (__typeof__(fields.file)){.major = mmap->device_major,
                                            .minor = mmap->device_minor,
                                            .inode = mmap->inode,
                                            .generation = mmap->generation};
    if (mmap->build_id.size) {
        fields.build_id = (__typeof__(fields.build_id)){mmap->build_id.size};
        memcpy(fields.build_id.bytes, mmap->build_id.bytes, BUILD_ID_MAX_SIZE);
    }
    uint16_t misc = mode | (mmap->build_id.size ? MISC_MMAP_BUILD_ID : 0) |
                    (mmap->is_executable ? 0 : MISC_MMAP_DATA);
    write_record(out, RECORD_MMAP2, misc, BYTES_OF(fields), &mmap->path, trailer);
}

void perf_write_mmap(struct perf_record_writer writer, enum processor_mode mode,
                     const struct perf_mmap *mmap)
{
    struct mmap_fields fields = {.pid = mmap->pid,
                                 .tid = MAXIMUM(mmap->pid, 0),
                                 .start = mmap->start,
                                 .size = mmap->size,
                                 .file_offset = mmap->file_offset,
                                 .protection = PROTECTION_READ |
                                               (mmap->is_executable ? PROTECTION_EXECUTE : 0),
                                 .flags = MAPPING_PRIVATE};
    write_mmap(writer.records, mode, fields, mmap, (struct bytes){NULL, writer.trailer_size});
}

void perf_rewrite_mmap(struct perf_record_writer writer, const struct perf_record *record,
                       const struct perf_mmap *mmap)
{
    struct mmap_fields fields;
    memcpy(&fields, record->body.data, sizeof fields);
    write_mmap(writer.records, perf_record_mode(record), fields, mmap,
               bytes_from(record->body, record->body.size - writer.trailer_size));
}

void perf_write_comm(struct perf_record_writer writer, const struct perf_comm *comm)
{
    int32_t fields[] = {comm->pid, comm->tid};
    write_record(writer.records, RECORD_COMM, 0, BYTES_OF(fields), &comm->name,
                 (struct bytes){NULL, writer.trailer_size});
}

void perf_write_ksymbol(struct perf_record_writer writer, const struct perf_ksymbol *ksymbol)
{
    struct {
        uint64_t start;
        uint32_t size;
        uint16_t kind, flags;
    } fields = {.start = ksymbol->start, .size = ksymbol->size, .kind = KSYMBOL_OUT_OF_LINE};
    write_record(writer.records, RECORD_KSYMBOL, 0, BYTES_OF(fields), &ksymbol->name,
                 (struct bytes){NULL, writer.trailer_size});
}

void perf_write_lost(struct perf_record_writer writer, uint64_t event_id, uint64_t count)
{
    uint64_t fields[] = {event_id, count};
    write_record(writer.records, RECORD_LOST, 0, BYTES_OF(fields), NULL,
                 (struct bytes){NULL, writer.trailer_size});
}

void perf_write_round(struct buffer *records)
{
    write_record(records, RECORD_FINISHED_ROUND, 0, (struct bytes){0}, NULL, (struct bytes){0});
}
