#include "code/variables/access_names.h"

#include "base/once.h"
#include "base/string_pool.h"
#include "base/workers.h"
#include "code/image/debug_info.h"
#include "code/variables/origins.h"

enum {
    INSTRUCTIONS_PER_WORKER = 256 // fewer are done sooner than a thread starts
};

struct access_names {
    struct image *image;
    struct flow_graph graph;  // a shallow copy
    struct loop_forest loops; // the same
    bool *is_wanted;
    unsigned jobs;

    struct once values_once;
    struct value_graph values;

    pthread_mutex_t lock; // guards what follows
    bool is_read;
    struct expressions expressions;
    struct bindings bindings;
    struct holdings holdings;
    const struct expression **accessed; // NULL if nothing can be named
    struct string_pool texts;
};

struct access_names *access_names_create(struct image *image, const struct flow_graph *graph,
                                         const struct loop_forest *loops, bool *is_wanted,
                                         unsigned jobs)
{
    struct access_names *names = allocate(1, sizeof *names);
    names->image = image;
    names->graph = *graph;
    names->loops = *loops;
    names->is_wanted = is_wanted;
    names->jobs = MINIMUM(jobs, 1 + graph->instructions.count / INSTRUCTIONS_PER_WORKER);
    return names;
}

void access_names_destroy(struct access_names *names)
{
    if (!names)
        return;
    if (names->accessed) {
        free(names->accessed);
        string_pool_deinit(&names->texts);
        holdings_deinit(&names->holdings);
        bindings_deinit(&names->bindings);
        die_reader_destroy(names->expressions.types.reader);
        expressions_deinit(&names->expressions);
    }
    value_graph_deinit(&names->values);
    free(names->is_wanted);
    free(names);
}

const struct value_graph *access_names_values(struct access_names *names)
{
    if (once_begin(&names->values_once)) {
        value_graph_init(&names->values, names->image, &names->graph, &names->loops);
        once_end(&names->values_once);
    }
    return &names->values;
}

static const struct debug_scope *function_scope(const struct access_names *names)
{
    const struct flow_graph *graph = &names->graph;
    if (!graph->instructions.count || !image_code_file(names->image) ||
        !image_debug_file(names->image) ||
        !architecture_has_operands(image_architecture(names->image)))
        return NULL;
    uint32_t entry = graph->parts.items[graph->main_part].first_instruction;
    struct debug_location location =
        debug_info_location(names->image, graph->instructions.items[entry].address);
    return location_seen_from(location, 0).scope;
}

struct function_reading {
    struct access_names *names;
    struct globals *globals;
    const struct debug_scope *scope;
    Dwarf_Die die;
};

static void read_code_or_variables(void *context, size_t task, unsigned worker)
{
    (void)worker;
    const struct function_reading *reading = context;
    struct access_names *names = reading->names;
    if (task == 0) {
        access_names_values(names);
    } else {
        bindings_read(&names->bindings, reading->globals, &names->graph, reading->scope,
                      reading->die);
    }
}

static void read_function(struct access_names *names)
{
    const struct debug_scope *scope = function_scope(names);
    Dwarf_Die die;
    struct die_reader *reader = scope ? die_reader_create(scope, &die) : NULL;
    if (!reader)
        return;
    // With LTO a function's own unit may not tell the language, but its abstract one does.
    Dwarf_Die origin = die_reference(reader, die, DW_AT_abstract_origin);
    names->expressions.types.reader = reader;
    names->expressions.types.language = language_of_unit(die_unit(origin.addr ? origin : die));
    if (!die_has(die_unit(origin), DW_AT_language))
        names->expressions.types.language = language_of_unit(die_unit(die));
    SCOPED(globals_deinit)
    struct globals globals = {
        .image = names->image, .expressions = &names->expressions, .unit = die_unit(die)};
    workers_run(names->jobs, 2, read_code_or_variables,
                &(struct function_reading){
                    .names = names, .globals = &globals, .scope = scope, .die = die});
    names->holdings = (struct holdings){.image = names->image,
                                        .graph = &names->values,
                                        .bindings = &names->bindings,
                                        .expressions = &names->expressions};
    holdings_init(&names->holdings);
    names->accessed = find_accessed_data(&names->holdings, &globals, names->is_wanted);
}

// Gives whether there are any names.
static bool lock_and_read(struct access_names *names)
{
    pthread_mutex_lock(&names->lock);
    if (!names->is_read)
        read_function(names);
    names->is_read = true;
    return names->accessed;
}

void access_names_read(struct access_names *names)
{
    lock_and_read(names);
    pthread_mutex_unlock(&names->lock);
}

static const char *text_of(struct access_names *names, const struct expression *expression)
{
    SCOPED_BUFFER struct buffer text = {0};
    expression_add_text(&text, expression, names->expressions.types.language);
    return string_pool_add_string(&names->texts, buffer_string(&text));
}

// The outermost struct that the data lies in, without leaving an element or a pointer's target.
static const struct type *holder_of(const struct expression *data)
{
    while (data->kind == EXPRESSION_MEMBER ||
           (data->kind == EXPRESSION_ELEMENT && data->operand->type->kind == TYPE_ARRAY &&
            data->operand->kind == EXPRESSION_MEMBER && data->type->kind != TYPE_RECORD &&
            !data->operand->container))
        data = data->operand;
    return data->kind == EXPRESSION_ELEMENT || data->type->kind == TYPE_RECORD ? data->type : NULL;
}

static uint32_t size_of(const struct type *type)
{
    return type && type->size <= UINT32_MAX ? type->size : 0;
}

// The offset of a field may be in a gather's indices, which are not followed.
static bool may_be_other_field(const struct memory_operand *memory, const struct expression *data)
{
    return memory_is_gather(memory) &&
           (data->kind != EXPRESSION_ELEMENT || holder_of(data) != data->type);
}

struct access_name access_name_of(struct access_names *names, uint32_t instruction)
{
    struct access_name name = {0};
    const struct expression *data = lock_and_read(names) ? names->accessed[instruction] : NULL;
    if (data && !may_be_other_field(&names->values.operands[instruction].memory, data)) {
        const struct type *holder = holder_of(data);
        name = (struct access_name){.text = text_of(names, data),
                                    .size = size_of(data->type),
                                    .holder_size = size_of(holder),
                                    .holder_type = holder ? holder->name : NULL};
    }
    pthread_mutex_unlock(&names->lock);
    return name;
}

static const struct expression *held_after(const struct access_names *names, uint32_t instruction,
                                           unsigned number)
{
    const struct value_graph *values = &names->values;
    if (instruction + 1 == names->graph.instructions.count ||
        flow_ends(names->graph.instructions.items[instruction].flow))
        return NULL;
    const struct binding *binding = variable_in_register(&names->holdings, number, instruction + 1);
    if (binding && !binding->is_weak)
        return binding->content;
    uint32_t id = NO_VALUE;
    if (values->operands[instruction].result == number)
        id = values->instructions[instruction].result;
    else if (is_general_register(number))
        id = values->instructions[instruction + 1].before[number];
    const struct value *value = value_at(values, id);
    bool is_loaded = value->kind == VALUE_LOAD || value->kind == VALUE_RELOAD;
    const struct expression *loaded = is_loaded ? names->accessed[value->instruction] : NULL;
    return loaded || !binding ? loaded : binding->content;
}

const char *register_name_at(struct access_names *names, uint32_t instruction, unsigned number)
{
    const struct expression *held =
        lock_and_read(names) ? held_after(names, instruction, number) : NULL;
    const char *text = held ? text_of(names, held) : NULL;
    pthread_mutex_unlock(&names->lock);
    return text;
}
