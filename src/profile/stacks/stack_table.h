// One worker's stacks, each kept once. It does not matter where they came from.
//
// A site is a place from which a call was made. A stack is a list of sites, and is known by a node:
// its innermost site together with the node of the rest.
#pragma once

#include "profile/profile.h"
#include "profile/spaces/resolver.h"

enum known {
    KNOWN_NOT_YET,
    KNOWN_YES,
    KNOWN_NO
};

struct site {
    struct site_key {
        image_offset offset;
        uint32_t image;
        uint32_t is_return; // the offset is one less than a return address, and so within the call
    } key;

    // The last node that had this site, and its parent: most sites have few.
    uint32_t last_parent, last_node;

    // What unwinding has learnt of the code there; zero until it is needed.
    uint32_t rule;
    uint8_t linkage;
    uint8_t return_kind;
    uint8_t starts_threads; // enum known
};

struct site_node {
    uint32_t parent, site;
};

// Nodes are numbered from one, after NO_CALLERS. A zeroed table is empty.
struct stack_table {
    MAP(struct site) sites;
    VECTOR(struct site_node) nodes;
    MAP(struct {
        struct site_node key;
        uint32_t node;
    }) later_children;                                       // do not follow their parent
    VECTOR(struct last_frame { uint32_t site, node; }) last; // the last stack, outermost first
};

static inline uint32_t stack_table_site(struct stack_table *table, struct site_key key)
{
    return map_intern(&table->sites, key);
}

// The sites that stand for callers who are not known.
static inline struct site_key site_of_cut(enum cut_reason reason)
{
    return (struct site_key){reason, IMAGE_ID_CUT_STACK};
}

#define SITE_OF_GAP ((struct site_key){0, IMAGE_ID_MISSING_CALLER})

uint32_t stack_table_node(struct stack_table *table, struct site_node wanted);

// The same, by way of what the site remembers.
static inline uint32_t stack_table_call(struct stack_table *table, uint32_t parent, uint32_t site)
{
    struct site *entry = &table->sites.items[site];
    if (entry->last_parent != parent || !entry->last_node) {
        entry->last_parent = parent;
        entry->last_node = stack_table_node(table, (struct site_node){parent, site});
    }
    return entry->last_node;
}

// The node of `count` sites, the innermost first.
uint32_t stack_table_add(struct stack_table *table, const uint32_t *sites, size_t count);

void stack_table_deinit(struct stack_table *table);
