#include "view/listing/aligned_sides.h"

#include "query/positions.h"
#include "view/listing/spelling.h"
#include "view/loop_wording.h"

static double shown_period(const struct side_reader *reader, const struct listing *listing,
                           const struct cost *costs)
{
    return (double)costs[reader->shows_totals ? listing->analysis.ranking_column : 0].period;
}

static struct side_row spell_instruction(const struct side_reader *reader,
                                         const struct listing *listing, uint32_t row)
{
    struct page *page = reader->page;
    SCOPED(spelling_deinit) struct spelling spelling = {0};
    SCOPED_BUFFER struct buffer label = {0};
    spell_row(listing, row, &spelling);
    add_label(&label, listing, row);
    buffer_add(&label, ":", label.count > 0);

    const struct instruction_text *text = &spelling.text;
    int head = spelling.address.count ? text->address_start : text->length;
    int tail = spelling.address.count ? head + text->address_length : text->length;
    const char *address = buffer_string(&spelling.address);
    uint64_t wording =
        hash_step(hash_bytes(text->text, head), hash_bytes(text->text + tail, text->length - tail));
    uint32_t instruction = listing->rows.items[row].instruction;
    return (struct side_row){
        .label = arena_string(&page->arena, buffer_string(&label)),
        .text = arena_format(&page->arena, "%.*s%s%.*s", head, text->text, address,
                             text->length - tail, text->text + tail),
        .kind = hash_bytes(text->text, text->mnemonic_length),
        .wording = spelling.address_is_label
                       ? wording
                       : hash_step(wording, hash_bytes(address, strlen(address))),
        .address = listing->analysis.graph.instructions.items[instruction].address,
        .position = listing_line_of(listing, instruction),
        .period = shown_period(reader, listing, listing_row_costs(listing, row)),
    };
}

static struct side_row spell_title(const struct side_reader *reader, const struct listing *listing,
                                   uint32_t id)
{
    const struct loop_report *report = &listing->loops.items[id];
    SCOPED_BUFFER struct buffer number = {0}, traits = {0};
    add_loop_number(&number, &listing->analysis.loops, id);
    add_loop_traits(&traits, report);
    return (struct side_row){
        .label = NULL,
        .text = arena_format(&reader->page->arena, "loop %s   %s", buffer_string(&number),
                             buffer_string(&traits)),
        .kind = 0,
        .wording = hash_bytes(traits.items, traits.count),
        .address = NO_ADDRESS,
        .position = users_position(report->loop->location),
        .period = shown_period(reader, listing, report->costs),
    };
}

// For each loop, what its rows have as `loop`. Free it.
static uint64_t *hash_statements(struct loop_matcher *matcher, uint32_t build, uint32_t function,
                                 const struct loop_forest *forest)
{
    uint64_t *hashes = allocate(forest->loops.count, sizeof *hashes);
    for (size_t id = 0; id < forest->loops.count; id++) {
        struct matched_loop matched;
        match_loop(matcher, build, function, forest, &forest->loops.items[id], &matched);
        if (matched.line.file)
            hashes[id] = hash_step(hash_bytes(matched.line.file, strlen(matched.line.file)),
                                   (uint64_t)matched.line.line << 1 | matched.line.is_added);
    }
    return hashes;
}

static void read_rows(struct side_reader *reader, const struct diff_subject *subject,
                      struct listing *listing, struct side *side)
{
    listing_arrange(listing, VIEW_ASSEMBLY);
    side->period = shown_period(reader, listing, listing->totals);
    const struct function_analysis *analysis = &listing->analysis;
    SCOPED_FREE uint64_t *statements =
        hash_statements(&reader->loops, subject->build, subject->code.function, &analysis->loops);
    vector_each(row, &listing->rows) {
        // A program would count a loop's cost twice.
        bool is_title = row->kind == ROW_LOOP && reader->how.for_readers;
        if (!is_title && row->kind != ROW_INSTRUCTION)
            continue;
        uint32_t loop =
            is_title ? row->loop
                     : loop_of_instruction(&analysis->loops, &analysis->graph, row->instruction);
        struct side_row spelt =
            is_title ? spell_title(reader, listing, loop)
                     : spell_instruction(reader, listing, vector_index(&listing->rows, row));
        spelt.loop = loop == NO_ID ? 0 : statements[loop];
        vector_push(&side->rows, spelt);
    }
}

// Adds the costs of `more` to the rows from `first` on, if those are the same code.
static bool add_same_code(struct side *side, size_t first, const struct side *more)
{
    if (!side->rows.items || more->rows.count > side->rows.count - first)
        return false;
    for (size_t i = 0; i < more->rows.count; i++) {
        if (side->rows.items[first + i].wording != more->rows.items[i].wording)
            return false;
    }
    for (size_t i = 0; i < more->rows.count; i++)
        side->rows.items[first + i].period += more->rows.items[i].period;
    side->period += more->period;
    return true;
}

static void append_rows(struct side *side, const struct side *more)
{
    vector_each(row, &more->rows)
        vector_push(&side->rows, *row);
    side->period += more->period;
}

// A cold part has the listing of its function, and each run brings a kernel of its own.
static void read_build(struct side_reader *reader, const struct diff_subject *first,
                       const struct diff_subject *end, struct side *side)
{
    SCOPED_MAP MAP(struct {
        struct listed_code {
            code_address start;
            const char *inlined;
        } key;
        uint32_t image_after, first_row;
    }) listed = {0};
    for (const struct diff_subject *subject = first; subject < end; subject++) {
        SCOPED(listing_deinit) struct listing listing;
        listing_init(&listing, &reader->annotators[subject->build], subject->code);
        struct listed_code key = {analysis_symbol(&listing.analysis)->start, subject->code.inlined};
        __auto_type earlier = map_entry(&listed, key);
        if (earlier->image_after == listing.analysis.image_id + 1)
            continue;
        struct side more = {0};
        read_rows(reader, subject, &listing, &more);
        if (!earlier->image_after || !add_same_code(side, earlier->first_row, &more)) {
            earlier->first_row = side->rows.count;
            append_rows(side, &more);
        }
        earlier->image_after = listing.analysis.image_id + 1;
        vector_deinit(&more.rows);
    }
}

// Leaves means over the runs. One in which the function was not sampled counts as zero. Gives the
// first subject that is not of these builds.
static const struct diff_subject *read_side(struct side_reader *reader, uint32_t first_build,
                                            uint32_t end_build, const struct diff_subject *next,
                                            const struct diff_subject *end, struct side *side)
{
    for (uint32_t build = first_build; build < end_build; build++) {
        const struct diff_subject *first = next;
        while (next < end && next->build == build)
            next++;
        struct side more = {0};
        read_build(reader, first, next, &more);
        bool counts = !side->rows.count || !more.rows.count;
        if (counts)
            append_rows(side, &more);
        else
            counts = more.rows.count == side->rows.count && add_same_code(side, 0, &more);
        side->run_count += counts ? reader->counterparts->builds.items[build].run_count : 0;
        vector_deinit(&more.rows);
    }
    side->period /= (double)side->run_count;
    vector_each(row, &side->rows) {
        row->period /= (double)side->run_count;
        side->has_statements |= row->loop != 0;
    }
    return next;
}

void read_sides(struct side_reader *reader, const struct diff_subject *first,
                const struct diff_subject *end, struct side *old, struct side *new)
{
    const struct counterparts *counterparts = reader->counterparts;
    first = read_side(reader, 0, counterparts->old_count, first, end, old);
    read_side(reader, counterparts->old_count, counterparts->builds.count, first, end, new);
}

// The builds are listed one after another, but their debug information can be inflated side by
// side.
static void read_ahead(void *context, size_t task, unsigned worker)
{
    (void)worker;
    const struct build *build = &((const struct counterparts *)context)->builds.items[task];
    const struct profile *profile = build->selection->profile;
    vector_each(location, &profile->locations) {
        if (build->chosen[vector_index(&profile->locations, location)] != NO_ID) {
            debug_info_location(profile_image(profile, location->image), location->address);
            return;
        }
    }
}

void side_reader_init(struct side_reader *reader, struct page *page,
                      struct counterparts *counterparts, struct aligning how)
{
    const struct build *builds = counterparts->builds.items;
    size_t count = counterparts->builds.count;
    workers_run(builds->selection->profile->jobs, count, read_ahead, counterparts);
    *reader = (struct side_reader){
        .page = page,
        .counterparts = counterparts,
        .how = how,
        .annotators = allocate(count, sizeof *reader->annotators),
        .loops = {&reader->lines},
        // No instruction waits but a system call, so waits are shown at the calls that led to them.
        .shows_totals = how.with_callees || builds->selection->series.items->event->times_waits};
    how.settings.shows_cold = true;
    how.settings.arrows = ARROWS_NONE;
    for (size_t build = 0; build < count; build++)
        annotator_init(&reader->annotators[build], builds[build].selection, how.settings);
    line_matcher_init(&reader->lines, counterparts);
}

void side_reader_deinit(struct side_reader *reader)
{
    loop_matcher_deinit(&reader->loops);
    line_matcher_deinit(&reader->lines);
    for (size_t build = 0; build < reader->counterparts->builds.count; build++)
        annotator_deinit(&reader->annotators[build]);
    free(reader->annotators);
}
