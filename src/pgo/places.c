#include "pgo/places.h"

#include "code/elf/elf_file.h"
#include "code/files/finder.h"
#include "code/image/debug_info.h"
#include "pgo/constants.h"

struct placer {
    struct site_places *places;
    const struct merged *merged;
    struct image *image;
    const struct elf_section *records;
    struct flow_reader *reader;
    struct decoder *decoder;
    size_t found_count;
};

// The site that a call's arguments name, or NO_ID.
static uint32_t site_of(const struct placer *placer, const struct constant_call *call)
{
    struct cursor record =
        cursor_over(bytes_from(placer->records->bytes, call->second - placer->records->address),
                    image_code_file(placer->image)->swapped);
    struct llvm_function_key key = {.name_hash = cursor_u64(&record)};
    key.hash = cursor_u64(&record);
    const struct llvm_function *function = map_find(&placer->merged->sum.functions, key);
    return function && call->third < function->site_counts[LLVM_CALL_TARGETS]
               ? function->first_site + call->third
               : NO_ID;
}

static void place_call(struct placer *placer, const struct constant_call *call)
{
    uint32_t site = site_of(placer, call);
    if (site == NO_ID)
        return;
    placer->found_count++;
    struct source_position position = debug_info_line(placer->image, call->address);
    if (!position.line)
        return;
    const char *file = string_pool_add_string(&placer->places->files, position.file);
    struct site_place *place = &placer->places->sites[site];
    if (!place->is_seen)
        *place = (struct site_place){file, position.line, true};
    else if (place->file != file || place->line != position.line)
        place->file = NULL;
}

// x86-64 spells an address out in four bytes, so most functions need not be decoded.
static bool may_name_a_record(const struct placer *placer, struct symbol function)
{
    if (image_architecture(placer->image).machine != EM_X86_64)
        return true;
    struct bytes code = bytes_slice(image_bytes(placer->image, function.start), 0, function.size);
    const struct elf_section *records = placer->records;
    for (size_t end = sizeof(uint32_t); end <= code.size; end++) {
        int64_t number = (int32_t)load_u32(code.data + end - sizeof(uint32_t), HOST_IS_BIG_ENDIAN);
        if (number - records->address < records->size ||
            function.start + end + number - records->address < records->size)
            return true;
    }
    return false;
}

static void place_in_section(struct placer *placer, const struct elf_section *section)
{
    SCOPED_VECTOR constant_calls calls = {0};
    for (uint64_t offset = 0; offset < section->bytes.size; offset++) {
        struct symbol function;
        if (!image_find_function(placer->image, section->address + offset, &function))
            continue;
        offset = MAXIMUM(offset + 1, function.start + function.size - section->address) - 1;
        if (!may_name_a_record(placer, function))
            continue;
        SCOPED_FLOW_GRAPH struct flow_graph graph = {0};
        flow_read(placer->reader, function, NULL, &graph);
        find_constant_calls(placer->image, placer->decoder, &graph, &calls);
    }
    vector_each(call, &calls)
        place_call(placer, call);
}

static struct error *place_all(struct placer *placer)
{
    struct error *error = flow_reader_create(placer->image, &placer->reader);
    if (error)
        return error;
    error = decoder_create(image_architecture(placer->image), SYNTAX_NONE, &placer->decoder);
    if (!error) {
        vector_each(section, &image_code_file(placer->image)->sections) {
            if (section->flags & SHF_EXECINSTR)
                place_in_section(placer, section);
        }
        decoder_destroy(placer->decoder);
    }
    flow_reader_destroy(placer->reader);
    return error;
}

static bool is_another_build(const struct merged *merged, struct bytes id)
{
    vector_each(known, &merged->contents.build_ids) {
        if (known->size == id.size && memcmp(known->data, id.data, id.size) == 0)
            return false;
    }
    return id.size && merged->contents.build_ids.count;
}

static struct error *read_image(struct site_places *places, struct merged *merged,
                                struct image *image)
{
    const struct elf_file *file = image_code_file(image);
    const char *path = image_origin(image)->path;
    if (!file)
        return error_create("%s: not a whole ELF file with code; give --binary the instrumented "
                            "program or library",
                            path);
    struct placer placer = {places, merged, image, elf_file_section(file, "__llvm_prf_data")};
    if (!placer.records) {
        notes_add(&merged->notes, NOTE_UNPLACED_SITES, 0,
                  "%s: not instrumented; give --binary the build that wrote the profile", path);
    } else if (is_another_build(merged, file->build_id)) {
        notes_add(&merged->notes, NOTE_BUILD_ID_MISMATCH, 0,
                  "%s: no profile has its build-id; give --binary the build that wrote them", path);
    } else if (!knows_argument_registers(file->architecture)) {
        notes_add(&merged->notes, NOTE_UNPLACED_SITES, 0,
                  "%s: sites are placed only in 64-bit x86, Arm and RISC-V code", path);
    } else {
        TRY(error_about(path, place_all(&placer)));
        struct image_problem problem = debug_info_problem(image);
        if (placer.found_count && problem.code)
            notes_add(&merged->notes, problem.code, 0, "%s", problem.message);
    }
    return NULL;
}

struct error *site_places_read(struct site_places *places, struct merged *merged,
                               const char *binary, const struct search_paths *paths)
{
    if (!places->sites)
        places->sites = allocate(merged->sum.site_count, sizeof *places->sites);
    struct host host = {0};
    struct finder *finder = finder_create(paths);
    struct image *image =
        image_create(&(struct image_origin){IMAGE_FILE, binary, .host = &host}, finder);
    image_load(image);
    struct error *error = read_image(places, merged, image);
    image_destroy(image);
    finder_destroy(finder);
    return error;
}

void site_places_deinit(struct site_places *places)
{
    free(places->sites);
    string_pool_deinit(&places->files);
}
