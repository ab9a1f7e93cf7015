// Listings in each of their views. Lines are drawn as for a terminal, and kept once however many
// rows have them; arrows are given as rows and lanes.
#include "code/names/short_name.h"
#include "export/html/document.h"
#include "export/html/source_gate.h"
#include "render/listing_layout.h"

enum {
    BATCH_SIZE = 16, // listings that are made side by side
    LISTING_WIDTH = 160,
    NAME_WIDTH = 120,
    MOST_ROWS = 20000,
    MOST_BARE_ADDRESSES = 500, // of code that is not to be had, and has no lines
    MOST_BYTES = 2 << 20,      // after which no listing or view is begun
    MOST_UNFOLDED = 1000       // instructions
};

static const double least_graphed_share = 0.002;

struct listing_writer {
    struct buffer *data;
    size_t start; // of the listings in `data`
    struct annotator annotator;
    struct source_gate gate;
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

static bool has_room(const struct listing_writer *writer)
{
    return writer->data->count - writer->start + writer->line_bytes < MOST_BYTES;
}

// Adds the id of the writer's line, and clears that.
static void add_line(struct listing_writer *writer)
{
    writer->scratch.count = 0;
    data_add_line(&writer->scratch, &writer->line);
    size_t known = writer->line_ids.count;
    uint32_t id =
        map_intern(&writer->line_ids,
                   string_pool_add(&writer->lines, writer->scratch.items, writer->scratch.count));
    writer->line_bytes += id == known ? writer->scratch.count : 0;
    data_add_number(writer->data, id);
    line_clear(&writer->line);
}

static void add_row(struct listing_writer *writer, struct listing_layout *layout, uint32_t index)
{
    const struct listing *listing = layout->listing;
    const struct listing_row *row = &listing->rows.items[index];
    struct buffer *data = writer->data;
    buffer_add_char(data, '[');
    data_add_number(data, row->kind);
    listing_draw_costs(layout, index, &writer->line);
    add_line(writer);
    layout->hides_source =
        row->kind == ROW_SOURCE && !source_gate_pass(&writer->gate, listing, row);
    listing_draw_content(layout, index, &writer->line);
    add_line(writer);
    data_add_share(data,
                   cost_share(analysis_rank(&listing->analysis, listing_row_costs(listing, index)),
                              analysis_rank(&listing->analysis, listing->totals)));
    data_add_id(data, row->instruction);
    data_add_id(data, row->loop);
    data_add_id(data, row->target);
    data_add_id(data, row->kind == ROW_INSTRUCTION && row->target == NO_ID
                          ? listing_callee(listing, row->instruction)
                          : NO_ID);
    data_close(data, ']');
}

static void add_arrows(struct buffer *data, const struct listing *listing)
{
    buffer_add_char(data, '[');
    vector_each(arrow, &listing->arrows) {
        for (uint32_t lane = 0; lane < listing->lane_count; lane++) {
            if (listing->rows.items[arrow->first].lanes[lane] !=
                vector_index(&listing->arrows, arrow))
                continue;
            buffer_add_char(data, '[');
            data_add_number(data, lane);
            data_add_number(data, arrow->first);
            data_add_number(data, arrow->last);
            data_add_number(data, arrow->target);
            data_add_number(data, arrow->is_loop);
            data_close(data, ']');
        }
    }
    data_close(data, ']');
}

// As it is arranged now.
static void add_view(struct listing_writer *writer, const struct listing *listing, const char *name)
{
    struct buffer *data = writer->data;
    SCOPED(listing_layout_deinit) struct listing_layout layout;
    listing_layout_init(&layout, listing, LISTING_WIDTH);
    buffer_add_char(data, '{');
    data_add_text(data_key(data, "name"), name);
    data_add_number(data_key(data, "lanes"), listing->lane_count);
    add_arrows(data_key(data, "arrows"), listing);
    listing_draw_titles(&layout, &writer->line);
    data_key(data, "titles");
    add_line(writer);
    buffer_add_char(data_key(data, "rows"), '[');
    for (uint32_t row = 0; row < listing->rows.count; row++)
        add_row(writer, &layout, row);
    data_close(data, ']');
    data_close(data, '}');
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

// The one to show at first comes first.
static void add_views(struct listing_writer *writer, struct listing *listing, const char *file)
{
    bool has_source = source_gate_admits(&writer->gate, listing, file);
    enum listing_view first = has_source ? VIEW_MIXED : VIEW_ASSEMBLY;
    listing_arrange(listing, first);
    listing_add_notes(listing, &writer->notes);
    bool unfolds = is_worth_unfolding(listing);
    buffer_add_char(writer->data, '[');
    add_view(writer, listing, has_source ? "mixed" : "assembly");
    if (has_source && has_room(writer)) {
        listing_arrange(listing, VIEW_ASSEMBLY);
        add_view(writer, listing, "assembly");
    }
    if (file && has_room(writer)) {
        listing_arrange(listing, VIEW_SOURCE);
        add_view(writer, listing, has_source ? "source" : "lines");
    }
    if (unfolds && has_room(writer)) {
        memset(listing->is_opened, true, listing->analysis.graph.instructions.count);
        listing_arrange(listing, first);
        add_view(writer, listing, "unfolded");
    }
    data_close(writer->data, ']');
}

static void add_loops(struct listing_writer *writer, const struct listing *listing,
                      const char *file)
{
    struct buffer *data = writer->data;
    const struct function_analysis *analysis = &listing->analysis;
    buffer_add_char(data, '[');
    for (uint32_t id = 0; id < analysis->loops.loops.count; id++) {
        const struct flow_block *header =
            &analysis->graph.blocks.items[analysis->loops.loops.items[id].header];
        double share = cost_share(analysis_rank(analysis, listing->loops.items[id].costs),
                                  selection_total(listing_selection(listing)));
        writer->scratch.count = 0;
        add_loop_number(&writer->scratch, &analysis->loops, id);
        buffer_add_char(data, '{');
        data_add_text(data_key(data, "number"), buffer_string(&writer->scratch));
        data_add_number(data_key(data, "header"), header->first_instruction);
        if (share >= least_graphed_share)
            data_add_loop_graph(data_key(data, "graph"), listing, file, id);
        data_close(data, '}');
    }
    data_close(data, ']');
}

static void add_listing(struct listing_writer *writer, struct listing *listing)
{
    struct buffer *data = writer->data;
    SCOPED(arena_deinit) struct arena arena = {0};
    const char *name = shorten_name(listing_name(listing), NAME_WIDTH, &arena);
    const char *file = listing_position(listing).file;
    buffer_add_char(data, '{');
    data_add_text(data_key(data, "name"), name);
    data_key(data, "views");
    add_views(writer, listing, file);
    data_key(data, "loops");
    add_loops(writer, listing, file);

    SCOPED(listing_layout_deinit) struct listing_layout layout;
    listing_layout_init(&layout, listing, LISTING_WIDTH);
    listing_draw_whereabouts(&layout, &writer->line);
    data_key(data, "whereabouts");
    add_line(writer);
    data_close(data, '}');
}

// One listing must not take the room of all others, nor be too long for a browser to draw.
static bool is_too_long(struct listing *listing)
{
    listing_arrange(listing, VIEW_ASSEMBLY);
    bool is_bare = listing->analysis.is_sparse && !listing_position(listing).file;
    return listing->rows.count > (is_bare ? MOST_BARE_ADDRESSES : MOST_ROWS);
}

static void add_batch(struct listing_writer *writer, const uint32_t *functions, size_t count,
                      struct buffer *listing_of)
{
    struct listing_subject subjects[BATCH_SIZE];
    struct listing listings[BATCH_SIZE];
    for (size_t i = 0; i < count; i++)
        subjects[i] = (struct listing_subject){functions[i]};
    listings_init(listings, &writer->annotator, subjects, count);
    for (struct listing *listing = listings; listing < listings + count; listing++) {
        if (has_room(writer) && !is_too_long(listing)) {
            struct listed_code code = {listing->analysis.image_id,
                                       analysis_symbol(&listing->analysis)->start};
            if (map_add(&writer->listed, code))
                add_listing(writer, listing);
            buffer_add_format(listing_of, "\"%u\":%u,", listing->subject.function,
                              map_intern(&writer->listed, code));
        }
        listing_deinit(listing);
    }
}

void data_add_listings(struct buffer *data, const struct export_source *source,
                       const id_list *functions, struct notes *notes)
{
    struct listing_writer writer = {data, data->count, .gate = {source},
                                    .notes = code_notes_after(notes)};
    annotator_init(&writer.annotator, source->selection, source->listing);
    SCOPED_BUFFER struct buffer listing_of = {0};
    buffer_add_char(data_key(data, "listings"), '[');
    for (size_t first = 0; first < functions->count && has_room(&writer); first += BATCH_SIZE)
        add_batch(&writer, functions->items + first, MINIMUM(functions->count - first, BATCH_SIZE),
                  &listing_of);
    data_close(data, ']');
    buffer_add_format(data_key(data, "listingOf"), "{%s", buffer_string(&listing_of));
    data_close(data, '}');
    buffer_add_char(data_key(data, "lines"), '[');
    vector_each(line, &writer.line_ids)
        buffer_add_string(data, line->key);
    data_close(data, ']');
    source_gate_add_notes(&writer.gate, notes);

    source_gate_deinit(&writer.gate);
    annotator_deinit(&writer.annotator);
    line_deinit(&writer.line);
    buffer_deinit(&writer.scratch);
    string_pool_deinit(&writer.lines);
    map_deinit(&writer.line_ids);
    map_deinit(&writer.listed);
}
