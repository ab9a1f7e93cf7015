#include "tui/row_actions.h"

#include "query/activity.h"
#include "tui/listing_screen.h"
#include "tui/state.h"
#include "tui/tables.h"

enum {
    THREAD_DIMENSIONS = BY_THREAD_NAME | BY_PROCESS | BY_THREAD | BY_CPU
};

static const struct profile *profile_of(const struct chosen_row *row)
{
    return &row->browser->open->profile;
}

// Gives NO_ID, and says so, for a row that is about no code.
static uint32_t function_of(const struct chosen_row *row)
{
    struct row_subject subject = row->subject;
    if (subject.function == NO_ID && subject.location != NO_ID && row->meaning != ROWS_ARE_THREADS)
        return profile_of(row)->locations.items[subject.location].function;
    if (subject.function == NO_ID)
        browser_say(row->browser, "There is no code under the cursor");
    return subject.function;
}

static void open_compilations(struct browser *browser, uint32_t function)
{
    SCOPED_VECTOR subject_list subjects = {0};
    compilation_subjects(&browser->open->selection, function, &subjects);
    browser_push_listings(browser, &subjects, "compilations");
}

static void open_function(const struct chosen_row *row, enum action action)
{
    struct browser *browser = row->browser;
    struct listing_subject subject = {
        .function = function_of(row),
        .inlined = row->meaning == ROWS_ARE_WITHIN_FUNCTIONS ? NULL : row->subject.inlined,
        .loop = row->loop};
    if (subject.function == NO_ID)
        return;
    bool has_place = row->meaning == ROWS_ARE_WITHIN_FUNCTIONS && row->subject.location != NO_ID;
    if (row->meaning == ROWS_ARE_OBJECTS)
        browser_say(browser, "This row is an object; Enter shows its functions");
    else if (action == ACTION_CALLS)
        browser_push(browser,
                     table_screen_of(browser, TAB_CALLS, &(subject_list){&subject, 1}, true));
    else if (!has_place && !subject.inlined && !subject.loop)
        open_compilations(browser, subject.function);
    else
        browser_push(browser,
                     listing_screen_create(
                         browser, subject,
                         has_place && !subject.loop
                             ? profile_of(row)->locations.items[row->subject.location].address
                             : NO_ADDRESS));
}

static bool zoom_into_object(const struct chosen_row *row, struct zoom *zoom)
{
    uint32_t function = function_of(row);
    if (function != NO_ID)
        zoom->object =
            profile_image_path(profile_of(row), profile_of(row)->functions.items[function].image);
    return function != NO_ID;
}

// The row's function is known by another id after the count by thread.
static uint32_t busiest_thread(const struct chosen_row *row)
{
    struct open_profile *open = row->browser->open;
    uint32_t function = function_of(row);
    if (function == NO_ID)
        return NO_ID;
    struct kept_function kept = open_profile_keep_function(open, function);
    if (!browser_require(row->browser, BY_THREAD | BY_THREAD_NAME))
        return NO_ID;
    uint32_t context =
        selection_busiest_context(&open->selection, open_profile_find_function(open, kept));
    if (context == NO_ID)
        browser_say(row->browser, "This has no samples of its own; 4 lists the threads");
    return context;
}

static bool zoom_into_thread(const struct chosen_row *row, struct zoom *zoom)
{
    unsigned by = row->dimensions & THREAD_DIMENSIONS;
    if (!by && row->meaning == ROWS_ARE_OBJECTS) {
        browser_say(row->browser, "This row is an object; 4 lists the threads");
        return false;
    }
    uint32_t id = by ? row->subject.context : busiest_thread(row);
    if (id == NO_ID)
        return false;
    by = by ? by : BY_THREAD | BY_THREAD_NAME;
    struct context context = profile_of(row)->contexts.items[id];
    if (by & BY_THREAD_NAME)
        zoom->thread.thread_name =
            open_profile_keep_string(row->browser->open, context.thread_name);
    if (by & BY_THREAD)
        zoom->thread.tid = context.tid;
    else if (by & BY_PROCESS)
        zoom->thread.pid = context.pid;
    if (by & BY_CPU)
        zoom->thread.cpu = context.cpu;
    return true;
}

static bool zoom_into_interval(const struct chosen_row *row, struct zoom *zoom)
{
    const struct profile *profile = profile_of(row);
    if (row->subject.context == NO_ID) {
        browser_say(row->browser, "There are no samples under the cursor");
        return false;
    }
    zoom->has_time = true;
    zoom->time =
        interval_span(&profile->intervals, profile->contexts.items[row->subject.context].interval);
    zoom->time.last -= zoom->time.last < profile->intervals.span.last;
    return !(row->dimensions & THREAD_DIMENSIONS) || zoom_into_thread(row, zoom);
}

void act_on_row(const struct chosen_row *row, enum action action)
{
    struct browser *browser = row->browser;
    struct zoom zoom = browser->open->zoom;
    bool opens = action == ACTION_OPEN, has_zoom = true;
    if (action == ACTION_ZOOM_OBJECT && zoom.object)
        zoom.object = NULL;
    else if (action == ACTION_ZOOM_THREAD && zoom_has_thread(&zoom))
        zoom.thread = ANY_THREAD;
    else if (action == ACTION_ZOOM_OBJECT || (opens && row->meaning == ROWS_ARE_OBJECTS))
        has_zoom = zoom_into_object(row, &zoom);
    else if (opens && row->meaning == ROWS_ARE_THREADS && (row->dimensions & BY_INTERVAL))
        has_zoom = zoom_into_interval(row, &zoom);
    else if (action == ACTION_ZOOM_THREAD || (opens && row->meaning == ROWS_ARE_THREADS))
        has_zoom = zoom_into_thread(row, &zoom);
    else {
        open_function(row, action);
        return;
    }
    if (has_zoom && browser_zoom(browser, zoom) && opens)
        browser_show_tab(browser, TAB_FUNCTIONS);
}
