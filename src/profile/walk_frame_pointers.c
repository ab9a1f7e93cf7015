// The kernel follows frame pointers blindly. Where a function keeps none, the chain passes over a
// caller or runs off into data. The unwind tables say where that is, so the first is mended and the
// second cut off.
#include "profile/walker_private.h"

enum {
    WORD = 8,
    MOST_SITES_OF_RETURN = 3 // its own, a restored caller and a missing one
};

// What a gap can hold besides a site.
#define GAP_CLOSED NO_ID              // the outer site calls the inner function itself
#define GAP_AFTER_NO_CALL (NO_ID - 1) // the outer site is no call, so its address was probably data

static enum linkage linkage_of(struct walker *walker, uint32_t site)
{
    struct site *entry = walker_site(walker, site);
    if (UNLIKELY(!entry->linkage)) {
        struct code_at code = walker_code(walker, site);
        entry->linkage = 1 + image_linkage(code.image, code.address, entry->key.is_return,
                                           &(struct code_extent){0});
    }
    return entry->linkage - 1;
}

// An unwind entry is found in a fraction of the time that a name takes.
static bool find_bounds(struct image *image, code_address address, struct symbol *function)
{
    struct frame_entry entry;
    if (image_is_stub(image, address) || !frame_table_find(image_eh_frame(image), address, &entry))
        return image_find_function(image, address, function);
    *function = (struct symbol){entry.start, entry.size};
    return true;
}

// How many calls in `function` lead straight to the one that `inner` is in, and where the last
// returns to.
static size_t count_calls(struct walker *walker, struct image *image, struct symbol function,
                          struct code_at inner, code_address *return_address)
{
    struct symbol callee;
    if (!find_bounds(inner.image, inner.address, &callee))
        return 0;
    if (inner.image != image)
        return imports_count_calls(
            &walker->imports, (struct image_function){image, function.start}, function.size,
            (struct image_function){inner.image, callee.start}, return_address);
    struct bytes body = bytes_slice(image_bytes(image, function.start), 0, function.size);
    return count_calls_to(calling_convention_of(image_architecture(image)), body, function.start,
                          callee.start, return_address);
}

// The site in `function` that calls `inner`. Where that is not one call, the function's first byte
// stands for all of it.
static struct gap call_within(struct walker *walker, struct symbol function, uint32_t inner,
                              uint32_t outer)
{
    struct code_at code = walker_code(walker, outer);
    struct site_key key = walker_site(walker, outer)->key;
    code_address return_address = 0;
    size_t calls =
        count_calls(walker, code.image, function, walker_code(walker, inner), &return_address);
    key.is_return = calls == 1;
    key.offset += (key.is_return ? return_address - 1 : function.start) - code.address;
    return (struct gap){stack_table_site(walker->table, key), !calls};
}

// The call at `outer` has not returned, so the function that it names is the one that was passed
// over.
static struct gap find_passed_over(struct walker *walker, uint32_t inner, uint32_t outer)
{
    struct code_at code = walker_code(walker, outer), inner_code = walker_code(walker, inner);
    const struct calling_convention *convention =
        calling_convention_of(image_architecture(code.image));
    code_address end = code.address + 1, target = 0;
    struct bytes before = bytes_slice(image_bytes(code.image, end - LONGEST_CALL), 0, LONGEST_CALL);
    if (!convention || !before.size || !walker_site(walker, outer)->key.is_return)
        return (struct gap){stack_table_site(walker->table, SITE_OF_GAP)};

    enum call_kind kind = call_ending(convention, before, end, &target);
    struct symbol function;
    if (kind == CALL_NONE)
        return (struct gap){GAP_AFTER_NO_CALL};
    if (kind == CALL_INDIRECT || !find_bounds(code.image, target, &function) ||
        function.start != target || image_is_stub(code.image, target))
        return (struct gap){stack_table_site(walker->table, SITE_OF_GAP)};
    if (inner_code.image == code.image && inner_code.address - target < function.size)
        return (struct gap){GAP_CLOSED};
    return call_within(walker, function, inner, outer);
}

// On AArch64 perf records the link register, which still holds a frameless function's caller.
static uint32_t site_of_link(struct walker *walker, uint32_t site)
{
    const struct calling_convention *convention =
        calling_convention_of(image_architecture(walker_code(walker, site).image));
    struct machine_state state;
    if (!convention->has_link_register)
        return NO_ID;
    walker_read_registers(walker, convention, &state);
    if (!machine_state_knows(&state, convention->return_address))
        return NO_ID;
    return walker_return(walker, walker->start->space,
                         state.registers[convention->return_address] & convention->address_mask)
        ->site;
}

// False if `outer` follows no call.
static bool fill_gap(struct walker *walker, uint32_t inner, uint32_t outer, bool is_innermost)
{
    bool may_have_link = is_innermost && walker->start->sample->details->register_mask;
    struct gap gap = {may_have_link ? site_of_link(walker, inner) : NO_ID};
    if (gap.site == NO_ID) {
        size_t known = walker->gaps.count;
        uint32_t id = map_intern(&walker->gaps, (struct site_pair){inner, outer});
        if (id == known)
            walker->gaps.items[id].gap = find_passed_over(walker, inner, outer);
        gap = walker->gaps.items[id].gap;
    }
    if (gap.is_partial)
        vector_push(&walker->callers, stack_table_site(walker->table, SITE_OF_GAP));
    if (gap.site != GAP_CLOSED && gap.site != GAP_AFTER_NO_CALL)
        vector_push(&walker->callers, gap.site);
    return gap.site != GAP_AFTER_NO_CALL;
}

static bool is_linked(enum linkage linkage)
{
    return linkage == LINKAGE_FRAMED || linkage == LINKAGE_UNKNOWN;
}

// Start-up code seldom keeps a frame pointer, so even a whole chain can go on into data.
static bool is_outermost(struct walker *walker, uint32_t site)
{
    return walker_site(walker, site)->key.is_return && walker_starts_threads(walker, site);
}

static bool has_first_caller(struct walker *walker, uint32_t site)
{
    if (!walker->start->sample->details->minds_frame_edges)
        return false;
    struct code_at code = walker_code(walker, site);
    return is_at_frame_edge(image_architecture(code.image), image_bytes(code.image, code.address));
}

// Samples fall on many more places than calls do. Most are linked, and need never become sites.
static bool is_place_linked(struct walker *walker, struct place place)
{
    enum {
        IMAGE_SHIFT = 42 // user addresses have 48 bits
    };
    uint64_t number = place.offset / STRETCH_SIZE, byte = place.offset % STRETCH_SIZE;
    uint64_t key = (uint64_t)place.image << IMAGE_SHIFT ^ number;
    struct cached_stretch *stretch =
        &walker->stretches[hash_step(0, key) >> (64 - STRETCH_CACHE_BITS)];
    if (stretch->key != key)
        *stretch = (struct cached_stretch){key};
    if (UNLIKELY(!(stretch->known >> byte & 1))) {
        struct code_at code = walker_code_at(walker, place);
        struct code_extent extent;
        enum linkage linkage = image_linkage(code.image, code.address, false, &extent);
        uint64_t first = byte - MINIMUM(byte, code.address - extent.first);
        uint64_t last = byte + MINIMUM(STRETCH_SIZE - 1 - byte, extent.last - code.address);
        uint64_t bytes = UINT64_MAX << first & UINT64_MAX >> (STRETCH_SIZE - 1 - last);
        stretch->known |= bytes;
        stretch->linked |= is_linked(linkage) ? bytes : 0;
    }
    return stretch->linked >> byte & 1;
}

struct chain_end {
    uint32_t site;  // NO_ID before the first
    bool is_clean;  // nothing followed it but perhaps a zero
    size_t trusted; // how many callers came before the first doubtful one; SIZE_MAX if none is
};

// Whether the chain can go on from a site that may keep no frame pointer.
static bool bridge(struct walker *walker, struct chain_end *end, uint32_t outer, bool is_innermost)
{
    enum linkage linkage = linkage_of(walker, end->site);
    if (is_linked(linkage))
        return true;
    if (linkage == LINKAGE_BROKEN ||
        (is_outermost(walker, end->site) && !walker_starts_threads(walker, outer)))
        return false;
    if (!fill_gap(walker, end->site, outer, is_innermost))
        end->trusted = MINIMUM(end->trusted, walker->callers.count);
    return true;
}

static struct chain_end follow(struct walker *walker, const struct chain *chain,
                               struct chain_outcome *outcome)
{
    const struct sample *sample = walker->start->sample;
    struct chain_end end = {NO_ID, false, SIZE_MAX};
    size_t count = chain->returns.size / WORD;
    id_list *callers = &walker->callers;
    vector_reserve(callers, callers->count + MOST_SITES_OF_RETURN * count);
    bool is_known_linked = true;
    for (size_t i = 0; i < count; i++) {
        runtime_address address =
            load_u64(chain->returns.data + i * WORD, sample->details->swapped);
        if (UNLIKELY(!address)) {
            end.is_clean = true;
            return end;
        }
        struct cached_return *outer = walker_return(walker, chain->space, address);
        outcome->first_moment = MAXIMUM(outcome->first_moment, outer->first_moment);
        outcome->last_moment = MINIMUM(outcome->last_moment, outer->last_moment);
        if (UNLIKELY(outer->site == NO_ID ||
                     (!is_known_linked && !bridge(walker, &end, outer->site, false))))
            return end;
        callers->items[callers->count++] = end.site = outer->site;
        if (UNLIKELY(!outer->is_linked))
            outer->is_linked = is_linked(linkage_of(walker, end.site));
        is_known_linked = outer->is_linked;
    }
    end.is_clean = true;
    return end;
}

// A chain that ends cleanly in code of which nothing is known gets the benefit of the doubt.
static unsigned judge_unproven(struct walker *walker, struct chain_end end, bool is_at_limit)
{
    if (end.trusted != SIZE_MAX) {
        walker->callers.count = end.trusted;
        return CUT_WITHOUT_FRAME_POINTER;
    }
    if (end.is_clean && is_at_limit)
        return CUT_AT_CHAIN_LIMIT;
    return end.is_clean && walker_site(walker, end.site)->key.is_return &&
                   linkage_of(walker, end.site) == LINKAGE_UNKNOWN
               ? NOT_CUT
               : CUT_WITHOUT_FRAME_POINTER;
}

// Leaves the walker's callers as they were.
static void find_outcome(struct walker *walker, const struct chain *chain,
                         struct chain_outcome *outcome)
{
    id_list *callers = &walker->callers;
    size_t first = callers->count;
    *outcome = (struct chain_outcome){0, UINT64_MAX, .first_site = NO_ID};
    struct chain_end end = follow(walker, chain, outcome);
    if (end.site == NO_ID)
        return;
    outcome->first_site = callers->items[first];
    outcome->is_proven = is_outermost(walker, end.site);
    if (!outcome->is_proven)
        walker_add_cut(walker, judge_unproven(walker, end, chain->is_at_limit));
    outcome->stack = stack_table_add(walker->table, callers->items + first, callers->count - first);
    callers->count = first;
}

// Only the step from the sample's place to the first return address depends on more than the chain.
unsigned walk_frame_pointers(struct walker *walker, struct place place, struct bytes returns,
                             bool is_at_limit)
{
    struct chain chain = {returns, walker->start->space, is_at_limit};
    struct chain_outcome *outcome = chain_cache_entry(&walker->chains, &chain);
    uint64_t moment = walker->start->sample->moment;
    if (moment < outcome->first_moment || moment > outcome->last_moment)
        find_outcome(walker, &chain, outcome);
    if (outcome->first_site == NO_ID)
        return CUT_WITHOUT_FRAME_POINTER;
    if (!is_place_linked(walker, place)) {
        struct chain_end end = {walker_site_at(walker, place, false), false, SIZE_MAX};
        if (!has_first_caller(walker, end.site) &&
            (!bridge(walker, &end, outcome->first_site, true) ||
             (end.trusted != SIZE_MAX && !outcome->is_proven)))
            return CUT_WITHOUT_FRAME_POINTER;
    }
    walker->outer_stack = outcome->stack;
    return NOT_CUT;
}
