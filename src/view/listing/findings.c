#include "view/listing/findings.h"

#include "base/text.h"
#include "view/why_wording.h"

void listing_find_spots(struct listing *listing)
{
    const struct profile *profile = listing_selection(listing)->profile;
    vector_each(spot, &listing->annotator->why.spots) {
        if (profile->functions.items[spot->function].image == listing->analysis.image_id &&
            flow_instruction_at(&listing->analysis.graph, spot->header) != NO_ID)
            vector_push(&listing->spots, spot);
    }
}

static const struct spot *spot_of_loop(const struct listing *listing, code_address header)
{
    vector_each(spot, &listing->spots) {
        if ((*spot)->is_loop && (*spot)->header == header)
            return *spot;
    }
    return NULL;
}

void add_loop_pace(struct buffer *text, const struct listing *listing, code_address header)
{
    const struct spot *spot = spot_of_loop(listing, header);
    SCOPED(arena_deinit) struct arena arena = {0};
    if (spot)
        buffer_add_string(text, spot_pace_text(&arena, spot));
}

static void add_title(struct buffer *text, const struct finding *finding)
{
    if (!text_contains(buffer_string(text), finding->title))
        buffer_add_format(text, "%s%s", text->count ? ", " : "", finding->title);
}

void add_loop_findings(struct buffer *text, const struct listing *listing, code_address header)
{
    const struct spot *spot = spot_of_loop(listing, header);
    for (size_t i = 0; spot && i < spot->findings.count; i++)
        add_title(text, &spot->findings.items[i]);
}

static bool lies_in(const struct listing *listing, code_address address, uint32_t instruction)
{
    return flow_instruction_at(&listing->analysis.graph, address) == instruction;
}

// A finding about a whole loop has its header's address, and stands only in its title.
void add_instruction_findings(struct buffer *text, const struct listing *listing,
                              uint32_t instruction)
{
    vector_each(spot, &listing->spots) {
        vector_each(finding, &(*spot)->findings) {
            bool is_of_loop = (*spot)->is_loop && finding->address == (*spot)->header &&
                              finding->position.line == (*spot)->position.line;
            if (!is_of_loop && lies_in(listing, finding->address, instruction))
                add_title(text, finding);
        }
    }
}

void add_line_findings(struct buffer *text, const struct listing *listing, const char *file,
                       uint32_t line)
{
    vector_each(spot, &listing->spots) {
        vector_each(finding, &(*spot)->findings) {
            if (line && finding->position.file == file && finding->position.line == line)
                add_title(text, finding);
        }
    }
}

void add_instruction_access(struct buffer *remark, const struct listing *listing,
                            uint32_t instruction)
{
    SCOPED(arena_deinit) struct arena arena = {0};
    vector_each(spot, &listing->spots) {
        vector_each(access, &(*spot)->accesses) {
            if (!lies_in(listing, access->address, instruction))
                continue;
            const char *text = access_text(&arena, access);
            if (text)
                buffer_add_format(remark, "%s%s", remark->count ? "; " : "", text);
        }
    }
}
