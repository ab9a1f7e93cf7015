#include "code/dwarf/unit_map.h"

#include "base/workers.h"
#include "code/dwarf/ranges.h"

#include <dwarf.h>

enum {
    UNITS_PER_TASK = 128
};

void unit_map_deinit(struct unit_map *map)
{
    vector_deinit(&map->sets);
    vector_deinit(&map->set_ranges);
    vector_deinit(&map->other_ranges);
}

static void read_set(struct unit_map *map, struct cursor *section)
{
    size_t left = section->left, range_count = map->set_ranges.count;
    uint8_t offset_size = 0;
    struct cursor set = dwarf_take_unit(section, &offset_size);
    cursor_u16(&set); // its version
    uint64_t unit_offset = dwarf_read_fixed(&set, offset_size);
    size_t size = cursor_u8(&set), segment_size = cursor_u8(&set);
    if ((size != 4 && size != 8) || segment_size)
        return;
    size_t header_size = left - section->left - set.left;
    cursor_take(&set, -header_size & (2 * size - 1)); // padding to a whole pair
    while (set.left) {
        code_address start = dwarf_read_fixed(&set, size);
        code_address end = start + dwarf_read_fixed(&set, size);
        if (dwarf_is_code(map->file->context, start))
            range_table_add(&map->set_ranges, start, end, map->sets.count);
    }
    if (map->set_ranges.count > range_count)
        vector_push(&map->sets, (struct address_set){unit_offset});
}

static struct dwarf_unit *find_by_sets(struct unit_map *map, code_address address)
{
    if (once_begin(&map->sets_once)) {
        for (struct cursor section = dwarf_cursor(map->file, SECTION_ARANGES, 0); section.left;)
            read_set(map, &section);
        // Each unit that has a copy of an inline function claims the one that the linker kept.
        range_table_finish(&map->set_ranges, LOWEST_OWNER);
        once_end(&map->sets_once);
    }
    uint32_t found = range_table_find(&map->set_ranges, address);
    if (found == NO_ID)
        return NULL;
    struct address_set *set = &map->sets.items[found];
    if (!set->unit)
        set->unit = dwarf_unit_at(map->file, set->unit_offset);
    return set->unit;
}

struct opening {
    struct dwarf_file *file;
    MAP(struct { uint64_t key; }) with_sets; // offsets
    struct range_table *tables;              // for each worker
};

static void open_units(void *context, size_t task, unsigned worker)
{
    struct opening *opening = context;
    size_t end = MINIMUM((task + 1) * UNITS_PER_TASK, opening->file->units.count);
    for (size_t i = task * UNITS_PER_TASK; i < end; i++) {
        struct dwarf_unit *unit = opening->file->units.items[i].unit;
        if (unit->type != DW_UT_partial && !map_find(&opening->with_sets, unit->offset))
            dwarf_add_ranges(unit, &dwarf_unit_open(unit)->root, &opening->tables[worker], i);
    }
}

static void open_other_units(struct unit_map *map, unsigned jobs)
{
    SCOPED_FREE struct range_table *tables = allocate(jobs, sizeof *tables);
    struct opening opening = {map->file, .tables = tables};
    vector_each(set, &map->sets)
        map_entry(&opening.with_sets, set->unit_offset);
    workers_run(jobs, (map->file->units.count + UNITS_PER_TASK - 1) / UNITS_PER_TASK, open_units,
                &opening);
    map_deinit(&opening.with_sets);
    for (unsigned i = 0; i < jobs; i++) {
        vector_each(range, &tables[i])
            vector_push(&map->other_ranges, *range);
        vector_deinit(&tables[i]);
    }
    range_table_finish(&map->other_ranges, LOWEST_OWNER);
}

struct dwarf_unit *unit_map_find(struct unit_map *map, code_address address, unsigned jobs)
{
    struct dwarf_unit *unit = find_by_sets(map, address);
    if (unit || !dwarf_is_code(map->file->context, address))
        return unit;
    dwarf_list_units(map->file);
    if (once_begin(&map->others_once)) {
        open_other_units(map, jobs);
        once_end(&map->others_once);
    }
    uint32_t found = range_table_find(&map->other_ranges, address);
    return found == NO_ID ? NULL : map->file->units.items[found].unit;
}
