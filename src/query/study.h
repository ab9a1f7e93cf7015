// A study of one function: its flow, its loops, and what each instruction cost.
#pragma once

#include "code/loops.h"
#include "query/selection.h"

// What the studies of one selection share. Several workers can each make a study at once.
struct study_desk {
    const struct selection *selection;
    struct cost *location_costs;
    struct desk_drawer *drawers; // for each worker
};

void study_desk_init(struct study_desk *desk, const struct selection *selection);
void study_desk_deinit(struct study_desk *desk);

struct source_files *study_desk_sources(const struct study_desk *desk, unsigned worker);

struct study {
    uint32_t image_id;
    struct image *image;
    struct flow_graph graph;
    struct loop_forest loops;

    // Where the code is not to be had, the graph has just the sampled addresses, and this says why.
    bool is_sparse;
    struct image_problem problem;

    size_t width;       // the selection's number of series
    struct cost *costs; // for each instruction, `width` of them
    uint32_t *sampled;  // for each instruction one of its locations, or NO_ID
};

// `function` may be any part of a function, such as its cold one; the study is of the whole.
void study_init(struct study *study, struct study_desk *desk, unsigned worker, uint32_t function);
void study_deinit(struct study *study);

static inline struct cost *study_costs(const struct study *study, uint32_t instruction)
{
    return &study->costs[instruction * study->width];
}

static inline void add_costs(struct cost *sums, const struct cost *more, size_t width)
{
    for (size_t i = 0; i < width; i++)
        cost_add(&sums[i], more[i]);
}

// Adds the costs of some consecutive instructions to `sums`.
void study_sum(const struct study *study, uint32_t first, uint32_t count, struct cost *sums);

// For each loop `width` costs: those outside its inner loops, and those with them. Free both.
void study_loop_costs(const struct study *study, struct cost **own, struct cost **nested);

static inline const struct symbol *study_symbol(const struct study *study)
{
    return &study->graph.parts.items[study->graph.main_part].symbol;
}
