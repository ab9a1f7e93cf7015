#include "view/filter_wording.h"

#include "base/buffer.h"
#include "base/clock.h"

#include <inttypes.h>

static void begin_clause(struct buffer *text, const char *words)
{
    buffer_add_format(text, "%s%s", text->count ? "; " : "", words);
}

static void add_names(struct buffer *text, const char *words, const string_list *names)
{
    if (names->count)
        begin_clause(text, words);
    vector_each(name, names)
        buffer_add_format(text, "%s%s", name == names->items ? " " : ", ", *name);
}

static void add_numbers(struct buffer *text, const char *words, const range_list *ranges)
{
    if (ranges->count)
        begin_clause(text, words);
    vector_each(range, ranges) {
        buffer_add_format(text, "%s%" PRId64, range == ranges->items ? " " : ", ", range->first);
        if (range->last != range->first)
            buffer_add_format(text, "-%" PRId64, range->last);
    }
}

static double seconds_into(struct time_span span, uint64_t time)
{
    return (double)(MINIMUM(MAXIMUM(time, span.first), span.last) - span.first) / SECOND;
}

static void add_times(struct buffer *text, const struct sample_filter *filter,
                      struct time_span span)
{
    begin_clause(text, "");
    buffer_add_format(text, "%.3f s to %.3f s of %.3f s", seconds_into(span, filter->first_time),
                      seconds_into(span, filter->last_time), seconds_into(span, span.last));
}

const char *filter_summary(struct page *page, const struct open_profile *open)
{
    const struct sample_filter *filter = &open->count_request.filter;
    const struct selection_request *request = &open->selection_request;
    SCOPED_BUFFER struct buffer text = {0};
    add_names(&text, "threads named", &filter->thread_names);
    add_numbers(&text, "process", &filter->pids);
    add_numbers(&text, "thread", &filter->tids);
    add_numbers(&text, "CPU", &filter->cpus);
    if (filter->has_time_range)
        add_times(&text, filter, recording_time_span(&open->recording));
    add_names(&text, "samples in", &request->objects);
    add_names(&text, "stacks through", &request->focused);
    add_names(&text, "no stacks through", &request->ignored);
    add_names(&text, "only the frames of", &request->shape.shown);
    add_names(&text, "without the frames of", &request->shape.hidden);
    if (request->shape.folds_recursion)
        begin_clause(&text, "recursion folded");
    return text.count ? arena_string(&page->arena, buffer_string(&text)) : NULL;
}
