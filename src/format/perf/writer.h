// Makes the parts of a perf.data file, in this machine's byte order:
//
//     header | ids, attributes | records | feature table, features
//
// Only the header and the feature table depend on how many records there are.
#pragma once

#include "base/buffer.h"
#include "format/perf/record.h"

struct perf_written_event {
    const char *name;
    struct bytes attribute; // as given to the kernel; all have one size
    struct bytes ids;       // 64 bits each
};

// A zeroed one is empty. Features are added in ascending order.
struct perf_features {
    uint64_t present[FEATURE_COUNT / 64];
    VECTOR(size_t) starts;
    struct buffer content;
};

// Gives the buffer to append the feature's content to.
struct buffer *perf_begin_feature(struct perf_features *features, enum perf_feature feature);
void perf_features_deinit(struct perf_features *features);

void perf_write_string(struct buffer *content, const char *text);
void perf_write_strings(struct buffer *content, const char *const *texts, uint32_t count);
void perf_write_event_names(struct buffer *content, const struct perf_written_event *events,
                            uint32_t count);

// What follows the records, if these end at `offset`.
void perf_write_features(struct buffer *out, const struct perf_features *features, uint64_t offset);

struct perf_file_header {
    uint64_t magic, size, attribute_size;
    struct {
        uint64_t offset, size;
    } attributes, records, unused;
    uint64_t features[FEATURE_COUNT / 64];
};

// Writes all that precedes the records, and gives its header, which claims no record or feature.
struct perf_file_header perf_write_start(struct buffer *out,
                                         const struct perf_written_event *events, size_t count);

// Records that the recorder makes up. Each ends in a trailer of zeros: it precedes all time.
struct perf_record_writer {
    struct buffer *records;
    size_t trailer_size;
};

// With a build-id a mapping has no room for the file's device and inode.
void perf_write_mmap(struct perf_record_writer writer, enum processor_mode mode,
                     const struct perf_mmap *mmap);
void perf_write_comm(struct perf_record_writer writer, const struct perf_comm *comm);
void perf_write_ksymbol(struct perf_record_writer writer, const struct perf_ksymbol *ksymbol);
void perf_write_lost(struct perf_record_writer writer, uint64_t event_id, uint64_t count);

// A copy of a kernel's MMAP2 record that keeps its thread, protection and trailer, and takes the
// file's path and identity from `mmap`.
void perf_rewrite_mmap(struct perf_record_writer writer, const struct perf_record *record,
                       const struct perf_mmap *mmap);

// Promises that no record after the next such one is earlier than any before this one.
void perf_write_round(struct buffer *records);
