// Paints the window: the picture, zoomed, and over it the error, keys and status bar.
#include "cli/viewer/viewer.h"
#include "harness/clock.h"

static const uint32_t BACKDROP = 0x101114FF, PANEL = 0x14161BD8, ERROR_PANEL = 0x4A1212EB,
                      WARNING_TEXT = 0xF2C661FF, TRACK = 0x4A5160FF, ACCENT = 0x5AA2FFFF;
enum { MOST_WARNING_LINES = 6 };

// The picture

// An image with one channel, such as depth, is shown in greys from its least value to its greatest.
static void stretch_lone_channel(const picture *image, uint8_t *shown) {
    double least = INFINITY, most = -INFINITY;
    size_t end = picture_pixel_count(image) * PICTURE_CHANNELS;
    for (size_t i = 0; i < end; i += PICTURE_CHANNELS) {
        if (picture_value(image, i + 1) != 0 || picture_value(image, i + 2) != 0)
            return;
        double value = picture_value(image, i);
        least = isfinite(value) ? MIN(least, value) : least;
        most = isfinite(value) ? MAX(most, value) : most;
    }
    for (size_t i = 0; most > least && i < end; i += PICTURE_CHANNELS) {
        double share = (picture_value(image, i) - least) / (most - least);
        memset(shown + i, share > 0 ? (int)(MIN(share, 1) * UINT8_MAX) : 0, PICTURE_CHANNELS);
    }
}

static void mark_nans(const picture *image, uint8_t *shown) {
    static const uint8_t MAGENTA[] = {255, 0, 255, 255}, CYAN[] = {0, 255, 255, 255};
    for (size_t i = 0; i < picture_pixel_count(image) * PICTURE_CHANNELS; i++) {
        double value = picture_value(image, i);
        if (!isfinite(value))
            memcpy(shown + i - i % PICTURE_CHANNELS, isnan(value) ? MAGENTA : CYAN,
                   PICTURE_CHANNELS);
    }
}

void paint_upload(viewer *self) {
    const sdl_calls *sdl = &self->screen.sdl;
    const picture *image = &self->frame->image;
    picture shown = picture_converted(&self->scratch, image, SAMPLE_U8);
    if (image->type != SAMPLE_U8 && self->wish.image[0])
        stretch_lone_channel(image, shown.samples);
    if (image->type == SAMPLE_F32 && self->marks_nans)
        mark_nans(image, shown.samples);

    if (self->texture)
        sdl->SDL_DestroyTexture(self->texture);
    self->texture =
        sdl->SDL_CreateTexture(self->screen.painter, SDL_PIXELFORMAT_BGR888,
                               SDL_TEXTUREACCESS_STATIC, (int)shown.width, (int)shown.height);
    sdl->SDL_UpdateTexture(self->texture, NULL, shown.samples, (int)shown.width * PICTURE_CHANNELS);
}

// Where the picture's top left corner is in the window, and the size of one of its pixels there.
static double picture_placement(const viewer *self, double corner[2]) {
    const picture *image = &self->frame->image;
    double window[2] = {picture_width(self), self->screen.height},
           size[2] = {image->width, image->height};
    double scale = self->zoom * MIN(window[0] / size[0], window[1] / size[1]);
    for (int axis = 0; axis < 2; axis++)
        corner[axis] = window[axis] / 2 - self->centre[axis] * size[axis] * scale;
    return scale;
}

bool picture_position(const viewer *self, SDL_Point in_window, double position[2]) {
    if (!self->frame)
        return false;
    double corner[2], scale = picture_placement(self, corner);
    position[0] = (in_window.x + 0.5 - corner[0]) / scale;
    position[1] = (in_window.y + 0.5 - corner[1]) / scale;
    return in_window.x < picture_width(self) && position[0] >= 0 && position[1] >= 0 &&
           position[0] < self->frame->image.width && position[1] < self->frame->image.height;
}

// Only whole pixels in view are copied, which keeps their edges where the pointer finds them.
static void paint_picture(const viewer *self) {
    double corner[2], scale = picture_placement(self, corner);
    int window[2] = {picture_width(self), self->screen.height};
    int size[2] = {(int)self->frame->image.width, (int)self->frame->image.height};
    int first[2], end[2], start[2], stop[2];
    for (int axis = 0; axis < 2; axis++) {
        first[axis] = (int)fmax(floor(-corner[axis] / scale), 0);
        end[axis] = (int)fmin(ceil((window[axis] - corner[axis]) / scale), size[axis]);
        start[axis] = (int)lround(corner[axis] + first[axis] * scale);
        stop[axis] = (int)lround(corner[axis] + end[axis] * scale);
    }
    self->screen.sdl.SDL_RenderCopy(
        self->screen.painter, self->texture,
        &(SDL_Rect){first[0], first[1], end[0] - first[0], end[1] - first[1]},
        &(SDL_Rect){start[0], start[1], stop[0] - start[0], stop[1] - start[1]});
}

// Panels of text

// Wraps lines at `columns`. Paints only if `screen` is not NULL, and returns the number of rows.
static int flow_text(const canvas *screen, SDL_Rect area, const char *text, uint32_t color) {
    size_t columns = MAX(area.w / GLYPH_WIDTH, 1);
    int rows = 0;
    for (; *text && (rows + 1) * LINE_HEIGHT <= area.h; rows++) {
        size_t length = MIN(strcspn(text, "\n"), columns);
        if (screen)
            canvas_text(screen, area.x, area.y + rows * LINE_HEIGHT, text, length, color);
        text += length + (text[length] == '\n');
    }
    return rows;
}

// Returns the height that it took.
static int paint_panel(const viewer *self, SDL_Rect most, const char *text, uint32_t panel,
                       uint32_t color) {
    SDL_Rect inside = {most.x + PADDING, most.y + PADDING, most.w - 2 * PADDING,
                       most.h - 2 * PADDING};
    most.h = flow_text(NULL, inside, text, color) * LINE_HEIGHT + 2 * PADDING;
    canvas_box(&self->screen, most, panel);
    flow_text(&self->screen, inside, text, color);
    return most.h;
}

static void paint_keys(viewer *self, int top) {
    enum { KEY_COLUMNS = 57 };
    SDL_Rect area = {PADDING, top + PADDING, KEY_COLUMNS * GLYPH_WIDTH, self->screen.height};
    text_buffer text = {0};
    const char *label, *meaning;
    for (size_t i = 0; input_binding(i, &label, &meaning); i++)
        if (label)
            text_format(&self->scratch, &text, "%-14s%s\n", label, meaning);
    paint_panel(self, area, text.items, PANEL, TEXT);
}

void paint_track(const canvas *screen, SDL_Rect track, double share) {
    enum { THICKNESS = 4, HANDLE_WIDTH = 4, HANDLE_HEIGHT = 10 };
    int middle = track.y + track.h / 2, filled = (int)(track.w * fmin(fmax(share, 0), 1));
    canvas_box(screen, (SDL_Rect){track.x, middle - THICKNESS / 2, track.w, THICKNESS}, TRACK);
    canvas_box(screen, (SDL_Rect){track.x, middle - THICKNESS / 2, filled, THICKNESS}, ACCENT);
    canvas_box(screen,
               (SDL_Rect){track.x + filled - HANDLE_WIDTH / 2, middle - HANDLE_HEIGHT / 2,
                          HANDLE_WIDTH, HANDLE_HEIGHT},
               TEXT);
}

// The status bar

SDL_Rect timeline_track(const viewer *self) {
    bool shown = self->good && self->good->facts.animated && !self->hides_overlay;
    return (SDL_Rect){PADDING, self->screen.height - STATUS_HEIGHT - TIMELINE_HEIGHT / 2,
                      shown ? self->screen.width - 2 * PADDING : 0, TIMELINE_HEIGHT};
}

static const char *status_text(viewer *self) {
    arena *scratch = &self->scratch;
    if (clock_seconds() < self->notice_until)
        return self->notice;
    if (!self->good || !self->frame)
        return "";
    const scene_facts *facts = &self->good->facts;
    const view_frame *frame = self->frame;
    text_buffer text = {0};
    text_format(scratch, &text, "%ux%u%s  %.1f ms", frame->image.width, frame->image.height,
                frame->divisor > 1 ? " (draft)" : "", 1e3 * frame->seconds);
    if (facts->animated)
        text_format(scratch, &text, "  %.2f s, frame %u%s", frame->frame / facts->fps, frame->frame,
                    self->paused ? ", paused" : "");
    if (self->wish.image[0])
        text_format(scratch, &text, "  %s", self->wish.image);
    if (self->wish.skipped_passes && self->wish.skipped_passes < facts->passes.count)
        text_format(scratch, &text, "  after %s",
                    facts->passes.items[facts->passes.count - 1 - self->wish.skipped_passes]);
    double at[2];
    if (self->has_pointer && picture_position(self, self->pointer, at))
        text_format(scratch, &text, "  (%u, %u) = %s", (uint32_t)at[0], (uint32_t)at[1],
                    picture_pixel_text(scratch, &frame->image, (uint32_t)at[0], (uint32_t)at[1]));
    return text.items;
}

// The fields that the bar has no room for go in a panel above it. Two spaces part the fields.
static const char *paint_overflow(viewer *self, const char *status) {
    const canvas *screen = &self->screen;
    size_t columns = (size_t)MAX(screen->width - 2 * PADDING, 0) / GLYPH_WIDTH, kept = 0;
    if (strlen(status) <= columns)
        return status;
    for (const char *gap = status; (gap = strstr(gap + 1, "  ")) && gap <= status + columns;)
        kept = (size_t)(gap - status);
    const char *rest = status + kept + strspn(status + kept, " ");
    SDL_Rect area = {0, 0, (int)MIN(strlen(rest), columns) * GLYPH_WIDTH + 2 * PADDING,
                     screen->height};
    area.y = screen->height - STATUS_HEIGHT - 2 * PADDING -
             LINE_HEIGHT * (int)divide_up(strlen(rest), MAX(columns, 1));
    paint_panel(self, area, rest, PANEL, TEXT);
    return arena_text(&self->scratch, status, kept);
}

static void paint_status(viewer *self) {
    static const char HINT[] = "H: keys";
    const canvas *screen = &self->screen;
    int top = screen->height - STATUS_HEIGHT,
        hint_x = screen->width - PADDING - (int)strlen(HINT) * GLYPH_WIDTH;
    const char *status = paint_overflow(self, status_text(self));
    canvas_box(screen, (SDL_Rect){0, top, screen->width, STATUS_HEIGHT}, PANEL);
    canvas_text(screen, PADDING, top + PADDING - 2, status, SIZE_MAX, TEXT);
    if (2 * PADDING + (int)strlen(status) * GLYPH_WIDTH < hint_x)
        canvas_text(screen, hint_x, top + PADDING - 2, HINT, SIZE_MAX, DIM_TEXT);
    if (timeline_track(self).w)
        paint_track(screen, timeline_track(self), (double)self->wish.frame / self->timeline_frames);
}

void paint_window(viewer *self) {
    const canvas *screen = &self->screen;
    canvas_box(screen, (SDL_Rect){0, 0, screen->width, screen->height}, BACKDROP);
    if (self->frame && self->texture)
        paint_picture(self);
    sliders_paint(self);
    int top = 0;
    if (self->failed)
        top = paint_panel(self, (SDL_Rect){0, 0, screen->width, screen->height},
                          self->failed->error, ERROR_PANEL, TEXT);
    if (!self->hides_overlay) {
        if (!self->failed && self->good && self->good->facts.warnings.count)
            top = paint_panel(self,
                              (SDL_Rect){0, 0, picture_width(self),
                                         MOST_WARNING_LINES * LINE_HEIGHT + 2 * PADDING},
                              self->good->facts.warnings.items, PANEL, WARNING_TEXT);
        paint_status(self);
    }
    if (self->shows_keys)
        paint_keys(self, top);
    screen->sdl.SDL_RenderPresent(screen->painter);
}
