// One web page that holds all that it needs.
#include "base/text.h"
#include "export/html/document.h"
#include "view/info.h"
#include "view/listing/subjects.h"
#include "view/loops.h"
#include "view/note_digest.h"
#include "view/report.h"

#include <locale.h>

// The build turns the files in page/ into lists of bytes.
static const unsigned char style[] = {
#include <page_style.inc>
};
static const unsigned char script[] = {
#include <page_script.inc>
};

// The policy forbids every request, and every way for the script to turn text into markup.
static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
    "form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta name=\"generator\" content=\"hotloop " HOTLOOP_VERSION "\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n<title>hotloop</title>\n";

enum {
    MOST_FUNCTIONS = 500,
    MOST_LOOPS = 300,
    MOST_OBJECTS = 50,
    MOST_LISTINGS = 300,
    LISTINGS_BEFORE_LOOPS = 20
};

static const double least_share_of_code = 0.001, least_share_of_calls = 0.00005;

static struct row_limits limits_of(const struct export_source *source, double least_share,
                                   size_t most_rows)
{
    return (struct row_limits){source->least_share ? *source->least_share : least_share, most_rows};
}

// In the order in which they get the page's room: the very hottest, those with hot loops, the rest.
static void choose_listed(const struct export_source *source, const struct table *loops,
                          id_list *functions)
{
    SCOPED_VECTOR subject_list hottest = {0};
    hottest_subjects(source->selection, limits_of(source, least_share_of_code, MOST_LISTINGS),
                     &hottest);
    SCOPED_MAP MAP(struct { uint32_t key; }) chosen = {0};
    for (size_t i = 0; i < MINIMUM(hottest.count, LISTINGS_BEFORE_LOOPS); i++)
        map_intern(&chosen, hottest.items[i].function);
    vector_each(row, &loops->rows)
        map_intern(&chosen, row->function);
    vector_each(subject, &hottest)
        map_intern(&chosen, subject->function);
    vector_each(function, &chosen)
        vector_push(functions, function->key);
}

static void add_notes(struct buffer *data, const struct notes *notes)
{
    buffer_add_char(data, '[');
    vector_each(note, notes) {
        buffer_add_char(data, '{');
        data_add_text(data_key(data, "code"), note->code);
        data_add_text(data_key(data, "message"), note->message);
        data_add_number(data_key(data, "samples"), note->samples);
        data_close(data, '}');
    }
    data_close(data, ']');
}

static void add_recording(struct buffer *data, struct page *page,
                          const struct export_source *source)
{
    const struct selection *selection = source->selection;
    const struct input *input = source->open->recording.inputs.items[0];
    data_add_text(data_key(data, "title"), path_base_name(input_name(input)));
    data_add_text(data_key(data, "command"), view_command(page, input, source->shows_arguments));
    data_add_text(data_key(data, "summary"), series_summary(page, &selection->series.items[0]));
    view_inputs(page, &source->open->recording, source->shows_arguments);
    data_add_table(data_key(data, "inputs"), *vector_last(&page->tables), selection->profile);
    view_events(page, selection, false);
    data_add_table(data_key(data, "events"), *vector_last(&page->tables), selection->profile);
    view_objects(page, selection, limits_of(source, 0, MOST_OBJECTS));
    data_add_table(data_key(data, "objects"), *vector_last(&page->tables), selection->profile);
}

static struct error *add_data(struct buffer *data, const struct export_source *source)
{
    const struct selection *selection = source->selection;
    SCOPED(report_request_deinit) struct report_request report = {0};
    TRY(report_request_init(&report, &(string_list){0}));
    report.limits = limits_of(source, 0, MOST_FUNCTIONS);
    SCOPED_PAGE struct page page = {0};
    notes_add_all(&page.notes, source->notes);

    buffer_add_char(data, '{');
    add_recording(data, &page, source);
    data_add_table(data_key(data, "functions"), view_report(&page, selection, &report),
                   selection->profile);
    const struct table *loops = view_loops(
        &page, selection,
        &(struct loops_request){.limits = limits_of(source, least_share_of_code, MOST_LOOPS)});
    data_add_table(data_key(data, "loops"), loops, selection->profile);
    data_add_flames(data_key(data, "flames"), selection,
                    limits_of(source, least_share_of_calls, 0).least_share);
    SCOPED_VECTOR id_list listed = {0};
    choose_listed(source, loops, &listed);
    data_add_listings(data, source, &listed, &page.notes);
    add_notes(data_key(data, "notes"), &page.notes);
    SCOPED_NOTES struct notes digest =
        digest_notes(&page.notes, selection_total(selection).samples);
    add_notes(data_key(data, "chiefNotes"), &digest);
    data_close(data, '}');
    data->count--;

    notes_deinit(source->notes);
    *source->notes = page.notes;
    page.notes = (struct notes){0};
    return NULL;
}

// Within a script element only "</" and "<!" mean anything to HTML. JSON has them only in strings.
static void add_embedded(struct buffer *html, struct buffer *json)
{
    for (const char *at = buffer_string(json); *at; at++) {
        if (at[0] == '<' && (at[1] == '/' || at[1] == '!'))
            buffer_add_string(html, "\\u003c");
        else
            buffer_add_char(html, *at);
    }
}

static struct error *write_html(struct output *output, const struct export_source *source)
{
    // Lines keep the characters that the locale can show, and the page is UTF-8 whatever that is.
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), users = uselocale(unicode);
    SCOPED_BUFFER struct buffer data = {0};
    struct error *error = add_data(&data, source);
    uselocale(users);
    if (unicode)
        freelocale(unicode);
    TRY(error);

    struct buffer *html = &output->buffer;
    buffer_add_format(html, "%s<style>\n%.*s</style>\n", head, (int)sizeof style, style);
    buffer_add_string(html, "<body>\n<noscript>This profile is drawn by a script. It needs no "
                            "network.</noscript>\n<script type=\"application/json\" id=\"data\">");
    add_embedded(html, &data);
    buffer_add_format(html, "</script>\n<script>\n%.*s</script>\n", (int)sizeof script, script);
    return NULL;
}

const struct export_format html_format = {"html", BY_STACK_IF_ANY | BY_BRANCH | BY_MEMORY_LEVEL,
                                          false, write_html};
