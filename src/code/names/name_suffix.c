#include "code/names/name_suffix.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>

enum suffix_kind {
    SUFFIX_FRAGMENT,
    SUFFIX_PART,
    SUFFIX_OTHER
};

static const struct suffix {
    const char *word;
    enum suffix_kind kind;
    bool is_for_cxx; // a common word, so it counts only after a mangled name
} suffixes[] = {
    // clang-format off
    {"cold", SUFFIX_FRAGMENT}, {"warm", SUFFIX_FRAGMENT}, {"__part", SUFFIX_FRAGMENT},
    {"eh", SUFFIX_FRAGMENT}, {"part", SUFFIX_PART},
    // Clones, and what makes a local name unique
    {"isra", SUFFIX_OTHER}, {"constprop", SUFFIX_OTHER}, {"specialized", SUFFIX_OTHER},
    {"simdclone", SUFFIX_OTHER}, {"localalias", SUFFIX_OTHER}, {"lto_priv", SUFFIX_OTHER},
    {"llvm", SUFFIX_OTHER}, {"__uniq", SUFFIX_OTHER},
    // Parallel regions
    {"_omp_fn", SUFFIX_OTHER}, {"_omp_cpyfn", SUFFIX_OTHER}, {"_loopfn", SUFFIX_OTHER},
    {"omp_outlined", SUFFIX_OTHER}, {"omp_outlined_debug__", SUFFIX_OTHER},
    {"omp_task_entry", SUFFIX_OTHER}, {"omp_par", SUFFIX_OTHER},
    // Coroutines
    {"actor", SUFFIX_OTHER, true}, {"resume", SUFFIX_OTHER, true},
    {"destroy", SUFFIX_OTHER, true}, {"cleanup", SUFFIX_OTHER, true},
    {"noalloc", SUFFIX_OTHER, true},
    // clang-format on
};

// Shortens `*length` by the suffix that ends there, with its numbers. NULL if there is none.
static const struct suffix *take_suffix(const char *name, size_t *length)
{
    static const struct suffix number = {"", SUFFIX_OTHER};
    size_t end = *length;
    for (const char *dot; (dot = memrchr(name, '.', end)) && dot > name; end = dot - name) {
        size_t size = name + end - dot - 1;
        for (const struct suffix *at = suffixes; at < suffixes + ARRAY_LENGTH(suffixes); at++) {
            if (strlen(at->word) == size && memcmp(at->word, dot + 1, size) == 0 &&
                (!at->is_for_cxx || text_starts_with(name, "_Z"))) {
                *length = dot - name;
                return at;
            }
        }
        if (strspn(dot + 1, "0123456789") < size)
            break;
    }
    if (end == *length)
        return NULL;
    *length = end;
    return &number;
}

size_t fragment_owner_length(const char *raw_name)
{
    size_t length = strlen(raw_name), owner = 0;
    for (const struct suffix *suffix;
         (suffix = take_suffix(raw_name, &length)) && suffix->kind == SUFFIX_FRAGMENT;)
        owner = length;
    return owner;
}

size_t part_owner_length(const char *raw_name)
{
    if (!strchr(raw_name, '.'))
        return 0;
    size_t owner = fragment_owner_length(raw_name), length = owner ? 0 : strlen(raw_name);
    for (const struct suffix *suffix; (suffix = take_suffix(raw_name, &length));)
        owner = suffix->kind == SUFFIX_PART ? length : owner;
    return owner;
}

size_t length_without_rust_hash(struct bytes raw_name)
{
    size_t hash_length = strlen("17h0123456789abcdefE"), length = raw_name.size - hash_length;
    bool has_hash = raw_name.size > hash_length && bytes_start_with(raw_name, "_ZN") &&
                    bytes_start_with(bytes_from(raw_name, length), "17h");
    return has_hash ? length : raw_name.size;
}

// gcc names a coroutine's body after its one parameter, the frame, whose type holds the real name
// as an identifier: _Z4nextPZ4nextlE14_Z4nextl.Frame.actor is the body of _Z4nextl.
static struct bytes name_in_coroutine_frame(struct bytes name)
{
    enum {
        FRAME_LENGTH = sizeof ".Frame" - 1
    };
    const char *text = (const char *)name.data;
    if (name.size <= FRAME_LENGTH || !text_starts_with(text, "_Z") ||
        strncasecmp(text + name.size - FRAME_LENGTH, ".Frame", FRAME_LENGTH) != 0)
        return name;
    for (size_t start = 1; start < name.size - FRAME_LENGTH; start++) {
        if (!isdigit((unsigned char)text[start - 1]) || !text_starts_with(text + start, "_Z"))
            continue;
        size_t digits = start;
        while (isdigit((unsigned char)text[digits - 1]))
            digits--;
        if (strtoul(text + digits, NULL, 10) == name.size - start)
            return bytes_slice(name, start, name.size - start - FRAME_LENGTH);
    }
    return name;
}

struct bytes written_raw_name(const char *raw_name)
{
    size_t length = strlen(raw_name);
    while (take_suffix(raw_name, &length))
        continue;
    return name_in_coroutine_frame((struct bytes){(const uint8_t *)raw_name, length});
}
