#include "code/dwarf/index.h"

#include "base/workers.h"
#include "code/dwarf/ranges.h"

enum {
    // Less is done sooner than a thread starts.
    BYTES_PER_WORKER = 64 << 10
};

struct indexed_unit {
    struct once once;
    struct unit_scopes *scopes;
};

struct dwarf_index {
    struct dwarf_file *file;
    struct dwarf_package package;

    struct once prefetch_once;
    pthread_t prefetcher;
    atomic_bool has_prefetcher;
    atomic_bool wants_units; // inlining has been asked for or announced

    struct once units_once;
    struct range_table unit_ranges;
    struct indexed_unit *units;

    // Only units say which program has an address. Where they are compressed and not wanted,
    // running every program to see is quicker than inflating them.
    struct once programs_once;
    VECTOR(struct line_program) programs;
    struct range_table program_ranges;

    struct once inlining_once;
};

struct dwarf_index *dwarf_index_create(struct dwarf_context *context, const struct elf_file *elf)
{
    vector_each(section, &elf->sections)
        if (section->flags & SHF_EXECINSTR && section->flags & SHF_ALLOC)
            range_table_add(&context->code, section->address, section->address + section->size, 0);
    range_table_finish(&context->code, LOWEST_OWNER);
    struct dwarf_index *index = allocate(1, sizeof *index);
    index->file = dwarf_file_create(context, elf, DWARF_ORDINARY);
    return index;
}

void dwarf_index_destroy(struct dwarf_index *index)
{
    if (!index)
        return;
    if (index->has_prefetcher)
        pthread_join(index->prefetcher, NULL);
    for (size_t i = 0; index->units && i < index->file->unit_count; i++)
        unit_scopes_destroy(index->units[i].scopes);
    free(index->units);
    vector_each(program, &index->programs)
        line_program_deinit(program);
    vector_deinit(&index->programs);
    vector_deinit(&index->program_ranges);
    vector_deinit(&index->unit_ranges);
    dwarf_release_units(index->package.file);
    dwarf_file_destroy(index->package.file);
    dwarf_release_units(index->file);
    dwarf_file_destroy(index->file);
    free(index);
}

static unsigned jobs_for(const struct dwarf_file *file, enum dwarf_section section, unsigned jobs)
{
    const struct elf_section *stored = file->sections[section].stored;
    return MINIMUM(jobs, 1 + (stored ? stored->bytes.size / BYTES_PER_WORKER : 0));
}

static void *list_units(void *file)
{
    dwarf_list_units(file);
    return NULL;
}

void dwarf_index_prefetch(struct dwarf_index *index)
{
    if (!once_begin(&index->prefetch_once))
        return;
    index->wants_units = true;
    index->has_prefetcher = dwarf_is_compressed(index->file, SECTION_INFO) &&
                            pthread_create(&index->prefetcher, NULL, list_units, index->file) == 0;
    once_end(&index->prefetch_once);
}

static void index_units(struct dwarf_index *index, unsigned jobs)
{
    if (!once_begin(&index->units_once))
        return;
    dwarf_index_units(index->file, jobs, &index->unit_ranges);
    index->units = allocate(index->file->unit_count, sizeof *index->units);
    once_end(&index->units_once);
}

static void list_programs(struct dwarf_index *index)
{
    struct cursor section = dwarf_cursor(index->file, SECTION_LINE, 0);
    for (size_t size = section.left; section.left;) {
        uint64_t offset = size - section.left;
        uint8_t offset_size = 0;
        if (dwarf_take_unit(&section, &offset_size).left)
            vector_push(&index->programs, (struct line_program){index->file, offset});
    }
    if (section.overrun)
        dwarf_report_damage(index->file, SECTION_LINE);
}

static void run_program(void *programs, size_t task, unsigned worker)
{
    (void)worker;
    line_program_run((struct line_program *)programs + task);
}

static void index_programs(struct dwarf_index *index, unsigned jobs)
{
    if (!once_begin(&index->programs_once))
        return;
    list_programs(index);
    workers_run(jobs_for(index->file, SECTION_LINE, jobs), index->programs.count, run_program,
                index->programs.items);
    vector_each(program, &index->programs)
        vector_each(sequence, &program->sequences)
            range_table_add(&index->program_ranges, sequence->start, sequence->end,
                            vector_index(&index->programs, program));
    range_table_finish(&index->program_ranges, LOWEST_OWNER);
    once_end(&index->programs_once);
}

// The largest comes last, since the prefetcher is probably at it.
static const enum dwarf_section inlining_sections[] = {
    SECTION_LINE,   SECTION_STR,     SECTION_RNGLISTS, SECTION_RANGES,
    SECTION_ABBREV, SECTION_ARANGES, SECTION_INFO};

static void inflate_section(void *file, size_t task, unsigned worker)
{
    (void)worker;
    dwarf_section(file, inlining_sections[task]);
}

static bool goes_by_programs(const struct dwarf_index *index)
{
    return !index->wants_units && dwarf_is_compressed(index->file, SECTION_INFO);
}

static void prepare_inlining(struct dwarf_index *index, unsigned jobs)
{
    if (!once_begin(&index->inlining_once))
        return;
    index->wants_units = true;
    // All else waits for the prefetcher, so it must not have to share a processor.
    if (dwarf_is_compressed(index->file, SECTION_INFO))
        workers_run(jobs_for(index->file, SECTION_INFO, MAXIMUM(jobs - index->has_prefetcher, 1)),
                    ARRAY_LENGTH(inlining_sections), inflate_section, index->file);
    once_end(&index->inlining_once);
}

void dwarf_index_prepare(struct dwarf_index *index, enum debug_detail detail, unsigned jobs)
{
    if (detail == DEBUG_INLINING)
        prepare_inlining(index, jobs);
    if (detail == DEBUG_LINES && goes_by_programs(index))
        index_programs(index, jobs);
    else
        index_units(index, jobs);
}

struct source_position dwarf_index_line(struct dwarf_index *index, code_address address)
{
    if (goes_by_programs(index)) {
        index_programs(index, 1);
        uint32_t found = range_table_find(&index->program_ranges, address);
        if (found == NO_ID)
            return (struct source_position){0};
        // An older program lacks its unit's directory.
        if (index->programs.items[found].encoding.version >= 5)
            return line_program_find(&index->programs.items[found], address);
    }
    index_units(index, 1);
    uint32_t found = range_table_find(&index->unit_ranges, address);
    if (found == NO_ID)
        return (struct source_position){0};
    return line_program_find(dwarf_unit_lines(&index->file->units[found]), address);
}

const struct debug_scope *dwarf_index_scope(struct dwarf_index *index, code_address address)
{
    dwarf_index_prepare(index, DEBUG_INLINING, 1);
    uint32_t found = range_table_find(&index->unit_ranges, address);
    if (found == NO_ID)
        return NULL;
    struct indexed_unit *unit = &index->units[found];
    if (once_begin(&unit->once)) {
        unit->scopes = unit_scopes_create(&index->file->units[found], &index->package);
        once_end(&unit->once);
    }
    return unit_scopes_find(unit->scopes, address);
}
