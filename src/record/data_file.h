// The recording's file. After each flush it is a whole perf.data, features and all, so that any
// reader can use what a killed recorder left.
#pragma once

#include "format/carried.h"
#include "format/perf/header.h"
#include "format/perf/writer.h"
#include "record/name_lock.h"
#include "record/plan.h"

struct data_file {
    const char *path;
    char *temporary_path; // until it is published
    struct name_lock lock;
    int descriptor;
    int failure; // errno of the first write that failed; nothing is written after that

    struct buffer start;       // all before the records
    struct perf_header events; // that, as readers see it
    struct perf_file_header header;
    struct perf_features features;

    struct buffer records; // not yet written; the two writers append to it
    struct perf_record_writer writer;
    struct carried_writer carried;
};

// Makes the file under a temporary name. Deinitialise it even after an error.
MUST_CHECK struct error *data_file_init(struct data_file *file, const char *path,
                                        const struct plan *plan);

// Gives it its name, and an earlier recording of that name the ending ".old".
MUST_CHECK struct error *data_file_publish(struct data_file *file);

void data_file_flush(struct data_file *file);

// Up to the end of the records, with those that are not yet written.
uint64_t data_file_size(const struct data_file *file);

// Removes a file that was never published.
void data_file_deinit(struct data_file *file);
