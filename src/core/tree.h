/* An intrusive ordered set. Its nodes lie inside the caller's structs, so no change allocates or
 * can fail. */
#ifndef HOIST_CORE_TREE_H
#define HOIST_CORE_TREE_H

#include <stddef.h>
#include <stdint.h>

/* Keys are compared by their first word, then by their second. No two in a tree are equal. */
struct tree_key {
    uint64_t major, minor;
};

/* A tree is a pointer to its root, or NULL. A node is the first field of the struct that contains
 * it. */
struct tree_node {
    struct tree_key key;
    struct tree_node *children[2];
};

void tree_insert(struct tree_node **tree, struct tree_node *node, struct tree_key key);

/* The node must be in the tree. */
void tree_remove(struct tree_node **tree, const struct tree_node *node);

/* The node with the least key that is not below `key`, or NULL. */
struct tree_node *tree_lower_bound(struct tree_node *tree, struct tree_key key);

#endif
