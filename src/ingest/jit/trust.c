// Anyone can write to /tmp, and pids are used again, so a file's name proves little.
//
//     /tmp/perf-812.map written on Monday, process 812 started on Tuesday      not read
//     /tmp/perf-812.map owned by a user who is neither we nor root             not read
#include "base/clock.h"
#include "base/text.h"
#include "ingest/jit/source.h"

#include <inttypes.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    // File times are coarse, and perf's own clock drifts from the others.
    SLACK_SECONDS = 2
};

static double seconds_of(struct timespec time)
{
    return (double)time.tv_sec + (double)time.tv_nsec / SECOND;
}

// The date at which the samples' clock read zero, or a later one.
static double date_of_zero(const struct input *input)
{
    if (input->clock.date_of_zero)
        return (double)input->clock.date_of_zero / SECOND;
    uint64_t first = UINT64_MAX, last = 0;
    input_widen_time_span(input, &first, &last);
    double date = seconds_of(input->host.recorded_by) - (double)last / SECOND;

    // A copy of a recording is younger than its samples. If it is of this boot, that tells more.
    struct utsname machine;
    if (uname(&machine) != 0 || text_compare(input->host.name, machine.nodename) != 0)
        return date;
    double boot = ((double)clock_now(CLOCK_REALTIME) - (double)monotonic_time()) / SECOND;
    return MINIMUM(date, boot);
}

static bool is_older_than_process(const struct input *input, const struct jit_process *process,
                                  const struct stat *status)
{
    return input->clock.orders_records && seconds_of(status->st_mtim) + SLACK_SECONDS <
                                              date_of_zero(input) + (double)process->since / SECOND;
}

bool jit_trusts(const struct jit_reading *reading, const struct jit_process *process,
                const char *path, const struct stat *status, bool checks_owner)
{
    const char *reason = NULL;
    if (checks_owner && status->st_uid != 0 && status->st_uid != geteuid())
        reason = "belongs to another user";
    else if (is_older_than_process(reading->input, process, status))
        reason = "was last written before its process started";
    if (reason)
        notes_add(&reading->catalog->notes, NOTE_UNTRUSTED_JIT, 0,
                  "%s %s, and was not read; if it is the right one, give it with --jit %" PRId32
                  "=%s",
                  path, reason, process->pid, path);
    return !reason;
}
