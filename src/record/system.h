// What /proc and /sys say.
#pragma once

#include "base/buffer.h"
#include "base/clock.h"

typedef VECTOR(int32_t) number_list;

// Replaces `text` with a file's content and gives it as a C string: "" if it cannot be read.
const char *read_text(struct buffer *text, const char *format, ...) PRINTF_LIKE(2);

// The number in /proc/sys/kernel/NAME, or `otherwise`.
long kernel_setting(const char *name, long otherwise);

// What follows "key:" and its blanks on a line of a file such as /proc/PID/status; else "".
const char *find_field(const char *text, const char *key);

// Appends the CPUs of an ascending list such as "0,4-7", as far as it is one.
void add_cpu_list(number_list *cpus, const char *text);

// Append the processes of the machine, and the threads of a process.
void list_processes(number_list *pids);
void list_threads(int32_t pid, number_list *tids);
