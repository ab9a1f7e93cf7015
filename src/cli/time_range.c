#include "cli/time_range.h"

#include "base/clock.h"
#include "base/text.h"

#include <ctype.h>

enum {
    SECONDS_PER_MINUTE = 60
};

// In billionths, since a double cannot hold a timestamp to the nanosecond.
static bool take_amount(const char **text, uint64_t *amount)
{
    uint64_t whole = 0;
    if (**text != '.' && !text_take_decimal(text, INT32_MAX, &whole))
        return false;
    *amount = whole * SECOND;
    if (**text == '.') {
        ++*text;
        for (uint64_t unit = SECOND / 10; isdigit((uint8_t) * *text); unit /= 10)
            *amount += (*(*text)++ - '0') * unit;
    }
    return true;
}

bool text_to_duration(const char *text, uint64_t *duration)
{
    static const struct {
        const char *name;
        uint64_t per_second;
    } units[] = {{"", 1}, {"s", 1}, {"ms", 1000}, {"us", 1000000}, {"ns", SECOND}};
    if (!take_amount(&text, duration))
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(units); i++) {
        if (text_equals(text, units[i].name))
            return (*duration /= units[i].per_second) > 0;
    }
    return false;
}

// A time as a clock on the wall shows it.
struct wall_time {
    struct tm parts;
    uint64_t nanoseconds; // past the minute
    bool has_day, has_zone;
    long zone; // seconds east of UTC
};

// Without a day, the "-10:05" of "10:04-10:05" is the end of a range and no zone.
static const char *take_zone(const char *at, struct wall_time *wall)
{
    struct tm zone = {0};
    const char *end = *at == 'Z' || (wall->has_day && (*at == '+' || *at == '-'))
                          ? strptime(at, "%z", &zone)
                          : NULL;
    wall->has_zone = end;
    wall->zone = zone.tm_gmtoff;
    return end ? end : at;
}

// Such as "14:05", "14:05:09.25" or "2026-03-01T14:05:09+01:00".
static bool take_wall_time(const char **text, struct wall_time *wall)
{
    *wall = (struct wall_time){0};
    const char *at = strptime(*text, "%Y-%m-%d", &wall->parts);
    wall->has_day = at && (*at == 'T' || *at == ' ');
    at = strptime(wall->has_day ? at + 1 : *text, "%H:%M", &wall->parts);
    if (at && *at == ':') {
        at++;
        if (!take_amount(&at, &wall->nanoseconds) ||
            wall->nanoseconds / SECOND >= SECONDS_PER_MINUTE)
            return false;
    }
    if (at)
        *text = take_zone(at, wall);
    return at;
}

static time_t minute_of(struct wall_time wall)
{
    wall.parts.tm_sec = 0;
    wall.parts.tm_isdst = -1;
    return wall.has_zone ? timegm(&wall.parts) - wall.zone : mktime(&wall.parts);
}

// In nanoseconds since 1970. A time without a day is on the one that brings it nearest to `near`.
static uint64_t date_of(struct wall_time wall, time_t near)
{
    time_t best = wall.has_day ? minute_of(wall) : 0;
    for (int shift = -1; !wall.has_day && shift <= 1; shift++) {
        struct tm day;
        localtime_r(&near, &day);
        wall.parts.tm_year = day.tm_year;
        wall.parts.tm_mon = day.tm_mon;
        wall.parts.tm_mday = day.tm_mday + shift;
        time_t minute = minute_of(wall);
        best = labs(minute - near) < labs(best - near) ? minute : best;
    }
    best = MINIMUM(MAXIMUM(best, 0), INT64_MAX / SECOND);
    return (uint64_t)best * SECOND + wall.nanoseconds;
}

struct range_reader {
    struct time_span span;
    uint64_t date_of_zero;
    bool met_wall_time;
};

// Reads one end of a range, and leaves `*time` alone if that end is left open.
static bool take_time(struct range_reader *reader, const char **text, uint64_t *time)
{
    uint64_t first = reader->span.first, length = reader->span.last - first;
    *text += strspn(*text, " ");
    if (!**text || **text == ',')
        return true;
    struct wall_time wall;
    if (take_wall_time(text, &wall)) {
        reader->met_wall_time = true;
        uint64_t date =
            date_of(wall, (time_t)((reader->date_of_zero + first + length / 2) / SECOND));
        *time = date - MINIMUM(date, reader->date_of_zero);
        return true;
    }
    bool is_relative = **text == '+';
    *text += is_relative;
    uint64_t amount = 0;
    if (!take_amount(text, &amount))
        return false;
    double share = (double)amount / SECOND / 100;
    if (**text == '%')
        *time = first + (share >= 1 ? length : (uint64_t)((double)length * share));
    else
        *time = is_relative ? saturating_add(first, amount) : amount;
    *text += **text == '%' || **text == 's';
    return true;
}

struct error *parse_time_range(const char *text, struct time_span span, uint64_t date_of_zero,
                               struct sample_filter *filter)
{
    filter->has_time_range = true;
    filter->first_time = 0;
    filter->last_time = UINT64_MAX;
    struct range_reader reader = {span, date_of_zero};
    const char *rest = text;
    bool is_valid = take_time(&reader, &rest, &filter->first_time);
    if (*rest == ',' || *rest == '-') {
        rest++;
        is_valid &= take_time(&reader, &rest, &filter->last_time);
    }
    if (reader.met_wall_time && !date_of_zero)
        return error_create(
            "--time: the recording does not tell the time of day; give +SECONDS "
            "from its start, or record with `hotloop record` or `perf record -k mono`");
    if (!is_valid || *rest || filter->first_time > filter->last_time)
        return error_usage("--time takes FROM,TO such as 812.5,813 or +1,+2.5 or 10%%,50%% or "
                           "14:05:09,14:05:10, not \"%s\"",
                           text);
    return NULL;
}
