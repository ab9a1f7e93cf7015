// An ELF file through its symbols, PLT, DWARF, flow graphs and loops, with the files that it names:
// a separate debug file, dwz's, a .dwo or a .dwp, and source. It is also read as /proc/kcore.
#include "format/loaded_elf.h"
#include "harness.h"

#include "code/elf/elf_file.h"
#include "code/files/finder.h"
#include "code/files/kcore.h"
#include "code/flow/loop_text.h"
#include "code/flow/loops.h"
#include "code/flow/parallel_region.h"
#include "code/frames/return_address.h"
#include "code/frames/unwind.h"
#include "code/image/function_names.h"
#include "code/values/evolution.h"
#include "code/variables/access_names.h"

enum {
    MOST_PROBES = 96,
    PROBE_DISTANCE = 13
};

static void read_source(const struct source_file *file, uint32_t line)
{
    touch(source_file_line(file, line));
    for (enum text_syntax syntax = SYNTAX_BRACES; syntax <= SYNTAX_FIXED_FORM_FORTRAN; syntax++) {
        struct indented_run run = {0};
        struct loop_text text = {.file = file, .syntax = syntax, .first_line = 1, .run = &run};
        find_outer_loop(&text, find_loop_at(&text, line));
    }
    is_choice_line(file, line);
}

static void read_place(struct image *image, struct source_files *files, code_address address)
{
    struct source_position position = debug_info_line(image, address);
    if (position.file)
        read_source(source_files_find(files, image, position.file), position.line);
    const struct debug_scope *scope = debug_info_location(image, address).scope;
    for (; scope; scope = scope->caller) {
        touch_string(debug_scope_raw_name(scope));
        touch_string(scope->call.file);
    }
}

static void read_other_names(struct image *image, struct symbol function)
{
    SCOPED(string_pool_deinit) struct string_pool strings = {0};
    SCOPED_VECTOR string_list names = {0};
    SCOPED_BUFFER struct buffer name = {0};
    image_list_aliases(image, &function, &strings, &names);
    image_list_folded(image, &function, &strings, &names);
    name_parallel_region(image, function, &name);
    if (function.raw_name)
        touch_string(image_function_mark(image, &function, ""));
}

static void read_values(struct image *image, const struct flow_graph *graph,
                        const struct loop_forest *forest)
{
    SCOPED_VALUE_GRAPH struct value_graph values;
    value_graph_init(&values, image, graph, forest);
    for (uint32_t loop = 0; loop < forest->loops.count; loop++) {
        SCOPED(loop_values_deinit) struct loop_values in_loop;
        loop_values_init(&in_loop, &values, loop);
    }
}

static void read_variables(struct image *image, const struct flow_graph *graph,
                           const struct loop_forest *forest)
{
    struct access_names *names = access_names_create(image, graph, forest, NULL, 1);
    for (uint32_t i = 0; i < graph->instructions.count; i++) {
        touch_string(access_name_of(names, i).text);
        touch_string(register_name_at(names, i, i % GENERAL_REGISTERS));
    }
    access_names_destroy(names);
}

static void read_flow(struct image *image, struct flow_reader *reader, struct source_files *files,
                      struct symbol function)
{
    SCOPED_FLOW_GRAPH struct flow_graph graph;
    SCOPED_LOOP_FOREST struct loop_forest forest;
    flow_read(reader, function, &(struct flow_hints){0}, &graph);
    loops_find(&graph, image, files, &forest);
    if (!graph.instructions.count || !architecture_has_operands(image_architecture(image)))
        return;
    read_values(image, &graph, &forest);
    read_variables(image, &graph, &forest);
}

static void read_frame(struct image *image, struct inferred_frames *inferred, code_address address)
{
    image_unwind_rule(image, address, address % 2, inferred, &(struct unwind_rule){0});
    image_linkage(image, address, address % 2, inferred, &(struct code_extent){0});
    image_return_kind(image, address);
}

static void examine(struct image *image, struct source_files *files)
{
    const struct elf_file *file = image_code_file(image);
    struct flow_reader *reader = NULL;
    bool has_flow = file && succeeds(flow_reader_create(image, &reader));
    struct symbol last = {0}, symbol;
    struct inferred_frames *inferred = inferred_frames_create();
    unsigned probes = 0;
    for (size_t i = 0; file && i < file->sections.count; i++) {
        const struct elf_section *section = &file->sections.items[i];
        uint64_t size = section->flags & SHF_EXECINSTR ? section->size : 0;
        for (uint64_t at = 0; at < size && probes < MOST_PROBES; at += PROBE_DISTANCE, probes++) {
            code_address address = section->address + at;
            read_place(image, files, address);
            read_frame(image, inferred, address);
            if (image_find_name(image, address, &symbol))
                touch_string(symbol.raw_name);
            if (has_flow && image_find_function(image, address, &symbol) &&
                symbol.start != last.start) {
                read_flow(image, reader, files, symbol);
                read_other_names(image, symbol);
                last = symbol;
            }
        }
    }
    inferred_frames_destroy(inferred);
    flow_reader_destroy(reader);
    debug_info_frames(image);
    touch_string(debug_info_problem(image).message);
}

static bool read_as_memory(void *context, runtime_address address, void *data, size_t size)
{
    struct bytes part = bytes_slice(*(const struct bytes *)context, address, size);
    if (part.size)
        memcpy(data, part.data, part.size);
    return part.size == size;
}

static void rebuild_from_memory(struct bytes memory)
{
    SCOPED_BUFFER struct buffer file = {0};
    if (loaded_elf_rebuild(read_as_memory, &memory, 0, &file))
        elf_file_close(elf_file_over("rebuilt", bytes_of_buffer(&file)));
}

void fuzz(struct bytes input)
{
    struct search_paths paths = {0};
    struct host host = {0};
    struct finder *finder = finder_create(&paths);
    struct source_files *files = source_files_create(&paths);
    const char *path = as_files(input);
    uint8_t code[PROBE_DISTANCE];
    kcore_read(path, 0, code, sizeof code);
    rebuild_from_memory(input);
    struct image *image =
        image_create(&(struct image_origin){IMAGE_FILE, path, .host = &host}, finder);
    image_load(image);
    examine(image, files);
    source_files_destroy(files);
    image_destroy(image);
    finder_destroy(finder);
}
