// shale view: a window that animates a scene and reloads it on save. viewer/viewer.h has the map.
#include "cli/viewer/viewer.h"
#include "harness/clock.h"

#include <stdio.h>
#include <unistd.h>

// In seconds.
static const double WATCH_INTERVAL = 0.03, SETTLING_TIME = 0.15, SHORTEST_TIMELINE = 10;

typedef struct view_settings {
    bool paused;
    uint32_t frame;
} view_settings;

static void wake_window(void *context) {
    ((const viewer *)context)->screen.sdl.SDL_PushEvent(&(SDL_Event){.type = SDL_USEREVENT});
}

static void watch_files(viewer *self, const load_report *report) {
    if (report->loaded)
        watch_clear(&self->files);
    FOR_EACH (path, report->facts.files) {
        watch_add(&self->files, *path, report->began);
        // A file that is missing may be the next to be saved.
        if (report->error)
            watch_add(&self->files, path_beside(&self->scratch, *path, "."), report->began);
    }
}

// A slider keeps its place across a reload, unless the value in the file is what changed.
static void drop_outdated_tweaks(viewer *self, const scene_facts *now) {
    view_wish *wish = &self->wish;
    FOR_EACH (before, self->good->facts.knobs) {
        tweak *tweaked = (tweak *)wish_find_tweak(wish, before->name);
        bool stays = false;
        FOR_EACH (knob, now->knobs) {
            bool same = strcmp(knob->name, before->name) == 0;
            for (size_t i = 0; i < COUNT_OF(knob->values); i++)
                same &= knob->values[i] == before->values[i];
            stays |= same;
        }
        if (tweaked && !stays)
            *tweaked = wish->tweaks[--wish->tweak_count];
    }
}

// So that the picture keeps its size when a reload brings sliders, or takes them away.
static void make_room_for_sliders(viewer *self) {
    canvas *screen = &self->screen;
    int change = sliders_width(self) - self->panel_width;
    self->panel_width += change;
    if (screen->window && change && screen->width + change > 0)
        screen->sdl.SDL_SetWindowSize(screen->window, screen->width + change, screen->height);
}

static void accept_report(viewer *self, load_report *report) {
    const char *earlier = self->failed ? self->failed->error
                          : self->good ? self->good->facts.warnings.items
                                       : "";
    const char *news = report->error ? report->error : report->facts.warnings.items;
    if (strcmp(news, earlier) != 0)
        fprintf(stderr, "%s%s", news, report->error ? "\n" : "");
    if (!report->from_frame)
        watch_files(self, report);
    handed_over_free(self->failed);
    self->failed = report->error ? report : NULL;
    if (report->error)
        return;
    bool is_first = !self->good;
    if (!is_first)
        drop_outdated_tweaks(self, &report->facts);
    handed_over_free(self->good);
    self->good = report;
    make_room_for_sliders(self);
    if (is_first || report->facts.has_history)
        clock_set(self, self->wish.frame);
}

static void take_results(viewer *self) {
    for (load_report *report; (report = renderer_take_report(self->worker));) {
        accept_report(self, report);
        self->needs_paint = true;
    }
    view_frame *frame = renderer_take_frame(self->worker);
    if (frame) {
        handed_over_free(self->frame);
        self->frame = frame;
        paint_upload(self);
        self->needs_paint = true;
    }
}

// After an error the last good scene plays on, unless it is the one that fails, or would have to be
// loaded again to start its history.
static bool is_playing(const viewer *self) {
    if (!self->good || self->paused)
        return false;
    const scene_facts *facts = &self->good->facts;
    return facts->animated && !(self->failed && (self->failed->from_frame || facts->has_history));
}

// Returns the time until the next frame is due.
static double advance_clock(viewer *self) {
    if (!is_playing(self) || renderer_is_busy(self->worker))
        return INFINITY;
    const scene_facts *facts = &self->good->facts;
    double due = (clock_seconds() - self->frame_zero_at) * facts->fps;
    // Frames that build on each other cannot be skipped, so their clock waits for them.
    if (facts->has_history && due >= self->wish.frame + 2.0)
        clock_set(self, (int64_t)self->wish.frame + 1);
    else if (due >= self->wish.frame + 1.0)
        self->wish.frame = (uint32_t)MIN(due, INT32_MAX);
    else
        return (self->wish.frame + 1.0 - due) / facts->fps;
    return INFINITY;
}

static void state_wish(viewer *self) {
    view_wish *wish = &self->wish;
    bool has_history = self->good && self->good->facts.has_history;
    if (watch_sees_change(&self->files)) {
        wish->loads++;
        if (has_history && !self->paused)
            clock_set(self, 0);
    }
    wish->size[0] = MIN(picture_width(self), PICTURE_SIDE_LIMIT);
    wish->size[1] = MIN(self->screen.height, PICTURE_SIDE_LIMIT);
    wish->moving =
        !has_history && (is_playing(self) || clock_seconds() < self->moved_at + SETTLING_TIME);
    // While history plays, a change waits for the next frame; the same frame would mean a replay.
    if (!has_history || self->paused || wish->frame != self->wished_frame ||
        wish->loads != self->wished_loads)
        renderer_wish(self->worker, wish);
    self->wished_frame = wish->frame;
    self->wished_loads = wish->loads;
    if (self->good && self->dragging != DRAG_TIMELINE) {
        double frames = fmax(self->timeline_frames, SHORTEST_TIMELINE * self->good->facts.fps);
        self->timeline_frames =
            (uint32_t)fmin(wish->frame > frames ? 2.0 * wish->frame : ceil(frames), INT32_MAX);
    }
}

static void set_title(viewer *self) {
    const char *state = self->failed ? " (error)" : self->paused ? " (paused)" : "";
    self->screen.sdl.SDL_SetWindowTitle(
        self->screen.window, arena_format(&self->scratch, "%s%s - shale",
                                          path_file_name(LAST(self->call->operands)), state));
}

static void take_turn(void *context) {
    viewer *self = context;
    const sdl_calls *sdl = &self->screen.sdl;
    take_results(self);
    double wait = fmin(advance_clock(self), WATCH_INTERVAL);
    state_wish(self);
    if (self->notice_until && clock_seconds() > self->notice_until) {
        self->notice_until = 0;
        self->needs_paint = true;
    }
    if (self->needs_paint) {
        paint_window(self);
        set_title(self);
        self->needs_paint = false;
    }
    SDL_Event event;
    for (int found = sdl->SDL_WaitEventTimeout(&event, (int)ceil(1e3 * wait)); found;
         found = sdl->SDL_PollEvent(&event))
        input_handle(self, &event);
    collect_children(self);
}

// The scene is loaded first, so that the window opens at its size.
static void open_window(viewer *self) {
    invocation *call = self->call;
    FOR_EACH (operand, call->operands) {
        const char *path = shader_file(call->memory, *operand, NULL);
        if (access(path, R_OK) != 0)
            input_read(call->memory, (place){0}, path);
    }
    canvas_start(call->memory, &self->screen);
    call->scene.forgiving = true;
    self->worker = renderer_start(call->memory, open_device(call), &call->scene, wake_window, self);
    self->wish.loads = 1;
    renderer_wish(self->worker, &self->wish);
    for (SDL_Event event; !self->good && !self->failed; take_results(self))
        self->screen.sdl.SDL_WaitEventTimeout(&event, (int)(1e3 * WATCH_INTERVAL));
    const uint32_t *size = (self->good ? self->good : self->failed)->facts.size;
    canvas_open(call->memory, &self->screen,
                (uint32_t[]){(size[0] ? size[0] : SCENE_WIDTH) + self->panel_width,
                             size[0] ? size[1] : SCENE_HEIGHT});
}

static void run_window(void *context) {
    viewer *self = context;
    self->scratch.on_failure = self->files.memory.on_failure = self->call->memory->on_failure;
    open_window(self);
    while (!self->closing) {
        // A file that cannot be saved is no reason to close.
        shale_error error;
        if (attempt_in(&self->scratch, &error, take_turn, self) != SHALE_OK)
            viewer_notify(self, error.message);
        arena_free(&self->scratch);
    }
}

static void close_window(void *context) {
    viewer *self = context;
    renderer_stop(self->worker);
    canvas_close(&self->screen);
    handed_over_free(self->good);
    handed_over_free(self->failed);
    handed_over_free(self->frame);
    watch_clear(&self->files);
    arena_free(&self->scratch);
}

static exit_status run_view(invocation *call) {
    const view_settings *settings = call->settings;
    viewer *self = NEW(call->memory, viewer);
    self->call = call;
    self->paused = settings->paused;
    self->wish.frame = settings->frame;
    self->zoom = 1;
    self->centre[0] = self->centre[1] = 0.5;
    with_cleanup(call->memory, run_window, close_window, self);
    return EXIT_OK;
}

static void print_keys(void) {
    printf("\nIn the window:\n");
    const char *label, *meaning;
    for (size_t i = 0; input_binding(i, &label, &meaning); i++)
        if (label)
            print_help_row(label, meaning);
}

const command view_command = {
    .name = "view",
    .operands = "INPUT [SHADER]",
    .summary = "Show a scene, shader or model in a window, and reload it on save",
    .example = "shale view glow.hlsl",
    .least_operands = 1,
    .most_operands = 2,
    .options =
        (const option[]){
            {"--paused", NULL, OPTION_SWITCH, offsetof(view_settings, paused),
             "Start with the clock stopped"},
            {"--frame", "N", OPTION_U32, offsetof(view_settings, frame), "Start at this frame", 0,
             INT32_MAX},
            {0},
        },
    .settings_size = sizeof(view_settings),
    .shares = ALL_SHARED_OPTIONS,
    .print_more_help = print_keys,
    .run = run_view,
};
