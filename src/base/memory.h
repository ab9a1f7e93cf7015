// Allocation that cannot fail: sizes from input are validated before they get here, so running
// out of memory ends the program with a message.
#pragma once

#include "base/common.h"

#include <stdarg.h>
#include <stdlib.h>

// Zeroed, and never NULL.
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

// The added part is not zeroed.
void *reallocate(void *block, size_t count, size_t size) __attribute__((returns_nonnull));

// Each is NO_ID.
uint32_t *allocate_ids(size_t count) __attribute__((returns_nonnull));

char *string_duplicate(const char *text) __attribute__((returns_nonnull));

// At most `length` bytes of the text, which need not end in a NUL.
char *string_copy(const void *text, size_t length) __attribute__((returns_nonnull));

char *string_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *string_vformat(const char *format, va_list arguments) __attribute__((returns_nonnull));

static inline void free_variable(void *variable)
{
    free(*(void **)variable);
}

// Marks a pointer variable whose block is freed when it leaves scope.
#define SCOPED_FREE SCOPED(free_variable)
