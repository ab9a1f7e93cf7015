#include "pgo/merged.h"

#include "base/sort.h"
#include "base/text.h"
#include "base/workers.h"
#include "pgo/cross_module.h"

#include <stdatomic.h>

enum {
    // Each worker has a whole sum of its own to fill, name and hand over.
    LEAST_FILES_PER_WORKER = 8
};

struct reading {
    struct pgo_inputs *inputs;
    struct pgo_sum *sums;
    atomic_bool has_failed;
};

static void read_input(void *context, size_t task, unsigned worker)
{
    struct reading *reading = context;
    if (reading->has_failed)
        return;
    struct error *error = sum_add_file(&reading->sums[worker], &reading->inputs->items[task]);
    if (error) {
        error_destroy(error);
        reading->has_failed = true;
    }
}

static bool read_in_parallel(struct pgo_sum *sum, struct pgo_inputs *inputs, unsigned jobs)
{
    SCOPED_FREE struct pgo_sum *sums = allocate(jobs, sizeof *sums);
    struct reading reading = {inputs, sums};
    workers_run(jobs, inputs->count, read_input, &reading);
    *sum = sums[0];
    for (unsigned i = 1; i < jobs; i++) {
        struct error *error = reading.has_failed ? NULL : sum_add(sum, &sums[i]);
        if (error) {
            error_destroy(error);
            reading.has_failed = true;
        }
        sum_deinit(&sums[i]);
    }
    return !reading.has_failed;
}

// After a failure the files are read again in order, so that it is always the same one to blame.
static struct error *read_all(struct pgo_sum *sum, struct pgo_inputs *inputs, unsigned jobs)
{
    jobs = MINIMUM(MINIMUM(jobs, MAX_WORKERS), inputs->count / LEAST_FILES_PER_WORKER);
    if (jobs > 1 && read_in_parallel(sum, inputs, jobs))
        return NULL;
    sum_deinit(sum);
    vector_each(input, inputs)
        TRY(sum_add_file(sum, input));
    return NULL;
}

// The variants that change what a counter means.
static const struct {
    enum llvm_variant variant;
    const char *option;
} exclusive_variants[] = {
    {LLVM_IR_LEVEL, "-fprofile-generate"},
    {LLVM_ENTRY_ONLY, "-pgo-function-entry-coverage"},
    {LLVM_BYTE_COVERAGE, "single-byte coverage"},
    {LLVM_ENTRY_FIRST, "-pgo-instrument-entry"},
    {LLVM_LOOP_ENTRIES, "-pgo-instrument-loop-entries"},
};

static struct error *check_alike(const struct pgo_input *first, const struct pgo_input *input)
{
    for (size_t i = 0; i < ARRAY_LENGTH(exclusive_variants); i++) {
        uint32_t variant = exclusive_variants[i].variant;
        if ((first->variant ^ input->variant) & variant)
            return error_create("%s: instrumented %s %s, unlike %s, so their counters do not add "
                                "up; leave one kind out",
                                input->path, input->variant & variant ? "with" : "without",
                                exclusive_variants[i].option, first->path);
    }
    return NULL;
}

static struct error *combine_variants(struct merged *merged, const struct pgo_inputs *inputs)
{
    const struct pgo_input *first = NULL;
    vector_each(input, inputs) {
        if (pgo_input_is_empty(input)) {
            notes_add(&merged->notes, NOTE_SKIPPED_PROFILE, 0,
                      "%s: empty, and left out; a program writes its profile only when it exits",
                      input->path);
            continue;
        }
        first = first ? first : input;
        TRY(check_alike(first, input));
        merged->contents.variant |= input->variant;
    }
    return first ? NULL
                 : error_create("%s: empty; a program writes its profile only when it exits",
                                inputs->items[0].path);
}

static int compare_values(const void *left, const void *right)
{
    const struct llvm_value *a = left, *b = right;
    return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a->value, b->value);
}

static void group_values(struct merged *merged)
{
    const struct pgo_sum *sum = &merged->sum;
    struct llvm_site *sites = merged->sites = allocate(sum->site_count, sizeof *sites);
    struct llvm_value *values = merged->values = allocate(sum->values.count, sizeof *values);
    SCOPED_FREE size_t *starts = allocate(sum->site_count, sizeof *starts);
    vector_each(value, &sum->values)
        sites[value->key.site].count++;
    for (size_t site = 0, end = 0; site < sum->site_count; site++)
        starts[site] = end += sites[site].count;
    vector_each(value, &sum->values)
        values[--starts[value->key.site]] = (struct llvm_value){value->key.value, value->count};
    for (size_t site = 0; site < sum->site_count; site++) {
        sites[site].values = values + starts[site];
        qsort(values + starts[site], sites[site].count, sizeof *values, compare_values);
    }
    merged->contents.sites = sites;
}

static void order_functions(struct merged *merged)
{
    const struct llvm_function *functions = merged->sum.functions.items;
    size_t count = merged->sum.functions.count;
    SCOPED_FREE struct sort_item *order = allocate(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct sort_item){functions[i].key.hash, i};
    sort_by_key(order, count);
    for (size_t i = 0; i < count; i++)
        order[i].key = functions[order[i].index].key.name_hash;
    sort_by_key(order, count);
    for (size_t i = 0; i < count; i++)
        vector_push(&merged->contents.functions, &functions[order[i].index]);
}

static int compare_ids(const void *left, const void *right)
{
    const struct bytes *a = left, *b = right;
    int order = memcmp(a->data, b->data, MINIMUM(a->size, b->size));
    return order ? order : COMPARE(a->size, b->size);
}

static void order_strings(struct merged *merged)
{
    struct llvm_contents *contents = &merged->contents;
    vector_each(id, &merged->sum.build_ids.strings)
        vector_push(&contents->build_ids, (struct bytes){(const uint8_t *)id->text, id->length});
    vector_sort(&contents->build_ids, compare_ids);
    vector_each(name, &merged->sum.vtable_names.strings)
        vector_push(&contents->vtable_names, name->text);
    vector_sort(&contents->vtable_names, compare_strings);
}

static void note_saturation(struct merged *merged)
{
    uint64_t highest = 0;
    vector_each(function, &merged->sum.functions) {
        for (uint32_t i = 0; i < function->counter_count; i++)
            highest = MAXIMUM(highest, function->counters[i]);
    }
    vector_each(value, &merged->sum.values)
        highest = MAXIMUM(highest, value->count);
    if (highest >= llvm_highest_count(LLVM_NEWEST_INDEXED))
        notes_add(&merged->notes, NOTE_SATURATED_COUNT, 0,
                  "some counts do not fit into 64 bits, and stay at the highest value; use smaller "
                  "weights");
}

struct error *merged_read(struct merged *merged, struct pgo_inputs *inputs, unsigned jobs)
{
    notes_add_all(&merged->notes, &inputs->notes);
    TRY(read_all(&merged->sum, inputs, jobs));
    TRY(combine_variants(merged, inputs));
    TRY(resolve_cross_module_calls(&merged->sum, inputs, jobs, &merged->notes));
    group_values(merged);
    order_functions(merged);
    order_strings(merged);
    note_saturation(merged);
    return NULL;
}

void merged_deinit(struct merged *merged)
{
    vector_deinit(&merged->contents.functions);
    vector_deinit(&merged->contents.build_ids);
    vector_deinit(&merged->contents.vtable_names);
    notes_deinit(&merged->notes);
    sum_deinit(&merged->sum);
    free(merged->sites);
    free(merged->values);
}
