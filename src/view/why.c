#include "view/why.h"

#include "base/lines.h"
#include "base/text.h"
#include "code/image/generated.h"
#include "view/code_notes.h"
#include "view/parts.h"
#include "view/why_wording.h"

enum {
    LONGEST_SOURCE = 400 // bytes of a line; a minified script may have megabytes in one
};

struct explaining {
    struct why_view *view;
    struct page *page;
    const struct profile *profile;
    struct source_files *sources;
    struct code_notes notes;
    const char *last_remedy;
};

static const struct function *function_of(const struct explaining *self, const struct spot *spot)
{
    return &self->profile->functions.items[spot->function];
}

static void position_columns(struct table *table, struct source_position position)
{
    path_column(table, "file", NULL, position.file);
    number_column(table, "line", NULL, number_unless_zero(position.line));
}

static void access_columns(struct table *table, const struct spot_access *access)
{
    address_column(table, "address", NULL, access->address);
    position_columns(table, access->position);
    text_column(table, "name", NULL, access->name);
    flag_column(table, "store", NULL, access->is_store);
    text_column(table, "pattern", NULL, access_pattern_name(access->pattern));
    number_column(table, "stride", NULL, access->has_stride ? access->stride : NO_NUMBER);
    number_column(table, "span", NULL, count_unless_zero(access->span));
    count_column(table, "samples", NULL, access->samples);
}

static struct table *table_of_accesses(const struct spot *spot)
{
    struct table *table = table_create("accesses", NULL);
    access_columns(table, &(struct spot_access){0});
    vector_each(access, &spot->accesses) {
        table_begin_row(table, NO_SUBJECT);
        access_columns(table, access);
    }
    return table;
}

static void finding_columns(struct table *table, const struct finding *finding)
{
    text_column(table, "code", NULL, finding->code);
    count_column(table, "samples", NULL, finding->samples);
    address_column(table, "address", NULL, finding->address);
    position_columns(table, finding->position);
    text_column(table, "message", NULL, finding->message);
    text_column(table, "remedy", NULL, finding->remedy);
    text_column(table, "remark", NULL, finding->remark);
}

static struct table *table_of_findings(const struct spot *spot)
{
    struct table *table = table_create("findings", NULL);
    finding_columns(table, &(struct finding){0});
    vector_each(finding, &spot->findings) {
        table_begin_row(table, NO_SUBJECT);
        finding_columns(table, finding);
    }
    return table;
}

static void spot_columns(const struct explaining *self, struct table *table,
                         const struct spot *spot)
{
    const struct profile *profile = self->profile;
    share_column(table, "percent", NULL, cost_share(spot->cost, self->view->report.total));
    count_column(table, "samples", NULL, spot->cost.samples);
    count_column(table, "period", NULL, spot->cost.period);
    symbol_column(table, "symbol", NULL, profile_function_name(profile, spot->function));
    text_column(table, "raw_symbol", NULL, function_of(self, spot)->symbol.raw_name);
    path_column(table, "dso", NULL, profile_image_path(profile, function_of(self, spot)->image));
    position_columns(table, spot->position);
    flag_column(table, "loop", NULL, spot->is_loop);
    address_column(table, "header", NULL, spot->header);
    real_column(table, "trips", NULL, spot->trips);
    real_column(table, "ns_per_iteration", NULL, spot->ns_per_iteration);
    number_column(table, "unrolling", NULL, number_unless_zero(spot->unrolling));
    number_column(table, "lanes", NULL, number_unless_zero(spot->lanes));
    nested_column(table, "findings", NULL, table_of_findings(spot));
    nested_column(table, "accesses", NULL, table_of_accesses(spot));
}

// It continues the last paragraph's subject.
static void add_paragraph(struct explaining *self, enum paragraph_kind kind, const char *lead,
                          const char *text)
{
    struct why_paragraph paragraph = *vector_last(&self->view->paragraphs);
    paragraph.kind = kind;
    paragraph.lead = lead;
    paragraph.text = text;
    paragraph.is_repeated = kind == PARAGRAPH_REMEDY && !text_compare(text, self->last_remedy);
    if (text)
        vector_push(&self->view->paragraphs, paragraph);
}

// Adds nothing if the line's text is not at hand.
static void add_source(struct explaining *self, struct why_paragraph paragraph)
{
    if (!paragraph.position.file || !paragraph.position.line)
        return;
    struct image *image = profile_image(self->profile, function_of(self, paragraph.spot)->image);
    const struct source_file *file =
        source_files_find(self->sources, image, paragraph.position.file);
    code_notes_add_source(&self->notes, image, file, paragraph.spot->cost.samples);
    struct bytes line = source_file_line(file, paragraph.position.line);
    while (line.size && byte_is_blank(line.data[0]))
        line = bytes_from(line, 1);
    if (!line.size)
        return;
    paragraph.kind = PARAGRAPH_SOURCE;
    paragraph.lead = "";
    paragraph.text = arena_copy(&self->page->arena, line.data, MINIMUM(line.size, LONGEST_SOURCE));
    paragraph.is_doubted = source_file_is_doubted(file);
    vector_push(&self->view->paragraphs, paragraph);
}

static void add_findings(struct explaining *self, struct why_paragraph paragraph)
{
    struct source_position shown = {0};
    vector_each(finding, &paragraph.spot->findings) {
        paragraph.address = finding->address;
        paragraph.position = finding->position;
        if (finding->position.file != shown.file || finding->position.line != shown.line)
            add_source(self, paragraph);
        shown = finding->position;
        paragraph.kind = PARAGRAPH_FINDING;
        paragraph.lead = finding->title;
        paragraph.text = finding->message;
        vector_push(&self->view->paragraphs, paragraph);
        add_paragraph(self, PARAGRAPH_REMARK, "The compiler says", finding->remark);
        add_paragraph(self, PARAGRAPH_REMEDY, "Try", finding->remedy);
        self->last_remedy = finding->remedy;
    }
}

static void explain_spot(struct explaining *self, const struct spot *spot)
{
    struct arena *arena = &self->page->arena;
    struct why_paragraph heading = {.kind = PARAGRAPH_SPOT,
                                    .spot = spot,
                                    .address = spot->header,
                                    .position = spot->position,
                                    .lead = profile_function_label(self->profile, spot->function),
                                    .text = spot_pace_text(arena, spot),
                                    .share = cost_share(spot->cost, self->view->report.total)};
    vector_push(&self->view->paragraphs, heading);
    if (spot->findings.count) {
        add_findings(self, heading);
    } else {
        add_source(self, heading);
        add_paragraph(self, PARAGRAPH_MEASURED, "No cause is certain",
                      spot_measurements_text(arena, spot));
    }
    struct image *image = profile_image(self->profile, function_of(self, spot)->image);
    code_notes_add(&self->notes, image, spot->problem, spot->cost.samples);
    code_notes_add_lines(&self->notes, image, spot->cost.samples);
}

// Waits are timed exactly. Where they are nearly all, it is no matter how rough the rest is.
static void drop_note_on_few_samples(struct notes *notes, struct cost running, struct cost total)
{
    const double negligible_share = 0.1;
    const struct note *few = notes_find(notes, NOTE_FEW_SAMPLES);
    if (!few || cost_share(running, total) >= negligible_share)
        return;
    free(few->message);
    vector_keep_if(note, notes, note != few);
}

static void add_notes(struct page *page, const struct open_profile *open,
                      const struct why_report *report)
{
    drop_note_on_few_samples(&page->notes, selection_total(&open->selection), report->total);
    if (report->lacks_operands)
        notes_add(&page->notes, NOTE_NO_OPERANDS, 0,
                  "only x86-64 code is analysed in full; for other code there are no trips, "
                  "strides or causes that need them");
    else if (!report->has_registers && report->spots.count)
        notes_add(&page->notes, NOTE_NO_REGISTERS, 0,
                  "there are no registers, which would show the pace of loops, strides, spans and "
                  "the causes that follow from these. Use `hotloop why -- COMMAND` or `hotloop "
                  "record --registers`; an archive keeps them only with --keep-private");
}

void why_view_init(struct why_view *view, struct page *page, const struct open_profile *open,
                   const struct why_request *request)
{
    *view = (struct why_view){0};
    why_report_init(&view->report, &open->selection, request);
    add_notes(page, open, &view->report);
    struct explaining self = {.view = view,
                              .page = page,
                              .profile = &open->profile,
                              .sources = source_files_create(&open->recording.paths),
                              .notes = code_notes_after(&page->notes)};
    struct table *table = page_add_table(page, "spots", NULL);
    spot_columns(&self, table, &(struct spot){0});
    vector_each(spot, &view->report.spots) {
        table_begin_row(table, NO_SUBJECT);
        spot_columns(&self, table, spot);
        explain_spot(&self, spot);
    }
    source_files_destroy(self.sources);
    if (!view->report.spots.count)
        view->footer =
            selection_total(&open->selection).samples
                ? "No spot is hot by itself. Lower --percent-limit, or see `hotloop calls`."
                : "No samples.";
}

void why_view_deinit(struct why_view *view)
{
    why_report_deinit(&view->report);
    vector_deinit(&view->paragraphs);
    *view = (struct why_view){0};
}
