#include "code/symbols/symbol_index.h"

#include "base/sort.h"
#include "base/text.h"

enum {
    SYMBOLS_PER_BUCKET = 2,
    MIN_BUCKET_SHIFT = 4,
    MAX_SYMBOLS_OF_FILE = 1 << 13 // that are read on the way back to its name
};

struct indexed_section {
    code_address start;
    uint64_t size;
    uint32_t first_bucket, end_bucket;
    bool has_unsized;
};

// Buckets are numbered from one, so that zero is none.
struct symbol_bucket {
    code_address reach; // where the furthest of its symbols ends
    uint32_t first;     // symbol number
    uint32_t outer;     // the nearest earlier bucket that reaches further
};

// A symbol met in a search.
struct candidate {
    struct symbol_entry entry;
    const struct symbol_table *table; // NULL until there is one
    uint32_t position;
};

static bool is_indexed(const struct elf_section *section, bool is_for_code)
{
    return (section->flags & SHF_ALLOC) && !(section->flags & SHF_TLS) && section->size &&
           section->size <= UINT64_MAX - section->address &&
           is_for_code == !!(section->flags & SHF_EXECINSTR);
}

static int compare_sections(const void *a, const void *b)
{
    return COMPARE(((const struct indexed_section *)a)->start,
                   ((const struct indexed_section *)b)->start);
}

static struct indexed_section *section_at(const struct symbol_index *index, code_address address)
{
    size_t before = count_up_to(index->sections.items, index->sections.count, start, address);
    struct indexed_section *section = before ? &index->sections.items[before - 1] : NULL;
    return section && address - section->start < section->size ? section : NULL;
}

static uint32_t bucket_at(const struct symbol_index *index, const struct indexed_section *section,
                          code_address address)
{
    return section->first_bucket + ((address - section->start) >> index->bucket_shift);
}

static void make_buckets(struct symbol_index *index, size_t symbol_count, bool is_for_code)
{
    uint64_t size = 0;
    vector_each(section, &index->tables[0].file->sections) {
        if (!is_indexed(section, is_for_code) || section->size > UINT64_MAX - size)
            continue;
        vector_push(&index->sections, (struct indexed_section){section->address, section->size});
        size += section->size;
    }
    vector_sort(&index->sections, compare_sections);

    index->bucket_shift = MIN_BUCKET_SHIFT;
    while (size >> index->bucket_shift > symbol_count / SYMBOLS_PER_BUCKET + 1)
        index->bucket_shift++;
    uint32_t count = 1;
    vector_each(section, &index->sections) {
        section->first_bucket = count;
        section->end_bucket = count += (section->size >> index->bucket_shift) + 1;
    }
    // Fresh pages that are read before they are written would fault twice.
    index->buckets = reallocate(NULL, count, sizeof *index->buckets);
    memset(index->buckets, 0, count * sizeof *index->buckets);
}

// Assemblers mark code and data with "$x", "$d.1" and the like, and some keep local labels.
static bool is_marker(const struct symbol_table *table, const struct symbol_entry *entry)
{
    const char *name = elf_string(table->names, entry->name);
    return name[0] == '$' || text_starts_with(name, ".L") || text_starts_with(name, ".annobin");
}

static ALWAYS_INLINE bool names_something(const struct symbol_table *table,
                                          const struct symbol_entry *entry)
{
    if (entry->type == STT_FUNC || entry->type == STT_OBJECT || entry->type == STT_GNU_IFUNC)
        return entry->name;
    return entry->type == STT_NOTYPE && entry->name && !is_marker(table, entry);
}

static void chain_symbols(struct symbol_index *index, struct symbol_table table,
                          uint32_t first_number, bool is_for_code)
{
    size_t section_count = table.file->sections.count;
    SCOPED_FREE struct indexed_section **homes = allocate(section_count, sizeof *homes);
    for (size_t i = 1; i < MINIMUM(section_count, SHN_LORESERVE); i++)
        if (is_indexed(&table.file->sections.items[i], is_for_code))
            homes[i] = section_at(index, table.file->sections.items[i].address);

    for (uint32_t i = 1; i < table.count; i++) {
        struct symbol_entry entry = symbol_table_entry(&table, i);
        struct indexed_section *home = entry.section < section_count ? homes[entry.section] : NULL;
        if (!home || entry.address - home->start >= home->size || !names_something(&table, &entry))
            continue;
        struct symbol_bucket *bucket = &index->buckets[bucket_at(index, home, entry.address)];
        index->next[first_number + i] = bucket->first;
        bucket->first = first_number + i;
        code_address end = saturating_add(entry.address, entry.size);
        bucket->reach = MAXIMUM(bucket->reach, end);
        if (!entry.size)
            home->has_unsized = true;
    }
}

static void link_outer_buckets(struct symbol_bucket *buckets, const struct indexed_section *section)
{
    for (uint32_t i = section->first_bucket + 1; i < section->end_bucket; i++) {
        uint32_t outer = i - 1;
        while (outer && buckets[outer].reach <= buckets[i].reach)
            outer = buckets[outer].outer;
        buckets[i].outer = outer;
    }
}

void symbol_index_init(struct symbol_index *index,
                       const struct symbol_table tables[MAX_INDEXED_TABLES], bool is_for_code)
{
    *index = (struct symbol_index){.tables = {tables[0], tables[1]}};
    if (!tables[0].count)
        return;
    size_t symbol_count = (size_t)tables[0].count + tables[1].count;
    make_buckets(index, symbol_count, is_for_code);
    index->next = reallocate(NULL, symbol_count, sizeof *index->next);
    chain_symbols(index, tables[0], 0, is_for_code);
    if (tables[1].count)
        chain_symbols(index, tables[1], tables[0].count, is_for_code);
    vector_each(section, &index->sections)
        link_outer_buckets(index->buckets, section);
}

void symbol_index_deinit(struct symbol_index *index)
{
    vector_deinit(&index->sections);
    free(index->buckets);
    free(index->next);
}

static ALWAYS_INLINE struct candidate candidate_numbered(const struct symbol_index *index,
                                                         uint32_t number)
{
    bool is_in_first = number < index->tables[0].count;
    const struct symbol_table *table = &index->tables[is_in_first ? 0 : 1];
    uint32_t position = is_in_first ? number : number - index->tables[0].count;
    return (struct candidate){
        .entry = symbol_table_entry(table, position), .table = table, .position = position};
}

static bool has_hidden_version(const struct candidate *candidate)
{
    enum {
        VERSION_IS_HIDDEN = 0x8000
    };
    const struct symbol_table *table = candidate->table;
    struct cursor cursor = cursor_over(table->versions, table->file->swapped);
    cursor_take_array(&cursor, candidate->position, sizeof(Elf64_Versym));
    return cursor_u16(&cursor) & VERSION_IS_HIDDEN;
}

static struct alias alias_of(const struct candidate *candidate)
{
    const char *name = elf_string(candidate->table->names, candidate->entry.name);
    size_t length = symbol_name_length(name);
    // The current version follows "@@", and an earlier one "@".
    return (struct alias){.name = name,
                          .length = length,
                          .binding = candidate->entry.binding,
                          .is_obsolete = name[length] ? name[length + 1] != '@'
                                                      : has_hidden_version(candidate)};
}

// Chains run from the last symbol to the first, which thus wins a tie.
static void keep_nearer(struct candidate *best, const struct candidate *other)
{
    int order = best->table ? COMPARE(other->entry.address, best->entry.address) : 1;
    if (!order)
        order = COMPARE(other->entry.size > 0, best->entry.size > 0);
    if (order > 0 || (!order && alias_compare(alias_of(other), alias_of(best)) >= 0))
        *best = *other;
}

static struct candidate search_bucket(const struct symbol_index *index, uint32_t bucket,
                                      code_address address, bool must_cover)
{
    struct candidate best = {0};
    if (must_cover && index->buckets[bucket].reach <= address)
        return best;
    for (uint32_t number = index->buckets[bucket].first; number; number = index->next[number]) {
        struct candidate other = candidate_numbered(index, number);
        if (other.entry.address <= address &&
            (!must_cover || address - other.entry.address < other.entry.size))
            keep_nearer(&best, &other);
    }
    return best;
}

static struct candidate find_covering(const struct symbol_index *index,
                                      const struct indexed_section *section, code_address address)
{
    uint32_t bucket = bucket_at(index, section, address);
    struct candidate found = search_bucket(index, bucket, address, true);
    if (found.table || bucket == section->first_bucket)
        return found;
    bucket--;
    while (bucket && index->buckets[bucket].reach <= address)
        bucket = index->buckets[bucket].outer;
    return search_bucket(index, bucket, address, true);
}

static struct candidate find_preceding(const struct symbol_index *index,
                                       const struct indexed_section *section, code_address address)
{
    uint32_t bucket = bucket_at(index, section, address);
    struct candidate found = search_bucket(index, bucket, address, false);
    if (found.table || bucket == section->first_bucket)
        return found;
    // Any symbol reaches further than an empty bucket does.
    const struct symbol_bucket *before = &index->buckets[bucket - 1];
    return search_bucket(index, before->first ? bucket - 1 : before->outer, address, false);
}

static code_address next_start(const struct symbol_index *index,
                               const struct indexed_section *section, code_address address,
                               code_address limit)
{
    code_address end = MINIMUM(limit, section->start + section->size), next = end;
    for (uint32_t bucket = bucket_at(index, section, address);
         next == end && bucket <= bucket_at(index, section, end - 1); bucket++)
        for (uint32_t number = index->buckets[bucket].first; number; number = index->next[number]) {
            code_address start = candidate_numbered(index, number).entry.address;
            next = start > address ? MINIMUM(next, start) : next;
        }
    return next;
}

static const char *name_of(const struct candidate *candidate)
{
    const char *name = elf_string(candidate->table->names, candidate->entry.name);
    return *name ? name : NULL;
}

enum symbol_match symbol_index_find(const struct symbol_index *index, code_address address,
                                    struct symbol *symbol)
{
    const struct indexed_section *section = section_at(index, address);
    if (!section)
        return NO_SYMBOL;
    struct candidate found = find_covering(index, section, address);
    if (found.table) {
        *symbol = (struct symbol){
            .start = found.entry.address, .size = found.entry.size, .raw_name = name_of(&found)};
        return SIZED_SYMBOL;
    }
    if (!section->has_unsized)
        return NO_SYMBOL;
    found = find_preceding(index, section, address);
    code_address start = found.entry.address;
    // A label inside a function ends with that function.
    if (!found.table || found.entry.size || find_covering(index, section, start).table)
        return NO_SYMBOL;
    *symbol = (struct symbol){.start = start,
                              .size = next_start(index, section, address, UINT64_MAX) - start,
                              .raw_name = name_of(&found)};
    return UNSIZED_SYMBOL;
}

code_address symbol_index_next_start(const struct symbol_index *index, code_address address,
                                     code_address limit)
{
    const struct indexed_section *section = section_at(index, address);
    return section ? next_start(index, section, address, limit) : limit;
}

static uint32_t first_near(const struct symbol_index *index, code_address address)
{
    const struct indexed_section *section = section_at(index, address);
    return section ? index->buckets[bucket_at(index, section, address)].first : 0;
}

const char *symbol_index_name_at(const struct symbol_index *index, code_address address)
{
    struct candidate exported_ifunc = {0}, ifunc = {0}, any = {0};
    for (uint32_t number = first_near(index, address); number; number = index->next[number]) {
        struct candidate other = candidate_numbered(index, number);
        if (other.entry.address != address)
            continue;
        keep_nearer(&any, &other);
        if (other.entry.type == STT_GNU_IFUNC)
            keep_nearer(other.entry.binding == STB_LOCAL ? &ifunc : &exported_ifunc, &other);
    }
    const struct candidate *best = exported_ifunc.table ? &exported_ifunc
                                   : ifunc.table        ? &ifunc
                                                        : &any;
    return best->table ? name_of(best) : NULL;
}

void symbol_index_list_aliases(const struct symbol_index *index, const struct symbol *function,
                               alias_list *aliases)
{
    for (uint32_t number = first_near(index, function->start); number;
         number = index->next[number]) {
        struct candidate other = candidate_numbered(index, number);
        // A label without a type marks a place, such as the start of a section.
        if (other.entry.address != function->start ||
            (other.entry.type == STT_NOTYPE && !other.entry.size) ||
            elf_string(other.table->names, other.entry.name) == function->raw_name)
            continue;
        struct alias alias = alias_of(&other);
        if (strncmp(function->raw_name, alias.name, alias.length) != 0 ||
            function->raw_name[alias.length])
            vector_push(aliases, alias);
    }
}

// A file's local symbols follow one that names the file.
const char *symbol_index_file_at(const struct symbol_index *index, code_address address)
{
    const struct indexed_section *section = section_at(index, address);
    struct candidate at = section ? find_covering(index, section, address) : (struct candidate){0};
    if (!at.table || at.entry.binding != STB_LOCAL)
        return NULL;
    for (unsigned i = 0; i < MAX_SYMBOLS_OF_FILE && at.position; i++) {
        at.entry = symbol_table_entry(at.table, --at.position);
        if (at.entry.type == STT_FILE)
            return name_of(&at);
    }
    return NULL;
}

// Comparing where names begin is several times quicker than searching through all their letters.
static bool has_gnat_symbol(const struct symbol_table *table)
{
    for (uint32_t i = 1; i < table->count; i++)
        if (bytes_start_with(bytes_from(table->names, symbol_table_entry(table, i).name),
                             "__gnat_"))
            return true;
    return false;
}

bool symbol_index_has_ada(struct symbol_index *index)
{
    if (once_begin(&index->ada_once)) {
        index->has_ada = has_gnat_symbol(&index->tables[0]) || has_gnat_symbol(&index->tables[1]);
        once_end(&index->ada_once);
    }
    return index->has_ada;
}

bool symbol_index_exports(const struct symbol_index *index, code_address address, struct bytes name)
{
    for (uint32_t number = first_near(index, address); number; number = index->next[number]) {
        struct candidate other = candidate_numbered(index, number);
        if (other.entry.address != address || other.entry.binding == STB_LOCAL)
            continue;
        struct alias alias = alias_of(&other);
        if (alias.length == name.size && memcmp(alias.name, name.data, name.size) == 0)
            return true;
    }
    return false;
}
