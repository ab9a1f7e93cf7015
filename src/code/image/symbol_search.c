#include "code/image/symbol_search.h"

#include "base/sort.h"
#include "code/image/image_private.h"
#include "code/names/name_suffix.h"

enum {
    FILTER_SIZE = 1 << 13,
    FILTERED_LENGTH = 32,
    LOOK_AHEAD = 16,
    NEIGHBOURS = 2,
    GLOBALS_PER_CHECK = 1024,
    BEFORE_ANY_FILE = 1 // where the local symbols of all files are, if theirs were stripped
};

// A table lists local symbols file by file, each file's after a symbol of type STT_FILE.
struct name_in_file {
    uint64_t name_hash;
    uint64_t file; // counted from one; zero stands for any
};

struct file_symbols {
    const struct symbol_table *table;
    uint32_t first, end;
    uint32_t file;
    bool has_file_name; // what GNU ld made local itself follows a file without one
};

struct symbols_by_name {
    MAP(struct named_function {
        struct name_in_file key;
        code_address address;
        bool is_found, is_global, is_ambiguous;
        bool is_static; // of some file, where the key has none
    }) functions;
    MAP(struct part {
        code_address key;
        uint64_t owner_hash;
        uint32_t file;
    }) parts;
    bool may_be_wanted[FILTER_SIZE], may_start_part[FILTER_SIZE];
    VECTOR(struct file_symbols) unread;
};

// Spares reading most names to their end. Mangled names begin alike, so this looks a little way in.
static size_t filter_slot(const char *name, size_t length)
{
    uint64_t word = length;
    if (length >= sizeof word)
        memcpy(&word, name + MINIMUM(length, FILTERED_LENGTH) - sizeof word, sizeof word);
    return hash_step(0, word) % FILTER_SIZE;
}

static void add_function(struct named_function *known, code_address address, bool is_global,
                         bool is_static)
{
    if (!known->is_found || (is_global && !known->is_global))
        *known = (struct named_function){.key = known->key,
                                         .address = address,
                                         .is_found = true,
                                         .is_global = is_global,
                                         .is_static = is_static};
    else if (address != known->address && !known->is_global)
        known->is_ambiguous = true;
}

static bool may_be_function(struct symbol_entry entry)
{
    return (entry.type == STT_FUNC || entry.type == STT_NOTYPE) && entry.section != SHN_UNDEF;
}

static void read_names(struct symbols_by_name *found, struct file_symbols symbols)
{
    const struct symbol_table *table = symbols.table;
    for (uint32_t i = symbols.first; i < symbols.end; i++) {
        uint32_t later = symbol_table_entry(table, MINIMUM(i + LOOK_AHEAD, symbols.end - 1)).name;
        __builtin_prefetch(bytes_from(table->names, later).data);
        struct symbol_entry entry = symbol_table_entry(table, i);
        if (!may_be_function(entry))
            continue;
        const char *name = elf_string(table->names, entry.name);
        if (!found->may_be_wanted[filter_slot(name, strnlen(name, FILTERED_LENGTH))])
            continue;
        struct name_in_file key = {hash_bytes(name, strlen(name))};
        struct named_function *in_any_file = map_find(&found->functions, key);
        if (!in_any_file)
            continue;
        bool is_global = entry.binding != STB_LOCAL;
        add_function(in_any_file, entry.address, is_global, !is_global && symbols.has_file_name);
        key.file = symbols.file;
        if (key.file && !is_global)
            add_function(map_entry(&found->functions, key), entry.address, false, false);
    }
}

static const struct named_function *namesake_in_file(const struct symbols_by_name *found,
                                                     const struct part *part)
{
    return map_find(&found->functions, (struct name_in_file){part->owner_hash, part->file});
}

// Reads the names of a file that has parts, and leaves those of any other for later. Mostly the
// names next to a part are enough:
//
//     parse.cold, parse, scan.cold, scan, ...
static void read_file(struct symbols_by_name *found, struct file_symbols *symbols)
{
    const struct symbol_table *table = symbols->table;
    SCOPED_VECTOR VECTOR(struct sort_item) parts = {0}; // by position
    for (symbols->end = symbols->first; symbols->end < table->local_count; symbols->end++) {
        struct symbol_entry entry = symbol_table_entry(table, symbols->end);
        if (entry.type == STT_FILE)
            break;
        struct part *part = found->may_start_part[entry.address % FILTER_SIZE]
                                ? map_find(&found->parts, entry.address)
                                : NULL;
        if (part && may_be_function(entry)) {
            part->file = symbols->file;
            vector_push(&parts,
                        (struct sort_item){symbols->end, vector_index(&found->parts, part)});
        }
    }
    struct file_symbols whole = *symbols;
    whole.file = whole.file == BEFORE_ANY_FILE ? 0 : whole.file;
    vector_each(part, &parts) {
        struct file_symbols near = whole;
        near.file = symbols->file;
        near.first = part->key - MINIMUM(part->key - symbols->first, NEIGHBOURS);
        near.end = MINIMUM(part->key + 1 + NEIGHBOURS, symbols->end);
        read_names(found, near);
    }
    vector_each(part, &parts) {
        if (!namesake_in_file(found, &found->parts.items[part->index])) {
            read_names(found, whole);
            return;
        }
    }
    vector_push(&found->unread, whole);
}

// Whether the names that are still unread cannot change any owner.
static bool are_owners_certain(const struct symbols_by_name *found)
{
    vector_each(part, &found->parts) {
        if (!(part->file && namesake_in_file(found, part)) &&
            !map_find(&found->functions, (struct name_in_file){part->owner_hash})->is_global)
            return false;
    }
    return true;
}

static void read_table(struct symbols_by_name *found, const struct symbol_table *table)
{
    for (struct file_symbols symbols = {.table = table, .first = 1, .file = BEFORE_ANY_FILE};
         symbols.first < table->local_count;) {
        read_file(found, &symbols);
        symbols.has_file_name =
            symbols.end < table->local_count &&
            *elf_string(table->names, symbol_table_entry(table, symbols.end).name);
        symbols.first = symbols.end + 1;
        symbols.file++;
    }
    size_t step = MAXIMUM(GLOBALS_PER_CHECK, found->parts.count);
    for (size_t first = table->local_count; first < table->count && !are_owners_certain(found);
         first += step)
        read_names(found, (struct file_symbols){.table = table,
                                                .first = first,
                                                .end = MINIMUM(first + step, table->count)});
}

void image_find_owners(struct image *image, struct owner_search *searches, size_t count)
{
    struct symbols_by_name found = {0};
    for (const struct owner_search *search = searches; search < searches + count; search++) {
        uint64_t owner_hash = hash_bytes(search->part.raw_name, search->length);
        map_entry(&found.functions, (struct name_in_file){owner_hash});
        map_entry(&found.parts, search->part.start)->owner_hash = owner_hash;
        found.may_start_part[search->part.start % FILTER_SIZE] = true;
        found.may_be_wanted[filter_slot(search->part.raw_name, search->length)] = true;
    }
    for (size_t i = 0; count && i < MAX_INDEXED_TABLES; i++)
        read_table(&found, &image->tables->functions.tables[i]);
    if (!are_owners_certain(&found)) {
        vector_each(symbols, &found.unread)
            read_names(&found, *symbols);
    }
    for (struct owner_search *search = searches; search < searches + count; search++) {
        const struct part *part = map_entry(&found.parts, search->part.start);
        const struct named_function *owner = namesake_in_file(&found, part);
        if (!owner)
            owner = map_entry(&found.functions, (struct name_in_file){part->owner_hash});
        // All that is left of a function may be its ".part", and its namesake is then no owner.
        bool is_foreign = owner->is_static && !fragment_owner_length(search->part.raw_name);
        if (!owner->is_found || owner->is_ambiguous || is_foreign ||
            !image_find_function(image, owner->address, &search->owner) ||
            search->owner.start == search->part.start)
            search->owner = (struct symbol){0};
    }
    map_deinit(&found.functions);
    map_deinit(&found.parts);
    vector_deinit(&found.unread);
}

bool image_has_ifunc(const struct image *image, const char *name)
{
    size_t length = strlen(name);
    for (size_t t = 0; t < MAX_INDEXED_TABLES; t++) {
        const struct symbol_table *table = &image->tables->functions.tables[t];
        for (uint32_t i = 1; i < table->count; i++) {
            struct symbol_entry entry = symbol_table_entry(table, i);
            if (entry.type != STT_GNU_IFUNC)
                continue;
            const char *own = elf_string(table->names, entry.name);
            if (symbol_name_length(own) == length && memcmp(own, name, length) == 0)
                return true;
        }
    }
    return false;
}
