#include "code/flow/jump_tables.h"

#include "base/sort.h"
#include "code/elf/relocation.h"

enum {
    MAX_CASES = 1 << 16,
    ENTRIES_PER_INSTRUCTION = 64,
    MIN_LABELS = 3,
};

struct known_table {
    struct table_key {
        code_address address, base;
    } key;
    uint32_t id, stride;
    bool is_checked;
};

void table_reader_init(struct table_reader *tables, struct flow_reader *reader,
                       struct flow_graph *graph, struct unexpected_targets *unexpected)
{
    *tables = (struct table_reader){.reader = reader,
                                    .graph = graph,
                                    .unexpected = unexpected,
                                    .entries_left = MAX_CASES + graph->instructions.count *
                                                                    ENTRIES_PER_INSTRUCTION};
}

static code_address wrap(const struct table_reader *tables, code_address address)
{
    return tables->reader->architecture.is_64_bit ? address : (uint32_t)address;
}

// `entry` begins with all of one. Gives zero for a null pointer.
static code_address read_target(const struct table_reader *tables,
                                const struct table_access *access, struct bytes entry,
                                code_address address)
{
    struct cursor cursor =
        cursor_over(entry, tables->reader->architecture.is_big_endian != HOST_IS_BIG_ENDIAN);
    uint64_t value = access->entry_size == 1   ? cursor_u8(&cursor)
                     : access->entry_size == 2 ? cursor_u16(&cursor)
                     : access->entry_size == 4 ? cursor_u32(&cursor)
                                               : cursor_u64(&cursor);
    if (!value && !access->base)
        value = relocated_pointer(image_code_file(tables->reader->image), address);
    else if (access->is_signed && access->entry_size < sizeof value)
        value = sign_extend(value, access->entry_size * 8);
    return wrap(tables, access->base + (value << access->shift));
}

// Compilers point impossible cases at the end of a part.
static bool is_end_of_part(const struct flow_graph *graph, code_address address)
{
    vector_each(part, &graph->parts)
        if (address == part->symbol.start + part->symbol.size)
            return true;
    return false;
}

// Gives whether the table may go on.
static bool add_case(struct table_reader *tables, const struct table_access *access,
                     code_address target)
{
    struct flow_graph *graph = tables->graph;
    uint32_t id = flow_instruction_at(graph, target);
    // A table that holds the function itself is one of functions.
    if (id == graph->parts.items[graph->main_part].first_instruction && !access->base)
        return access->is_checked;
    if (id != NO_ID && graph->instructions.items[id].address == target) {
        vector_push(&graph->cases, id);
        return true;
    }
    if (is_end_of_part(graph, target))
        return true;
    if (id == NO_ID)
        vector_push(&tables->unexpected->outside, target);
    else if (access->is_checked)
        vector_push(&tables->unexpected->starts, target);
    return access->is_checked;
}

// An entry of another table of distances can hit an instruction by chance, so such a table also
// ends where the function refers to something else.
//
//     lea 0x2000(%rip),%rdx      this table has at most 0x18 bytes
//     lea 0x2018(%rip),%rcx
static uint64_t room_before_next_reference(struct table_reader *tables, code_address address)
{
    if (!tables->references.items) {
        vector_reserve(&tables->references, 1);
        vector_each(instruction, &tables->graph->instructions)
            if (instruction->has_reference)
                vector_push(&tables->references, (struct sort_item){instruction->reference});
        sort_by_key(tables->references.items, tables->references.count);
    }
    size_t next = count_up_to(tables->references.items, tables->references.count, key, address);
    return next < tables->references.count ? tables->references.items[next].key - address
                                           : UINT64_MAX;
}

static void read_cases(struct table_reader *tables, const struct table_access *access)
{
    struct bytes entries = image_bytes(tables->reader->image, access->address);
    if (access->base)
        entries = bytes_slice(entries, 0, room_before_next_reference(tables, access->address));
    uint64_t count = access->count ? MINIMUM(access->count, MAX_CASES) : MAX_CASES;
    for (uint64_t i = 0; i < count && tables->entries_left; i++, tables->entries_left--) {
        struct bytes entry = bytes_from(entries, i * access->stride);
        if (entry.size < access->entry_size)
            break;
        code_address target =
            read_target(tables, access, entry, access->address + i * access->stride);
        bool is_gap = !target && access->count; // an opcode without a handler
        if (!is_gap && !add_case(tables, access, target))
            break;
    }
}

uint32_t table_reader_add(struct table_reader *tables, struct table_access access)
{
    struct flow_graph *graph = tables->graph;
    access.address = wrap(tables, access.address);
    size_t known_count = tables->known.count;
    struct known_table *known =
        map_entry(&tables->known, (struct table_key){access.address, access.base});
    if (tables->known.count == known_count)
        return known->id;
    struct jump_table table = {access.address, graph->cases.count};
    read_cases(tables, &access);
    table.case_count = graph->cases.count - table.first_case;
    *known = (struct known_table){.key = known->key,
                                  .id = table.case_count ? graph->tables.count : NO_ID,
                                  .stride = access.stride,
                                  .is_checked = access.is_checked};
    if (table.case_count)
        vector_push(&graph->tables, table);
    return known->id;
}

uint32_t table_reader_add_labels(struct table_reader *tables, struct slicer *slicer)
{
    struct flow_graph *graph = tables->graph;
    uint8_t size = tables->reader->architecture.is_64_bit ? 8 : 4;
    struct table_access best = {0};
    size_t most = MIN_LABELS - 1, case_count = graph->cases.count;
    size_t outside_count = tables->unexpected->outside.count;
    for (uint32_t id = 0; id < graph->instructions.count; id++) {
        struct table_access access = {.stride = size, .entry_size = size};
        if (!slicer_find_constant(slicer, id, &access.address))
            continue;
        access.address = wrap(tables, access.address);
        read_cases(tables, &access);
        if (graph->cases.count - case_count > most) {
            most = graph->cases.count - case_count;
            best = access;
        }
        graph->cases.count = case_count;
        tables->unexpected->outside.count = outside_count;
    }
    return best.entry_size ? table_reader_add(tables, best) : NO_ID;
}

void table_reader_finish(struct table_reader *tables)
{
    SCOPED_VECTOR VECTOR(struct sort_item) order = {0};
    vector_each(known, &tables->known)
        if (known->id != NO_ID)
            vector_push(&order, (struct sort_item){known->key.address,
                                                   vector_index(&tables->known, known)});
    sort_by_key(order.items, order.count);
    for (size_t i = 0; i + 1 < order.count; i++) {
        const struct known_table *known = &tables->known.items[order.items[i].index];
        struct jump_table *table = &tables->graph->tables.items[known->id];
        uint64_t room = (order.items[i + 1].key - order.items[i].key) / known->stride;
        if (!known->is_checked && room && room < table->case_count)
            table->case_count = room;
    }
    map_deinit(&tables->known);
    vector_deinit(&tables->references);
}
