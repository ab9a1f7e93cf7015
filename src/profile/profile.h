// What ran, counted: the one model between every reader and every view.
//
// A profile is a list of tallies, each the cost of one event at one location in one context. It
// holds no samples, so its size follows the variety of what ran and not the length of the run.
// Ids of locations, functions, contexts and stacks depend on the recording alone, never on how the
// work was divided, so breaking ties by them gives the same output for any number of workers.
//
// The merge makes a profile, and no query or view changes it.
#pragma once

#include "base/notes.h"
#include "profile/accesses.h"
#include "profile/activity.h"
#include "profile/branch_counts.h"
#include "profile/events.h"
#include "profile/intervals.h"
#include "profile/machine.h"
#include "profile/names.h"
#include "profile/register_samples.h"

struct cost {
    uint64_t samples, period;
};

static inline void cost_add(struct cost *sum, struct cost more)
{
    sum->samples += more.samples;
    sum->period = saturating_add(sum->period, more.period);
}

// From 0 to 1: by period, unless the event has none.
static inline double cost_share(struct cost part, struct cost whole)
{
    if (whole.period)
        return (double)part.period / (double)whole.period;
    return whole.samples ? (double)part.samples / (double)whole.samples : 0;
}

// For sorting the costliest first.
static inline int cost_compare(struct cost a, struct cost b)
{
    return a.period != b.period ? COMPARE(b.period, a.period) : COMPARE(b.samples, a.samples);
}

struct function {
    struct symbol symbol; // zeroed for the rest of an image: all that lies in no known function
    uint32_t image;
    uint32_t leader_after; // see profile_function_leader; one more than that, or zero
};

static inline bool function_is_rest(const struct function *function)
{
    return function->symbol.size == 0 && !function->symbol.raw_name;
}

struct location {
    code_address address;
    uint32_t image, function;
};

// Who ran and where. What a count was not asked to tell apart is NULL or unknown.
struct context {
    const char *thread_name;
    int32_t pid, tid, cpu;
    uint32_t input;    // its number; zero unless counted BY_INPUT
    uint32_t interval; // zero unless counted BY_INTERVAL
};

// A list of callers: the location of the innermost call, and the list of those outside it.
struct stack {
    uint32_t parent, location;
    uint32_t end;       // the stacks that extend it are those after it, up to this one
    uint32_t is_return; // the location is one less than a return address
};

enum {
    NO_CALLERS // the empty stack, which has no parent and no location
};

// Why a stack stops short. Archives store these numbers, so new ones go at the end.
enum cut_reason {
    CUT_WITHOUT_FRAME_POINTER,
    CUT_AT_CHAIN_LIMIT,
    CUT_AT_END_OF_COPY,
    CUT_WITHOUT_RULE,
    CUT_IN_BRANCHES,
    CUT_BEFORE_USER,
    CUT_IN_UNMAPPED,
    CUT_IN_TRACE,
    CUT_AT_END_OF_LONGEST_COPY,
    CUT_AT_STACK_SWITCH,
    CUT_WITHOUT_FILE,
    CUT_IN_OTHER_ARCHITECTURE,
    CUT_IN_PRECISE_SAMPLE,
    CUT_NOT_RECORDED,
    CUT_REASONS
};

// Several tallies may agree in all but their cost.
struct tally {
    uint32_t location, context;
    uint16_t event, doubts;
    uint32_t callers; // a stack
    struct cost cost;
};

struct profile {
    const struct event_list *events;
    const struct image_set *images;
    unsigned jobs;    // how many workers may be used on it
    bool is_by_stack; // else there is only the empty stack
    bool is_by_branch;
    struct machine machine;

    VECTOR(struct location) locations; // by image, then address
    VECTOR(struct function) functions;
    VECTOR(struct context) contexts;      // by pid, tid, name and CPU
    VECTOR(struct stack) stacks;          // depth first, and by location
    VECTOR(struct tally) tallies;         // in no order
    VECTOR(struct access_tally) accesses; // in no order
    struct branch_counts branches;
    struct activity activity;
    struct intervals intervals; // zeroed unless counted BY_INTERVAL
    struct register_samples register_samples;

    uint64_t *largest_periods; // of any one sample, for each event
    struct notes notes;        // on the recording and on counting it

    // What readers of the profile make on demand lies outside it, and lasts as long as it does.
    struct name_cache *names;    // of the functions
    struct string_pool *strings; // any other text; one thread at a time
};

void profile_deinit(struct profile *profile);

static inline bool profile_has_callers(const struct profile *profile)
{
    return profile->stacks.count > NO_CALLERS + 1;
}

// What a function counts as in tables: itself, the function that it is a part of, or the costliest
// compilation of the same source.
static inline uint32_t profile_function_leader(const struct profile *profile, uint32_t function)
{
    uint32_t after = profile->functions.items[function].leader_after;
    return after ? after - 1 : function;
}

// Demangled; NULL for unnamed code.
static inline const char *profile_function_name(const struct profile *profile, uint32_t function)
{
    return name_cache_name(profile->names, function);
}

// What a reader is shown: the label of its leader. Versions of generated code can begin at
// different addresses, and are still one function.
static inline const char *profile_function_label(const struct profile *profile, uint32_t function)
{
    return name_cache_label(profile->names, profile_function_leader(profile, function));
}

// Whether two images are one, or describe one file. Which of those stands for all can differ from
// count to count.
bool profile_is_same_file(const struct profile *profile, uint32_t a, uint32_t b);

// The id of a function of a loaded image, or NO_ID.
uint32_t profile_find_function(const struct profile *profile, uint32_t image, struct symbol symbol);

// Gives an id, and no locations, to a function that was not sampled, unless it has one. Only the
// profile's owner may: see open_profile_add_function.
void profile_add_function(struct profile *profile, uint32_t image, struct symbol symbol);

// The first location that is not before an address of an image; the count, if there is none.
uint32_t profile_first_location(const struct profile *profile, uint32_t image,
                                code_address address);

static inline struct image *profile_image(const struct profile *profile, uint32_t image)
{
    return image_set_get(profile->images, image);
}

static inline const char *profile_image_path(const struct profile *profile, uint32_t image)
{
    return image_set_origin(profile->images, image)->path;
}
