#include "code/dwarf/tables.h"

struct shared_abbreviations {
    atomic_bool was_searched;
    struct once once;
    struct abbreviations table;
};

struct program_place {
    uint64_t offset, directory; // the latter is a string's address
};

struct dwarf_tables {
    pthread_mutex_t lock;
    struct arena arena;
    MAP(struct {
        struct abbreviations_place key;
        struct shared_abbreviations *shared;
    }) abbreviations;
    MAP(struct {
        struct program_place key;
        struct line_program *program;
    }) programs;
};

struct dwarf_tables *dwarf_tables_create(void)
{
    return allocate(1, sizeof(struct dwarf_tables));
}

void dwarf_tables_destroy(struct dwarf_tables *tables)
{
    vector_each(entry, &tables->abbreviations)
        abbreviations_deinit(&entry->shared->table);
    vector_each(entry, &tables->programs)
        line_program_deinit(entry->program);
    map_deinit(&tables->abbreviations);
    map_deinit(&tables->programs);
    arena_deinit(&tables->arena);
    free(tables);
}

static struct shared_abbreviations *shared_at(struct dwarf_tables *tables,
                                              struct abbreviations_place place)
{
    pthread_mutex_lock(&tables->lock);
    struct shared_abbreviations **known = &map_entry(&tables->abbreviations, place)->shared;
    if (!*known)
        *known = arena_allocate(&tables->arena, 1, sizeof **known);
    struct shared_abbreviations *shared = *known;
    pthread_mutex_unlock(&tables->lock);
    return shared;
}

static void read_table(struct dwarf_file *file, struct abbreviations_place place,
                       uint64_t only_code, struct abbreviations *table)
{
    if (!dwarf_may_read(file, SECTION_ABBREV))
        return;
    struct cursor cursor = dwarf_cursor(file, SECTION_ABBREV, place.offset);
    size_t left = cursor.left;
    abbreviations_read(table, &cursor, place.encoding, only_code);
    dwarf_count_read(file, SECTION_ABBREV, left - cursor.left);
}

const struct abbreviations *dwarf_abbreviations(struct dwarf_file *file,
                                                struct abbreviations_place place)
{
    struct shared_abbreviations *shared = shared_at(file->tables, place);
    if (once_begin(&shared->once)) {
        read_table(file, place, 0, &shared->table);
        once_end(&shared->once);
    }
    return &shared->table;
}

const struct abbreviations *dwarf_abbreviations_with(struct dwarf_file *file,
                                                     struct abbreviations_place place,
                                                     uint64_t code, struct abbreviations *own)
{
    if (atomic_exchange(&shared_at(file->tables, place)->was_searched, true))
        return dwarf_abbreviations(file, place);
    read_table(file, place, code, own);
    return own;
}

struct line_program *dwarf_line_program(struct dwarf_file *file, uint64_t offset,
                                        const char *directory)
{
    struct dwarf_tables *tables = file->tables;
    struct program_place place = {offset, (uintptr_t)directory};
    pthread_mutex_lock(&tables->lock);
    struct line_program **known = &map_entry(&tables->programs, place)->program;
    if (!*known) {
        *known = arena_allocate(&tables->arena, 1, sizeof **known);
        **known = (struct line_program){.file = offset == NO_LINE_PROGRAM ? NULL : file,
                                        .offset = offset,
                                        .directory = directory};
    }
    struct line_program *program = *known;
    pthread_mutex_unlock(&tables->lock);
    return program;
}
