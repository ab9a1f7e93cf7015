// The part of a profile that a question is about: which events, objects and stacks.
#pragma once

#include "base/error.h"
#include "profile/profile.h"
#include "query/shape.h"

// Empty lists ask for the default event, in every object.
struct selection_request {
    string_list events;
    string_list objects; // paths, or their last components
    string_list focused,
        ignored; // patterns: a stack must have one of the first and none of the second
    struct stack_shape shape;
    const struct stand_ins *stand_ins; // the open profile sets them, if the shape is to apply
    bool hides_inlining;
    bool may_miss_focus; // a focused pattern that fits nothing is then a note, and no error
};

static inline bool selection_request_needs_stacks(const struct selection_request *request)
{
    return request->focused.count || request->ignored.count || shape_hides_frames(&request->shape);
}

// What one column of figures counts: an event, or its variants on the cores of a hybrid CPU.
struct series {
    const char *name;
    const struct event *event; // the first of the variants
    struct cost total;
    uint64_t largest_period;
};

// Zeroed unless the request changes stacks: see query/reshaping.h.
struct reshaped {
    const struct profile *counted;
    struct profile *profile;
    bool *is_return;     // for each location, whether it is one less than a return address
    uint32_t unselected; // the location of each tally that is not taken
    bool hides_frames;
};

struct selection {
    const struct profile *profile;
    struct reshaped reshaped;

    // First those that were asked for, or the default one; then all others that have samples.
    // There is always a first, and it is what rows are ranked by.
    VECTOR(struct series) series;
    size_t asked_count; // zero if the first is the default

    uint32_t *series_of_event;
    bool *takes_image;
    bool takes_all_images;

    // With patterns, a tally is taken if its location and stack together have just the wanted
    // marks.
    uint8_t *location_marks, *stack_marks;
    uint8_t wanted_marks;
    const char *missed_focus; // the first focused pattern that fits nothing, or NULL

    bool hides_inlining;
    struct frames *frames; // see selection_frames
    struct notes notes;    // on the request
};

MUST_CHECK struct error *selection_init(struct selection *selection, const struct profile *profile,
                                        const struct selection_request *request);
void selection_deinit(struct selection *selection);

// The same samples with their stacks as recorded, for questions about the recording itself. It
// borrows everything, so do not deinitialise it.
static inline struct selection selection_as_recorded(const struct selection *selection)
{
    struct selection copy = *selection;
    copy.profile = selection->reshaped.profile ? selection->reshaped.counted : selection->profile;
    copy.reshaped = (struct reshaped){0};
    return copy;
}

// Whether the cost at a location is that of a hidden callee, and so lies within a call instruction.
static inline bool selection_is_within_call(const struct selection *selection, uint32_t location)
{
    return selection->reshaped.is_return && selection->reshaped.is_return[location];
}

// Whether a sample's object and what is on its stack are among those that were asked for.
static inline bool selection_takes_stack(const struct selection *selection, uint32_t location,
                                         uint32_t callers)
{
    if (selection->reshaped.profile)
        return location != selection->reshaped.unselected;
    if (!selection->takes_all_images &&
        !selection->takes_image[selection->profile->locations.items[location].image])
        return false;
    return !selection->stack_marks || (selection->location_marks[location] |
                                       selection->stack_marks[callers]) == selection->wanted_marks;
}

// The series that a tally counts towards, or NO_ID.
static inline uint32_t selection_series_of(const struct selection *selection,
                                           const struct tally *tally)
{
    return selection_takes_stack(selection, tally->location, tally->callers)
               ? selection->series_of_event[tally->event]
               : NO_ID;
}

static inline struct cost selection_total(const struct selection *selection)
{
    return selection->series.items[0].total;
}

// The cost of each event that is in a series. Free it.
struct cost *selection_event_costs(const struct selection *selection);

// The cost of each location in each series, at [location * series.count + series]. Free it.
struct cost *selection_location_costs(const struct selection *selection);

// The cost of each function in the first series. Free it.
struct cost *selection_function_costs(const struct selection *selection);
