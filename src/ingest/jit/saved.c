// The code that our recorder saved: bytes for the functions of a map, and functions without names.
#include "ingest/jit/source.h"

static void map_doubts(struct jit_source *source, const struct carried_code *code, uint32_t doubts,
                       uint64_t since)
{
    jit_source_map(source, code->address, code->address + code->bytes.size, NO_ID, doubts, since);
}

// A snapshot is known to hold only between its first and its last reading:
//
//     unchecked | from ... no doubt ... until | changed, or unchecked if it was not read again
struct jit_source *jit_read_doubts(const struct jit_reading *reading,
                                   const struct jit_process *process)
{
    if (!process->snapshots.count)
        return NULL;
    struct jit_source *source = jit_source_create(reading->input);
    vector_each(snapshot, &process->snapshots) {
        const struct carried_code *code = *snapshot;
        map_doubts(source, code, DOUBT_UNCHECKED_CODE, 0);
        map_doubts(source, code, 0, code->from);
        map_doubts(source, code, code->changed ? DOUBT_CHANGED_CODE : DOUBT_UNCHECKED_CODE,
                   saturating_add(code->until, 1));
    }
    return source;
}

// Cuts a snapshot at the bounds of the map's functions, which are mapped in order of address.
static void cut_snapshot(const struct carried_code *code, const struct jit_source *map,
                         piece_list *named, piece_list *unnamed)
{
    const struct mapping *ranges = map ? map->space.mappings.items : NULL;
    size_t count = map ? map->space.mappings.count : 0;
    size_t next = count_up_to(ranges, count, end, code->address);
    runtime_address end = code->address + code->bytes.size;
    for (runtime_address at = code->address, stop = 0; at < end; at = stop) {
        bool is_named = next < count && ranges[next].start <= at;
        uint32_t function = is_named ? ranges[next].image : NO_ID;
        stop = next < count ? ranges[next].start : end;
        while (is_named && next < count && ranges[next].image == function &&
               ranges[next].start == stop)
            stop = ranges[next++].end;
        stop = MINIMUM(stop, end);
        struct code_piece piece = {at, bytes_slice(code->bytes, at - code->address, stop - at)};
        if (!is_named || map->code.compilations.items[function].form == FORM_NAME)
            vector_push(
                is_named ? named : unnamed,
                (struct saved_piece){.code = piece, .snapshot = code, .function = function});
    }
}

static int compare_functions(const void *a, const void *b)
{
    return COMPARE(((const struct saved_piece *)a)->function,
                   ((const struct saved_piece *)b)->function);
}

// Takes the pieces of one function from a list that is sorted by function.
static bool take_function(piece_list *pieces, size_t *next, struct arena *arena,
                          version_list *versions)
{
    size_t first = *next;
    while (*next < pieces->count && pieces->items[*next].function == pieces->items[first].function)
        ++*next;
    if (*next > first)
        jit_find_versions(&pieces->items[first], *next - first, arena, versions);
    return *next > first;
}

static uint32_t add_version(struct generated_code *code, struct compilation compilation,
                            const struct saved_version *version)
{
    compilation.form = FORM_PIECES;
    compilation.pieces = version->pieces;
    compilation.count = version->count;
    vector_push(&code->compilations, compilation);
    return code->compilations.count - 1;
}

// A map has no times, so it names the last code at an address, and perhaps not what that replaced.
//
//     map         0x1000 "f"
//     snapshots   0x1000 at 1 s      named f, but with DOUBT_REUSED_ADDRESS
//                 0x1000 at 5 s      other code: named f
static void give_bytes(struct jit_source *map, piece_list *pieces)
{
    SCOPED_VECTOR version_list versions = {0};
    size_t range_count = map->space.mappings.count;
    for (size_t next = 0; take_function(pieces, &next, &map->code.arena, &versions);) {
        uint32_t function = pieces->items[next - 1].function;
        struct compilation named = map->code.compilations.items[function];
        uint32_t first_version = map->code.compilations.count;
        vector_each(version, &versions)
            add_version(&map->code, named, version);
        size_t at = count_up_to(map->space.mappings.items, range_count, end, named.start);
        for (; at < range_count && map->space.mappings.items[at].start < named.start + named.size;
             at++) {
            struct mapping range = map->space.mappings.items[at];
            if (range.image != function)
                continue;
            map->space.mappings.items[at].image = first_version;
            vector_each(version, &versions)
                jit_source_map(
                    map, range.start, range.end, first_version + vector_index(&versions, version),
                    version->was_replaced ? DOUBT_REUSED_ADDRESS : range.doubts, version->since);
        }
    }
}

static void add_unnamed(struct jit_source *source, const struct saved_version *version,
                        const void *identity)
{
    runtime_address start = version->pieces[0].start, end = start;
    for (size_t i = 0; i < version->count; i++)
        end = MAXIMUM(end, version->pieces[i].start + version->pieces[i].bytes.size);
    struct compilation extent = {
        .start = start, .size = MINIMUM(end - start, UINT32_MAX), .identity = identity};
    uint32_t id = add_version(&source->code, extent, version);
    for (size_t i = 0; i < version->count; i++) {
        const struct code_piece *piece = &version->pieces[i];
        jit_source_map(source, piece->start, piece->start + piece->bytes.size, id, 0,
                       MAXIMUM(version->since, version->first_seen[i]));
    }
}

static int compare_latest_first(const void *first, const void *second)
{
    const struct mapping *a = first, *b = second;
    return a->since != b->since ? COMPARE(b->since, a->since) : COMPARE(a->image, b->image);
}

// Memory is read after a sample has hit it, so the first reading also stands for the time before.
static void backdate_first_readings(struct jit_source *source)
{
    vector_sort(&source->space.mappings, compare_latest_first);
    for (size_t i = 0, count = source->space.mappings.count; i < count; i++)
        vector_push(&source->space.mappings, source->space.mappings.items[i])->since = 0;
}

struct jit_source *jit_read_snapshots(const struct jit_reading *reading,
                                      const struct jit_process *process, struct jit_source *map)
{
    SCOPED_VECTOR piece_list named = {0}, unnamed = {0};
    vector_each(snapshot, &process->snapshots)
        cut_snapshot(*snapshot, map, &named, &unnamed);
    vector_sort(&named, compare_functions);
    if (map)
        give_bytes(map, &named);
    if (!unnamed.count)
        return NULL;

    struct jit_source *source = jit_source_create(reading->input);
    jit_join_pieces(&unnamed, reading->input->host.architecture);
    vector_sort(&unnamed, compare_functions);
    SCOPED_VECTOR version_list versions = {0};
    for (size_t next = 0; take_function(&unnamed, &next, &source->code.arena, &versions);) {
        vector_each(version, &versions)
            add_unnamed(source, version, versions.items->pieces);
    }
    backdate_first_readings(source);
    return source;
}
