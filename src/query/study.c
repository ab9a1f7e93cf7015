#include "query/study.h"

// A flow reader learns which callees never return, so each worker keeps one for each image.
struct desk_drawer {
    MAP(struct kept_reader {
        uint64_t key;
        struct flow_reader *reader;
        struct error *error;
    }) readers;
    struct source_files *sources;
};

void study_desk_init(struct study_desk *desk, const struct selection *selection, bool wants_totals)
{
    const struct profile *profile = selection->profile;
    *desk = (struct study_desk){selection, selection_location_costs(selection),
                                selection_accesses(selection),
                                .branches = selection_branches(selection),
                                .drawers = allocate(profile->jobs, sizeof *desk->drawers)};
    selection_ratios(selection, &desk->ratios);
    if (wants_totals && profile_has_callers(profile)) {
        desk->location_totals =
            selection_totals(selection, (struct location_sets){profile->locations.count});
        desk->function_totals = selection_function_totals(selection);
    }
}

void study_desk_deinit(struct study_desk *desk)
{
    for (size_t worker = 0; desk->selection && worker < desk->selection->profile->jobs; worker++) {
        vector_each(kept, &desk->drawers[worker].readers) {
            if (kept->reader)
                flow_reader_destroy(kept->reader);
            error_destroy(kept->error);
        }
        map_deinit(&desk->drawers[worker].readers);
        if (desk->drawers[worker].sources)
            source_files_destroy(desk->drawers[worker].sources);
    }
    vector_deinit(&desk->ratios);
    free(desk->drawers);
    free(desk->location_costs);
    free(desk->location_accesses);
    free(desk->location_totals);
    free(desk->function_totals);
    *desk = (struct study_desk){0};
}

struct source_files *study_desk_sources(const struct study_desk *desk, unsigned worker)
{
    struct desk_drawer *drawer = &desk->drawers[worker];
    if (!drawer->sources)
        drawer->sources = source_files_create(desk->selection->profile->images->paths);
    return drawer->sources;
}

static const struct cost *costs_at(const struct study_desk *desk, uint32_t location)
{
    return &desk->location_costs[location * desk->selection->series.count];
}

static bool was_sampled(const struct study_desk *desk, uint32_t location)
{
    for (size_t series = 0; series < desk->selection->series.count; series++) {
        if (costs_at(desk, location)[series].samples)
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

static void read_flow(struct study *study, struct desk_drawer *drawer, struct symbol symbol,
                      const struct flow_hints *hints)
{
    study->problem = image_code_problem(study->image);
    const struct compilation *compilation = image_compilation(study->image, symbol.start);
    if (compilation && compilation->form == FORM_TEXT) {
        struct assembly_text *text = &study->text;
        assembly_text_init(text, compilation, image_architecture(study->image));
        flow_from_instructions(text->instructions.items, text->instructions.count, hints,
                               &study->graph);
        if (text->instructions.count)
            study->graph.parts.items[0].symbol = symbol;
        return;
    }
    if (!symbol.size || !image_has_code(study->image, symbol.start))
        return;
    struct kept_reader *kept = map_entry(&drawer->readers, study->image_id);
    if (!kept->reader && !kept->error)
        kept->error = flow_reader_create(study->image, &kept->reader);
    if (kept->error)
        study->problem = (struct image_problem){NOTE_NO_DISASSEMBLER, kept->error->message};
    else
        flow_read(kept->reader, symbol, hints, &study->graph);
}

static void make_sparse(struct study *study, const struct profile *profile, struct symbol symbol,
                        const id_list *locations)
{
    // A function that was never sampled still needs an instruction.
    size_t count = MAXIMUM(locations->count, 1);
    SCOPED_FREE struct instruction *instructions = allocate(count, sizeof *instructions);
    for (size_t i = 0; i < count; i++)
        instructions[i] = (struct instruction){
            locations->count ? profile->locations.items[locations->items[i]].address : symbol.start,
            .length = 1};
    flow_graph_deinit(&study->graph);
    flow_from_instructions(instructions, count, NULL, &study->graph);
    study->graph.parts.items[0].symbol = symbol;
    study->is_sparse = true;
}

static void locate(struct study *study, const struct profile *profile)
{
    SCOPED_VECTOR id_list locations = {0};
    vector_each(part, &study->graph.parts)
        find_locations(profile, study->image_id, part->symbol, &locations);
    vector_each(location, &locations) {
        uint32_t instruction =
            flow_instruction_at(&study->graph, profile->locations.items[*location].address);
        if (instruction != NO_ID)
            vector_push(&study->locations, (struct located){*location, instruction});
    }
}

static void choose_columns(struct study *study, const struct study_desk *desk)
{
    const struct location *locations = desk->selection->profile->locations.items;
    study->width = study->series_count = desk->selection->series.count;
    if (!desk->location_totals)
        return;
    uint64_t own = 0, total = 0, most = 0;
    vector_each(at, &study->locations) {
        own += costs_at(desk, at->location)->samples;
        total += desk->location_totals[at->location * study->series_count].samples;
        most = MAXIMUM(
            most,
            desk->function_totals[locations[at->location].function * study->series_count].samples);
    }
    if (total > own) {
        study->ranking_column = study->width++;
        study->is_recursive = total > most;
    }
}

static void add_up(struct study *study, const struct study_desk *desk)
{
    size_t count = study->graph.instructions.count;
    study->costs = allocate(count * study->width, sizeof *study->costs);
    study->sampled = allocate_ids(count);
    vector_each(at, &study->locations) {
        struct cost *costs = study_costs(study, at->instruction);
        add_costs(costs, costs_at(desk, at->location), study->series_count);
        if (study->ranking_column)
            cost_add(&costs[study->ranking_column],
                     desk->location_totals[at->location * study->series_count]);
        study->sampled[at->instruction] = at->location;
    }
}

void study_init(struct study *study, struct study_desk *desk, unsigned worker, uint32_t function)
{
    const struct profile *profile = desk->selection->profile;
    const struct function *subject = &profile->functions.items[function];
    *study = (struct study){subject->image, profile_image(profile, subject->image)};

    SCOPED_VECTOR id_list locations = {0};
    SCOPED_VECTOR VECTOR(code_address) starts = {0};
    find_locations(profile, subject->image, subject->symbol, &locations);
    vector_each(location, &locations) {
        if (was_sampled(desk, *location))
            vector_push(&starts, profile->locations.items[*location].address);
    }
    SCOPED_VECTOR observed_list jumps = {0};
    observe_indirect_jumps(&desk->branches, subject->image, subject->symbol, &jumps);
    struct flow_hints hints = {starts.items, starts.count, jumps.items, jumps.count};
    read_flow(study, &desk->drawers[worker], subject->symbol, &hints);
    if (!study->graph.instructions.count)
        make_sparse(study, profile, subject->symbol, &locations);
    loops_find(&study->graph, study->image, study_desk_sources(desk, worker), &study->loops);
    locate(study, profile);
    choose_columns(study, desk);
    add_up(study, desk);
    executions_init(&study->executions, &desk->branches, subject->image, &study->graph,
                    &study->loops);
    study->loop_paths = study_loop_paths(study);
}

void study_deinit(struct study *study)
{
    flow_graph_deinit(&study->graph);
    loop_forest_deinit(&study->loops);
    assembly_text_deinit(&study->text);
    executions_deinit(&study->executions);
    free(study->loop_paths);
    free(study->costs);
    free(study->sampled);
    vector_deinit(&study->locations);
}
