/* Append (nodeAppend.c): the rows of each of its members in turn. */
#include "models/executor/node.h"

typedef struct Append {
    PlanState node;
    PlanState *member;
} Append;

static void start(PlanState *node)
{
    ((Append *)node)->member = node->child;
    node_rescan_children(node);
}

static bool next(PlanState *node)
{
    for (Append *append = (Append *)node; append->member; append->member = append->member->sibling)
        if (node_next(append->member))
            return true;
    return false;
}

const NodeType append_node = {sizeof(Append), NULL, start, next, NULL};
