#include "cli/recording.h"

#include "base/file.h"
#include "cli/console.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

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

// The recorder sets its own actions for these.
static const int changed_signals[] = {SIGBUS, SIGCHLD, SIGPIPE, SIGXFSZ};

struct error *record_and_return(const struct record_request *request,
                                struct recording_manner manner, struct record_result *result)
{
    sigset_t blocked;
    struct sigaction actions[ARRAY_LENGTH(changed_signals)];
    sigprocmask(SIG_SETMASK, NULL, &blocked);
    for (size_t i = 0; i < ARRAY_LENGTH(changed_signals); i++)
        sigaction(changed_signals[i], NULL, &actions[i]);
    SCOPED_CLOSE int output =
        manner.keeps_output_clear ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    if (output >= 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);

    struct error *error = record_on_console(request, manner.is_quiet, result);

    if (output >= 0)
        dup2(output, STDOUT_FILENO);
    for (size_t i = 0; i < ARRAY_LENGTH(changed_signals); i++)
        sigaction(changed_signals[i], &actions[i], NULL);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    return error;
}
