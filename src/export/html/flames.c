// The call tree for the flame graph. Without stacks, its first level is the objects.
#include "base/text.h"
#include "code/names/short_name.h"
#include "export/html/document.h"
#include "query/call_tree.h"

enum {
    MOST_FRAMES = 25000,
    LABEL_WIDTH = 56,
    NAME_WIDTH = 160,
    MOST_NAME_BYTES = 800 << 10 // after which labels must do
};

struct flames {
    struct call_tree tree;
    double least_share;
    struct json frames, routines; // lists that grow side by side
    uint32_t *index_of_routine;
    uint32_t routine_count;
    struct arena arena;
};

static double share_of(const struct flames *flames, struct cost cost)
{
    return cost_share(cost, flames->tree.nodes.items[CALL_TREE_ROOT].total);
}

static bool is_shown(const struct flames *flames, uint32_t node)
{
    return share_of(flames, flames->tree.nodes.items[node].total) >= flames->least_share;
}

static bool has_too_many(struct flames *flames)
{
    size_t count = 0;
    for (uint32_t id = CALL_TREE_ROOT; id != NO_ID && count <= MOST_FRAMES;
         id = call_tree_next(&flames->tree, id, is_shown(flames, id)))
        count += is_shown(flames, id);
    return count > MOST_FRAMES;
}

static uint32_t add_routine(struct flames *flames, const char *name, const char *object)
{
    const char *label = shorten_name(name, LABEL_WIDTH, &flames->arena);
    name = shorten_name(name, NAME_WIDTH, &flames->arena);
    bool has_name = !text_equals(name, label) && flames->routines.text->count < MOST_NAME_BYTES;
    json_open(&flames->routines, '[');
    json_display_string(&flames->routines, label);
    json_display_string(&flames->routines, has_name ? name : NULL);
    json_display_string(&flames->routines, object);
    json_close(&flames->routines, ']');
    return flames->routine_count++;
}

static void add_frame(struct flames *flames, const struct call_node *node, uint32_t routine,
                      uint32_t function)
{
    struct json *json = &flames->frames;
    json_open(json, '[');
    json_count(json, node->depth);
    json_count(json, routine);
    json_real(json, share_of(flames, node->total));
    json_real(json, share_of(flames, node->self));
    json_count(json, node->total.samples);
    json_id(json, function);
    json_close(json, ']');
}

static uint32_t image_of(const struct flames *flames, uint32_t node)
{
    return routine_entry(flames->tree.frames, flames->tree.nodes.items[node].routine)->image;
}

static const char *object_name(const struct flames *flames, uint32_t image)
{
    return path_base_name(profile_image_path(flames->tree.frames->profile, image));
}

static void add_call(struct flames *flames, uint32_t id, uint32_t levels_above)
{
    struct call_node node = flames->tree.nodes.items[id];
    uint32_t *index = &flames->index_of_routine[node.routine];
    if (*index == NO_ID)
        *index = add_routine(flames, routine_label(flames->tree.frames, node.routine),
                             object_name(flames, image_of(flames, id)));
    node.depth += levels_above;
    add_frame(flames, &node, *index, node.is_inlined ? NO_ID : node.routine);
}

// A child of the root, with all beneath it.
static void add_calls(struct flames *flames, uint32_t top, uint32_t levels_above)
{
    uint32_t id = top;
    do {
        if (is_shown(flames, id))
            add_call(flames, id, levels_above);
        id = call_tree_next(&flames->tree, id, is_shown(flames, id));
    } while (id != NO_ID && flames->tree.nodes.items[id].depth > 1);
}

static void add_objects(struct flames *flames, struct call_children tops)
{
    SCOPED_MAP MAP(struct {
        uint32_t key;
        struct cost total;
        id_list tops;
    }) objects = {0};
    for (uint32_t id = tops.first; id < tops.end; id++) {
        __auto_type object = map_entry(&objects, image_of(flames, id));
        cost_add(&object->total, flames->tree.nodes.items[id].total);
        vector_push(&object->tops, id);
    }
    vector_each(object, &objects) {
        const char *name = object_name(flames, object->key);
        if (share_of(flames, object->total) >= flames->least_share)
            add_frame(flames, &(struct call_node){.depth = 1, .total = object->total},
                      add_routine(flames, name, name), NO_ID);
        vector_each(top, &object->tops)
            add_calls(flames, *top, 1);
        vector_deinit(&object->tops);
    }
}

static void add_list(struct json *json, struct json *list)
{
    json_close(list, ']');
    buffer_add(json_value(json), list->text->items, list->text->count);
}

void html_add_flames(struct json *json, const struct selection *selection, double least_share)
{
    SCOPED_BUFFER struct buffer frames = {0}, routines = {0};
    struct flames flames = {
        .least_share = least_share, .frames = {&frames}, .routines = {&routines}};
    json_open(&flames.frames, '[');
    json_open(&flames.routines, '[');
    call_tree_init(&flames.tree, selection, CALLS_TOP_DOWN, NULL);
    flames.index_of_routine = allocate_ids(frames_routine_count(flames.tree.frames));
    while (has_too_many(&flames))
        flames.least_share = MAXIMUM(2 * flames.least_share, 1.0 / MOST_FRAMES);

    bool has_stacks = profile_has_callers(selection->profile);
    struct call_children tops = call_tree_unfold(&flames.tree, CALL_TREE_ROOT);
    add_frame(&flames, &flames.tree.nodes.items[CALL_TREE_ROOT], add_routine(&flames, "all", NULL),
              NO_ID);
    if (has_stacks) {
        for (uint32_t top = tops.first; top < tops.end; top++)
            add_calls(&flames, top, 0);
    } else {
        add_objects(&flames, tops);
    }

    json_open(json, '{');
    json_flag(json_key(json, "hasStacks"), has_stacks);
    json_real(json_key(json, "leastShare"), flames.least_share);
    add_list(json_key(json, "routines"), &flames.routines);
    add_list(json_key(json, "frames"), &flames.frames);
    json_close(json, '}');
    call_tree_deinit(&flames.tree);
    free(flames.index_of_routine);
    arena_deinit(&flames.arena);
}
