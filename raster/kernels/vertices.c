// Vertices, a batch at a time: fetches their attributes, shades them, and projects them.
#include "image/codec.h"
#include "raster/kernels/rows.h"
#include "raster/stages.h"

#include <float.h>

// A run of vertices, whose lists are padded to a whole batch.
typedef struct vertex_batch {
    const uint32_t *indices, *instances;
    uint64_t active;
} vertex_batch;

// The greatest element that has `bytes` bytes in the buffer, or -1.
static int64_t last_element(const vertex_attribute *attribute, size_t size, uint32_t bytes) {
    int64_t room = (int64_t)MIN(size, INT32_MAX) - attribute->offset - bytes;
    return room < 0 ? -1 : attribute->stride ? room / attribute->stride : UINT32_MAX;
}

// Reads whole rows, so each element must have that many bytes in the buffer.
static void fetch_plain(const uint8_t *base, const lanes *offsets,
                        lanes *const targets[ROW_WORDS]) {
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vu32 words[ROW_WORDS];
        words_gather(base, &offsets->u32[v * VECTOR_LANES], ROW_BYTES, words);
        UNROLLED
        for (int c = 0; c < ROW_WORDS; c++)
            if (targets[c])
                VU32(targets[c])[v] = words[c];
    }
}

// Returns the lanes whose element is at most `last`. The others get an offset that is safe.
ALWAYS_INLINE uint64_t find_elements(const vertex_attribute *attribute, const uint32_t *elements,
                                     int64_t last, lanes *offsets) {
    uint64_t inside = 0;
    ACROSS_BATCH (v) {
        vu32 element = vu32_load(elements + v * VECTOR_LANES);
        vi32 fits = element <= (uint32_t)last;
        VU32(offsets)[v] = (element & (vu32)fits) * attribute->stride + attribute->offset;
        inside |= in_batch(mask_bits(fits), v);
    }
    return last < 0 ? 0 : inside;
}

static void fetch(const attribute_fetch *plan, raster_buffer buffer, const uint32_t *elements,
                  uint64_t active, lanes *targets[ROW_WORDS]) {
    const texel_codec *codec = &KERNEL_NAME(texel_codec);
    const vertex_attribute *attribute = plan->attribute;
    lanes offsets, words[TEXEL_WORDS];
    for (uint32_t c = plan->plain_words; c > 0 && c < ROW_WORDS; c++) {
        if (targets[c])
            batch_fill(targets[c], plan->format->channels[0].bits == 32
                                       ? format_default(plan->format, (int)c)
                                       : 0);
        targets[c] = NULL;
    }
    if (plan->plain_words) {
        int64_t last = last_element(attribute, buffer.size, ROW_BYTES);
        if (!(active & ~find_elements(attribute, elements, last, &offsets))) {
            fetch_plain(buffer.bytes, &offsets, targets);
            return;
        }
    }
    int64_t last = last_element(attribute, buffer.size, plan->format->bytes);
    active &= find_elements(attribute, elements, last, &offsets);
    codec->gather(buffer.bytes, &offsets, active, plan->format->bytes, words);
    if (!plan->plain_words)
        codec->decode(plan->format, words, targets);
    for (uint32_t c = 0; c < plan->plain_words; c++)
        if (targets[c])
            *targets[c] = words[c];
}

// The elements that a batch's instances read. Returns `instances` or `divided`.
static const uint32_t *instance_elements(const draw *submitted, const vertex_attribute *attribute,
                                         const uint32_t *instances, lanes *divided) {
    uint32_t first = submitted->desc.first_instance, divisor = attribute->divisor;
    if (divisor == 1)
        return instances;
    batch_fill(divided, first);
    for (int v = 0; divisor && v < BATCH_VECTORS; v++)
        VU32(divided)[v] += (vu32_load(instances + v * VECTOR_LANES) - first) / divisor;
    return divided->u32;
}

// Leaves out the locations that are in `scalars`.
static void fetch_attributes(const stage_machine *shader, const draw *submitted, uint32_t scalars,
                             vertex_batch vertices) {
    const raster_pipeline *pipeline = submitted->pipeline;
    for (uint32_t i = 0; i < pipeline->fetch_count; i++) {
        const attribute_fetch *plan = &pipeline->fetches[i];
        if (scalars >> plan->location & 1)
            continue;
        lanes divided, *targets[ROW_WORDS];
        for (int c = 0; c < ROW_WORDS; c++)
            targets[c] =
                stage_machine_register(shader, shader->linked->attributes[plan->location].words[c]);
        fetch(plan, submitted->desc.vertex_buffers[plan->attribute->buffer],
              plan->attribute->per_instance
                  ? instance_elements(submitted, plan->attribute, vertices.instances, &divided)
                  : vertices.indices,
              vertices.active, targets);
    }
}

static void set_instance(const stage_machine *shader, const draw *submitted,
                         const lanes *instance) {
    const raster_pipeline *pipeline = submitted->pipeline;
    if (shader->ports[IN_INSTANCE_INDEX])
        memcpy(shader->ports[IN_INSTANCE_INDEX], instance, sizeof(uint32_t));
    for (uint32_t i = 0; i < pipeline->fetch_count; i++) {
        const attribute_fetch *plan = &pipeline->fetches[i];
        if (!(pipeline->shaders->scalar_locations >> plan->location & 1))
            continue;
        lanes divided, words[ROW_WORDS];
        fetch(plan, submitted->desc.vertex_buffers[plan->attribute->buffer],
              instance_elements(submitted, plan->attribute, instance->u32, &divided), 1,
              (lanes *[]){words, words + 1, words + 2, words + 3});
        const int32_t *registers = shader->linked->attributes[plan->location].words;
        for (int c = 0; c < ROW_WORDS; c++)
            if (registers[c] != NO_REGISTER)
                memcpy(shader->registers + registers[c], &words[c], sizeof(uint32_t));
    }
}

// Another state block may have fed them.
static void zero_unfed_attributes(const stage_machine *shader, uint64_t locations) {
    while (locations) {
        const int32_t *registers = shader->linked->attributes[take_lowest(&locations)].words;
        for (int c = 0; c < ROW_WORDS; c++)
            if (registers[c] != NO_REGISTER)
                batch_fill(stage_machine_register(shader, registers[c]), 0);
    }
}

static void set_draw_inputs(const stage_machine *shader, const raster_draw_desc *desc) {
    const struct {
        fixed_port port;
        uint32_t value;
    } inputs[] = {
        {IN_BASE_VERTEX, desc->indexed ? (uint32_t)desc->base_vertex : desc->first},
        {IN_BASE_INSTANCE, desc->first_instance},
        {IN_DRAW_INDEX, desc->draw_index},
    };
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (shader->ports[inputs[i].port])
            batch_fill(shader->ports[inputs[i].port], inputs[i].value);
}

void raster_write_records(const char *origin, const word_map *layout, uint32_t first_word,
                          uint32_t count, char *records) {
    word_map outputs = *layout;
    size_t stride = 4 * (size_t)outputs.count;
    for (uint32_t word = first_word; word < outputs.count; word += ROW_WORDS) {
        // A constant is read from one vector again and again.
        vu32 constants[ROW_WORDS];
        const vu32 *sources[ROW_WORDS];
        size_t steps[ROW_WORDS];
        UNROLLED
        for (int c = 0; c < ROW_WORDS; c++) {
            word_source source = outputs.words[word + c];
            constants[c] = (vu32){0} + source.constant;
            steps[c] = source.offset != NO_REGISTER;
            sources[c] = steps[c] ? (const vu32 *)(origin + source.offset) : &constants[c];
        }
        for (size_t v = 0; v * VECTOR_LANES < count; v++)
            store_row(records + v * VECTOR_LANES * stride + 4 * word, stride,
                      (vu32[]){sources[0][v * steps[0]], sources[1][v * steps[1]],
                               sources[2][v * steps[2]], sources[3][v * steps[3]]});
    }
}

void raster_shade_vertices(worker *self, const uint32_t *indices, const uint32_t *instances,
                           uint32_t instance, uint32_t count, char *records) {
    const raster_pipeline *pipeline = self->draw->pipeline;
    const raster_draw_desc *desc = &self->draw->desc;
    bool is_scalar = !instances && pipeline->may_use_one_instance;
    unsigned which = is_scalar ? STAGE_ONE_INSTANCE : SHALE_STAGE_VERTEX;
    stage_machine *shader = stage_machine_for_draw(self, self->draw, which);
    const word_map *outputs = pipeline_outputs(pipeline, which);
    zero_unfed_attributes(shader, pipeline->unfed_locations);
    lanes same_instance;
    batch_fill(&same_instance, instance);
    if (is_scalar)
        set_instance(shader, self->draw, &same_instance);
    set_draw_inputs(shader, desc);

    uint32_t skipped = stages_skipped_words(pipeline, SHALE_STAGE_VERTEX);
    uint32_t width = stage_batch_lanes(shader->linked);
    for (uint32_t first = 0; first < count; first += width) {
        uint32_t taken = MIN(width, count - first);
        vertex_batch vertices = {indices + first, instances ? instances + first : same_instance.u32,
                                 first_lanes(taken)};
        set_active(shader, vertices.active);
        if (shader->ports[IN_VERTEX_INDEX])
            memcpy(shader->ports[IN_VERTEX_INDEX], vertices.indices, sizeof(lanes));
        if (shader->ports[IN_INSTANCE_INDEX] && !is_scalar)
            memcpy(shader->ports[IN_INSTANCE_INDEX], vertices.instances, sizeof(lanes));
        fetch_attributes(shader, self->draw, is_scalar ? pipeline->shaders->scalar_locations : 0,
                         vertices);
        stage_machine_run(self, shader);
        raster_write_records(shader->registers, outputs, skipped, taken,
                             records + (size_t)first * 4 * outputs->count);
    }
}

// The clamp only catches what rounding has left a little outside the guard band.
ALWAYS_INLINE vu32 snapped(const viewport *view, int axis, vf32 coordinate, vf32 w) {
    vf32 place = coordinate / w * view->scale[axis] + view->offset[axis];
    place = clamped(place, view->offset[axis] - (GUARD_BAND + 1),
                    view->offset[axis] + (GUARD_BAND + 1));
    return (vu32)vi32_rounded(place * (float)SUBPIXELS);
}

// `near` is the z of the near plane, over w.
ALWAYS_INLINE vi32 is_inside(const viewport *view, bool clips_depth, float near,
                             const vf32 position[ROW_WORDS]) {
    vf32 z = position[2], w = position[3];
    vi32 inside = (w > 0) & (w <= FLT_MAX);
    inside &= clips_depth ? (z >= near * w) & (z <= w) : vf32_abs(z) <= FLT_MAX;
    UNROLLED
    for (int axis = 0; axis < 2; axis++)
        inside &=
            vf32_abs(position[axis]) <= vf32_at_most(w * view->guard[axis], vf32_splat(FLT_MAX));
    return inside;
}

// `offsets` are those of the vertices' positions.
static vi32 has_nan_distance(const vertex_layout *layout, const char *vertices, vu32 offsets) {
    vi32 has_nan = {0};
    offsets += layout->clip_distances - layout->position;
    for (uint32_t first = 0; first < layout->clip_count; first += ROW_WORDS) {
        vu32 distances[ROW_WORDS];
        words_gather((const uint8_t *)vertices + 4 * first, (const uint32_t *)&offsets, ROW_BYTES,
                     distances);
        for (int i = 0; i < ROW_WORDS; i++)
            has_nan |= vf32_is_nan((vf32)distances[i]);
    }
    return has_nan;
}

bool raster_project(const raster_pipeline *pipeline, const viewport *view, char *vertices,
                    uint32_t count, bool clipped) {
    viewport local = *view;
    // A point is dropped as soon as its centre leaves the clip volume.
    if (pipeline->assembled == SHAPE_POINT)
        local.guard[0] = local.guard[1] = 1;
    uint32_t stride = pipeline->layout.bytes, outside = 0;
    bool clips_depth = !pipeline->state->skips_depth_clip;
    float near = pipeline->state->depth_from_minus_one ? -1 : 0;
    vu32 offsets = (vu32)vi32_lane_index() * stride + pipeline->layout.position;
    for (uint32_t first = 0; first < count;
         first += VECTOR_LANES, vertices += VECTOR_LANES * stride) {
        vf32 position[ROW_WORDS];
        words_gather((const uint8_t *)vertices, (const uint32_t *)&offsets, ROW_BYTES,
                     (vu32 *)position);
        vf32 w = position[3];
        vf32 z = vf32_mul(position[2] / w, vf32_splat(local.scale[2])) + local.offset[2];
        vu32 screen[] = {snapped(&local, 0, position[0], w), snapped(&local, 1, position[1], w),
                         (vu32)z, (vu32)(1 / w)};
        if (!clipped) {
            vi32 inside = is_inside(&local, clips_depth, near, position);
            if (UNLIKELY(pipeline->layout.clip_count))
                inside &= ~has_nan_distance(&pipeline->layout, vertices, offsets);
            screen[0] = (vu32)vi32_select(inside, (vi32)screen[0], vi32_splat(NEEDS_CLIPPING));
            outside |= mask_bits(~inside) & first_lanes(MIN(count - first, VECTOR_LANES));
        }
        store_row(vertices, stride, screen);
    }
    return outside != 0;
}
