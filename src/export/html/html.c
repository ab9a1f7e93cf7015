#include "export/html/html.h"

#include "base/text.h"
#include "export/html/document.h"
#include "query/code_kind.h"
#include "query/waits.h"
#include "view/filter_wording.h"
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
    MOST_LISTINGS = 300
};

static const double least_share_of_code = 0.001, least_share_of_hot_code = 0.005,
                    least_share_of_callers = 0.02;

static struct row_limits limits_of(const struct html_request *request, double least_share,
                                   size_t most_rows)
{
    return (struct row_limits){request->least_share ? *request->least_share : least_share,
                               most_rows};
}

typedef MAP(struct { uint32_t key; }) function_set;

static void choose_hottest(const struct selection *selection, struct row_limits limits,
                           function_set *chosen)
{
    SCOPED_VECTOR subject_list hottest = {0};
    hottest_subjects(selection, limits, &hottest);
    vector_each(subject, &hottest)
        map_intern(chosen, subject->function);
}

// The program's own functions under which much was spent, running or waiting.
static void choose_callers(const struct page_stacks *stacks, size_t measure, function_set *chosen)
{
    const struct selection *selection = stacks->selection;
    struct cost whole = selection->series.items[stacks->series[measure]].total;
    for (uint32_t id = 0; id < selection->profile->functions.count; id++) {
        if (cost_share(stacks->totals[measure].of_set[id].total, whole) >= least_share_of_callers &&
            routine_code_kind(stacks->routines, id) == CODE_OWN && chosen->count < MOST_LISTINGS)
            map_intern(chosen, id);
    }
}

// For each location, whether a thread waited under that call. Free it.
static bool *find_waiters(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    bool *is_waiter = allocate(profile->locations.count, sizeof *is_waiter);
    vector_each(tally, &profile->tallies) {
        uint32_t waiter = profile->events->items[tally->event].times_waits && profile->is_by_stack
                              ? location_of_waiter(selection, tally)
                              : NO_ID;
        if (waiter != NO_ID)
            is_waiter[waiter] = true;
    }
    return is_waiter;
}

// In the order in which they get the page's room.
static id_list choose_listed(const struct page_stacks *stacks, const struct html_request *request,
                             const struct why_report *why, const struct table *loops)
{
    SCOPED_MAP function_set chosen = {0};
    struct row_limits limits = limits_of(request, least_share_of_code, MOST_LISTINGS), hot = limits;
    hot.least_share = MAXIMUM(hot.least_share, least_share_of_hot_code);
    choose_hottest(stacks->selection, hot, &chosen);
    vector_each(spot, &why->spots)
        map_intern(&chosen, spot->function);
    for (size_t measure = 0; measure < stacks->measure_count; measure++)
        choose_callers(stacks, measure, &chosen);
    choose_hottest(stacks->selection, limits, &chosen);
    vector_each(row, &loops->rows)
        map_intern(&chosen, row->function);
    id_list functions = {0};
    vector_each(function, &chosen) {
        enum code_kind kind = routine_code_kind(stacks->routines, function->key);
        if (kind != CODE_WAITING && kind != CODE_OTHER)
            vector_push(&functions, function->key);
    }
    return functions;
}

void html_add_notes(struct json *json, const struct notes *notes)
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
    json_display_string(json_key(json, "filter"), filter_summary(page, open));
    view_inputs(page, &open->recording, request->shows_arguments);
    html_add_table(json_key(json, "inputs"), *vector_last(&page->tables), selection->profile);
    view_events(page, selection, false);
    html_add_table(json_key(json, "events"), *vector_last(&page->tables), selection->profile);
    view_objects(page, selection, limits_of(request, 0, MOST_OBJECTS));
    html_add_table(json_key(json, "objects"), *vector_last(&page->tables), selection->profile);
}

static void add_code(struct json *json, struct page *page, const struct open_profile *open,
                     const struct html_request *request)
{
    const struct selection *selection = &open->selection;
    const struct profile *profile = selection->profile;
    struct row_limits limits = limits_of(request, 0, MOST_FUNCTIONS);
    json_real(json_key(json, "leastShare"), limits.least_share);
    // The script makes this table from the stacks, but those are of one event.
    if (selection->asked_count > 1)
        html_add_table(json_key(json, "functions"), view_functions(page, selection, limits),
                       profile);

    size_t count = profile->locations.count;
    SCOPED_FREE uint32_t *rows = allocate_ids(2 * count + profile->tallies.count);
    struct location_marks marks = {
        .loop = rows, .waiting_spot = rows + count, .spot = rows + 2 * count};
    const struct table *loops = view_loops(
        page, selection,
        &(struct loops_request){.limits = limits_of(request, least_share_of_code, MOST_LOOPS),
                                .row_of_location = marks.loop});
    html_add_table(json_key(json, "loops"), loops, profile);
    SCOPED(source_filter_deinit) struct source_filter filter;
    source_filter_init(&filter, request);
    struct why_report why = html_add_spots(json, open, &filter, &marks, page);

    SCOPED(page_stacks_deinit) struct page_stacks stacks;
    page_stacks_init(&stacks, selection, &marks);
    SCOPED_FREE bool *is_linked = allocate(count, sizeof *is_linked);
    html_add_calls(json, open, &stacks, is_linked);
    SCOPED_VECTOR id_list listed = choose_listed(&stacks, request, &why, loops);
    SCOPED_FREE bool *is_waiter = find_waiters(selection);
    html_add_listings(json, selection,
                      &(struct listings_request){.settings = request->listing,
                                                 .why = why,
                                                 .filter = &filter,
                                                 .functions = listed,
                                                 .is_linked = is_linked,
                                                 .is_waiter = is_waiter},
                      &page->notes);
    source_filter_add_notes(&filter, &page->notes);
}

static void add_data(struct json *json, const struct open_profile *open,
                     const struct html_request *request, struct notes *notes)
{
    const struct selection *selection = &open->selection;
    SCOPED_PAGE struct page page = {0};
    notes_add_all(&page.notes, notes);

    json_open(json, '{');
    add_recording(json, &page, open, request);
    add_code(json, &page, open, request);
    html_add_notes(json_key(json, "notes"), &page.notes);
    SCOPED_NOTES struct notes digest = digest_notes(notes, selection_total(selection).samples);
    html_add_notes(json_key(json, "chiefNotes"), &digest);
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

void html_keep_traced_stacks(struct open_profile *open)
{
    bool has_traced_stacks = false;
    vector_each(event, open->profile.events)
        has_traced_stacks |= event->has_traced_stacks && !event->is_traced;
    struct recount recount = {open->zoom, open->dimensions & ~BY_SAMPLE};
    if (has_traced_stacks && open_profile_recount(open, &recount, NULL))
        open_profile_adopt(open, &recount);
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
