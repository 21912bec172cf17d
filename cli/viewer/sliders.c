// The panel of sliders, one for each component of each knob. It stands beside the picture.
#include "cli/viewer/viewer.h"

enum { LEAST_LABEL_COLUMNS = 8, MOST_LABEL_COLUMNS = 30, VALUE_COLUMNS = 9, TRACK_WIDTH = 120 };

const double *knob_values(const viewer *self, const scene_knob *knob) {
    const tweak *tweaked = wish_find_tweak(&self->wish, knob->name);
    return tweaked ? tweaked->values : knob->values;
}

// The track holds twice the values that the scene gives; dragging past its ends goes further.
static void choose_range(slider *found) {
    const scene_knob *knob = found->knob;
    double largest = 0;
    bool has_negative = false;
    for (uint32_t i = 0; i < knob->count; i++) {
        largest = isfinite(knob->values[i]) ? MAX(largest, fabs(knob->values[i])) : largest;
        has_negative |= knob->values[i] < 0;
    }
    found->most = largest > 1                        ? 2 * largest
                  : knob->is_whole                   ? 10
                  : largest == 1 && knob->count == 1 ? 2
                                                     : 1;
    found->least = has_negative ? -found->most : 0;
}

static size_t slider_count(const viewer *self) {
    size_t count = 0;
    FOR_EACH (knob, self->good->facts.knobs)
        count += knob->count;
    return count;
}

// With room for a component's name, and for a space.
static int label_columns(const viewer *self) {
    size_t columns = LEAST_LABEL_COLUMNS;
    FOR_EACH (knob, self->good->facts.knobs)
        columns = MAX(columns, strlen(knob->name) + strlen(".x "));
    return (int)MIN(columns, MOST_LABEL_COLUMNS);
}

int sliders_width(const viewer *self) {
    if (!self->good || !self->good->facts.knobs.count)
        return 0;
    return (label_columns(self) + VALUE_COLUMNS) * GLYPH_WIDTH + TRACK_WIDTH + 3 * PADDING;
}

int picture_width(const viewer *self) {
    int left = self->screen.width - sliders_width(self);
    return self->hides_overlay || left < 1 ? self->screen.width : left;
}

static size_t rows_in_view(const viewer *self) {
    return (size_t)MAX(self->screen.height - STATUS_HEIGHT - TIMELINE_HEIGHT - PADDING, 0) /
           LINE_HEIGHT;
}

static size_t first_in_view(const viewer *self) {
    size_t count = slider_count(self);
    return MIN(self->first_slider, count - MIN(count, rows_in_view(self)));
}

void sliders_scroll(viewer *self, int rows) {
    self->first_slider = (size_t)MAX((ptrdiff_t)first_in_view(self) + rows, 0);
}

bool slider_number(const viewer *self, size_t index, slider *found) {
    if (picture_width(self) == self->screen.width || self->failed || index >= rows_in_view(self))
        return false;
    SDL_Rect track = {picture_width(self) + PADDING + label_columns(self) * GLYPH_WIDTH,
                      PADDING + (int)index * LINE_HEIGHT, TRACK_WIDTH, LINE_HEIGHT};
    index += first_in_view(self);
    FOR_EACH (knob, self->good->facts.knobs) {
        if (index < knob->count) {
            *found = (slider){knob, (uint32_t)index, track};
            choose_range(found);
            return true;
        }
        index -= knob->count;
    }
    return false;
}

// The end of a name says the most.
static const char *label_of(viewer *self, const slider *shown) {
    const char *label = arena_format(&self->scratch, shown->knob->count > 1 ? "%s.%c" : "%s",
                                     shown->knob->name, "xyzw"[shown->component]);
    size_t length = strlen(label), room = (size_t)label_columns(self) - 1;
    return length <= room ? label : arena_format(&self->scratch, "..%s", label + length - room + 2);
}

static void paint_scroll_bar(const viewer *self) {
    enum { WIDTH = 3 };
    size_t count = slider_count(self), rows = rows_in_view(self), height = rows * LINE_HEIGHT;
    if (count > rows)
        canvas_box(&self->screen,
                   (SDL_Rect){self->screen.width - WIDTH,
                              PADDING + (int)(height * first_in_view(self) / count), WIDTH,
                              (int)(height * rows / count) + 1},
                   DIM_TEXT);
}

void sliders_paint(viewer *self) {
    static const uint32_t SIDE = 0x1B1E25FF;
    const canvas *screen = &self->screen;
    int left = picture_width(self);
    if (left == screen->width)
        return;
    canvas_box(screen, (SDL_Rect){left, 0, screen->width - left, screen->height}, SIDE);
    paint_scroll_bar(self);
    slider next;
    for (size_t i = 0; slider_number(self, i, &next); i++) {
        double value = knob_values(self, next.knob)[next.component];
        canvas_text(screen, left + PADDING, next.track.y, label_of(self, &next), SIZE_MAX, TEXT);
        paint_track(screen, next.track, (value - next.least) / (next.most - next.least));
        canvas_text(screen, next.track.x + next.track.w + PADDING, next.track.y,
                    arena_format(&self->scratch, "%.4g", value), VALUE_COLUMNS, DIM_TEXT);
    }
}
