// The vocabulary that every file shares.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define MINIMUM(a, b) ((a) < (b) ? (a) : (b))
#define MAXIMUM(a, b) ((a) > (b) ? (a) : (b))

// -1, 0 or 1, for sorting.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// Passes the variable's address to `release` when it leaves scope.
#define SCOPED(release) __attribute__((cleanup(release)))

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

enum {
    CACHE_LINE = 64,
    HUGE_PAGE_SIZE = 2 << 20 // where small pages have 4 KiB
};

// Things in flat arrays refer to each other by 32-bit index; this one refers to nothing.
#define NO_ID UINT32_MAX

// An address in a running process or kernel.
typedef uint64_t runtime_address;

// A place in an image that does not depend on where it was loaded; for a file, the file offset.
typedef uint64_t image_offset;

// An address as users see it: the ELF file's own, or for generated code the run-time one.
typedef uint64_t code_address;

static inline uint64_t saturating_add(uint64_t a, uint64_t b)
{
    uint64_t sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

// Unlike llabs, also of INT64_MIN.
static inline uint64_t magnitude(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static inline uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    return b ? greatest_common_divisor(b, a % b) : a;
}
