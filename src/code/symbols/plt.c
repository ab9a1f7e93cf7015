#include "code/symbols/plt.h"

#include "base/text.h"
#include "code/symbols/plt_stub.h"

#include <inttypes.h>

#define MOLD_LABEL "$pltgot"

enum {
    // What follows a stub's jump, up to this size, is its padding or its call of the lazy binder.
    MAX_STUB_TAIL = 15
};

struct builder {
    struct plt *plt;
    const struct elf_file *file;
    const struct plt_dialect *dialect;
    const struct symbol_index *functions;
};

struct relocation {
    code_address slot;
    uint32_t type, symbol;
    uint64_t addend;
};

static bool holds_stubs(const struct elf_section *section)
{
    return (section->flags & SHF_EXECINSTR) && section->bytes.size &&
           (text_starts_with(section->name, ".plt") || text_equals(section->name, ".iplt"));
}

void plt_list_sections(const struct elf_file *file, struct symbol_list *sections)
{
    if (!plt_dialect_of(file))
        return;
    vector_each(section, &file->sections)
        if (holds_stubs(section))
            vector_push(sections, (struct symbol){section->address, section->bytes.size});
    symbol_list_finish(sections);
}

static ALWAYS_INLINE struct relocation read_relocation(const struct elf_file *file,
                                                       struct cursor *cursor, bool has_addend)
{
    struct relocation relocation = {elf_file_read_word(file, cursor)};
    uint64_t info = elf_file_read_word(file, cursor);
    bool is_64_bit = file->architecture.is_64_bit;
    relocation.type = is_64_bit ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info);
    relocation.symbol = is_64_bit ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
    relocation.addend = has_addend ? elf_file_read_word(file, cursor) : 0;
    return relocation;
}

// The relocation of an ifunc holds no symbol, only the address of its resolver.
static const char *name_ifunc(struct builder *builder, struct relocation relocation)
{
    const struct elf_file *file = builder->file;
    struct cursor slot = cursor_over(elf_file_bytes_at(file, relocation.slot), file->swapped);
    code_address resolver = relocation.addend ? relocation.addend : elf_file_read_word(file, &slot);
    const char *name = symbol_index_name_at(builder->functions, resolver);
    return name ? name : arena_format(&builder->plt->names, "*ABS*+%#" PRIx64, resolver);
}

static bool is_inside(const struct elf_section *section, code_address address)
{
    return section && address - section->address < section->size;
}

// Nearly all relocations of a large library only add its base. Linkers put those first and say in
// the dynamic section how many they are.
static struct bytes without_relative(const struct elf_file *file,
                                     const struct elf_section *relocations)
{
    const struct elf_section *dynamic = elf_file_section_of_type(file, SHT_DYNAMIC);
    bool has_addends = relocations->type == SHT_RELA, is_counted = false;
    uint64_t count = 0;
    for (struct cursor cursor =
             cursor_over(dynamic ? dynamic->bytes : (struct bytes){0}, file->swapped);
         cursor.left;) {
        uint64_t tag = elf_file_read_word(file, &cursor), value = elf_file_read_word(file, &cursor);
        if (tag == (has_addends ? DT_RELA : DT_REL))
            is_counted = value == relocations->address;
        else if (tag == (has_addends ? DT_RELACOUNT : DT_RELCOUNT))
            count = value;
    }
    return bytes_from(relocations->bytes, is_counted ? count * relocations->entry_size : 0);
}

static void add_slots(struct builder *builder, const struct elf_section *relocations)
{
    const struct elf_file *file = builder->file;
    const struct elf_section *got = elf_file_section(file, ".got");
    const struct elf_section *lazy_got = elf_file_section(file, ".got.plt");
    struct symbol_table symbols = symbol_table_in(file, elf_file_linked_section(file, relocations));
    for (struct cursor cursor = cursor_over(without_relative(file, relocations), file->swapped);
         cursor.left;) {
        struct relocation relocation =
            read_relocation(file, &cursor, relocations->type == SHT_RELA);
        if (!is_inside(got, relocation.slot) && !is_inside(lazy_got, relocation.slot))
            continue;
        const char *name = NULL;
        if (relocation.type == builder->dialect->ifunc_relocation)
            name = name_ifunc(builder, relocation);
        else if (relocation.symbol && relocation.symbol < symbols.count)
            name = elf_string(symbols.names, symbol_table_entry(&symbols, relocation.symbol).name);
        if (name)
            vector_push(&builder->plt->slots,
                        (struct symbol){.start = relocation.slot,
                                        .size = file->architecture.is_64_bit ? 8 : 4,
                                        .raw_name = name});
    }
}

static const char *name_stub(struct builder *builder, const struct elf_section *section,
                             code_address address, struct plt_stub stub)
{
    struct symbol slot;
    if (!stub.size || !symbol_list_find(&builder->plt->slots, stub.slot, &slot) ||
        slot.start != stub.slot)
        return NULL;
    // An ifunc's symbol may have left its resolver. lld moves it to its stub in .iplt; mold 2 puts
    // it in a section where it does not lie, but labels the stub.
    const char *own = symbol_index_name_at(builder->functions, address);
    bool is_better =
        own && (text_equals(section->name, ".iplt") || text_ends_with(own, MOLD_LABEL));
    return is_better ? own : slot.raw_name;
}

// Gives the bytes up to `end` to the stub before them if they are its tail, or else to no name.
static void close_gap(struct symbol_list *stubs, code_address start, code_address end,
                      bool follows_stub)
{
    if (follows_stub && end - start <= MAX_STUB_TAIL)
        vector_last(stubs)->size += end - start;
    else if (end != start)
        vector_push(stubs, (struct symbol){start, end - start});
}

static void add_stubs(struct builder *builder, const struct elf_section *section)
{
    struct symbol_list *stubs = &builder->plt->stubs;
    size_t covered = 0;
    for (size_t offset = 0; offset < section->bytes.size; offset += builder->dialect->alignment) {
        if (offset < covered)
            continue;
        code_address address = section->address + offset;
        struct plt_stub stub =
            builder->dialect->read(builder->file, bytes_from(section->bytes, offset), address);
        const char *name = name_stub(builder, section, address, stub);
        if (!name)
            continue;
        close_gap(stubs, section->address + covered, address, covered);
        vector_push(stubs, (struct symbol){.start = address, .size = stub.size, .raw_name = name});
        covered = offset + stub.size;
    }
    close_gap(stubs, section->address + covered, section->address + section->bytes.size, covered);
}

void plt_init(struct plt *plt, const struct elf_file *file, const struct symbol_index *functions)
{
    *plt = (struct plt){0};
    struct builder builder = {
        .plt = plt, .file = file, .dialect = plt_dialect_of(file), .functions = functions};
    if (!builder.dialect)
        return;
    vector_each(section, &file->sections)
        if ((section->type == SHT_RELA || section->type == SHT_REL) && (section->flags & SHF_ALLOC))
            add_slots(&builder, section);
    symbol_list_finish(&plt->slots);
    vector_each(section, &file->sections)
        if (holds_stubs(section))
            add_stubs(&builder, section);
    symbol_list_finish(&plt->stubs);
}

// Few of a library's thousands of names are asked for, so each is put together only then.
static bool find(const struct symbol_list *list, code_address address, const char *suffix,
                 struct symbol *symbol, struct buffer *name)
{
    if (!symbol_list_find(list, address, symbol))
        return false;
    const char *target = symbol->raw_name;
    symbol->raw_name = NULL;
    if (!target || !*target)
        return true;
    buffer_add(name, target,
               text_ends_with(target, MOLD_LABEL) ? strlen(target) - strlen(MOLD_LABEL)
                                                  : symbol_name_length(target));
    buffer_add_string(name, suffix);
    symbol->raw_name = buffer_string(name);
    return true;
}

bool plt_find_stub(const struct plt *plt, code_address address, struct symbol *symbol,
                   struct buffer *name)
{
    return find(&plt->stubs, address, "@plt", symbol, name);
}

bool plt_find_slot(const struct plt *plt, code_address address, struct symbol *symbol,
                   struct buffer *name)
{
    return find(&plt->slots, address, "@got", symbol, name);
}

void plt_deinit(struct plt *plt)
{
    symbol_list_deinit(&plt->stubs);
    symbol_list_deinit(&plt->slots);
    arena_deinit(&plt->names);
}
