/* A treap: a search tree by key, and a heap by a hash of the key. Its expected depth is logarithmic
 * in whatever order the keys come. */
#include "core/tree.h"

#include "core/hash.h"

#include <stdbool.h>

static bool precedes(struct tree_key a, struct tree_key b)
{
    return a.major != b.major ? a.major < b.major : a.minor < b.minor;
}

/* The last word only stirs the others. */
static uint64_t priority(const struct tree_node *node)
{
    return HASH_OF((int64_t)node->key.major, (int64_t)node->key.minor, 0);
}

static struct tree_node **towards(struct tree_node *from, struct tree_key key)
{
    return &from->children[precedes(from->key, key)];
}

void tree_insert(struct tree_node **tree, struct tree_node *node, struct tree_key key)
{
    node->key = key;
    while (*tree && priority(*tree) > priority(node))
        tree = towards(*tree, key);
    /* What hung there is split into the keys below and above the new one. */
    struct tree_node **ends[2] = {&node->children[0], &node->children[1]};
    for (struct tree_node *rest = *tree; rest;) {
        const int side = precedes(key, rest->key);
        *ends[side] = rest;
        ends[side] = &rest->children[!side];
        rest = *ends[side];
    }
    *ends[0] = *ends[1] = NULL;
    *tree = node;
}

void tree_remove(struct tree_node **tree, const struct tree_node *node)
{
    while (*tree != node)
        tree = towards(*tree, node->key);
    struct tree_node *rest[2] = {node->children[0], node->children[1]};
    while (rest[0] && rest[1]) {
        const int side = priority(rest[1]) > priority(rest[0]);
        *tree = rest[side];
        tree = &rest[side]->children[!side];
        rest[side] = *tree;
    }
    *tree = rest[0] ? rest[0] : rest[1];
}

struct tree_node *tree_lower_bound(struct tree_node *tree, struct tree_key key)
{
    struct tree_node *found = NULL;
    for (; tree; tree = *towards(tree, key))
        if (!precedes(tree->key, key))
            found = tree;
    return found;
}
