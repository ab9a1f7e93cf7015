// Listings in each of their views. Lines are drawn as for a terminal, and kept once however many
// rows have them; arrows are given as rows and lanes.
#include "code/names/short_name.h"
#include "export/html/document.h"
#include "render/listing_layout.h"

enum {
    BATCH_SIZE = 16, // listings that are made side by side
    LISTING_WIDTH = 160,
    NAME_WIDTH = 120,
    MOST_ROWS = 20000,
    MOST_BARE_ADDRESSES = 500, // rows, if there are neither instructions nor lines
    MOST_UNFOLDED = 1000,      // instructions
    MOST_BYTES = 2800000,      // of listings
    MOST_PAGE_BYTES = 4400000,
    ROW_BYTES = 130 // more than most take
};

struct listing_writer {
    struct json *json;
    size_t start, room; // of the listings in `json`
    const bool *is_linked, *is_waiter;
    struct buffer listing_of, unlisted, places; // members of objects, each after a comma
    struct annotator annotator;
    struct source_filter *filter;
    struct code_notes notes;
    struct line line;
    struct buffer scratch;

    struct string_pool lines; // as JSON
    size_t line_bytes;
    MAP(struct { const char *key; }) line_ids;

    // A function and its cold parts have one listing.
    MAP(struct {
        struct listed_code {
            uint64_t image, start;
        } key;
    }) listed;
};

static size_t bytes_used(const struct listing_writer *writer)
{
    return writer->json->text->count - writer->start + writer->line_bytes + writer->places.count;
}

static size_t bytes_needed(const struct listing *listing)
{
    size_t jumps = listing->view == VIEW_SOURCE ? listing->analysis.graph.instructions.count : 0;
    return listing->rows.count * ROW_BYTES + jumps * sizeof(uint32_t);
}

// As a list of [style, text].
static void spell_line(struct json *json, const struct line *line)
{
    SCOPED_BUFFER struct buffer text = {0};
    uint32_t start = 0;
    json_open(json, '[');
    vector_each(span, &line->spans) {
        text.count = 0;
        buffer_add(&text, line->text.items + start, span->end - start);
        json_open(json, '[');
        json_count(json, span->style);
        json_string(json, buffer_string(&text));
        json_close(json, ']');
        start = span->end;
    }
    json_close(json, ']');
}

// Adds the id of the writer's line, and clears that.
static void add_line(struct listing_writer *writer)
{
    writer->scratch.count = 0;
    spell_line(&(struct json){&writer->scratch}, &writer->line);
    size_t known = writer->line_ids.count;
    uint32_t id =
        map_intern(&writer->line_ids,
                   string_pool_add(&writer->lines, writer->scratch.items, writer->scratch.count));
    writer->line_bytes += id == known ? writer->scratch.count + strlen(",") : 0;
    json_count(writer->json, id);
    line_clear(&writer->line);
}

static void add_row(struct listing_writer *writer, struct listing_layout *layout, uint32_t index)
{
    const struct listing *listing = layout->listing;
    const struct listing_row *row = &listing->rows.items[index];
    struct json *json = writer->json;
    json_open(json, '[');
    json_count(json, row->kind);
    listing_draw_costs(layout, index, &writer->line);
    add_line(writer);
    layout->hides_source =
        row->kind == ROW_SOURCE &&
        !source_filter_include(writer->filter, listing->analysis.image, row->file, row->line);
    listing_draw_content(layout, index, &writer->line);
    add_line(writer);
    json_real(json, cost_share(analysis_rank(&listing->analysis, listing_row_costs(listing, index)),
                               analysis_rank(&listing->analysis, listing->totals)));
    json_id(json, row->instruction);
    json_id(json, row->loop);
    json_id(json, row->target);
    json_id(json, row->kind == ROW_INSTRUCTION && row->target == NO_ID
                      ? listing_callee(listing, row->instruction)
                      : NO_ID);
    json_close(json, ']');
}

static void add_arrows(struct json *json, const struct listing *listing)
{
    json_open(json, '[');
    vector_each(arrow, &listing->arrows) {
        for (uint32_t lane = 0; lane < listing->lane_count; lane++) {
            if (listing->rows.items[arrow->first].lanes[lane] !=
                vector_index(&listing->arrows, arrow))
                continue;
            json_open(json, '[');
            json_count(json, lane);
            json_count(json, arrow->first);
            json_count(json, arrow->last);
            json_count(json, arrow->target);
            json_count(json, arrow->is_loop);
            json_close(json, ']');
        }
    }
    json_close(json, ']');
}

// As pairs of an instruction and its row, which is that of all up to the next pair's.
static void add_rows_of_instructions(struct json *json, const struct listing *listing)
{
    json_open(json, '[');
    for (size_t i = 0; i < listing->analysis.graph.instructions.count; i++) {
        if (i == 0 || listing->row_of[i] != listing->row_of[i - 1]) {
            json_count(json, i);
            json_count(json, listing->row_of[i]);
        }
    }
    json_close(json, ']');
}

// As it is arranged now.
static void add_view(struct listing_writer *writer, const struct listing *listing, const char *name)
{
    struct json *json = writer->json;
    SCOPED(listing_layout_deinit) struct listing_layout layout;
    listing_layout_init(&layout, listing, LISTING_WIDTH);
    json_open(json, '{');
    json_display_string(json_key(json, "name"), name);
    json_count(json_key(json, "lanes"), listing->lane_count);
    add_arrows(json_key(json, "arrows"), listing);
    add_rows_of_instructions(json_key(json, "rowOf"), listing);
    listing_draw_titles(&layout, &writer->line);
    json_key(json, "titles");
    add_line(writer);
    json_open(json_key(json, "rows"), '[');
    for (uint32_t row = 0; row < listing->rows.count; row++)
        add_row(writer, &layout, row);
    json_close(json, ']');
    json_close(json, '}');
}

static bool is_worth_unfolding(const struct listing *listing)
{
    if (listing->analysis.graph.instructions.count > MOST_UNFOLDED)
        return false;
    vector_each(row, &listing->rows) {
        if (row->kind == ROW_FOLD)
            return true;
    }
    return false;
}

// Further views leave half of the room to the first views of other functions.
static void add_further_view(struct listing_writer *writer, struct listing *listing,
                             enum listing_view view, const char *name)
{
    if (bytes_used(writer) > writer->room / 2)
        return;
    listing_arrange(listing, view);
    if (bytes_used(writer) + bytes_needed(listing) <= writer->room / 2)
        add_view(writer, listing, name);
}

// The one to show at first comes first.
static void add_views(struct listing_writer *writer, struct listing *listing, const char *file)
{
    bool has_source = source_filter_allows(writer->filter, listing->analysis.image, file);
    enum listing_view first = has_source ? VIEW_MIXED : VIEW_ASSEMBLY;
    listing_arrange(listing, first);
    listing_add_notes(listing, &writer->notes);
    SCOPED_NOTES struct notes own = {0};
    listing_add_notes(listing, &(struct code_notes){&own});
    html_add_notes(json_key(writer->json, "notes"), &own);
    bool unfolds = is_worth_unfolding(listing);
    json_open(json_key(writer->json, "views"), '[');
    add_view(writer, listing, has_source ? "mixed" : "assembly");
    if (file)
        add_further_view(writer, listing, VIEW_SOURCE, has_source ? "source" : "lines");
    if (has_source)
        add_further_view(writer, listing, VIEW_ASSEMBLY, "assembly");
    if (unfolds) {
        memset(listing->is_opened, true, listing->analysis.graph.instructions.count);
        add_further_view(writer, listing, first, "unfolded");
    }
    json_close(writer->json, ']');
}

static void add_listing(struct listing_writer *writer, struct listing *listing)
{
    struct json *json = writer->json;
    const struct selection *selection = listing_selection(listing);
    const struct function_analysis *analysis = &listing->analysis;
    SCOPED(arena_deinit) struct arena arena = {0};
    const char *name = shorten_name(listing_name(listing), NAME_WIDTH, &arena);
    const char *file = listing_position(listing).file;
    vector_each(at, &analysis->locations) {
        if (writer->is_linked[at->location])
            buffer_add_format(&writer->places, ",\"%u\":[%u,%u]", at->location,
                              listing->subject.function, at->instruction);
    }
    json_open(json, '{');
    json_display_string(json_key(json, "name"), name);
    json_count(json_key(json, "function"), listing->subject.function);
    json_count(json_key(json, "leader"),
               profile_function_leader(selection->profile, listing->subject.function));
    json_count(json_key(json, "samples"), listing->totals->samples);
    json_real(json_key(json, "share"), cost_share(*listing->totals, selection_total(selection)));
    json_real(json_key(json, "total"),
              cost_share(analysis_rank(analysis, listing->totals), selection_total(selection)));
    add_views(writer, listing, file);
    html_add_loops(json_key(json, "loops"), listing, file);

    SCOPED(listing_layout_deinit) struct listing_layout layout;
    listing_layout_init(&layout, listing, LISTING_WIDTH);
    listing_draw_whereabouts(&layout, &writer->line);
    json_key(json, "whereabouts");
    add_line(writer);
    json_close(json, '}');
}

// One listing must not take the room of all others, nor be too long for a browser to draw.
static const char *obstacle_to(const struct listing_writer *writer, struct listing *listing)
{
    html_unfold_hot_loops(listing);
    vector_each(at, &listing->analysis.locations) {
        if (at->instruction != NO_ID && writer->is_waiter[at->location])
            listing->is_opened[at->instruction] = true;
    }
    listing_arrange(listing, VIEW_MIXED);
    bool is_bare = listing->analysis.is_sparse && !listing_position(listing).file;
    if (is_bare && listing->rows.count > MOST_BARE_ADDRESSES)
        return "bare";
    if (listing->rows.count > MOST_ROWS || bytes_needed(listing) > writer->room * 2 / 3)
        return "long";
    return bytes_used(writer) + bytes_needed(listing) > writer->room ? "room" : NULL;
}

static void add_batch(struct listing_writer *writer, const uint32_t *functions, size_t count)
{
    struct listing_subject subjects[BATCH_SIZE];
    struct listing listings[BATCH_SIZE];
    for (size_t i = 0; i < count; i++)
        subjects[i] = (struct listing_subject){functions[i]};
    listings_init(listings, &writer->annotator, subjects, count);
    for (struct listing *listing = listings; listing < listings + count; listing++) {
        struct listed_code code = {listing->analysis.image_id,
                                   analysis_symbol(&listing->analysis)->start};
        const char *obstacle =
            map_find(&writer->listed, code) ? NULL : obstacle_to(writer, listing);
        uint32_t function = listing->subject.function;
        if (obstacle) {
            buffer_add_format(&writer->unlisted, ",\"%u\":\"%s\"", function, obstacle);
        } else {
            if (map_add(&writer->listed, code))
                add_listing(writer, listing);
            buffer_add_format(&writer->listing_of, ",\"%u\":%u", function,
                              map_intern(&writer->listed, code));
        }
        listing_deinit(listing);
    }
}

// Releases the members.
static void add_object(struct json *json, struct buffer *members)
{
    buffer_add_format(json_value(json), "{%s}", buffer_string(members) + (members->count > 0));
    buffer_deinit(members);
}

void html_add_listings(struct json *json, const struct selection *selection,
                       const struct listings_request *request, struct notes *notes)
{
    size_t start = json->text->count;
    struct listing_writer writer = {
        .json = json,
        .start = start,
        .room = MINIMUM(MOST_PAGE_BYTES - MINIMUM(start, MOST_PAGE_BYTES), MOST_BYTES),
        .is_linked = request->is_linked,
        .is_waiter = request->is_waiter,
        .filter = request->filter,
        .notes = code_notes_after(notes)};
    annotator_init_with(&writer.annotator, selection, request->settings, request->why);
    const id_list *functions = &request->functions;
    json_open(json_key(json, "listings"), '[');
    for (size_t first = 0; first < functions->count; first += BATCH_SIZE)
        add_batch(&writer, functions->items + first, MINIMUM(functions->count - first, BATCH_SIZE));
    json_close(json, ']');
    add_object(json_key(json, "listingOf"), &writer.listing_of);
    add_object(json_key(json, "unlisted"), &writer.unlisted);
    add_object(json_key(json, "places"), &writer.places);
    json_open(json_key(json, "lines"), '[');
    vector_each(line, &writer.line_ids)
        buffer_add_string(json_value(json), line->key);
    json_close(json, ']');

    annotator_deinit(&writer.annotator);
    line_deinit(&writer.line);
    buffer_deinit(&writer.scratch);
    string_pool_deinit(&writer.lines);
    map_deinit(&writer.line_ids);
    map_deinit(&writer.listed);
}
