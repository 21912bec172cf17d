// Queries. The engine's workers add straight to a query's counters, so beginning and ending one
// flushes nothing; one that ends in a pass becomes available when the pass does.
#include "driver/commands.h"
#include "driver/structures.h"
#include "driver/undefined.h"

typedef struct query {
    counter values[STATISTICS];
    bool is_available; // under the device's lock
} query;

struct VkQueryPool_T {
    object base;
    VkQueryType type;
    uint32_t reported; // a bit for each of a query's values that its results have
    query queries[];
};

VkResult vkCreateQueryPool(VkDevice device, const VkQueryPoolCreateInfo *info,
                           const VkAllocationCallbacks *allocator, VkQueryPool *owner) {
    if (!(*owner =
              object_create(device, allocator, sizeof **owner + info->queryCount * sizeof(query))))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    (*owner)->type = info->queryType;
    (*owner)->reported = info->queryType == VK_QUERY_TYPE_PIPELINE_STATISTICS
                             ? info->pipelineStatistics
                         : info->queryType == VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT ? 3
                                                                                          : 1;
    return VK_SUCCESS;
}

void vkDestroyQueryPool(VkDevice device, VkQueryPool owner,
                        const VkAllocationCallbacks *allocator) {
    object_destroy(device, allocator, owner);
}

void vkResetQueryPool(VkDevice device, VkQueryPool owner, uint32_t first, uint32_t count) {
    pthread_mutex_lock(&device->lock);
    for (query *each = owner->queries + first; each < owner->queries + first + count; each++) {
        each->is_available = false;
        for (int i = 0; i < STATISTICS; i++)
            atomic_store_explicit(&each->values[i], 0, memory_order_relaxed);
    }
    pthread_mutex_unlock(&device->lock);
}

// Results

typedef struct query_results {
    VkQueryPool owner;
    uint32_t first, count;
    char *to;
    VkDeviceSize stride;
    VkQueryResultFlags flags;
} query_results;

static bool are_available(const void *context) {
    const query_results *wanted = context;
    for (uint32_t i = 0; i < wanted->count; i++)
        if (!wanted->owner->queries[wanted->first + i].is_available)
            return false;
    return true;
}

static size_t result_bytes(const query_results *wanted) {
    return wanted->flags & VK_QUERY_RESULT_64_BIT ? sizeof(uint64_t) : sizeof(uint32_t);
}

// Hosts are little-endian, so a value that does not fit wraps.
static void write_result(const query_results *wanted, const query *source, char *to) {
    size_t size = result_bytes(wanted);
    for (uint64_t left = wanted->owner->reported; left; to += size) {
        uint64_t value = source->values[take_lowest(&left)];
        if (source->is_available || wanted->flags & VK_QUERY_RESULT_PARTIAL_BIT)
            memcpy(to, &value, size);
    }
    if (wanted->flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT)
        memcpy(to, &(uint64_t){source->is_available}, size);
}

// Returns whether all were available.
static bool write_results(VkDevice device, const query_results *wanted) {
    pthread_mutex_lock(&device->lock);
    for (uint32_t i = 0; i < wanted->count; i++)
        write_result(wanted, &wanted->owner->queries[wanted->first + i],
                     wanted->to + i * wanted->stride);
    bool is_complete = are_available(wanted);
    pthread_mutex_unlock(&device->lock);
    return is_complete;
}

VkResult vkGetQueryPoolResults(VkDevice device, VkQueryPool owner, uint32_t first, uint32_t count,
                               size_t size, void *data, VkDeviceSize stride,
                               VkQueryResultFlags flags) {
    query_results wanted = {owner, first, count, data, stride, flags};
    if (device_wait(device, are_available, &wanted,
                    flags & VK_QUERY_RESULT_WAIT_BIT ? UINT64_MAX : 0) == VK_ERROR_DEVICE_LOST)
        return VK_ERROR_DEVICE_LOST;
    return write_results(device, &wanted) ? VK_SUCCESS : VK_NOT_READY;
}

// Only earlier commands could end a query that is waited for, and those have run.
static void run_copy(executor *run, const void *payload) {
    const query_results *wanted = payload;
    write_results(run->device, wanted);
    size_t values = __builtin_popcountll(wanted->owner->reported) +
                    !!(wanted->flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
    for (uint32_t i = 0; i < wanted->count; i++)
        note_written(run->device, SHALE_WORK_QUERY, wanted->to + i * wanted->stride,
                     values * result_bytes(wanted));
}

void vkCmdCopyQueryPoolResults(VkCommandBuffer commands, VkQueryPool owner, uint32_t first,
                               uint32_t count, VkBuffer buffer, VkDeviceSize offset,
                               VkDeviceSize stride, VkQueryResultFlags flags) {
    RECORD(commands, run_copy, query_results, owner, first, count, buffer_at(buffer, offset),
           stride, flags);
}

static void run_reset(executor *run, const void *payload) {
    const ended_queries *range = payload;
    vkResetQueryPool(run->device, range->owner, range->first, range->count);
}

void vkCmdResetQueryPool(VkCommandBuffer commands, VkQueryPool owner, uint32_t first,
                         uint32_t count) {
    RECORD(commands, run_reset, ended_queries, owner, first, count);
}

// Counting

typedef struct query_edge {
    VkQueryPool owner;
    uint32_t index, stream;
    bool begins;
} query_edge;

void queries_publish(executor *run) {
    if (!run->ended.count)
        return;
    uint64_t now = nanoseconds_now();
    pthread_mutex_lock(&run->device->lock);
    FOR_EACH (ended, run->ended) {
        query *first = &ended->owner->queries[ended->first];
        if (ended->owner->type == VK_QUERY_TYPE_TIMESTAMP)
            first->values[0] = now;
        for (uint32_t i = 0; i < ended->count; i++)
            first[i].is_available = true;
    }
    run->ended.count = 0;
    device_announce(run->device);
}

// Under multiview there is a query for each view. The first has their sum, and the rest stay 0.
static void run_end_query(executor *run, const void *payload) {
    const query_edge *edge = payload;
    PUSH(&run->memory, run->ended, {edge->owner, edge->index, rendering_view_count(run)});
    if (!run->pass)
        queries_publish(run);
}

// Zink has several queries of statistics active at once, so each takes only those that it reports.
static void point_counters(query_counters *counters, const query_edge *edge) {
    counter *values = edge->begins ? edge->owner->queries[edge->index].values : NULL;
    switch (edge->owner->type) {
    case VK_QUERY_TYPE_OCCLUSION: counters->samples_passed = values; break;
    case VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT:
        counters->feedback[edge->stream] = values;
        break;
    case VK_QUERY_TYPE_PRIMITIVES_GENERATED_EXT: counters->generated[edge->stream] = values; break;
    case VK_QUERY_TYPE_MESH_PRIMITIVES_GENERATED_EXT: counters->mesh_primitives = values; break;
    default:
        for (int i = 0; i < STATISTICS; i++)
            if (edge->owner->reported >> i & 1)
                counters->statistics[i] = values ? &values[i] : NULL;
    }
}

// Queued draws keep the counters that they were given.
static void run_edge(executor *run, const void *payload) {
    static const query_counters none;
    const query_edge *edge = payload;
    query_counters *counters =
        arena_copy(&run->memory, run->counters ? run->counters : &none, sizeof none);
    point_counters(counters, edge);
    run->counters = memcmp(counters, &none, sizeof none) != 0 ? counters : NULL;
    if (!edge->begins)
        run_end_query(run, edge);
}

void vkCmdBeginQueryIndexedEXT(VkCommandBuffer commands, VkQueryPool owner, uint32_t index,
                               VkQueryControlFlags flags, uint32_t stream) {
    RECORD(commands, run_edge, query_edge, owner, index, stream, true);
}

void vkCmdEndQueryIndexedEXT(VkCommandBuffer commands, VkQueryPool owner, uint32_t index,
                             uint32_t stream) {
    RECORD(commands, run_edge, query_edge, owner, index, stream, false);
}

void vkCmdBeginQuery(VkCommandBuffer commands, VkQueryPool owner, uint32_t index,
                     VkQueryControlFlags flags) {
    vkCmdBeginQueryIndexedEXT(commands, owner, index, flags, 0);
}

void vkCmdEndQuery(VkCommandBuffer commands, VkQueryPool owner, uint32_t index) {
    vkCmdEndQueryIndexedEXT(commands, owner, index, 0);
}

void vkCmdWriteTimestamp2(VkCommandBuffer commands, VkPipelineStageFlags2 stage, VkQueryPool owner,
                          uint32_t index) {
    RECORD(commands, run_end_query, query_edge, owner, index);
}

void vkCmdWriteTimestamp(VkCommandBuffer commands, VkPipelineStageFlagBits stage, VkQueryPool owner,
                         uint32_t index) {
    vkCmdWriteTimestamp2(commands, stage, owner, index);
}

typedef struct structure_query {
    query_edge edge;
    VkAccelerationStructureKHR structure;
} structure_query;

static void run_measure(executor *run, const void *payload) {
    const structure_query *asked = payload;
    VkQueryPool owner = asked->edge.owner;
    owner->queries[asked->edge.index].values[0] = structure_measure(asked->structure, owner->type);
    run_end_query(run, &asked->edge);
}

void vkCmdWriteAccelerationStructuresPropertiesKHR(VkCommandBuffer commands, uint32_t count,
                                                   const VkAccelerationStructureKHR *structures,
                                                   VkQueryType type, VkQueryPool owner,
                                                   uint32_t first) {
    for (uint32_t i = 0; i < count; i++)
        RECORD(commands, run_measure, structure_query, {owner, first + i}, structures[i]);
}

// The device's clock is the host's monotonic one.
VkResult vkGetPhysicalDeviceCalibrateableTimeDomainsEXT(VkPhysicalDevice physical, uint32_t *count,
                                                        VkTimeDomainEXT *to) {
    static const VkTimeDomainEXT domains[] = {VK_TIME_DOMAIN_DEVICE_EXT,
                                              VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT};
    return enumerate(domains, COUNT_OF(domains), sizeof *domains, count, to);
}

VkResult vkGetCalibratedTimestampsEXT(VkDevice device, uint32_t count,
                                      const VkCalibratedTimestampInfoEXT *infos, uint64_t *times,
                                      uint64_t *deviation) {
    uint64_t now = nanoseconds_now();
    for (uint32_t i = 0; i < count; i++)
        times[i] = now;
    *deviation = 1;
    return VK_SUCCESS;
}
