// Where in the source a listing's instructions lie, as its subject sees them.
#include "base/text.h"
#include "query/positions.h"
#include "view/listing/listing.h"

// How many calls deep the subject lies at an instruction, or NO_ID if that is no part of it.
static uint32_t subject_depth(const struct listing *listing, uint32_t instruction)
{
    const struct function_analysis *analysis = &listing->analysis;
    if (listing->loop != NO_ID &&
        !loop_contains(&analysis->loops, listing->loop,
                       loop_of_instruction(&analysis->loops, &analysis->graph, instruction)))
        return NO_ID;
    const char *wanted = listing->subject.inlined;
    uint32_t depth = wanted ? NO_ID : 0;
    for (const struct debug_scope *scope = listing->debug_locations[instruction].scope;
         wanted && scope && scope->caller; scope = scope->caller) {
        if (text_compare(debug_scope_raw_name(scope), wanted) == 0)
            depth = scope->depth;
    }
    return depth;
}

size_t listing_frames(const struct listing *listing, uint32_t instruction,
                      struct debug_location frames[MAX_SOURCE_FRAMES])
{
    uint32_t first = subject_depth(listing, instruction);
    if (first == NO_ID)
        return 0;
    struct debug_location location = listing->debug_locations[instruction];
    size_t count = MINIMUM(inlining_depth(location) - first + 1, MAX_SOURCE_FRAMES);
    for (size_t i = count; i-- > 0;)
        frames[i] = location = location_seen_from(location, first + i);
    return count;
}

bool listing_includes(const struct listing *listing, uint32_t instruction)
{
    return subject_depth(listing, instruction) != NO_ID;
}

struct source_position listing_position(const struct listing *listing)
{
    const struct flow_graph *graph = &listing->analysis.graph;
    struct debug_location frames[MAX_SOURCE_FRAMES];
    for (uint32_t i = graph->parts.items[graph->main_part].first_instruction;
         i < graph->instructions.count; i++) {
        if (!listing_frames(listing, i, frames) || !frames->position.file)
            continue;
        const struct debug_scope *scope = frames->scope;
        struct source_position declared = scope ? debug_scope_declaration(scope) : frames->position;
        return declared.file && declared.line ? declared : frames->position;
    }
    return (struct source_position){0};
}

struct source_position listing_line_of(const struct listing *listing, uint32_t instruction)
{
    const struct listing_settings *settings = &listing->annotator->settings;
    struct debug_location location = listing->debug_locations[instruction];
    uint32_t depth = subject_depth(listing, instruction);
    depth = depth == NO_ID ? 0 : depth;
    if (settings->hides_inlining)
        return location_seen_from(location, depth).position;
    return settings->opens_all_inlining ? location.position
                                        : users_position_within(location, depth);
}
