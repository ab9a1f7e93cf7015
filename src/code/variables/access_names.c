#include "code/variables/access_names.h"

struct access_names {
    struct image *image;
    const struct flow_graph *graph;
};

struct access_names *access_names_create(struct image *image, const struct flow_graph *graph)
{
    struct access_names *names = allocate(1, sizeof *names);
    *names = (struct access_names){image, graph};
    return names;
}

void access_names_destroy(struct access_names *names)
{
    free(names);
}

struct access_name access_name_of(struct access_names *names, uint32_t instruction)
{
    const struct instruction *at = &names->graph->instructions.items[instruction];
    struct symbol symbol;
    if (!at->has_reference || !image_find_name(names->image, at->reference, &symbol))
        return (struct access_name){0};
    return (struct access_name){.text = symbol.raw_name};
}

const char *register_name_at(struct access_names *names, uint32_t instruction, unsigned number)
{
    (void)names, (void)instruction, (void)number;
    return NULL;
}
