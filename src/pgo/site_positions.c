#include "pgo/site_positions.h"

#include "code/elf/elf_file.h"
#include "code/files/finder.h"
#include "code/image/debug_info.h"
#include "pgo/constants.h"

struct search {
    struct site_positions *positions;
    const struct merged *merged;
    struct image *image;
    const struct elf_section *records;
    struct flow_reader *reader;
    struct decoder *decoder;
    size_t found_count;
};

// The site that a call's arguments name, or NO_ID.
static uint32_t site_of(const struct search *search, const struct constant_call *call)
{
    struct cursor record =
        cursor_over(bytes_from(search->records->bytes, call->second - search->records->address),
                    image_code_file(search->image)->swapped);
    struct llvm_function_key key = {.name_hash = cursor_u64(&record)};
    key.hash = cursor_u64(&record);
    const struct llvm_function *function = map_find(&search->merged->sum.functions, key);
    return function && call->third < function->site_counts[LLVM_CALL_TARGETS]
               ? function->first_site + call->third
               : NO_ID;
}

static void locate_site(struct search *search, const struct constant_call *call)
{
    uint32_t site = site_of(search, call);
    if (site == NO_ID)
        return;
    search->found_count++;
    struct source_position position = debug_info_line(search->image, call->address);
    if (!position.line)
        return;
    const char *file = string_pool_add_string(&search->positions->files, position.file);
    struct site_position *known = &search->positions->sites[site];
    if (!known->has_copy)
        *known = (struct site_position){.file = file, .line = position.line, .has_copy = true};
    else if (known->file != file || known->line != position.line)
        known->file = NULL;
}

// On x86-64 a record's address stands in the code as four bytes, absolute or relative to their end:
//
//     48 8d 35 a9 2e 00 00    lea 0x2ea9(%rip),%rsi
//
// A function in which no four bytes lead to a record need not be decoded.
static bool may_name_a_record(const struct search *search, struct symbol function)
{
    if (image_architecture(search->image).machine != EM_X86_64)
        return true;
    struct bytes code = bytes_slice(image_bytes(search->image, function.start), 0, function.size);
    const struct elf_section *records = search->records;
    for (size_t end = sizeof(uint32_t); end <= code.size; end++) {
        int64_t number = (int32_t)load_u32(code.data + end - sizeof(uint32_t), HOST_IS_BIG_ENDIAN);
        if (number - records->address < records->size ||
            function.start + end + number - records->address < records->size)
            return true;
    }
    return false;
}

static void search_section(struct search *search, const struct elf_section *section)
{
    SCOPED_VECTOR constant_calls calls = {0};
    for (uint64_t offset = 0; offset < section->bytes.size; offset++) {
        struct symbol function;
        if (!image_find_function(search->image, section->address + offset, &function))
            continue;
        offset = MAXIMUM(offset + 1, function.start + function.size - section->address) - 1;
        if (!may_name_a_record(search, function))
            continue;
        SCOPED_FLOW_GRAPH struct flow_graph graph = {0};
        flow_read(search->reader, function, NULL, &graph);
        find_constant_calls(search->image, search->decoder, &graph, &calls);
    }
    vector_each(call, &calls)
        locate_site(search, call);
}

static struct error *search_code(struct search *search)
{
    struct error *error = flow_reader_create(search->image, &search->reader);
    if (error)
        return error;
    error = decoder_create(image_architecture(search->image), SYNTAX_NONE, &search->decoder);
    if (!error) {
        vector_each(section, &image_code_file(search->image)->sections) {
            if (section->flags & SHF_EXECINSTR)
                search_section(search, section);
        }
        decoder_destroy(search->decoder);
    }
    flow_reader_destroy(search->reader);
    return error;
}

static bool is_another_build(const struct merged *merged, struct bytes id)
{
    vector_each(known, &merged->contents.build_ids) {
        if (bytes_equal(*known, id))
            return false;
    }
    return id.size && merged->contents.build_ids.count;
}

static struct error *read_image(struct site_positions *positions, struct merged *merged,
                                struct image *image)
{
    const struct elf_file *file = image_code_file(image);
    const char *path = image_origin(image)->path;
    if (!file)
        return error_create("%s: not a whole ELF file with code; give --binary the instrumented "
                            "program or library",
                            path);
    struct search search = {.positions = positions,
                            .merged = merged,
                            .image = image,
                            .records = elf_file_section(file, "__llvm_prf_data")};
    if (!search.records) {
        notes_add(&merged->notes, NOTE_UNPLACED_SITES, 0,
                  "%s: not instrumented; give --binary the build that wrote the profile", path);
    } else if (is_another_build(merged, file->build_id)) {
        notes_add(&merged->notes, NOTE_BUILD_ID_MISMATCH, 0,
                  "%s: no profile has its build-id; give --binary the build that wrote them", path);
    } else if (!knows_argument_registers(file->architecture)) {
        notes_add(&merged->notes, NOTE_UNPLACED_SITES, 0,
                  "%s: sites are placed only in 64-bit x86, Arm and RISC-V code", path);
    } else {
        TRY(error_about(path, search_code(&search)));
        struct image_problem problem = debug_info_problem(image);
        if (search.found_count && problem.code)
            notes_add(&merged->notes, problem.code, 0, "%s", problem.message);
    }
    return NULL;
}

struct error *site_positions_read(struct site_positions *positions, struct merged *merged,
                                  const char *binary, const struct search_paths *paths)
{
    if (!positions->sites)
        positions->sites = allocate(merged->sum.site_count, sizeof *positions->sites);
    struct host host = {0};
    struct finder *finder = finder_create(paths);
    struct image *image = image_create(
        &(struct image_origin){.kind = IMAGE_FILE, .path = binary, .host = &host}, finder);
    image_load(image);
    struct error *error = read_image(positions, merged, image);
    image_destroy(image);
    finder_destroy(finder);
    return error;
}

void site_positions_deinit(struct site_positions *positions)
{
    free(positions->sites);
    string_pool_deinit(&positions->files);
}
