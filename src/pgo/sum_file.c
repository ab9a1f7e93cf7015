// Adds one file to a sum, and turns the addresses in a raw one into hashes of names.
#include "base/file.h"
#include "base/sort.h"
#include "format/llvm/names.h"
#include "format/llvm/raw.h"
#include "pgo/sum.h"

#include <errno.h>

// A call target or vtable that waits for the end of its module, where all addresses are known.
struct target {
    uint64_t value, count;
    uint32_t site;
    enum llvm_site_kind kind;
};

struct function_address {
    runtime_address key;
    uint64_t name_hash;
};

struct reader {
    struct pgo_sum *sum;
    struct pgo_input *input;
    bool swapped;
    size_t counter_size, bitmap_stride;

    size_t first_new; // the functions from here on have no name yet
    MAP(struct {
        uint64_t key;
        const char *name;
    }) wanted_names;
    VECTOR(struct target) targets;
    VECTOR(struct function_address) functions;
    VECTOR(struct llvm_vtable) vtables;
};

static void reader_deinit(struct reader *reader)
{
    map_deinit(&reader->wanted_names);
    vector_deinit(&reader->targets);
    vector_deinit(&reader->functions);
    vector_deinit(&reader->vtables);
}

static void add_counters(const struct reader *reader, const struct llvm_record *record,
                         uint64_t *sums)
{
    uint64_t weight = reader->input->weight;
    for (size_t i = 0; i < record->counter_count; i++) {
        // Code clears its byte when it runs.
        uint64_t count = reader->counter_size == 1
                             ? !record->counters[i]
                             : load_u64(record->counters + i * LLVM_WORD, reader->swapped);
        sums[i] = saturating_add(sums[i], weigh(count, weight));
    }
    for (size_t i = 0; i < record->bitmap_size; i++)
        sums[record->counter_count + i] |= record->bitmap[i * reader->bitmap_stride];
}

static void add_sites(struct reader *reader, const struct llvm_record *record, uint32_t site)
{
    for (unsigned kind = 0; kind < LLVM_SITE_KINDS; kind++) {
        struct bytes sizes = record->sites[kind].sizes;
        struct cursor values = cursor_over(record->sites[kind].values, reader->swapped);
        for (size_t i = 0; i < sizes.size; i++, site++) {
            for (unsigned left = sizes.data[i]; left; left--) {
                uint64_t value = cursor_u64(&values);
                uint64_t count = weigh(cursor_u64(&values), reader->input->weight);
                if (kind == LLVM_COPY_SIZES)
                    sum_value(reader->sum, (struct value_key){value, site}, count);
                else
                    vector_push(&reader->targets,
                                (struct target){
                                    .value = value, .count = count, .site = site, .kind = kind});
            }
        }
    }
}

static struct error *add_record(struct reader *reader, const struct llvm_record *record,
                                struct llvm_function **function)
{
    struct llvm_function shape = {.key = {record->name_hash, record->hash},
                                  .counter_count = record->counter_count,
                                  .bitmap_size = record->bitmap_size};
    uint32_t has_sites = 0;
    for (unsigned kind = 0; kind < LLVM_SITE_KINDS; kind++)
        has_sites |= shape.site_counts[kind] = record->sites[kind].sizes.size;
    TRY(sum_function(reader->sum, &shape, reader->input->path, function));
    add_counters(reader, record, (*function)->counters);
    if (has_sites)
        add_sites(reader, record, (*function)->first_site);
    return NULL;
}

static void take_function_name(void *context, struct bytes name)
{
    struct reader *reader = context;
    name = bytes_before_nul(name);
    __auto_type wanted = map_find(&reader->wanted_names, llvm_name_hash(name));
    if (wanted && !wanted->name)
        wanted->name = arena_copy(&reader->sum->arena, name.data, name.size);
}

// Names are most of the work of reading a module, and only a new function needs them.
static struct error *name_new_functions(struct reader *reader, struct bytes names)
{
    struct llvm_function *functions = reader->sum->functions.items;
    size_t count = reader->sum->functions.count;
    if (reader->first_new == count)
        return NULL;
    map_reserve(&reader->wanted_names, count - reader->first_new);
    for (size_t i = reader->first_new; i < count; i++)
        map_entry(&reader->wanted_names, functions[i].key.name_hash);
    TRY(llvm_read_names(names, take_function_name, reader));
    for (size_t i = reader->first_new; i < count; i++) {
        functions[i].name = map_entry(&reader->wanted_names, functions[i].key.name_hash)->name;
        if (!functions[i].name)
            return llvm_damaged("names");
    }
    reader->first_new = count;
    return NULL;
}

static void take_vtable_name(void *context, struct bytes name)
{
    string_pool_add(context, (const char *)name.data, name.size);
}

static struct error *add_sections(struct reader *reader, struct bytes build_ids,
                                  struct bytes vtable_names)
{
    struct cursor ids = cursor_over(build_ids, reader->swapped);
    for (struct bytes id; (id = llvm_next_build_id(&ids)).size;)
        string_pool_add(&reader->sum->build_ids, (const char *)id.data, id.size);
    return llvm_read_names(vtable_names, take_vtable_name, &reader->sum->vtable_names);
}

static int compare_vtables(const void *a, const void *b)
{
    return COMPARE(((const struct llvm_vtable *)a)->address,
                   ((const struct llvm_vtable *)b)->address);
}

// Objects point into their vtable, not at its start.
static uint64_t vtable_at(const struct reader *reader, runtime_address address)
{
    size_t before = count_up_to(reader->vtables.items, reader->vtables.count, address, address);
    const struct llvm_vtable *vtable = before ? &reader->vtables.items[before - 1] : NULL;
    return vtable && address - vtable->address < vtable->size ? vtable->name_hash
                                                              : LLVM_UNKNOWN_TARGET;
}

// Programs that are not position-independent lie low, and all at the same addresses. So
// 0x401130 says nothing about which process a profile came from, while 0x55d0c8a01130 does.
static bool is_position_independent(const struct llvm_raw *raw, runtime_address address)
{
    return address >> (raw->is_64_bit ? 32 : 30);
}

// Gives the number of unknown targets that came before at this site.
static uint32_t next_unknown_rank(struct value_key *last_unknown, uint32_t site)
{
    uint32_t rank = last_unknown->site == site ? last_unknown->unknown_rank + 1 : 0;
    *last_unknown =
        (struct value_key){.value = LLVM_UNKNOWN_TARGET, .site = site, .unknown_rank = rank};
    return rank;
}

static void resolve_targets(struct reader *reader, struct llvm_raw *raw, uint64_t signature)
{
    // There are far fewer targets than functions.
    SCOPED_MAP MAP(struct function_address) called = {0};
    vector_each(target, &reader->targets)
        map_entry(&called, target->value);
    vector_each(function, &reader->functions) {
        struct function_address *found = map_find(&called, function->key);
        if (found && !found->name_hash)
            found->name_hash = function->name_hash;
    }
    for (struct llvm_vtable vtable; llvm_raw_next_vtable(raw, &vtable);)
        vector_push(&reader->vtables, vtable);
    vector_sort(&reader->vtables, compare_vtables);

    struct value_key last_unknown = {.site = NO_ID};
    vector_each(target, &reader->targets) {
        bool is_call = target->kind == LLVM_CALL_TARGETS;
        uint64_t name_hash = is_call ? map_entry(&called, target->value)->name_hash
                                     : vtable_at(reader, target->value);
        uint32_t rank = name_hash ? 0 : next_unknown_rank(&last_unknown, target->site);
        if (!name_hash && is_call && is_position_independent(raw, target->value))
            sum_cross_module(reader->sum,
                             (struct value_key){.value = target->value,
                                                .site = target->site,
                                                .unknown_rank = rank},
                             signature, target->count);
        else
            sum_value(
                reader->sum,
                (struct value_key){.value = name_hash, .site = target->site, .unknown_rank = rank},
                target->count);
    }
}

static struct error *add_module(struct reader *reader, struct llvm_raw *raw)
{
    reader->swapped = raw->swapped;
    reader->counter_size = raw->variant & LLVM_BYTE_COVERAGE ? 1 : LLVM_WORD;
    reader->bitmap_stride = 1;
    reader->targets.count = reader->functions.count = reader->vtables.count = 0;
    vector_reserve(&reader->functions, raw->records_left);
    uint64_t signature = 0;
    for (struct llvm_record record = {0}; raw->records_left;) {
        struct llvm_function *function = NULL;
        TRY(llvm_raw_next(raw, &record));
        TRY(add_record(reader, &record, &function));
        signature = signature_step(signature, &record);
        if (record.address)
            vector_push(&reader->functions,
                        (struct function_address){record.address, record.name_hash});
    }
    map_entry(&reader->sum->modules, signature);
    resolve_targets(reader, raw, signature);
    TRY(name_new_functions(reader, raw->names));
    return add_sections(reader, raw->build_ids, raw->vtable_names);
}

static struct error *add_raw(struct reader *reader, struct bytes file)
{
    struct pgo_input *input = reader->input;
    for (struct llvm_raw raw; file.size; file = llvm_raw_following(&raw)) {
        TRY(llvm_raw_open(file, &raw));
        if (input->raw_version && (raw.version != input->raw_version ||
                                   (raw.variant ^ input->variant) & ~LLVM_CONTEXT_SENSITIVE))
            return error_create("its modules were instrumented in different ways; build them "
                                "alike, or part them with %%m in LLVM_PROFILE_FILE");
        input->raw_version = raw.version;
        input->variant |= raw.variant;
        input->has_uniformity |= raw.has_uniformity;
        TRY(add_module(reader, &raw));
    }
    return NULL;
}

static struct error *add_indexed(struct reader *reader, struct bytes file)
{
    struct llvm_indexed indexed;
    TRY(llvm_indexed_open(file, &indexed));
    reader->input->indexed_version = indexed.version;
    reader->input->variant = indexed.variant;
    reader->swapped = HOST_IS_BIG_ENDIAN;
    reader->counter_size = LLVM_WORD;
    reader->bitmap_stride = llvm_bitmap_stride(indexed.version);
    for (struct llvm_record record; llvm_indexed_has_next(&indexed);) {
        struct llvm_function *function = NULL;
        TRY(llvm_indexed_next(&indexed, &record));
        TRY(add_record(reader, &record, &function));
        if (function->name)
            continue;
        if (llvm_name_hash(bytes_before_nul(indexed.name)) != record.name_hash)
            return llvm_damaged("names");
        function->name = arena_copy(&reader->sum->arena, indexed.name.data, indexed.name.size);
    }
    reader->input->has_uniformity = indexed.has_uniformity;
    struct value_key last_unknown = {.site = NO_ID};
    vector_each(target, &reader->targets) {
        uint32_t rank = target->value ? 0 : next_unknown_rank(&last_unknown, target->site);
        sum_value(
            reader->sum,
            (struct value_key){.value = target->value, .site = target->site, .unknown_rank = rank},
            target->count);
    }
    return add_sections(reader, indexed.build_ids, indexed.vtable_names);
}

struct error *sum_add_file(struct pgo_sum *sum, struct pgo_input *input)
{
    SCOPED(file_unmap) struct mapped_file file = {0};
    if (!file_map(input->path, &file))
        return error_create("%s: %s", input->path, file_error_text(errno));
    *input = (struct pgo_input){input->path, input->weight};
    SCOPED(reader_deinit)
    struct reader reader = {.sum = sum, .input = input, .first_new = sum->functions.count};
    if (llvm_is_indexed(file.bytes))
        return error_about(input->path, add_indexed(&reader, file.bytes));
    if (llvm_is_raw(file.bytes) || !file.bytes.size)
        return error_about(input->path, add_raw(&reader, file.bytes));
    return error_create("%s: not a raw or indexed LLVM profile; those come from a program built "
                        "with -fprofile-generate",
                        input->path);
}
