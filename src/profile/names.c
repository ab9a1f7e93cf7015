#include "profile/names.h"

#include "base/sort.h"
#include "base/text.h"
#include "code/image/function_names.h"
#include "code/names/demangle.h"
#include "code/names/name_suffix.h"
#include "code/names/short_name.h"
#include "format/jit/quirks.h"
#include "profile/profile.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

// Each is zero until it is made.
struct entry {
    _Atomic(const char *) name;
    atomic_uint folded_after; // one more than the number of functions that were folded into it
    bool is_lookalike;
    const char *mark;
};

struct name_cache {
    const struct image_set *images;
    const struct function *functions;
    size_t count;

    struct entry *entries;
    pthread_mutex_t arena_lock;
    struct arena arena;

    pthread_mutex_t label_lock;
    atomic_bool has_lookalikes;          // they are listed, or someone with the lock is at it
    VECTOR(struct sort_item) lookalikes; // by the hash of their names
    struct string_pool labels;
};

struct name_cache *name_cache_create(const struct image_set *images,
                                     const struct function *functions, size_t count)
{
    struct name_cache *cache = allocate(1, sizeof *cache);
    *cache = (struct name_cache){.images = images,
                                 .functions = functions,
                                 .count = count,
                                 .entries = allocate(count, sizeof *cache->entries),
                                 .arena_lock = PTHREAD_MUTEX_INITIALIZER,
                                 .label_lock = PTHREAD_MUTEX_INITIALIZER};
    return cache;
}

void name_cache_destroy(struct name_cache *cache)
{
    if (!cache)
        return;
    free(cache->entries);
    arena_deinit(&cache->arena);
    vector_deinit(&cache->lookalikes);
    string_pool_deinit(&cache->labels);
    free(cache);
}

void name_cache_append(struct name_cache *cache, const struct function *functions)
{
    size_t id = cache->count++;
    cache->functions = functions;
    cache->entries = reallocate(cache->entries, cache->count, sizeof *cache->entries);
    memset(&cache->entries[id], 0, sizeof *cache->entries);
}

static struct image *image_of(const struct name_cache *cache, uint32_t id)
{
    return image_set_get(cache->images, cache->functions[id].image);
}

// Two threads may both make a name. The copies are equal, and both last.
const char *name_cache_name(struct name_cache *cache, uint32_t id)
{
    enum {
        USUAL_LENGTH = 1000 // growing takes a lock that all threads share
    };
    const char *name = atomic_load_explicit(&cache->entries[id].name, memory_order_acquire);
    if (name)
        return name;
    name = cache->functions[id].symbol.raw_name;
    if (!name)
        return NULL;
    SCOPED_BUFFER struct buffer readable = {0};
    vector_reserve(&readable, USUAL_LENGTH);
    if (image_demangle(image_of(cache, id), name, &readable) ||
        add_name_without_tier(&readable, name)) {
        pthread_mutex_lock(&cache->arena_lock);
        name = arena_copy(&cache->arena, readable.items, readable.count);
        pthread_mutex_unlock(&cache->arena_lock);
    }
    atomic_store_explicit(&cache->entries[id].name, name, memory_order_release);
    return name;
}

// Demangling drops Rust's hashes, the digit that tells C++'s constructors or destructors apart,
// Ada's overload numbers, and the "L" of what is static. So only the small letters count.
static uint64_t rough_name(struct name_cache *cache, uint32_t id)
{
    const char *raw_name = cache->functions[id].symbol.raw_name;
    SCOPED_BUFFER struct buffer name = {0};
    if (text_starts_with(raw_name, "_R") && demangle(raw_name, &name))
        return hash_bytes(name.items, name.count);
    struct bytes written = written_raw_name(raw_name);
    const char *text = (const char *)written.data;
    size_t length = length_without_rust_hash(written);
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++) {
        uint64_t mask = text[i] < 'a' ? 0 : UINT64_MAX; // a branch here could not be predicted
        hash += ((hash << 5) + (uint8_t)text[i]) & mask;
    }
    return hash;
}

static uint64_t whole_name(struct name_cache *cache, uint32_t id)
{
    const char *name = name_cache_name(cache, id);
    return hash_bytes(name, strlen(name));
}

static uint64_t name_and_mark(struct name_cache *cache, uint32_t id)
{
    return hash_step(whole_name(cache, id), (uintptr_t)cache->entries[id].mark);
}

static void keep_repeated(struct name_cache *cache, id_list *ids,
                          uint64_t (*hash_of)(struct name_cache *, uint32_t))
{
    SCOPED_MAP MAP(struct {
        struct name_in_image {
            uint64_t name, image;
        } key;
        uint32_t count;
    }) counts = {0};
    SCOPED_VECTOR id_list names = {0};
    vector_each(id, ids) {
        uint32_t name = map_intern(
            &counts, (struct name_in_image){hash_of(cache, *id), cache->functions[*id].image});
        counts.items[name].count++;
        vector_push(&names, name);
    }
    size_t kept = 0;
    for (size_t i = 0; i < names.count; i++)
        if (counts.items[names.items[i]].count > 1)
            ids->items[kept++] = ids->items[i];
    ids->count = kept;
}

void keep_lookalikes(struct name_cache *cache, id_list *ids)
{
    keep_repeated(cache, ids, rough_name);
    keep_repeated(cache, ids, whole_name);
}

static const char *address_mark(struct name_cache *cache, uint32_t id)
{
    return arena_format(&cache->labels.arena, "0x%" PRIx64, cache->functions[id].symbol.start);
}

static void list_lookalikes(struct name_cache *cache)
{
    if (cache->has_lookalikes)
        return;
    cache->has_lookalikes = true;
    SCOPED_VECTOR id_list alike = {0};
    for (uint32_t id = 0; id < cache->count; id++) {
        const struct function *function = &cache->functions[id];
        if (function->symbol.raw_name && !function->leader_after &&
            !image_set_origin(cache->images, function->image)->generated)
            vector_push(&alike, id);
    }
    keep_lookalikes(cache, &alike);
    vector_each(id, &alike) {
        cache->entries[*id].is_lookalike = true;
        vector_push(&cache->lookalikes, (struct sort_item){whole_name(cache, *id), *id});
    }
    sort_by_key(cache->lookalikes.items, cache->lookalikes.count);
}

// A mark may need debug information, so only the functions of one name get theirs at a time.
static void mark_lookalikes(struct name_cache *cache, uint64_t name)
{
    SCOPED_VECTOR id_list alike = {0};
    const struct sort_item *items = cache->lookalikes.items;
    for (size_t end = count_up_to(items, cache->lookalikes.count, key, name);
         end && items[end - 1].key == name; end--)
        vector_push(&alike, items[end - 1].index);
    vector_each(id, &alike) {
        const char *mark = image_function_mark(image_of(cache, *id), &cache->functions[*id].symbol,
                                               name_cache_name(cache, *id));
        cache->entries[*id].mark =
            mark ? string_pool_add_string(&cache->labels, mark) : address_mark(cache, *id);
    }
    keep_repeated(cache, &alike, name_and_mark);
    vector_each(id, &alike)
        cache->entries[*id].mark = address_mark(cache, *id);
}

static unsigned folded_count(struct name_cache *cache, uint32_t id)
{
    atomic_uint *after = &cache->entries[id].folded_after;
    if (!*after) {
        SCOPED(string_pool_deinit) struct string_pool strings = {0};
        SCOPED_VECTOR string_list folded = {0};
        image_list_folded(image_of(cache, id), &cache->functions[id].symbol, &strings, &folded);
        atomic_store_explicit(after, folded.count + 1, memory_order_relaxed);
    }
    return *after - 1;
}

void name_cache_prepare_label(struct name_cache *cache, uint32_t id)
{
    if (!cache->has_lookalikes && pthread_mutex_trylock(&cache->label_lock) == 0) {
        list_lookalikes(cache);
        pthread_mutex_unlock(&cache->label_lock);
    }
    if (name_cache_name(cache, id))
        folded_count(cache, id);
}

static const char *marked_name(struct name_cache *cache, uint32_t id)
{
    list_lookalikes(cache);
    if (cache->entries[id].is_lookalike && !cache->entries[id].mark)
        mark_lookalikes(cache, whole_name(cache, id));
    const char *name = name_cache_name(cache, id);
    unsigned folded = folded_count(cache, id);
    if (!cache->entries[id].mark && !folded)
        return name;
    SCOPED_BUFFER struct buffer label = {0};
    buffer_add_string(&label, name);
    if (cache->entries[id].mark)
        buffer_add_format(&label, " [%s]", cache->entries[id].mark);
    if (folded)
        buffer_add_format(&label, " [+%u" FOLDED_MARK, folded);
    return string_pool_add(&cache->labels, label.items, label.count);
}

static const char *unnamed_label(struct name_cache *cache, const struct function *function)
{
    if (image_is_marker(function->image))
        return image_set_origin(cache->images, function->image)->path;
    if (function_is_rest(function))
        return "[unnamed]";
    SCOPED_BUFFER struct buffer label = {0};
    buffer_add_string(&label, "[unnamed 0x");
    buffer_add_hex(&label, function->symbol.start);
    buffer_add_char(&label, ']');
    return string_pool_add(&cache->labels, label.items, label.count);
}

const char *name_cache_label(struct name_cache *cache, uint32_t id)
{
    const struct function *function = &cache->functions[id];
    pthread_mutex_lock(&cache->label_lock);
    const char *label =
        function->symbol.raw_name ? marked_name(cache, id) : unnamed_label(cache, function);
    pthread_mutex_unlock(&cache->label_lock);
    return label;
}
