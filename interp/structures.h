// Device addresses, as acceleration structures follow them.
#pragma once

#include "bvh/bvh.h"
#include "interp/arguments.h"

static inline const void *find_in_allocations(const void *allocations, uint64_t address,
                                              uint64_t *size) {
    const descriptor_array *all = allocations;
    uint32_t index = (uint32_t)(address >> 32), offset = (uint32_t)address;
    bool exists = index < all->count && offset < all->items[index].size;
    *size = exists ? all->items[index].size - offset : 0;
    return exists ? (const char *)all->items[index].bytes + offset : NULL;
}

// The array must outlast the result.
static inline bvh_space space_of_allocations(const descriptor_array *allocations) {
    return (bvh_space){find_in_allocations, allocations};
}
