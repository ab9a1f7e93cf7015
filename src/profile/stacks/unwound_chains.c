// Writes the callers of a sample as an unwound chain, and reads the same callers back from one.
#include "format/unwound_chain.h"
#include "profile/stacks/unwinder_private.h"

struct chain_reading {
    struct cursor words;
    enum processor_mode mode;
    bool is_return;               // if the next word is an address
    struct chain_outcome outcome; // only its moments are kept up
};

static bool is_at_user_return(const struct chain_reading *reading)
{
    return reading->is_return && reading->mode == MODE_USER;
}

static uint32_t site_of_word(struct unwinder *unwinder, struct chain_reading *reading,
                             uint64_t word)
{
    if (word < UNWOUND_CUT)
        return stack_table_site(unwinder->table, SITE_OF_GAP);
    if (word < UNWOUND_FIRST_ADDRESS) {
        uint64_t reason = word - UNWOUND_CUT;
        return stack_table_site(unwinder->table,
                                site_of_cut(reason < CUT_REASONS ? reason : CUT_WITHOUT_RULE));
    }
    if (is_at_user_return(reading)) {
        const struct cached_return *cached =
            unwinder_return(unwinder, unwinder->located->space, word);
        chain_outcome_narrow(&reading->outcome, cached->first_moment, cached->last_moment);
        if (cached->site != NO_ID && unwinder_site(unwinder, cached->site)->key.is_return)
            return cached->site;
    } else {
        chain_outcome_hold_never(&reading->outcome);
    }
    struct place place = unwinder_place(unwinder, reading->mode, word - reading->is_return);
    return unwinder_site_at(unwinder, place, reading->is_return);
}

static ALWAYS_INLINE void read_word(struct unwinder *unwinder, struct chain_reading *reading)
{
    uint64_t word = cursor_u64(&reading->words);
    if (word >= CHAIN_FIRST_MARKER)
        reading->mode = chain_marker_mode(word);
    else
        vector_push(&unwinder->callers, site_of_word(unwinder, reading, word));
    reading->is_return = word < CHAIN_FIRST_MARKER;
}

// Leaves the unwinder's callers as they were.
static struct chain_outcome read_rest(struct unwinder *unwinder, struct chain_reading reading)
{
    id_list *callers = &unwinder->callers;
    size_t first = callers->count;
    reading.outcome = (struct chain_outcome){.first_moment = 0, .last_moment = UINT64_MAX};
    while (reading.words.left)
        read_word(unwinder, &reading);
    reading.outcome.stack =
        stack_table_add(unwinder->table, callers->items + first, callers->count - first);
    callers->count = first;
    return reading.outcome;
}

void read_unwound_chain(struct unwinder *unwinder)
{
    const struct sample *sample = unwinder->located->sample;
    struct chain_reading reading = {
        .words = cursor_over(sample->details->call_chain, sample->details->swapped),
        .is_return = true};
    reading.mode = chain_marker_mode(cursor_u64(&reading.words));
    cursor_take(&reading.words, 2 * sizeof(uint64_t)); // the marker again, and the sample's address
    while (reading.words.left && !is_at_user_return(&reading))
        read_word(unwinder, &reading);
    struct chain rest = {.returns = {reading.words.at, reading.words.left},
                         .space = unwinder->located->space,
                         .is_unwound = true};
    struct chain_outcome *outcome = chain_cache_entry(&unwinder->chains, &rest);
    if (!chain_outcome_holds(outcome, sample->moment))
        *outcome = read_rest(unwinder, reading);
    unwinder->outer_stack = outcome->stack;
}

// Where a site was when the sample was taken.
struct site_address {
    runtime_address address;
    enum processor_mode mode;
};

static bool is_at(struct unwinder *unwinder, struct site_key site, struct site_address at)
{
    struct place place = unwinder_place(unwinder, at.mode, at.address);
    return place.image == site.image && place.offset == site.offset;
}

static bool find_in_space(struct unwinder *unwinder, const struct address_space *space,
                          struct site_key site, struct site_address *at)
{
    for (; space; space = space->parent) {
        vector_each(mapping, &space->mappings) {
            at->address = site.offset + mapping->bias;
            if (mapping->image == site.image && is_at(unwinder, site, *at))
                return true;
        }
        vector_each(overlay, &space->overlays) {
            if (find_in_space(unwinder, *overlay, site, at))
                return true;
        }
    }
    return false;
}

// An image that is mapped twice has two such addresses, and either leads back to the site.
static bool find_address(struct unwinder *unwinder, struct site_key site, struct site_address *at)
{
    if (site.image == IMAGE_ID_GUEST || site.image == IMAGE_ID_HYPERVISOR) {
        *at = (struct site_address){site.offset, site.image == IMAGE_ID_GUEST ? MODE_GUEST_KERNEL
                                                                              : MODE_HYPERVISOR};
        return true;
    }
    uint64_t *last_bias = &map_entry(&unwinder->last_biases, site.image)->bias;
    const enum processor_mode modes[] = {at->mode, MODE_USER, MODE_KERNEL};
    for (size_t i = 0; i < ARRAY_LENGTH(modes); i++) {
        *at = (struct site_address){site.offset + *last_bias, modes[i]};
        const struct address_space *space = at->mode == MODE_KERNEL
                                                ? &unwinder->located->timeline->kernel
                                                : unwinder->located->space;
        if (is_at(unwinder, site, *at) || find_in_space(unwinder, space, site, at)) {
            *last_bias = at->address - site.offset;
            return true;
        }
    }
    return false;
}

static uint64_t marker_of(enum processor_mode mode)
{
    switch (mode) {
    case MODE_KERNEL: return CHAIN_KERNEL;
    case MODE_HYPERVISOR: return CHAIN_HYPERVISOR;
    case MODE_GUEST_KERNEL: return CHAIN_GUEST_KERNEL;
    case MODE_GUEST_USER: return CHAIN_GUEST_USER;
    default: return CHAIN_USER;
    }
}

void unwinder_write_chain(struct unwinder *unwinder, const struct located_sample *located,
                          size_t most_words, unwound_chain *chain)
{
    uint32_t node = unwinder_callers(unwinder, located, NULL);
    uint64_t marker = marker_of(located->sample->mode);
    chain->count = 0;
    vector_push(chain, marker);
    vector_push(chain, marker);
    vector_push(chain, located->sample->address);
    for (; node != NO_CALLERS; node = unwinder->table->nodes.items[node - 1].parent) {
        struct site_key site =
            unwinder_site(unwinder, unwinder->table->nodes.items[node - 1].site)->key;
        struct site_address at = {.mode = chain_marker_mode(marker)};
        if (chain->count + 3 > most_words) { // no room for a marker, an address and then a cut
            vector_push(chain, UNWOUND_CUT + CUT_AT_CHAIN_LIMIT);
            return;
        }
        if (site.image == IMAGE_ID_CUT_STACK) {
            vector_push(chain, UNWOUND_CUT + site.offset);
        } else if (site.image == IMAGE_ID_MISSING_CALLER || !find_address(unwinder, site, &at)) {
            vector_push(chain, UNWOUND_MISSING_CALLER);
        } else {
            if (!site.is_return || marker_of(at.mode) != marker)
                marker = *vector_push(chain, marker_of(at.mode));
            vector_push(chain, at.address + site.is_return);
        }
    }
}
