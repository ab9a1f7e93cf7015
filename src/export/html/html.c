#include "export/html/html.h"

#include "base/text.h"
#include "export/html/document.h"
#include "view/info.h"
#include "view/listing/subjects.h"
#include "view/loops.h"
#include "view/note_digest.h"
#include "view/report.h"
#include "view/waiting.h"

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

static struct row_limits limits_of(const struct html_request *request, double least_share,
                                   size_t most_rows)
{
    return (struct row_limits){request->least_share ? *request->least_share : least_share,
                               most_rows};
}

// In the order in which they get the page's room: the very hottest, those with hot loops, the rest.
static void choose_listed(const struct selection *selection, const struct html_request *request,
                          const struct table *loops, id_list *functions)
{
    SCOPED_VECTOR subject_list hottest = {0};
    hottest_subjects(selection, limits_of(request, least_share_of_code, MOST_LISTINGS), &hottest);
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

static void add_notes(struct json *json, const struct notes *notes)
{
    json_open(json, '[');
    vector_each(note, notes) {
        json_open(json, '{');
        json_display_string(json_key(json, "code"), note->code);
        json_display_string(json_key(json, "message"), note->message);
        json_count(json_key(json, "samples"), note->samples);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void add_recording(struct json *json, struct page *page, const struct open_profile *open,
                          const struct html_request *request)
{
    const struct selection *selection = &open->selection;
    const struct input *input = open->recording.inputs.items[0];
    json_display_string(json_key(json, "title"), path_base_name(input_name(input)));
    json_display_string(json_key(json, "command"),
                        view_command(page, input, request->shows_arguments));
    struct time_account account = account_for_time(open);
    const char *times = time_summary(page, &account);
    json_display_string(json_key(json, "summary"),
                        arena_format(&page->arena, "%s%s%s%s", times ? times : "",
                                     account.waiting_share > 0 ? ", mostly waiting" : "",
                                     times ? "; " : "",
                                     series_summary(page, &selection->series.items[0])));
    view_inputs(page, &open->recording, request->shows_arguments);
    html_add_table(json_key(json, "inputs"), *vector_last(&page->tables), selection->profile);
    view_events(page, selection, false);
    html_add_table(json_key(json, "events"), *vector_last(&page->tables), selection->profile);
    view_objects(page, selection, limits_of(request, 0, MOST_OBJECTS));
    html_add_table(json_key(json, "objects"), *vector_last(&page->tables), selection->profile);
}

static void add_data(struct json *json, const struct open_profile *open,
                     const struct html_request *request, struct notes *notes)
{
    const struct selection *selection = &open->selection;
    SCOPED_PAGE struct page page = {0};
    notes_add_all(&page.notes, notes);

    json_open(json, '{');
    add_recording(json, &page, open, request);
    html_add_table(json_key(json, "functions"),
                   view_functions(&page, selection, limits_of(request, 0, MOST_FUNCTIONS)),
                   selection->profile);
    const struct table *loops = view_loops(
        &page, selection,
        &(struct loops_request){.limits = limits_of(request, least_share_of_code, MOST_LOOPS)});
    html_add_table(json_key(json, "loops"), loops, selection->profile);
    html_add_flames(json_key(json, "flames"), selection,
                    limits_of(request, least_share_of_calls, 0).least_share);
    SCOPED_VECTOR id_list listed = {0};
    choose_listed(selection, request, loops, &listed);
    html_add_listings(json, selection, request, &listed, &page.notes);
    add_notes(json_key(json, "notes"), &page.notes);
    SCOPED_NOTES struct notes digest =
        digest_notes(&page.notes, selection_total(selection).samples);
    add_notes(json_key(json, "chiefNotes"), &digest);
    json_close(json, '}');

    notes_deinit(notes);
    *notes = page.notes;
    page.notes = (struct notes){0};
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

void export_html(struct output *output, const struct open_profile *open,
                 const struct html_request *request, struct notes *notes)
{
    // Lines keep the characters that the locale can show, and the page is UTF-8 whatever that is.
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), users = uselocale(unicode);
    SCOPED_BUFFER struct buffer data = {0};
    add_data(&(struct json){&data}, open, request, notes);
    uselocale(users);
    if (unicode)
        freelocale(unicode);

    struct buffer *html = &output->buffer;
    buffer_add_format(html, "%s<style>\n%.*s</style>\n", head, (int)sizeof style, style);
    buffer_add_string(html, "<body>\n<noscript>This profile is drawn by a script. It needs no "
                            "network.</noscript>\n<script type=\"application/json\" id=\"data\">");
    add_embedded(html, &data);
    buffer_add_format(html, "</script>\n<script>\n%.*s</script>\n", (int)sizeof script, script);
}
