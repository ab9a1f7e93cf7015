// Takes the fingerprints of ELF files. Recordings store them, so the sums must never change;
// docs/recording-format.md defines them.
#pragma once

#include "code/elf/elf_file.h"
#include "format/fingerprint.h"

// Changes whenever the file is written, replaced, renamed or linked. Never zero.
uint64_t file_stamp(const struct stat *status);

// Where an ELF file lies in an open file: all of it, or a member of a zip.
struct elf_extent {
    int descriptor;
    uint64_t start, size;
};

// Of `file` only the headers are used. The rest is read through the descriptor, since a mapped
// file that shrinks would end the program. Each gives zero if the bytes are not all there.
// `code` is what the first gave.
uint64_t checksum_of_code(const struct elf_file *file, struct elf_extent extent);
uint64_t checksum_of_content(const struct elf_file *file, struct elf_extent extent, uint64_t code);

// Address less file offset in the first executable segment; zero if there is none.
uint64_t elf_file_link_bias(const struct elf_file *file);

uint64_t checksum_of_bytes(struct bytes bytes);
