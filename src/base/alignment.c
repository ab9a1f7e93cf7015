// Myers's algorithm ("An O(ND) difference algorithm and its variations", 1986).
#include "base/alignment.h"

#include "base/vector.h"

enum {
    MAX_EDITS = 4000 // memory grows with its square
};

struct search {
    const uint64_t *old, *new;
    int32_t old_count, new_count;
    // For each number of edits d, and each diagonal from -d to d in steps of two, how far into
    // `old` a path with that many edits gets.
    VECTOR(int32_t) reaches;
};

static int32_t reach(const struct search *search, int32_t edits, int32_t diagonal)
{
    return search->reaches.items[edits * (edits + 1) / 2 + (diagonal + edits) / 2];
}

// The diagonal from which the best path with these edits enters this one.
static int32_t came_from(const struct search *search, int32_t edits, int32_t diagonal)
{
    bool is_insertion =
        diagonal == -edits || (diagonal != edits && reach(search, edits - 1, diagonal - 1) <
                                                        reach(search, edits - 1, diagonal + 1));
    return is_insertion ? diagonal + 1 : diagonal - 1;
}

static int32_t entered_at(const struct search *search, int32_t edits, int32_t diagonal)
{
    if (edits == 0)
        return 0;
    int32_t before = came_from(search, edits, diagonal);
    return reach(search, edits - 1, before) + (before < diagonal);
}

// The fewest edits that turn one into the other, or -1 if there are too many.
static int32_t count_edits(struct search *search)
{
    for (int32_t edits = 0; edits <= MAX_EDITS; edits++) {
        for (int32_t diagonal = -edits; diagonal <= edits; diagonal += 2) {
            int32_t at = entered_at(search, edits, diagonal);
            while (at < search->old_count && at - diagonal < search->new_count &&
                   search->old[at] == search->new[at - diagonal])
                at++;
            vector_push(&search->reaches, at);
            if (at >= search->old_count && at - diagonal >= search->new_count)
                return edits;
        }
    }
    return -1;
}

uint32_t *align_sequences(const uint64_t *old, size_t old_count, const uint64_t *new,
                          size_t new_count)
{
    uint32_t *partners = allocate_ids(old_count);
    size_t start = 0;
    for (; start < old_count && start < new_count && old[start] == new[start]; start++)
        partners[start] = start;
    while (start < old_count && start < new_count && old[old_count - 1] == new[new_count - 1])
        partners[--old_count] = --new_count;
    if (start == old_count || start == new_count)
        return partners;

    struct search search = {.old = old + start,
                            .new = new + start,
                            .old_count = old_count - start,
                            .new_count = new_count - start};
    int32_t diagonal = search.old_count - search.new_count;
    for (int32_t edits = count_edits(&search); edits >= 0; edits--) {
        for (int32_t at = entered_at(&search, edits, diagonal);
             at < reach(&search, edits, diagonal); at++)
            partners[start + at] = start + at - diagonal;
        if (edits > 0)
            diagonal = came_from(&search, edits, diagonal);
    }
    vector_deinit(&search.reaches);
    return partners;
}
