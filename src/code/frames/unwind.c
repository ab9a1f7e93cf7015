#include "code/frames/unwind.h"

#include "code/frames/go_frames.h"
#include "code/frames/trampoline_rule.h"
#include "code/image/debug_info.h"
#include "code/image/generated.h"

// A stub leaves the stack as the call made it. Not every linker says so.
static bool find_stub_rule(struct image *image, code_address address, struct unwind_rule *rule)
{
    const struct calling_convention *convention = calling_convention_of(image_architecture(image));
    if (!convention || !image_is_stub(image, address))
        return false;
    *rule = (struct unwind_rule){.cfa_register = convention->stack_pointer,
                                 .return_register = convention->return_address};
    if (!convention->has_link_register) {
        rule->cfa_value = convention->word_size;
        unwind_rule_set(rule, rule->return_register,
                        (struct recovery){RECOVER_AT_OFFSET, -rule->cfa_value});
    }
    return true;
}

// AArch64's return from a signal is known by its two instructions, since it has no entry, or one
// that passes over the interrupted function. `address` is the first, the second, or just before.
static bool find_aarch64_signal_rule(struct image *image, code_address address,
                                     struct unwind_rule *rule)
{
    enum {
        SAVED_REGISTERS = 128 + 176 + 8, // in the kernel's rt_sigframe: x0 to x30, sp, pc
        SCRATCH = 16,                    // no function counts on x16, so it can carry the pc
        STACK_POINTER = 31
    };
    static const char trampoline[] = "\x68\x11\x80\xd2\x01\x00\x00\xd4"; // mov x8, #139; svc #0
    if (image_architecture(image).machine != EM_AARCH64)
        return false;
    code_address aligned = (address + 1) & ~(code_address)3;
    struct bytes near = bytes_slice(image_bytes(image, aligned - 4), 0, 12);
    if (!near.size || !memmem(near.data, near.size, trampoline, sizeof trampoline - 1))
        return false;
    *rule = (struct unwind_rule){
        .cfa_register = STACK_POINTER, .return_register = SCRATCH, .is_signal_frame = true};
    for (int number = 0; number <= STACK_POINTER; number++) {
        int slot = number == SCRATCH ? STACK_POINTER + 1 : number;
        unwind_rule_set(rule, number,
                        (struct recovery){RECOVER_AT_OFFSET, SAVED_REGISTERS + 8 * slot});
    }
    return true;
}

// gcc realigns a stack like this, and lets the rule for rbp begin too early or end too late:
//
//     lea 8(%rsp),%r10; and $-32,%rsp; push -8(%r10); push %rbp; mov %rsp,%rbp; push %r10 …
//     pop %r10; leave; lea -8(%r10),%rsp; ret
static void mend_realigned_rule(struct image *image, code_address address, struct unwind_rule *rule,
                                struct code_extent *extent)
{
    const struct calling_convention *convention = calling_convention_of(image_architecture(image));
    if (!convention || rule->cfa_is_expression || rule->cfa_register == convention->frame_pointer ||
        rule->registers[convention->frame_pointer].kind != RECOVER_AT_EXPRESSION)
        return;
    *extent = (struct code_extent){address, address};
    struct bytes code = image_bytes(image, address);
    if (rule->cfa_register == convention->stack_pointer ||
        is_at_frame_edge(convention->architecture, code) ||
        undoes_realignment(convention->architecture, code))
        unwind_rule_set(rule, convention->frame_pointer, (struct recovery){RECOVER_UNCHANGED});
}

// All that needs no debug file.
static bool find_loaded_rule(struct image *image, code_address address, struct unwind_rule *rule,
                             struct code_extent *extent)
{
    bool has_rules = image_code_file(image) || image_eh_frame(image)->section.bytes.size;
    *extent =
        has_rules ? (struct code_extent){address, address} : (struct code_extent){0, UINT64_MAX};
    const struct frame_table *generated = generated_frames(image, address);
    if (find_aarch64_signal_rule(image, address, rule))
        return true;
    if (!unwind_rule_find(generated ? generated : image_eh_frame(image), address, rule, extent))
        return find_stub_rule(image, address, rule);
    mend_realigned_rule(image, address, rule, extent);
    return true;
}

struct unwind_rule rule_that_recovers_nothing(const struct calling_convention *convention)
{
    struct unwind_rule rule = {.cfa_register = convention->stack_pointer,
                               .return_register = convention->return_address};
    for (unsigned number = 0; number < UNWIND_REGISTERS; number++) {
        if (number != convention->stack_pointer)
            unwind_rule_set(&rule, number, (struct recovery){RECOVER_NOTHING});
    }
    return rule;
}

// While a call is under way, the frame is as it will be when that returns. Most calls are made from
// functions with the usual prologue, which need no search.
static struct inferred_frame infer_frame(struct image *image, code_address address, bool is_calling,
                                         struct inferred_frames *inferred)
{
    struct symbol function;
    if (is_calling && image_find_function(image, address, &function)) {
        if (begins_with_prologue(image_architecture(image), image_bytes(image, function.start)))
            return (struct inferred_frame){.follows_prologue = true};
        if (address + 1 - function.start == function.size) // it never returns
            return (struct inferred_frame){0};
    }
    return inferred_frame_at(inferred, image, address + is_calling);
}

static enum linkage inferred_linkage(const struct calling_convention *convention,
                                     struct inferred_frame frame, bool is_calling)
{
    struct recovery pointer = frame.layout.frame_pointer, caller = frame.layout.return_address;
    if (pointer.kind == RECOVER_FROM_REGISTER && pointer.value == convention->frame_pointer)
        return LINKAGE_FRAMELESS;
    if (frame.follows_prologue && (!frame.layout.cfa.is_known || pointer.kind == RECOVER_NOTHING))
        return LINKAGE_FRAMED;
    if (!frame.layout.cfa.is_known)
        return is_calling || frame.may_be_data ? LINKAGE_UNKNOWN : LINKAGE_FRAMELESS;
    if (pointer.kind != RECOVER_AT_OFFSET || caller.kind != RECOVER_AT_OFFSET ||
        caller.value != (int64_t)pointer.value + convention->word_size)
        return LINKAGE_FRAMELESS;
    if (frame.follows_prologue || frame.layout.cfa.base == convention->frame_pointer)
        return LINKAGE_FRAMED;
    return is_calling ? LINKAGE_UNKNOWN : LINKAGE_FRAMELESS;
}

static bool find_inferred_rule(struct image *image, code_address address, bool is_calling,
                               struct inferred_frames *inferred, struct unwind_rule *rule)
{
    const struct calling_convention *convention = calling_convention_of(image_architecture(image));
    if (!convention || !image_code_file(image))
        return false;
    struct inferred_frame frame = infer_frame(image, address, is_calling, inferred);
    struct cfa cfa = frame.layout.cfa;
    if (!cfa.is_known || frame.layout.return_address.kind == RECOVER_NOTHING)
        return false;
    // The frame pointer is surer where it serves, since some callees pop their arguments.
    if (!convention->has_link_register && frame.follows_prologue &&
        inferred_linkage(convention, frame, is_calling) == LINKAGE_FRAMED)
        return false;
    *rule = rule_that_recovers_nothing(convention);
    rule->is_inferred = true;
    rule->cfa_register = cfa.base;
    rule->cfa_is_saved = cfa.is_saved;
    rule->cfa_value = cfa.is_saved ? cfa.slot : cfa.offset;
    rule->cfa_addend = cfa.is_saved ? cfa.offset : 0;
    rule->may_switch_stacks =
        cfa.base != convention->stack_pointer && cfa.base != convention->frame_pointer;
    unwind_rule_set(rule, convention->frame_pointer, frame.layout.frame_pointer);
    unwind_rule_set(rule, convention->return_address, frame.layout.return_address);
    return true;
}

bool image_unwind_rule(struct image *image, code_address address, bool is_calling,
                       struct inferred_frames *inferred, struct unwind_rule *rule)
{
    struct code_extent extent;
    return find_loaded_rule(image, address, rule, &extent) ||
           go_unwind_rule(image, address, rule) || trampoline_unwind_rule(image, address, rule) ||
           unwind_rule_find(debug_info_frames(image), address, rule, &extent) ||
           find_inferred_rule(image, address, is_calling, inferred, rule);
}

static enum linkage linkage_by_rule(const struct calling_convention *convention,
                                    const struct unwind_rule *rule, bool is_calling)
{
    struct recovery pointer = rule->registers[convention->frame_pointer];
    struct recovery caller = rule->registers[rule->return_register];
    if (caller.kind == RECOVER_NOTHING)
        return LINKAGE_OUTERMOST;
    if (!rule->cfa_is_expression && rule->cfa_register == convention->frame_pointer)
        return LINKAGE_FRAMED;
    if (pointer.kind == RECOVER_UNCHANGED || rule->is_signal_frame)
        return LINKAGE_FRAMELESS;
    if (pointer.kind != RECOVER_AT_OFFSET)
        return LINKAGE_UNKNOWN; // it realigns the stack, and makes its record above that

    bool is_record = caller.kind == RECOVER_AT_OFFSET &&
                     caller.value == (int64_t)pointer.value + convention->word_size;
    if (convention->has_link_register) // there gcc goes on counting from the stack pointer
        return is_record ? LINKAGE_FRAMED : LINKAGE_BROKEN;
    if (rule->cfa_is_expression || rule->cfa_register != convention->stack_pointer)
        return LINKAGE_BROKEN;
    int64_t above_stack_pointer = (int64_t)rule->cfa_value + pointer.value;
    bool is_just_pushed = is_record && above_stack_pointer == 0,
         is_popped = above_stack_pointer < 0;
    return !is_calling && (is_just_pushed || is_popped) ? LINKAGE_FRAMELESS : LINKAGE_BROKEN;
}

// .debug_frame is not asked, since finding it can take a download and reading it a long time.
enum linkage image_linkage(struct image *image, code_address address, bool is_calling,
                           struct inferred_frames *inferred, struct code_extent *extent)
{
    const struct calling_convention *convention = calling_convention_of(image_architecture(image));
    struct unwind_rule rule;
    enum linkage linkage = LINKAGE_UNKNOWN;
    bool has_rule = find_loaded_rule(image, address, &rule, extent);
    if (!convention)
        return LINKAGE_UNKNOWN;
    if (has_rule)
        return linkage_by_rule(convention, &rule, is_calling);
    if (!image_code_file(image) || go_linkage(image, address, is_calling, &linkage))
        return linkage;
    return inferred_linkage(convention, infer_frame(image, address, is_calling, inferred),
                            is_calling);
}

// The entry of a signal trampoline begins a byte early, for those who take it for a call.
bool image_returns_from_signal(struct image *image, code_address address)
{
    struct frame_entry entry;
    struct unwind_rule rule;
    return find_aarch64_signal_rule(image, address, &rule) ||
           (frame_table_find(image_eh_frame(image), address - 1, &entry) && entry.is_signal_frame);
}
