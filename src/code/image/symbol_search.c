#include "code/image/symbol_search.h"

#include "code/image/image_private.h"
#include "code/names/name_suffix.h"

enum {
    FILTER_SIZE = 1 << 13,
    FILTERED_LENGTH = 32,
    LOOK_AHEAD = 16
};

// A table lists local symbols file by file, each file's after a symbol of type STT_FILE.
struct name_in_file {
    uint64_t name_hash;
    uint64_t file; // counted from one; zero stands for any
};

struct symbols_by_name {
    MAP(struct named_function {
        struct name_in_file key;
        code_address address;
        bool is_found, is_global, is_ambiguous;
        bool is_static; // of some file, where the key has none
    }) functions;
    MAP(struct {
        code_address key;
        uint32_t file;
    }) parts;
    bool may_be_wanted[FILTER_SIZE], may_start_part[FILTER_SIZE];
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

static void read_table(struct symbols_by_name *found, const struct symbol_table *table)
{
    uint32_t file = 0;
    bool has_file_name = false; // what GNU ld made local itself follows a file without one
    for (uint32_t i = 1; i < table->count; i++) {
        uint32_t later = symbol_table_entry(table, MINIMUM(i + LOOK_AHEAD, table->count - 1)).name;
        __builtin_prefetch(bytes_from(table->names, later).data);
        struct symbol_entry entry = symbol_table_entry(table, i);
        if (entry.type == STT_FILE) {
            file++;
            has_file_name = *elf_string(table->names, entry.name);
        }
        if ((entry.type != STT_FUNC && entry.type != STT_NOTYPE) || entry.section == SHN_UNDEF)
            continue;
        bool is_global = entry.binding != STB_LOCAL;
        bool may_be_part = !is_global && found->may_start_part[entry.address % FILTER_SIZE];
        __auto_type part = may_be_part ? map_find(&found->parts, entry.address) : NULL;
        if (part)
            part->file = file;
        const char *name = elf_string(table->names, entry.name);
        if (!found->may_be_wanted[filter_slot(name, strnlen(name, FILTERED_LENGTH))])
            continue;
        struct name_in_file key = {hash_bytes(name, strlen(name))};
        struct named_function *in_any_file = map_find(&found->functions, key);
        if (!in_any_file)
            continue;
        add_function(in_any_file, entry.address, is_global, !is_global && has_file_name);
        key.file = file;
        if (file && !is_global)
            add_function(map_entry(&found->functions, key), entry.address, false, false);
    }
}

void image_find_owners(struct image *image, struct owner_search *searches, size_t count)
{
    struct symbols_by_name found = {0};
    for (const struct owner_search *search = searches; search < searches + count; search++) {
        map_entry(&found.functions,
                  (struct name_in_file){hash_bytes(search->part.raw_name, search->length)});
        map_entry(&found.parts, search->part.start);
        found.may_start_part[search->part.start % FILTER_SIZE] = true;
        found.may_be_wanted[filter_slot(search->part.raw_name, search->length)] = true;
    }
    for (size_t i = 0; count && i < MAX_INDEXED_TABLES; i++)
        read_table(&found, &image->tables->functions.tables[i]);
    for (struct owner_search *search = searches; search < searches + count; search++) {
        struct name_in_file key = {hash_bytes(search->part.raw_name, search->length),
                                   map_entry(&found.parts, search->part.start)->file};
        const struct named_function *owner = map_find(&found.functions, key);
        if (!owner)
            owner = map_entry(&found.functions, (struct name_in_file){key.name_hash});
        // All that is left of a function may be its ".part", and its namesake is then no owner.
        bool is_foreign = owner->is_static && !fragment_owner_length(search->part.raw_name);
        if (!owner->is_found || owner->is_ambiguous || is_foreign ||
            !image_find_function(image, owner->address, &search->owner) ||
            search->owner.start == search->part.start)
            search->owner = (struct symbol){0};
    }
    map_deinit(&found.functions);
    map_deinit(&found.parts);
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
