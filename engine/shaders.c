// Linked shaders, shared by content. The key is the whole description, with its modules' words, so
// two that are equal can never give different code.
#include "base/map.h"
#include "engine/history.h"

#include <stdlib.h>

enum { FIRST_BUCKETS = 64 };

typedef struct shared_shaders {
    engine_shaders shaders;
    struct shared_shaders *next;
    size_t references;
    uint32_t hash;
    size_t key_size;
    char key[];
} shared_shaders;

// With no `bytes`, it only measures.
typedef struct key_writer {
    char *bytes;
    size_t size;
} key_writer;

static void write_bytes(key_writer *key, const void *bytes, size_t size) {
    if (key->bytes)
        memcpy(key->bytes + key->size, bytes, size);
    key->size += size;
}

static void write_number(key_writer *key, uint64_t number) {
    write_bytes(key, &number, sizeof number);
}

static void write_stage(key_writer *key, const engine_stage *stage) {
    size_t word_count;
    const uint32_t *words = spirv_words(stage->module, &word_count);
    const char *label = spirv_label(stage->module);
    write_number(key, word_count);
    write_bytes(key, words, word_count * sizeof *words);
    write_bytes(key, label, strlen(label) + 1);
    write_number(key, (uint64_t)stage->entry << 32 | stage->wave_size);
    write_number(key, stage->excuses);
    write_number(key, stage->constant_count);
    for (uint32_t i = 0; i < stage->constant_count; i++) {
        write_number(key, stage->constants[i].id);
        write_number(key, stage->constants[i].bits);
    }
}

static size_t write_key(char *bytes, const engine_link_desc *desc) {
    key_writer key = {bytes};
    write_number(&key, (uint64_t)desc->partial.count << 32 | desc->instance_locations);
    for (uint32_t i = 0; i < desc->partial.count; i++)
        write_bytes(&key, &desc->partial.items[i], sizeof *desc->partial.items);
    for (int i = 0; i < SHALE_STAGE_END; i++) {
        if (desc->stages[i].module)
            write_stage(&key, &desc->stages[i]);
        else
            write_number(&key, 0);
    }
    return key.size;
}

// The table, whose lock is held

static shared_shaders **bucket_of(const shader_table *table, uint32_t hash) {
    return &table->buckets[hash & (table->capacity - 1)];
}

static shared_shaders *retain_equal(shader_table *table, const shared_shaders *wanted) {
    shared_shaders *found = table->count ? *bucket_of(table, wanted->hash) : NULL;
    while (found && (found->hash != wanted->hash || found->key_size != wanted->key_size ||
                     memcmp(found->key, wanted->key, wanted->key_size) != 0))
        found = found->next;
    if (found)
        found->references++;
    return found;
}

static void push(shader_table *table, shared_shaders *added) {
    shared_shaders **bucket = bucket_of(table, added->hash);
    added->next = *bucket;
    *bucket = added;
}

static bool insert(shader_table *table, shared_shaders *added) {
    if (table->count == table->capacity) {
        size_t capacity = MAX(2 * table->count, FIRST_BUCKETS);
        shared_shaders **old = table->buckets, **grown = calloc(capacity, sizeof *grown);
        if (!grown)
            return false;
        table->buckets = grown;
        table->capacity = capacity;
        for (size_t i = 0; i < table->count; i++) {
            for (shared_shaders *moved = old[i], *next; moved; moved = next) {
                next = moved->next;
                push(table, moved);
            }
        }
        free(old);
    }
    push(table, added);
    table->count++;
    return true;
}

// Linking

static program_desc describe_stage(const engine *gpu, const engine_link_desc *link, int which) {
    const engine_stage *stage = &link->stages[which];
    program_desc desc = gpu->desc.lowering;
    desc.partial = link->partial;
    desc.module = stage->module;
    desc.entry = stage->entry;
    desc.specializations = stage->constants;
    desc.specialization_count = stage->constant_count;
    desc.wave_size = stage->wave_size;
    desc.excuses = stage->excuses;
    return desc;
}

static shale_status lower(engine *gpu, const engine_link_desc *desc, engine_shaders *shaders,
                          shale_error *error) {
    shaders->serial = ++gpu->shaders.links;
    program_desc compute = describe_stage(gpu, desc, SHALE_STAGE_COMPUTE);
    if (compute.module)
        return program_create(&compute, &shaders->compute, error);
    link_desc graphics = {.instance_locations = desc->instance_locations,
                          .serial = shaders->serial};
    for (int i = 0; i < RASTER_STAGES; i++)
        graphics.stages[i] = describe_stage(gpu, desc, i);
    return raster_link(&graphics, &shaders->graphics, error);
}

static void destroy(shared_shaders *entry) {
    program_destroy(entry->shaders.compute);
    raster_unlink(entry->shaders.graphics);
    free(entry);
}

// Lowering holds no lock, so two threads may both do it. The second to end takes the first's.
static shale_status share(engine *gpu, const engine_link_desc *desc, bool may_lower,
                          const engine_shaders **linked, shale_error *error) {
    shader_table *table = &gpu->shaders;
    size_t key_size = write_key(NULL, desc);
    shared_shaders *own = malloc(sizeof *own + key_size);
    if (!own)
        return report_no_memory(error);
    write_key(own->key, desc);
    own->shaders = (engine_shaders){0};
    own->references = 1;
    own->key_size = key_size;
    own->hash = hash_bytes(own->key, key_size);

    pthread_mutex_lock(&table->lock);
    shared_shaders *found = retain_equal(table, own);
    pthread_mutex_unlock(&table->lock);
    bool lowers = !found && may_lower;
    shale_status status = lowers ? lower(gpu, desc, &own->shaders, error) : SHALE_OK;
    if (lowers && status == SHALE_OK) {
        engine_note_shaders(gpu, desc, &own->shaders);
        pthread_mutex_lock(&table->lock);
        if (!(found = retain_equal(table, own)) && insert(table, own))
            found = own;
        pthread_mutex_unlock(&table->lock);
        status = found ? SHALE_OK : report_no_memory(error);
    }
    if (found != own)
        destroy(own);
    *linked = found ? &found->shaders : NULL;
    return status;
}

shale_status engine_link(engine *gpu, const engine_link_desc *desc, const engine_shaders **linked,
                         shale_error *error) {
    return share(gpu, desc, true, linked, error);
}

shale_status engine_find(engine *gpu, const engine_link_desc *desc, const engine_shaders **linked,
                         shale_error *error) {
    return share(gpu, desc, false, linked, error);
}

void engine_retain(engine *gpu, const engine_shaders *shaders) {
    pthread_mutex_lock(&gpu->shaders.lock);
    ((shared_shaders *)shaders)->references++;
    pthread_mutex_unlock(&gpu->shaders.lock);
}

void engine_release(engine *gpu, const engine_shaders *shaders) {
    shared_shaders *entry = (shared_shaders *)shaders;
    shader_table *table = &gpu->shaders;
    if (!entry)
        return;
    pthread_mutex_lock(&table->lock);
    bool was_last = --entry->references == 0;
    if (was_last) {
        shared_shaders **link = bucket_of(table, entry->hash);
        while (*link != entry)
            link = &(*link)->next;
        *link = entry->next;
        table->count--;
    }
    pthread_mutex_unlock(&table->lock);
    if (was_last)
        destroy(entry);
}
