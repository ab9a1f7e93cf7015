// A Callgrind file names its own code. Those names and lines serve where the object is gone, has
// changed since, or cannot be used because the file has no addresses.
#include "base/clock.h"
#include "base/sort.h"
#include "base/text.h"
#include "ingest/callgrind/counts.h"

typedef VECTOR(struct sort_item) order_list;

struct object {
    const char *key;
    bool is_found;
    order_list order; // else the addresses of its positions
};

// Gives each line of each function an address, such that a function's lines are side by side. They
// begin with the one that is listed first, which is its entry; inlined code may lie above that.
static void make_up_addresses(struct callgrind_file *file)
{
    SCOPED_MAP MAP(struct { struct callgrind_scope key; }) functions = {0};
    SCOPED_MAP __typeof__(functions) sources = {0};
    SCOPED_FREE struct {
        uint32_t function, source;
    } *ids = allocate(file->scopes.count, sizeof *ids);
    for (size_t id = 0; id < file->scopes.count; id++) {
        struct callgrind_scope scope = file->scopes.items[id].key;
        scope.pid = scope.thread = 0;
        ids[id].source = map_intern(&sources, scope);
        scope.file = NULL;
        ids[id].function = map_intern(&functions, scope);
    }

    struct callgrind_position *positions = file->positions.items;
    size_t count = file->positions.count;
    SCOPED_FREE struct sort_item *order = reallocate(NULL, count, sizeof *order);
    SCOPED_FREE uint32_t *first_lines = allocate(sources.count, sizeof *first_lines);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = ids[positions[i].scope].source, line = positions[i].line;
        first_lines[id] = first_lines[id] ? first_lines[id] : line;
        positions[i].address = (uint64_t)id << 32 | (line ? line - first_lines[id] : UINT32_MAX);
        order[i] = (struct sort_item){positions[i].address, i};
    }
    sort_by_key(order, count);
    for (size_t i = 0; i < count; i++)
        order[i].key = ids[positions[order[i].index].scope].function;
    sort_by_key(order, count);
    uint64_t last_key = 0, address = 0;
    for (size_t i = 0; i < count; i++) {
        struct callgrind_position *position = &positions[order[i].index];
        address += i == 0 || position->address != last_key;
        last_key = position->address;
        position->address = address;
    }
}

static bool is_file(const struct callgrind_file *file, const char *object)
{
    return file->has_addresses && !text_equals(object, CALLGRIND_UNKNOWN) &&
           !text_equals(object, CALLGRIND_UNLISTED);
}

// Two static functions may share a name. Pooling it together with the file keeps them apart, since
// functions of several inputs are joined by this pointer.
static const char *name_of(const struct callgrind_file *file, const struct callgrind_scope *scope,
                           struct string_pool *strings)
{
    if (is_file(file, scope->object) && text_starts_with(scope->function, "0x"))
        return NULL;
    SCOPED_BUFFER struct buffer name = {0};
    const char *version = strstr(scope->function, "@@");
    buffer_add(&name, scope->function,
               version ? (size_t)(version - scope->function) : strlen(scope->function));
    buffer_add_char(&name, '\0');
    buffer_add_string(&name, scope->function_file);
    return string_pool_add(strings, name.items, name.count);
}

static void *keep(struct catalog *catalog, const void *items, size_t count, size_t size)
{
    return count ? memcpy(arena_allocate(&catalog->strings.arena, count, size), items, count * size)
                 : NULL;
}

static void describe_code(const struct callgrind_file *file, const order_list *order,
                          struct catalog *catalog, struct image_origin *origin)
{
    SCOPED_VECTOR VECTOR(struct symbol) symbols = {0};
    SCOPED_VECTOR VECTOR(struct carried_line) lines = {0};
    const char *unknown = string_pool_add_string(&catalog->strings, CALLGRIND_UNKNOWN);
    const struct callgrind_scope *last = NULL;
    vector_each(item, order) {
        if (last && item->key == item[-1].key)
            continue;
        const struct callgrind_position *position = &file->positions.items[item->index];
        const struct callgrind_scope *scope = callgrind_scope_of(file, position);
        if (!last || scope->function != last->function ||
            scope->function_file != last->function_file)
            vector_push(&symbols, (struct symbol){item->key, .raw_name = name_of(
                                                                 file, scope, &catalog->strings)});
        vector_last(&symbols)->size = item->key - vector_last(&symbols)->start + 1;
        struct carried_line line = {.address = item->key,
                                    .file = scope->file == unknown ? NULL : scope->file,
                                    .line = position->line};
        if (!last || line.file != vector_last(&lines)->file ||
            line.line != vector_last(&lines)->line)
            vector_push(&lines, line);
        last = scope;
    }
    vector_keep_if(symbol, &symbols, symbol->raw_name);
    origin->symbols = keep(catalog, symbols.items, symbols.count, sizeof *symbols.items);
    origin->symbol_count = symbols.count;
    origin->lines = keep(catalog, lines.items, lines.count, sizeof *lines.items);
    origin->line_count = lines.count;
}

static struct image_origin origin_of(const struct input *input, const char *object)
{
    // The date keeps apart the images of files that may have seen different builds.
    return (struct image_origin){.kind = is_file(&input->counts->file, object) ? IMAGE_FILE
                                                                               : IMAGE_GENERATED,
                                 .path = object,
                                 .identity.generation = nanoseconds_of(input->host.recorded_by),
                                 .host = &input->host,
                                 .has_only_lines = !input->counts->file.has_addresses,
                                 .is_known_by_date = true};
}

// False if the object has to be described by the file.
static bool find_object(struct input *input, struct catalog *catalog, const char *object)
{
    struct image_origin origin = origin_of(input, object);
    if (origin.kind != IMAGE_FILE)
        return false;
    uint32_t id = map_entry(&input->counts->images, object)->image =
        image_set_add(&catalog->images, &origin);
    struct image *image = image_set_get(&catalog->images, id);
    image_load(image);
    return image_code_file(image);
}

void exact_counts_make_images(struct input *input, struct catalog *catalog)
{
    struct callgrind_file *file = &input->counts->file;
    if (!file->has_addresses)
        make_up_addresses(file);
    SCOPED_MAP MAP(struct object) objects = {0};
    vector_each(scope, &file->scopes) {
        if (map_add(&objects, scope->key.object))
            vector_last(&objects)->is_found = find_object(input, catalog, scope->key.object);
    }
    struct object *current = NULL;
    vector_each(position, &file->positions) {
        const char *path = callgrind_scope_of(file, position)->object;
        if (!current || current->key != path)
            current = map_find(&objects, path);
        if (!current->is_found)
            vector_push(
                &current->order,
                (struct sort_item){position->address, vector_index(&file->positions, position)});
    }
    vector_each(object, &objects) {
        if (object->is_found)
            continue;
        struct image_origin origin = origin_of(input, object->key);
        sort_by_key(object->order.items, object->order.count);
        describe_code(file, &object->order, catalog, &origin);
        map_entry(&input->counts->images, object->key)->image =
            image_set_add(&catalog->images, &origin);
        vector_deinit(&object->order);
    }
}
