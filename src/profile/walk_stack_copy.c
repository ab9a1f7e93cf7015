// Unwinds a copy of the user's stack by the rules of the code that each frame is in.
#include "profile/walker_private.h"

enum {
    NO_RULE = 1, // in a site; those after it count the walker's rules
    FIRST_RULE,
    NEEDS_ALL_REGISTERS = NOT_CUT + 1
};

static uint32_t ordinary_registers(const struct calling_convention *convention)
{
    return 1U << convention->stack_pointer | 1U << convention->frame_pointer |
           1U << convention->return_address;
}

static uint32_t find_rule(struct walker *walker, uint32_t site)
{
    struct code_at code = walker_code(walker, site);
    struct unwind_rule rule;
    if (!image_unwind_rule(code.image, code.address, &rule))
        return NO_RULE;
    const struct calling_convention *convention =
        calling_convention_of(image_architecture(code.image));
    uint32_t ordinary = convention ? ordinary_registers(convention) : 0;
    struct known_rule *known = map_entry(&walker->rules, rule);
    known->is_ordinary = !(unwind_rule_reads(&rule, ordinary) & ~ordinary);
    return FIRST_RULE + vector_index(&walker->rules, known);
}

// Valid until the next is asked for.
static ALWAYS_INLINE const struct known_rule *rule_of(struct walker *walker, uint32_t site)
{
    struct site *entry = walker_site(walker, site);
    if (UNLIKELY(!entry->rule))
        entry->rule = find_rule(walker, site);
    return entry->rule == NO_RULE ? NULL : &walker->rules.items[entry->rule - FIRST_RULE];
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
    const struct known_rule *rule = rule_of(walker, last);
    if (rule && rule->key.registers[rule->key.return_register].kind == RECOVER_NOTHING)
        return NOT_CUT;
    if (stack->was_too_short)
        return CUT_AT_END_OF_COPY;
    return !rule && image_code_file(walker_code(walker, last).image) &&
                   walker_starts_threads(walker, last)
               ? NOT_CUT
               : CUT_WITHOUT_RULE;
}

static unsigned unwind(struct walker *walker, uint32_t site,
                       const struct calling_convention *convention, uint32_t followed)
{
    const struct sample_details *details = walker->start->sample->details;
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
        const struct known_rule *known = rule_of(walker, site);
        if (UNLIKELY(known && !known->is_ordinary && followed != UINT32_MAX))
            return NEEDS_ALL_REGISTERS;
        const struct unwind_rule *rule = known ? &known->key : NULL;
        bool is_interrupted = rule && rule->is_signal_frame;
        uint64_t before = *stack_pointer;
        stack.was_too_short = false;
        if (rule ? !unwind_step(rule, convention->stack_pointer, followed, &stack, &state)
                 : !may_follow_frame_pointer(walker, site) ||
                       !follow_frame_pointer(convention, &stack, &state))
            break;
        state.pc &= convention->address_mask;
        if (!state.pc && rule)
            return NOT_CUT;
        uint32_t caller = is_interrupted
                              ? walker_exact_site(walker, state.pc)
                              : walker_return(walker, walker->start->space, state.pc)->site;
        if (caller == NO_ID || (*stack_pointer < before && !is_interrupted))
            break;
        site = *vector_push(&walker->callers, caller);
    }
    return judge_end(walker, site, &stack);
}

// Functions save half a dozen registers that hardly any rule asks for, so those are followed only
// in a second try.
unsigned walk_stack_copy(struct walker *walker, uint32_t site)
{
    const struct calling_convention *convention =
        calling_convention_of(image_architecture(walker_code(walker, site).image));
    if (!convention)
        return CUT_WITHOUT_RULE;
    size_t known_callers = walker->callers.count;
    unsigned end = unwind(walker, site, convention, ordinary_registers(convention));
    if (end != NEEDS_ALL_REGISTERS)
        return end;
    walker->callers.count = known_callers;
    return unwind(walker, site, convention, UINT32_MAX);
}
