// From the snapshots of one function, each with its own lifetime, to versions of the whole.
//
//     piece A   read at 1 s, never changed
//     piece B   read at 2 s, found changed at 5 s      version 1, from the start: A and B
//     piece C   read at 5 s, at B's address            version 2, from 5 s: A and C
//
// That holds if C is B with a few bytes patched. If it is other code, version 2 has A only if A
// was read again at 5 s or later.
#include "ingest/jit/source.h"

enum {
    // Patching a call or a jump changes a few bytes, and other code nearly all.
    MOST_PATCHED_PERCENT = 25,
    // On average. Past that, a version has only what was read anew for it.
    MOST_VERSIONS_OF_A_PIECE = 64
};

typedef VECTOR(const struct saved_piece *) piece_references;

static uint64_t time_of_change(const struct saved_piece *piece)
{
    return piece->snapshot->changed ? piece->snapshot->changed : UINT64_MAX;
}

static int compare_first_readings(const void *first, const void *second)
{
    const struct saved_piece *a = first, *b = second;
    return a->snapshot->from != b->snapshot->from ? COMPARE(a->snapshot->from, b->snapshot->from)
                                                  : COMPARE(a->snapshot, b->snapshot);
}

static int compare_addresses(const void *first, const void *second)
{
    const struct saved_piece *const *a = first, *const *b = second;
    return (*a)->code.start != (*b)->code.start ? COMPARE((*a)->code.start, (*b)->code.start)
                                                : COMPARE(*a, *b);
}

static struct saved_version make_version(piece_references *current, uint64_t since,
                                         struct arena *arena)
{
    vector_sort(current, compare_addresses);
    struct code_piece *pieces = arena_allocate(arena, current->count, sizeof *pieces);
    uint64_t *first_seen = arena_allocate(arena, current->count, sizeof *first_seen);
    for (size_t i = 0; i < current->count; i++) {
        pieces[i] = current->items[i]->code;
        first_seen[i] = current->items[i]->snapshot->from;
    }
    return (struct saved_version){
        .since = since, .pieces = pieces, .first_seen = first_seen, .count = current->count};
}

bool jit_is_other_code(const struct saved_version *old, const struct saved_version *new)
{
    uint64_t compared = 0, different = 0, shared = 0;
    for (size_t i = 0, j = 0; i < old->count && j < new->count;) {
        const struct code_piece *a = &old->pieces[i], *b = &new->pieces[j];
        runtime_address a_end = a->start + a->bytes.size, b_end = b->start + b->bytes.size;
        bool is_shared = a->bytes.data == b->bytes.data;
        shared += is_shared;
        runtime_address end = is_shared ? 0 : MINIMUM(a_end, b_end);
        for (runtime_address at = MAXIMUM(a->start, b->start); at < end; at++) {
            compared++;
            different += a->bytes.data[at - a->start] != b->bytes.data[at - b->start];
        }
        *(a_end < b_end ? &i : &j) += 1;
    }
    return compared ? 100 * different > MOST_PATCHED_PERCENT * compared : shared < old->count;
}

static bool was_seen_to_hold(const struct saved_piece *piece, uint64_t moment)
{
    return MAXIMUM(piece->snapshot->from, piece->snapshot->until) >= moment;
}

// Memory is read again only where samples hit it, so once some of a function is other code, the
// rest is likely to be so too.
static void add_version(version_list *versions, piece_references *current, uint64_t since,
                        struct arena *arena)
{
    struct saved_version version = make_version(current, since, arena);
    if (versions->count && jit_is_other_code(vector_last(versions), &version)) {
        for (size_t i = versions->count; i-- > 0 && !versions->items[i].was_replaced;)
            versions->items[i].was_replaced = true;
        vector_keep_if(piece, current, was_seen_to_hold(*piece, since));
        version = make_version(current, since, arena);
    }
    vector_push(versions, version);
}

void jit_find_versions(struct saved_piece *pieces, size_t count, struct arena *arena,
                       version_list *versions)
{
    qsort(pieces, count, sizeof *pieces, compare_first_readings);
    versions->count = 0;
    SCOPED_VECTOR piece_references current = {0};
    // A version has all that was seen before any of it changed, and stands until more is seen.
    for (size_t next = 0, listed = 0; next < count; listed += current.count) {
        if (listed > MOST_VERSIONS_OF_A_PIECE * count)
            current.count = 0;
        uint64_t since = next ? pieces[next].snapshot->from : 0, end = UINT64_MAX;
        vector_keep_if(piece, &current, time_of_change(*piece) > since);
        vector_each(piece, &current)
            end = MINIMUM(end, time_of_change(*piece));
        for (; next < count && (pieces[next].snapshot->from < end || !current.count); next++) {
            vector_push(&current, &pieces[next]);
            end = MINIMUM(end, time_of_change(&pieces[next]));
        }
        add_version(versions, &current, since, arena);
    }
}
