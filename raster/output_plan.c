#include "raster/output_plan.h"

#include "base/float_layout.h"
#include "interp/exec/pixel_order.h"
#include "raster/pass.h"
#include "raster/scalar.h"

// A lane that has a primitive to itself is slower to fill, but none of the batch is wasted.
enum { FEW_PIXELS = 8, FEW_COSTLY_PIXELS = 40, COSTLY_SHADER = 200 };

static bool has_output(const raster_pipeline *pipeline, uint32_t attachment) {
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        if (pipeline->shaders->colors[attachment][c] != NO_REGISTER)
            return true;
    return false;
}

static bool is_byte_equation(shale_blend_equation equation) {
    return equation.op == SHALE_BLEND_ADD &&
           (equation.source == SHALE_FACTOR_ONE || equation.source == SHALE_FACTOR_SRC_ALPHA) &&
           (equation.destination == SHALE_FACTOR_ONE ||
            equation.destination == SHALE_FACTOR_ONE_MINUS_SRC_ALPHA);
}

// The two factors are those that give the other's value in the equation's channels.
static bool is_product(shale_blend_equation equation, shale_blend_factor by_destination,
                       shale_blend_factor by_source) {
    return equation.op == SHALE_BLEND_ADD &&
           ((equation.source == by_destination && equation.destination == SHALE_FACTOR_ZERO) ||
            (equation.source == SHALE_FACTOR_ZERO && equation.destination == by_source));
}

static bool multiplies(const shale_target_blend *blend) {
    return is_product(blend->color, SHALE_FACTOR_DST_COLOR, SHALE_FACTOR_SRC_COLOR) &&
           (is_product(blend->alpha, SHALE_FACTOR_DST_COLOR, SHALE_FACTOR_SRC_COLOR) ||
            is_product(blend->alpha, SHALE_FACTOR_DST_ALPHA, SHALE_FACTOR_SRC_ALPHA));
}

static merging choose_merging(logic_state logic, const shale_target_blend *blend,
                              const shale_format_info *format) {
    shale_channel_type type = format->channels[0].type;
    if (logic.enable &&
        (type == SHALE_CHANNEL_UNORM || type == SHALE_CHANNEL_SNORM || format_is_integer(format)))
        return MERGE_LOGIC;
    bool bytes = format->format == SHALE_FORMAT_RGBA8 || format->format == SHALE_FORMAT_BGRA8;
    bool blends = blend->enable && !logic.enable && !format_is_integer(format);
    if (!blends && type == SHALE_CHANNEL_SHARED_EXPONENT && blend->disabled_channels)
        return MERGE_CHANNELS;
    if (!blends)
        return bytes ? MERGE_REPLACE_BYTES : MERGE_REPLACE;
    if (bytes && multiplies(blend))
        return MERGE_MULTIPLY_BYTES;
    return bytes && is_byte_equation(blend->color) && is_byte_equation(blend->alpha) &&
                   blend->color.destination == blend->alpha.destination
               ? MERGE_BLEND_BYTES
               : MERGE_BLEND;
}

// Returns whether each fragment replaces all that every attachment holds.
static bool plan_colors(output_plan *plan, const raster_pipeline *pipeline, const pass *current) {
    bool replaces_all = true;
    for (uint32_t attachment = 0; attachment < SHALE_MAX_COLOR_TARGETS; attachment++) {
        const shale_format_info *format = current->attachments[attachment].format;
        const shale_target_blend *blend = &pipeline->state->blend.targets[attachment];
        if (!format)
            continue;
        uint32_t present = (1u << format->channel_count) - 1;
        uint32_t written =
            has_output(pipeline, attachment) ? present & ~blend->disabled_channels : 0;
        color_plan color = {
            .attachment = attachment,
            .method = choose_merging(pipeline->state->logic, blend, format),
            .fades_alpha = plan->fades_alpha && attachment == 0 && !format_is_integer(format),
            .replaces_alpha =
                pipeline->state->multisample.alpha_to_one && !format_is_integer(format),
            .keeps_bits = written != present,
            .bytes = {blend->color.source == SHALE_FACTOR_SRC_ALPHA,
                      blend->alpha.source == SHALE_FACTOR_SRC_ALPHA,
                      blend->color.destination == SHALE_FACTOR_ONE_MINUS_SRC_ALPHA},
        };
        color.reads_target = color.method != MERGE_REPLACE && color.method != MERGE_REPLACE_BYTES;
        color.keeps_bits |= color.method == MERGE_LOGIC; // it would set those that no channel has
        color.swaps_red_and_blue =
            format->format == SHALE_FORMAT_BGRA8 && color.method >= MERGE_REPLACE_BYTES;
        format_channel_bits(format, written, color.written_bits);
        replaces_all &= !color.reads_target && !color.keeps_bits;
        plan->has_order |= written && color.reads_target;
        plan->written_attachments |= (uint32_t)(written != 0) << attachment;
        if (written)
            plan->colors[plan->color_count++] = color;
    }
    return replaces_all;
}

static void plan_tests(output_plan *plan, const raster_pipeline *pipeline, const pass *current) {
    const draw_state *state = pipeline->state;
    const shale_format_info *format = current->attachments[DEPTH_ATTACHMENT].format;
    bool has_depth = format && format->has_depth;
    plan->tests_depth = has_depth && state->depth.test;
    plan->writes_depth = plan->tests_depth && state->depth.write;
    shale_compare_op op = state->depth.compare;
    plan->depth_sign = (float)((op == SHALE_COMPARE_LESS || op == SHALE_COMPARE_LESS_EQUAL) -
                               (op == SHALE_COMPARE_GREATER || op == SHALE_COMPARE_GREATER_EQUAL));
    plan->tests_bounds = has_depth && state->depth.bounds_test;
    plan->tests_stencil = format && format->has_stencil && state->stencil.test;
    plan->written_attachments |= (uint32_t)(plan->writes_depth || plan->tests_stencil)
                                 << DEPTH_ATTACHMENT;
    plan->has_bias =
        has_depth && pipeline->assembled == SHAPE_TRIANGLE &&
        (state->raster.depth_bias.constant != 0 || state->raster.depth_bias.slope != 0);
}

static void plan_coverage(output_plan *plan, const raster_pipeline *pipeline, const pass *current) {
    const draw_state *state = pipeline->state;
    plan->conservative =
        pipeline->drawn == SHAPE_TRIANGLE ? state->conservative : SHALE_CONSERVATIVE_OFF;
    plan->least_offset = current->least_offset;
    plan->greatest_offset = current->greatest_offset;
    if (plan->conservative != SHALE_CONSERVATIVE_OVER)
        return;
    if (state->extra_overestimation > 0)
        plan->margin =
            (int32_t)ceilf(MIN(state->extra_overestimation, MOST_OVERESTIMATION) * SUBPIXELS);
    // One more, since the right and the bottom of a box now count.
    plan->least_offset = -plan->margin - 1;
    plan->greatest_offset = SUBPIXELS + plan->margin;
}

static void plan_rates(output_plan *plan, const raster_pipeline *pipeline, const pass *current) {
    const stage *shader = &pipeline->shaders->stages[SHALE_STAGE_FRAGMENT];
    const rate_state *coarse = &pipeline->state->coarse;
    plan->is_coarse = (coarse->rate || (coarse->with_primitive && pipeline->layout.shading_rate) ||
                       (coarse->with_attachment && current->rates.view)) &&
                      shader->info && !shader->info->facts.per_sample &&
                      !pipeline->state->multisample.sample_shading;
    if (!plan->is_coarse)
        return;
    plan->needs_coverage = stage_uses(shader, IN_SAMPLE_MASK);
    for (uint32_t row = 0; row < pipeline->layout.varying_count; row++)
        plan->needs_coverage |= pipeline->layout.varyings[row].point == AT_CENTROID;
}

static void plan_inputs(output_plan *plan, const raster_pipeline *pipeline, const pass *current) {
    const stage *shader = &pipeline->shaders->stages[SHALE_STAGE_FRAGMENT];
    plan->needs_facing = plan->tests_stencil || stage_uses(shader, IN_FRONT_FACING);
    plan->needs_depth =
        plan->tests_depth || plan->has_bias || stage_uses(shader, IN_FRAG_COORD + 2);
    plan->needs_weights = pipeline->layout.clip_count || stage_uses(shader, IN_FRAG_COORD + 3);
    bool moves_inputs = plan->per_sample; // from the pixel's centre
    for (uint32_t row = 0; row < pipeline->layout.varying_count; row++) {
        plan->needs_weights |= pipeline->layout.varyings[row].point < AT_CORNER;
        moves_inputs |= current->samples > 1 && pipeline->layout.varyings[row].point == AT_CENTROID;
    }
    for (fixed_port word = IN_PLANES; word <= IN_PLANES_LAST; word++)
        plan->reads_planes |= stage_uses(shader, word);
    plan->needs_weights |= plan->reads_planes;
    for (fixed_port word = IN_FRONT_FACING; word <= IN_SAMPLE_POSITIONS_LAST; word++)
        plan->has_rare_inputs |= stage_uses(shader, word);
    plan->has_rare_inputs |= stage_uses(shader, IN_PRIMITIVE_ID);
    plan->caches_interpolants = !moves_inputs && pipeline->drawn != SHAPE_LINE &&
                                !pipeline->layout.has_linear &&
                                pipeline->layout.varying_count <= CACHED_ROWS &&
                                !stage_uses(shader, IN_FRAG_COORD + 3) && !plan->needs_coverage;
    if (shader->info && !plan->needs_quads)
        plan->few_pixels = shader->info->cost < COSTLY_SHADER ? FEW_PIXELS : FEW_COSTLY_PIXELS;
}

// Whether a stencil comes out the same, however many fragments pass the depth test after the first.
static bool stencil_settles(const shale_stencil_state *stencil) {
    const shale_stencil_face *front = &stencil->front, *back = &stencil->back;
    if (front->on_fail || front->on_depth_fail || back->on_fail || back->on_depth_fail ||
        front->on_pass != back->on_pass)
        return false;
    return front->on_pass == SHALE_STENCIL_KEEP ||
           (front->on_pass == SHALE_STENCIL_REPLACE && front->compare == SHALE_COMPARE_ALWAYS &&
            back->compare == SHALE_COMPARE_ALWAYS && front->reference == back->reference &&
            front->protected_bits == back->protected_bits);
}

// Whether depths are sure to lie between those of the corners, and the nearest decides all.
static bool nearest_wins(const output_plan *plan, const raster_pipeline *pipeline) {
    const draw_state *state = pipeline->state;
    bool is_bounded = pipeline->drawn == SHAPE_TRIANGLE && !plan->has_bias && !plan->conservative &&
                      !state->skips_depth_clip && !state->depth.unrestricted &&
                      !pipeline->shaders->chooses_viewport;
    for (uint32_t i = 0; i < plan->color_count; i++)
        if (plan->colors[i].reads_target)
            return false;
    return is_bounded && plan->plain_test && plan->writes_depth && plan->depth_sign != 0 &&
           !plan->counts && (!plan->tests_stencil || stencil_settles(&state->stencil));
}

static finishing choose_finishing(const output_plan *plan, uint32_t samples, bool replaces_all) {
    if (plan->tests_late || plan->drops_samples || plan->fades_alpha || plan->is_traced ||
        plan->per_sample || plan->enabled_samples != (1u << samples) - 1)
        return FINISH_EACH_SAMPLE;
    return samples > 1 && replaces_all ? FINISH_BY_REPLACING : FINISH_BY_MERGING;
}

void output_plan_make(output_plan *plan, const raster_pipeline *pipeline, const pass *current) {
    const draw_state *state = pipeline->state;
    const stage *shader = &pipeline->shaders->stages[SHALE_STAGE_FRAGMENT];
    shader_facts facts = shader->info ? shader->info->facts : (shader_facts){0};
    *plan = (output_plan){
        .order = facts.writes_memory ? pipeline->order : ORDER_FREE,
        .per_sample =
            current->samples > 1 && (facts.per_sample || state->multisample.sample_shading),
        .is_traced = pipeline->shaders->stages[last_before_rasterizer(pipeline->shaders)]
                         .info->facts.traces_pixel,
        .needs_quads = facts.uses_quads || facts.uses_subgroups,
        .trims_lines = line_is_rectangle(pipeline->line) || pipeline->line.is_stippled,
        .fades_alpha = pipeline->line.mode == LINE_SMOOTH &&
                       pipeline->shaders->colors[0][ALPHA_CHANNEL] != NO_REGISTER,
        .enabled_samples = ((1u << current->samples) - 1) & ~state->multisample.disabled_samples,
    };
    // A batch runs once for each sample, so a later fragment's first would precede an earlier's
    // last.
    plan->shades_apart = pipeline->order == ORDER_IN_PIXEL &&
                         (plan->per_sample || !program_pixel_order(shader->code)->shares_batches);
    plan->clips_samples = plan->trims_lines || pipeline->layout.clip_count;
    bool replaces_all = plan_colors(plan, pipeline, current);
    plan_tests(plan, pipeline, current);
    plan_coverage(plan, pipeline, current);
    plan_rates(plan, pipeline, current);
    plan_inputs(plan, pipeline, current);

    bool has_tests = plan->tests_depth || plan->tests_bounds || plan->tests_stencil;
    plan->drops_samples = stage_uses(shader, OUT_DISCARDED) ||
                          stage_uses(shader, OUT_SAMPLE_MASK) ||
                          (shader->code && state->multisample.alpha_to_coverage);
    bool sees_neighbours = facts.writes_memory || facts.must_run || facts.uses_subgroups ||
                           (plan->needs_quads &&
                            (stage_uses(shader, IN_HELPER) || stage_uses(shader, IN_SAMPLE_MASK)));
    plan->exports_stencil = plan->tests_stencil && stage_uses(shader, OUT_STENCIL_REFERENCE) &&
                            !facts.early_fragment_tests;
    bool may_filter =
        !sees_neighbours && !stage_uses(shader, OUT_FRAG_DEPTH) && !plan->exports_stencil;
    bool may_test_first =
        may_filter && !(plan->drops_samples && (plan->writes_depth || plan->tests_stencil));
    plan->tests_early = has_tests && (facts.early_fragment_tests || may_test_first);
    plan->tests_late = has_tests && !plan->tests_early;
    plan->has_order |= plan->tests_late;
    const query_counters *counters = pipeline->counters;
    bool counts_samples = counters && counters->samples_passed;
    bool counts_fragments = counts_statistic(counters, STATISTIC_FRAGMENT_INVOCATIONS);
    plan->counts = counts_samples || counts_fragments;
    plan->counts_late =
        counts_samples && !facts.early_fragment_tests && (plan->tests_late || plan->drops_samples);
    plan->finish = choose_finishing(plan, current->samples, replaces_all);
    // A fragment that fails now would fail later too, unless depth can move both ways. Whether it
    // does fail now depends on the batches, which no statistic may show.
    bool filters =
        may_filter && state->depth.compare != SHALE_COMPARE_NOT_EQUAL && !counts_fragments;
    plan->plain = !plan->is_traced && !(plan->clips_samples && pipeline->drawn != SHAPE_TRIANGLE) &&
                  !plan->tests_bounds && !(plan->needs_coverage && current->samples == 1) &&
                  (plan->tests_early || !plan->tests_stencil);
    plan->plain_test = plan->plain && plan->tests_depth && (plan->tests_early || filters);
    plan->plain_write = plan->plain && plan->writes_depth && plan->tests_early;
    plan->may_be_sorted = may_filter && !facts.post_depth_coverage &&
                          !(plan->drops_samples && plan->tests_early) &&
                          nearest_wins(plan, pipeline);

    if (!plan->color_count && !facts.writes_memory && !facts.must_run && !plan->tests_late &&
        !plan->counts_late)
        plan->method = SHADE_NOTHING;
    else if (facts.uses_subgroups || plan->order >= ORDER_IN_TURNS)
        plan->method = SHADE_IN_WAVES;
    else if (replaces_all && current->samples == 1 && !sees_neighbours && !plan->drops_samples &&
             !plan->tests_late && !plan->needs_coverage)
        plan->method = SHADE_VISIBLE;
    else
        plan->method = SHADE_IN_ORDER;
}

// The least difference that the depth format can show.
static float depth_resolution(const pass *current, const char *const corners[SHAPE_TRIANGLE]) {
    shale_channel depth =
        current->attachments[DEPTH_ATTACHMENT].format->channels[SHALE_DEPTH_CHANNEL];
    int32_t exponent = FLOAT_BIAS - depth.bits;
    if (depth.type == SHALE_CHANNEL_FLOAT) {
        uint32_t largest = 0;
        for (int i = 0; i < SHAPE_TRIANGLE; i++)
            largest = MAX(largest, float_bits(vertex_on_screen(corners[i])->z) & INT32_MAX);
        exponent = (int32_t)(largest >> FLOAT_FRACTION_BITS) - FLOAT_FRACTION_BITS;
    }
    return float_from_bits((uint32_t)MAX(exponent, 0) << FLOAT_FRACTION_BITS);
}

float output_depth_bias(const pass *current, shale_depth_bias bias, const float gradients[2],
                        const char *const corners[SHAPE_TRIANGLE]) {
    float slope = SUBPIXELS * MAX(fabsf(gradients[0]), fabsf(gradients[1]));
    float sum =
        product(slope, bias.slope) + product(depth_resolution(current, corners), bias.constant);
    bool passes_clamp = bias.clamp > 0 ? sum > bias.clamp : bias.clamp < 0 && sum < bias.clamp;
    return passes_clamp ? bias.clamp : sum;
}
