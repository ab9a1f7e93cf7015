#include "analysis/needs.h"

#include "code/go/table.h"
#include "code/image/archived_image.h"
#include "query/positions.h"

// Of one image, or one function in it.
struct needs {
    struct image *image;
    struct symbol_list symbols;
    MAP(struct { const char *key; }) sources;
    struct debug_location last; // whose needs are in already
};

static void needs_deinit(struct needs *needs)
{
    symbol_list_deinit(&needs->symbols);
    map_deinit(&needs->sources);
}

static void need_symbol(struct needs *needs, struct symbol symbol)
{
    if (symbol.raw_name && image_has_listed_symbols(needs->image))
        vector_push(&needs->symbols, symbol);
}

// Only with a vmlinux or a module's file, which tells where all its symbols are anyway.
static void need_names_in(struct needs *needs, const struct instruction *instruction)
{
    struct symbol symbol;
    if (!image_has_listed_symbols(needs->image) || !image_code_file(needs->image))
        return;
    if (image_find_name(needs->image, instruction->address, &symbol))
        need_symbol(needs, symbol);
    if (instruction->has_target && image_find_name(needs->image, instruction->target, &symbol))
        need_symbol(needs, symbol);
    if (instruction->has_reference &&
        image_find_name(needs->image, instruction->reference, &symbol))
        need_symbol(needs, symbol);
}

static void need_source(struct needs *needs, const char *name)
{
    if (name)
        map_entry(&needs->sources, name);
}

// Asking for these also finds the split and shared debug files, which note themselves.
static void need_location(struct needs *needs, struct debug_location location)
{
    if (location.position.file != needs->last.position.file)
        need_source(needs, location.position.file);
    for (const struct debug_scope *scope = location.scope; scope && scope != needs->last.scope;
         scope = scope->caller) {
        need_source(needs, scope->call.file);
        need_source(needs, debug_scope_declaration(scope).file);
        debug_scope_names(scope);
        if (!scope->caller)
            debug_scope_find_types(scope);
    }
    needs->last = location;
}

struct needs_job {
    struct analyser *analyser;
    struct needs *of_function;
};

static void need_function(void *context, size_t id, unsigned worker)
{
    const struct needs_job *job = context;
    const struct profile *profile = job->analyser->selection->profile;
    const struct function *function = &profile->functions.items[id];
    struct needs *needs = &job->of_function[id];
    needs->image = profile_image(profile, function->image);
    need_symbol(needs, function->symbol);
    bool may_have_lines = image_debug_file(needs->image) || image_origin(needs->image)->generated ||
                          image_go_table(needs->image)->function_count;
    if (function_is_rest(function) || !(may_have_lines || image_has_listed_symbols(needs->image)))
        return;
    SCOPED(function_analysis_deinit) struct function_analysis analysis;
    function_analysis_init_graph(&analysis, job->analyser, worker, id);
    vector_each(instruction, &analysis.graph.instructions) {
        need_location(needs, debug_info_location(needs->image, instruction->address));
        need_names_in(needs, instruction);
    }
}

static void add_needs_of_functions(struct analyser *analyser, struct needs *of_image)
{
    const struct profile *profile = analyser->selection->profile;
    SCOPED_VECTOR id_list all = {0};
    for (uint32_t id = 0; id < profile->functions.count; id++)
        vector_push(&all, id);
    SCOPED_FREE struct needs *of_function = allocate(all.count, sizeof *of_function);
    run_with_debug_info(profile, &all, DEBUG_NAMES, need_function,
                        &(struct needs_job){analyser, of_function});
    for (uint32_t id = 0; id < all.count; id++) {
        struct needs *needs = &of_image[profile->functions.items[id].image];
        vector_each(symbol, &of_function[id].symbols)
            vector_push(&needs->symbols, *symbol);
        vector_each(source, &of_function[id].sources)
            need_source(needs, source->key);
        needs_deinit(&of_function[id]);
    }
}

void note_needs(struct analyser *analyser, bool wants_source)
{
    const struct profile *profile = analyser->selection->profile;
    size_t image_count = profile->images->images.count;
    SCOPED_FREE struct needs *of_image = allocate(image_count, sizeof *of_image);
    add_needs_of_functions(analyser, of_image);
    SCOPED_FREE struct debug_location *debug_locations =
        selection_places(analyser->selection, DEBUG_NAMES);
    vector_each(location, &profile->locations)
        need_location(&of_image[location->image],
                      debug_locations[vector_index(&profile->locations, location)]);
    for (uint32_t id = 0; id < image_count; id++) {
        struct image *image = profile_image(profile, id);
        vector_each(source, &of_image[id].sources)
            source_files_note(analyser_sources(analyser, 0), image, source->key, wants_source);
        image_note_files(image, &of_image[id].symbols);
        needs_deinit(&of_image[id]);
    }
}
