#include "analysis/function.h"

enum {
    NEARBY = 64,             // instructions
    MOST_WHOLLY_NAMED = 4096 // the same
};

// A flow reader learns which callees never return, so each worker keeps one for each image.
struct analyser_worker {
    MAP(struct kept_reader {
        uint64_t key;
        struct flow_reader *reader;
        struct error *error;
    }) readers;
    struct source_files *sources;
};

void analyser_init(struct analyser *analyser, const struct selection *selection, bool wants_totals)
{
    const struct profile *profile = selection->profile;
    *analyser = (struct analyser){.selection = selection,
                                  .location_costs = selection_location_costs(selection),
                                  .location_accesses = selection_accesses(selection),
                                  .branches = selection_branches(selection),
                                  .workers = allocate(profile->jobs, sizeof *analyser->workers)};
    selection_ratios(selection, &analyser->ratios);
    if (wants_totals && profile_has_callers(profile)) {
        analyser->location_totals =
            selection_totals(selection, (struct location_sets){profile->locations.count});
        analyser->function_totals = selection_function_totals(selection);
    }
}

void analyser_deinit(struct analyser *analyser)
{
    for (size_t worker = 0; analyser->selection && worker < analyser->selection->profile->jobs;
         worker++) {
        vector_each(kept, &analyser->workers[worker].readers) {
            if (kept->reader)
                flow_reader_destroy(kept->reader);
            error_destroy(kept->error);
        }
        map_deinit(&analyser->workers[worker].readers);
        if (analyser->workers[worker].sources)
            source_files_destroy(analyser->workers[worker].sources);
    }
    vector_deinit(&analyser->ratios);
    free(analyser->workers);
    free(analyser->location_costs);
    free(analyser->location_accesses);
    free(analyser->location_totals);
    free(analyser->function_totals);
    *analyser = (struct analyser){0};
}

struct source_files *analyser_sources(const struct analyser *analyser, unsigned worker)
{
    struct analyser_worker *state = &analyser->workers[worker];
    if (!state->sources)
        state->sources = source_files_create(analyser->selection->profile->images->paths);
    return state->sources;
}

static const struct cost *costs_at(const struct analyser *analyser, uint32_t location)
{
    return &analyser->location_costs[location * analyser->selection->series.count];
}

static bool was_sampled(const struct analyser *analyser, uint32_t location)
{
    for (size_t series = 0; series < analyser->selection->series.count; series++) {
        if (costs_at(analyser, location)[series].samples)
            return true;
    }
    return false;
}

// Other functions can lie within one's range, so the range alone does not say.
static void find_locations(const struct profile *profile, uint32_t image, struct symbol symbol,
                           id_list *locations)
{
    uint64_t size = symbol.size ? symbol.size : UINT64_MAX;
    for (uint32_t id = profile_first_location(profile, image, symbol.start);
         id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.items[id];
        if (location->image != image || location->address - symbol.start >= size)
            break;
        const struct symbol *own = &profile->functions.items[location->function].symbol;
        if (own->start == symbol.start && own->size == symbol.size)
            vector_push(locations, id);
    }
}

_Static_assert(MAX_FUNCTION_MIB == 4, "the message gives the limit");
static const struct image_problem too_large = {
    NOTE_LARGE_FUNCTION,
    "a function with over 4 MiB of code is not decoded, so it has no loops and "
    "only its sampled addresses are listed; see its lines with `hotloop report -s srcline`"};

static void read_flow(struct function_analysis *analysis, struct analyser_worker *state,
                      struct symbol symbol, const struct flow_hints *hints)
{
    analysis->problem = image_code_problem(analysis->image);
    const struct compilation *compilation = image_compilation(analysis->image, symbol.start);
    if (compilation && compilation->form == FORM_TEXT) {
        struct assembly_text *text = &analysis->text;
        assembly_text_init(text, compilation, image_architecture(analysis->image));
        flow_from_instructions(text->instructions.items, text->instructions.count, hints,
                               &analysis->graph);
        if (text->instructions.count)
            analysis->graph.parts.items[0].symbol = symbol;
        return;
    }
    if (!symbol.size || !image_has_code(analysis->image, symbol.start))
        return;
    struct kept_reader *kept = map_entry(&state->readers, analysis->image_id);
    if (!kept->reader && !kept->error)
        kept->error = flow_reader_create(analysis->image, &kept->reader);
    if (kept->error)
        analysis->problem = (struct image_problem){NOTE_NO_DISASSEMBLER, kept->error->message};
    else if (!flow_read(kept->reader, symbol, hints, &analysis->graph))
        analysis->problem = too_large;
}

static void make_sparse(struct function_analysis *analysis, const struct profile *profile,
                        struct symbol symbol, const id_list *locations)
{
    // A function that was never sampled still needs an instruction.
    size_t count = MAXIMUM(locations->count, 1);
    SCOPED_FREE struct instruction *instructions = allocate(count, sizeof *instructions);
    for (size_t i = 0; i < count; i++)
        instructions[i] = (struct instruction){
            locations->count ? profile->locations.items[locations->items[i]].address : symbol.start,
            .length = 1};
    flow_graph_deinit(&analysis->graph);
    flow_from_instructions(instructions, count, NULL, &analysis->graph);
    analysis->graph.parts.items[0].symbol = symbol;
    analysis->is_sparse = true;
}

static void locate(struct function_analysis *analysis, const struct profile *profile)
{
    SCOPED_VECTOR id_list locations = {0};
    vector_each(part, &analysis->graph.parts)
        find_locations(profile, analysis->image_id, part->symbol, &locations);
    vector_each(location, &locations) {
        uint32_t instruction =
            flow_instruction_at(&analysis->graph, profile->locations.items[*location].address);
        if (instruction != NO_ID)
            vector_push(&analysis->locations, (struct located){*location, instruction});
    }
}

static void choose_columns(struct function_analysis *analysis, const struct analyser *analyser)
{
    const struct location *locations = analyser->selection->profile->locations.items;
    analysis->width = analysis->series_count = analyser->selection->series.count;
    if (!analyser->location_totals)
        return;
    uint64_t own = 0, total = 0, most = 0;
    vector_each(at, &analysis->locations) {
        own += costs_at(analyser, at->location)->samples;
        total += analyser->location_totals[at->location * analysis->series_count].samples;
        most = MAXIMUM(
            most,
            analyser->function_totals[locations[at->location].function * analysis->series_count]
                .samples);
    }
    if (total > own) {
        analysis->ranking_column = analysis->width++;
        analysis->is_recursive = total > most;
    }
}

static void add_up(struct function_analysis *analysis, const struct analyser *analyser)
{
    size_t count = analysis->graph.instructions.count;
    analysis->costs = allocate(count * analysis->width, sizeof *analysis->costs);
    analysis->sampled = allocate_ids(count);
    vector_each(at, &analysis->locations) {
        struct cost *costs = analysis_costs(analysis, at->instruction);
        add_costs(costs, costs_at(analyser, at->location), analysis->series_count);
        cost_add(&analysis->self, *costs_at(analyser, at->location));
        if (analysis->ranking_column)
            cost_add(&costs[analysis->ranking_column],
                     analyser->location_totals[at->location * analysis->series_count]);
        analysis->sampled[at->instruction] = at->location;
    }
}

void function_analysis_init_graph(struct function_analysis *analysis, struct analyser *analyser,
                                  unsigned worker, uint32_t function)
{
    const struct profile *profile = analyser->selection->profile;
    const struct function *subject = &profile->functions.items[function];
    *analysis = (struct function_analysis){.analyser = analyser,
                                           .image_id = subject->image,
                                           .image = profile_image(profile, subject->image)};

    SCOPED_VECTOR id_list locations = {0};
    SCOPED_VECTOR VECTOR(code_address) starts = {0};
    find_locations(profile, subject->image, subject->symbol, &locations);
    vector_each(location, &locations) {
        if (was_sampled(analyser, *location) &&
            !selection_is_within_call(analyser->selection, *location))
            vector_push(&starts, profile->locations.items[*location].address);
    }
    SCOPED_VECTOR observed_list jumps = {0};
    observe_indirect_jumps(&analyser->branches, subject->image, subject->symbol, &jumps);
    struct flow_hints hints = {.starts = starts.items,
                               .start_count = starts.count,
                               .branches = jumps.items,
                               .branch_count = jumps.count};
    read_flow(analysis, &analyser->workers[worker], subject->symbol, &hints);
    if (!analysis->graph.instructions.count)
        make_sparse(analysis, profile, subject->symbol, &locations);
    analysis->quirks = image_quirks(analysis->image, analysis_symbol(analysis)->raw_name);
}

uint64_t analysis_block_samples(const struct function_analysis *analysis, uint32_t block)
{
    const struct flow_block *range = &analysis->graph.blocks.items[block];
    uint64_t samples = 0;
    for (uint32_t i = range->first_instruction; i <= flow_block_last(range); i++)
        samples += analysis_costs(analysis, i)->samples;
    return samples;
}

// The samples of a block's last instruction land on the one after it.
bool analysis_is_in_sampled_block(const struct function_analysis *analysis, uint32_t instruction)
{
    const struct flow_graph *graph = &analysis->graph;
    const struct flow_block *block = &graph->blocks.items[graph->steps[instruction].block];
    uint32_t first = instruction - MINIMUM(instruction - block->first_instruction, NEARBY);
    uint32_t last = MAXIMUM(MINIMUM(flow_block_last(block), instruction + NEARBY), instruction + 1);
    for (uint32_t i = first; i <= last && i < graph->instructions.count; i++) {
        if (analysis_costs(analysis, i)->samples)
            return true;
    }
    return false;
}

// NULL for all. Most of a very large function never runs.
static bool *choose_named(const struct function_analysis *analysis)
{
    size_t count = analysis->graph.instructions.count;
    bool *is_named = count > MOST_WHOLLY_NAMED ? allocate(count, sizeof *is_named) : NULL;
    for (uint32_t i = 0; is_named && i < count; i++)
        is_named[i] = analysis_is_in_sampled_block(analysis, i);
    return is_named;
}

void function_analysis_init(struct function_analysis *analysis, struct analyser *analyser,
                            unsigned worker, uint32_t function)
{
    function_analysis_init_graph(analysis, analyser, worker, function);
    loops_find(&analysis->graph, analysis->image, analyser_sources(analyser, worker),
               &analysis->loops);
    locate(analysis, analyser->selection->profile);
    choose_columns(analysis, analyser);
    add_up(analysis, analyser);
    analysis->names =
        access_names_create(analysis->image, &analysis->graph, &analysis->loops,
                            choose_named(analysis), analyser->selection->profile->jobs);
    executions_init(&analysis->executions, &analyser->branches, analysis->image_id,
                    &analysis->graph, &analysis->loops);
}

void function_analysis_deinit(struct function_analysis *analysis)
{
    access_names_destroy(analysis->names);
    flow_graph_deinit(&analysis->graph);
    loop_forest_deinit(&analysis->loops);
    assembly_text_deinit(&analysis->text);
    executions_deinit(&analysis->executions);
    free(analysis->costs);
    free(analysis->sampled);
    vector_deinit(&analysis->locations);
}
