// From the snapshots of one function, each with its own lifetime, to versions of the whole.
#include "ingest/jit/source.h"

enum {
    // Patching a call or a jump changes a few bytes, and other code nearly all.
    MOST_PATCHED_PERCENT = 25
};

typedef VECTOR(const struct saved_piece *) piece_references;

static uint64_t end_of_life(const struct saved_piece *piece)
{
    return piece->snapshot->changed ? piece->snapshot->changed : UINT64_MAX;
}

static int compare_births(const void *first, const void *second)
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

static struct saved_version make_version(piece_references *alive, uint64_t since,
                                         struct arena *arena)
{
    vector_sort(alive, compare_addresses);
    struct code_piece *pieces = arena_allocate(arena, alive->count, sizeof *pieces);
    uint64_t *first_seen = arena_allocate(arena, alive->count, sizeof *first_seen);
    for (size_t i = 0; i < alive->count; i++) {
        pieces[i] = alive->items[i]->code;
        first_seen[i] = alive->items[i]->snapshot->from;
    }
    return (struct saved_version){since, pieces, first_seen, alive->count};
}

bool jit_is_other_code(const struct saved_version *old, const struct saved_version *new)
{
    uint64_t compared = 0, different = 0;
    for (size_t i = 0, j = 0; i < old->count && j < new->count;) {
        const struct code_piece *a = &old->pieces[i], *b = &new->pieces[j];
        runtime_address a_end = a->start + a->bytes.size, b_end = b->start + b->bytes.size;
        for (runtime_address at = MAXIMUM(a->start, b->start); at < MINIMUM(a_end, b_end); at++) {
            compared++;
            different += a->bytes.data[at - a->start] != b->bytes.data[at - b->start];
        }
        *(a_end < b_end ? &i : &j) += 1;
    }
    return !compared || 100 * different > MOST_PATCHED_PERCENT * compared;
}

void jit_find_versions(struct saved_piece *pieces, size_t count, struct arena *arena,
                       version_list *versions)
{
    qsort(pieces, count, sizeof *pieces, compare_births);
    versions->count = 0;
    SCOPED_VECTOR piece_references alive = {0};
    uint64_t since = 0;
    for (size_t born = 0; born < count;) {
        // A version lasts until the first of its pieces changes, and has all that were seen by
        // then.
        uint64_t end = UINT64_MAX;
        vector_each(piece, &alive)
            end = MINIMUM(end, end_of_life(*piece));
        for (; born < count && (pieces[born].snapshot->from < end || !alive.count); born++) {
            vector_push(&alive, &pieces[born]);
            end = MINIMUM(end, end_of_life(&pieces[born]));
        }
        vector_push(versions, make_version(&alive, since, arena));
        // It stands for the function until something new is seen.
        since = born < count ? pieces[born].snapshot->from : since;
        size_t kept = 0;
        vector_each(piece, &alive) {
            if (end_of_life(*piece) > since)
                alive.items[kept++] = *piece;
        }
        alive.count = kept;
    }
    for (size_t i = versions->count - 1; i-- > 0;) {
        struct saved_version *version = &versions->items[i];
        version->was_replaced = version[1].was_replaced || jit_is_other_code(version, version + 1);
    }
}
