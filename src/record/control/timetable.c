#include "record/control/timetable.h"

#include "base/clock.h"
#include "base/text.h"

static bool take_switch(const char **text, struct timetable *timetable)
{
    uint64_t time = 0;
    if (!text_take_decimal(text, INT32_MAX, &time))
        return false;
    time *= MILLISECOND;
    bool is_in_order = !timetable->switches.count || time > *vector_last(&timetable->switches);
    vector_push(&timetable->switches, time);
    return is_in_order;
}

// "500", or ranges as in "10-20,30-40".
static bool read_switches(const char *text, struct timetable *timetable)
{
    while (take_switch(&text, timetable)) {
        bool is_start = timetable->switches.count % 2;
        if (!*text)
            return !is_start || timetable->switches.count == 1;
        if (*text++ != (is_start ? '-' : ','))
            break;
    }
    return false;
}

static struct error *read_delay(const struct record_request *request, struct timetable *timetable)
{
    if (text_equals(request->delay, "-1")) {
        timetable->starts_paused = true;
        return request->control ? NULL
                                : error_usage("with -D -1 nothing would ever start the sampling; "
                                              "add --control fifo:CTL");
    }
    if (!read_switches(request->delay, timetable))
        return error_usage("--delay takes milliseconds, rising ranges such as 10-20,30-40, or -1, "
                           "not \"%s\"",
                           request->delay);
    timetable->starts_paused = timetable->switches.items[0] > 0;
    timetable->passed = !timetable->starts_paused;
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

struct error *timetable_init(struct timetable *timetable, const struct record_request *request)
{
    *timetable = (struct timetable){.duration = UINT64_MAX};
    if (request->delay)
        TRY(read_delay(request, timetable));
    return request->duration ? read_duration(request->duration, &timetable->duration) : NULL;
}

void timetable_deinit(struct timetable *timetable)
{
    vector_deinit(&timetable->switches);
}

uint64_t timetable_next(const struct timetable *timetable)
{
    return timetable->passed < timetable->switches.count
               ? timetable->switches.items[timetable->passed]
               : UINT64_MAX;
}

bool timetable_advance(struct timetable *timetable)
{
    return ++timetable->passed % 2;
}
