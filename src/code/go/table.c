#include "code/go/table.h"

#include "code/elf/relocation.h"

static const struct elf_section *first_section(const struct elf_file *file,
                                               const char *const *names)
{
    const struct elf_section *section = NULL;
    for (; *names && !section; names++)
        section = elf_file_section(file, *names);
    return section;
}

static uint64_t word_at(const struct elf_file *file, struct bytes bytes, uint64_t offset)
{
    struct cursor cursor = cursor_over(bytes_from(bytes, offset), file->swapped);
    return elf_file_read_word(file, &cursor);
}

static code_address module_pointer(const struct go_table *table, const struct elf_file *file,
                                   code_address module, enum go_module_word word)
{
    code_address address = module + (uint64_t)word * table->word_size;
    code_address stored = word_at(file, elf_file_bytes_at(file, address), 0);
    return stored ? stored : relocated_pointer(file, address);
}

// No symbol leads to the module's data, and its pointers may be left to the loader. So it is found
// by the length of the table's index, and then must point at the table. Zero if it is not found.
static code_address find_module(const struct go_table *table, const struct elf_file *file,
                                code_address table_address)
{
    const struct elf_section *data =
        first_section(file, (const char *const[]){".go.module", ".noptrdata", NULL});
    uint64_t before_length = (uint64_t)GO_MODULE_INDEX_LENGTH * table->word_size;
    for (uint64_t at = 0; data && at < data->bytes.size; at += table->word_size) {
        if (word_at(file, data->bytes, at + before_length) == table->function_count + 1 &&
            module_pointer(table, file, data->address + at, GO_MODULE_TABLE) == table_address)
            return data->address + at;
    }
    return 0;
}

// The ends disagree where a huge program's text was split, and offsets are then not distances.
static bool read_module(struct go_table *table, const struct elf_file *file, code_address address)
{
    code_address module = find_module(table, file, address);
    if (!module)
        return false;
    if (table->layout >= GO_1_18) {
        table->text = module_pointer(table, file, module, GO_MODULE_TEXT);
        table->function_data = module_pointer(
            table, file, module,
            table->layout == GO_1_18 ? GO_MODULE_FUNCTION_DATA_1_18 : GO_MODULE_FUNCTION_DATA_1_20);
    }
    return go_table_end(table) == module_pointer(table, file, module, GO_MODULE_TEXT_END);
}

// In a position-independent file, the system's linker merges the table into .data.rel.ro.
void go_table_from_file(struct go_table *table, const struct elf_file *file)
{
    static const char *const homes[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro",
                                        NULL};
    enum {
        MOST_HEADERS = 4
    };
    *table = (struct go_table){0};
    const struct elf_section *section =
        elf_file_section(file, ".noptrdata") ? first_section(file, homes) : NULL;
    unsigned headers = 0;
    for (uint64_t at = 0; section && at < section->bytes.size && headers < MOST_HEADERS;
         at += sizeof(uint32_t)) {
        struct go_table found;
        if (!go_table_init(&found, bytes_from(section->bytes, at), file->swapped))
            continue;
        if (read_module(&found, file, section->address + at)) {
            *table = found;
            return;
        }
        headers++;
    }
}
