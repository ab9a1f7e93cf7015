// What /proc and /sys say.
#pragma once

#include "base/buffer.h"
#include "base/clock.h"

typedef VECTOR(int32_t) number_list;

// Replaces `text` with a file's content and gives it as a C string: "" if it cannot be read.
const char *read_text(struct buffer *text, const char *format, ...) PRINTF_LIKE(2);

// Opens /proc/TASK/mem for reading, or gives -1 and errno.
int open_task_memory(int32_t task);

// The number in /proc/sys/kernel/NAME, or `otherwise`.
long kernel_setting(const char *name, long otherwise);

// Whether the kernel's name for its architecture starts like this.
bool machine_is(const char *start);

// What follows "key:" and its blanks on a line of a file such as /proc/PID/status; else "".
const char *find_field(const char *text, const char *key);

// Fields of /proc/PID/stat, numbered as in proc(5).
enum stat_field {
    STAT_PARENT = 4,
    STAT_USER_TIME = 14,
    STAT_SYSTEM_TIME = 15,
    STAT_CHILDREN_USER_TIME = 16, // of those that were waited for
    STAT_CHILDREN_SYSTEM_TIME = 17,
    STAT_START_TIME = 22,
};

// A field of that file's text that counts ticks, in nanoseconds; zero if it is missing.
uint64_t stat_time(const char *text, enum stat_field field);

// Appends the CPUs of an ascending list such as "0,4-7", as far as it is one.
void add_cpu_list(number_list *cpus, const char *text);

// Append the processes of the machine, and the threads of a process.
void list_processes(number_list *pids);
void list_threads(int32_t pid, number_list *tids);

// Appends the descendants of the listed processes, each after its parent, but for this process.
void add_descendants(number_list *pids);

// Replaces `text` with the list of the CPUs that are online.
const char *read_online_cpus(struct buffer *text);

// Whoever runs the recorder through sudo is still the one who asked.
bool is_own_user(uid_t user);
