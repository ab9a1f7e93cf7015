#include "analysis/line_counts.h"

#include "analysis/function.h"
#include "base/utf8.h"
#include "code/elf/elf_file.h"
#include "code/image/debug_info.h"
#include "code/names/name_suffix.h"
#include "code/symbols/symbol_table.h"
#include "query/positions.h"

#include <math.h>

enum {
    INSTRUCTIONS_PER_ESTIMATE = 100,
    BATCH_SIZE = 64,      // functions that are analysed side by side
    OFFSET_MASK = 0xffff, // LLVM wraps a line before its function's first
};

struct counting {
    struct line_counts *counts;
    const struct selection *selection;
    struct analyser analyser;
    MAP(struct {
        const struct debug_scope *key;
        uint32_t node;
    }) scopes;
    // A function's cold part leads to the same analysis.
    MAP(struct {
        struct function_start {
            uint64_t image;
            code_address start;
        } key;
    }) counted;
    struct buffer scratch;
};

// clang packs several numbers into a discriminator: a one bit for zero, else 7 or 14 bits.
static uint32_t take_component(uint32_t *packed)
{
    uint32_t bits = *packed;
    *packed >>= bits & 1 ? 1 : bits & 0x40 ? 14 : 7;
    return bits & 1 ? 0 : (bits >> 1 & 0x1f) | (bits & 0x40 ? bits >> 2 & 0xfe0 : 0);
}

static struct line_node_key key_at(uint32_t parent, const struct debug_scope *scope,
                                   struct source_position position)
{
    return (struct line_node_key){.parent = parent,
                                  .offset = (position.line - debug_scope_declaration(scope).line) &
                                            OFFSET_MASK,
                                  .discriminator = take_component(&position.discriminator)};
}

// How many rounds of the source's loop one run of an unrolled or vectorised instruction stands for.
static uint32_t duplication_of(struct source_position position)
{
    take_component(&position.discriminator);
    uint32_t factor = take_component(&position.discriminator);
    return MAXIMUM(factor, 1);
}

// gcc numbers discriminators plainly, so unpacking them would invent factors.
static bool is_by_gcc_alone(const struct image *image)
{
    const struct elf_section *section = elf_file_section(image_code_file(image), ".comment");
    bool has_gcc = false;
    for (struct cursor cursor = cursor_over(section ? section->bytes : (struct bytes){0}, false);
         cursor.left > 0;) {
        const char *compiler = cursor_string(&cursor);
        if (strstr(compiler, "clang") || strstr(compiler, "rustc"))
            return false;
        has_gcc |= strstr(compiler, "GCC") != NULL;
    }
    return has_gcc;
}

// NULL for a name that would read as something else at the start of a line.
static const char *pool_name(struct counting *counting, const char *name, size_t length)
{
    if (!length || strchr(" #![0123456789", *name))
        return NULL;
    counting->scratch.count = 0;
    utf8_add_harmless(&counting->scratch, name, length);
    return string_pool_add_string(&counting->counts->names, buffer_string(&counting->scratch));
}

static const char *name_of_scope(struct counting *counting, const struct debug_scope *scope)
{
    struct debug_names names = debug_scope_names(scope);
    const char *name = names.linkage_name ? names.linkage_name : names.name;
    return name ? pool_name(counting, name, strlen(name)) : NULL;
}

// NO_ID unless the scope and all around it have a name and a first line.
static uint32_t node_of_scope(struct counting *counting, const struct debug_scope *scope)
{
    __auto_type known = map_find(&counting->scopes, scope);
    if (known)
        return known->node;
    struct line_node_key key = {.parent = NO_ID};
    if (scope->caller)
        key = key_at(node_of_scope(counting, scope->caller), scope->caller, scope->call);
    key.kind = NODE_FUNCTION;
    key.name = name_of_scope(counting, scope);
    bool is_usable =
        key.name && debug_scope_declaration(scope).line && (!scope->caller || key.parent != NO_ID);
    uint32_t node = is_usable ? map_intern(&counting->counts->nodes, key) : NO_ID;
    return map_entry(&counting->scopes, scope)->node = node;
}

// May be NULL.
static const struct debug_scope *function_at(struct image *image, code_address address)
{
    return location_seen_from(debug_info_location(image, address), 0).scope;
}

// NULL unless a function begins at the location.
static const char *name_of_callee(struct counting *counting, uint32_t id)
{
    const struct profile *profile = counting->selection->profile;
    const struct location *location = &profile->locations.items[id];
    const struct symbol *symbol = &profile->functions.items[location->function].symbol;
    const char *name = symbol->raw_name;
    if (!name || symbol->start != location->address || fragment_owner_length(name))
        return NULL;
    // The symbol may be an alias, or have a suffix from link-time optimisation.
    const struct debug_scope *scope =
        function_at(profile_image(profile, location->image), location->address);
    return scope ? name_of_scope(counting, scope)
                 : pool_name(counting, name, symbol_name_length(name));
}

static void add_targets(struct counting *counting, const struct executions *executions,
                        const struct execution *execution, uint32_t line)
{
    const struct location *locations = counting->selection->profile->locations.items;
    for (uint32_t i = 0; i < execution->edge_count; i++) {
        const struct branch_edge *edge = &executions->edges.items[execution->first_edge + i];
        bool is_tail_call = branch_is_jump(edge->kind) &&
                            locations[edge->from].function != locations[edge->to].function;
        const char *name =
            branch_is_call(edge->kind) || is_tail_call ? name_of_callee(counting, edge->to) : NULL;
        if (name)
            map_entry(&counting->counts->nodes,
                      (struct line_node_key){.name = name, .parent = line, .kind = NODE_TARGET})
                ->count += edge->tally.count;
    }
}

static void raise_line(struct line_node *line, uint32_t function, uint64_t count)
{
    uint64_t before = line->last_function == function ? line->last_count : 0;
    line->last_function = function;
    line->last_count = MAXIMUM(before, count);
    line->count += line->last_count - before;
}

// What all samples stand for. Beside exact counts, estimates must be on their scale.
static double instructions_in_all(const struct counting *counting)
{
    const struct selection *selection = counting->selection;
    struct branch_choice branches = counting->analyser.branches;
    return branches.has_runs
               ? (double)selection->series.items[branches.series].total.period +
                     (double)selection->profile->branches.withheld_instructions
               : (double)selection_total(selection).samples * INSTRUCTIONS_PER_ESTIMATE;
}

// As for a function that spins, whose counts Callgrind's run does not give.
static bool has_withheld_counts(const struct counting *counting,
                                const struct function_analysis *analysis)
{
    return counting->selection->profile->branches.lacks_counts && analysis->self.samples;
}

static void estimate_runs(const struct counting *counting, const struct function_analysis *analysis,
                          uint64_t *runs)
{
    struct cost total = selection_total(counting->selection);
    vector_each(block, &analysis->graph.blocks) {
        struct cost cost = {0};
        for (uint32_t i = block->first_instruction; i <= flow_block_last(block); i++)
            cost_add(&cost, *analysis_costs(analysis, i));
        double estimate =
            cost_share(cost, total) * instructions_in_all(counting) / block->instruction_count;
        for (uint32_t i = block->first_instruction; i <= flow_block_last(block); i++)
            runs[i] = (uint64_t)ceil(estimate - 1e-6);
    }
}

// A loop may lead back to the first instruction.
static uint64_t count_entries(const struct counting *counting,
                              const struct function_analysis *analysis, const uint64_t *runs)
{
    const struct flow_part *part = &analysis->graph.parts.items[analysis->graph.main_part];
    const struct location *locations = counting->selection->profile->locations.items;
    uint64_t entries = runs[part->first_instruction];
    vector_each(edge, &analysis->executions.edges) {
        if (counting->analyser.branches.has_runs && branch_is_jump(edge->kind) &&
            locations[edge->to].image == analysis->image_id &&
            locations[edge->to].address == part->symbol.start)
            entries -= MINIMUM(entries, edge->tally.count);
    }
    return entries;
}

struct analysed_function {
    const struct debug_scope *scope; // NULL if it is not described, and then nothing else is set
    struct function_analysis analysis;
    struct debug_location *debug_locations; // of its instructions
};

static void add_analysis(struct counting *counting, const struct analysed_function *analysed,
                         uint32_t function)
{
    const struct function_analysis *analysis = &analysed->analysis;
    size_t count = analysis->graph.instructions.count;
    const struct executions *executions = &analysis->executions;
    SCOPED_FREE uint64_t *runs = allocate(count, sizeof *runs);
    struct debug_location *debug_locations = analysed->debug_locations;
    bool is_counted = counting->analyser.branches.has_runs && executions->instructions;
    for (size_t i = 0; is_counted && i < count; i++)
        runs[i] = executions->instructions[i].count;
    if (!is_counted)
        estimate_runs(counting, analysis, runs);
    if (is_by_gcc_alone(analysis->image)) {
        for (size_t i = 0; i < count; i++)
            debug_locations[i].position.discriminator = 0;
    }

    struct line_counts *counts = counting->counts;
    for (size_t i = 0; i < count; i++) {
        const struct debug_location *location = &debug_locations[i];
        uint32_t parent = location->scope ? node_of_scope(counting, location->scope) : NO_ID;
        if (parent == NO_ID || !location->position.line ||
            (analysis->graph.instructions.items[i].traits & TRAIT_PADDING))
            continue;
        uint32_t line =
            map_intern(&counts->nodes, key_at(parent, location->scope, location->position));
        raise_line(&counts->nodes.items[line], function,
                   runs[i] * duplication_of(location->position));
        if (executions->instructions)
            add_targets(counting, executions, &executions->instructions[i], line);
    }
    const struct debug_scope *own = function_at(analysis->image, analysis_symbol(analysis)->start);
    uint32_t node = own ? node_of_scope(counting, own) : NO_ID;
    if (node != NO_ID)
        counts->nodes.items[node].entries += count_entries(counting, analysis, runs);
}

struct batch {
    struct analyser *analyser;
    id_list functions;
    struct analysed_function analysed[BATCH_SIZE];
};

static void analyse_function(void *context, size_t task, unsigned worker)
{
    struct batch *batch = context;
    const struct profile *profile = batch->analyser->selection->profile;
    const struct function *function = &profile->functions.items[batch->functions.items[task]];
    struct image *image = profile_image(profile, function->image);
    struct analysed_function *analysed = &batch->analysed[task];
    *analysed = (struct analysed_function){
        function_is_rest(function) ? NULL : function_at(image, function->symbol.start)};
    if (!analysed->scope)
        return;
    function_analysis_init(&analysed->analysis, batch->analyser, worker,
                           batch->functions.items[task]);
    const struct flow_graph *graph = &analysed->analysis.graph;
    analysed->debug_locations =
        reallocate(NULL, graph->instructions.count, sizeof *analysed->debug_locations);
    for (size_t i = 0; i < graph->instructions.count; i++)
        analysed->debug_locations[i] =
            debug_info_location(image, graph->instructions.items[i].address);
}

static void add_batch(struct counting *counting, struct batch *batch, const struct cost *costs)
{
    run_with_debug_info(counting->selection->profile, &batch->functions, DEBUG_NAMES,
                        analyse_function, batch);
    vector_each(function, &batch->functions) {
        struct analysed_function *analysed =
            &batch->analysed[vector_index(&batch->functions, function)];
        const struct function_analysis *analysis = &analysed->analysis;
        if (!analysed->scope || node_of_scope(counting, analysed->scope) == NO_ID ||
            analysis->is_sparse ||
            (counting->analyser.branches.has_runs && !analysis->executions.instructions &&
             !has_withheld_counts(counting, analysis)))
            counting->counts->unplaced_samples += costs[*function].samples;
        else if (map_add(
                     &counting->counted,
                     (struct function_start){analysis->image_id, analysis_symbol(analysis)->start}))
            add_analysis(counting, analysed, *function);
        function_analysis_deinit(&analysed->analysis);
        free(analysed->debug_locations);
    }
    batch->functions.count = 0;
}

static void add_functions(struct counting *counting)
{
    const struct selection *selection = counting->selection;
    const struct profile *profile = selection->profile;
    SCOPED_FREE struct cost *costs = selection_function_costs(selection);
    struct batch batch = {&counting->analyser};
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        if (selection->takes_image[profile->functions.items[id].image] &&
            (costs[id].samples || counting->analyser.branches.series != NO_ID))
            vector_push(&batch.functions, id);
        if (batch.functions.count == BATCH_SIZE || id + 1 == profile->functions.count)
            add_batch(counting, &batch, costs);
    }
    vector_deinit(&batch.functions);
}

// The oldest branch of a sample ends no counted run, yet a line ran as often as it was seen to
// call.
static void add_up(struct line_counts *counts, bool counts_runs)
{
    SCOPED_FREE uint64_t *below = allocate(counts->nodes.count, sizeof *below);
    for (size_t id = counts->nodes.count; id-- > 0;) {
        struct line_node *node = &counts->nodes.items[id];
        if (node->key.kind == NODE_FUNCTION || counts_runs)
            node->count = MAXIMUM(node->count, below[id]);
        if (node->key.parent != NO_ID)
            below[node->key.parent] += node->count;
    }
}

void line_counts_init(struct line_counts *counts, const struct selection *selection)
{
    *counts = (struct line_counts){0};
    struct counting counting = {counts, selection};
    analyser_init(&counting.analyser, selection, false);
    add_functions(&counting);
    add_up(counts, counting.analyser.branches.has_runs);
    analyser_deinit(&counting.analyser);
    map_deinit(&counting.scopes);
    map_deinit(&counting.counted);
    buffer_deinit(&counting.scratch);
}

void line_counts_deinit(struct line_counts *counts)
{
    map_deinit(&counts->nodes);
    string_pool_deinit(&counts->names);
}
