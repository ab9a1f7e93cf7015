// Errors are values. A function that can fail returns NULL for success, or an error that its
// caller must pass on or destroy. A message is one line: the file, the cause, then the remedy.
#pragma once

#include "base/common.h"

struct error {
    char *message;
    bool is_usage;     // the command line was wrong, not the input
    bool is_undecided; // nothing was wrong, but the input cannot settle what was asked
};

#define MUST_CHECK __attribute__((warn_unused_result))

struct error *error_create(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
struct error *error_usage(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

// Puts "`subject`: " before the message, for layers that do not know which file they read.
// NULL stays NULL.
struct error *error_about(const char *subject, struct error *error);

void error_destroy(struct error *error);

// Returns the error, if there is one.
#define TRY(call)                                                                                  \
    do {                                                                                           \
        struct error *tried_error = (call);                                                        \
        if (tried_error)                                                                           \
            return tried_error;                                                                    \
    } while (0)
