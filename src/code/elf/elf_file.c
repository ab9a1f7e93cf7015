#include "code/elf/elf_file.h"

#include "base/file.h"
#include "base/text.h"
#include "code/elf/inflate.h"

#include <errno.h>
#include <pthread.h>

static uint64_t padding_after(uint64_t size, uint64_t alignment)
{
    return alignment > 1 ? (alignment - size % alignment) % alignment : 0;
}

static struct bytes find_note(struct bytes notes, bool swapped, uint64_t alignment,
                              const char *owner, uint32_t wanted_type)
{
    alignment = alignment == 8 ? 8 : 4;
    for (struct cursor cursor = cursor_over(notes, swapped); cursor.left;) {
        uint32_t name_size = cursor_u32(&cursor), size = cursor_u32(&cursor);
        uint32_t type = cursor_u32(&cursor);
        struct bytes name = cursor_take(&cursor, name_size);
        cursor_take(&cursor, padding_after(sizeof(Elf32_Nhdr) + name_size, alignment));
        struct bytes content = cursor_take(&cursor, size);
        if (type == wanted_type && name.size == strlen(owner) + 1 && bytes_start_with(name, owner))
            return content;
        cursor_take(&cursor, padding_after(size, alignment));
    }
    return (struct bytes){0};
}

struct bytes elf_notes_build_id(struct bytes notes, bool swapped, uint64_t alignment)
{
    return find_note(notes, swapped, alignment, "GNU", NT_GNU_BUILD_ID);
}

// Where the linker leaves the header's ABI blank, a program has a note, and the kernel and its
// modules have a list of what they provide.
static bool is_freebsd_mark(const struct elf_file *file, const struct elf_section *section)
{
    enum {
        NOTE_ABI_TAG = 1
    };
    return section->type == SHT_NOTE
               ? find_note(section->bytes, file->swapped, 0, "FreeBSD", NOTE_ABI_TAG).size > 0
               : text_equals(section->name, "set_modmetadata_set");
}

const char *elf_string(struct bytes table, uint64_t offset)
{
    // A sound table ends in a NUL, which spares reading the pages of names that are never shown.
    if (offset < table.size && !table.data[table.size - 1])
        return (const char *)table.data + offset;
    struct cursor cursor = cursor_over(bytes_from(table, offset), false);
    return cursor_string(&cursor);
}

static struct bytes stored_bytes(const struct elf_file *file, const GElf_Shdr *header)
{
    bool is_stored = header->sh_type != SHT_NOBITS && header->sh_type != SHT_NULL;
    return bytes_slice(file->bytes, header->sh_offset, is_stored ? header->sh_size : 0);
}

// Linux loads a module's code sections one after another, apart from those that it frees after
// initialisation. Other sections go elsewhere, so they count as not loaded.
static void place_in_module(struct elf_section *section, uint64_t alignment, code_address *end)
{
    if (!(section->flags & SHF_EXECINSTR) || text_starts_with(section->name, ".init")) {
        section->flags &= ~(uint64_t)SHF_ALLOC;
        return;
    }
    section->address = *end + padding_after(*end, alignment);
    *end = section->address + section->size;
}

// FreeBSD loads code and data alike in the order of the file. Only code counts as loaded here.
static void place_in_freebsd_module(struct elf_section *section, uint64_t alignment,
                                    code_address *end)
{
    if ((section->flags & SHF_ALLOC) && section->size && section->type != SHT_NOTE) {
        section->address = *end + padding_after(*end, alignment);
        *end = section->address + section->size;
    }
    if (!(section->flags & SHF_EXECINSTR)) {
        section->flags &= ~(uint64_t)SHF_ALLOC;
        section->address = 0;
    }
}

static void read_sections(struct elf_file *file)
{
    size_t count = 0, names_index = 0;
    GElf_Shdr header;
    if (elf_getshdrnum(file->elf, &count) != 0 || elf_getshdrstrndx(file->elf, &names_index) != 0 ||
        !gelf_getshdr(elf_getscn(file->elf, names_index), &header))
        return;
    struct bytes names = stored_bytes(file, &header);
    code_address module_end = 0;
    vector_reserve(&file->sections, count);
    for (size_t i = 0; i < count && gelf_getshdr(elf_getscn(file->elf, i), &header); i++) {
        struct elf_section section = {.name = elf_string(names, header.sh_name),
                                      .type = header.sh_type,
                                      .link = header.sh_link,
                                      .info = header.sh_info,
                                      .flags = header.sh_flags,
                                      .size = header.sh_size,
                                      .entry_size = header.sh_entsize,
                                      .address = header.sh_addr,
                                      .bytes = stored_bytes(file, &header)};
        if (file->type == ET_REL && file->is_for_freebsd)
            place_in_freebsd_module(&section, header.sh_addralign, &module_end);
        else if (file->type == ET_REL)
            place_in_module(&section, header.sh_addralign, &module_end);
        if (section.type == SHT_NOTE && !file->build_id.size)
            file->build_id = elf_notes_build_id(section.bytes, file->swapped, header.sh_addralign);
        file->is_for_freebsd |= file->type != ET_REL && is_freebsd_mark(file, &section);
        file->has_code |= (section.flags & SHF_EXECINSTR) && section.bytes.size;
        if (file->type == ET_REL && (section.flags & SHF_ALLOC))
            vector_push(&file->segments, (struct elf_segment){.offset = header.sh_offset,
                                                              .address = section.address,
                                                              .size = section.size,
                                                              .is_executable = true});
        vector_push(&file->sections, section);
    }
}

// objcopy empties the segments of a debug file and moves their offsets. A linker puts each at the
// first free offset that agrees with its address, which tells where they were.
static void restore_segment(const struct elf_file *file, GElf_Phdr *header)
{
    const struct elf_segment *last = file->segments.count ? vector_last(&file->segments) : NULL;
    uint64_t end = last ? last->offset + last->size : 0;
    header->p_offset = end + padding_after(end - header->p_vaddr, header->p_align);
    header->p_filesz = header->p_memsz;
}

static void read_segments(struct elf_file *file)
{
    size_t count = 0;
    GElf_Phdr header;
    if (file->type == ET_REL || elf_getphdrnum(file->elf, &count) != 0)
        return;
    for (size_t i = 0; i < count && gelf_getphdr(file->elf, (int)i, &header); i++) {
        if (header.p_type == PT_LOAD && !file->has_code && !header.p_filesz)
            restore_segment(file, &header);
        struct elf_segment segment = {.offset = header.p_offset,
                                      .address = header.p_vaddr,
                                      .size = header.p_filesz,
                                      .is_executable = header.p_flags & PF_X};
        if (header.p_type == PT_LOAD && !file->has_code && !(header.p_flags & PF_W))
            segment.size = header.p_memsz;
        if (header.p_type == PT_LOAD)
            vector_push(&file->segments, segment);
        else if (header.p_type == PT_GNU_EH_FRAME)
            file->eh_frame_header = segment;
        else if (header.p_type == PT_INTERP)
            file->interpreter = bytes_slice(file->bytes, segment.offset, segment.size);
        else if (header.p_type == PT_NOTE && !file->build_id.size)
            file->build_id =
                elf_notes_build_id(bytes_slice(file->bytes, segment.offset, segment.size),
                                   file->swapped, header.p_align);
    }
}

static struct elf_file *read_headers(const char *path, Elf *elf, void *owned_bytes)
{
    struct elf_file *file = allocate(1, sizeof *file);
    *file =
        (struct elf_file){.path = string_duplicate(path), .elf = elf, .owned_bytes = owned_bytes};
    GElf_Ehdr header;
    if (elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &header)) {
        elf_file_close(file);
        errno = ENOEXEC;
        return NULL;
    }
    file->bytes.data = (const uint8_t *)elf_rawfile(elf, &file->bytes.size);
    file->architecture =
        (struct architecture){.machine = header.e_machine,
                              .is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64,
                              .is_big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB};
    file->swapped = file->architecture.is_big_endian != HOST_IS_BIG_ENDIAN;
    file->type = header.e_type;
    file->entry = header.e_entry;
    file->is_for_freebsd = header.e_ident[EI_OSABI] == ELFOSABI_FREEBSD;
    read_sections(file);
    file->has_code |= file->sections.count <= 1;
    read_segments(file);
    file->is_whole = file->segments.count && (file->sections.count || !header.e_shoff);
    return file;
}

static void set_version(void)
{
    elf_version(EV_CURRENT);
}

static void start_libelf(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_version);
}

struct elf_file *elf_file_from_memory(const char *name, void *data, size_t size)
{
    start_libelf();
    return read_headers(name, elf_memory(data, size), data);
}

struct elf_file *elf_file_over(const char *name, struct bytes bytes)
{
    start_libelf();
    return read_headers(name, elf_memory((char *)bytes.data, bytes.size), NULL);
}

struct elf_file *elf_file_open(const char *path)
{
    struct stat status;
    SCOPED_CLOSE int descriptor = file_open_regular(path, &status);
    if (descriptor < 0)
        return NULL;
    start_libelf();
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    struct bytes stored = {0};
    stored.data = (const uint8_t *)elf_rawfile(elf, &stored.size);
    elf_cntl(elf, ELF_C_FDDONE);

    struct buffer inflated = {0};
    struct elf_file *file = NULL;
    if (inflate_file(stored, &inflated)) {
        elf_end(elf);
        file = elf_file_from_memory(path, inflated.items, inflated.count);
    } else {
        file = read_headers(path, elf, NULL);
    }
    if (file)
        file->status = status;
    return file;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    vector_deinit(&file->sections);
    vector_deinit(&file->segments);
    free(file->owned_bytes);
    free(file->path);
    free(file);
}

const struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
    for (size_t i = 0; file && i < file->sections.count; i++)
        if (file->sections.items[i].bytes.size && text_equals(file->sections.items[i].name, name))
            return &file->sections.items[i];
    return NULL;
}

const struct elf_section *elf_file_section_of_type(const struct elf_file *file, uint32_t type)
{
    for (size_t i = 0; file && i < file->sections.count; i++)
        if (file->sections.items[i].bytes.size && file->sections.items[i].type == type)
            return &file->sections.items[i];
    return NULL;
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
    return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}

const struct elf_section *elf_file_linked_section(const struct elf_file *file,
                                                  const struct elf_section *section)
{
    return &file->sections.items[section->link < file->sections.count ? section->link : 0];
}

bool elf_file_address(const struct elf_file *file, image_offset offset, code_address *address)
{
    const struct elf_segment *found = NULL;
    vector_each(segment, &file->segments)
        if (offset - segment->offset < segment->size && (!found || !found->is_executable))
            found = segment;
    if (found)
        *address = found->address + (offset - found->offset);
    return found;
}

struct bytes elf_file_bytes_at(const struct elf_file *file, code_address address)
{
    vector_each(segment, &file->segments)
        if (file->has_code && address - segment->address < segment->size)
            return bytes_from(bytes_slice(file->bytes, segment->offset, segment->size),
                              address - segment->address);
    return (struct bytes){0};
}

const char *elf_open_error_text(int error)
{
    return error == ENOENT    ? "not found"
           : error == ENOEXEC ? "not an ELF file"
                              : file_error_text(error);
}
