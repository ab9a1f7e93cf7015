// An open profile is a recording together with the profile that was counted from it and the
// selection that views are made of. Every command that reads a recording has one, and so does the
// browser. Only the functions here count the recording or replace the profile.
#pragma once

#include "ingest/recording.h"
#include "query/selection.h"

#define DEFAULT_RECORDING "perf.data"

// All that it points to must outlive the open profile.
struct input_request {
    string_list inputs;      // none stands for DEFAULT_RECORDING
    string_list event_names; // each is OLD=NEW
    const struct search_paths *paths;
    unsigned jobs;
    struct progress *progress; // may be NULL
};

// Narrows the samples beyond what was first asked for. Its strings last as long as the recording.
struct zoom {
    const char *object;    // a path, or NULL
    struct context thread; // whichever of its parts are known; see zoom_has_thread
    bool has_time;
    struct time_span time;
    bool has_shape; // in place of the one that was first asked for
    struct stack_shape shape;
};

#define ANY_THREAD ((struct context){.pid = UNKNOWN_TASK, .tid = UNKNOWN_TASK, .cpu = UNKNOWN_CPU})

static inline bool zoom_has_thread(const struct zoom *zoom)
{
    return zoom->thread.thread_name || zoom->thread.pid != UNKNOWN_TASK ||
           zoom->thread.tid != UNKNOWN_TASK || zoom->thread.cpu != UNKNOWN_CPU;
}

static inline bool zoom_narrows(const struct zoom *zoom)
{
    return zoom->object || zoom_has_thread(zoom) || zoom->has_time;
}

static inline bool zoom_is_empty(const struct zoom *zoom)
{
    return !zoom_narrows(zoom) && !zoom->has_shape;
}

// A function in terms that outlive the present profile, whose ids a recount changes.
struct kept_function {
    uint32_t image;
    struct symbol symbol;
};

// It points into itself, so it must not be moved.
struct open_profile {
    struct recording recording;
    struct profile profile;
    struct stand_ins stand_ins;
    struct selection selection;

    // What was first asked for. These never change.
    struct count_request count_request;
    struct selection_request selection_request;

    // What has been asked for since.
    struct zoom zoom;
    const char *event;   // NULL until one is chosen
    unsigned dimensions; // of the present profile
    VECTOR(struct kept_function) kept;
};

static inline const struct stack_shape *open_profile_shape(const struct open_profile *open,
                                                           const struct zoom *zoom)
{
    return zoom->has_shape ? &zoom->shape : &open->selection_request.shape;
}

// Opening takes two steps, since a filter by time may depend on the recording's length.
// Deinitialise even after an error. Each file that is found is noted in `archive`, unless NULL.
MUST_CHECK struct error *open_profile_read(struct open_profile *open,
                                           const struct input_request *request,
                                           struct archive_contents *archive);
MUST_CHECK struct error *open_profile_count(struct open_profile *open, struct count_request count,
                                            struct selection_request selection);
void open_profile_deinit(struct open_profile *open);

// Decodes the traces again, and tells the observer of each call. The profile stays as it is.
MUST_CHECK struct error *open_profile_replay_calls(struct open_profile *open,
                                                   struct call_observer *observer);

// Another count of the recording. It is made beside the present profile, which stays in use if the
// count is cancelled.
struct recount {
    struct zoom zoom;
    unsigned dimensions;
    struct profile profile;
};

// Fills in the recount's profile. Gives false, and no profile, if that was cancelled.
bool open_profile_recount(struct open_profile *open, struct recount *recount,
                          struct progress *progress);

// These two replace the selection, so release every view of it first.
void open_profile_adopt(struct open_profile *open, const struct recount *recount);
void open_profile_choose_event(struct open_profile *open, const char *event);

// Gives an id to a function that was not sampled. Release every view of the selection's frames
// first.
void open_profile_add_function(struct open_profile *open, struct kept_function function);

// The event that follows, or with a negative step precedes, the present one; NULL if it is alone.
const char *open_profile_next_event(const struct open_profile *open, int step);

// A copy that outlives the present profile. NULL stays NULL.
const char *open_profile_keep_string(struct open_profile *open, const char *text);

// Every later profile will have this function too, sampled or not.
struct kept_function open_profile_keep_function(struct open_profile *open, uint32_t function);

// NO_ID for one that was neither sampled, kept nor added.
uint32_t open_profile_find_function(const struct open_profile *open, struct kept_function kept);
