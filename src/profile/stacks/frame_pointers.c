// The kernel follows frame pointers blindly. Where a function keeps none, the chain passes over a
// caller or runs off into data. The unwind tables say where that is, so the first is mended and the
// second cut off.
#include "profile/stacks/unwinder_private.h"

enum {
    WORD = 8,
    MOST_SITES_OF_RETURN = 3 // its own, a restored caller and a missing one
};

// On AArch64 the link register, if it was recorded, holds the caller of a function that has not
// saved it.
static uint32_t site_of_link(struct unwinder *unwinder, uint32_t site)
{
    const struct calling_convention *convention =
        calling_convention_of(image_architecture(unwinder_code(unwinder, site).image));
    if (!convention->has_link_register)
        return NO_ID;
    struct machine_state state;
    unwinder_read_registers(unwinder, convention, &state);
    const struct unwind_rule *rule = unwinder_rule(unwinder, site);
    struct recovery link =
        rule ? rule->registers[convention->return_address] : (struct recovery){0};
    if (!machine_state_knows(&state, convention->return_address) || !rule ||
        (link.kind != RECOVER_UNCHANGED && link.kind != RECOVER_FROM_REGISTER))
        return NO_ID;
    return unwinder_signed_return(unwinder, state.registers[convention->return_address])->site;
}

static bool is_linked(enum linkage linkage)
{
    return linkage == LINKAGE_FRAMED || linkage == LINKAGE_UNKNOWN;
}

// Start-up code seldom keeps a frame pointer, so even a whole chain can go on into data.
static bool is_outermost(struct unwinder *unwinder, uint32_t site)
{
    return unwinder_linkage(unwinder, site) == LINKAGE_OUTERMOST ||
           (unwinder_site(unwinder, site)->key.is_return &&
            unwinder_starts_threads(unwinder, site));
}

static bool has_first_caller(struct unwinder *unwinder, uint32_t site)
{
    if (!unwinder->located->sample->details->handles_prologues)
        return false;
    struct code_at code = unwinder_code(unwinder, site);
    return is_at_frame_edge(image_architecture(code.image), image_bytes(code.image, code.address));
}

static uint64_t window_key(struct place place)
{
    enum {
        IMAGE_SHIFT = 42 // user addresses have 48 bits
    };
    return (uint64_t)place.image << IMAGE_SHIFT ^ place.offset / WINDOW_SIZE;
}

static struct cached_linkage *window_of(struct unwinder *unwinder, uint64_t key)
{
    return &unwinder->linkages[hash_step(0, key) >> (64 - LINKAGE_CACHE_BITS)];
}

void expect_frame_pointers(struct unwinder *unwinder, struct place place)
{
    __builtin_prefetch(window_of(unwinder, window_key(place)));
}

// Samples fall on many more places than calls do. Most need never become sites.
static enum linkage linkage_at(struct unwinder *unwinder, struct place place)
{
    _Static_assert(LINKAGE_SWITCHED + 1 < 1 << LINKAGE_BITS, "the last linkage must fit");
    uint64_t key = window_key(place), byte = place.offset % WINDOW_SIZE;
    struct cached_linkage *window = window_of(unwinder, key);
    if (window->key != key)
        *window = (struct cached_linkage){key};
    unsigned known = 0;
    for (unsigned bit = 0; bit < LINKAGE_BITS; bit++)
        known |= (window->bits[bit] >> byte & 1) << bit;
    if (known)
        return known - 1;

    struct code_at code = unwinder_code_at(unwinder, place);
    struct code_extent extent;
    enum linkage linkage =
        image_linkage(code.image, code.address, false, unwinder->images->inferred, &extent);
    uint64_t first = byte - MINIMUM(byte, code.address - extent.first);
    uint64_t last = byte + MINIMUM(WINDOW_SIZE - 1 - byte, extent.last - code.address);
    uint64_t bytes = UINT64_MAX << first & UINT64_MAX >> (WINDOW_SIZE - 1 - last);
    for (unsigned bit = 0; bit < LINKAGE_BITS; bit++)
        window->bits[bit] = (window->bits[bit] & ~bytes) | ((linkage + 1) >> bit & 1 ? bytes : 0);
    return linkage;
}

struct chain_end {
    uint32_t site; // NO_ID before the first
    enum chain_ending {
        ENDS_AT_SITE,    // the chain cannot go on from there
        ENDS_WITH_CHAIN, // no address followed
        ENDS_IN_ZERO,
        ENDS_IN_DATA, // what followed is no return address
        ENDS_AT_START // of a stack that makecontext made
    } ending;
    size_t trusted; // how many callers came before the first doubtful one; SIZE_MAX if none is
};

// Whether the chain can go on from a site that may keep no frame pointer.
static bool bridge(struct unwinder *unwinder, struct chain_end *end, uint32_t outer,
                   bool is_innermost)
{
    enum linkage linkage = unwinder_linkage(unwinder, end->site);
    if (is_linked(linkage))
        return true;
    if (linkage != LINKAGE_FRAMELESS ||
        (is_outermost(unwinder, end->site) && !unwinder_starts_threads(unwinder, outer)))
        return false;
    bool may_have_link = is_innermost && unwinder->located->sample->details->register_mask;
    uint32_t link = may_have_link ? site_of_link(unwinder, end->site) : NO_ID;
    if (link != NO_ID) {
        vector_push(&unwinder->callers, link);
    } else if (!unwinder_fill_gap(unwinder, end->site, outer)) {
        end->trusted = MINIMUM(end->trusted, unwinder->callers.count);
        vector_push(&unwinder->callers, unwinder_missing_caller(unwinder));
    }
    return true;
}

static struct chain_end follow(struct unwinder *unwinder, const struct chain *chain,
                               struct chain_outcome *outcome)
{
    const struct sample *sample = unwinder->located->sample;
    struct chain_end end = {.site = NO_ID, .trusted = SIZE_MAX};
    size_t count = chain->returns.size / WORD;
    id_list *callers = &unwinder->callers;
    vector_reserve(callers, callers->count + MOST_SITES_OF_RETURN * count);
    bool is_known_linked = true;
    for (size_t i = 0; i < count; i++) {
        runtime_address address =
            load_u64(chain->returns.data + i * WORD, sample->details->swapped);
        if (UNLIKELY(!address)) {
            end.ending = ENDS_IN_ZERO;
            return end;
        }
        struct cached_return *outer = unwinder_return(unwinder, chain->space, address);
        chain_outcome_narrow(outcome, outer->first_moment, outer->last_moment);
        if (UNLIKELY(outer->site == NO_ID)) {
            end.ending = ENDS_IN_DATA;
            return end;
        }
        if (UNLIKELY(!is_known_linked && !bridge(unwinder, &end, outer->site, false)))
            return end;
        callers->items[callers->count++] = end.site = outer->site;
        if (UNLIKELY(!outer->is_linked)) {
            if (outer->begins_stack) {
                end.ending = ENDS_AT_START;
                return end;
            }
            outer->is_linked = is_linked(unwinder_linkage(unwinder, end.site));
        }
        is_known_linked = outer->is_linked;
    }
    end.ending = ENDS_WITH_CHAIN;
    return end;
}

// A function with a record has its true return address there. If that is none, its stack was made
// by hand, and a zero says so on purpose. A chain that ends cleanly in code of which nothing is
// known gets the benefit of the doubt.
static unsigned judge_ending(enum linkage linkage, bool is_return, enum chain_ending ending,
                             bool is_at_limit)
{
    if (linkage == LINKAGE_OUTERMOST)
        return NOT_CUT;
    if (linkage == LINKAGE_SWITCHED || (linkage == LINKAGE_FRAMED && ending == ENDS_IN_DATA))
        return CUT_AT_STACK_SWITCH;
    bool is_clean = ending == ENDS_WITH_CHAIN || ending == ENDS_IN_ZERO;
    if (is_clean && is_at_limit)
        return CUT_AT_CHAIN_LIMIT;
    if (linkage == LINKAGE_FRAMED && ending == ENDS_IN_ZERO)
        return NOT_CUT;
    return is_clean && is_return && linkage == LINKAGE_UNKNOWN ? NOT_CUT
                                                               : CUT_WITHOUT_FRAME_POINTER;
}

static unsigned judge_unproven(struct unwinder *unwinder, struct chain_end end, bool is_at_limit)
{
    if (end.trusted != SIZE_MAX) {
        unwinder->callers.count = end.trusted;
        return CUT_WITHOUT_FRAME_POINTER;
    }
    return judge_ending(unwinder_linkage(unwinder, end.site),
                        unwinder_site(unwinder, end.site)->key.is_return, end.ending, is_at_limit);
}

// Leaves the unwinder's callers as they were.
static void find_outcome(struct unwinder *unwinder, const struct chain *chain,
                         struct chain_outcome *outcome)
{
    id_list *callers = &unwinder->callers;
    size_t first = callers->count;
    *outcome =
        (struct chain_outcome){.first_moment = 0, .last_moment = UINT64_MAX, .first_site = NO_ID};
    struct chain_end end = follow(unwinder, chain, outcome);
    outcome->ending = end.ending;
    if (end.site == NO_ID)
        return;
    outcome->first_site = callers->items[first];
    outcome->is_proven = end.ending == ENDS_AT_START || is_outermost(unwinder, end.site);
    if (!outcome->is_proven)
        unwinder_add_cut(unwinder, judge_unproven(unwinder, end, chain->is_at_limit));
    outcome->stack =
        stack_table_add(unwinder->table, callers->items + first, callers->count - first);
    callers->count = first;
}

static const struct chain_outcome *outcome_of(struct unwinder *unwinder, struct bytes returns,
                                              bool is_at_limit)
{
    struct chain chain = {
        .returns = returns, .space = unwinder->located->space, .is_at_limit = is_at_limit};
    struct chain_outcome *outcome = chain_cache_entry(&unwinder->chains, &chain);
    if (!chain_outcome_holds(outcome, unwinder->located->sample->moment))
        find_outcome(unwinder, &chain, outcome);
    return outcome;
}

// Only the step from the sample's place to the first return address depends on more than the chain.
unsigned unwind_frame_pointers(struct unwinder *unwinder, struct place place, struct bytes returns,
                               bool is_at_limit)
{
    enum linkage linkage = linkage_at(unwinder, place);
    if (linkage == LINKAGE_EXTRA_RECORD)
        returns = bytes_from(returns, WORD);
    const struct chain_outcome *outcome =
        returns.size ? outcome_of(unwinder, returns, is_at_limit)
                     : &(struct chain_outcome){.first_site = NO_ID, .ending = ENDS_WITH_CHAIN};
    if (outcome->first_site == NO_ID)
        return judge_ending(linkage, false, outcome->ending, false);
    if (!is_linked(linkage) && linkage != LINKAGE_EXTRA_RECORD) {
        struct chain_end end = {.site = unwinder_site_at(unwinder, place, false),
                                .trusted = SIZE_MAX};
        unwinder_site(unwinder, end.site)->linkage = 1 + linkage; // spares finding it again
        if (!has_first_caller(unwinder, end.site) &&
            (!bridge(unwinder, &end, outcome->first_site, true) ||
             (end.trusted != SIZE_MAX && !outcome->is_proven)))
            return judge_unproven(unwinder, end, false);
    }
    unwinder->outer_stack = outcome->stack;
    return NOT_CUT;
}

bool continue_by_frame_pointers(struct unwinder *unwinder, uint32_t site, struct bytes returns,
                                bool is_at_limit, bool may_be_frameless)
{
    if (!returns.size || !(may_be_frameless || is_linked(unwinder_linkage(unwinder, site))))
        return false;
    const struct chain_outcome *outcome = outcome_of(unwinder, returns, is_at_limit);
    size_t known_callers = unwinder->callers.count;
    struct chain_end end = {.site = site, .trusted = SIZE_MAX};
    if (outcome->first_site == NO_ID || !bridge(unwinder, &end, outcome->first_site, false) ||
        (end.trusted != SIZE_MAX && !outcome->is_proven)) {
        unwinder->callers.count = known_callers;
        return false;
    }
    unwinder->outer_stack = outcome->stack;
    return true;
}
