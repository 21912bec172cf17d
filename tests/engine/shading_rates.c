// Coarse shading, against a model that works out each sample by itself.
#include "shapes.h"

#include <math.h>

enum { SHAPES = 14, RATE_TEXEL = 8, RATE_TEXELS = VIEW / RATE_TEXEL };

// Only the provoking vertex has the primitive's rate.
static const char RATED[] =
    "#extension GL_EXT_fragment_shading_rate : require\n"
    "layout(location = 0) in vec4 p; layout(location = 0) out vec2 place;"
    "layout(location = 1) out vec2 inner;"
    "void main() { gl_Position = p; inner = place = (p.xy + 1) * 64;"
    "    gl_PrimitiveShadingRateEXT = gl_VertexIndex % 3 == 0 ? gl_VertexIndex / 3 % 11 : 5; }";

// Each takes another way through the rasterizer.
typedef enum variant {
    DEFERRED,
    SLOPES,
    MASK_IN,
    MASK_OUT,
    DISCARDS,
    CENTROID,
    INNER,
    WAVES,
    SERIAL,
    VARIANTS
} variant;

static const char *const BODIES[VARIANTS] = {
    [DEFERRED] = "o.w = place.x - place.y;",
    [SLOPES] = "o.w = dFdx(place.x) + 8 * dFdy(place.y);",
    [MASK_IN] = "o.w = gl_SampleMaskIn[0];",
    [MASK_OUT] = "gl_SampleMask[0] = 0x6B5D >> gl_PrimitiveID % 3;",
    [DISCARDS] = "if (int(o.x + o.y) % 3 == 0) discard;",
    [CENTROID] = "o.w = inner.x - inner.y;",
    [INNER] = "o.w = float(gl_FragFullyCoveredNV);",
    [WAVES] = "o.w = subgroupQuadSwapDiagonal(o.x) - o.x;",
    [SERIAL] = "o.w = atomicAdd(runs, 1) < ~0u ? 1 : 0;",
};

static const engine_shaders *link_variant(bare *test, variant which) {
    return bare_link(
        test, RATED,
        arena_format(
            &test->tools->memory,
            "#extension GL_EXT_fragment_shading_rate : require\n"
            "#extension GL_KHR_shader_subgroup_quad : require\n"
            "#extension GL_NV_conservative_raster_underestimation : require\n"
            "layout(location = 0) in vec2 place; layout(location = 1) centroid in vec2 inner;"
            "layout(location = 0) out vec4 o; layout(binding = 0) buffer B { uint runs; };"
            "void main() { o = vec4(gl_FragCoord.xy, gl_ShadingRateEXT + 16 * gl_PrimitiveID, 0); "
            "%s }",
            BODIES[which]));
}

typedef struct trial {
    variant which;
    uint32_t samples;
    draw_state state;
    shape shapes[SHAPES];
    const image_view *rates; // may be NULL
} trial;

static uint32_t combined(shale_rate_combiner combiner, uint32_t a, uint32_t b) {
    return (uint32_t[]){a, b, MIN(a, b), MAX(a, b), a * b}[combiner];
}

typedef struct fragment {
    uint32_t first[2], size[2];
} fragment;

static fragment fragment_at(const trial *tried, uint32_t primitive, uint32_t x, uint32_t y) {
    const rate_state *coarse = &tried->state.coarse;
    uint32_t texel = tried->rates ? *(uint8_t *)image_texel_address(tried->rates, x / RATE_TEXEL,
                                                                    y / RATE_TEXEL, 0, 0, 1)
                                  : 0;
    uint32_t size[2];
    for (int axis = 0, shift = 2; axis < 2; axis++, shift = 0) {
        uint32_t side = combined(coarse->with_primitive, 1 << (coarse->rate >> shift & 3),
                                 1 << (primitive % 11 >> shift & 3));
        size[axis] = MIN(combined(coarse->with_attachment, side, 1 << (texel >> shift & 3)), 4);
    }
    while (size[0] * size[1] * tried->samples > 16 || size[0] + size[1] == 4 + 1)
        size[size[0] > size[1] ? 0 : 1] /= 2;
    return (fragment){{x - x % size[0], y - y % size[1]}, {size[0], size[1]}};
}

static uint32_t coverage_index(const trial *tried, fragment area, uint32_t x, uint32_t y,
                               uint32_t sample) {
    uint32_t pixel = x - area.first[0] + (y - area.first[1]) * area.size[0];
    return sample + tried->samples * (area.size[0] * area.size[1] - 1 - pixel);
}

static bool is_covered(const trial *tried, const shape *triangle, uint32_t x, uint32_t y,
                       uint32_t sample) {
    if (x >= AREA || y >= AREA || tried->state.multisample.disabled_samples >> sample & 1)
        return false;
    if (tried->state.conservative)
        return polygon_surrounds(triangle->corners, 3, (spot){x * UNIT, y * UNIT},
                                 (spot){(x + 1) * UNIT, (y + 1) * UNIT});
    return shape_holds(triangle,
                       sample_spot(&tried->state.locations, tried->samples, x, y, sample));
}

// Also finds the first covered sample.
static uint32_t coverage_of(const trial *tried, const shape *triangle, fragment area, spot *first) {
    uint32_t mask = 0;
    for (uint32_t i = area.size[0] * area.size[1] * tried->samples; i-- > 0;) {
        uint32_t s = i % tried->samples, pixel = i / tried->samples;
        uint32_t x = area.first[0] + pixel % area.size[0], y = area.first[1] + pixel / area.size[0];
        if (is_covered(tried, triangle, x, y, s)) {
            mask |= 1u << coverage_index(tried, area, x, y, s);
            *first = sample_spot(&tried->state.locations, tried->samples, x, y, s);
        }
    }
    return mask;
}

static float last_output(const trial *tried, const shape *triangle, fragment area,
                         const float middle[2]) {
    spot first, low = {area.first[0] * UNIT, area.first[1] * UNIT};
    uint32_t mask = coverage_of(tried, triangle, area, &first);
    bool is_whole = mask + 1 == 1u << area.size[0] * area.size[1] * tried->samples;
    switch (tried->which) {
    case DEFERRED: return middle[0] - middle[1];
    case SLOPES: return (float)(area.size[0] + 8 * area.size[1]);
    case MASK_IN: return (float)mask;
    case CENTROID: return is_whole ? middle[0] - middle[1] : (float)(first.x - first.y) / UNIT;
    case INNER:
        return polygon_surrounds(triangle->corners, 3, low,
                                 (spot){low.x + area.size[0] * UNIT, low.y + area.size[1] * UNIT});
    case WAVES: return (float)area.size[0] * (area.first[0] / area.size[0] % 2 ? -1.0f : 1.0f);
    default: return tried->which == SERIAL;
    }
}

// Returns how many fragments have this as their first covered sample.
static uint32_t model_sample(const trial *tried, uint32_t x, uint32_t y, uint32_t s,
                             float want[4]) {
    uint32_t started = 0;
    for (uint32_t i = 0; i < SHAPES; i++) {
        const shape *triangle = &tried->shapes[i];
        if (!is_covered(tried, triangle, x, y, s))
            continue;
        fragment area = fragment_at(tried, i, x, y);
        uint32_t index = coverage_index(tried, area, x, y, s);
        started += (uint32_t)__builtin_ctz(coverage_of(tried, triangle, area, &(spot){0})) == index;
        const float middle[] = {(float)area.first[0] + (float)area.size[0] / 2,
                                (float)area.first[1] + (float)area.size[1] / 2};
        if ((tried->which == MASK_OUT && !(0x6B5D >> i % 3 >> index & 1)) ||
            (tried->which == DISCARDS && (int)(middle[0] + middle[1]) % 3 == 0))
            continue;
        uint32_t rate = area.size[0] / 2 * 4 + area.size[1] / 2;
        const float output[] = {middle[0], middle[1], (float)(rate + 16 * i),
                                last_output(tried, triangle, area, middle)};
        for (int c = 0; c < 4; c++)
            want[c] = output[c] + (tried->state.blend.targets[0].enable ? want[c] : 0);
    }
    return started;
}

static trial random_trial(bare *test, dice *random, variant which) {
    trial made = {which, one_in(random, 2) ? 1 : 2u << roll(random, 3), plain_state()};
    made.state.coarse.rate = 4 * roll(random, 3);
    made.state.coarse.rate += roll(random, 3);
    made.state.coarse.with_primitive = roll(random, 5);
    made.state.coarse.with_attachment = roll(random, 5);
    made.state.locations = random_locations(random);
    made.state.multisample.disabled_samples = one_in(random, 4) ? 2 : 0;
    made.state.conservative = which == INNER ? SHALE_CONSERVATIVE_UNDER : SHALE_CONSERVATIVE_OFF;
    const shale_blend_equation sum = {SHALE_FACTOR_ONE, SHALE_FACTOR_ONE};
    made.state.blend.targets[0] = (shale_target_blend){one_in(random, 3), sum, sum};
    for (int i = 0; i < SHAPES; i++)
        made.shapes[i] = random_shape(random);
    made.rates = one_in(random, 2) ? bare_view(test, SHALE_FORMAT_R8U, 1, 1) : NULL;
    for (uint32_t i = 0; made.rates && i < RATE_TEXELS * RATE_TEXELS; i++)
        *(uint8_t *)image_texel_address(made.rates, i % RATE_TEXELS, i / RATE_TEXELS, 0, 0, 1) =
            (uint8_t)roll(random, 256);
    return made;
}

static void run_trial(bare *test, const engine_shaders *shaders, const trial *tried, bool counts) {
    const image_view *target = bare_view(test, SHALE_FORMAT_RGBA32F, 1, tried->samples);
    raster_pass_desc pass = pass_over(target);
    pass.rates = (rate_attachment){tried->rates, {RATE_TEXEL, RATE_TEXEL}};
    engine_begin_pass(test->gpu, &pass);
    uint32_t runs = 0, fragments = 0;
    counter invocations = 0;
    const query_counters counters = {.statistics[STATISTIC_FRAGMENT_INVOCATIONS] = &invocations};
    engine_draw_desc desc =
        bare_draw(test, shaders, &tried->state, positions_of(test, tried->shapes, SHAPES),
                  (descriptor){&runs, sizeof runs});
    desc.draw.counters = counts ? &counters : NULL;
    draw(test, desc);
    REQUIRE(test, engine_end_pass(test->gpu, &test->tools->error));
    for (uint32_t at = 0; at < AREA * AREA * tried->samples; at++) {
        uint32_t s = at % tried->samples, x = at / tried->samples % AREA,
                 y = at / tried->samples / AREA;
        float want[4] = {0};
        fragments += model_sample(tried, x, y, s, want);
        const float *got = sample_of(target, x, y, s);
        // Only the last is interpolated, and a sample's place is a multiple of 1/16.
        if (!are_equal(got, want, 3) || !(fabsf(got[3] - want[3]) < 0.02f))
            cr_assert_fail("%s: sample %u of %u,%u is %g %g %g %g, not %g %g %g %g",
                           BODIES[tried->which], s, x, y, got[0], got[1], got[2], got[3], want[0],
                           want[1], want[2], want[3]);
    }
    cr_assert_eq(invocations, counts ? fragments : 0);
    cr_assert_eq(runs, tried->which == SERIAL ? fragments : 0);
}

Test(shading_rates, every_sample_has_its_fragments_outputs) {
    dice random = {3};
    for (variant which = 0; which < VARIANTS; which++) {
        bare *test = bare_open(VIEW);
        if (which % 2) {
            test->set = ISA_PORTABLE;
            bare_use_threads(test, 2);
        }
        const engine_shaders *shaders = link_variant(test, which);
        for (int round = 0; round < 12; round++) {
            trial tried = random_trial(test, &random, which);
            run_trial(test, shaders, &tried, round % 2);
        }
        bare_close(test);
    }
}

// The first draw leaves depth at 0 in the left three columns.
Test(shading_rates, depth_is_tested_for_each_pixel) {
    static const float left[][4] = {AT(3, -9), AT(3, 17), AT(-20, 4)};
    static const float behind[][4] = {{-1, -1, 0.25f, 1}, {3, -1, 1, 1}, {-1, 3, 0.25f, 1}};
    static const struct {
        const char *body, *want;
        bool sample_shading;
    } cases[] = {
        {"red = gl_FragCoord.x;", "11135577 11135577"},
        {"red = gl_SampleMaskIn[0] - 10;", "11155555 11155555"},
        {"red = gl_FragCoord.x; gl_FragDepth = red < 6 ? 0.5 : 1;", "111355.. 111355.."},
        {"red = gl_FragCoord.x;", "11134567 11134567", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bare *test = bare_open(SIDE);
        raster_pass_desc pass = bare_pass(test);
        pass.attachments[DEPTH_ATTACHMENT] =
            (raster_attachment){bare_view(test, SHALE_FORMAT_D32F, 1, 1), 1, {float_bits(1)}};
        draw_state fine = plain_state();
        fine.depth = (shale_depth_state){true, true, SHALE_COMPARE_LESS};
        draw_state coarse = fine;
        coarse.coarse.rate = 5;
        coarse.multisample.sample_shading = cases[i].sample_shading;
        const char *text =
            arena_format(&test->tools->memory,
                         "layout(location = 0) out float red; void main() { %s }", cases[i].body);
        engine_begin_pass(test->gpu, &pass);
        draw(test,
             bare_draw(test, bare_link(test, PASSING, SHADE), &fine, BYTES(left), UNIFORM(1)));
        draw(test, bare_draw(test, bare_link(test, PASSING, text), &coarse, BYTES(behind),
                             (descriptor){0}));
        const char *got = bare_picture(test);
        cr_expect(strstr(got, cases[i].want) == got, "%s gave %s", cases[i].body, got);
        bare_close(test);
    }
}

// The middle of a fragment at the edge of an image may be outside it.
Test(shading_rates, an_input_attachment_is_read_at_the_first_pixel) {
    bare *test = bare_open(SIDE + 1);
    const image_view *source = bare_view(test, SHALE_FORMAT_R32F, 1, 1);
    for (uint32_t x = 0; x <= SIDE; x++)
        *(float *)image_texel_address(source, x, 0, 0, 0, sizeof(float)) = (float)x + 1;
    draw_state state = plain_state();
    state.coarse.rate = 10;
    const engine_shaders *shaders = bare_link(
        test, PASSING,
        "layout(input_attachment_index = 0, binding = 0) uniform subpassInput source;"
        "layout(location = 0) out float red; void main() { red = subpassLoad(source).r; }");
    begin(test);
    draw(test, bare_draw(test, shaders, &state, BYTES(WHOLE), (descriptor){.view = source}));
    cr_expect(strstr(bare_picture(test), "11115555 11115555 11115555 11115555 ........"));
    cr_expect_eq(texel_of(&test->color, SIDE, 3), SIDE + 1);
    bare_close(test);
}
