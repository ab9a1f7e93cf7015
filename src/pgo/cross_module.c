#include "pgo/cross_module.h"

#include "base/file.h"
#include "base/workers.h"
#include "format/llvm/raw.h"

#include <errno.h>
#include <inttypes.h>

struct callee {
    runtime_address key;
    uint64_t name_hash, module;
    bool is_ambiguous;
};

struct file_search {
    VECTOR(struct callee) callees;
    struct error *error;
};

struct search {
    const struct pgo_inputs *inputs;
    MAP(struct callee) wanted;
    struct file_search *files; // for each input
};

static struct error *search_file(const struct search *search, const char *path,
                                 struct file_search *searched)
{
    SCOPED(file_unmap) struct mapped_file file = {0};
    if (!file_map(path, &file))
        return error_create("%s", strerror(errno));
    struct llvm_raw raw;
    for (struct bytes rest = file.bytes; rest.size; rest = llvm_raw_following(&raw)) {
        TRY(llvm_raw_open(rest, &raw));
        size_t first = searched->callees.count;
        uint64_t signature = 0;
        for (struct llvm_record record; raw.records_left;) {
            TRY(llvm_raw_next(&raw, &record));
            signature = signature_step(signature, &record);
            if (record.address && map_find(&search->wanted, record.address))
                vector_push(&searched->callees, (struct callee){record.address, record.name_hash});
        }
        for (size_t i = first; i < searched->callees.count; i++)
            searched->callees.items[i].module = signature;
    }
    return NULL;
}

static void search_input(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct search *search = context;
    const struct pgo_input *input = &search->inputs->items[task];
    struct file_search *searched = &search->files[task];
    if (input->raw_version)
        searched->error = error_about(input->path, search_file(search, input->path, searched));
}

static void consider(struct callee *known, const struct callee *found)
{
    if (!known->name_hash)
        *known = *found;
    known->is_ambiguous |= known->name_hash != found->name_hash || known->module != found->module;
}

static struct error *find_callees(struct search *search, unsigned jobs)
{
    size_t count = search->inputs->count;
    SCOPED_FREE struct file_search *files = search->files = allocate(count, sizeof *files);
    workers_run(jobs, count, search_input, search);
    struct error *error = NULL;
    for (struct file_search *searched = files; searched < files + count; searched++) {
        vector_each(callee, &searched->callees)
            consider(map_entry(&search->wanted, callee->key), callee);
        vector_deinit(&searched->callees);
        if (!error)
            error = searched->error;
        else
            error_destroy(searched->error);
    }
    return error;
}

struct error *resolve_cross_module_calls(struct pgo_sum *sum, const struct pgo_inputs *inputs,
                                         unsigned jobs, struct notes *notes)
{
    struct search search = {inputs};
    for (size_t i = 0; sum->modules.count > 1 && i < sum->cross_module.count; i++)
        map_entry(&search.wanted, sum->cross_module.items[i].key.target.value);
    struct error *error = search.wanted.count ? find_callees(&search, jobs) : NULL;

    uint64_t ambiguous = 0;
    vector_each(calls, &sum->cross_module) {
        struct value_key key = calls->key.target;
        const struct callee *callee = map_find(&search.wanted, key.value);
        key.value = LLVM_UNKNOWN_TARGET;
        if (callee && callee->is_ambiguous)
            ambiguous = saturating_add(ambiguous, calls->count);
        else if (callee && callee->name_hash && callee->module != calls->key.module)
            key = (struct value_key){callee->name_hash, key.site};
        sum_value(sum, key, calls->count);
    }
    if (ambiguous)
        notes_add(notes, NOTE_AMBIGUOUS_TARGET, 0,
                  "%" PRIu64 " indirect calls went to addresses at which several profiles have a "
                  "function, and stay unknown; merge each program's profiles apart, or run with "
                  "address randomisation",
                  ambiguous);
    map_deinit(&search.wanted);
    map_deinit(&sum->cross_module);

    return error;
}
