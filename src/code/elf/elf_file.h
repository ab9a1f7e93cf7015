// An ELF file of any class, byte order and architecture, mapped whole.
//
// Its headers are read when it is opened and it does not change afterwards, so any thread may read
// it. The exception is the libelf handle, which fills itself in as it is used.
#pragma once

#include "base/build_id.h"
#include "base/vector.h"
#include "isa/architecture.h"

#include <gelf.h>
#include <sys/stat.h>

struct elf_section {
    const char *name;
    uint32_t type, link, info;
    uint64_t flags, size, entry_size;
    code_address address; // in a kernel module, the distance from its first code once loaded
    struct bytes bytes;   // as stored, so perhaps compressed; none for SHT_NOBITS
};

struct elf_segment {
    image_offset offset;
    code_address address;
    uint64_t size; // in the file that ran
    bool is_executable;
};

struct elf_file {
    char *path;
    Elf *elf;
    struct bytes bytes;
    struct stat status; // zero unless it was opened by path

    struct architecture architecture;
    bool swapped;  // its byte order is not ours
    uint16_t type; // an ET_ value
    bool has_code; // false for a separate debug file
    bool is_whole; // it has all that its headers promise
    bool is_for_freebsd;
    struct bytes build_id;
    code_address entry;
    struct bytes interpreter; // the path of the dynamic linker that a program asks for

    VECTOR(struct elf_section) sections; // by section number
    VECTOR(struct elf_segment) segments; // the loaded ones
    struct elf_segment eh_frame_header;  // size zero if there is none

    void *owned_bytes;
};

// Gives NULL and errno if it cannot: ENOEXEC for a file that is not ELF. Inflates xz, zstd and
// gzip files, as which kernel modules come.
struct elf_file *elf_file_open(const char *path);
const char *elf_open_error_text(int error);

// Takes over `data`, which came from malloc, also when it gives NULL.
struct elf_file *elf_file_from_memory(const char *name, void *data, size_t size);

// Borrows `bytes`.
struct elf_file *elf_file_over(const char *name, struct bytes bytes);

// Accepts NULL.
void elf_file_close(struct elf_file *file);

// The first section of this name or type that has content, or NULL. `file` may be NULL.
const struct elf_section *elf_file_section(const struct elf_file *file, const char *name);
const struct elf_section *elf_file_section_of_type(const struct elf_file *file, uint32_t type);

// `file` may be NULL.
bool elf_file_has_dwarf(const struct elf_file *file);

// The section that `section` links to; the null section if there is no such one.
const struct elf_section *elf_file_linked_section(const struct elf_file *file,
                                                  const struct elf_section *section);

// The string at `offset` of a string table; "" if it is not all there.
const char *elf_string(struct bytes table, uint64_t offset);

// False if no segment loads `offset`.
bool elf_file_address(const struct elf_file *file, image_offset offset, code_address *address);

// What is loaded from `address` to the end of its segment.
struct bytes elf_file_bytes_at(const struct elf_file *file, code_address address);

// The next field of the size of an address.
static inline uint64_t elf_file_read_word(const struct elf_file *file, struct cursor *cursor)
{
    return cursor_word(cursor, file->architecture.is_64_bit);
}

// The GNU build-id among ELF notes that are padded to `alignment`; none if there is none.
struct bytes elf_notes_build_id(struct bytes notes, bool swapped, uint64_t alignment);
