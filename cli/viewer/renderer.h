// The viewer's second thread, which owns the scene. The window states a wish, and gets back reports
// and frames; each of those has an arena of its own and changes hands whole.
#pragma once

#include "harness/scene/scene.h"

#include <time.h>

enum { MOST_TWEAKS = 64, LONGEST_NAME = 128 };

// What the user has done to the scene's camera.
typedef struct orbit {
    double turn, tilt; // radians
    double retreat;    // the logarithm of the distance's factor
    double slide[2];   // right and up, in distances
} orbit;

typedef struct tweak {
    char name[LONGEST_NAME];
    double values[4];
} tweak;

// Counts, so that a press is seen even if it ends between two frames.
typedef struct view_presses {
    uint8_t clicks, keys[KEY_COUNT];
} view_presses;

typedef struct view_wish {
    uint32_t loads;   // a new number reloads the scene
    uint32_t size[2]; // zeros keep the scene's
    uint32_t frame;
    bool moving; // speed matters more than detail
    bool float_output;
    float mouse[4];
    view_presses presses;
    bool held_keys[KEY_COUNT];
    orbit camera;
    char image[LONGEST_NAME];
    uint32_t skipped_passes; // at the end
    uint32_t tweak_count;
    tweak tweaks[MOST_TWEAKS];
} view_wish;

typedef struct load_report {
    arena memory;
    bool loaded;
    bool from_frame;   // the scene had loaded, and failed while it ran
    const char *error; // NULL if all is well
    struct timespec began;
    scene_facts facts; // without the document
} load_report;

typedef struct view_frame {
    arena memory;
    picture image;
    uint32_t frame;
    uint32_t divisor; // of the resolution
    double seconds;
} view_frame;

typedef struct renderer renderer;

// `wake` is called on the other thread when there is something to take.
renderer *renderer_start(arena *memory, shale_device *device, const scene_request *request,
                         void (*wake)(void *context), void *context);
void renderer_stop(renderer *self);

// Returns at once. A slow frame that this makes stale is given up.
void renderer_wish(renderer *self, const view_wish *wish);
bool renderer_is_busy(renderer *self);

// These give NULL if there is nothing new.
load_report *renderer_take_report(renderer *self);
view_frame *renderer_take_frame(renderer *self);

// For either; accepts NULL.
void handed_over_free(void *report_or_frame);

bool orbit_has_begun(const orbit *moves);
camera orbit_apply(const orbit *moves, camera view);
const tweak *wish_find_tweak(const view_wish *wish, const char *name);
