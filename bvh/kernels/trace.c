// Walks the trees, a ray at a time, with a node's children or a leaf's primitives across a vector.
// Rays that scatter cost no more than rays that stay together.
#include "bvh/trace.h"
#include "bvh/kernels/intersect.h"

typedef struct hit_key {
    float t;
    uint32_t instance, geometry, primitive;
} hit_key;

typedef struct search {
    bvh_space space;
    uint32_t flags, mask;
    float t_min, t_max;
    hit_key after;
    bool takes_any; // opaque triangle, since nothing could tell which

    trace_outcome outcome;
    hit_key best; // its t is t_max until something is found
    crossing crossed;
    bool is_front, is_opaque;

    // A search for several puts each best here. `best` is then the last, once the room is full.
    lookahead *list;
    uint32_t room;
} search;

// A walk of one tree.
typedef struct walk {
    line ray;
    shear view;
    const bvh_header *tree;
    float entry, exit; // the part of the ray that is inside the instance
    uint32_t instance, instance_flags;
} walk;

ALWAYS_INLINE bool comes_before(hit_key a, hit_key b) {
    if (a.t != b.t)
        return a.t < b.t;
    if (a.instance != b.instance)
        return a.instance < b.instance;
    return a.geometry != b.geometry ? a.geometry < b.geometry : a.primitive < b.primitive;
}

ALWAYS_INLINE hit_key key_in(const uint32_t words[HIT_KEY_WORDS]) {
    return (hit_key){float_from_bits(words[HIT_T]), words[HIT_INSTANCE], words[HIT_GEOMETRY],
                     words[HIT_PRIMITIVE]};
}

ALWAYS_INLINE uint32_t weight_bits(const crossing *found, int vertex) {
    double weight = found->weights[vertex] / found->area;
    return weight < FLT_MIN ? 0 : float_bits((float)weight);
}

ALWAYS_INLINE void describe_best(const search *state, intersection *made) {
    *made = (intersection){state->outcome};
    memcpy(made->hit, &state->best, sizeof state->best);
    made->hit[HIT_IS_OPAQUE] = state->is_opaque ? UINT32_MAX : 0;
    if (state->outcome == TRACE_BOX)
        return;
    made->hit[HIT_U] = weight_bits(&state->crossed, 1);
    made->hit[HIT_V] = weight_bits(&state->crossed, 2);
    made->hit[HIT_IS_FRONT] = state->is_front ? UINT32_MAX : 0;
}

// A query ends at an opaque triangle, so the list does too.
static void list_best(search *state) {
    intersection *found = state->list->found;
    uint32_t count = MIN(state->list->count + 1, state->room), place = count - 1;
    for (; place > 0 && comes_before(state->best, key_in(found[place - 1].hit)); place--)
        found[place] = found[place - 1];
    describe_best(state, &found[place]);
    if (state->outcome == TRACE_OPAQUE_TRIANGLE)
        count = state->room = place + 1;
    state->list->count = count;
    state->best =
        count == state->room ? key_in(found[count - 1].hit) : (hit_key){state->t_max, UINT32_MAX};
}

ALWAYS_INLINE spans whole_span(const walk *here) {
    return (spans){vf32_splat(here->entry), vf32_splat(here->exit)};
}

ALWAYS_INLINE uint32_t first_lanes(uint32_t count) {
    return (1u << MIN(count, VECTOR_LANES)) - 1;
}

ALWAYS_INLINE bool is_opaque(const search *state, const walk *here, uint32_t geometry) {
    if (state->flags & (RAY_OPAQUE | RAY_NOT_OPAQUE))
        return state->flags & RAY_OPAQUE;
    if (here->instance_flags & (BVH_INSTANCE_OPAQUE | BVH_INSTANCE_NOT_OPAQUE))
        return here->instance_flags & BVH_INSTANCE_OPAQUE;
    return geometry & LEAF_IS_OPAQUE;
}

// Returns whether the primitive in that column of a leaf has become the best.
ALWAYS_INLINE bool offer(search *state, const walk *here, const uint32_t *column, size_t stride,
                         float t) {
    uint32_t geometry = column[LEAF_GEOMETRY * stride];
    hit_key key = {t, here->instance, geometry & ~LEAF_IS_OPAQUE, column[LEAF_PRIMITIVE * stride]};
    bool opaque = is_opaque(state, here, geometry);
    if (state->flags & (opaque ? RAY_CULLS_OPAQUE : RAY_CULLS_NON_OPAQUE) ||
        !comes_before(key, state->best) || !comes_before(state->after, key))
        return false;
    state->best = key;
    state->is_opaque = opaque;
    return true;
}

ALWAYS_INLINE void visit_boxes(search *state, const walk *here, const uint32_t *rows,
                               uint32_t stride, uint32_t count) {
    spans inside = clip_to_boxes(whole_span(here), &here->ray,
                                 (const float *)rows + LEAF_COORDINATES * stride, stride);
    for (uint64_t left = mask_bits(inside.entry <= inside.exit) & first_lanes(count); left;) {
        uint32_t lane = take_lowest(&left);
        if (!offer(state, here, rows + lane, stride, inside.entry[lane]))
            continue;
        state->outcome = TRACE_BOX;
        if (UNLIKELY(state->list))
            list_best(state);
    }
}

ALWAYS_INLINE void visit_triangles(search *state, const walk *here, const uint32_t *rows,
                                   uint32_t stride, uint32_t count) {
    const float *coordinates = (const float *)rows + LEAF_COORDINATES * stride;
    seen_triangles seen = see_triangles(&here->ray, &here->view, coordinates, stride);
    uint64_t left = may_cover(&seen) & first_lanes(count);
    if (!left)
        return;
    spans inside = clip_to_triangles(whole_span(here), &here->ray, coordinates, stride);
    for (left &= mask_bits((inside.entry <= inside.exit) & (inside.entry <= state->best.t));
         left;) {
        uint32_t lane = take_lowest(&left);
        crossing found;
        if (!cross_triangle(&seen, lane, &found))
            continue;
        double facing = found.area * here->view.speed, distance = found.depth / facing;
        float t = distance < FLT_MIN ? 0 : (float)distance;
        t = MIN(MAX(t, inside.entry[lane]), inside.exit[lane]);
        bool is_front = (facing < 0) != !!(here->instance_flags & BVH_INSTANCE_FLIPS_FACING);
        bool is_culled = !(here->instance_flags & BVH_INSTANCE_TWO_SIDED) &&
                         state->flags & (is_front ? RAY_CULLS_FRONT : RAY_CULLS_BACK);
        if (t > state->t_min && t < state->t_max && !is_culled &&
            offer(state, here, rows + lane, stride, t)) {
            state->outcome = state->is_opaque ? TRACE_OPAQUE_TRIANGLE : TRACE_NON_OPAQUE_TRIANGLE;
            state->crossed = found;
            state->is_front = is_front;
            if (UNLIKELY(state->list))
                list_best(state);
        }
    }
}

typedef struct pending {
    uint32_t child;
    float entry;
} pending;

// Returns the nearest child that the ray meets, or 0. It pushes the others, the nearest last.
ALWAYS_INLINE uint32_t open_node(const bvh_node *node, const line *ray, spans within,
                                 pending **stack_top) {
    float entries[MAX(BVH_WIDTH, VECTOR_LANES)];
    uint64_t met = 0;
    UNROLLED
    for (int first = 0; first < BVH_WIDTH; first += VECTOR_LANES) {
        spans inside = clip_to_boxes(within, ray, (const float *)node + first, BVH_WIDTH);
        memcpy(entries + first, &inside.entry, sizeof inside.entry);
        met |= (mask_bits(inside.entry <= inside.exit) & first_lanes(BVH_WIDTH)) << first;
    }
    if (!met)
        return 0;
    uint32_t lane = take_lowest(&met);
    pending nearest = {node->children[lane], entries[lane]}, *bottom = *stack_top;
    while (met) {
        lane = take_lowest(&met);
        pending other = {node->children[lane], entries[lane]}, *place = (*stack_top)++;
        if (other.entry < nearest.entry) {
            *place = nearest;
            nearest = other;
            continue;
        }
        for (; place > bottom && place[-1].entry < other.entry; place--)
            *place = place[-1];
        *place = other;
    }
    return nearest.child;
}

static void visit_instance(search *state, const walk *world, const bvh_placed_instance *instance);

ALWAYS_INLINE void visit_leaf(search *state, const walk *here, bvh_kind kind, uint32_t leaf) {
    const void *bytes = (const char *)here->tree + bvh_child_offset(leaf);
    uint32_t count = bvh_child_count(leaf);
    if (kind == BVH_INSTANCES) {
        visit_instance(state, here, bytes);
        return;
    }
    for (uint32_t first = 0; first < count; first += VECTOR_LANES) {
        if (kind == BVH_BOXES)
            visit_boxes(state, here, (const uint32_t *)bytes + first, count, count - first);
        else
            visit_triangles(state, here, (const uint32_t *)bytes + first, count, count - first);
    }
}

// An intersection's t is within the span of its own box, and so of every box above it. Those that
// only tie with the best are still visited, since they may come before it.
ALWAYS_INLINE void walk_tree(search *state, const walk *here, bvh_kind kind) {
    pending stack[BVH_MOST_DEPTH * BVH_WIDTH], *top = stack;
    const uint32_t root = here->tree->root;
    spans within = {vf32_splat(MAX(state->after.t, here->entry)),
                    vf32_splat(MIN(state->best.t, here->exit))};
    for (uint32_t child = root;; child = top->child) {
        while (child >= root)
            child =
                open_node((const bvh_node *)((const char *)here->tree + bvh_child_offset(child)),
                          &here->ray, within, &top);
        if (child) {
            visit_leaf(state, here, kind, child);
            if (state->takes_any && state->outcome)
                return;
            within.exit = vf32_at_most(vf32_splat(state->best.t), within.exit);
        }
        do {
            if (top == stack)
                return;
        } while ((--top)->entry > state->best.t);
    }
}

ALWAYS_INLINE vf32 rotate(const float columns[4][3], vf32 x, vf32 y, vf32 z) {
    return vf32_mul(load_row(columns[0]), x) + vf32_mul(load_row(columns[1]), y) +
           vf32_mul(load_row(columns[2]), z);
}

static void visit_instance(search *state, const walk *world, const bvh_placed_instance *instance) {
    const line *ray = &world->ray;
    walk here;
    here.tree =
        instance->mask & state->mask ? bvh_find(state->space, instance->address, false) : NULL;
    if (!here.tree ||
        state->flags & (here.tree->kind == BVH_BOXES ? RAY_SKIPS_BOXES : RAY_SKIPS_TRIANGLES))
        return;
    const float(*columns)[3] = instance->to_object;
    vf32 origin =
        rotate(columns, ray->origin[0], ray->origin[1], ray->origin[2]) + load_row(columns[3]);
    vf32 direction = rotate(columns, vf32_splat(ray->direction[0]), vf32_splat(ray->direction[1]),
                            vf32_splat(ray->direction[2]));
    if (!line_init(&here.ray, origin, direction))
        return;
    spans inside = clip_to_boxes(whole_span(world), ray, (const float *)&instance->bounds, 1);
    here.entry = inside.entry[0];
    here.exit = inside.exit[0];
    here.instance = (uint32_t)(instance - bvh_instances(world->tree));
    here.instance_flags = instance->flags;
    if (here.tree->kind == BVH_BOXES) {
        walk_tree(state, &here, BVH_BOXES);
    } else {
        here.view = shear_of(&here.ray);
        walk_tree(state, &here, BVH_TRIANGLES);
    }
}

static bool may_have_candidates(uint32_t contents, uint32_t flags) {
    if (contents & BVH_HAS_BOXES && !(flags & RAY_SKIPS_BOXES))
        return true;
    return !(flags & (RAY_OPAQUE | RAY_CULLS_NON_OPAQUE)) &&
           (contents & BVH_HAS_NON_OPAQUE || flags & RAY_NOT_OPAQUE);
}

ALWAYS_INLINE vf32 point_in(const lanes *const words[3], uint32_t lane) {
    return (vf32){words[0]->f32[lane], words[1]->f32[lane], words[2]->f32[lane]};
}

static void trace_ray(search *state, const lanes *const rays[RAY_WORDS], uint32_t lane,
                      bool wants_hit) {
    const lanes *const *after = rays + RAY_AFTER;
    walk world;
    world.tree = bvh_find(
        state->space,
        rays[RAY_STRUCTURE]->u32[lane] | (uint64_t)rays[RAY_STRUCTURE + 1]->u32[lane] << 32, true);
    float t_min = rays[RAY_T_MIN]->f32[lane], t_max = rays[RAY_T_MAX]->f32[lane];
    state->outcome = TRACE_MISS;
    if (!world.tree || !(t_min <= t_max) ||
        !line_init(&world.ray, point_in(rays + RAY_ORIGIN, lane),
                   point_in(rays + RAY_DIRECTION, lane)))
        return;
    state->flags = rays[RAY_FLAGS]->u32[lane];
    state->mask = rays[RAY_MASK]->u32[lane];
    state->t_min = world.entry = t_min > 0 ? t_min : 0;
    state->t_max = world.exit = MIN(t_max, FLT_MAX);
    state->after = (hit_key){after[HIT_T]->f32[lane], after[HIT_INSTANCE]->u32[lane],
                             after[HIT_GEOMETRY]->u32[lane], after[HIT_PRIMITIVE]->u32[lane]};
    state->takes_any = !wants_hit && !may_have_candidates(world.tree->contents, state->flags);
    state->best = (hit_key){state->t_max, UINT32_MAX};
    walk_tree(state, &world, BVH_INSTANCES);
}

// Each walk of one ray looks further than the last, so the few that end early waste little.
static void look_ahead(search *state, const lanes *const rays[RAY_WORDS], uint32_t lane,
                       lookahead *ahead) {
    state->list = ahead;
    state->room = ahead->room = ahead->room ? MIN(4 * ahead->room, MOST_AHEAD) : 2;
    ahead->next = ahead->count = 0;
    trace_ray(state, rays, lane, true);
    ahead->has_all = ahead->count < state->room;
    state->list = NULL;
}

static const intersection MISS = {TRACE_MISS};

static const intersection *trace_onward(search *state, const lanes *const rays[RAY_WORDS],
                                        uint32_t lane, lookahead *ahead) {
    uint32_t changes = 0;
    UNROLLED
    for (int i = 0; i < RAY_WORDS; i++) {
        changes |= ahead->ray[i] ^ rays[i]->u32[lane];
        ahead->ray[i] = rays[i]->u32[lane];
    }
    ahead->room = changes ? 0 : ahead->room;
    if (!ahead->room || (ahead->next == ahead->count && !ahead->has_all))
        look_ahead(state, rays, lane, ahead);
    if (ahead->next == ahead->count)
        return &MISS;
    memcpy(ahead->ray + RAY_AFTER, ahead->found[ahead->next].hit, sizeof(hit_key));
    return &ahead->found[ahead->next++];
}

// A ray's first candidate empties its lane's list, which may be from before a build.
ALWAYS_INLINE const intersection *trace_next(search *state, const lanes *const rays[RAY_WORDS],
                                             uint32_t lane, bool wants_hit, lookahead *ahead,
                                             intersection *spare) {
    if (ahead && rays[RAY_AFTER + HIT_T]->f32[lane] >= 0)
        return trace_onward(state, rays, lane, &ahead[lane]);
    trace_ray(state, rays, lane, wants_hit);
    if (!state->outcome)
        return &MISS;
    if (ahead && state->outcome != TRACE_OPAQUE_TRIANGLE)
        ahead[lane].room = 0;
    describe_best(state, spare);
    return spare;
}

void KERNEL_NAME(bvh_trace)(bvh_space space, uint64_t active, const lanes *const rays[RAY_WORDS],
                            lanes *const results[TRACE_WORDS], lookahead *ahead) {
    lanes unwanted, *to[TRACE_WORDS];
    bool wants_hit = false;
    for (int i = 0; i < TRACE_WORDS; i++) {
        to[i] = results[i] ? results[i] : &unwanted;
        wants_hit |= i >= TRACE_HIT && results[i];
    }
    search state = {space};
    while (active) {
        uint32_t lane = take_lowest(&active);
        intersection spare;
        const intersection *found = trace_next(&state, rays, lane, wants_hit, ahead, &spare);
        const intersection *passed = found->outcome == TRACE_OPAQUE_TRIANGLE ? &MISS : found;
        to[TRACE_OUTCOME]->u32[lane] = found->outcome;
        UNROLLED
        for (int i = 0; i < HIT_KEY_WORDS; i++)
            to[TRACE_AFTER + i]->u32[lane] = passed->hit[i];
        UNROLLED
        for (int i = 0; i < HIT_WORDS; i++)
            to[TRACE_HIT + i]->u32[lane] = found->hit[i];
    }
}
