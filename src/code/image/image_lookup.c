// Questions to a loaded image, and the parts of it that are made only when one needs them.
#include "code/image/generated.h"
#include "code/image/image_private.h"

static void make_part(struct image *image, enum image_part part)
{
    const struct elf_file *code = image->code_file;
    if (part == PART_PLT)
        plt_init(&image->tables->plt, code, &image->tables->functions);
    else if (part == PART_EH_FRAME)
        frame_table_from_eh_frame(&image->tables->eh_frame, code);
    else if (part == PART_GO_TABLE)
        go_table_from_file(&image->tables->go_table, code);
    else if (part == PART_VARIABLES)
        symbol_index_init(&image->tables->variables, image->tables->functions.tables, false);
    else
        image->tables->downloaded_file =
            finder_download(image->finder, &(struct wanted_file){code->build_id, ROLE_DEBUG});
}

static void need(struct image *image, enum image_part part)
{
    if (image->tables->has_part[part])
        return;
    pthread_mutex_lock(&image->tables->lock);
    if (!image->tables->has_part[part])
        make_part(image, part);
    image->tables->has_part[part] = true;
    pthread_mutex_unlock(&image->tables->lock);
}

const struct elf_file *image_debug_file(struct image *image)
{
    if (elf_file_has_dwarf(image->code_file))
        return image->code_file;
    if (elf_file_has_dwarf(image->debug_file))
        return image->debug_file;
    if (image->code_file)
        need(image, PART_DOWNLOADED_DWARF);
    return elf_file_has_dwarf(image->tables->downloaded_file) ? image->tables->downloaded_file
                                                              : NULL;
}

static const char *keep_name(struct image *image, const void *name, size_t length)
{
    pthread_mutex_lock(&image->tables->lock);
    const char *kept = string_pool_add(&image->tables->strings, name, length);
    pthread_mutex_unlock(&image->tables->lock);
    return kept;
}

static void drop_version(struct image *image, struct symbol *symbol)
{
    if (symbol->raw_name && strchr(symbol->raw_name, '@'))
        symbol->raw_name = keep_name(image, symbol->raw_name, symbol_name_length(symbol->raw_name));
}

const struct frame_table *image_eh_frame(struct image *image)
{
    need(image, PART_EH_FRAME);
    return &image->tables->eh_frame;
}

const struct go_table *image_go_table(struct image *image)
{
    need(image, PART_GO_TABLE);
    return &image->tables->go_table;
}

static bool find_in_go_table(struct image *image, code_address address, struct symbol *symbol)
{
    struct go_function function;
    if (!go_table_find(image_go_table(image), address, &function))
        return false;
    *symbol =
        (struct symbol){.start = function.start, .size = function.size, .raw_name = function.name};
    return true;
}

// Stripping leaves the unwind entries, which say where functions begin and end.
static bool find_in_eh_frame(struct image *image, code_address address, struct symbol *symbol)
{
    struct frame_entry entry;
    if (!image->code_file || !frame_table_find(image_eh_frame(image), address, &entry))
        return false;
    *symbol = (struct symbol){.start = entry.start, .size = entry.size, .raw_name = NULL};
    return true;
}

static bool find_in_elf(struct image *image, code_address address, struct symbol *symbol)
{
    enum symbol_match match = symbol_index_find(&image->tables->functions, address, symbol);
    if (match == NO_SYMBOL)
        return false;
    // Where some were stripped, the next symbol may be many functions away.
    if (match == UNSIZED_SYMBOL && image->code_file) {
        code_address next = frame_table_next_start(image_eh_frame(image), symbol->start);
        symbol->size = MINIMUM(symbol->size, next - symbol->start);
    }
    drop_version(image, symbol);
    return address - symbol->start < symbol->size;
}

// The symbol's address becomes one of the image's.
static bool search_kallsyms(const struct image *image, code_address address,
                            struct kallsyms_symbol *found)
{
    if (!image->kallsyms)
        return false;
    uint64_t shift = image->kallsyms_shift;
    bool is_found = kallsyms_find(image->kallsyms, address + shift, found);
    for (size_t i = 0; !is_found && i < image->tables->later_kallsyms.count; i++) {
        const struct later_kallsyms *later = &image->tables->later_kallsyms.items[i];
        shift = later->base - image->bias;
        is_found = kallsyms_find(&later->list, address + shift, found);
    }
    found->address -= shift;
    return is_found;
}

static bool find_in_kallsyms(struct image *image, code_address address, bool must_be_code,
                             struct symbol *symbol)
{
    struct kallsyms_symbol found = {0};
    if (!search_kallsyms(image, address, &found) || (must_be_code && !found.is_code))
        return false;
    *symbol = (struct symbol){.start = found.address,
                              .size = found.size,
                              .raw_name = keep_name(image, found.name.data, found.name.size)};
    // What follows a module's last function is its data, which may lie anywhere.
    uint64_t offset = symbol->start - image->bias, end = image->origin.size;
    if (image->origin.kind == IMAGE_MODULE && offset < end)
        symbol->size = MINIMUM(symbol->size, end - offset);
    return address - symbol->start < symbol->size;
}

bool image_is_stub(const struct image *image, code_address address)
{
    struct symbol section;
    return symbol_list_find(&image->tables->stub_sections, address, &section);
}

static bool find_in_plt(struct image *image, plt_search *search, code_address address,
                        struct symbol *symbol)
{
    need(image, PART_PLT);
    SCOPED_BUFFER struct buffer name = {0};
    bool is_found = search(&image->tables->plt, address, symbol, &name);
    if (name.count)
        symbol->raw_name = keep_name(image, name.items, name.count);
    return is_found;
}

bool image_find_function(struct image *image, code_address address, struct symbol *symbol)
{
    if (image->origin.generated)
        return generated_find_function(image, address, symbol);
    return (image_is_stub(image, address) && find_in_plt(image, plt_find_stub, address, symbol)) ||
           find_in_elf(image, address, symbol) || find_in_kallsyms(image, address, true, symbol) ||
           symbol_list_find(&image->tables->carried, address, symbol) ||
           find_in_go_table(image, address, symbol) || find_in_eh_frame(image, address, symbol);
}

code_address image_function_run_end(const struct image *image, const struct symbol *function,
                                    code_address address)
{
    if (image->origin.symbol_count > 1)
        return address + 1; // a recording's own symbols may overlap in any way
    return symbol_index_next_start(&image->tables->functions, address,
                                   saturating_add(function->start, function->size));
}

bool image_find_name(struct image *image, code_address address, struct symbol *symbol)
{
    if (image->origin.generated)
        return generated_find_name(image, address, symbol);
    if (image_find_function(image, address, symbol))
        return symbol->raw_name;
    if (find_in_plt(image, plt_find_slot, address, symbol))
        return symbol->raw_name;
    need(image, PART_VARIABLES);
    // Labels such as __bss_start would name all the variables that follow them.
    enum symbol_match match = symbol_index_find(&image->tables->variables, address, symbol);
    if (match == NO_SYMBOL || (match == UNSIZED_SYMBOL && symbol->start != address))
        return find_in_kallsyms(image, address, false, symbol);
    drop_version(image, symbol);
    return symbol->raw_name;
}

struct bytes image_bytes(struct image *image, code_address address)
{
    if (image->code_file)
        return elf_file_bytes_at(image->code_file, address);
    if (image->origin.generated)
        return generated_bytes(image, address);
    struct symbol function;
    if (!image->kernel || !image_find_function(image, address, &function))
        return (struct bytes){0};
    pthread_mutex_lock(&image->tables->lock);
    if (!map_find(&image->tables->running_code, function.start))
        map_entry(&image->tables->running_code, function.start)->bytes =
            image_read_running_code(image, function);
    struct bytes bytes = map_entry(&image->tables->running_code, function.start)->bytes;
    pthread_mutex_unlock(&image->tables->lock);
    return bytes_from(bytes, address - function.start);
}
