// Groups pieces of saved code that has no names into functions.
//
// Two pieces are in one function if one falls through or jumps into the other, or is a patched copy
// of it. But the target of a call begins a function of its own. So does code that lies far away,
// such as the exit stubs that all of a tracing compiler's code shares.
//
//     A  0x1000   ...; jne 0x1080; ret
//     B  0x1080   ...; call 0x1100; jmp 0x9000     with A, which jumps here
//     C  0x1100   ...; ret                         a function of its own, since it is called
//     D  0x9000   ...                              a function of its own, since it is far away
#include "ingest/jit/source.h"
#include "isa/decoder.h"

enum {
    WIDEST_GAP = 512 // of code that was not saved, within one function
};

struct edge {
    uint32_t piece;
    runtime_address target;
};

struct joiner {
    piece_list *pieces; // in order of address; `function` is the parent in a union-find forest
    uint32_t *clusters; // for each piece; a gap of over WIDEST_GAP begins a new cluster
    struct address_space space; // which piece was where, and when
    VECTOR(struct edge) edges;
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

static void index_pieces(struct joiner *joiner)
{
    runtime_address highest_end = 0;
    uint32_t cluster = 0;
    vector_each(piece, joiner->pieces) {
        uint32_t id = piece->function = vector_index(joiner->pieces, piece);
        cluster += piece->code.start > saturating_add(highest_end, WIDEST_GAP);
        joiner->clusters[id] = cluster;
        highest_end = MAXIMUM(highest_end, end_of(piece));
        vector_push(&joiner->space.mappings, (struct mapping){.start = piece->code.start,
                                                              .end = end_of(piece),
                                                              .image = id,
                                                              .since = piece->snapshot->from});
    }
    vector_sort(&joiner->space.mappings, compare_moments);
    address_space_index(&joiner->space);
}

static void find_edges(struct joiner *joiner, struct decoder *decoder, uint32_t id)
{
    struct code_piece code = joiner->pieces->items[id].code;
    struct instruction instruction = {0};
    for (size_t offset = 0; offset < code.bytes.size; offset += instruction.length) {
        decoder_decode(decoder, bytes_from(code.bytes, offset), code.start + offset, &instruction);
        if (instruction.has_target && instruction.flow == FLOW_CALL)
            map_entry(&joiner->called, instruction.target);
        else if (instruction.has_target && instruction.target - code.start >= code.bytes.size)
            vector_push(&joiner->edges, (struct edge){id, instruction.target});
    }
    if (!flow_ends(instruction.flow))
        vector_push(&joiner->edges, (struct edge){id, code.start + code.bytes.size});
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

// Joins a piece with the next one at its address, unless that is other code.
static void join_patched(struct joiner *joiner, uint32_t id)
{
    const struct saved_piece *all = joiner->pieces->items, *own = &all[id];
    struct validity lifetime = {.last_moment = UINT64_MAX};
    address_space_find(&joiner->space, own->code.start, own->snapshot->from, &lifetime);
    if (lifetime.last_moment == UINT64_MAX)
        return;
    const struct mapping *next =
        address_space_find(&joiner->space, own->code.start, lifetime.last_moment + 1, &lifetime);
    if (!jit_is_other_code(&(struct saved_version){.pieces = &own->code, .count = 1},
                           &(struct saved_version){.pieces = &all[next->image].code, .count = 1}))
        join(joiner->pieces, id, next->image);
}

// The target must have been there while the piece was. Here the jump was not to B:
//
//     B  0x1080   read at 1 s, and found changed at 2 s
//     A  0x1000   read at 3 s: jmp 0x1080
static void join_along_edge(struct joiner *joiner, struct edge edge)
{
    const struct carried_code *own = joiner->pieces->items[edge.piece].snapshot;
    const struct mapping *found =
        address_space_find(&joiner->space, edge.target, own->until, &(struct validity){0});
    if (!found || joiner->clusters[found->image] != joiner->clusters[edge.piece] ||
        map_find(&joiner->called, edge.target))
        return;
    uint64_t changed = joiner->pieces->items[found->image].snapshot->changed;
    if (!changed || changed > own->from)
        join(joiner->pieces, edge.piece, found->image);
}

void jit_join_pieces(piece_list *pieces, struct architecture architecture)
{
    vector_sort(pieces, compare_starts);
    struct joiner joiner = {pieces, allocate(pieces->count, sizeof *joiner.clusters)};
    index_pieces(&joiner);
    // Without a decoder each piece stands alone, and the listing says what is missing.
    struct decoder *decoder = NULL;
    error_destroy(decoder_create(architecture, SYNTAX_NONE, &decoder));
    for (uint32_t id = 0; decoder && id < pieces->count; id++)
        find_edges(&joiner, decoder, id);
    if (decoder)
        decoder_destroy(decoder);
    vector_each(edge, &joiner.edges)
        join_along_edge(&joiner, *edge);
    for (uint32_t id = 0; id < pieces->count; id++)
        join_patched(&joiner, id);
    vector_each(piece, pieces)
        piece->function = function_of(pieces, vector_index(pieces, piece));
    free(joiner.clusters);
    address_space_deinit(&joiner.space);
    vector_deinit(&joiner.edges);
    map_deinit(&joiner.called);
}
