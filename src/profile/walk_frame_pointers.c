// The kernel follows frame pointers blindly. Where a function keeps none, the chain passes over a
// caller or runs off into data. The unwind tables say where that is, so the first is mended and the
// second cut off.
#include "profile/walker_private.h"

enum {
    WORD = 8
};

// What a gap can hold besides a site.
#define GAP_CLOSED NO_ID              // the outer site calls the inner function itself
#define GAP_AFTER_NO_CALL (NO_ID - 1) // the outer site is no call, so its address was probably data

static enum linkage linkage_of(struct walker *walker, uint32_t site)
{
    struct site *entry = walker_site(walker, site);
    if (UNLIKELY(!entry->linkage)) {
        struct code_at code = walker_code(walker, site);
        entry->linkage = 1 + image_linkage(code.image, code.address, entry->key.is_return);
    }
    return entry->linkage - 1;
}

// The site in `function` that calls `inner`. Where that is not one direct call, the function's
// first byte stands for all of it.
static struct site_key call_within(struct walker *walker, struct symbol function, uint32_t inner,
                                   uint32_t outer)
{
    struct code_at code = walker_code(walker, outer), inner_code = walker_code(walker, inner);
    struct site_key key = walker_site(walker, outer)->key;
    struct bytes body = bytes_slice(image_bytes(code.image, function.start), 0, function.size);
    struct symbol callee;
    code_address return_address = 0;
    key.is_return = inner_code.image == code.image &&
                    image_find_function(code.image, inner_code.address, &callee) &&
                    count_calls_to(calling_convention_of(image_architecture(code.image)), body,
                                   function.start, callee.start, &return_address) == 1;
    key.offset += (key.is_return ? return_address - 1 : function.start) - code.address;
    return key;
}

// The call at `outer` has not returned, so the function that it names is the one that was passed
// over.
static uint32_t find_passed_over(struct walker *walker, uint32_t inner, uint32_t outer)
{
    struct code_at code = walker_code(walker, outer), inner_code = walker_code(walker, inner);
    const struct calling_convention *convention =
        calling_convention_of(image_architecture(code.image));
    code_address end = code.address + 1, target = 0;
    struct bytes before = bytes_slice(image_bytes(code.image, end - LONGEST_CALL), 0, LONGEST_CALL);
    if (!convention || !before.size || !walker_site(walker, outer)->key.is_return)
        return stack_table_site(walker->table, SITE_OF_GAP);

    enum call_kind kind = call_ending(convention, before, end, &target);
    struct symbol function;
    if (kind == CALL_NONE)
        return GAP_AFTER_NO_CALL;
    if (kind == CALL_INDIRECT || !image_find_function(code.image, target, &function) ||
        function.start != target || image_is_stub(code.image, target))
        return stack_table_site(walker->table, SITE_OF_GAP);
    if (inner_code.image == code.image && inner_code.address - target < function.size)
        return GAP_CLOSED;
    return stack_table_site(walker->table, call_within(walker, function, inner, outer));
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
    return walker_return(walker, walker->start.space,
                         state.registers[convention->return_address] & convention->address_mask)
        ->site;
}

// False if `outer` follows no call.
static bool fill_gap(struct walker *walker, uint32_t inner, uint32_t outer, bool is_innermost)
{
    uint32_t site = is_innermost && walker->start.sample->details->register_mask
                        ? site_of_link(walker, inner)
                        : NO_ID;
    if (site == NO_ID) {
        size_t known = walker->gaps.count;
        uint32_t gap = map_intern(&walker->gaps, (struct site_pair){inner, outer});
        if (gap == known)
            walker->gaps.items[gap].site = find_passed_over(walker, inner, outer);
        site = walker->gaps.items[gap].site;
    }
    if (site != GAP_CLOSED && site != GAP_AFTER_NO_CALL)
        vector_push(&walker->callers, site);
    return site != GAP_AFTER_NO_CALL;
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
    if (!walker->start.sample->details->minds_frame_edges || is_linked(linkage_of(walker, site)))
        return false;
    struct code_at code = walker_code(walker, site);
    return is_at_frame_edge(image_architecture(code.image), image_bytes(code.image, code.address));
}

struct chain_end {
    uint32_t site;
    bool is_clean;  // nothing followed it but perhaps a zero
    size_t trusted; // how many callers came before the first doubtful one; SIZE_MAX if none is
};

static struct chain_end follow(struct walker *walker, uint32_t site, struct bytes returns)
{
    bool swapped = walker->start.sample->details->swapped;
    bool is_known_linked = has_first_caller(walker, site);
    size_t trusted = SIZE_MAX;
    for (size_t at = 0; at < returns.size; at += WORD) {
        runtime_address address = load_u64(returns.data + at, swapped);
        struct cached_return *cached = walker_return(walker, walker->start.space, address);
        uint32_t outer = cached->site;
        if (UNLIKELY(outer == NO_ID))
            return (struct chain_end){site, address == 0, trusted};
        if (UNLIKELY(!cached->is_linked))
            cached->is_linked = is_linked(linkage_of(walker, outer));
        bool is_outer_linked = cached->is_linked;
        if (UNLIKELY(!is_known_linked) && !is_linked(linkage_of(walker, site))) {
            if (linkage_of(walker, site) == LINKAGE_BROKEN ||
                (is_outermost(walker, site) && !walker_starts_threads(walker, outer)))
                return (struct chain_end){site, false, trusted};
            if (!fill_gap(walker, site, outer, at == 0))
                trusted = MINIMUM(trusted, walker->callers.count);
        }
        vector_push(&walker->callers, outer);
        site = outer;
        is_known_linked = is_outer_linked;
    }
    return (struct chain_end){site, true, trusted};
}

// Reaching start-up code proves a chain. One that ends cleanly in code of which nothing is known
// gets the benefit of the doubt.
unsigned walk_frame_pointers(struct walker *walker, uint32_t site, struct bytes returns,
                             bool is_at_limit)
{
    struct chain_end end = follow(walker, site, returns);
    if (is_outermost(walker, end.site))
        return NOT_CUT;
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
