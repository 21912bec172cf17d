// The window of shale view. Everything here runs on the event thread and never waits for a frame.
//
//   ../view.c    the loop: events in, wishes out, the clock
//   input.c      keys and the mouse
//   actions.c    screenshots, saved tests and traces
//   paint.c      the picture and what lies over it
//   sliders.c    the panel beside it
//   canvas.c     boxes and text
#pragma once

#include "cli/command.h"
#include "cli/viewer/renderer.h"
#include "cli/viewer/sdl.h"
#include "cli/viewer/watch.h"

typedef struct canvas {
    sdl_calls sdl;
    SDL_Window *window;
    SDL_Renderer *painter;
    SDL_Texture *glyphs;
    struct glyph_table *glyph_table;
    int width, height;
} canvas;

typedef enum drag_kind { DRAG_NONE, DRAG_SCENE, DRAG_PAN, DRAG_SLIDER, DRAG_TIMELINE } drag_kind;

typedef struct slider {
    const scene_knob *knob;
    uint32_t component;
    SDL_Rect track;
    double least, most;
} slider;

typedef struct viewer {
    invocation *call;
    arena scratch; // emptied at each turn of the loop
    canvas screen;
    renderer *worker;
    watch files;
    view_wish wish;
    uint32_t wished_frame, wished_loads; // at the last turn

    load_report *good;   // the last scene that loaded; may be NULL
    load_report *failed; // what has gone wrong since; may be NULL
    view_frame *frame;   // may be NULL
    SDL_Texture *texture;

    bool paused, closing, needs_paint;
    double frame_zero_at; // on clock_seconds()
    double moved_at;

    double zoom, centre[2]; // the centre is a fraction of the picture
    bool hides_overlay, shows_keys, marks_nans;
    SDL_Point pointer, pressed_at;
    bool has_pointer, has_dragged;
    drag_kind dragging;
    size_t dragged_slider, first_slider; // the latter is the first in view
    int panel_width;                     // that the window has been widened by
    uint32_t timeline_frames, files_saved;
    ARRAY(pid_t) children; // commands that run in the background
    char notice[256];
    double notice_until;
} viewer;

enum { LINE_HEIGHT = 18, GLYPH_WIDTH = 8, PADDING = 8 };
enum { STATUS_HEIGHT = LINE_HEIGHT + PADDING, TIMELINE_HEIGHT = 10 };
static const uint32_t TEXT = 0xE4E7ECFF, DIM_TEXT = 0x9AA3B2FF;

// canvas.c. Colours are 0xRRGGBBAA.
void canvas_start(arena *memory, canvas *self);
void canvas_open(arena *memory, canvas *self, const uint32_t size[2]);
void canvas_close(canvas *self);
void canvas_box(const canvas *self, SDL_Rect box, uint32_t color);
void canvas_text(const canvas *self, int x, int y, const char *text, size_t length, uint32_t color);

// paint.c
void paint_upload(viewer *self);
void paint_window(viewer *self);
// Returns whether the point is inside the picture.
bool picture_position(const viewer *self, SDL_Point in_window, double position[2]);
SDL_Rect timeline_track(const viewer *self);
void paint_track(const canvas *screen, SDL_Rect track, double share);

// sliders.c
int sliders_width(const viewer *self); // that the panel needs; 0 if the scene has no knobs
int picture_width(const viewer *self); // what the panel leaves of the window
// Of those in view.
bool slider_number(const viewer *self, size_t index, slider *found);
const double *knob_values(const viewer *self, const scene_knob *knob);
void sliders_scroll(viewer *self, int rows);
void sliders_paint(viewer *self);

// input.c
void input_handle(viewer *self, const SDL_Event *event);
bool input_binding(size_t index, const char **label, const char **meaning); // the label may be NULL
void clock_set(viewer *self, int64_t frame);
void viewer_notify(viewer *self, const char *text);

// actions.c
void collect_children(viewer *self);
void save_screenshot(viewer *self);
void save_test(viewer *self);
void trace_pointed_pixel(viewer *self);
