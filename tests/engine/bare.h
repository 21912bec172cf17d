// An engine with nothing above it, and a small image of floats to draw to.
#pragma once

#include "engine/engine.h"
#include "support/support.h"

enum { SIDE = 8 };

typedef struct bare {
    rig *tools; // compiles shaders, and owns the memory
    debug_session *debug;
    engine *gpu;
    const engine_shaders *linked[8];
    uint32_t linked_count;
    image_view color;
    shale_viewport viewports[SHALE_MAX_VIEWPORTS];
    shale_scissor scissors[SHALE_MAX_VIEWPORTS];
    isa set; // of the engine that bare_use_threads makes
} bare;

bare *bare_open(uint32_t side);
void bare_use_threads(bare *test, unsigned threads); // before linking
void bare_use_checks(bare *test);                    // likewise
void bare_close(bare *test);

#define REQUIRE(test, call) cr_assert_eq(call, SHALE_OK, "%s", (test)->tools->error.message)

// An r32f image, with its memory bound.
image bare_image(bare *test, uint32_t side, uint32_t layers);

// All of a new image as large as `color`.
image_view *bare_view(bare *test, shale_format format, uint32_t layers, uint32_t samples);

// Each is GLSL, without its version line. An absent stage is NULL.
const engine_shaders *bare_link_mesh(bare *test, const char *task, const char *mesh,
                                     const char *fragment);
const engine_shaders *bare_link_stages(bare *test, const char *const texts[SHALE_STAGE_COUNT]);
const engine_shaders *bare_link(bare *test, const char *vertex, const char *fragment);

// Draws to all of `color`, which it clears to 0.
raster_pass_desc bare_pass(const bare *test);

// Its vertices are the float4 in `positions`, and its one descriptor is at set 0, binding 0.
engine_draw_desc bare_draw(bare *test, const engine_shaders *shaders, const draw_state *state,
                           raster_buffer positions, descriptor bound);

// Draws filled triangles, from float4 at location 0.
draw_state plain_state(void);

float texel_of(const image_view *view, uint32_t x, uint32_t y);

// Ends the work, and gives a digit for each of the first 8 x 8 pixels, with spaces between rows.
const char *bare_picture(bare *test);

#define AT(x, y) \
    { (x) / 4.0f - 1, (y) / 4.0f - 1, 0, 1 }
#define BYTES(array) ((raster_buffer){array, sizeof(array)})
#define UNIFORM(value) ((descriptor){&(float){value}, sizeof(float)})

static inline descriptor bare_descriptor(const image_view *view) {
    return (descriptor){view->memory, (uint32_t)view->bytes, view};
}

static const char PASSING[] = "layout(location = 0) in vec4 p; void main() { gl_Position = p; }";
static const char SHADE[] = "layout(binding = 0) uniform U { float shade; };"
                            "layout(location = 0) out float red; void main() { red = shade; }";
static const float WHOLE[][4] = {AT(0, 0), AT(16, 0), AT(0, 16)};

static inline void draw(bare *test, engine_draw_desc desc) {
    REQUIRE(test, engine_draw(test->gpu, &desc, &test->tools->error));
}

static inline void begin(bare *test) {
    raster_pass_desc pass = bare_pass(test);
    engine_begin_pass(test->gpu, &pass);
}
