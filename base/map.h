// A hash map in an arena, from byte strings to a pointer or a number. A zeroed one is empty.
#pragma once

#include "base/arena.h"

typedef struct map_entry {
    const void *key; // the map's own copy, followed by a zero byte
    uint32_t key_size, hash;
    union {
        void *pointer;
        uint64_t number;
    };
} map_entry;

typedef struct map {
    map_entry *entries;
    size_t count, capacity;
} map;

// Returns NULL if the key is absent.
map_entry *map_find(const map *table, const void *key, size_t key_size);

// Adds the key, with a zero value, if it is absent. Entries move when another is added.
map_entry *map_insert(arena *memory, map *table, const void *key, size_t key_size);

uint32_t hash_bytes(const void *bytes, size_t size);
