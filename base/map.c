#include "base/map.h"

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15u;
    return hash ^ (hash >> 29);
}

uint32_t hash_bytes(const void *bytes, size_t size) {
    const uint8_t *next = bytes;
    uint64_t hash = size, word;
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | next[size - 1];
    return (uint32_t)(mix(mix(hash, word), 0) >> 32);
}

// The entry that holds the key, or the empty one where it belongs.
static map_entry *probe(const map *table, const void *key, size_t key_size, uint32_t hash) {
    for (size_t i = hash;; i++) {
        map_entry *entry = &table->entries[i & (table->capacity - 1)];
        if (!entry->key || (entry->hash == hash && entry->key_size == key_size &&
                            (key_size == 0 || memcmp(entry->key, key, key_size) == 0)))
            return entry;
    }
}

static void grow(arena *memory, map *table) {
    map grown = {.count = table->count, .capacity = MAX(2 * table->capacity, 8)};
    grown.entries = NEW_ARRAY(memory, map_entry, grown.capacity);
    for (size_t i = 0; i < table->capacity; i++) {
        const map_entry *entry = &table->entries[i];
        if (entry->key)
            *probe(&grown, entry->key, entry->key_size, entry->hash) = *entry;
    }
    *table = grown;
}

map_entry *map_find(const map *table, const void *key, size_t key_size) {
    if (table->count == 0)
        return NULL;
    map_entry *entry = probe(table, key, key_size, hash_bytes(key, key_size));
    return entry->key ? entry : NULL;
}

map_entry *map_insert(arena *memory, map *table, const void *key, size_t key_size) {
    if (2 * table->count >= table->capacity)
        grow(memory, table);
    uint32_t hash = hash_bytes(key, key_size);
    map_entry *entry = probe(table, key, key_size, hash);
    if (!entry->key) {
        *entry = (map_entry){arena_text(memory, key, key_size), (uint32_t)key_size, hash};
        table->count++;
    }
    return entry;
}
