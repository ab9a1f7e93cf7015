#include "code/unwind.h"

#include "base/text.h"
#include "code/debug_info.h"
#include "code/generated.h"

static struct frame_section section_of(const struct elf_file *file, struct bytes bytes,
                                       code_address address)
{
    return (struct frame_section){bytes, address, .is_64_bit = file->architecture.is_64_bit,
                                  .swapped = file->swapped};
}

void frame_table_from_eh_frame(struct frame_table *table, const struct elf_file *file)
{
    *table = (struct frame_table){0};
    if (!file)
        return;
    code_address header = file->eh_frame_header.address;
    const struct elf_section *section = elf_file_section(file, ".eh_frame");
    if (file->eh_frame_header.size &&
        frame_table_init_indexed(table, section_of(file, elf_file_bytes_at(file, header), header)))
        table->section.bytes = elf_file_bytes_at(file, table->section.address);
    else if (section && (section->flags & SHF_ALLOC))
        frame_table_init(table, section_of(file, section->bytes, section->address));
}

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

// All that needs no debug file.
static bool find_loaded_rule(struct image *image, code_address address, struct unwind_rule *rule,
                             struct code_extent *extent)
{
    bool has_rules = image_code_file(image) || image_eh_frame(image)->section.bytes.size;
    *extent =
        has_rules ? (struct code_extent){address, address} : (struct code_extent){0, UINT64_MAX};
    const struct frame_table *generated = generated_frames(image, address);
    return find_aarch64_signal_rule(image, address, rule) ||
           unwind_rule_find(generated ? generated : image_eh_frame(image), address, rule, extent) ||
           find_stub_rule(image, address, rule);
}

bool image_unwind_rule(struct image *image, code_address address, struct unwind_rule *rule)
{
    struct code_extent extent;
    return find_loaded_rule(image, address, rule, &extent) ||
           unwind_rule_find(debug_info_frames(image), address, rule, &extent);
}

// .debug_frame is not asked: Go's leaves out the frame pointer that its functions do keep.
enum linkage image_linkage(struct image *image, code_address address, bool is_calling,
                           struct code_extent *extent)
{
    const struct calling_convention *convention = calling_convention_of(image_architecture(image));
    struct unwind_rule rule;
    if (!find_loaded_rule(image, address, &rule, extent) || !convention)
        return LINKAGE_UNKNOWN;
    struct recovery pointer = rule.registers[convention->frame_pointer];
    struct recovery caller = rule.registers[rule.return_register];
    if (!rule.cfa_is_expression && rule.cfa_register == convention->frame_pointer)
        return LINKAGE_FRAMED;
    if (pointer.kind == RECOVER_UNCHANGED || rule.is_signal_frame)
        return LINKAGE_FRAMELESS;
    if (rule.cfa_is_expression || rule.cfa_register != convention->stack_pointer ||
        pointer.kind != RECOVER_AT_OFFSET)
        return LINKAGE_UNKNOWN; // it realigns the stack

    int64_t above_stack_pointer = (int64_t)rule.cfa_value + pointer.value;
    bool is_record = caller.kind == RECOVER_AT_OFFSET &&
                     caller.value == (int64_t)pointer.value + convention->word_size;
    if (convention->has_link_register) // there gcc goes on counting from the stack pointer
        return is_record ? LINKAGE_FRAMED : LINKAGE_BROKEN;
    bool is_just_pushed = is_record && above_stack_pointer == 0,
         is_popped = above_stack_pointer < 0;
    return !is_calling && (is_just_pushed || is_popped) ? LINKAGE_FRAMELESS : LINKAGE_BROKEN;
}

// The entry of a signal trampoline begins a byte early, for those who take it for a call.
bool image_returns_from_signal(struct image *image, code_address address)
{
    struct frame_entry entry;
    struct unwind_rule rule;
    return find_aarch64_signal_rule(image, address, &rule) ||
           (frame_table_find(image_eh_frame(image), address - 1, &entry) && entry.is_signal_frame);
}

static bool is_among(const char *text, const char *const *list,
                     bool (*fits)(const char *, const char *))
{
    while (*list && !fits(text, *list))
        list++;
    return *list;
}

bool image_starts_threads(struct image *image, code_address address)
{
    // clang-format off
    static const char *const starters[] = {
        "main", "_start", "_dl_start", "_dl_start_user", "_dl_init",
        "__libc_start_main", "__libc_start_main_impl", "__libc_start_call_main",
        "libc_start_main_stage2", "start_thread", "clone", "clone3", "__clone", "__clone3",
        "__start_context", "execute_native_thread_routine", "gomp_thread_start", "runtime.goexit",
        "runtime.goexit.abi0", "__libc_start1", "thread_start", ".rtld_start", NULL};
    // clang-format on
    // In these, such functions have no name once stripped.
    static const char *const runtimes[] = {"libc.so",      "libc-2",     "libpthread", "ld-",
                                           "libstdc++.so", "libgomp.so", "libthr.so",  NULL};
    struct symbol function = {0};
    if (image_find_function(image, address, &function) && function.raw_name)
        return is_among(function.raw_name, starters, text_equals);
    return is_among(path_base_name(image_origin(image)->path), runtimes, text_starts_with);
}
