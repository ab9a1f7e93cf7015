#include "format/unwound_chain.h"
#include "profile/stacks/unwinder_private.h"

enum {
    WORD = 8,
    BRANCH_SIZE = 3 * WORD,
    ROOMY_STACK = 1024
};

struct unwinder *unwinder_create(struct stack_table *table, struct resolver *resolver,
                                 const struct image_set *images)
{
    struct unwinder *unwinder = allocate(1, sizeof *unwinder);
    unwinder->table = table;
    unwinder->resolver = resolver;
    unwinder->images = images;
    // Left small, lists that change with every frame would share cache lines with another worker's.
    vector_reserve(&unwinder->callers, ROOMY_STACK);
    vector_reserve(&unwinder->last_frames, ROOMY_STACK);
    vector_reserve(&table->last, ROOMY_STACK);
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
    if (!unwinder)
        return;
    vector_deinit(&unwinder->callers);
    vector_deinit(&unwinder->last_frames);
    map_deinit(&unwinder->rules);
    map_deinit(&unwinder->gaps);
    map_deinit(&unwinder->last_biases);
    map_deinit(&unwinder->frame_sizes);
    map_deinit(&unwinder->calls);
    map_deinit(&unwinder->counted_calls);
    chain_cache_deinit(&unwinder->chains);
    imports_deinit(&unwinder->imports);
    decoder_destroy(unwinder->decoder);
    free(unwinder);
}

struct code_at unwinder_code_at(const struct unwinder *unwinder, struct place place)
{
    struct image *image = image_set_get(unwinder->images, place.image);
    image_load(image);
    return (struct code_at){image, image_address(image, place.offset)};
}

struct code_at unwinder_code(const struct unwinder *unwinder, uint32_t site)
{
    struct site_key key = unwinder_site(unwinder, site)->key;
    return unwinder_code_at(unwinder, (struct place){key.offset, key.image});
}

struct place unwinder_place(struct unwinder *unwinder, enum processor_mode mode,
                            runtime_address address)
{
    const struct located_sample *located = unwinder->located;
    return resolver_place(unwinder->resolver, located->timeline, located->space, mode, address,
                          located->sample->moment);
}

uint32_t unwinder_exact_site(struct unwinder *unwinder, runtime_address address)
{
    struct place place = unwinder_place(unwinder, MODE_USER, address);
    return place.image == IMAGE_ID_UNMAPPED ? NO_ID : unwinder_site_at(unwinder, place, false);
}

// A return into a trampoline stands for its own instruction, since no call comes before that.
static void fill_user_return(struct unwinder *unwinder, struct cached_return *cached,
                             struct place call)
{
    uint32_t site = unwinder_site_at(unwinder, call, true);
    if (!unwinder_site(unwinder, site)->return_kind) {
        struct code_at code = unwinder_code(unwinder, site);
        unwinder_site(unwinder, site)->return_kind =
            image_return_kind(code.image, code.address + 1);
    }
    enum return_kind kind = unwinder_site(unwinder, site)->return_kind;
    call.offset++;
    cached->begins_stack = kind == RETURN_FROM_CONTEXT;
    if (kind != RETURN_TO_FUNCTION)
        cached->site = kind == RETURN_FROM_SIGNAL || kind == RETURN_FROM_CONTEXT
                           ? unwinder_site_at(unwinder, call, false)
                           : site;
}

void unwinder_fill_return(struct unwinder *unwinder, struct cached_return *cached,
                          const struct address_space *space, runtime_address address)
{
    const struct resolved_range *range =
        resolver_range(unwinder->resolver, space, address - 1, unwinder->located->sample->moment);
    struct place call = {address - 1 - range->bias, range->image};
    *cached = (struct cached_return){.address = address,
                                     .space = space,
                                     .first_moment = range->validity.first_moment,
                                     .last_moment = range->validity.last_moment,
                                     .site = NO_ID};
    cached->is_in_data = range->is_data;
    if (space == &unwinder->located->timeline->kernel)
        cached->site = unwinder_site_at(unwinder, call, true);
    else if (call.image != IMAGE_ID_UNMAPPED)
        fill_user_return(unwinder, cached, call);
}

// A signature takes the bits above those of an address. How many those are depends on the kernel's
// configuration, which no recording holds. Nothing is mapped beyond them, so the first fit is
// right.
const struct cached_return *unwinder_signed_return(struct unwinder *unwinder,
                                                   runtime_address address)
{
    static const uint8_t widths[] = {48, 47, 42, 39, 36};
    const struct cached_return *found = NULL;
    for (size_t i = 0; i < ARRAY_LENGTH(widths) && (!found || found->site == NO_ID); i++)
        found = unwinder_return(unwinder, unwinder->located->space,
                                address & ((1ULL << widths[i]) - 1));
    return found;
}

enum linkage unwinder_linkage(struct unwinder *unwinder, uint32_t site)
{
    struct site *entry = unwinder_site(unwinder, site);
    if (UNLIKELY(!entry->linkage)) {
        struct code_at code = unwinder_code(unwinder, site);
        entry->linkage = 1 + image_linkage(code.image, code.address, entry->key.is_return,
                                           unwinder->images->inferred, &(struct code_extent){0});
    }
    return entry->linkage - 1;
}

bool unwinder_starts_threads(struct unwinder *unwinder, uint32_t site)
{
    if (!unwinder_site(unwinder, site)->starts_threads) {
        struct code_at code = unwinder_code(unwinder, site);
        unwinder_site(unwinder, site)->starts_threads =
            image_starts_threads(code.image, code.address) ? KNOWN_YES : KNOWN_NO;
    }
    return unwinder_site(unwinder, site)->starts_threads == KNOWN_YES;
}

void unwinder_read_registers(const struct unwinder *unwinder,
                             const struct calling_convention *convention,
                             struct machine_state *state)
{
    const struct sample_details *details = unwinder->located->sample->details;
    struct cursor values = cursor_over(details->registers, details->swapped);
    uint64_t word_mask = convention->architecture.is_64_bit ? UINT64_MAX : UINT32_MAX;
    state->known = 0;
    for (uint64_t left = details->register_mask; left; left &= left - 1) {
        size_t bit = __builtin_ctzll(left);
        uint64_t value = cursor_u64(&values) & word_mask;
        uint8_t number =
            bit < convention->recorded_count ? convention->recorded[bit] : RECORDED_OTHER;
        if (number == RECORDED_PC)
            state->pc = value;
        else if (number != RECORDED_OTHER)
            machine_state_set(state, number, value);
    }
}

// What a call chain holds of the user's stack: the place where that was left, then return
// addresses.
struct user_chain {
    struct bytes addresses;
    bool is_at_limit;
    bool was_promised;
};

// The kernel's own chain comes from its unwind tables and is taken as it is. In each mode the first
// address is where that mode was left. For the sample's own mode that is where the interrupt came,
// which goes into `interrupted`.
static struct user_chain unwind_to_user(struct unwinder *unwinder, runtime_address *interrupted)
{
    const struct sample *sample = unwinder->located->sample;
    const struct sample_details *details = sample->details;
    enum processor_mode mode = MODE_USER;
    size_t in_mode = 0, count = 0;
    for (size_t at = 0; at < details->call_chain.size; at += WORD) {
        uint64_t address = load_u64(details->call_chain.data + at, details->swapped);
        if (address == CHAIN_USER_DEFERRED)
            return (struct user_chain){.addresses = details->deferred_chain,
                                       .is_at_limit = details->deferred_chain.size / WORD >=
                                                      details->chain_limit,
                                       .was_promised = true};
        if (address >= CHAIN_FIRST_MARKER) {
            mode = chain_marker_mode(address);
            in_mode = 0;
            continue;
        }
        if (mode == MODE_USER) {
            struct bytes rest = bytes_from(details->call_chain, at);
            return (struct user_chain){rest, count + rest.size / WORD >= details->chain_limit};
        }
        bool is_return = in_mode++ > 0;
        count++;
        if (is_return && mode == MODE_KERNEL)
            vector_push(
                &unwinder->callers,
                unwinder_return(unwinder, &unwinder->located->timeline->kernel, address)->site);
        else if (is_return || mode != sample->mode)
            vector_push(&unwinder->callers,
                        unwinder_site_at(unwinder,
                                         unwinder_place(unwinder, mode, address - is_return),
                                         is_return));
        else
            *interrupted = address;
    }
    return (struct user_chain){.is_at_limit = count >= details->chain_limit};
}

// The processor keeps the calls that have not returned, newest first, in a ring of 8, 16 or 32. It
// knows none from before the recording began.
static unsigned unwind_branches(struct unwinder *unwinder, uint32_t site)
{
    const struct sample_details *details = unwinder->located->sample->details;
    size_t count = details->branches.size / BRANCH_SIZE;
    for (size_t i = 0; i < count; i++) {
        site = unwinder_exact_site(
            unwinder, load_u64(details->branches.data + i * BRANCH_SIZE, details->swapped));
        if (site == NO_ID)
            return CUT_IN_BRANCHES;
        vector_push(&unwinder->callers, site);
    }
    bool may_be_full = count >= 8 && (count & (count - 1)) == 0;
    bool can_tell = image_symbol_path(unwinder_code(unwinder, site).image);
    return (can_tell || may_be_full) && !unwinder_starts_threads(unwinder, site) ? CUT_IN_BRANCHES
                                                                                 : NOT_CUT;
}

static const struct calling_convention *convention_of_process(const struct unwinder *unwinder)
{
    for (const struct address_space *space = unwinder->located->space; space;
         space = space->parent) {
        vector_each(mapping, &space->mappings) {
            if (mapping->image == NO_ID)
                continue;
            struct image *image = image_set_get(unwinder->images, mapping->image);
            image_load(image);
            return calling_convention_of(image_architecture(image));
        }
    }
    return NULL;
}

// Code without a file is taken for the machine's own kind, which a 32-bit process's is not.
const struct calling_convention *unwinder_convention(const struct unwinder *unwinder,
                                                     struct place place)
{
    struct image *image = unwinder_code_at(unwinder, place).image;
    const struct calling_convention *convention =
        image_code_file(image) ? NULL : convention_of_process(unwinder);
    return convention ? convention : calling_convention_of(image_architecture(image));
}

// Where the user's code was left for the kernel. The registers tell where a chain does not.
static bool find_entry(struct unwinder *unwinder, struct user_chain chain, runtime_address *address)
{
    const struct sample_details *details = unwinder->located->sample->details;
    if (chain.addresses.size) {
        *address = load_u64(chain.addresses.data, details->swapped);
        return true;
    }
    const struct calling_convention *convention =
        details->has_stack_copy && details->register_mask ? convention_of_process(unwinder) : NULL;
    struct machine_state state = {0};
    if (convention)
        unwinder_read_registers(unwinder, convention, &state);
    *address = state.pc;
    return state.pc;
}

static unsigned unwind_user(struct unwinder *unwinder, struct user_chain chain, struct place place)
{
    const struct sample_details *details = unwinder->located->sample->details;
    struct bytes returns = bytes_from(chain.addresses, WORD);
    if (details->branches_are_calls)
        return unwind_branches(unwinder, unwinder_site_at(unwinder, place, false));
    if (details->has_stack_copy && (details->stack.size || !returns.size))
        return unwind_stack_copy(unwinder, unwinder_site_at(unwinder, place, false), returns,
                                 chain.is_at_limit);
    if (!chain.addresses.size)
        return chain.was_promised ? CUT_BEFORE_USER : NOT_CUT;
    if (!returns.size && chain.is_at_limit)
        return CUT_AT_CHAIN_LIMIT;
    return unwind_frame_pointers(unwinder, place, returns, chain.is_at_limit);
}

// The kernel's part of the chain, if any, is of a system call that began after the sample.
static void unwind_user_sample(struct unwinder *unwinder, struct user_chain chain)
{
    const struct sample *sample = unwinder->located->sample;
    const struct sample_details *details = sample->details;
    unwinder->callers.count = 0;
    runtime_address interrupted = sample->address;
    bool is_precise = details->is_precise && !details->branches_are_calls;
    if (is_precise && find_entry(unwinder, chain, &interrupted) && interrupted != sample->address) {
        struct place place = unwinder_place(unwinder, MODE_USER, interrupted);
        unwinder_add_cut(unwinder, unwind_user(unwinder, chain, place));
        join_sample_to_interrupt(unwinder, place);
    } else if (is_precise && details->has_stack_copy && !chain.addresses.size) {
        // The registers have the sample's address, but are otherwise the interrupt's. If that came
        // in the kernel, no stack could be copied.
        unwinder_add_cut(unwinder,
                         details->stack.size
                             ? check_precise_unwinding(
                                   unwinder, unwind_user(unwinder, chain, unwinder->located->place))
                             : CUT_IN_PRECISE_SAMPLE);
    } else {
        unwinder_add_cut(unwinder, unwind_user(unwinder, chain, unwinder->located->place));
    }
}

static unsigned unwind_from_entry(struct unwinder *unwinder, struct user_chain chain)
{
    enum processor_mode mode = unwinder->located->sample->mode;
    runtime_address entry = 0;
    if (!find_entry(unwinder, chain, &entry))
        return chain.was_promised  ? CUT_BEFORE_USER
               : chain.is_at_limit ? CUT_AT_CHAIN_LIMIT
                                   : NOT_CUT;
    struct place place = unwinder_place(unwinder, MODE_USER, entry);
    if (mode != MODE_UNKNOWN)
        vector_push(&unwinder->callers, unwinder_site_at(unwinder, place, false));
    if (mode == MODE_KERNEL && place.image == IMAGE_ID_UNMAPPED)
        return CUT_IN_UNMAPPED;
    return unwind_user(unwinder, chain, place);
}

static void unwind_sample(struct unwinder *unwinder)
{
    const struct sample *sample = unwinder->located->sample;
    runtime_address interrupted = 0;
    struct user_chain chain = unwind_to_user(unwinder, &interrupted);
    if (sample->mode == MODE_USER) {
        unwind_user_sample(unwinder, chain);
        return;
    }
    bool is_precise = sample->details->is_precise && sample->mode == MODE_KERNEL;
    if (is_precise && !interrupted && chain.addresses.size) // the kernel had been left
        vector_push(&unwinder->callers, unwinder_missing_caller(unwinder));
    unwinder_add_cut(unwinder, unwind_from_entry(unwinder, chain));
    if (is_precise && interrupted && interrupted != sample->address)
        join_sample_to_interrupt(unwinder, unwinder_place(unwinder, MODE_KERNEL, interrupted));
}

// This goes by the usual sample. For any other it only fetches the wrong things.
void unwinder_expect(struct unwinder *unwinder, const struct located_sample *located,
                     struct expected_chain *expected)
{
    enum {
        INNERMOST_FRAMES_SIZE = 1024,
        FIRST_CALLER = 2 // in the kernel's chain, after a marker and the sample's own address
    };
    const struct sample_details *details = located->sample->details;
    expected->chain = (struct chain){0};
    if (details->has_stack_copy) {
        for (size_t at = 0; at < MINIMUM(details->stack.size, INNERMOST_FRAMES_SIZE);
             at += CACHE_LINE)
            __builtin_prefetch(details->stack.data + at);
    } else if (located->sample->mode == MODE_USER) {
        struct chain chain = {.space = located->space, .is_unwound = chain_is_unwound(details)};
        size_t first = chain.is_unwound ? UNWOUND_FIRST_CALLER : FIRST_CALLER;
        chain.returns = bytes_from(details->call_chain, first * WORD);
        expected->chain = chain;
        if (chain.returns.size)
            chain_cache_expect(&unwinder->chains, expected);
        if (!chain.is_unwound)
            expect_frame_pointers(unwinder, located->place);
    }
}

uint32_t unwinder_callers(struct unwinder *unwinder, const struct located_sample *located,
                          const struct expected_chain *expected)
{
    unwinder->located = located;
    unwinder->callers.count = 0;
    unwinder->outer_stack = NO_CALLERS;
    unwinder->chains.expected = expected;
    if (UNLIKELY(chain_is_unwound(located->sample->details)))
        read_unwound_chain(unwinder);
    else
        unwind_sample(unwinder);
    unwinder->chains.expected = NULL;
    const id_list *callers = &unwinder->callers;
    if (unwinder->outer_stack == NO_CALLERS)
        return stack_table_add(unwinder->table, callers->items, callers->count);
    uint32_t stack = unwinder->outer_stack;
    for (size_t i = callers->count; i-- > 0;)
        stack = stack_table_call(unwinder->table, stack, callers->items[i]);
    return stack;
}
