#include "query/needs.h"

#include "code/debug_info.h"
#include "code/files/archived_image.h"
#include "code/findings.h"
#include "code/shareable_source.h"

// Of one image.
struct needs {
    struct image *image;
    struct symbol_list symbols;
    VECTOR(code_address) addresses;
    MAP(struct { const char *key; }) sources;
};

static void needs_deinit(struct needs *needs)
{
    symbol_list_deinit(&needs->symbols);
    vector_deinit(&needs->addresses);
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

static void need_function(struct needs *needs, struct study_desk *desk, uint32_t id)
{
    const struct function *function = &desk->selection->profile->functions.items[id];
    need_symbol(needs, function->symbol);
    bool may_have_lines = image_debug_file(needs->image) || image_origin(needs->image)->generated;
    if (function_is_rest(function) || !(may_have_lines || image_has_listed_symbols(needs->image)))
        return;
    SCOPED(study_deinit) struct study study;
    study_init(&study, desk, 0, id);
    vector_each(instruction, &study.graph.instructions) {
        vector_push(&needs->addresses, instruction->address);
        need_names_in(needs, instruction);
    }
}

static void need_source(struct needs *needs, const char *name)
{
    if (name)
        map_entry(&needs->sources, name);
}

// This is also what has split and shared debug files looked for.
static void place_addresses(struct needs *needs)
{
    vector_each(address, &needs->addresses) {
        struct debug_place place = debug_info_place(needs->image, *address);
        need_source(needs, place.position.file);
        for (const struct debug_scope *scope = place.scope; scope; scope = scope->caller) {
            need_source(needs, scope->call.file);
            need_source(needs, debug_scope_declaration(scope).file);
            debug_scope_names(scope);
        }
    }
}

static void note_source(const struct study_desk *desk, struct image *image, const char *name,
                        bool wants_source)
{
    const struct search_paths *paths = desk->selection->profile->images->paths;
    const struct source_file *file = source_files_find(study_desk_sources(desk, 0), image, name);
    struct finding found = {finding_key_of(image, FOUND_SOURCE, name),
                            .problem_code = file->problem.code, .problem = file->problem.message};
    const char *obstacle =
        wants_source ? source_sharing_obstacle(paths, image, name, file) : "--no-source was given";
    SCOPED_FREE char *problem = NULL;
    if (file->path && obstacle) {
        found.problem_code = NOTE_MISSING_SOURCE;
        problem = string_format("%s: " LEFT_OUT "%s", name, obstacle);
        found.problem = problem;
    } else if (file->path) {
        found = finding_with_source(found, file);
    }
    findings_note(paths, found);
}

static void note_image(struct study_desk *desk, uint32_t image, bool *is_function_done,
                       bool wants_source)
{
    const struct profile *profile = desk->selection->profile;
    SCOPED(needs_deinit) struct needs needs = {profile_image(profile, image)};
    for (uint32_t id = profile_first_location(profile, image, 0);
         id < profile->locations.count && profile->locations.items[id].image == image; id++) {
        const struct location *location = &profile->locations.items[id];
        vector_push(&needs.addresses, location->address);
        if (!is_function_done[location->function])
            need_function(&needs, desk, location->function);
        is_function_done[location->function] = true;
    }
    place_addresses(&needs);
    vector_each(source, &needs.sources)
        note_source(desk, needs.image, source->key, wants_source);
    image_note_findings(needs.image, &needs.symbols);
}

void note_needs(struct study_desk *desk, bool wants_source)
{
    const struct profile *profile = desk->selection->profile;
    SCOPED_FREE bool *is_function_done = allocate(profile->functions.count, sizeof(bool));
    for (uint32_t image = 0; image < profile->images->images.count; image++)
        note_image(desk, image, is_function_done, wants_source);
}
