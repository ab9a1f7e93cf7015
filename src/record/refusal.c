#include "record/refusal.h"

#include <errno.h>

// The highest values of kernel.perf_event_paranoid that let an ordinary user sample each.
enum {
    PARANOID_MACHINE = 0,
    PARANOID_KERNEL = 1,
    PARANOID_USER = 2
};

void warn_format(record_warning *warn, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED_FREE char *message = string_vformat(format, arguments);
    va_end(arguments);
    warn(message);
}

static long paranoia(void)
{
    return kernel_setting("perf_event_paranoid", PARANOID_USER);
}

static struct error *explain_denial(const struct perf_event_attr *attribute, enum target_kind kind,
                                    int32_t thread)
{
    static const char *const subjects[] = {"the whole machine", "the kernel", "any program"};
    int needed = kind == TARGET_MACHINE       ? PARANOID_MACHINE
                 : !attribute->exclude_kernel ? PARANOID_KERNEL
                                              : PARANOID_USER;
    if (thread > 0)
        return error_create("the kernel refuses to profile %d, which belongs to another user or "
                            "has more privileges; run `sudo hotloop record`",
                            thread);
    if (paranoia() > needed)
        return error_create("kernel.perf_event_paranoid is %ld, which forbids profiling %s; run "
                            "`sudo sysctl kernel.perf_event_paranoid=%d`",
                            paranoia(), subjects[needed], needed);
    return error_create("perf_event_open is refused although kernel.perf_event_paranoid allows it, "
                        "so by seccomp or a security module; start a container with "
                        "`docker run --cap-add PERFMON`");
}

static struct error *explain_unsupported(const char *event, const struct perf_event_attr *attribute)
{
    if (attribute->branch_sample_type)
        return error_create("this machine gives no branch records with %s; leave out %s", event,
                            attribute->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK
                                ? "lbr and use --call-graph dwarf"
                                : "-b");
    if (attribute->precise_ip)
        return error_create("this machine cannot sample %s; try :P for the best precision that it "
                            "has, or -e cpu-clock",
                            event);
    return error_create("this machine has no counter that can sample %s (virtual machines mostly "
                        "have none); use -e cpu-clock",
                        event);
}

struct error *explain_refusal(int cause, const char *event, const struct perf_event_attr *attribute,
                              enum target_kind kind, int32_t thread)
{
    switch (cause) {
    case EACCES:
    case EPERM: return explain_denial(attribute, kind, thread);
    case ENOENT:
    case ENODEV:
    case EINVAL:
    case EOPNOTSUPP: return explain_unsupported(event, attribute);
    case ENOSYS:
        return error_create("this kernel or sandbox has no perf_event_open; use a kernel built "
                            "with CONFIG_PERF_EVENTS");
    case EMFILE:
        return error_create("each thread needs a descriptor for each CPU, more than `ulimit -Hn` "
                            "allows; raise that, or choose threads with -t");
    case EBUSY:
        return error_create("another profiler has the counter for %s to itself; end it, or use "
                            "-e cpu-clock",
                            event);
    default: return error_create("cannot sample %s: %s; try -e cpu-clock", event, strerror(cause));
    }
}

struct error *explain_buffer_refusal(int cause, size_t size)
{
    if (cause != EPERM)
        return error_create("cannot make a buffer of %zu KiB for each CPU: %s; pass a smaller -m",
                            size >> 10, strerror(cause));
    long allowed = kernel_setting("perf_event_mlock_kb", 0);
    return error_create("kernel.perf_event_mlock_kb is %ld, too little for buffers of %zu KiB "
                        "beside your other recordings'; "
                        "pass a smaller -m, or run `sudo sysctl kernel.perf_event_mlock_kb=%zu`",
                        allowed, size >> 10, allowed + (size >> 10));
}

void warn_of_user_space_only(record_warning *warn)
{
    warn_format(warn,
                "recording user space only, since kernel.perf_event_paranoid is %ld; for the "
                "kernel too, run `sudo sysctl kernel.perf_event_paranoid=%d`",
                paranoia(), PARANOID_KERNEL);
}

char *remedy_for_memory_refusal(void)
{
    long scope = kernel_setting("yama/ptrace_scope", 0);
    if (scope == 0)
        return string_format("the process forbids being read, whatever kernel.yama.ptrace_scope "
                             "is; run `sudo hotloop record`");
    // Only a reboot leaves 3.
    return string_format("kernel.yama.ptrace_scope is %ld; %s `sudo sysctl "
                         "kernel.yama.ptrace_scope=0`",
                         scope, scope < 3 ? "run" : "boot without that setting and run");
}
