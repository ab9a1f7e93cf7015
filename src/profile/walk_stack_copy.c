// Unwinds a copy of the user's stack by the rules of the code that each frame is in.
#include "profile/walker_private.h"

enum {
    NO_RULE = 1, // in a site; those after it count the walker's rules
    FIRST_RULE
};

// Valid until the next is asked for.
static const struct unwind_rule *rule_of(struct walker *walker, uint32_t site)
{
    struct site *entry = walker_site(walker, site);
    if (UNLIKELY(!entry->rule)) {
        struct code_at code = walker_code(walker, site);
        struct unwind_rule rule;
        entry->rule = image_unwind_rule(code.image, code.address, &rule)
                          ? FIRST_RULE + map_intern(&walker->rules, rule)
                          : NO_RULE;
    }
    return entry->rule == NO_RULE ? NULL : &walker->rules.items[entry->rule - FIRST_RULE].key;
}

// For code that has no rules, as most generated code has not. What else it saved is not known.
static bool follow_frame_pointer(const struct calling_convention *convention,
                                 struct stack_copy *stack, struct machine_state *state)
{
    if (!machine_state_knows(state, convention->frame_pointer))
        return false;
    uint64_t record = state->registers[convention->frame_pointer], next = 0;
    uint64_t depth = record - state->registers[convention->stack_pointer];
    enum {
        LARGEST_FRAME = 1 << 20 // anything further away is no frame pointer, rather than a lost one
    };
    if (depth > LARGEST_FRAME || !stack_copy_read(stack, record, &next) ||
        !stack_copy_read(stack, record + convention->word_size, &state->pc))
        return false;
    state->known = 0;
    machine_state_set(state, convention->frame_pointer, next);
    // On AArch64 a record can lie anywhere in its frame, so this is only a bound.
    state->registers[convention->stack_pointer] = record + 2 * (uint64_t)convention->word_size;
    state->known |= (uint32_t)!convention->has_link_register << convention->stack_pointer;
    return true;
}

// Without its file, nothing says whether code keeps a frame pointer.
static bool may_follow_frame_pointer(const struct walker *walker, uint32_t site)
{
    struct image *image = walker_code(walker, site).image;
    return image_origin(image)->kind != IMAGE_FILE || image_code_file(image);
}

static unsigned judge_end(struct walker *walker, uint32_t last, const struct stack_copy *stack)
{
    const struct unwind_rule *rule = rule_of(walker, last);
    if (rule && rule->registers[rule->return_register].kind == RECOVER_NOTHING)
        return NOT_CUT;
    if (stack->was_too_short)
        return CUT_AT_END_OF_COPY;
    return !rule && image_code_file(walker_code(walker, last).image) &&
                   walker_starts_threads(walker, last)
               ? NOT_CUT
               : CUT_WITHOUT_RULE;
}

unsigned walk_stack_copy(struct walker *walker, uint32_t site)
{
    const struct sample_details *details = walker->start.sample->details;
    const struct calling_convention *convention =
        calling_convention_of(image_architecture(walker_code(walker, site).image));
    if (!convention)
        return CUT_WITHOUT_RULE;
    struct machine_state state = {0};
    walker_read_registers(walker, convention, &state);
    if (!machine_state_knows(&state, convention->stack_pointer))
        return CUT_BEFORE_USER;
    const uint64_t *stack_pointer = &state.registers[convention->stack_pointer];
    struct stack_copy stack = {details->stack, *stack_pointer, convention->architecture.is_64_bit,
                               details->swapped};
    // A precise sample names an instruction that the registers have already left behind.
    uint32_t current = state.pc ? walker_exact_site(walker, state.pc) : NO_ID;
    site = current == NO_ID ? site : current;

    // Every frame but a leaf's takes room, which bounds a walk by bad rules too.
    for (size_t left = details->stack.size / convention->word_size + 2; left > 0; left--) {
        const struct unwind_rule *rule = rule_of(walker, site);
        bool is_interrupted = rule && rule->is_signal_frame;
        uint64_t before = *stack_pointer;
        stack.was_too_short = false;
        if (rule ? !unwind_step(rule, convention->stack_pointer, &stack, &state)
                 : !may_follow_frame_pointer(walker, site) ||
                       !follow_frame_pointer(convention, &stack, &state))
            break;
        state.pc &= convention->address_mask;
        if (!state.pc && rule)
            return NOT_CUT;
        uint32_t caller = is_interrupted
                              ? walker_exact_site(walker, state.pc)
                              : walker_return(walker, walker->start.space, state.pc)->site;
        if (caller == NO_ID || (*stack_pointer < before && !is_interrupted))
            break;
        site = *vector_push(&walker->callers, caller);
    }
    return judge_end(walker, site, &stack);
}
