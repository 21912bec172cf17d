// Chooses a structure's tree, which an update then fills in.
//
// All threads share each cut of the top nodes. Below those, each takes whole subtrees. Only the
// primitives decide which nodes are at the top, so the bytes are the same for any number of
// threads.
#include "bvh/pieces.h"
#include "bvh/primitives.h"
#include "bvh/split.h"
#include "bvh/trace.h"
#include "bvh/update.h"

enum { MOST_TOP_NODES = 32, MOST_JOB_PIECES = 256 };

typedef struct builder {
    bvh_header *header;
    size_t next_node; // in bytes
    pool *threads;
} builder;

// A node has all its children, unless they are all leaves. Those of triangles and boxes then hold
// over BVH_WIDTH primitives between them, and those of instances at least two.
static uint64_t most_nodes(bvh_kind kind, uint64_t count) {
    return (kind == BVH_INSTANCES ? 4 * count : count) / (BVH_WIDTH - 1) + 1;
}

static uint64_t most_top_nodes(uint64_t count) {
    return MIN(count / LEAST_SHARED, MOST_TOP_NODES);
}

// Each subtree is built in room for the most nodes that it could need.
uint64_t bvh_most_bytes(bvh_kind kind, uint64_t count) {
    uint64_t nodes = most_nodes(kind, count) + BVH_WIDTH * most_top_nodes(count);
    return sizeof(bvh_header) + count * bvh_primitive_bytes(kind) + CACHE_LINE +
           nodes * sizeof(bvh_node);
}

uint64_t bvh_scratch_bytes(uint64_t count) {
    return 2 * MAX(count, 1) * sizeof(reference);
}

// Nodes and leaves

static uint32_t leaf_size(const bvh_header *header) {
    return header->kind == BVH_INSTANCES ? 1 : BVH_WIDTH;
}

// Cuts the largest of the parts that are too many for a leaf, until there are enough.
static uint32_t divide(const builder *state, range parts[BVH_WIDTH], uint32_t depth) {
    uint32_t count = 1, most = leaf_size(state->header);
    for (; count < BVH_WIDTH; count++) {
        range *largest = NULL;
        for (range *part = parts; part < parts + count; part++)
            if (part->count > most && (!largest || part->half_area > largest->half_area))
                largest = part;
        if (!largest)
            break;
        parts[count] = depth < BVH_CHOSEN_DEPTH ? range_cut(largest, most, state->threads)
                                                : range_halve(largest, state->threads);
    }
    return count;
}

static uint32_t add_leaf(bvh_header *header, const range *part) {
    size_t bytes = bvh_primitive_bytes(header->kind), offset = sizeof *header + part->first * bytes;
    if (header->kind == BVH_INSTANCES)
        return bvh_child(sizeof *header + part->items->primitive * bytes, 1);
    uint32_t *rows = (uint32_t *)((char *)header + offset);
    for (uint32_t i = 0; i < part->count; i++) {
        rows[LEAF_GEOMETRY * part->count + i] = part->items[i].geometry;
        rows[LEAF_PRIMITIVE * part->count + i] = part->items[i].primitive;
    }
    return bvh_child(offset, part->count);
}

static bvh_node *node_at(bvh_header *header, size_t offset) {
    return (bvh_node *)((char *)header + offset);
}

// A part that is yet to get a node.
typedef struct subtree {
    range whole;
    uint32_t depth;
    uint32_t *child; // that will name it
} subtree;

// Adds its node and leaves, and returns how many subtrees it has listed.
static uint32_t add_node(builder *state, const subtree *tree, subtree below[BVH_WIDTH]) {
    bvh_node *node = node_at(state->header, state->next_node);
    memset(node->children, 0, sizeof node->children);
    *tree->child = bvh_child(state->next_node, 1);
    state->next_node += sizeof *node;
    range parts[BVH_WIDTH];
    parts[0] = tree->whole;
    uint32_t count = tree->whole.count ? divide(state, parts, tree->depth) : 0, listed = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (parts[i].count > leaf_size(state->header))
            below[listed++] = (subtree){parts[i], tree->depth + 1, &node->children[i]};
        else
            node->children[i] = add_leaf(state->header, &parts[i]);
    }
    return listed;
}

static void add_subtree(builder *state, const subtree *tree) {
    subtree below[BVH_WIDTH];
    for (uint32_t i = 0, count = add_node(state, tree, below); i < count; i++)
        add_subtree(state, &below[i]);
}

// The tree

typedef struct forest {
    bvh_header *header;
    uint32_t count;
    subtree trees[MOST_TOP_NODES * BVH_WIDTH];
    size_t ends[MOST_TOP_NODES * BVH_WIDTH]; // of each one's nodes so far
} forest;

static void add_top_nodes(builder *state, forest *rest) {
    uint32_t total = state->header->count;
    for (uint64_t left = most_top_nodes(total); left > 0; left--) {
        subtree *largest = rest->trees;
        for (subtree *tree = rest->trees; tree < rest->trees + rest->count; tree++)
            largest = tree->whole.count > largest->whole.count ? tree : largest;
        if (largest->whole.count < MAX(total / MOST_TOP_NODES, LEAST_SHARED))
            return;
        subtree taken = *largest;
        *largest = rest->trees[--rest->count];
        rest->count += add_node(state, &taken, rest->trees + rest->count);
    }
}

static void grow_subtree(void *context, size_t index, unsigned worker) {
    (void)worker;
    forest *rest = context;
    builder state = {rest->header, rest->ends[index]};
    add_subtree(&state, &rest->trees[index]);
    rest->ends[index] = state.next_node;
}

// Moves a subtree's nodes back, to follow those before it.
static void close_gap(builder *state, uint32_t *root, size_t end) {
    bvh_header *header = state->header;
    uint32_t first = *root, distance = first - bvh_child(state->next_node, 1);
    *root -= distance;
    for (size_t from = bvh_child_offset(first); from < end; from += sizeof(bvh_node)) {
        for (int i = 0; i < BVH_WIDTH; i++) {
            uint32_t child = node_at(header, from)->children[i];
            node_at(header, state->next_node)->children[i] = child - (child > first ? distance : 0);
        }
        state->next_node += sizeof(bvh_node);
    }
}

static void add_tree(bvh_header *header, const range *all, pool *threads) {
    builder state = {header, header->size, threads};
    forest rest;
    rest.header = header;
    rest.count = 1;
    rest.trees[0] = (subtree){*all, 0, &header->root};
    add_top_nodes(&state, &rest);
    for (size_t i = 0, start = state.next_node; i < rest.count; i++) {
        rest.ends[i] = start;
        start += most_nodes(header->kind, rest.trees[i].whole.count) * sizeof(bvh_node);
    }
    if (threads)
        pool_run(threads, rest.count, grow_subtree, &rest);
    for (size_t i = 0; i < rest.count; i++) {
        if (!threads)
            grow_subtree(&rest, i, 0);
        close_gap(&state, rest.trees[i].child, rest.ends[i]);
    }
    header->size = (uint32_t)state.next_node;
}

// Jobs

static reference reference_to(bvh_box box, uint32_t geometry, uint32_t primitive) {
    return (reference){{box.low[0], box.low[1], box.low[2]},
                       geometry,
                       {box.high[0], box.high[1], box.high[2]},
                       primitive};
}

typedef struct listing {
    const bvh_job *job;
    pieces shared;
} listing;

static void list_references(void *context, size_t piece, unsigned worker) {
    (void)worker;
    const listing *list = context;
    const bvh_source *source = &list->job->source;
    reference *items = list->job->scratch;
    uint32_t first = piece_start(list->shared, piece), end = piece_start(list->shared, piece + 1);
    for (uint32_t i = first, geometry = 0, index = first; i < end; i++, index++) {
        if (source->kind == BVH_INSTANCES) {
            items[i] = reference_to(bvh_instances(list->job->to.bytes)[i].bounds, 0, i);
            continue;
        }
        while (index >= source->geometries[geometry].count)
            index -= source->geometries[geometry++].count;
        float coordinates[9];
        items[i] = reference_to(
            primitive_read(source->kind, &source->geometries[geometry], index, coordinates),
            geometry, index);
    }
}

static uint32_t primitive_count(const bvh_source *source) {
    uint32_t count = source->kind == BVH_INSTANCES ? source->count : 0;
    for (uint32_t i = 0; source->kind != BVH_INSTANCES && i < source->count; i++)
        count += source->geometries[i].count;
    return count;
}

static void start_structure(const bvh_job *job) {
    bvh_header *header = job->to.bytes;
    uint32_t count = primitive_count(&job->source);
    size_t leaves_end = sizeof *header + count * bvh_primitive_bytes(job->source.kind);
    *header = (bvh_header){job->to.address, BVH_MAGIC, (uint32_t)round_up(leaves_end, CACHE_LINE),
                           job->source.kind, count};
    memset((char *)header + leaves_end, 0, header->size - leaves_end);
}

static void choose_tree(const bvh_job *job, pool *threads) {
    bvh_header *header = job->to.bytes;
    listing list = {job, pieces_of(header->count, threads)};
    pieces_run(list.shared, list_references, &list);
    range all = {job->scratch, (reference *)job->scratch + header->count, 0, header->count};
    range_measure(&all, threads);
    add_tree(header, &all, threads);
}

static void run_job(const bvh_job *job, pool *threads) {
    if (job->updated)
        bvh_copy(job->to, job->updated);
    else
        start_structure(job);
    update_contents(job->to.bytes, &job->source, threads);
    if (!job->updated)
        choose_tree(job, threads);
    update_boxes(job->to.bytes, &job->source, threads);
}

static bool is_small(const bvh_job *job) {
    return primitive_count(&job->source) < LEAST_SHARED;
}

typedef struct job_list {
    const bvh_job *jobs;
    pieces shared;
} job_list;

static void run_small_jobs(void *context, size_t piece, unsigned worker) {
    (void)worker;
    const job_list *list = context;
    uint32_t end = piece_start(list->shared, piece + 1);
    for (uint32_t i = piece_start(list->shared, piece); i < end; i++)
        if (is_small(&list->jobs[i]))
            run_job(&list->jobs[i], NULL);
}

void bvh_run(const bvh_job *jobs, uint32_t count, pool *threads) {
    job_list list = {jobs, {threads, count, threads && count ? MIN(count, MOST_JOB_PIECES) : 1}};
    pieces_run(list.shared, run_small_jobs, &list);
    for (uint32_t i = 0; i < count; i++)
        if (!is_small(&jobs[i]))
            run_job(&jobs[i], threads);
}
