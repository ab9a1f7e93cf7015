// The stacks of a page, as one tree of calls. From what each of them cost in each thread and slice
// of time, the script works out the timeline, the flame graph and the tables of any selection.
#pragma once

#include "query/frames.h"
#include "query/totals.h"

// What the page can show: the first series, and the waits if they were timed besides.
enum {
    MEASURE_FIRST,
    MEASURE_WAITING,
    MOST_MEASURES
};

// The rows of other parts of the page that some cost counts towards, or NO_ID.
struct location_marks {
    uint32_t *loop, *waiting_spot; // for each location
    uint32_t *spot;                // for each tally, since a library's cost may be its caller's
};

// The frames that the page need not tell apart, wherever in their function they are.
struct page_frame {
    struct page_frame_key {
        uint32_t outer;      // the frame that it was inlined into, or NO_ID
        uint32_t routine;    // what it runs
        uint32_t host;       // the function that holds its code, as tables count it
        uint32_t loop, spot; // see location_marks
        uint32_t measure;
    } key;
    bool is_inlined;
    uint32_t costliest; // one of the selection's frames
    struct cost cost, cost_of_costliest;
};

// What a stack cost in one cell. A cell is a measure, a track and a slice of time.
struct portion {
    uint32_t cell, call;
    struct cost cost;
};

typedef VECTOR(struct portion) portion_list;

struct page_stacks {
    const struct selection *selection;
    const struct frames *routines;
    uint32_t series[MOST_MEASURES];
    size_t measure_count;

    MAP(struct page_frame) frames;
    MAP(struct page_call {
        struct page_call_key {
            uint32_t caller, frame; // a caller comes before its calls; the outermost have NO_ID
        } key;
    }) calls;
    MAP(struct {
        struct sampled_stack {
            uint32_t location, callers;
        } key;
        uint32_t call;
    }) sampled;

    portion_list whole;                  // of all the time; its cells are the measures
    struct totals totals[MOST_MEASURES]; // of each routine; a function's self has its inlined calls
};

void page_stacks_init(struct page_stacks *stacks, const struct selection *selection,
                      const struct location_marks *marks);
void page_stacks_deinit(struct page_stacks *stacks);

// Sorts by cell and call, and adds up the portions that have the same of both.
void portions_merge(portion_list *portions);

// Leaves about `most` of some merged portions, or one for each cell, and says whether it dropped
// any. The cost of each cell stays as it is.
bool portions_thin(portion_list *portions, size_t most);
