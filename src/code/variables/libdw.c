#include "code/variables/libdw.h"

#include "code/dwarf/ranges.h"
#include "code/dwarf/scopes.h"

#include <dlfcn.h>
#include <stdio.h>

// clang-format off
#define LIBDW_FUNCTIONS(X)                                                                         \
    X(attr) X(begin_elf) X(child) X(cu_getdwarf) X(cuoffset) X(diecu) X(end) X(formblock)          \
    X(formref_die) X(formstring) X(formudata) X(getlocations) X(offdie) X(setalt) X(siblingof)     \
    X(tag)
// clang-format on

enum {
    MAX_ORIGINS = 8,
    MAX_SECTION_NAME = 32,
    MAX_ITEM_SIZE = 64 << 10, // of a string, or of one entry in a list of locations
    LOCATION_LISTS_HEADER = 8 // after the length
};

static struct {
    struct once once;
    bool is_loaded;
#define DECLARE(name) __typeof__(dwarf_##name) *name; // NOLINT(bugprone-macro-parentheses)
    LIBDW_FUNCTIONS(DECLARE)
} libdw;

static bool load_libdw(void)
{
    if (once_begin(&libdw.once)) {
        void *library = dlopen("libdw.so.1", RTLD_LAZY);
        bool is_whole = library;
#define LOOK_UP(name) is_whole = is_whole && (libdw.name = dlsym(library, "dwarf_" #name));
        LIBDW_FUNCTIONS(LOOK_UP)
        libdw.is_loaded = is_whole;
        once_end(&libdw.once);
    }
    return libdw.is_loaded;
}

static const enum dwarf_section shown_sections[] = {
    SECTION_INFO, SECTION_ABBREV, SECTION_STR,      SECTION_LINE_STR, SECTION_STR_OFFSETS,
    SECTION_ADDR, SECTION_LOC,    SECTION_LOCLISTS, SECTION_TYPES};

// An ELF file of empty sections, whose data libelf then lets us replace.
struct shown_file {
    struct elf_headers {
        Elf64_Ehdr file;
        Elf64_Shdr sections[2 + ARRAY_LENGTH(shown_sections)]; // after the null one and the names
        char names[1 + ARRAY_LENGTH(shown_sections)][MAX_SECTION_NAME];
    } headers;
    struct dwarf_file *file;
    Elf *elf;
    Dwarf *dwarf;
};

struct die_reader {
    struct dwarf_unit *unit;
    struct shown_file own, shared;
    uint64_t location_lists_base;
};

static void write_headers(struct elf_headers *headers, const char *suffix)
{
    headers->file = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_shoff = offsetof(struct elf_headers, sections),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = ARRAY_LENGTH(headers->sections),
        .e_shstrndx = 1};
    headers->sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                        .sh_offset = offsetof(struct elf_headers, names),
                                        .sh_size = sizeof headers->names};
    for (size_t i = 0; i < ARRAY_LENGTH(shown_sections); i++) {
        snprintf(headers->names[1 + i], MAX_SECTION_NAME, ".debug_%s%s",
                 dwarf_section_name(shown_sections[i]), suffix);
        headers->sections[2 + i] =
            (Elf64_Shdr){.sh_name = (1 + i) * MAX_SECTION_NAME, .sh_type = SHT_PROGBITS};
    }
}

// A split unit is shown as though its file had no other, and held its addresses too.
static struct bytes section_to_show(struct dwarf_file *file, struct dwarf_unit *split,
                                    enum dwarf_section section)
{
    if (split && section == SECTION_INFO)
        return dwarf_section_part(file, section, split->offset, split->size);
    if (split && section == SECTION_ADDR)
        return dwarf_section_part(split->skeleton->file, section,
                                  dwarf_unit_open(split)->bases.addresses, UINT64_MAX);
    uint64_t start = 0;
    switch (section) {
    case SECTION_INFO:
    case SECTION_STR:
    case SECTION_LOC:
    case SECTION_LOCLISTS:
        // These are large, and are inflated only as they are read.
        start = split && section != SECTION_STR ? split->location_lists_part : 0;
        return dwarf_section_size(file, section) ? bytes_from(file->sections[section].bytes, start)
                                                 : (struct bytes){0};
    case SECTION_ABBREV: start = split ? split->abbreviations_part : 0; break;
    case SECTION_STR_OFFSETS: start = split ? split->string_offsets_part : 0; break;
    default: break;
    }
    return dwarf_section_part(file, section, start, UINT64_MAX);
}

static bool show(struct shown_file *shown, struct dwarf_file *file, struct dwarf_unit *split)
{
    shown->file = file;
    write_headers(&shown->headers, split ? ".dwo" : "");
    shown->elf = elf_memory((char *)&shown->headers, sizeof shown->headers);
    for (size_t i = 0; i < ARRAY_LENGTH(shown_sections); i++) {
        struct bytes bytes = section_to_show(file, split, shown_sections[i]);
        Elf_Scn *section = elf_getscn(shown->elf, 2 + i);
        // Which of the two libdw asks for depends on its version.
        Elf_Data *views[] = {elf_getdata(section, NULL), elf_rawdata(section, NULL)};
        for (size_t view = 0; view < ARRAY_LENGTH(views); view++) {
            if (!views[view])
                return false;
            views[view]->d_buf = (void *)bytes.data;
            views[view]->d_size = bytes.size;
        }
    }
    shown->dwarf = libdw.begin_elf(shown->elf, DWARF_C_READ, NULL);
    return shown->dwarf;
}

static Dwarf_Die die_at(struct die_reader *reader, uint64_t offset_in_unit)
{
    Dwarf_Die die;
    uint64_t start = reader->unit->skeleton ? 0 : reader->unit->offset;
    return libdw.offdie(reader->own.dwarf, start + offset_in_unit, &die) ? die : (Dwarf_Die){0};
}

struct die_reader *die_reader_create(const struct debug_scope *scope, Dwarf_Die *die)
{
    struct dwarf_reference entry = debug_scope_entry(scope);
    struct dwarf_unit *unit = entry.unit;
    if (!unit || HOST_IS_BIG_ENDIAN || unit->file->elf->swapped || !load_libdw())
        return NULL;
    struct die_reader *reader = allocate(1, sizeof *reader);
    reader->unit = unit;
    if (!show(&reader->own, unit->file, unit->skeleton ? unit : NULL)) {
        die_reader_destroy(reader);
        return NULL;
    }
    reader->location_lists_base =
        die_number(die_at(reader, unit->header_size), DW_AT_loclists_base,
                   dwarf_length_size(unit->encoding.offset_size) + LOCATION_LISTS_HEADER);
    *die = die_at(reader, entry.offset);
    return reader;
}

void die_reader_destroy(struct die_reader *reader)
{
    if (!reader)
        return;
    libdw.end(reader->own.dwarf);
    libdw.end(reader->shared.dwarf);
    elf_end(reader->own.elf);
    elf_end(reader->shared.elf);
    free(reader);
}

Dwarf_Die die_first_child(Dwarf_Die die)
{
    return die.addr && libdw.child(&die, &die) == 0 ? die : (Dwarf_Die){0};
}

Dwarf_Die die_next_sibling(Dwarf_Die die)
{
    return libdw.siblingof(&die, &die) == 0 ? die : (Dwarf_Die){0};
}

Dwarf_Die die_unit(Dwarf_Die die)
{
    Dwarf_Die root;
    return die.addr && libdw.diecu(&die, &root, NULL, NULL) ? root : (Dwarf_Die){0};
}

int die_tag(Dwarf_Die die)
{
    return die.addr ? libdw.tag(&die) : 0;
}

static bool find_own(Dwarf_Die die, unsigned name, Dwarf_Attribute *attribute)
{
    return die.addr && libdw.attr(&die, name, attribute);
}

bool die_has(Dwarf_Die die, unsigned attribute)
{
    return find_own(die, attribute, &(Dwarf_Attribute){0});
}

uint64_t die_number(Dwarf_Die die, unsigned attribute, uint64_t otherwise)
{
    Dwarf_Attribute found;
    Dwarf_Word number = 0;
    return find_own(die, attribute, &found) && libdw.formudata(&found, &number) == 0 ? number
                                                                                     : otherwise;
}

static struct dwarf_file *shared_file(struct die_reader *reader)
{
    struct dwarf_file *file = reader->shared.file ? NULL : dwarf_shared_file(reader->own.file);
    if (file && show(&reader->shared, file, NULL))
        libdw.setalt(reader->own.dwarf, reader->shared.dwarf);
    return reader->shared.file;
}

// Inflates what an attribute refers to. libdw does not tell an offset without going there.
static void prepare(struct die_reader *reader, const Dwarf_Attribute *attribute)
{
    enum dwarf_section section = SECTION_INFO;
    bool is_shared = libdw.cu_getdwarf(attribute->cu) == reader->shared.dwarf;
    bool has_offset = true;
    switch (attribute->form) {
    case DW_FORM_ref_addr: break;
    case DW_FORM_ref_sig8: has_offset = false; break;
    case DW_FORM_ref_sup4:
    case DW_FORM_GNU_ref_alt: is_shared = true; break;
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt: is_shared = true; __attribute__((fallthrough));
    case DW_FORM_strp: section = SECTION_STR; break;
    case DW_FORM_strx:
    case DW_FORM_strx1 ... DW_FORM_strx4:
    case DW_FORM_GNU_str_index: section = SECTION_STR, has_offset = false; break;
    default: return;
    }
    struct dwarf_file *file = is_shared ? shared_file(reader) : reader->own.file;
    if (!file)
        return;
    size_t size = dwarf_section_size(file, section);
    if (!file->sections[section].inflation)
        return;
    uint64_t offset =
        has_offset && size <= UINT32_MAX ? load_u32(attribute->valp, false) : size - 1;
    dwarf_section_part(file, section, offset, MAX_ITEM_SIZE);
    struct dwarf_unit *unit = section == SECTION_INFO ? dwarf_unit_at(file, offset) : NULL;
    if (unit)
        dwarf_unit_cursor(unit, 0);
}

static Dwarf_Die follow(struct die_reader *reader, Dwarf_Attribute *attribute)
{
    Dwarf_Die die;
    prepare(reader, attribute);
    return libdw.formref_die(attribute, &die) ? die : (Dwarf_Die){0};
}

static bool find_inherited(struct die_reader *reader, Dwarf_Die die, unsigned name,
                           Dwarf_Attribute *attribute)
{
    for (unsigned i = 0; i < MAX_ORIGINS; i++) {
        if (find_own(die, name, attribute))
            return true;
        if (!find_own(die, DW_AT_abstract_origin, attribute) &&
            !find_own(die, DW_AT_specification, attribute))
            break;
        die = follow(reader, attribute);
    }
    return false;
}

const char *die_string(struct die_reader *reader, Dwarf_Die die, unsigned attribute)
{
    Dwarf_Attribute found;
    if (!find_inherited(reader, die, attribute, &found))
        return NULL;
    prepare(reader, &found);
    return libdw.formstring(&found);
}

Dwarf_Die die_reference(struct die_reader *reader, Dwarf_Die die, unsigned attribute)
{
    Dwarf_Attribute found;
    return find_inherited(reader, die, attribute, &found) ? follow(reader, &found) : (Dwarf_Die){0};
}

void die_add_ranges(struct die_reader *reader, Dwarf_Die die, struct range_table *table,
                    uint32_t owner)
{
    struct dwarf_entry entry;
    dwarf_read_at((struct dwarf_reference){reader->unit, libdw.cuoffset(&die)}, &entry);
    dwarf_add_ranges(reader->unit, &entry, table, owner);
}

bool die_next_location(struct die_reader *reader, Dwarf_Die die, unsigned attribute,
                       struct die_location *location)
{
    struct dwarf_unit *unit = reader->unit;
    enum dwarf_section section = unit->encoding.version >= 5 ? SECTION_LOCLISTS : SECTION_LOC;
    Dwarf_Attribute found;
    if (!find_own(die, attribute, &found))
        return false;
    // Go keeps the older form, which libdw refuses in DWARF 4. Short ones are encoded alike.
    Dwarf_Block block;
    if (found.form == DW_FORM_block1 && libdw.formblock(&found, &block) == 0 &&
        block.length <= INT8_MAX)
        found.form = DW_FORM_exprloc;
    bool is_list = found.form == DW_FORM_sec_offset || found.form == DW_FORM_loclistx ||
                   found.form == DW_FORM_data4 || found.form == DW_FORM_data8;
    // libdw could find the list's start, but not the base address of a split unit.
    if (is_list && !location->next) {
        uint64_t start = die_number(die, attribute, 0), base = reader->location_lists_base;
        if (found.form == DW_FORM_loclistx)
            start = base + dwarf_offset_at(unit, section, unit->location_lists_part + base, start);
        if (start >= dwarf_section_size(unit->file, section))
            return false;
        location->next = (ptrdiff_t)start;
        location->base = dwarf_unit_open(unit)->bases.code;
    }
    if (is_list)
        dwarf_section_part(unit->file, section, unit->location_lists_part + location->next,
                           MAX_ITEM_SIZE);
    location->next = libdw.getlocations(&found, location->next, &location->base, &location->start,
                                        &location->end, &location->operations, &location->count);
    return location->next > 0;
}

code_address die_fixed_address(struct die_reader *reader, Dwarf_Die die)
{
    struct die_location location = {0};
    if (!die_next_location(reader, die, DW_AT_location, &location) || location.count != 1 ||
        location.end != UINT64_MAX)
        return 0;
    const Dwarf_Op *operation = location.operations;
    if (operation->atom == DW_OP_addrx || operation->atom == DW_OP_GNU_addr_index)
        return dwarf_address(reader->unit, (struct dwarf_value){.number = operation->number,
                                                                .kind = VALUE_ADDRESS_INDEX});
    return operation->atom == DW_OP_addr ? operation->number : 0;
}
