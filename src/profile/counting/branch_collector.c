#include "profile/counting/branch_collector.h"

#include "base/sort.h"
#include "code/flow/branch_probe.h"
#include "profile/counting/counter.h"

enum {
    BATCH = 32
};

static void count_batch(run_map *runs, const struct run_key *keys,
                        const struct branch_record *records, size_t count)
{
    uint32_t ids[BATCH];
    map_intern_all(runs, keys, count, ids);
    for (size_t i = 0; i < count; i++) {
        struct branch_tally *tally = &runs->items[ids[i]].tally;
        tally->count++;
        tally->mispredicted += records[i].is_mispredicted;
        tally->judged += records[i].has_prediction;
        tally->cycles += records[i].cycles;
        tally->timed += records[i].cycles > 0;
    }
}

// A sample's mode says nothing of the branches that led to it, unless it is a guest's.
static ALWAYS_INLINE struct place
place_of(struct resolver *resolver, const struct located_sample *located, runtime_address address)
{
    enum processor_mode mode = located->sample->mode;
    return resolver_place(resolver, located->timeline, located->space,
                          mode >= MODE_HYPERVISOR ? mode : MODE_UNKNOWN, address,
                          located->sample->moment);
}

static void add_sample(run_map *runs, struct resolver *resolver,
                       const struct located_sample *located)
{
    const struct sample_details *details = located->sample->details;
    if (details->branches_are_calls)
        return;
    struct run_key keys[BATCH];
    struct branch_record records[BATCH];
    size_t count = 0;
    const struct place nowhere = {0, NO_ID};
    struct place run_start = nowhere;
    for (size_t index = sample_branch_count(details); index-- > 0;) {
        struct branch_record record = sample_branch(details, index);
        if (UNLIKELY(!record.from && !record.to)) { // a register that was never filled
            run_start = nowhere;
            continue;
        }
        struct place from = place_of(resolver, located, record.from);
        struct place to = place_of(resolver, located, record.to);
        bool has_run = !details->branches_are_filtered && record.from;
        records[count] = record;
        keys[count++] =
            (struct run_key){.from = from.offset,
                             .to = to.offset,
                             .from_image = from.image,
                             .to_image = to.image,
                             .run_length = has_run ? run_length_between(run_start, from) : NO_RUN,
                             .event = located->sample->event,
                             .kind = record.kind};
        run_start = record.to ? to : nowhere;
        if (count == BATCH) {
            count_batch(runs, keys, records, count);
            count = 0;
        }
    }
    count_batch(runs, keys, records, count);
}

static void add(void *state, const struct sample_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->samples[i].sample->details)
            add_sample(state, batch->resolver, &batch->samples[i]);
    }
}

// Three for each run: its start, and the source and the target of its branch.
static void list_places(const void *state, place_list *places)
{
    const run_map *runs = state;
    vector_each(run, runs) {
        struct run_key key = run->key;
        struct place from = {key.from, key.from_image};
        vector_push(places, key.run_length == NO_RUN
                                ? from
                                : (struct place){key.from - key.run_length, from.image});
        vector_push(places, from);
        vector_push(places, key.to_image == NO_ID ? from : (struct place){key.to, key.to_image});
    }
}

static void merge(const void *state, const uint32_t *locations, struct profile *profile)
{
    const run_map *runs = state;
    vector_each(run, runs) {
        uint32_t start = *locations++, from = *locations++, to = *locations++;
        struct branch_edge edge = {.from = from,
                                   .to = to,
                                   .event = run->key.event,
                                   .kind = run->key.kind,
                                   .tally = run->tally};
        if (run->key.run_length != NO_RUN && start <= from) {
            vector_push(&profile->branches.runs, (struct branch_run){.first = start,
                                                                     .last = from,
                                                                     .event = edge.event,
                                                                     .count = edge.tally.count});
            edge.tally.after_run = edge.tally.count;
        }
        if (run->key.to_image != NO_ID)
            vector_push(&profile->branches.edges, edge);
    }
}

static void find_kinds(struct profile *profile)
{
    SCOPED(branch_probe_deinit) struct branch_probe probe = {0};
    vector_each(edge, &profile->branches.edges) {
        if (edge->kind != BRANCH_UNKNOWN)
            continue;
        const struct location *from = &profile->locations.items[edge->from];
        const struct location *to = &profile->locations.items[edge->to];
        struct instruction source;
        if (branch_probe_read(&probe, profile_image(profile, from->image), from->address, &source))
            edge->kind = branch_kind_between(
                &source, image_is_in_kernel(profile_image(profile, from->image)),
                image_is_in_kernel(profile_image(profile, to->image)));
    }
}

// What cannot tell, such as perf's decoder of CoreSight, marks every branch as predicted.
static void drop_blanket_predictions(struct branch_counts *counts)
{
    vector_each(edge, &counts->edges) {
        if (edge->tally.mispredicted)
            return;
    }
    vector_each(edge, &counts->edges)
        edge->tally.judged = 0;
}

static void order_edges(struct branch_counts *counts)
{
    size_t count = counts->edges.count;
    SCOPED_FREE struct branch_edge *edges = counts->edges.items;
    SCOPED_FREE struct sort_item *order = reallocate(NULL, count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct sort_item){(uint64_t)edges[i].event << 8 | edges[i].kind, i};
    sort_by_key(order, count);
    for (struct sort_item *item = order; item < order + count; item++)
        item->key = (uint64_t)edges[item->index].from << 32 | edges[item->index].to;
    sort_by_key(order, count);

    counts->edges = (__typeof__(counts->edges)){0};
    for (size_t i = 0; i < count; i++) {
        const struct branch_edge *edge = &edges[order[i].index];
        struct branch_edge *last = i ? vector_last(&counts->edges) : NULL;
        if (last && order[i].key == order[i - 1].key && last->event == edge->event &&
            last->kind == edge->kind)
            branch_tally_add(&last->tally, &edge->tally);
        else
            vector_push(&counts->edges, *edge);
    }
}

static int compare_runs(const void *first, const void *second)
{
    const struct branch_run *a = first, *b = second;
    if (a->first != b->first)
        return COMPARE(a->first, b->first);
    return a->last != b->last ? COMPARE(a->last, b->last) : COMPARE(a->event, b->event);
}

static void order_runs(struct branch_counts *counts)
{
    vector_sort(&counts->runs, compare_runs);
    size_t kept = 0;
    vector_each(run, &counts->runs) {
        if (kept > 0 && compare_runs(run, &counts->runs.items[kept - 1]) == 0)
            counts->runs.items[kept - 1].count += run->count;
        else
            counts->runs.items[kept++] = *run;
    }
    counts->runs.count = kept;
}

static void finish(struct profile *profile)
{
    if (!profile->branches.edges.count && !profile->branches.runs.count)
        return;
    find_kinds(profile);
    drop_blanket_predictions(&profile->branches);
    order_edges(&profile->branches);
    order_runs(&profile->branches);
}

const struct collector branch_collector = {
    .dimension = BY_BRANCH,
    .state_size = sizeof(run_map),
    .is_recorded = event_has_edges,
    .add = add,
    .list_places = list_places,
    .merge = merge,
    .finish = finish,
    .deinit = map_deinit,
};
