#include "code/image_private.h"

struct finder {
    const struct search_paths *paths;
};

struct finder *finder_create(const struct search_paths *paths)
{
    struct finder *finder = allocate(1, sizeof *finder);
    finder->paths = paths;
    return finder;
}

void finder_destroy(struct finder *finder)
{
    free(finder);
}

struct image *image_create(const struct image_origin *origin, struct finder *finder)
{
    struct image *image = allocate(1, sizeof *image);
    *image = (struct image){*origin, finder, .lock = PTHREAD_MUTEX_INITIALIZER};
    return image;
}

void image_destroy(struct image *image)
{
    if (!image)
        return;
    symbol_index_deinit(&image->functions);
    symbol_list_deinit(&image->carried);
    string_pool_deinit(&image->strings);
    elf_file_close(image->code_file);
    free(image);
}

const struct image_origin *image_origin(const struct image *image)
{
    return &image->origin;
}

void image_load(struct image *image)
{
    if (image->is_loaded)
        return;
    image->is_loaded = true;
    const struct image_origin *origin = &image->origin;
    bool is_kernel = origin->kind == IMAGE_KERNEL || origin->kind == IMAGE_MODULE;
    image->bias = is_kernel ? origin->base : origin->symbol_bias;
    for (size_t i = 0; i < origin->symbol_count; i++)
        vector_push(&image->carried, origin->symbols[i]);
    symbol_list_finish(&image->carried);
    if (origin->kind == IMAGE_FILE)
        image->code_file = elf_file_open(origin->path);
    struct symbol_table tables[] = {symbol_table_of(image->code_file, SHT_SYMTAB), {0}};
    if (!tables[0].count)
        tables[0] = symbol_table_of(image->code_file, SHT_DYNSYM);
    symbol_index_init(&image->functions, tables, true);
    image->symbol_path = image_code_path(image);
}

struct image_problem image_problem(const struct image *image)
{
    return image->problem;
}

const struct elf_file *image_code_file(const struct image *image)
{
    return image->code_file;
}

const struct elf_file *image_debug_file(struct image *image)
{
    return elf_file_section(image->code_file, ".debug_info") ? image->code_file : NULL;
}

const char *image_code_path(const struct image *image)
{
    return image->code_file ? image->code_file->path : NULL;
}

const char *image_symbol_path(const struct image *image)
{
    return image->symbol_path;
}

struct architecture image_architecture(const struct image *image)
{
    return image->code_file ? image->code_file->architecture : image->origin.host->architecture;
}

code_address image_address(const struct image *image, image_offset offset)
{
    code_address address = offset + image->bias;
    if (image->code_file)
        elf_file_address(image->code_file, offset, &address);
    return address;
}

bool image_find_function(struct image *image, code_address address, struct symbol *symbol)
{
    return symbol_index_find(&image->functions, address, symbol) ||
           symbol_list_find(&image->carried, address, symbol);
}

bool image_find_name(struct image *image, code_address address, struct symbol *symbol)
{
    return image_find_function(image, address, symbol);
}

struct bytes image_bytes(struct image *image, code_address address)
{
    return image->code_file ? elf_file_bytes_at(image->code_file, address) : (struct bytes){0};
}
