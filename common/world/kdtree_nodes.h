/* The inside of a kd-tree, for kdtree.c, which keeps it in shape, and kdtree_search.c. */
#pragma once

#include "common/base/memory.h"
#include "common/base/rng.h"
#include "common/world/kdtree.h"

struct item {
    double coordinates[2];
    uint64_t id;
    uint32_t slot;
};

/* What a search needs to know to skip a subtree. An empty one has inside-out bounds. */
struct extent {
    double min[2], max[2];
    uint64_t lowest_id;
};

struct node {
    struct extent extent;
    struct node *children[2]; /* NULL in a leaf */
    struct node *parent;
    struct item divider; /* the first that belongs in the second child */
    uint32_t axis, changes_left, count;
    struct item items[]; /* in a leaf */
};

struct member {
    struct item item;
    struct node *leaf; /* NULL if it is not in the tree yet */
    bool present, waiting;
};

/* The squared distance's bits, then the id: one comparison without a branch tells which is nearer. */
typedef __uint128_t rank;

struct candidate {
    rank rank;
    uint32_t slot;
};

struct kdtree {
    struct node *root;
    size_t count;
    ARRAY(struct member) members;
    ARRAY(uint32_t) waiting;
    ARRAY(struct item) gathered;
    ARRAY(struct candidate) best;
    ARRAY(uint32_t) found;
    struct rng rng;
};

/* Applies the changes that are waiting. */
void kdtree_catch_up(struct kdtree *tree);
