#include "record/control/sampling_schedule.h"

#include "base/clock.h"
#include "base/text.h"

static bool take_switch(const char **text, struct sampling_schedule *schedule)
{
    uint64_t time = 0;
    if (!text_take_decimal(text, INT32_MAX, &time))
        return false;
    time *= MILLISECOND;
    bool is_in_order = !schedule->switches.count || time > *vector_last(&schedule->switches);
    vector_push(&schedule->switches, time);
    return is_in_order;
}

// "500", or ranges as in "10-20,30-40".
static bool read_switches(const char *text, struct sampling_schedule *schedule)
{
    while (take_switch(&text, schedule)) {
        bool is_start = schedule->switches.count % 2;
        if (!*text)
            return !is_start || schedule->switches.count == 1;
        if (*text++ != (is_start ? '-' : ','))
            break;
    }
    return false;
}

static struct error *read_delay(const struct record_request *request,
                                struct sampling_schedule *schedule)
{
    if (text_equals(request->delay, "-1")) {
        schedule->starts_paused = true;
        return request->control ? NULL
                                : error_usage("with -D -1 nothing would ever start the sampling; "
                                              "add --control fifo:CTL");
    }
    if (!read_switches(request->delay, schedule))
        return error_usage("--delay takes milliseconds, rising ranges such as 10-20,30-40, or -1, "
                           "not \"%s\"",
                           request->delay);
    schedule->starts_paused = schedule->switches.items[0] > 0;
    schedule->passed = !schedule->starts_paused;
    return NULL;
}

static struct error *read_duration(const char *text, uint64_t *duration)
{
    char *end = NULL;
    double seconds = strtod(text, &end);
    if (end[*end == 's'] || !(seconds >= 0.001 && seconds <= INT32_MAX))
        return error_usage("--duration takes seconds, such as 10 or 0.5, not \"%s\"", text);
    *duration = (uint64_t)(seconds * SECOND);
    return NULL;
}

struct error *sampling_schedule_init(struct sampling_schedule *schedule,
                                     const struct record_request *request)
{
    *schedule = (struct sampling_schedule){.duration = UINT64_MAX};
    if (request->delay)
        TRY(read_delay(request, schedule));
    return request->duration ? read_duration(request->duration, &schedule->duration) : NULL;
}

void sampling_schedule_deinit(struct sampling_schedule *schedule)
{
    vector_deinit(&schedule->switches);
}

uint64_t sampling_schedule_next(const struct sampling_schedule *schedule)
{
    return schedule->passed < schedule->switches.count ? schedule->switches.items[schedule->passed]
                                                       : UINT64_MAX;
}

bool sampling_schedule_advance(struct sampling_schedule *schedule)
{
    return ++schedule->passed % 2;
}
