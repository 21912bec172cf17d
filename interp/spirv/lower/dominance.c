// The dominator tree, grown as blocks are lowered. The IR may use a value only where its definition
// dominates, so that must be checked. Each node has a second link that skips ahead, as in a skew
// binary list, which makes the queries logarithmic.
#include "interp/spirv/lower/lowering.h"

const visit *lower_new_visit(arena *memory, const visit *dominator) {
    visit *node = NEW(memory, visit);
    *node = (visit){dominator, node, 0};
    if (dominator) {
        const visit *jump = dominator->jump;
        bool equal_steps = dominator->depth - jump->depth == jump->depth - jump->jump->depth;
        node->jump = equal_steps ? jump->jump : dominator;
        node->depth = dominator->depth + 1;
    }
    return node;
}

static const visit *ancestor_at(const visit *node, uint32_t depth) {
    while (node->depth > depth)
        node = node->jump->depth >= depth ? node->jump : node->dominator;
    return node;
}

bool lower_dominates(const visit *earlier, const visit *later) {
    return ancestor_at(later, earlier->depth) == earlier;
}

const visit *lower_common_dominator(const visit *a, const visit *b) {
    a = ancestor_at(a, b->depth);
    b = ancestor_at(b, a->depth);
    while (a != b) {
        bool can_jump = a->jump != b->jump;
        a = can_jump ? a->jump : a->dominator;
        b = can_jump ? b->jump : b->dominator;
    }
    return a;
}
