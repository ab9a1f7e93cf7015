#include "code/image/debug_info.h"
#include "code/image/image_private.h"

static bool is_in_kernel(const struct image_origin *origin)
{
    return origin->kind == IMAGE_KERNEL || origin->kind == IMAGE_MODULE;
}

struct image *image_create(const struct image_origin *origin, struct finder *finder)
{
    struct image_tables *tables = allocate(1, sizeof *tables);
    *tables = (struct image_tables){.lock = PTHREAD_MUTEX_INITIALIZER};
    struct image *image = allocate(1, sizeof *image);
    *image = (struct image){.origin = *origin, .finder = finder, .tables = tables};
    image->bias = is_in_kernel(origin) ? origin->base : origin->symbol_bias;
    if (is_in_kernel(origin))
        image->kernel = recorded_kernel_of(finder, origin);
    return image;
}

struct image *image_create_layer(struct image *first, uint32_t layer)
{
    struct image *image = allocate(1, sizeof *image);
    *image = (struct image){.origin = first->origin,
                            .finder = first->finder,
                            .tables = first->tables,
                            .first_layer = first};
    image->origin.layer = layer;
    return image;
}

static void destroy_tables(struct image_tables *tables)
{
    debug_info_destroy(tables->debug_info);
    symbol_index_deinit(&tables->functions);
    symbol_index_deinit(&tables->variables);
    kallsyms_deinit(&tables->module_kallsyms);
    vector_each(later, &tables->later_kallsyms)
        kallsyms_deinit(&later->list);
    vector_deinit(&tables->later_kallsyms);
    symbol_list_deinit(&tables->carried);
    symbol_list_deinit(&tables->stub_sections);
    plt_deinit(&tables->plt);
    frame_table_deinit(&tables->eh_frame);
    string_pool_deinit(&tables->strings);
    map_deinit(&tables->running_code);
    elf_file_close(tables->downloaded_file);
    free(tables);
}

void image_destroy(struct image *image)
{
    if (!image)
        return;
    if (!image->first_layer)
        destroy_tables(image->tables);
    elf_file_close(image->code_file);
    elf_file_close(image->debug_file);
    elf_file_close(image->embedded_file);
    free(image);
}

const struct image_origin *image_origin(const struct image *image)
{
    return &image->origin;
}

struct finder *image_finder(const struct image *image)
{
    return image->finder;
}

void image_set_problem(struct image *image, const char *code, const char *format, ...)
{
    if (image->problem.code)
        return;
    va_list arguments;
    va_start(arguments, format);
    SCOPED_FREE char *message = string_vformat(format, arguments);
    va_end(arguments);
    image->problem =
        (struct image_problem){code, arena_string(&image->tables->strings.arena, message)};
}

static uint32_t global_count(const struct symbol_table *table)
{
    return table->count - table->local_count;
}

bool image_use_elf_symbols(struct image *image)
{
    struct symbol_table full = symbol_table_of(image->debug_file, SHT_SYMTAB);
    struct symbol_table own = symbol_table_of(image->code_file, SHT_SYMTAB);
    struct symbol_table embedded = symbol_table_of(image->embedded_file, SHT_SYMTAB);
    struct symbol_table exported = symbol_table_of(image->code_file, SHT_DYNSYM);
    full = own.count > full.count ? own : full;

    // A .symtab repeats all of .dynsym, unless strip was told to keep only some of it.
    struct symbol_table tables[MAX_INDEXED_TABLES] = {full, {0}};
    if (global_count(&full) < global_count(&exported) || !full.count) {
        struct symbol_table rest = full.count ? full : embedded;
        tables[0] = exported.count ? exported : rest;
        tables[1] = exported.count ? rest : (struct symbol_table){0};
    }
    if (!tables[0].count)
        return false;
    symbol_index_init(&image->tables->functions, tables, true);
    image->symbol_path = (full.count ? full.file : tables[0].file)->path;
    return true;
}

static void add_carried_symbols(struct image *image)
{
    const struct image_origin *origin = &image->origin;
    for (size_t i = 0; i < origin->symbol_count; i++)
        vector_push(&image->tables->carried, origin->symbols[i])->start +=
            image->bias - origin->symbol_bias;
    symbol_list_finish(&image->tables->carried);
    image->is_problem_harmless |= origin->symbol_count > 0;
}

void image_search(struct image *image)
{
    switch (image->origin.kind) {
    case IMAGE_FILE: image_load_file(image); break;
    case IMAGE_VDSO: image_load_vdso(image); break;
    case IMAGE_KERNEL: image_load_kernel(image); break;
    case IMAGE_MODULE: image_load_module(image); break;
    default: break;
    }
}

void image_load(struct image *image)
{
    image = image->first_layer ? image->first_layer : image;
    if (!once_begin(&image->loading))
        return;
    image->key = image_make_key(image);
    if (finder_has_archives(image->finder) && image_kind_has_files(image->origin.kind))
        image_load_archived(image);
    else
        image_search(image);
    add_carried_symbols(image);
    plt_list_sections(image->code_file, &image->tables->stub_sections);
    once_end(&image->loading);
}

struct image_problem image_problem(const struct image *image)
{
    return image->is_problem_harmless ? (struct image_problem){0} : image->problem;
}

struct image_problem image_code_problem(const struct image *image)
{
    if (image->origin.generated || image->origin.kind == IMAGE_ANONYMOUS)
        return (struct image_problem){
            NOTE_MISSING_CODE,
            "no instructions were kept of this generated code; have the runtime write a jitdump, "
            "or use `hotloop record`, which saves code that is still there soon after its sample"};
    if (image->origin.has_only_lines)
        return (struct image_problem){
            NOTE_MISSING_CODE,
            "the file has costs by line, so there are no instructions or loops; for those, give "
            "Callgrind --dump-instr=yes --collect-jumps=yes, or use `hotloop record --exact`"};
    return image->code_file ? (struct image_problem){0} : image->problem;
}

const struct elf_file *image_code_file(const struct image *image)
{
    return image->code_file;
}

const char *image_code_path(const struct image *image)
{
    return image->code_file ? image->code_file->path : NULL;
}

const char *image_symbol_path(const struct image *image)
{
    return image->symbol_path;
}

static const struct elf_file *any_file(const struct image *image)
{
    return image->code_file ? image->code_file : image->debug_file;
}

struct architecture image_architecture(const struct image *image)
{
    return any_file(image) ? any_file(image)->architecture : image->origin.host->architecture;
}

code_address image_address(const struct image *image, image_offset offset)
{
    code_address address = offset + image->bias;
    if (any_file(image) && !is_in_kernel(&image->origin))
        elf_file_address(any_file(image), offset, &address);
    return address;
}

image_offset image_offset_of(const struct image *image, code_address address)
{
    const struct elf_file *file = any_file(image);
    for (size_t i = 0; file && i < file->segments.count; i++) {
        const struct elf_segment *segment = &file->segments.items[i];
        if (address - segment->address < segment->size)
            return segment->offset + (address - segment->address);
    }
    return address - image->bias;
}
