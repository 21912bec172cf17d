// Keys and the mouse. One table binds the keys and lists them on screen.
#include "cli/viewer/viewer.h"
#include "harness/clock.h"

#include <stdio.h>

static const double NOTICE_SECONDS = 4, RADIANS_A_PIXEL = 0.008, RETREAT_A_NOTCH = 0.12,
                    GREATEST_ZOOM = 128;
enum { CLICK_SLOP = 3 };

void viewer_notify(viewer *self, const char *text) {
    snprintf(self->notice, sizeof self->notice, "%s", text);
    self->notice_until = clock_seconds() + NOTICE_SECONDS;
    printf("%s\n", text);
    fflush(stdout);
}

void clock_set(viewer *self, int64_t frame) {
    self->wish.frame = (uint32_t)MIN(MAX(frame, 0), INT32_MAX);
    if (self->good)
        self->frame_zero_at = clock_seconds() - self->wish.frame / self->good->facts.fps;
}

static bool is_held(const viewer *self, SDL_Keymod keys) {
    return self->screen.sdl.SDL_GetModState() & keys;
}

// Keys

static void toggle_pause(viewer *self) {
    self->paused = !self->paused;
    clock_set(self, self->wish.frame);
}

static void step(viewer *self, int direction) {
    int64_t frames =
        is_held(self, KMOD_SHIFT) ? llround(fmin(self->good->facts.fps, INT32_MAX)) : 1;
    self->paused = true;
    clock_set(self, self->wish.frame + direction * frames);
}

static void step_back(viewer *self) {
    step(self, -1);
}

static void step_on(viewer *self) {
    step(self, 1);
}

static void rewind_clock(viewer *self) {
    clock_set(self, 0);
}

static void next_image(viewer *self) {
    word_list images = self->good->facts.images;
    size_t index = MAX(names_find(NAMES_IN(images), self->wish.image), 0);
    index = (index + (is_held(self, KMOD_SHIFT) ? images.count - 1 : 1)) % images.count;
    snprintf(self->wish.image, sizeof self->wish.image, "%s", index ? images.items[index] : "");
}

static void earlier_pass(viewer *self) {
    self->wish.skipped_passes =
        MIN(self->wish.skipped_passes + 1, self->good->facts.passes.count - 1);
}

static void later_pass(viewer *self) {
    self->wish.skipped_passes -= self->wish.skipped_passes > 0;
}

static void toggle_nans(viewer *self) {
    self->wish.float_output = self->marks_nans = !self->marks_nans;
    viewer_notify(self,
                  self->marks_nans ? "NaN is magenta, and infinity cyan" : "NaN is not marked");
}

// Keeps the point under the pointer where it is.
static void zoom_by(viewer *self, double factor) {
    double before[2] = {0}, after[2] = {0};
    picture_position(self, self->pointer, before);
    self->zoom = fmin(fmax(self->zoom * factor, 1), GREATEST_ZOOM);
    picture_position(self, self->pointer, after);
    if (self->zoom == 1 || !self->frame) {
        self->centre[0] = self->centre[1] = 0.5;
    } else if (self->has_pointer) {
        self->centre[0] += (before[0] - after[0]) / self->frame->image.width;
        self->centre[1] += (before[1] - after[1]) / self->frame->image.height;
    }
}

static void zoom_in(viewer *self) {
    zoom_by(self, 2);
}

static void zoom_out(viewer *self) {
    zoom_by(self, 0.5);
}

static void reset_view(viewer *self) {
    zoom_by(self, 0);
    self->wish.camera = (orbit){0};
    self->wish.tweak_count = 0;
}

static void toggle_overlay(viewer *self) {
    self->hides_overlay = !self->hides_overlay;
}

static void toggle_keys(viewer *self) {
    self->shows_keys = !self->shows_keys;
}

static void quit(viewer *self) {
    self->closing = true;
}

static const struct {
    const char *label, *meaning; // NULL for a key that the row above describes
    SDL_Keycode key;
    void (*act)(viewer *self);
    bool needs_scene;
} bindings[] = {
    {"Space", "pause or play", SDLK_SPACE, toggle_pause},
    {"Left, Right", "step a frame; with Shift, a second", SDLK_LEFT, step_back, true},
    {NULL, NULL, SDLK_RIGHT, step_on, true},
    {"Home", "back to time 0", SDLK_HOME, rewind_clock},
    {"I", "next image; with Shift, the one before", SDLK_i, next_image, true},
    {"Up, Down", "stop after an earlier or a later pass", SDLK_UP, earlier_pass, true},
    {NULL, NULL, SDLK_DOWN, later_pass},
    {"N", "mark NaN and infinity", SDLK_n, toggle_nans},
    {"+, -", "zoom; so does Ctrl with the wheel", SDLK_EQUALS, zoom_in},
    {NULL, NULL, SDLK_PLUS, zoom_in},
    {NULL, NULL, SDLK_MINUS, zoom_out},
    {"R", "reset the zoom, camera and sliders", SDLK_r, reset_view},
    {"S", "save a screenshot", SDLK_s, save_screenshot, true},
    {"G", "save the view as a golden test", SDLK_g, save_test, true},
    {"Tab", "hide the sliders and status bar", SDLK_TAB, toggle_overlay},
    {"H", "show or hide this list", SDLK_h, toggle_keys},
    {"Esc, Q", "quit", SDLK_ESCAPE, quit},
    {NULL, NULL, SDLK_q, quit},
    {"Drag, wheel", "orbit the camera, or move `mouse`"},
    {"Middle drag", "move the zoomed picture, or the camera"},
    {"Click", "trace the pixel; right click always does"},
};

bool input_binding(size_t index, const char **label, const char **meaning) {
    if (index >= COUNT_OF(bindings))
        return false;
    *label = bindings[index].label;
    *meaning = bindings[index].meaning;
    return true;
}

static void press_key(viewer *self, SDL_Keycode key) {
    for (size_t i = 0; i < COUNT_OF(bindings); i++)
        if (bindings[i].act && bindings[i].key == key && (self->good || !bindings[i].needs_scene))
            bindings[i].act(self);
}

// JavaScript's code for the key, as Shadertoy uses it; 0 if it has none.
static uint8_t key_code(SDL_Keycode key) {
    enum { F1 = 112 };
    static const struct {
        SDL_Keycode key;
        uint8_t code;
    } named[] = {
        {SDLK_BACKSPACE, 8},     {SDLK_TAB, 9},         {SDLK_RETURN, 13},
        {SDLK_LSHIFT, 16},       {SDLK_RSHIFT, 16},     {SDLK_LCTRL, 17},
        {SDLK_RCTRL, 17},        {SDLK_LALT, 18},       {SDLK_RALT, 18},
        {SDLK_SPACE, 32},        {SDLK_PAGEUP, 33},     {SDLK_PAGEDOWN, 34},
        {SDLK_END, 35},          {SDLK_HOME, 36},       {SDLK_LEFT, 37},
        {SDLK_UP, 38},           {SDLK_RIGHT, 39},      {SDLK_DOWN, 40},
        {SDLK_INSERT, 45},       {SDLK_DELETE, 46},     {SDLK_SEMICOLON, 186},
        {SDLK_EQUALS, 187},      {SDLK_COMMA, 188},     {SDLK_MINUS, 189},
        {SDLK_PERIOD, 190},      {SDLK_SLASH, 191},     {SDLK_BACKQUOTE, 192},
        {SDLK_LEFTBRACKET, 219}, {SDLK_BACKSLASH, 220}, {SDLK_RIGHTBRACKET, 221},
        {SDLK_QUOTE, 222},
    };
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (named[i].key == key)
            return named[i].code;
    return (uint8_t)(key >= SDLK_a && key <= SDLK_z      ? 'A' + key - SDLK_a
                     : key >= SDLK_0 && key <= SDLK_9    ? key
                     : key >= SDLK_F1 && key <= SDLK_F12 ? F1 + key - SDLK_F1
                                                         : 0);
}

// A scene that reads the keyboard gets the keys, and the viewer's own then need Ctrl.
static void change_key(viewer *self, const SDL_KeyboardEvent *event) {
    uint8_t code = key_code(event->keysym.sym);
    bool is_down = event->type == SDL_KEYDOWN;
    bool is_scenes = code && self->good && self->good->facts.uses_keyboard &&
                     (!(event->keysym.mod & KMOD_CTRL) || code == key_code(SDLK_LCTRL));
    self->wish.held_keys[code] = is_scenes && is_down;
    self->wish.presses.keys[code] += is_scenes && is_down && !event->repeat;
    if (is_down && !is_scenes)
        press_key(self, event->keysym.sym);
}

// The mouse

static bool contains(SDL_Rect box, SDL_Point point) {
    return point.x >= box.x && point.x < box.x + box.w && point.y >= box.y &&
           point.y < box.y + box.h;
}

static void drag_slider(viewer *self) {
    view_wish *wish = &self->wish;
    slider dragged;
    if (!slider_number(self, self->dragged_slider, &dragged))
        return;
    const scene_knob *knob = dragged.knob;
    tweak *tweaked = (tweak *)wish_find_tweak(wish, knob->name);
    if (!tweaked && wish->tweak_count < MOST_TWEAKS && strlen(knob->name) < LONGEST_NAME) {
        tweaked = &wish->tweaks[wish->tweak_count++];
        snprintf(tweaked->name, sizeof tweaked->name, "%s", knob->name);
        memcpy(tweaked->values, knob->values, sizeof tweaked->values);
    }
    double share = (double)(self->pointer.x - dragged.track.x) / dragged.track.w;
    double value = dragged.least + share * (dragged.most - dragged.least);
    if (knob->is_whole)
        value = fmax(rint(value), dragged.least) + 0.0;
    if (tweaked)
        tweaked->values[dragged.component] = (float)value;
}

// xy follows the drag, and zw is where it began, negative once it has ended.
static void drag_scene(viewer *self, double dx, double dy, bool begins) {
    double at[2];
    float *mouse = self->wish.mouse;
    if (self->good->facts.uses_mouse && picture_position(self, self->pointer, at)) {
        mouse[0] = (float)floor(at[0] / self->frame->image.width * picture_width(self)) + 0.5f;
        mouse[1] = (float)floor(at[1] / self->frame->image.height * self->screen.height) + 0.5f;
        if (begins)
            memcpy(mouse + 2, mouse, 2 * sizeof *mouse);
        self->wish.presses.clicks += begins;
    }
    if (self->good->facts.uses_camera) {
        self->wish.camera.turn -= dx * RADIANS_A_PIXEL;
        self->wish.camera.tilt =
            fmin(fmax(self->wish.camera.tilt + dy * RADIANS_A_PIXEL, -M_PI), M_PI);
    }
}

static void pan(viewer *self, SDL_Point from) {
    double before[2] = {0}, after[2] = {0};
    picture_position(self, from, before);
    picture_position(self, self->pointer, after);
    if (self->zoom > 1 && self->frame) {
        double size[2] = {self->frame->image.width, self->frame->image.height};
        for (int axis = 0; axis < 2; axis++)
            self->centre[axis] =
                fmin(fmax(self->centre[axis] + (before[axis] - after[axis]) / size[axis], 0), 1);
    } else if (self->good->facts.uses_camera) {
        double per_pixel = 2 * tan(self->good->facts.view.fov * M_PI / 360) / self->screen.height;
        self->wish.camera.slide[0] -= (self->pointer.x - from.x) * per_pixel;
        self->wish.camera.slide[1] += (self->pointer.y - from.y) * per_pixel;
    }
}

static void drag(viewer *self, SDL_Point from, bool begins) {
    SDL_Rect timeline = timeline_track(self);
    switch (self->dragging) {
    case DRAG_NONE: return;
    case DRAG_SLIDER: drag_slider(self); break;
    case DRAG_PAN: pan(self, from); break;
    case DRAG_SCENE:
        drag_scene(self, self->pointer.x - from.x, self->pointer.y - from.y, begins);
        break;
    case DRAG_TIMELINE:
        self->paused = true;
        clock_set(self, (int64_t)self->timeline_frames * (self->pointer.x - timeline.x) /
                            MAX(timeline.w, 1));
        break;
    }
    self->has_dragged |=
        abs(self->pointer.x - self->pressed_at.x) + abs(self->pointer.y - self->pressed_at.y) >
        CLICK_SLOP;
    if (self->has_dragged)
        self->moved_at = clock_seconds();
}

static void press_button(viewer *self, uint8_t button) {
    if (button == SDL_BUTTON_RIGHT) {
        trace_pointed_pixel(self);
        return;
    }
    const scene_facts *facts = &self->good->facts;
    self->pressed_at = self->pointer;
    self->has_dragged = false;
    bool pans = button == SDL_BUTTON_MIDDLE || is_held(self, KMOD_SHIFT) ||
                !(facts->uses_mouse || facts->uses_camera);
    self->dragging = contains(timeline_track(self), self->pointer) ? DRAG_TIMELINE
                     : pans                                        ? DRAG_PAN
                                                                   : DRAG_SCENE;
    slider next;
    for (size_t i = 0; slider_number(self, i, &next); i++) {
        if (contains(next.track, self->pointer)) {
            self->dragging = DRAG_SLIDER;
            self->dragged_slider = i;
        }
    }
    drag(self, self->pointer, true);
}

static void release_button(viewer *self, uint8_t button) {
    bool on_picture = self->dragging == DRAG_SCENE || self->dragging == DRAG_PAN;
    if (on_picture && button == SDL_BUTTON_LEFT && !self->has_dragged &&
        !self->good->facts.uses_mouse)
        trace_pointed_pixel(self);
    for (int i = 2; i < 4; i++)
        self->wish.mouse[i] = 0 - fabsf(self->wish.mouse[i]);
    self->dragging = DRAG_NONE;
}

static void turn_wheel(viewer *self, int notches) {
    enum { ROWS_A_NOTCH = 3 };
    if (self->pointer.x >= picture_width(self)) {
        sliders_scroll(self, -notches * ROWS_A_NOTCH);
        return;
    }
    if (!self->good->facts.uses_camera || self->zoom > 1 || is_held(self, KMOD_CTRL)) {
        zoom_by(self, exp2(notches));
        return;
    }
    self->wish.camera.retreat -= notches * RETREAT_A_NOTCH;
    self->moved_at = clock_seconds();
}

static void change_window(viewer *self, const SDL_WindowEvent *event) {
    if (event->event == SDL_WINDOWEVENT_LEAVE)
        self->has_pointer = false;
    if (event->event != SDL_WINDOWEVENT_SIZE_CHANGED)
        return;
    self->screen.width = MAX(event->data1, 1);
    self->screen.height = MAX(event->data2, 1);
    self->moved_at = clock_seconds();
    if (self->good && self->good->facts.has_history && !self->paused)
        clock_set(self, 0);
}

void input_handle(viewer *self, const SDL_Event *event) {
    SDL_Point from = self->pointer;
    self->needs_paint |= event->type != SDL_USEREVENT;
    if (event->type == SDL_QUIT)
        quit(self);
    if (event->type == SDL_WINDOWEVENT)
        change_window(self, &event->window);
    if (event->type == SDL_KEYDOWN || event->type == SDL_KEYUP)
        change_key(self, &event->key);
    if (!self->good)
        return;
    if (event->type == SDL_MOUSEMOTION) {
        self->pointer = (SDL_Point){event->motion.x, event->motion.y};
        self->has_pointer = true;
        drag(self, from, false);
    } else if (event->type == SDL_MOUSEBUTTONDOWN) {
        self->pointer = (SDL_Point){event->button.x, event->button.y};
        press_button(self, event->button.button);
    } else if (event->type == SDL_MOUSEBUTTONUP) {
        release_button(self, event->button.button);
    } else if (event->type == SDL_MOUSEWHEEL) {
        turn_wheel(self, event->wheel.y);
    }
}
