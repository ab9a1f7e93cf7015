// Preloaded into the recorder, this stands in for a kernel and a processor that the tests lack.
// An event that they would accept is opened as cpu-clock. The environment describes them:
//
//     PROCESSOR   intel, amd or arm; with two kinds of core, CPU 0 is the big one
//     MACHINE     what uname says, if not the truth
//     LINUX       the version, as in 504 for 5.4
//     FILES       a folder whose files replace those of /proc and /sys
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    FORMAT_LOST = 1 << 4,
    MOST_ARGUMENTS = 6,
    COUNTERS = 4
};

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

static bool is_processor(const char *name)
{
    return strcmp(setting("PROCESSOR"), name) == 0;
}

static int refusal_of(const struct perf_event_attr *event, int cpu)
{
    long version = strtol(setting("LINUX"), NULL, 10);
    if ((version < 600 && (event->read_format & FORMAT_LOST)) ||
        (version < 512 && event->build_id) || (version < 501 && event->ksymbol))
        return EINVAL;
    if (version < 612 && event->inherit && (event->sample_type & PERF_SAMPLE_READ))
        return EINVAL;
    if (event->precise_ip && !event->sample_period)
        return EINVAL;
    if (event->type == PERF_TYPE_SOFTWARE)
        return event->branch_sample_type ? EOPNOTSUPP : 0;
    if (is_processor("arm"))
        return version < 606 && event->config >> 32 ? ENOENT : 0;
    if (is_processor("intel"))
        return event->type == PERF_TYPE_HW_CACHE && cpu > 0 ? ENOENT : 0;
    // AMD takes precise samples with IBS, which can leave nothing out.
    if (event->precise_ip > 2)
        return EOPNOTSUPP;
    return event->precise_ip && (event->exclude_guest || event->exclude_kernel) ? EINVAL : 0;
}

// The members of a group are opened right after their leader.
static bool has_counter_for(const struct perf_event_attr *event, int leader)
{
    static int taken;
    taken = (leader < 0 ? 0 : taken) + (event->type != PERF_TYPE_SOFTWARE);
    return taken <= COUNTERS;
}

long syscall(long number, ...)
{
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall"), words[MOST_ARGUMENTS];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_perf_event_open) {
        struct perf_event_attr *event = (struct perf_event_attr *)words[0];
        errno = has_counter_for(event, (int)words[3]) ? refusal_of(event, (int)words[2]) : EINVAL;
        if (errno)
            return -1;
        if (event->type != PERF_TYPE_SOFTWARE)
            event->config = PERF_COUNT_SW_CPU_CLOCK;
        event->type = PERF_TYPE_SOFTWARE;
        event->precise_ip = event->branch_sample_type = 0;
        event->sample_type &= ~PERF_SAMPLE_BRANCH_STACK;
        if (*setting("MACHINE") && event->sample_regs_user)
            event->sample_regs_user = 1; // the other machine's registers have other numbers
    }
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

int uname(struct utsname *system)
{
    __typeof__(uname) *real = dlsym(RTLD_NEXT, "uname");
    int status = real(system);
    if (*setting("MACHINE"))
        snprintf(system->machine, sizeof system->machine, "%s", setting("MACHINE"));
    return status;
}

int open(const char *path, int flags, ...)
{
    char other[PATH_MAX];
    snprintf(other, sizeof other, "%s%s", setting("FILES"), path);
    return openat(AT_FDCWD, access(other, F_OK) == 0 ? other : path, flags, 0600);
}

int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    __typeof__(glob) *real = dlsym(RTLD_NEXT, "glob");
    char other[PATH_MAX];
    snprintf(other, sizeof other, "%s%s", setting("FILES"), pattern);
    int status = real(other, flags, on_error, found);
    for (size_t i = 0; i < found->gl_pathc; i++) {
        const char *rest = found->gl_pathv[i] + strlen(setting("FILES"));
        memmove(found->gl_pathv[i], rest, strlen(rest) + 1);
    }
    return status;
}
