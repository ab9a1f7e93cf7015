// A JIT compiles a function again in each process, and often several times in one.
#include "analysis/loop_ranking.h"

// The raw name of generated code, pooled so that equal ones are one pointer; else NULL.
static const char *compiled_name(const struct profile *profile, uint32_t id)
{
    const struct function *function = &profile->functions.items[id];
    bool is_generated = image_set_origin(profile->images, function->image)->generated;
    return is_generated && function->symbol.raw_name
               ? string_pool_add_string(profile->strings, function->symbol.raw_name)
               : NULL;
}

// What the compilations of one loop have in common. The first two of these are merged, and the
// third stays apart as a second copy, such as a peeled one:
//
//     JS:*sum a.js:1:13   in process 10   loop at a.js:3
//     JS:*sum a.js:1:13   in process 11   loop at a.js:3
//     JS:*sum a.js:1:13   in process 11   another, cheaper loop at a.js:3
struct loop_identity {
    const char *function, *file;
    const struct ranked_loop *parent;
    uint64_t line;
    uint64_t copy; // among those of one compilation that agree in the rest, costliest first
    uint64_t index, loop_count, instructions; // where there is no line
};

static struct loop_identity identity_of(const struct profile *profile,
                                        const struct ranked_loop *loop, const char *name)
{
    struct loop_identity identity = {.function = name, .parent = loop->parent};
    struct source_position position = loop->report->position;
    if (position.file) {
        identity.file = string_pool_add_string(profile->strings, position.file);
        identity.line = position.line;
    } else {
        identity.index = loop - loop->owner->loops;
        identity.loop_count = loop->owner->forest.loops.count;
        identity.instructions = loop->report->loop->own.instructions;
    }
    return identity;
}

void loop_ranking_merge_compilations(struct loop_ranking *ranking)
{
    const struct profile *profile = ranking->analyser.selection->profile;
    SCOPED_MAP MAP(struct {
        struct loop_identity key;
        struct ranked_loop *first;
    }) known = {0};
    SCOPED_MAP MAP(struct {
        struct copied_loop {
            struct loop_identity identity;
            const struct function_loops *owner;
        } key;
        uint64_t count;
    }) copies = {0};
    vector_each(entry, &ranking->order) {
        struct ranked_loop *loop = *entry;
        const char *name = compiled_name(profile, loop->owner->function);
        if (!name)
            continue;
        loop->parent = loop->parent ? loop->parent->counts_as : NULL;
        struct loop_identity identity = identity_of(profile, loop, name);
        identity.copy = map_entry(&copies, (struct copied_loop){identity, loop->owner})->count++;
        struct ranked_loop **first = &map_entry(&known, identity)->first;
        if (*first)
            loop_report_merge((*first)->report, loop->report, &ranking->analyser);
        else
            *first = loop;
        (*first)->total = *(*first)->report->costs;
        loop->counts_as = *first;
    }
    loop_ranking_update(ranking);
}

// No loop costs more than its function, or than all the compilations that it is merged from.
void functions_with_hot_loops(const struct selection *selection, bool with_callees,
                              double least_share, id_list *functions)
{
    const struct profile *profile = selection->profile;
    SCOPED_FREE struct cost *costs =
        with_callees ? selection_function_totals(selection) : selection_function_costs(selection);
    size_t width = with_callees ? selection->series.count : 1;
    SCOPED_MAP MAP(struct {
        const char *key;
        struct cost cost;
    }) sums = {0};
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        if (!costs[id * width].samples)
            continue;
        cost_add(&map_entry(&sums, compiled_name(profile, id))->cost, costs[id * width]);
        vector_push(functions, id);
    }
    size_t kept = 0;
    vector_each(id, functions) {
        const char *name = compiled_name(profile, *id);
        struct cost cost = name ? map_entry(&sums, name)->cost : costs[*id * width];
        if (cost_share(cost, selection_total(selection)) >= least_share)
            functions->items[kept++] = *id;
    }
    functions->count = kept;
}
