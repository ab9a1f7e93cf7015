#include "cli/recording.h"

#include "cli/console.h"

#ifdef __linux__

static void stay_quiet(const char *message)
{
    (void)message;
}

struct error *record_on_console(const struct record_request *request, bool is_quiet,
                                struct record_result *result)
{
    return record(request, is_quiet ? stay_quiet : console_complain, result);
}

#else

struct error *record_on_console(const struct record_request *request, bool is_quiet,
                                struct record_result *result)
{
    (void)request, (void)is_quiet, (void)result;
    return error_create("recording needs Linux; on FreeBSD record with `pmcstat -O FILE`");
}

#endif
