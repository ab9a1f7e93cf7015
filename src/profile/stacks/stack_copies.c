// Unwinds a copy of the user's stack by the rules of the code that each frame is in.
#include "code/frames/frame_edge.h"
#include "isa/operands.h"
#include "profile/stacks/unwinder_private.h"

enum {
    NO_RULE = 1, // in a site; those after it count the unwinder's rules
    FIRST_RULE,
    NEEDS_ALL_REGISTERS = NOT_CUT + 1
};

static uint32_t ordinary_registers(const struct calling_convention *convention)
{
    return 1U << convention->stack_pointer | 1U << convention->frame_pointer |
           1U << convention->return_address;
}

static uint32_t find_rule(struct unwinder *unwinder, uint32_t site)
{
    struct code_at code = unwinder_code(unwinder, site);
    struct unwind_rule rule;
    if (!image_unwind_rule(code.image, code.address, unwinder_site(unwinder, site)->key.is_return,
                           unwinder->images->inferred, &rule))
        return NO_RULE;
    const struct calling_convention *convention =
        calling_convention_of(image_architecture(code.image));
    uint32_t ordinary = convention ? ordinary_registers(convention) : 0;
    struct known_rule *known = map_entry(&unwinder->rules, rule);
    known->is_ordinary = !(unwind_rule_reads(&rule, ordinary) & ~ordinary);
    return FIRST_RULE + vector_index(&unwinder->rules, known);
}

// Valid until the next is asked for.
static ALWAYS_INLINE const struct known_rule *rule_of(struct unwinder *unwinder, uint32_t site)
{
    struct site *entry = unwinder_site(unwinder, site);
    if (UNLIKELY(!entry->rule))
        entry->rule = find_rule(unwinder, site);
    return entry->rule == NO_RULE ? NULL : &unwinder->rules.items[entry->rule - FIRST_RULE];
}

const struct unwind_rule *unwinder_rule(struct unwinder *unwinder, uint32_t site)
{
    const struct known_rule *known = rule_of(unwinder, site);
    return known ? &known->key : NULL;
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
static bool lacks_file(const struct unwinder *unwinder, uint32_t site)
{
    struct image *image = unwinder_code(unwinder, site).image;
    enum image_kind kind = image_origin(image)->kind;
    return (kind == IMAGE_FILE || kind == IMAGE_VDSO) && !image_code_file(image);
}

static bool may_keep_frame_pointer(const struct unwinder *unwinder, uint32_t site)
{
    return !lacks_file(unwinder, site) &&
           !image_origin(unwinder_code(unwinder, site).image)->omits_frame_pointers;
}

// `has_stepped` says that a return address was read, but is none.
static unsigned judge_end(struct unwinder *unwinder, uint32_t last, const struct stack_copy *stack,
                          bool has_stepped)
{
    const struct unwind_rule *rule = unwinder_rule(unwinder, last);
    if (rule && (rule->may_switch_stacks || has_stepped))
        return CUT_AT_STACK_SWITCH;
    if (rule && rule->registers[rule->return_register].kind == RECOVER_NOTHING)
        return NOT_CUT;
    if (stack->was_too_short)
        return unwinder->located->sample->details->stack_could_be_longer
                   ? CUT_AT_END_OF_COPY
                   : CUT_AT_END_OF_LONGEST_COPY;
    if (lacks_file(unwinder, last))
        return CUT_WITHOUT_FILE;
    return !rule && image_code_file(unwinder_code(unwinder, last).image) &&
                   unwinder_starts_threads(unwinder, last)
               ? NOT_CUT
               : CUT_WITHOUT_RULE;
}

// Only `site` and `begins_stack` are set.
static ALWAYS_INLINE struct cached_return find_caller(struct unwinder *unwinder,
                                                      const struct calling_convention *convention,
                                                      const struct unwind_rule *rule,
                                                      runtime_address address)
{
    if (UNLIKELY(rule && rule->is_signal_frame))
        return (struct cached_return){.site = unwinder_exact_site(unwinder, address)};
    const struct cached_return *found =
        convention->signs_returns ? unwinder_signed_return(unwinder, address)
                                  : unwinder_return(unwinder, unwinder->located->space, address);
    bool is_refuted = found->is_in_data ||
                      (rule && rule->is_inferred && found->site != NO_ID &&
                       unwinder_site(unwinder, found->site)->return_kind == RETURN_FROM_NO_CALL);
    return (struct cached_return){.site = is_refuted ? NO_ID : found->site,
                                  .begins_stack = found->begins_stack};
}

static struct stack_copy copy_of_stack(const struct sample_details *details,
                                       const struct calling_convention *convention,
                                       const struct machine_state *state)
{
    return (struct stack_copy){.bytes = details->stack,
                               .start = state->registers[convention->stack_pointer],
                               .is_64_bit = convention->architecture.is_64_bit,
                               .swapped = details->swapped};
}

// Each step waits for the memory that it reads. But most frames lie where those of the last stack
// did, and all of those can be fetched at once.
static void expect_last_frames(struct unwinder *unwinder, const struct stack_copy *stack)
{
    vector_each(end, &unwinder->last_frames) {
        uint64_t offset = *end - 1 - stack->start;
        if (offset < stack->bytes.size)
            __builtin_prefetch(stack->bytes.data + offset);
    }
    unwinder->last_frames.count = 0;
}

// Steps out of a sampled place in generated code, if its frame pointer is its caller's. Gives that
// caller's site, or else NO_ID and leaves the state alone.
static uint32_t leave_frame_edge(struct unwinder *unwinder, uint32_t site,
                                 const struct calling_convention *convention,
                                 struct stack_copy *stack, struct machine_state *state)
{
    struct code_at at = unwinder_code(unwinder, site);
    enum image_kind kind = image_origin(at.image)->kind;
    if ((kind != IMAGE_GENERATED && kind != IMAGE_ANONYMOUS) || unwinder_rule(unwinder, site) ||
        !may_keep_frame_pointer(unwinder, site) ||
        !architecture_has_operands(convention->architecture))
        return NO_ID;
    if (!unwinder->decoder)
        error_destroy(decoder_create(convention->architecture, SYNTAX_NONE, &unwinder->decoder));
    struct bytes live = unwinder->located->code;
    struct unwind_rule rule;
    struct machine_state next = *state;
    if (!frame_edge_rule(unwinder->decoder, live.size ? live : image_bytes(at.image, at.address),
                         &rule) ||
        !unwind_step(&rule, convention->stack_pointer, UINT32_MAX, stack, &next))
        return NO_ID;
    rule.is_inferred = true;
    uint32_t caller = find_caller(unwinder, convention, &rule, next.pc).site;
    if (caller != NO_ID)
        *state = next;
    return caller;
}

// The frame from which unwinding could take no step.
struct last_frame_pointer {
    uint32_t site;
    runtime_address value; // zero if it is not known
};

static unsigned unwind(struct unwinder *unwinder, uint32_t site,
                       const struct calling_convention *convention, uint32_t followed,
                       struct last_frame_pointer *last)
{
    const struct sample_details *details = unwinder->located->sample->details;
    struct machine_state state = {0};
    unwinder_read_registers(unwinder, convention, &state);
    if (!machine_state_knows(&state, convention->stack_pointer))
        return CUT_BEFORE_USER;
    const uint64_t *stack_pointer = &state.registers[convention->stack_pointer];
    struct stack_copy stack = copy_of_stack(details, convention, &state);
    expect_last_frames(unwinder, &stack);
    uint32_t first_caller = leave_frame_edge(unwinder, site, convention, &stack, &state);
    if (first_caller != NO_ID)
        site = *vector_push(&unwinder->callers, first_caller);

    // Every frame but a leaf's takes room, which bounds unwinding by bad rules too.
    for (size_t left = details->stack.size / convention->word_size + 2; left > 0; left--) {
        const struct known_rule *known = rule_of(unwinder, site);
        if (UNLIKELY(known && !known->is_ordinary && followed != UINT32_MAX))
            return NEEDS_ALL_REGISTERS;
        const struct unwind_rule *rule = known ? &known->key : NULL;
        uint64_t before = *stack_pointer;
        runtime_address frame_pointer = machine_state_knows(&state, convention->frame_pointer)
                                            ? state.registers[convention->frame_pointer]
                                            : 0;
        if (UNLIKELY(!frame_pointer) && rule && !rule->cfa_is_expression &&
            rule->cfa_register == convention->frame_pointer)
            unwinder_infer_frame_pointer(unwinder, site, convention, &stack, &state);
        stack.was_too_short = false;
        if (rule ? !unwind_step(rule, convention->stack_pointer, followed, &stack, &state)
                 : !may_keep_frame_pointer(unwinder, site) ||
                       !follow_frame_pointer(convention, &stack, &state)) {
            *last = (struct last_frame_pointer){site, frame_pointer};
            break;
        }
        vector_push(&unwinder->last_frames, *stack_pointer);
        if (!state.pc && rule)
            return NOT_CUT;
        struct cached_return caller = find_caller(unwinder, convention, rule, state.pc);
        if (caller.site == NO_ID || (*stack_pointer < before && !(rule && rule->is_signal_frame)))
            return judge_end(unwinder, site, &stack, true);
        if (UNLIKELY(!rule) && unwinder_linkage(unwinder, site) == LINKAGE_FRAMELESS &&
            !unwinder_fill_gap(unwinder, site, caller.site))
            return CUT_WITHOUT_RULE;
        site = *vector_push(&unwinder->callers, caller.site);
        if (UNLIKELY(caller.begins_stack))
            return NOT_CUT;
    }
    return judge_end(unwinder, site, &stack, false);
}

// The kernel's chain from the record at `wanted` on, or nothing if it did not pass that record. Its
// way is retraced in the copy, and is known up to the first record outside:
//
//     rbp -> record 0 -> record 1 -> | end of the copy | record 2 -> ?
//            returns[0]  returns[1]                      returns[2]  returns[3] ...
static struct bytes returns_from_record(const struct unwinder *unwinder,
                                        const struct calling_convention *convention,
                                        struct bytes returns, runtime_address wanted)
{
    const struct sample_details *details = unwinder->located->sample->details;
    struct machine_state state = {0};
    unwinder_read_registers(unwinder, convention, &state);
    struct stack_copy stack = copy_of_stack(details, convention, &state);
    for (uint64_t record = state.registers[convention->frame_pointer];
         returns.size && record != wanted; returns = bytes_from(returns, sizeof(uint64_t))) {
        // Linux adds an address of its own where a uprobe interrupts a prologue.
        uint64_t in_record = 0;
        bool is_copied = stack_copy_read(&stack, record + convention->word_size, &in_record);
        if ((is_copied && !convention->signs_returns &&
             in_record != load_u64(returns.data, details->swapped)) ||
            !stack_copy_read(&stack, record, &record))
            return (struct bytes){0};
    }
    return returns;
}

// Functions save half a dozen registers that hardly any rule asks for, so those are followed only
// in a second try.
unsigned unwind_stack_copy(struct unwinder *unwinder, uint32_t site, struct bytes returns,
                           bool is_at_limit)
{
    struct site_key key = unwinder_site(unwinder, site)->key;
    const struct calling_convention *convention =
        unwinder_convention(unwinder, (struct place){key.offset, key.image});
    if (!convention)
        return CUT_IN_OTHER_ARCHITECTURE;
    size_t known_callers = unwinder->callers.count;
    struct last_frame_pointer last = {0};
    unsigned end = unwind(unwinder, site, convention, ordinary_registers(convention), &last);
    if (end == NEEDS_ALL_REGISTERS) {
        unwinder->callers.count = known_callers;
        end = unwind(unwinder, site, convention, UINT32_MAX, &last);
    }
    // Go's functions that switch stacks may have no frame, and the chain then passes over one
    // caller.
    bool is_switch = end == CUT_AT_STACK_SWITCH;
    bool has_left_copy =
        is_switch || end == CUT_AT_END_OF_COPY || end == CUT_AT_END_OF_LONGEST_COPY;
    if (!has_left_copy || !last.value || !returns.size)
        return end;
    returns = returns_from_record(unwinder, convention, returns, last.value);
    return continue_by_frame_pointers(unwinder, last.site, returns, is_at_limit, is_switch)
               ? NOT_CUT
               : end;
}
