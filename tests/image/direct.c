// The short ways must give what the stages give, whenever they give anything.
#include "fixtures.h"

#include "image/direct.h"

enum { TRIALS_OF_FORMAT = 24, CORNERS = 4, MOST_RESULTS = TEXEL_CHANNELS * CORNERS };

typedef struct trial {
    image_op_kind kind;
    image_view view;
    image_sampler sampler;
    lanes x, y;
    uint64_t active;
    uint32_t wanted; // a bit for each result
} trial;

static void roll_axis(dice *state, image_op_kind kind, uint32_t extent, lanes *values) {
    const bool is_tame = roll(state, 3);
    for (int lane = 0; lane < BATCH_LANES; lane++) {
        if (kind == IMAGE_FETCH)
            values->u32[lane] = is_tame ? roll(state, extent - 1) : roll(state, extent + 4) - 2;
        else if (is_tame)
            values->f32[lane] = roll_between(state, 0.2f, 0.8f);
        else
            values->f32[lane] = roll(state, 8) ? roll_between(state, -2, 2) : roll_awkward(state);
    }
}

static trial roll_trial(dice *state, const image *picture) {
    static const image_op_kind kinds[] = {IMAGE_FETCH, IMAGE_SAMPLE, IMAGE_GATHER};
    trial made = {kinds[roll(state, COUNT_OF(kinds))],
                  .active = roll_lanes(state) >> roll(state, 2) * 40,
                  .wanted = roll(state, 2) ? UINT32_MAX : roll_word(state)};
    image_view_desc seen = {.first_level = roll(state, picture->level_count)};
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        seen.swizzle[c] = roll(state, 3) ? 0 : roll(state, SHALE_SWIZZLE_A + 1);
    cr_assert_eq(image_view_init(&made.view, picture, &seen, NULL), SHALE_OK);
    const shale_address_mode mode = roll(state, 2) ? SHALE_ADDRESS_REPEAT : SHALE_ADDRESS_CLAMP;
    const shale_sampler_desc sampler = {.mag_filter = SHALE_FILTER_NEAREST,
                                        .min_filter = SHALE_FILTER_NEAREST,
                                        .address = {mode, mode}};
    cr_assert_eq(image_sampler_init(&made.sampler, &sampler, NULL), SHALE_OK);
    roll_axis(state, made.kind, made.view.levels.extent[0][0], &made.x);
    roll_axis(state, made.kind, made.view.levels.extent[1][0], &made.y);
    return made;
}

// Returns whether the short way was taken.
static bool check_trial(isa set, const trial *t) {
    static direct_reader *const readers[ISA_COUNT] = PER_ISA(image_read_directly),
                                *const gatherers[ISA_COUNT] = PER_ISA(image_gather_directly);
    const bool gathers = t->kind == IMAGE_GATHER;
    const image_sampler *sampler = t->kind == IMAGE_FETCH ? NULL : &t->sampler;
    lanes got[MOST_RESULTS], *results[MOST_RESULTS], want[CORNERS];
    for (int i = 0; i < MOST_RESULTS; i++)
        results[i] = t->wanted >> i & 1 ? &got[i] : NULL;
    const float_mode before = float_mode_swap(FLOAT_MODE_FLUSH);
    const bool is_taken =
        (gathers ? gatherers : readers)[set](&t->view, sampler, &t->x, &t->y, t->active, results);
    float_mode_swap(before);
    for (int part = 0; is_taken && part < (gathers ? TEXEL_CHANNELS : 1); part++) {
        run_operation(set, &(image_op){t->kind, IMAGE_2D, .component = part}, &t->view, sampler,
                      (const lanes *[IMAGE_ARG_COUNT]){&t->x, &t->y}, t->active,
                      (lanes *[]){&want[0], &want[1], &want[2], &want[3]});
        for (int at = 0; at < CORNERS * BATCH_LANES; at++) {
            const int i = at / BATCH_LANES, lane = at % BATCH_LANES;
            const lanes *own = results[part * CORNERS + i];
            if (own && t->active >> lane & 1 && own->u32[lane] != want[i].u32[lane])
                cr_assert_fail("%s, kind %d: result %d of lane %d", t->view.format->name, t->kind,
                               part * CORNERS + i, lane);
        }
    }
    return is_taken;
}

Test(direct, results_are_those_of_the_stages) {
    dice state = 1;
    uint32_t taken[IMAGE_FETCH + 1] = {0};
    FOR_EACH_FORMAT (format) {
        const image picture = random_image(
            &state, &(image_desc){format->format, 13, 10, 1, 1, 1 + roll(&state, 2), 1});
        for (int i = 0; i < TRIALS_OF_FORMAT; i++) {
            const trial t = roll_trial(&state, &picture);
            FOR_EACH_ISA (set)
                taken[t.kind] += check_trial(set, &t);
        }
        free(picture.memory);
    }
    cr_assert(taken[IMAGE_FETCH] > 50 && taken[IMAGE_SAMPLE] > 50 && taken[IMAGE_GATHER] > 50);
}
