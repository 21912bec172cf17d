// A scene's acceleration structures. Each follows what it is made of: it is built again before a
// pass reads it, if its model has moved or a pass has written to one of its buffers.
#pragma once

#include "harness/scene/loaded.h"

typedef struct scene_structure {
    scene_resource head;
    const tree *node;
    scene_model *model;
    ARRAY(scene_buffer *) buffers; // that a build reads
    ARRAY(struct scene_structure *) parts;
    shale_structure *live;
    shale_structure *top; // what shaders get: `live`, or else one instance of it
    bool is_stale;
} scene_structure;

// In the order of loading: after the buffers are read, the models built, and the buffers created.
void structures_read(scene *self);
void structures_fill_model_buffers(scene *self);
void structures_create(scene *self);
void structures_destroy(scene *self);

shale_structure *structure_for_shaders(scene *self, scene_structure *structure);

// While a frame is recorded. Refreshing must be outside a render pass.
void structures_begin_frame(scene *self);
bool structures_are_stale_for(const scene *self, const scene_pass *pass);
void structures_refresh(scene *self);
void structures_note_writes(scene *self, const scene_pass *pass);
