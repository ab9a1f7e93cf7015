#include "code/dwarf/index.h"

#include "base/text.h"
#include "base/workers.h"
#include "code/dwarf/unit_map.h"

enum {
    // Less is done sooner than a thread starts.
    BYTES_PER_WORKER = 64 << 10
};

struct dwarf_index {
    struct dwarf_file *file;
    struct split_files split_files;
    struct unit_map units;

    atomic_bool wants_units; // inlining has been asked for or announced
    atomic_uint jobs;        // for what the first query has to do

    // Only units say which program has an address. Where they are compressed and not wanted,
    // running every program to see is quicker than inflating them.
    struct once programs_once;
    VECTOR(struct line_program) programs;
    struct range_table program_ranges;
};

struct dwarf_index *dwarf_index_create(struct dwarf_context *context, const struct elf_file *elf)
{
    vector_each(section, &elf->sections)
        if (section->flags & SHF_EXECINSTR && section->flags & SHF_ALLOC &&
            !text_starts_with(section->name, ".plt"))
            range_table_add(&context->code, section->address, section->address + section->size, 0);
    range_table_finish(&context->code, LOWEST_OWNER);
    struct dwarf_index *index = allocate(1, sizeof *index);
    index->file = index->units.file = dwarf_file_create(context, elf, DWARF_ORDINARY);
    index->jobs = 1;
    return index;
}

void dwarf_index_destroy(struct dwarf_index *index)
{
    if (!index)
        return;
    vector_each(listed, &index->file->units)
        unit_scopes_destroy(listed->unit->scopes);
    vector_each(program, &index->programs)
        line_program_deinit(program);
    vector_deinit(&index->programs);
    vector_deinit(&index->program_ranges);
    unit_map_deinit(&index->units);
    split_files_deinit(&index->split_files);
    dwarf_release_units(index->file);
    dwarf_file_destroy(index->file);
    free(index);
}

static void list_programs(struct dwarf_index *index)
{
    size_t end = dwarf_section_size(index->file, SECTION_LINE);
    for (uint64_t offset = 0, size; offset < end; offset += size) {
        size = dwarf_unit_size(index->file, SECTION_LINE, offset);
        if (!size) {
            dwarf_report_damage(index->file, SECTION_LINE);
            return;
        }
        if (size > dwarf_length_size(4)) // else it is padding
            vector_push(&index->programs, (struct line_program){index->file, offset});
    }
}

static void run_program(void *programs, size_t task, unsigned worker)
{
    (void)worker;
    line_program_run((struct line_program *)programs + task);
}

static void index_programs(struct dwarf_index *index)
{
    if (!once_begin(&index->programs_once))
        return;
    list_programs(index);
    size_t useful_jobs = 1 + dwarf_section_size(index->file, SECTION_LINE) / BYTES_PER_WORKER;
    workers_run(MINIMUM(index->jobs, useful_jobs), index->programs.count, run_program,
                index->programs.items);
    vector_each(program, &index->programs)
        vector_each(sequence, &program->sequences)
            range_table_add(&index->program_ranges, sequence->start, sequence->end,
                            vector_index(&index->programs, program));
    range_table_finish(&index->program_ranges, LOWEST_OWNER);
    once_end(&index->programs_once);
}

static bool goes_by_programs(const struct dwarf_index *index)
{
    return !index->wants_units && dwarf_compressed_size(index->file, SECTION_INFO);
}

static enum dwarf_section first_section(const struct dwarf_index *index)
{
    return goes_by_programs(index) ? SECTION_LINE : SECTION_INFO;
}

size_t dwarf_index_announce(struct dwarf_index *index, enum debug_detail detail, unsigned jobs)
{
    index->jobs = jobs;
    if (detail >= DEBUG_INLINING)
        index->wants_units = true;
    if (detail > index->file->context->detail)
        index->file->context->detail = detail;
    return dwarf_compressed_size(index->file, first_section(index));
}

void dwarf_index_read_ahead(struct dwarf_index *index, const atomic_size_t *is_wanted)
{
    dwarf_read_ahead(index->file, first_section(index), is_wanted);
}

struct source_position dwarf_index_line(struct dwarf_index *index, code_address address)
{
    if (goes_by_programs(index)) {
        index_programs(index);
        uint32_t found = range_table_find(&index->program_ranges, address);
        if (found == NO_ID)
            return (struct source_position){0};
        // An older program lacks its unit's directory.
        if (index->programs.items[found].encoding.version >= 5)
            return line_program_find(&index->programs.items[found], address);
    }
    struct dwarf_unit *unit = unit_map_find(&index->units, address, index->jobs);
    return unit ? line_program_find(dwarf_unit_lines(unit), address) : (struct source_position){0};
}

const struct debug_scope *dwarf_index_scope(struct dwarf_index *index, code_address address)
{
    if (!index->wants_units)
        index->wants_units = true;
    struct dwarf_unit *unit = unit_map_find(&index->units, address, index->jobs);
    if (!unit)
        return NULL;
    if (once_begin(&unit->scopes_once)) {
        unit->scopes = unit_scopes_create(unit, &index->split_files);
        once_end(&unit->scopes_once);
    }
    return unit_scopes_find(unit->scopes, address);
}

struct unit_build dwarf_index_build(struct dwarf_index *index, code_address address)
{
    struct dwarf_unit *unit = unit_map_find(&index->units, address, index->jobs);
    if (!unit)
        return (struct unit_build){0};
    const struct dwarf_entry *root = &dwarf_unit_open(unit)->root;
    return (struct unit_build){.producer = dwarf_string(unit, dwarf_get(root, AT_PRODUCER)),
                               .directory = dwarf_string(unit, dwarf_get(root, AT_COMP_DIR)),
                               .main_file = dwarf_string(unit, dwarf_get(root, AT_NAME))};
}
