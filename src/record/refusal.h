// Why the kernel said no, with the setting behind it and the command that mends it.
#pragma once

#include "record/attributes.h"
#include "record/target.h"

// `cause` is perf_event_open's errno, and `thread` is zero if the event was tried on ourselves.
struct error *explain_refusal(int cause, const char *event, const struct perf_event_attr *attribute,
                              enum target_kind kind, int32_t thread);

struct error *explain_buffer_refusal(int cause, size_t size);

void warn_of_user_space_only(record_warning *warn);

// What lets the recorder read the memory of a process that it may profile.
char *remedy_for_memory_refusal(void);

void warn_format(record_warning *warn, const char *format, ...) PRINTF_LIKE(2);
