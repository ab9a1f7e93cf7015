// The samples that all screens show: those of the command line, narrowed by the user's zooms.
#pragma once

#include "tui/browser.h"

// Its strings last as long as the recording.
struct zoom {
    const char *object;    // a path, or NULL
    struct context thread; // whichever of its parts are known; see zoom_has_thread
    bool has_time;
    struct time_span time;
};

#define ANY_THREAD ((struct context){NULL, UNKNOWN_TASK, UNKNOWN_TASK, UNKNOWN_CPU})

static inline bool zoom_has_thread(const struct zoom *zoom)
{
    return zoom->thread.thread_name || zoom->thread.pid != UNKNOWN_TASK ||
           zoom->thread.tid != UNKNOWN_TASK || zoom->thread.cpu != UNKNOWN_CPU;
}

static inline bool zoom_is_empty(const struct zoom *zoom)
{
    return !zoom->object && !zoom_has_thread(zoom) && !zoom->has_time;
}

struct lens {
    const struct browser_request *request;
    struct selection *selection;
    struct zoom zoom;
    const char *event;          // NULL until the user chooses one
    unsigned dimensions;        // of the present count
    struct annotator annotator; // see lens_annotator
};

void lens_init(struct lens *lens, const struct browser_request *request);
void lens_deinit(struct lens *lens);

// Counts into `profile` and changes nothing yet. Gives false if that was cancelled.
bool lens_count(struct lens *lens, const struct zoom *zoom, unsigned dimensions,
                struct progress *progress, struct profile *profile);

// These two end the life of every view of the selection.
void lens_adopt(struct lens *lens, const struct zoom *zoom, unsigned dimensions,
                struct profile *profile);
void lens_choose_event(struct lens *lens, const char *event);

// The event that follows, or with a negative step precedes, the present one; NULL if it is alone.
const char *lens_neighbour_event(const struct lens *lens, int step);

// Made on first use, since the first screen does without.
struct annotator *lens_annotator(struct lens *lens);

// A copy that outlives the present profile. NULL stays NULL.
const char *lens_keep_string(struct lens *lens, const char *text);

// A function in terms that outlive the present profile.
struct kept_function {
    uint32_t image;
    struct symbol symbol;
};

struct kept_function lens_keep_function(const struct lens *lens, uint32_t function);
uint32_t lens_find_function(const struct lens *lens, struct kept_function kept);
