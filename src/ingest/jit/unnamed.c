// Splits saved code that has no names into functions.
//
// Pieces belong together where one runs on into the other, jumps to it or is a patched copy of it.
// But code that is called begins a function, and so does code far away, such as the exit stubs that
// all traces share.
#include "ingest/jit/source.h"
#include "isa/decoder.h"

enum {
    WIDEST_GAP = 512 // of code that was not saved, within one function
};

struct link {
    uint32_t piece;
    runtime_address target;
};

struct joining {
    piece_list *pieces;         // in order of address; `function` leads to another of the same one
    uint32_t *islands;          // for each piece, which run of pieces without a wide gap it is in
    struct address_space space; // which piece was where, and when
    VECTOR(struct link) links;
    MAP(struct { runtime_address key; }) called;
};

static runtime_address end_of(const struct saved_piece *piece)
{
    return piece->code.start + piece->code.bytes.size;
}

static int compare_starts(const void *first, const void *second)
{
    const struct saved_piece *a = first, *b = second;
    return a->code.start != b->code.start ? COMPARE(a->code.start, b->code.start)
                                          : COMPARE(a->snapshot, b->snapshot);
}

static int compare_moments(const void *first, const void *second)
{
    const struct mapping *a = first, *b = second;
    return a->since != b->since ? COMPARE(a->since, b->since) : COMPARE(a->image, b->image);
}

static void survey(struct joining *joining)
{
    runtime_address highest_end = 0;
    uint32_t island = 0;
    vector_each(piece, joining->pieces) {
        uint32_t id = piece->function = vector_index(joining->pieces, piece);
        island += piece->code.start > saturating_add(highest_end, WIDEST_GAP);
        joining->islands[id] = island;
        highest_end = MAXIMUM(highest_end, end_of(piece));
        vector_push(&joining->space.mappings,
                    (struct mapping){piece->code.start, end_of(piece), .image = id,
                                     .since = piece->snapshot->from});
    }
    vector_sort(&joining->space.mappings, compare_moments);
    address_space_index(&joining->space);
}

static void find_links(struct joining *joining, struct decoder *decoder, uint32_t id)
{
    struct code_piece code = joining->pieces->items[id].code;
    struct instruction instruction = {0};
    for (size_t offset = 0; offset < code.bytes.size; offset += instruction.length) {
        decoder_decode(decoder, bytes_from(code.bytes, offset), code.start + offset, &instruction);
        if (instruction.has_target && instruction.flow == FLOW_CALL)
            map_entry(&joining->called, instruction.target);
        else if (instruction.has_target && instruction.target - code.start >= code.bytes.size)
            vector_push(&joining->links, (struct link){id, instruction.target});
    }
    if (!flow_ends(instruction.flow))
        vector_push(&joining->links, (struct link){id, code.start + code.bytes.size});
}

static uint32_t function_of(piece_list *pieces, uint32_t id)
{
    struct saved_piece *all = pieces->items;
    while (all[id].function != id)
        id = all[id].function = all[all[id].function].function;
    return id;
}

static void join(piece_list *pieces, uint32_t first, uint32_t second)
{
    uint32_t a = function_of(pieces, first), b = function_of(pieces, second);
    pieces->items[MAXIMUM(a, b)].function = MINIMUM(a, b);
}

static void join_patched(struct joining *joining, uint32_t id)
{
    const struct saved_piece *all = joining->pieces->items, *own = &all[id];
    struct validity lifetime = {.last_moment = UINT64_MAX};
    address_space_find(&joining->space, own->code.start, own->snapshot->from, &lifetime);
    if (lifetime.last_moment == UINT64_MAX)
        return;
    const struct mapping *next =
        address_space_find(&joining->space, own->code.start, lifetime.last_moment + 1, &lifetime);
    if (!jit_is_other_code(&(struct saved_version){.pieces = &own->code, .count = 1},
                           &(struct saved_version){.pieces = &all[next->image].code, .count = 1}))
        join(joining->pieces, id, next->image);
}

static void follow(struct joining *joining, struct link link)
{
    const struct carried_code *own = joining->pieces->items[link.piece].snapshot;
    const struct mapping *found =
        address_space_find(&joining->space, link.target, own->until, &(struct validity){0});
    if (!found || joining->islands[found->image] != joining->islands[link.piece] ||
        map_find(&joining->called, link.target))
        return;
    uint64_t changed = joining->pieces->items[found->image].snapshot->changed;
    if (!changed || changed > own->from)
        join(joining->pieces, link.piece, found->image);
}

void jit_join_pieces(piece_list *pieces, struct architecture architecture)
{
    vector_sort(pieces, compare_starts);
    struct joining joining = {pieces, allocate(pieces->count, sizeof *joining.islands)};
    survey(&joining);
    // Without a decoder each piece stands alone, and the listing says what is missing.
    struct decoder *decoder = NULL;
    error_destroy(decoder_create(architecture, SYNTAX_NONE, &decoder));
    for (uint32_t id = 0; decoder && id < pieces->count; id++)
        find_links(&joining, decoder, id);
    if (decoder)
        decoder_destroy(decoder);
    vector_each(link, &joining.links)
        follow(&joining, *link);
    for (uint32_t id = 0; id < pieces->count; id++)
        join_patched(&joining, id);
    vector_each(piece, pieces)
        piece->function = function_of(pieces, vector_index(pieces, piece));
    free(joining.islands);
    address_space_deinit(&joining.space);
    vector_deinit(&joining.links);
    map_deinit(&joining.called);
}
