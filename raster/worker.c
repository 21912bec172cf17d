#include "raster/worker.h"

#include "raster/pass.h"
#include "raster/stage_machine.h"

#include <stdlib.h>

// So that counts and offsets fit in a lane.
static const size_t LARGEST_SCRATCH = INT32_MAX;

static uint8_t next_rubbish(worker *self) {
    return self->rubbish = (uint8_t)(self->rubbish * 13 + 0xA7);
}

void *scratch_grow(worker *self, scratch *memory, size_t bytes) {
    size_t capacity = round_up(MAX(bytes + 1, memory->capacity * 3 / 2), CACHE_LINE);
    char *grown = bytes < LARGEST_SCRATCH ? aligned_alloc(CACHE_LINE, capacity) : NULL;
    if (!grown)
        fail(&self->on_failure, SHALE_NO_MEMORY, "out of memory for a draw's %zu bytes", bytes);
    if (memory->bytes)
        memcpy(grown, memory->bytes, memory->capacity);
    bool poisons = self->raster->poisons && memory != &self->tile_counts;
    memset(grown + memory->capacity, poisons ? next_rubbish(self) : 0, capacity - memory->capacity);
    free(memory->bytes);
    *memory = (scratch){grown, capacity};
    return grown;
}

// All the scratch memory whose contents do not outlast a job or a tile.
static void visit_transient(worker *self, void (*visit)(worker *self, scratch *memory)) {
    primitive_list *lists[] = {&self->shaded,  &self->domain,  &self->evaluated,
                               &self->emitted, &self->clipped, &self->side_stream};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        visit(self, &lists[i]->vertices);
        visit(self, &lists[i]->primitives);
        visit(self, &lists[i]->authors);
    }
    stage_records *records[] = {&self->control, &self->evaluation, &self->geometry};
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        visit(self, &records[i]->input);
        visit(self, &records[i]->output);
        visit(self, &records[i]->patch);
    }
    scratch *others[] = {&self->recent_indices, &self->lane_indices,    &self->kept,
                         &self->renumbering,    &self->touched_tiles,   &self->tile,
                         &self->tile_texels,    &self->spread_outputs,  &self->chunk,
                         &self->packing,        &self->emitted_records, &self->tile_entries};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        visit(self, others[i]);
}

static void poison_scratch(worker *self, scratch *memory) {
    if (memory->bytes)
        memset(memory->bytes, next_rubbish(self), memory->capacity);
}

void worker_poison(worker *self) {
    visit_transient(self, poison_scratch);
}

static void free_scratch(worker *self, scratch *memory) {
    (void)self;
    free(memory->bytes);
}

void worker_attempt(worker *self, void (*work)(void *context), void *context) {
    if (atomic_load_explicit(&self->raster->failed, memory_order_relaxed))
        return;
    self->status = attempt(&self->on_failure, &self->error, work, context);
    if (self->status != SHALE_OK)
        atomic_store(&self->raster->failed, true);
}

void worker_free(worker *self) {
    for (int which = 0; which < LINKED_STAGES; which++)
        for (int i = 0; i < CACHED_MACHINES; i++)
            stage_machine_destroy(self->machines[which][i]);
    thread_memory_free(&self->for_machines);
    visit_transient(self, free_scratch);
    free(self->assembly.indices.vertices.bytes);
    free(self->assembly.indices.primitives.bytes);
    free(self->tile_counts.bytes);
}
