// The window, and the two things that the overlay is made of: boxes and monospaced text.
#include "cli/viewer/viewer.h"

#define STB_TRUETYPE_IMPLEMENTATION
#define STBTT_STATIC
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb_truetype.h>

enum {
    FIRST_GLYPH = ' ',
    GLYPH_COUNT = 256 - ' ',
    ATLAS_SIDE = 256,
    FONT_HEIGHT = 15,
    BASELINE = 13
};

struct glyph_table {
    stbtt_bakedchar glyphs[GLYPH_COUNT];
};

static void require_sdl(arena *memory, const canvas *self, bool succeeded) {
    if (!succeeded)
        fail_at(memory, (place){0}, "cannot open a window: %s", self->sdl.SDL_GetError());
}

void canvas_start(arena *memory, canvas *self) {
    const sdl_calls *sdl = &self->sdl;
    library_load(memory, "libSDL2-2.0.so.0", "libsdl2-2.0-0",
                 (const char *const[]){SDL_CALLS(LIBRARY_NAME) NULL}, &self->sdl);
    // Drawing needs no GPU driver, and loading one takes longer than most scenes do.
    sdl->SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
    sdl->SDL_SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
    sdl->SDL_SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    // With no display, SDL succeeds with a driver whose windows nobody can see.
    if (sdl->SDL_Init(SDL_INIT_VIDEO) != 0 ||
        names_find(NAMES("offscreen", "dummy"), sdl->SDL_GetCurrentVideoDriver()) >= 0)
        fail_at(
            memory, (place){0},
            "there is no display to open a window on; shale render writes a picture without one");
}

static void load_font(arena *memory, canvas *self) {
    file_contents font;
    if (file_read(memory, VIEWER_FONT, INPUT_SIZE_LIMIT, &font) != 0)
        fail_at(memory, (place){0}, "cannot read %s; install the package fonts-dejavu-core",
                VIEWER_FONT);
    uint8_t *coverage = NEW_ARRAY(memory, uint8_t, ATLAS_SIDE * ATLAS_SIDE);
    uint32_t *texels = NEW_ARRAY(memory, uint32_t, ATLAS_SIDE * ATLAS_SIDE);
    self->glyph_table = NEW(memory, struct glyph_table);
    stbtt_BakeFontBitmap((const uint8_t *)font.bytes, 0, FONT_HEIGHT, coverage, ATLAS_SIDE,
                         ATLAS_SIDE, FIRST_GLYPH, GLYPH_COUNT, self->glyph_table->glyphs);
    for (int i = 0; i < ATLAS_SIDE * ATLAS_SIDE; i++)
        texels[i] = (uint32_t)coverage[i] << 24 | 0xFFFFFF;
    self->glyphs = self->sdl.SDL_CreateTexture(self->painter, SDL_PIXELFORMAT_ARGB8888,
                                               SDL_TEXTUREACCESS_STATIC, ATLAS_SIDE, ATLAS_SIDE);
    require_sdl(memory, self, self->glyphs);
    self->sdl.SDL_UpdateTexture(self->glyphs, NULL, texels, ATLAS_SIDE * sizeof *texels);
    self->sdl.SDL_SetTextureBlendMode(self->glyphs, SDL_BLENDMODE_BLEND);
}

void canvas_open(arena *memory, canvas *self, const uint32_t size[2]) {
    const sdl_calls *sdl = &self->sdl;
    // Wayland has no plain framebuffer.
    if (strcmp(sdl->SDL_GetCurrentVideoDriver(), "x11") != 0)
        sdl->SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "1");
    self->window = sdl->SDL_CreateWindow("shale", SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED,
                                         (int)size[0], (int)size[1], SDL_WINDOW_RESIZABLE);
    require_sdl(memory, self, self->window);
    self->painter = sdl->SDL_CreateRenderer(self->window, -1, SDL_RENDERER_SOFTWARE);
    require_sdl(memory, self, self->painter);
    sdl->SDL_SetRenderDrawBlendMode(self->painter, SDL_BLENDMODE_BLEND);
    sdl->SDL_GetWindowSize(self->window, &self->width, &self->height);
    load_font(memory, self);
}

void canvas_close(canvas *self) {
    if (self->painter)
        self->sdl.SDL_DestroyRenderer(self->painter);
    if (self->window)
        self->sdl.SDL_DestroyWindow(self->window);
    if (self->sdl.SDL_Quit)
        self->sdl.SDL_Quit();
}

void canvas_box(const canvas *self, SDL_Rect box, uint32_t color) {
    self->sdl.SDL_SetRenderDrawColor(self->painter, color >> 24, color >> 16, color >> 8, color);
    self->sdl.SDL_RenderFillRect(self->painter, &box);
}

// The font has Latin-1; any other character of UTF-8 is shown as a question mark.
static int glyph_number(const uint8_t *at) {
    enum { LATIN_LEAD = 0xC2, PAYLOAD = 0x3F };
    int code = (at[0] & ~1) == LATIN_LEAD ? (at[0] & 3) << 6 | (at[1] & PAYLOAD)
               : at[0] < 0x80             ? at[0]
                                          : '?';
    return MAX(code, FIRST_GLYPH) - FIRST_GLYPH;
}

void canvas_text(const canvas *self, int x, int y, const char *text, size_t length,
                 uint32_t color) {
    self->sdl.SDL_SetTextureColorMod(self->glyphs, color >> 24, color >> 16, color >> 8);
    for (const uint8_t *at = (const uint8_t *)text; length-- && *at; at++) {
        bool continues_character = (*at & 0xC0) == 0x80;
        if (continues_character)
            continue;
        const stbtt_bakedchar *glyph = &self->glyph_table->glyphs[glyph_number(at)];
        SDL_Rect from = {glyph->x0, glyph->y0, glyph->x1 - glyph->x0, glyph->y1 - glyph->y0};
        SDL_Rect to = {x + (int)glyph->xoff, y + BASELINE + (int)glyph->yoff, from.w, from.h};
        self->sdl.SDL_RenderCopy(self->painter, self->glyphs, &from, &to);
        x += GLYPH_WIDTH;
    }
}
