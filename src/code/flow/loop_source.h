// Which source statement a loop came from. The line of its header block does not tell, since
// compilers rotate loops. Instead this rests on one fact: a `for` or `while` comes before all other
// tests that leave it.
//
//     1   for (i = 0; i < n; i++) {     the earliest test that leaves the loop, so its statement
//     2       sum += a[i];              the header's line
//     3       if (sum > limit)          a later test
//     4           break;
#pragma once

#include "code/flow/loop_test.h"
#include "code/flow/loop_text.h"
#include "code/flow/loops.h"
#include "code/image/generated.h"

struct loop_context {
    const struct flow_graph *flow;
    struct image *image;
    struct source_files *files; // may be NULL
    const struct loop_forest *forest;
    struct indented_run *run;
};

// Sets the loop's statement and location, after its parent's.
void find_loop_statement(const struct loop_context *context, struct loop *loop);

// Whether an inner loop is only a short way round its parent. Compilers make one where they know
// that on some path a test will go the same way again.
bool is_shortcut(const struct loop_context *context, const struct loop *loop);

// Once the shortcuts are gone, corrects each location whose statement does not nest in the source
// text as its loop does in the forest. `statement` stays the address of the test.
void fit_statements_to_text(const struct loop_context *context, struct loop_forest *forest);

// After that, whether a loop is its parent's statement once more, and so a shortcut too.
bool repeats_parent(const struct loop_context *context, const struct loop *loop);

// Where the loop's test is, in the function of its statement. The source text has no part in this.
static inline struct debug_location loop_test_location(struct image *image, const struct loop *loop)
{
    return location_seen_from(debug_info_location(image, loop->statement),
                              inlining_depth(loop->location));
}

// What follows is shared by the above.

enum {
    MAX_BODY_SAMPLES = 16
};

// Some of a loop's own instructions, spread evenly, that have a line.
struct loop_samples {
    struct loop_test items[MAX_BODY_SAMPLES];
    uint32_t count;
};

void sample_loop_body(const struct loop_context *context, const struct loop *loop,
                      struct loop_samples *samples);

// False if the file of `location` is missing, or may not be what was compiled.
bool find_loop_text(const struct loop_context *context, struct debug_location location,
                    const struct loop_samples *body, struct loop_text *text);

static inline bool loops_begin_at_statement(const struct image *image)
{
    return image_quirks(image, NULL).loops_begin_at_statement;
}

static inline struct debug_location location_on_line(struct debug_location location, uint32_t line)
{
    if (line != location.position.line)
        location.position = (struct source_position){
            .file = location.position.file, .line = line, .is_system = location.position.is_system};
    return location;
}

// The line of `location` in the function and file of the loop's statement; zero if it has none
// there.
static inline uint32_t line_within(const struct loop *loop, struct debug_location location)
{
    location = location_seen_from(location, inlining_depth(loop->location));
    return location.scope == loop->location.scope &&
                   location.position.file == loop->location.position.file
               ? location.position.line
               : 0;
}
