#include "analysis/code_doubts.h"
#include "base/text.h"
#include "base/workers.h"
#include "query/positions.h"
#include "query/waits.h"
#include "view/listing/findings.h"
#include "view/listing/rows.h"
#include "view/listing/source_tree.h"

enum {
    // The lines of a function with more instructions are looked up last, by all workers.
    LOOKUPS_PER_SLICE = 2048
};

void annotator_init_with(struct annotator *annotator, const struct selection *selection,
                         struct listing_settings settings, struct why_report why)
{
    if (!why.has_registers) {
        why_report_deinit(&why);
        why = (struct why_report){0};
    }
    *annotator = (struct annotator){.settings = settings, .why = why};
    analyser_init(&annotator->analyser, selection, true);
    annotator->sources = analyser_sources(&annotator->analyser, 0);
}

void annotator_init(struct annotator *annotator, const struct selection *selection,
                    struct listing_settings settings)
{
    struct why_report why = {0};
    if (selection->profile->register_samples.count)
        why_report_init(&why, selection, &(struct why_request){.least_share = 0.01});
    annotator_init_with(annotator, selection, settings, why);
}

void annotator_deinit(struct annotator *annotator)
{
    analyser_deinit(&annotator->analyser);
    why_report_deinit(&annotator->why);
    annotator->why = (struct why_report){0};
}

static void find_debug_locations(void *context, struct slice slice)
{
    struct listing *listing = context;
    const struct function_analysis *analysis = &listing->analysis;
    for (size_t i = slice.first; i < slice.end; i++)
        listing->debug_locations[i] =
            debug_info_location(analysis->image, analysis->graph.instructions.items[i].address);
}

// Cold parts are listed after the main one, wherever they lie.
static bool is_listed_before(const struct flow_graph *graph, uint32_t a, uint32_t b)
{
    const struct flow_part *main = &graph->parts.items[graph->main_part];
    bool a_is_main = a - main->first_instruction < main->instruction_count;
    bool b_is_main = b - main->first_instruction < main->instruction_count;
    return a_is_main == b_is_main ? a < b : a_is_main;
}

static void count_arrivals(struct listing *listing)
{
    const struct flow_graph *graph = &listing->analysis.graph;
    struct arrivals *arrivals = allocate(graph->instructions.count, sizeof *arrivals);
    for (uint32_t from = 0; from < graph->instructions.count; from++) {
        uint32_t to = graph->steps[from].target;
        if (to != NO_ID && graph->instructions.items[from].flow != FLOW_CALL)
            ++*(is_listed_before(graph, from, to) ? &arrivals[to].from_above
                                                  : &arrivals[to].from_below);
    }
    vector_each(table, &graph->tables) {
        for (uint32_t entry = 0; entry < table->case_count; entry++) {
            struct arrivals *at = &arrivals[graph->cases.items[table->first_case + entry]];
            if (at->table_entries++ == 0)
                at->first_entry = entry;
        }
    }
    listing->arrivals = arrivals;
}

static uint32_t in_subject(const void *listing, uint32_t instruction)
{
    return listing_includes(listing, instruction) ? 0 : NO_ID;
}

static void add_up(struct listing *listing)
{
    struct function_analysis *analysis = &listing->analysis;
    struct instruction_sets subject = {.count = 1, .innermost = in_subject, .context = listing};
    if (listing->subject.inlined || listing->loop != NO_ID) {
        analysis_keep_only(analysis, subject);
        loop_reports_sum_costs(&listing->loops, analysis);
    }
    if (!listing->subject.inlined)
        loop_reports_count_recursion_once(&listing->loops, analysis);
    listing->totals = allocate(analysis->width, sizeof *listing->totals);
    analysis_sum(analysis, 0, analysis->graph.instructions.count, listing->totals);
    analysis_recount(analysis, subject, listing->totals);
}

bool listing_shows_column(const struct listing *listing, size_t column)
{
    const struct selection *selection = listing_selection(listing);
    if (column < MAXIMUM(selection->asked_count, 1) || column >= selection->series.count ||
        !selection->series.items[column].event->times_waits)
        return true;
    const struct series *waits = selection_wait_series(selection, OFF_CPU_EVENT);
    return waits && listing->totals[vector_index(&selection->series, waits)].samples;
}

size_t listing_count_columns(const struct listing *listing, size_t end)
{
    size_t count = 0;
    for (size_t column = 0; column < end; column++)
        count += listing_shows_column(listing, column);
    return count;
}

uint32_t listing_find_loop(const struct listing *listing, const char *number)
{
    SCOPED_BUFFER struct buffer own = {0};
    for (uint32_t loop = 0; loop < listing->loops.count; loop++, own.count = 0) {
        add_loop_number(&own, &listing->analysis.loops, loop);
        if (text_equals(buffer_string(&own), number))
            return loop;
    }
    return NO_ID;
}

static void read_code(void *listings, size_t task, unsigned worker)
{
    struct listing *listing = (struct listing *)listings + task;
    struct function_analysis *analysis = &listing->analysis;
    function_analysis_init(analysis, &listing->annotator->analyser, worker,
                           listing->subject.function);
    loop_reports_init(&listing->loops, analysis);
    listing->loop =
        listing->subject.loop ? listing_find_loop(listing, listing->subject.loop) : NO_ID;
    if (image_has_code(analysis->image, analysis->graph.instructions.items[0].address))
        listing->decoder_error =
            decoder_create(image_architecture(analysis->image), listing->annotator->settings.syntax,
                           &listing->decoder);
    size_t count = analysis->graph.instructions.count;
    listing->debug_locations = reallocate(NULL, count, sizeof *listing->debug_locations);
    listing->is_opened = allocate(count, sizeof *listing->is_opened);
    listing->row_of = allocate(count, sizeof *listing->row_of);
    count_arrivals(listing);
    listing_find_spots(listing);
    if (count <= LOOKUPS_PER_SLICE)
        find_debug_locations(listing, (struct slice){0, count});

    // The heading needs this, which may lie further on than anything else that is read ahead.
    struct debug_location own =
        debug_info_location(analysis->image, analysis_symbol(analysis)->start);
    if (own.scope)
        debug_scope_declaration(location_seen_from(own, 0).scope);
}

void listings_init(struct listing *listings, struct annotator *annotator,
                   const struct listing_subject *subjects, size_t count)
{
    SCOPED_VECTOR id_list functions = {0};
    for (size_t i = 0; i < count; i++) {
        listings[i] = (struct listing){annotator, subjects[i]};
        vector_push(&functions, subjects[i].function);
    }
    const struct profile *profile = annotator->analyser.selection->profile;
    run_with_debug_info(profile, &functions, DEBUG_VARIABLES, read_code, listings);
    for (struct listing *listing = listings; listing < listings + count; listing++) {
        size_t length = listing->analysis.graph.instructions.count;
        if (length > LOOKUPS_PER_SLICE)
            workers_run_slices((struct slicing){.jobs = profile->jobs,
                                                .count = length,
                                                .slice_size = LOOKUPS_PER_SLICE},
                               find_debug_locations, listing);
        add_up(listing);
    }
}

void listing_init(struct listing *listing, struct annotator *annotator,
                  struct listing_subject subject)
{
    listings_init(listing, annotator, &subject, 1);
}

void listing_deinit(struct listing *listing)
{
    function_analysis_deinit(&listing->analysis);
    if (listing->decoder)
        decoder_destroy(listing->decoder);
    error_destroy(listing->decoder_error);
    source_tree_destroy(listing->tree);
    free(listing->debug_locations);
    free(listing->arrivals);
    free(listing->is_opened);
    free(listing->totals);
    loop_reports_deinit(&listing->loops);
    free(listing->row_of);
    vector_deinit(&listing->spots);
    vector_deinit(&listing->rows);
    vector_deinit(&listing->row_costs);
    vector_deinit(&listing->arrows);
}

static const struct source_file *find_source(const struct listing *listing, const char *file)
{
    return source_files_find(listing->annotator->sources, listing->analysis.image, file);
}

static void find_sources(struct listing *listing)
{
    const struct listing_row *last = NULL;
    vector_each(row, &listing->rows) {
        if (row->kind != ROW_SOURCE || !row->file)
            continue;
        row->source =
            last && last->file == row->file ? last->source : find_source(listing, row->file);
        last = row;
    }
}

void listing_arrange(struct listing *listing, enum listing_view view)
{
    const char *file = listing_position(listing).file;
    if (view == VIEW_AUTOMATIC && image_origin(listing->analysis.image)->has_only_lines)
        view = VIEW_SOURCE;
    else if (view == VIEW_AUTOMATIC)
        view = file && find_source(listing, file)->path ? VIEW_MIXED : VIEW_ASSEMBLY;
    listing->view = view == VIEW_SOURCE && !file ? VIEW_ASSEMBLY : view;
    listing->rows.count = listing->row_costs.count = listing->arrows.count = 0;
    listing->lane_count = 0;
    if (listing->view == VIEW_SOURCE) {
        arrange_source(listing);
    } else {
        arrange_code(listing);
        connect_branches(listing);
    }
    find_sources(listing);
}

bool listing_toggle(struct listing *listing, uint32_t row)
{
    const struct listing_row *chosen = &listing->rows.items[row];
    if (listing->view == VIEW_SOURCE) {
        if (!source_tree_toggle(listing->tree, chosen))
            return false;
    } else if (chosen->kind == ROW_FOLD) {
        memset(listing->is_opened + chosen->instruction, true, chosen->count);
    } else {
        return false;
    }
    listing_arrange(listing, listing->view);
    return true;
}

void listing_add_notes(const struct listing *listing, struct code_notes *notes)
{
    const struct image *image = listing->analysis.image;
    uint64_t samples = listing->totals->samples;
    if (listing->decoder_error)
        code_notes_add(
            notes, image,
            (struct image_problem){NOTE_NO_DISASSEMBLER, listing->decoder_error->message}, samples);
    else if (listing->analysis.is_sparse)
        code_notes_add(notes, image, listing->analysis.problem, samples);
    struct code_doubt doubt =
        selection_code_doubt(listing_selection(listing), listing->subject.function);
    code_notes_add(notes, image, doubt.problem, doubt.samples);
    const char *why_no_lines = listing->analysis.quirks.why_no_lines;
    if (why_no_lines)
        code_notes_add(notes, image, (struct image_problem){NOTE_NO_DEBUG_INFO, why_no_lines},
                       samples);
    else if (listing->decoder)
        code_notes_add_lines(notes, listing->analysis.image, samples);

    // Of the files that are missing, only the function's own is worth a note.
    const char *own = listing_position(listing).file;
    const struct source_file *own_source = own ? find_source(listing, own) : NULL;
    SCOPED_MAP MAP(struct { const struct source_file *key; }) sources = {0};
    map_intern(&sources, own_source);
    vector_each(row, &listing->rows) {
        if (row->source && row->source->path)
            map_intern(&sources, row->source);
    }
    vector_each(source, &sources)
        code_notes_add_source(notes, listing->analysis.image, source->key, samples);
    code_notes_add_shown(notes, samples);
}

const char *listing_name(const struct listing *listing)
{
    const struct profile *profile = listing_selection(listing)->profile;
    const char *raw_name = listing->subject.inlined ? listing->subject.inlined
                                                    : analysis_symbol(&listing->analysis)->raw_name;
    return raw_name ? readable_name_in(listing->analysis.image, raw_name, profile->strings)
                    : profile_function_label(profile, listing->subject.function);
}

struct bytes listing_source_text(const struct listing_row *row)
{
    return row->source ? source_file_line(row->source, row->line) : (struct bytes){0};
}
