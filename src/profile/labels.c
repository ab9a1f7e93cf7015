#include "profile/labels.h"

#include "base/text.h"
#include "code/image/function_names.h"
#include "code/names/demangle.h"
#include "code/names/name_suffix.h"
#include "code/names/short_name.h"

#include <inttypes.h>

// Demangling drops Rust's hashes, the digit that tells C++'s constructors or destructors apart,
// Ada's overload numbers, and the "L" of what is static. So only the small letters count.
static uint64_t rough_name(struct profile *profile, struct function *function)
{
    (void)profile;
    const char *raw_name = function->symbol.raw_name;
    SCOPED_BUFFER struct buffer name = {0};
    if (text_starts_with(raw_name, "_R") && demangle(raw_name, &name))
        return hash_bytes(name.items, name.count);
    struct bytes written = written_raw_name(raw_name);
    const char *text = (const char *)written.data;
    size_t length = length_without_rust_hash(written);
    uint64_t hash = 0, word = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] < 'a')
            continue;
        word = word << 8 | (uint8_t)text[i];
        if (word >> 56) {
            hash = hash_step(hash, word);
            word = 0;
        }
    }
    return hash_step(hash, word);
}

struct name_in_image {
    uint64_t name, image;
};

typedef MAP(struct {
    struct name_in_image key;
    uint32_t count;
}) name_counts;

static void keep_repeated(struct profile *profile, function_list *functions,
                          uint64_t (*name_of)(struct profile *, struct function *))
{
    SCOPED_MAP name_counts counts = {0};
    SCOPED_VECTOR id_list names = {0};
    vector_each(function, functions) {
        uint32_t name = map_intern(
            &counts, (struct name_in_image){name_of(profile, *function), (*function)->image});
        counts.items[name].count++;
        vector_push(&names, name);
    }
    size_t kept = 0;
    for (size_t i = 0; i < names.count; i++)
        if (counts.items[names.items[i]].count > 1)
            functions->items[kept++] = functions->items[i];
    functions->count = kept;
}

static uint64_t whole_name(struct profile *profile, struct function *function)
{
    const char *name = function_name(profile, function, &profile->strings.arena);
    return hash_bytes(name, strlen(name));
}

static uint64_t name_and_mark(struct profile *profile, struct function *function)
{
    return hash_step(whole_name(profile, function), (uintptr_t)function->mark);
}

void keep_lookalikes(struct profile *profile, function_list *functions)
{
    keep_repeated(profile, functions, rough_name);
    keep_repeated(profile, functions, whole_name);
}

static void mark_by_address(struct profile *profile, struct function *function)
{
    function->mark = arena_format(&profile->strings.arena, "0x%" PRIx64, function->symbol.start);
}

static void mark_lookalikes(struct profile *profile)
{
    SCOPED_VECTOR function_list alike = {0};
    vector_each(function, &profile->functions) {
        if (function->symbol.raw_name && !function->leader_after &&
            !image_set_origin(profile->images, function->image)->generated)
            vector_push(&alike, function);
    }
    keep_lookalikes(profile, &alike);
    vector_each(each, &alike) {
        struct function *function = *each;
        const char *file =
            image_file_of_static(profile_image(profile, function->image), &function->symbol);
        if (file)
            function->mark = string_pool_add_string(&profile->strings, path_base_name(file));
        else
            mark_by_address(profile, function);
    }
    keep_repeated(profile, &alike, name_and_mark);
    vector_each(function, &alike)
        mark_by_address(profile, *function);
}

const char *profile_marked_name(struct profile *profile, uint32_t id)
{
    if (!profile->has_marks)
        mark_lookalikes(profile);
    profile->has_marks = true;
    const struct function *function = &profile->functions.items[id];
    const char *name = profile_function_name(profile, id);
    SCOPED_VECTOR string_list folded = {0};
    image_list_folded(profile_image(profile, function->image), &function->symbol, &profile->strings,
                      &folded);
    if (!function->mark && !folded.count)
        return name;
    SCOPED_BUFFER struct buffer label = {0};
    buffer_add_string(&label, name);
    if (function->mark)
        buffer_add_format(&label, " [%s]", function->mark);
    if (folded.count)
        buffer_add_format(&label, " [+%zu" FOLDED_MARK, folded.count);
    return string_pool_add(&profile->strings, label.items, label.count);
}
