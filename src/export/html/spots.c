// The findings of `why`, and which locations each of them is about.
#include "base/text.h"
#include "code/names/short_name.h"
#include "export/html/document.h"
#include "view/parts.h"
#include "view/why.h"

enum {
    MOST_SPOTS = 30,
    NAME_WIDTH = 80
};

// Low enough for one slow second of a long recording.
static const double least_share = 0.002;

struct spot_writer {
    struct json *json;
    struct page *page;
    struct source_filter *filter;
    const struct spot *spot;
    struct function_analysis analysis; // of the spot's function
};

// A spot that is no loop begins at its function's entry, unless it is a call that waited.
static bool is_wait(const struct spot *spot)
{
    return !spot->is_loop && spot->findings.count == 1 &&
           spot->findings.items->address == spot->header &&
           (text_equals(spot->findings.items->code, "waiting") ||
            text_equals(spot->findings.items->code, "contention"));
}

static bool is_spots_loop(const struct spot_writer *writer, uint32_t loop)
{
    const struct function_analysis *analysis = &writer->analysis;
    if (loop == NO_ID || !writer->spot->is_loop)
        return loop == NO_ID && !writer->spot->is_loop;
    return loop_header_address(&analysis->graph, &analysis->loops.loops.items[loop]) ==
           writer->spot->header;
}

// Gives the spot's loop, or NO_ID.
static uint32_t mark_locations(const struct spot_writer *writer, uint32_t id,
                               struct location_marks *marks)
{
    const struct function_analysis *analysis = &writer->analysis;
    const struct location *locations = analysis->analyser->selection->profile->locations.items;
    vector_each(tally, &writer->spot->tallies)
        marks->spot[*tally] = id;
    uint32_t own_loop = NO_ID;
    vector_each(at, &analysis->locations) {
        uint32_t loop =
            analysis->loops.loops.count
                ? loop_of_instruction(&analysis->loops, &analysis->graph, at->instruction)
                : NO_ID;
        if (is_wait(writer->spot)) {
            if (locations[at->location].address == writer->spot->header)
                marks->waiting_spot[at->location] = id;
        } else if (is_spots_loop(writer, loop)) {
            own_loop = loop;
        }
    }
    return own_loop;
}

static void add_paragraph(struct spot_writer *writer, const struct why_paragraph *paragraph)
{
    struct json *json = writer->json;
    struct source_position at = paragraph->position;
    if (paragraph->kind == PARAGRAPH_SOURCE &&
        !source_filter_include(writer->filter, writer->analysis.image, at.file, at.line))
        return;
    bool is_about_all = paragraph->address == writer->spot->header && !is_wait(writer->spot);
    json_open(json, '{');
    json_count(json_key(json, "kind"), paragraph->kind);
    json_display_string(json_key(json, "lead"),
                        paragraph->is_doubted
                            ? "? source may differ"
                            : shorten_name(paragraph->lead, NAME_WIDTH, &writer->page->arena));
    json_display_string(json_key(json, "text"), paragraph->text);
    json_display_string(json_key(json, "position"), page_position(writer->page, at));
    json_id(json_key(json, "instruction"),
            is_about_all ? NO_ID
                         : flow_instruction_at(&writer->analysis.graph, paragraph->address));
    json_close(json, '}');
}

static void add_spot(struct spot_writer *writer, const struct why_view *view,
                     struct location_marks *marks)
{
    struct json *json = writer->json;
    uint32_t loop = mark_locations(writer, vector_index(&view->report.spots, writer->spot), marks);
    SCOPED_BUFFER struct buffer number = {0};
    if (loop != NO_ID)
        add_loop_number(&number, &writer->analysis.loops, loop);
    json_open(json, '{');
    json_count(json_key(json, "function"), writer->spot->function);
    json_display_string(json_key(json, "loop"), buffer_string(&number));
    json_open(json_key(json, "paragraphs"), '[');
    vector_each(paragraph, &view->paragraphs) {
        if (paragraph->spot == writer->spot)
            add_paragraph(writer, paragraph);
    }
    json_close(json, ']');
    json_close(json, '}');
}

struct why_report html_add_spots(struct json *json, const struct open_profile *open,
                                 struct source_filter *filter, struct location_marks *marks,
                                 struct page *page)
{
    const double *limit = filter->request->least_share;
    SCOPED(why_view_deinit) struct why_view view;
    why_view_init(&view, page, open,
                  &(struct why_request){.least_share = limit ? *limit : least_share,
                                        .most_spots = MOST_SPOTS});
    SCOPED(analyser_deinit) struct analyser analyser;
    analyser_init(&analyser, &open->selection, false);
    json_open(json_key(json, "spots"), '[');
    vector_each(spot, &view.report.spots) {
        struct spot_writer writer = {.json = json, .page = page, .filter = filter, .spot = spot};
        function_analysis_init(&writer.analysis, &analyser, 0, spot->function);
        add_spot(&writer, &view, marks);
        function_analysis_deinit(&writer.analysis);
    }
    json_close(json, ']');
    struct why_report report = view.report;
    view.report = (struct why_report){0};
    return report;
}
