// Growable arrays. A zeroed vector is empty. Growth moves the items, so keep indices, not pointers.
//
//     SCOPED_VECTOR VECTOR(int) primes = {0};
//     vector_push(&primes, 2);
//     vector_each(prime, &primes)
//         printf("%d\n", *prime);
#pragma once

#include "base/memory.h"

#define VECTOR(...)                                                                                \
    struct {                                                                                       \
        __typeof__(__VA_ARGS__) *items;                                                            \
        size_t count, capacity;                                                                    \
    }

// Frees the items when the variable leaves scope; they are its first member.
#define SCOPED_VECTOR SCOPED(free_variable)

static inline void *vector_room_for(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    if (UNLIKELY(wanted > *capacity || !items)) {
        // Unlike a first allocation, growing takes a lock that all threads share.
        size_t least = MAXIMUM(8, 128 / item_size);
        *capacity = MAXIMUM(wanted, *capacity * 2 + least);
        return reallocate(items, *capacity, item_size);
    }
    return items;
}

#define vector_reserve(vector, wanted)                                                             \
    ((vector)->items =                                                                             \
         vector_room_for((vector)->items, &(vector)->capacity, wanted, sizeof *(vector)->items))

// Appends an item and gives its address. The item may be computed from the vector itself.
#define vector_push(vector, ...)                                                                   \
    ({                                                                                             \
        __typeof__(*(vector)->items) pushed_item = (__VA_ARGS__);                                  \
        vector_reserve(vector, (vector)->count + 1);                                               \
        (vector)->items[(vector)->count] = pushed_item;                                            \
        &(vector)->items[(vector)->count++];                                                       \
    })

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_each(item, vector)                                                                  \
    for (__typeof__(*(vector)->items) *(item) = (vector)->items;                                   \
         (item) && (item) < (vector)->items + (vector)->count; (item)++)

// The index of an item that the vector holds.
#define vector_index(vector, item) ((uint32_t)((item) - (vector)->items))

// Drops the items for which `condition`, an expression in the pointer `item`, is false.
#define vector_keep_if(item, vector, condition)                                                    \
    do {                                                                                           \
        size_t kept_count = 0;                                                                     \
        vector_each(item, vector) {                                                                \
            if (condition)                                                                         \
                (vector)->items[kept_count++] = *(item);                                           \
        }                                                                                          \
        (vector)->count = kept_count;                                                              \
    } while (0)

// For items that `==` can compare.
#define vector_contains(vector, value)                                                             \
    ({                                                                                             \
        size_t passed_count = 0;                                                                   \
        while (passed_count < (vector)->count && (vector)->items[passed_count] != (value))         \
            passed_count++;                                                                        \
        passed_count < (vector)->count;                                                            \
    })

#define vector_sort(vector, compare)                                                               \
    ((vector)->count ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare)   \
                     : (void)0)

// As vector_sort, for a comparison that takes `context` as its third argument.
#define vector_sort_with(vector, compare, context)                                                 \
    ((vector)->count                                                                               \
         ? qsort_r((vector)->items, (vector)->count, sizeof *(vector)->items, compare, context)    \
         : (void)0)

#define vector_deinit(vector)                                                                      \
    (free((vector)->items), (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

typedef VECTOR(uint32_t) id_list;
typedef VECTOR(const char *) string_list;
