// Calls as a tree of routines, which is unfolded only as far as it is looked at.
//
// Top-down, a node's children are what it called. Bottom-up, they are who called it, and the top
// nodes are the routines in which samples were taken. Costs are those of the first series.
#pragma once

#include "query/frames.h"

enum call_direction {
    CALLS_TOP_DOWN,
    CALLS_BOTTOM_UP
};

enum {
    CALL_TREE_ROOT // stands for all that the tree holds, and has no routine
};

struct call_node {
    uint32_t routine, parent, depth; // the root's children have depth one
    struct cost total;
    struct cost self; // the part of the total that none of its children has
    bool is_inlined;  // on every stack that it stands for

    // Private.
    uint32_t first_child, child_count; // the first is zero until it is unfolded
    uint32_t first_strand, strand_count;
};

struct call_tree {
    const struct frames *frames;
    enum call_direction direction;
    VECTOR(struct call_node) nodes;

    // Private: each distinct list of routines, and which of those each node stands for.
    MAP(struct call_path {
        struct path_key {
            uint32_t parent, routine;
        } key;
        uint32_t first_child, next_sibling;
        struct cost self, total;
        bool is_real;      // somewhere not inlined
        bool is_outermost; // none of its callers is the same routine
    }) paths;
    VECTOR(struct strand {
        uint32_t path, origin; // bottom-up, the cost is that of the path where it began
    }) strands;
    bool has_chosen_tops;
    uint32_t *child_of_routine;
};

// With `tops`, the root's children are those routines, each with all that ran in and beneath it.
// Borrows the selection.
void call_tree_init(struct call_tree *tree, const struct selection *selection,
                    enum call_direction direction, const id_list *tops);
void call_tree_deinit(struct call_tree *tree);

// The nodes from `first` up to `end`, the costliest first.
struct call_children {
    uint32_t first, end;
};

// May move the nodes. Their ids depend only on the profile and on the order of unfolding.
struct call_children call_tree_unfold(struct call_tree *tree, uint32_t node);

// The node after this one, depth first; NO_ID after the last. Its children come next if `enters`.
uint32_t call_tree_next(struct call_tree *tree, uint32_t node, bool enters);

static inline bool call_node_has_children(const struct call_node *node)
{
    return node->total.samples > node->self.samples;
}
