#include "view/listing/loop_subjects.h"

#include "base/text.h"
#include "query/positions.h"

// Listings without rows, which know each instruction's loop, line and cost.
struct survey {
    struct annotator annotator;
    VECTOR(struct listing) listings;
};

static void survey_init(struct survey *survey, const struct selection *selection,
                        const subject_list *subjects)
{
    *survey = (struct survey){0};
    annotator_init(&survey->annotator, selection, (struct listing_settings){0});
    vector_reserve(&survey->listings, subjects->count);
    survey->listings.count = subjects->count;
    listings_init(survey->listings.items, &survey->annotator, subjects->items, subjects->count);
}

static void survey_deinit(struct survey *survey)
{
    vector_each(listing, &survey->listings)
        listing_deinit(listing);
    vector_deinit(&survey->listings);
    annotator_deinit(&survey->annotator);
}

struct error *narrow_to_loop(const struct selection *selection, const char *number,
                             subject_list *subjects)
{
    if (!subjects->count)
        return NULL;
    vector_each(subject, subjects)
        *subject = (struct listing_subject){subject->function};
    const char *first = profile_function_label(selection->profile, subjects->items->function);
    SCOPED(survey_deinit) struct survey survey;
    survey_init(&survey, selection, subjects);
    subjects->count = 0;
    vector_each(listing, &survey.listings) {
        if (listing_find_loop(listing, number) != NO_ID)
            vector_push(subjects, (struct listing_subject){.function = listing->subject.function,
                                                           .loop = number});
    }
    return subjects->count
               ? NULL
               : error_create("%s has no loop %s; `hotloop annotate` and `hotloop loops` "
                              "show the numbers of a function's loops",
                              first, number);
}

struct wanted_line {
    const char *file;
    uint32_t line;
};

static bool ends_with_path(const char *path, const char *end)
{
    while (text_starts_with(end, "./"))
        end += strlen("./");
    return text_equals(path, end) ||
           (text_ends_with(path, end) && path[strlen(path) - strlen(end) - 1] == '/');
}

// A line of zero stands for any.
static bool is_at(struct source_position position, struct wanted_line wanted)
{
    return position.file && (!wanted.line || position.line == wanted.line) &&
           (ends_with_path(position.file, wanted.file) ||
            ends_with_path(wanted.file, position.file));
}

// Also where the line only makes a call that was inlined.
static bool comes_from(struct debug_location place, struct wanted_line wanted)
{
    while (!is_at(place.position, wanted) && inlining_depth(place) > 0)
        place = caller_location(place);
    return is_at(place.position, wanted);
}

static void list_functions_of_file(const struct selection *selection, const char *file,
                                   subject_list *functions)
{
    const struct profile *profile = selection->profile;
    SCOPED_FREE struct debug_location *places = selection_places(selection, DEBUG_INLINING);
    SCOPED_MAP MAP(struct { uint32_t key; }) listed = {0};
    vector_each(location, &profile->locations) {
        if (selection->takes_image[location->image] &&
            comes_from(places[vector_index(&profile->locations, location)],
                       (struct wanted_line){file}) &&
            map_add(&listed, location->function))
            vector_push(functions, (struct listing_subject){location->function});
    }
}

// A greater one is better.
enum fit {
    FIT_FUNCTION,
    FIT_BODY,
    FIT_STATEMENT
};

struct candidate {
    const struct listing *listing;
    uint32_t loop; // or NO_ID
    enum fit fit;
    struct cost cost;
};

typedef VECTOR(struct candidate) candidate_list;

static void add_candidate(candidate_list *candidates, const struct listing *listing, uint32_t loop,
                          enum fit fit)
{
    const struct cost *costs = loop == NO_ID ? listing->totals : listing->loops.items[loop].costs;
    vector_push(candidates, (struct candidate){.listing = listing,
                                               .loop = loop,
                                               .fit = fit,
                                               .cost = analysis_rank(&listing->analysis, costs)});
}

// A library's loop that was inlined from the line is not meant if it has little of the line's cost.
static bool is_minor(const struct listing *listing, uint32_t loop, struct wanted_line wanted,
                     struct cost of_line)
{
    const double least_share = 0.1;
    const struct loop_report *report = &listing->loops.items[loop];
    return of_line.samples && is_at(report->called_from, wanted) &&
           !is_at(report->position, wanted) &&
           cost_share(analysis_rank(&listing->analysis, report->costs), of_line) < least_share;
}

// Compilers hoist parts of a line out of its loop, so a loop does not count as holding the line if
// one inside it does.
static void add_candidates(candidate_list *candidates, const struct listing *listing,
                           struct wanted_line wanted)
{
    const struct function_analysis *analysis = &listing->analysis;
    SCOPED_FREE bool *holds = allocate(listing->loops.count, sizeof *holds);
    bool has_line = false;
    struct cost of_line = {0};
    for (uint32_t i = 0; i < analysis->graph.instructions.count; i++) {
        if (!comes_from(listing->debug_locations[i], wanted))
            continue;
        has_line = true;
        cost_add(&of_line, analysis_rank(analysis, analysis_costs(analysis, i)));
        uint32_t loop = loop_of_instruction(&analysis->loops, &analysis->graph, i);
        if (loop != NO_ID)
            holds[loop] = true;
    }
    if (has_line)
        add_candidate(candidates, listing, NO_ID, FIT_FUNCTION);
    for (uint32_t loop = 0; loop < listing->loops.count; loop++)
        holds[loop] &= !is_minor(listing, loop, wanted, of_line);
    for (uint32_t loop = 0; loop < listing->loops.count; loop++) {
        const struct loop_report *report = &listing->loops.items[loop];
        if (is_at(report->position, wanted) ||
            (is_at(report->called_from, wanted) && !is_minor(listing, loop, wanted, of_line))) {
            add_candidate(candidates, listing, loop, FIT_STATEMENT);
            loop += report->loop->inner_count;
        } else if (holds[loop] && !memchr(&holds[loop + 1], true, report->loop->inner_count)) {
            add_candidate(candidates, listing, loop, FIT_BODY);
        }
    }
}

static int compare_candidates(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    int order = a->fit != b->fit ? COMPARE(b->fit, a->fit) : cost_compare(a->cost, b->cost);
    order = order ? order : COMPARE(a->listing, b->listing);
    return order ? order : COMPARE(a->loop, b->loop);
}

static struct listing_subject subject_of(const struct candidate *candidate)
{
    const struct listing *listing = candidate->listing;
    struct listing_subject subject = {listing->subject.function};
    if (candidate->loop == NO_ID)
        return subject;
    SCOPED_BUFFER struct buffer number = {0};
    add_loop_number(&number, &listing->analysis.loops, candidate->loop);
    subject.loop = string_pool_add_string(listing_selection(listing)->profile->strings,
                                          buffer_string(&number));
    return subject;
}

struct error *subjects_at_line(const struct selection *selection, const char *pattern,
                               subject_list *subjects)
{
    const char *colon = strchr(pattern, ':'), *rest = colon ? colon + 1 : "";
    uint64_t line = 0;
    if (colon == pattern || !text_take_decimal(&rest, UINT32_MAX, &line) || *rest || !line)
        return NULL;
    SCOPED_FREE char *file = string_copy(pattern, colon - pattern);
    SCOPED_VECTOR subject_list functions = {0};
    list_functions_of_file(selection, file, &functions);
    if (!functions.count)
        return NULL;
    TRY(check_overlap(selection->profile, &functions));

    SCOPED(survey_deinit) struct survey survey;
    survey_init(&survey, selection, &functions);
    SCOPED_VECTOR candidate_list candidates = {0};
    vector_each(listing, &survey.listings)
        add_candidates(&candidates, listing, (struct wanted_line){file, line});
    if (!candidates.count)
        return error_create("no sampled function has code from %s; `hotloop report -s srcline` and "
                            "`hotloop loops` show the lines that have",
                            pattern);
    // Of the copies of a loop, those without samples are listed only if all are such.
    vector_sort(&candidates, compare_candidates);
    const struct candidate *best = candidates.items;
    vector_each(candidate, &candidates) {
        if (candidate->fit == best->fit && (candidate->cost.samples || !best->cost.samples))
            vector_push(subjects, subject_of(candidate));
    }
    return NULL;
}
