// The lists of names here are in the order of the API's enums.
#include "harness/amber/parse_state.h"

shale_graphics_state amber_default_state(void) {
    shale_graphics_state state = {
        .depth.compare = SHALE_COMPARE_ALWAYS,
        .stencil = {.front.compare = SHALE_COMPARE_ALWAYS, .back.compare = SHALE_COMPARE_ALWAYS},
    };
    state.blend.targets[0].color.source = state.blend.targets[0].alpha.source = SHALE_FACTOR_ONE;
    return state;
}

static float parse_keyed_float(amber_lexer *lexer, const char *key) {
    lexer_expect(lexer, key);
    return lexer_float(lexer);
}

// VIEWPORT x y SIZE w h [MIN_DEPTH a] [MAX_DEPTH b]
void amber_parse_viewport(amber_script *script, amber_pipeline *pipeline) {
    amber_lexer *lexer = &script->lexer;
    shale_viewport viewport = {.max_depth = 1};
    viewport.x = lexer_float(lexer);
    viewport.y = lexer_float(lexer);
    viewport.width = parse_keyed_float(lexer, "SIZE");
    if (viewport.width == 0)
        SYNTAX_ERROR(lexer, "a viewport needs a width");
    viewport.height = lexer_float(lexer);
    while (lexer_has_word(lexer)) {
        bool is_max = lexer_choice(lexer, NAMES("MIN_DEPTH", "MAX_DEPTH"));
        *(is_max ? &viewport.max_depth : &viewport.min_depth) = lexer_float(lexer);
    }
    pipeline->viewport = viewport;
}

void amber_parse_polygon_mode(amber_script *script, amber_pipeline *pipeline) {
    pipeline->state.raster.polygon_mode =
        lexer_choice(&script->lexer, NAMES("fill", "line", "point"));
}

void amber_parse_patch_points(amber_script *script, amber_pipeline *pipeline) {
    pipeline->state.input.patch_points = lexer_count(&script->lexer, 1, SHALE_MAX_PATCH_POINTS);
}

// DEPTH, then lines of: key value, then END
void amber_parse_depth(amber_script *script, amber_pipeline *pipeline) {
    enum { TEST, WRITE, CLAMP, COMPARE_OP, BOUNDS, BIAS };
    static const char *const keys[] = {"TEST", "WRITE", "CLAMP", "COMPARE_OP", "BOUNDS", "BIAS"};
    amber_lexer *lexer = &script->lexer;
    shale_graphics_state *state = &pipeline->state;
    FOR_EACH_LINE_OF_BLOCK (lexer) {
        switch (lexer_choice(lexer, NAMES_OF(keys))) {
        case TEST: state->depth.test = lexer_on_or_off(lexer); break;
        case WRITE: state->depth.write = lexer_on_or_off(lexer); break;
        case CLAMP: state->raster.depth_clamp = lexer_on_or_off(lexer); break;
        case COMPARE_OP: state->depth.compare = amber_parse_comparison(script); break;
        case BOUNDS: // Amber has no way to switch the test on
            state->depth.min_bound = parse_keyed_float(lexer, "min");
            state->depth.max_bound = parse_keyed_float(lexer, "max");
            break;
        default:
            state->raster.depth_bias.constant = parse_keyed_float(lexer, "constant");
            state->raster.depth_bias.clamp = parse_keyed_float(lexer, "clamp");
            state->raster.depth_bias.slope = parse_keyed_float(lexer, "slope");
        }
    }
}

static shale_stencil_op parse_stencil_op(amber_lexer *lexer) {
    return lexer_choice(lexer, NAMES("keep", "zero", "replace", "increment_and_clamp",
                                     "decrement_and_clamp", "invert", "increment_and_wrap",
                                     "decrement_and_wrap"));
}

static uint8_t parse_stencil_bits(amber_lexer *lexer) {
    return (uint8_t)lexer_count(lexer, 0, UINT32_MAX);
}

// STENCIL front | back | front_and_back, then lines of: key value, then END
void amber_parse_stencil(amber_script *script, amber_pipeline *pipeline) {
    enum { FRONT, BACK, BOTH };
    enum { TEST, FAIL_OP, PASS_OP, DEPTH_FAIL_OP, COMPARE_OP, COMPARE_MASK, WRITE_MASK, REFERENCE };
    static const char *const keys[] = {"TEST",       "FAIL_OP",      "PASS_OP",    "DEPTH_FAIL_OP",
                                       "COMPARE_OP", "COMPARE_MASK", "WRITE_MASK", "REFERENCE"};
    amber_lexer *lexer = &script->lexer;
    shale_stencil_state *stencil = &pipeline->state.stencil;
    int faces = lexer_choice(lexer, NAMES("front", "back", "front_and_back"));
    shale_stencil_face *face = faces == BACK ? &stencil->back : &stencil->front;
    FOR_EACH_LINE_OF_BLOCK (lexer) {
        switch (lexer_choice(lexer, NAMES_OF(keys))) {
        case TEST: stencil->test = lexer_on_or_off(lexer); break;
        case FAIL_OP: face->on_fail = parse_stencil_op(lexer); break;
        case PASS_OP: face->on_pass = parse_stencil_op(lexer); break;
        case DEPTH_FAIL_OP: face->on_depth_fail = parse_stencil_op(lexer); break;
        case COMPARE_OP: face->compare = amber_parse_comparison(script); break;
        case COMPARE_MASK: face->ignored_bits = ~parse_stencil_bits(lexer); break;
        case WRITE_MASK: face->protected_bits = ~parse_stencil_bits(lexer); break;
        default: face->reference = parse_stencil_bits(lexer);
        }
    }
    if (faces == BOTH)
        stencil->back = stencil->front;
}

static shale_blend_factor parse_factor(amber_lexer *lexer) {
    static const char *const factors[SHALE_FACTOR_COUNT] = {"zero",
                                                            "one",
                                                            "src_color",
                                                            "one_minus_src_color",
                                                            "dst_color",
                                                            "one_minus_dst_color",
                                                            "src_alpha",
                                                            "one_minus_src_alpha",
                                                            "dst_alpha",
                                                            "one_minus_dst_alpha",
                                                            "constant_color",
                                                            "one_minus_constant_color",
                                                            "constant_alpha",
                                                            "one_minus_constant_alpha",
                                                            "src_alpha_saturate",
                                                            "src1_color",
                                                            "one_minus_src1_color",
                                                            "src1_alpha",
                                                            "one_minus_src1_alpha"};
    return lexer_choice(lexer, NAMES_OF(factors));
}

// BLEND, then lines of: key value, then END
void amber_parse_blend(amber_script *script, amber_pipeline *pipeline) {
    enum { SOURCE, DESTINATION, OPERATION, KEYS_PER_EQUATION };
    static const char *const keys[] = {"SRC_COLOR_FACTOR", "DST_COLOR_FACTOR", "COLOR_OP",
                                       "SRC_ALPHA_FACTOR", "DST_ALPHA_FACTOR", "ALPHA_OP"};
    amber_lexer *lexer = &script->lexer;
    shale_target_blend *targets = pipeline->state.blend.targets;
    targets[0].enable = true;
    FOR_EACH_LINE_OF_BLOCK (lexer) {
        int key = lexer_choice(lexer, NAMES_OF(keys));
        shale_blend_equation *equation =
            key < KEYS_PER_EQUATION ? &targets->color : &targets->alpha;
        switch (key % KEYS_PER_EQUATION) {
        case SOURCE: equation->source = parse_factor(lexer); break;
        case DESTINATION: equation->destination = parse_factor(lexer); break;
        default:
            equation->op =
                lexer_choice(lexer, NAMES("add", "subtract", "reverse_subtract", "min", "max"));
        }
    }
    for (int i = 1; i < SHALE_MAX_COLOR_TARGETS; i++)
        targets[i] = targets[0];
}
