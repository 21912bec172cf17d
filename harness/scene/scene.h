// Scenes: a YAML file, a lone shader or a model, loaded onto a device and run a frame at a time.
// docs/scenes.md is the reference for the format; loaded.h says how the work is divided.
#pragma once

#include "harness/picture/picture.h"
#include "harness/scene/camera.h"

#include <shale/shale.h>

enum { SCENE_WIDTH = 1280, SCENE_HEIGHT = 720 }; // unless it has a size

typedef struct scene scene;

typedef struct scene_request {
    const char *inputs[2]; // a scene, a shader or a model; or a model and its pixel shader
    uint32_t size[2];      // zeros keep the scene's own
    const char *variant;
    const tree *document; // of the scene, if it has been parsed and scene_check_keys has passed it
    const char *camera;   // YAML, in place of the scene's
    word_list uniforms;   // NAME=VALUE, over all that the scene gives
    word_list defines;    // NAME or NAME=VALUE
    word_list include;    // folders
    word_list flags;      // for the HLSL compiler, a word each
    word_list images;     // NAME=FILE
    bool float_output;    // `output` is rgba32f, so that it keeps NaNs
    bool names_each_pass; // for findings and traces: passes share no pipelines, and so no labels
    bool forgiving;       // for work in progress: a name that binds nothing is only a warning
} scene_request;

bool path_is_scene(const char *path);

// Whether the input is a shader or a model, which stands for a scene of one pass.
static inline bool scene_is_implied(const scene_request *request) {
    return !path_is_scene(request->inputs[0]);
}

// The FILE of FILE or FILE:ENTRY. Sets `*entry`, unless that is NULL, only if there is one.
const char *shader_file(arena *memory, const char *spec, const char **entry);

// Fails if the top of a document has a key that no scene has.
void scene_check_keys(arena *memory, const tree *document);

// The scene lives in `memory`, and its calls fail through it. Destroy it even if loading failed.
scene *scene_create(arena *memory, shale_device *device);
void scene_load(scene *self, const scene_request *request);
void scene_destroy(scene *self);

// Creates and loads a scene, calls `use`, and destroys the scene however that ends.
void with_scene(arena *memory, shale_device *device, const scene_request *request,
                void (*use)(scene *loaded, void *context), void *context);

// The text of a first scene, to be saved at `path`, for some shaders and perhaps a model. Of the
// request, it takes the defines and include folders.
const char *scene_starter_text(arena *memory, shale_device *device, const scene_request *request,
                               word_list inputs, const char *path);

// The text of a scene that does without flags what the request does, and expects `expect`. If the
// request is for a scene, `path` must lie beside that.
const char *scene_text_of_request(arena *memory, const scene_request *request, const char *path,
                                  const char *expect);

// A uniform of up to four numbers, which may be changed between frames.
typedef struct scene_knob {
    const char *name;
    uint32_t count;
    bool is_whole;
    bool is_missing; // nothing supplies it, which only a forgiving request allows
    double values[4];
} scene_knob;

typedef struct scene_facts {
    const tree *document;
    uint32_t size[2];
    double fps;
    camera view;          // at time 0
    bool camera_may_move; // it is an animated model's
    bool uses_camera, uses_keyboard;
    bool uses_mouse, uses_own_mouse, uses_site_mouse; // either; `mouse`; `iMouse`
    bool output_widened; // `float_output` has changed the format of `output`
    bool animated;       // one frame can differ from the next
    bool has_history;    // a frame can read what an earlier one left
    word_list passes;    // their labels
    word_list images;    // the names of those with one sample, "output" first
    word_list files;     // all that it was read from; as far as loading went, if that failed
    ARRAY(scene_knob) knobs;
    bool needs_glslang;
    bool may_race;        // a shader writes a buffer or an image
    text_buffer warnings; // whole lines
} scene_facts;

const scene_facts *scene_describe(const scene *self);

// Such as "glslang 12.0.0".
const char *scene_glslang_version(arena *memory);

// Shadertoy's: for each of JavaScript's key codes, 255 or 0.
enum { KEY_COUNT = 256 };
typedef struct scene_keyboard {
    uint8_t held[KEY_COUNT], just_pressed[KEY_COUNT], toggled[KEY_COUNT];
} scene_keyboard;

typedef struct scene_moment {
    uint32_t frame;
    double time;
    float mouse[4];
    camera view;
    uint32_t first_pass, pass_count; // the count includes the passes before the first
    bool just_clicked;
    const scene_keyboard *keyboard; // beside the keys that the scene holds; may be NULL
} scene_moment;

// Shadertoy's iMouse, in a picture of that height.
void scene_site_mouse(const float mouse[4], bool just_clicked, uint32_t height, double site[4]);

// Frame n as the scene file defines it.
scene_moment scene_moment_of(const scene *self, uint32_t frame);

// The frame nearest to a time in seconds, with exactly that time.
scene_moment scene_moment_at(const scene *self, double time);

// Runs the passes once, on whatever the resources hold.
void scene_run(scene *self, const scene_moment *moment);

// The first frame that must still be run for `frame` to look as defined, which may be that one.
uint32_t scene_next_needed(const scene *self, uint32_t frame);

// Runs those frames, and then this moment. Frames must be asked for in rising order.
void scene_advance(scene *self, const scene_moment *moment);

// Images whose size follows the scene's start again as zeros.
void scene_resize(scene *self, const uint32_t size[2]);

// May be called on another thread: the frame that is running fails soon, with SHALE_CANCELLED.
void scene_cancel(scene *self);

void scene_turn_knob(scene *self, size_t index, const double values[4]);

// One layer (or slice) of one level. 8-bit formats give SAMPLE_U8, integer ones SAMPLE_U32 or
// SAMPLE_I32, and all others SAMPLE_F32, or SAMPLE_U16 where a PNG file can keep their bits. The
// samples of `output` are the image itself, not a copy.
typedef struct scene_image_part {
    place named_at;
    const char *name;
    uint32_t level, layer;
    const char *file; // that it is meant for; may be NULL
} scene_image_part;

picture scene_read_image(scene *self, arena *memory, scene_image_part part);

bool scene_has_buffer(const scene *self, const char *name);
file_contents scene_read_buffer(scene *self, arena *memory, place named_at, const char *name);
