// Where an image's code came from: the line of each address, and the calls that were inlined there.
//
// Nothing is read until it is asked for, and then only once. Any thread may ask. Whatever is
// returned lives as long as the image, and file names of one image are equal when their pointers
// are.
#pragma once

#include "base/workers.h"
#include "code/dwarf/location.h"
#include "code/dwarf/unit_build.h"
#include "code/image/image.h"
#include "format/unwind/frame_table.h"

// All functions below take a loaded image.

// Reads no DIE tree.
struct source_position debug_info_line(struct image *image, code_address address);

struct debug_location debug_info_location(struct image *image, code_address address);

struct unit_build debug_info_build(struct image *image, code_address address);

// What some tasks are going to ask.
struct debug_request {
    struct image *const *images; // each once
    size_t image_count;
    enum debug_detail detail;
    unsigned jobs;
};

// As workers_run, but some workers first inflate what the tasks would wait for, until those end.
void debug_info_run(const struct debug_request *request, size_t task_count, worker_task *task,
                    void *context);

// `file` is from a position or scope of this image.
struct source_origin debug_info_source(struct image *image, const char *file);

// Why there are no lines (NOTE_NO_DEBUG_INFO), or why the answers so far were not whole
// (NOTE_MISSING_DEBUG_FILE, NOTE_DAMAGED_DEBUG_INFO). So ask after the addresses.
struct image_problem debug_info_problem(struct image *image);

// The image's .debug_frame, which is empty if it has none.
const struct frame_table *debug_info_frames(struct image *image);

// For image_destroy. Accepts NULL.
struct debug_info;
void debug_info_destroy(struct debug_info *info);
