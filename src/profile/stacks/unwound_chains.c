// Writes the callers of a sample as an unwound chain, and reads the same callers back from one.
#include "format/unwound_chain.h"
#include "profile/stacks/unwinder_private.h"

static uint32_t site_of_word(struct unwinder *unwinder, enum processor_mode mode, uint64_t word,
                             bool is_return)
{
    if (word < UNWOUND_CUT)
        return stack_table_site(unwinder->table, SITE_OF_GAP);
    if (word < UNWOUND_FIRST_ADDRESS) {
        uint64_t reason = word - UNWOUND_CUT;
        return stack_table_site(unwinder->table,
                                site_of_cut(reason < CUT_REASONS ? reason : CUT_WITHOUT_RULE));
    }
    if (is_return && mode == MODE_USER) {
        uint32_t cached = unwinder_return(unwinder, unwinder->located->space, word)->site;
        if (cached != NO_ID && unwinder_site(unwinder, cached)->key.is_return)
            return cached;
    }
    return unwinder_site_at(unwinder, unwinder_place(unwinder, mode, word - is_return), is_return);
}

void read_unwound_chain(struct unwinder *unwinder)
{
    const struct sample_details *details = unwinder->located->sample->details;
    struct cursor chain = cursor_over(details->call_chain, details->swapped);
    enum processor_mode mode = chain_marker_mode(cursor_u64(&chain));
    cursor_take(&chain, 2 * sizeof(uint64_t)); // the marker again, and the sample's own address
    for (bool is_return = true; chain.left;) {
        uint64_t word = cursor_u64(&chain);
        if (word >= CHAIN_FIRST_MARKER)
            mode = chain_marker_mode(word);
        else
            vector_push(&unwinder->callers, site_of_word(unwinder, mode, word, is_return));
        is_return = word < CHAIN_FIRST_MARKER;
    }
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
    uint32_t node = unwinder_callers(unwinder, located);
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
