#include "view/sort_keys.h"

#include "base/buffer.h"
#include "base/text.h"
#include "profile/counting/counter.h"
#include "view/intervals.h"
#include "view/parts.h"
#include "view/source_keys.h"

void key_sources_deinit(struct key_sources *sources)
{
    free(sources->debug_locations);
    map_deinit(&sources->file_numbers);
    innermost_functions_deinit(&sources->innermost);
}

static const struct location *location_of(const struct key_sources *sources, uint32_t id)
{
    return &sources->profile->locations.items[key_location(sources, id)];
}

static const struct context *context_of(const struct key_sources *sources, uint32_t id)
{
    return &sources->profile->contexts.items[id];
}

static uint64_t symbol_identity(struct key_sources *sources, uint32_t id)
{
    return sources->frames
               ? sources->frames->frames.items[id].routine
               : profile_function_leader(sources->profile, location_of(sources, id)->function);
}

// Also makes the routine the row's subject.
static void symbol_columns(struct table *table, struct key_sources *sources, uint32_t id)
{
    const struct frames *frames =
        sources->frames ? sources->frames : &(struct frames){sources->profile};
    uint32_t routine = IF_ROW(table, symbol_identity(sources, id));
    const struct function *entry = IF_ROW(table, routine_entry(frames, routine));
    bool is_function = routine_is_function(frames, routine);
    routine_columns(table, "Function", frames, routine, !is_function);
    address_column(table, "address", NULL,
                   is_function && !function_is_rest(entry) ? entry->symbol.start : NO_ADDRESS);
    if (!entry)
        return;
    struct row_subject *subject = vector_last(&table->rows);
    subject->function = is_function ? routine : location_of(sources, id)->function;
    subject->inlined = is_function ? NULL : entry->symbol.raw_name;
}

static uint64_t object_identity(struct key_sources *sources, uint32_t id)
{
    return (uintptr_t)profile_image_path(sources->profile, location_of(sources, id)->image);
}

static void object_column(struct table *table, struct key_sources *sources, uint32_t id)
{
    path_column(table, "dso", "Object",
                profile_image_path(sources->profile, location_of(sources, id)->image));
}

static uint64_t name_identity(struct key_sources *sources, uint32_t id)
{
    return (uintptr_t)context_of(sources, id)->thread_name;
}

static void name_column(struct table *table, struct key_sources *sources, uint32_t id)
{
    text_column(table, "comm", "Command", context_of(sources, id)->thread_name);
}

// The two functions of a key that is a number in the context.
#define NUMBER_KEY(member, title, unknown)                                                         \
    static uint64_t member##_identity(struct key_sources *sources, uint32_t id)                    \
    {                                                                                              \
        return context_of(sources, id)->member;                                                    \
    }                                                                                              \
    static void member##_column(struct table *table, struct key_sources *sources, uint32_t id)     \
    {                                                                                              \
        int32_t number = IF_ROW(table, context_of(sources, id)->member);                           \
        number_column(table, #member, title, number == (unknown) ? NO_NUMBER : number);            \
    }

NUMBER_KEY(pid, "PID", UNKNOWN_TASK)
NUMBER_KEY(tid, "TID", UNKNOWN_TASK)
NUMBER_KEY(cpu, "CPU", UNKNOWN_CPU)

const struct sort_key symbol_key = {.name = "sym",
                                    .perf_name = "symbol",
                                    .meaning = ROWS_ARE_FUNCTIONS,
                                    .dimensions = 0,
                                    .identity = symbol_identity,
                                    .columns = symbol_columns};

static const struct sort_key *const all_keys[] = {
    &symbol_key,
    &(const struct sort_key){.name = "dso",
                             .perf_name = NULL,
                             .meaning = ROWS_ARE_OBJECTS,
                             .dimensions = 0,
                             .identity = object_identity,
                             .columns = object_column},
    &(const struct sort_key){.name = "comm",
                             .perf_name = NULL,
                             .meaning = ROWS_ARE_THREADS,
                             .dimensions = BY_THREAD_NAME,
                             .identity = name_identity,
                             .columns = name_column},
    &(const struct sort_key){.name = "pid",
                             .perf_name = "tgid",
                             .meaning = ROWS_ARE_THREADS,
                             .dimensions = BY_PROCESS,
                             .identity = pid_identity,
                             .columns = pid_column},
    &(const struct sort_key){.name = "tid",
                             .perf_name = NULL,
                             .meaning = ROWS_ARE_THREADS,
                             .dimensions = BY_THREAD,
                             .identity = tid_identity,
                             .columns = tid_column},
    &(const struct sort_key){.name = "cpu",
                             .perf_name = NULL,
                             .meaning = ROWS_ARE_THREADS,
                             .dimensions = BY_CPU,
                             .identity = cpu_identity,
                             .columns = cpu_column},
    &source_line_key,
    &source_file_key,
    &inlined_key,
    &time_key,
};

_Static_assert(ARRAY_LENGTH(all_keys) <= MAX_FACETS, "a report can use every key at once");

struct error *sort_keys_add(sort_key_list *keys, const char *name)
{
    SCOPED_BUFFER struct buffer known = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(all_keys); i++) {
        const struct sort_key *key = all_keys[i];
        buffer_add_format(&known, "%s%s", known.count ? ", " : "", key->name);
        if (!text_equals(name, key->name) && text_compare(name, key->perf_name) != 0)
            continue;
        if (!vector_contains(keys, key))
            vector_push(keys, key);
        return NULL;
    }
    return error_usage("\"%s\" is no sort key; choose from %s", name, buffer_string(&known));
}

void sort_keys_prepare(const sort_key_list *keys, struct key_sources *sources,
                       const struct group *groups, size_t count)
{
    const struct frames *frames =
        sources->frames ? sources->frames : &(struct frames){sources->profile};
    vector_each(key, keys) {
        if ((*key)->identity != symbol_identity)
            continue;
        SCOPED_FREE bool *is_shown = allocate(frames_routine_count(frames), sizeof *is_shown);
        for (size_t i = 0; i < count; i++)
            is_shown[symbol_identity(sources, groups[i].location)] = true;
        frames_prepare_labels(frames, is_shown);
    }
}

unsigned sort_keys_dimensions(const sort_key_list *keys)
{
    unsigned dimensions = 0;
    vector_each(key, keys)
        dimensions |= (*key)->dimensions;
    return dimensions;
}

enum row_meaning sort_keys_meaning(const sort_key_list *keys)
{
    enum row_meaning meaning = ROWS_ARE_THREADS;
    vector_each(key, keys)
        meaning = MINIMUM(meaning, (*key)->meaning);
    return meaning;
}

struct facet sort_key_facet(const struct sort_key *key, struct key_sources *sources)
{
    const struct profile *profile = sources->profile;
    size_t count = key->dimensions   ? profile->contexts.count
                   : sources->frames ? sources->frames->frames.count
                                     : profile->locations.count;
    struct facet facet = {reallocate(NULL, count, sizeof *facet.values), key->dimensions != 0};
    // Identities may be pointers; numbering them in order of appearance makes them repeatable.
    SCOPED_MAP MAP(struct { uint64_t key; }) numbers = {0};
    uint64_t last = 0;
    for (uint32_t id = 0; id < count; id++) {
        uint64_t identity = key->identity(sources, id);
        facet.values[id] =
            id > 0 && identity == last ? facet.values[id - 1] : map_intern(&numbers, identity);
        last = identity;
    }
    return facet;
}
