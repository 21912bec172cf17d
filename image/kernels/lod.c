// Each lane's level of detail, in fixed point, and the taps of anisotropic filtering.
#include "image/kernels/cube.h"
#include "image/kernels/sampling.h"
#include "image/quads.h"

enum { MAX_BIAS = 16, QUAD_LANES = 4 };

// How the coordinates change from one pixel to the next, to the right and downwards.
typedef struct gradients {
    vf32 along[2][3];
} gradients;

// Half the logarithm, from the exponent and 8 bits of fraction. For each of those 256 fractions f,
// the polynomial rounds to the same integer as 128 * log2(1 + f). All that follows waits for this,
// so its terms are paired. `squared` is not NaN.
ALWAYS_INLINE vi32 lod_of_squared_length(vf32 squared) {
    vi32 bits = (vi32)squared;
    vf32 f = (vf32)((bits & 0x7F8000) | (vi32)vf32_splat(1)) - 1, f2 = f * f;
    vf32 low = f * 183.839964f + 0.0247123519f, middle = f * 40.0759446f - 85.7741147f;
    vf32 curve = (low + f2 * middle) + f2 * f2 * -10.1868114f;
    return ((bits >> 23) - 127) * (LOD_ONE / 2) + vi32_rounded(curve);
}

// Of two squares. A NaN counts as 0.
ALWAYS_INLINE vf32 larger_square(vf32 a, vf32 b) {
    return vf32_at_least(a, vf32_at_least(b, vf32_splat(0)));
}

// In texels of the view's first level.
ALWAYS_INLINE vf32 squared_length(const sampling *job, int axes, const vf32 step[3]) {
    vf32 sum = {0};
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        if (axis >= axes)
            break;
        vf32 texels = step[axis] * (float)job->view->levels.extent[axis][0];
        sum = axis == 0 ? vf32_mul(texels, texels) : sum + vf32_mul(texels, texels);
    }
    return sum;
}

ALWAYS_INLINE vf32 longer_step(const sampling *job, int axes, const gradients *change) {
    return larger_square(squared_length(job, axes, change->along[0]),
                         squared_length(job, axes, change->along[1]));
}

// In a pass of its own, this does not wait on a long chain of results.
static void lods_of_squared_lengths(lanes *values) {
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++)
        VI32(values)[v] = lod_of_squared_length(VF32(values)[v]);
}

// One vector of an anisotropy, and its LOD.
typedef struct tapped_lod {
    vi32 lod, taps;
    vf32 span[2];
} tapped_lod;

ALWAYS_INLINE tapped_lod anisotropic_lod(const sampling *job, const gradients *change) {
    vf32 across = squared_length(job, 2, change->along[0]),
         down = squared_length(job, 2, change->along[1]);
    vf32 longer = larger_square(across, down), shorter = vf32_min(across, down);
    vi32 taps = vi32_splat(1), minified = longer > 1;
    for (int n = 1; n < job->sampler->max_anisotropy; n++) {
        vi32 too_few = minified & ((float)(n * n) * shorter < longer);
        if (!mask_bits(too_few))
            break;
        taps -= too_few;
    }
    tapped_lod found = {lod_of_squared_length(longer / vf32_from_i32(taps * taps)), taps};
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        vf32 span = vf32_select(across > down, change->along[0][axis], change->along[1][axis]);
        found.span[axis] = (vf32)((vi32)span & (taps > 1));
    }
    return found;
}

// Undoes the transposition of four vectors' quads.
ALWAYS_INLINE void spread_over_quads(vu32 quads, lanes *batch, int first_vector) {
    UNROLLED
    for (int i = 0; i < QUAD_LANES; i++)
        VU32(batch)[first_vector + i] = fill_groups(quads, i);
}

// A quad has one LOD, so the quads of four vectors are transposed into one and done together.
ALWAYS_INLINE void lod_of_whole_quads(const sampling *job, int axes, lanes *lod,
                                      anisotropy *stretch) {
    for (int v = 0; v < BATCH_VECTORS; v += QUAD_LANES) {
        gradients change = {0};
        UNROLLED
        for (int axis = 0; axis < axes; axis++) {
            vu32 pixels[QUAD_LANES];
            transpose_groups(&VU32(job->axes[axis].coordinate)[v], pixels);
            change.along[0][axis] = (vf32)pixels[1] - (vf32)pixels[0];
            change.along[1][axis] = (vf32)pixels[2] - (vf32)pixels[0];
        }
        if (!stretch) {
            spread_over_quads((vu32)lod_of_squared_length(longer_step(job, axes, &change)), lod, v);
            continue;
        }
        tapped_lod quads = anisotropic_lod(job, &change);
        spread_over_quads((vu32)quads.lod, lod, v);
        spread_over_quads((vu32)quads.taps, &stretch->taps, v);
        spread_over_quads((vu32)quads.span[0], &stretch->span[0], v);
        spread_over_quads((vu32)quads.span[1], &stretch->span[1], v);
    }
}

// A derivative that needs an inactive lane is 0.
ALWAYS_INLINE gradients quad_gradients(const lanes *const coordinates[3], uint64_t active,
                                       int vector) {
    vu32 mask =
        active == UINT64_MAX ? ~(vu32){0} : (vu32)mask_from_bits(vector_bits(active, vector));
    gradients change;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        vu32 at = (vu32)integer_argument(coordinates[axis], vector);
        UNROLLED
        for (int i = 0; i < 2; i++) {
            vf32 step = (vf32)fill_groups(at, 1 + i) - (vf32)fill_groups(at, 0);
            change.along[i][axis] =
                (vf32)((vu32)step & fill_groups(mask, 0) & fill_groups(mask, 1 + i));
        }
    }
    return change;
}

ALWAYS_INLINE vf32 face_derivative(vf32 at, vf32 step, vf32 distance, vf32 distance_step) {
    return 0.5f * (vf32_mul(distance, step) - vf32_mul(at, distance_step)) /
           vf32_mul(distance, distance);
}

// Turns the gradients of a direction into those on each lane's own face.
ALWAYS_INLINE void project_gradients(const vf32 direction[3], gradients *change) {
    cube_face face = face_of_direction(direction);
    face_point at = point_on_face(face, direction);
    UNROLLED
    for (int i = 0; i < 2; i++) {
        face_point step = point_on_face(face, change->along[i]);
        change->along[i][0] = face_derivative(at.s, step.s, at.distance, step.distance);
        change->along[i][1] = face_derivative(at.t, step.t, at.distance, step.distance);
    }
}

// The same for whole quads that share a face. Its signs do not matter to a squared length.
static void lod_on_one_face(const sampling *job, const lanes *const direction[3], lanes *lod) {
    const uint8_t *order = job->face_axes;
    const lanes *const point[3] = {direction[order[0]], direction[order[1]], direction[order[2]]};
    for (int v = 0; v < BATCH_VECTORS; v++) {
        gradients change = quad_gradients(point, UINT64_MAX, v);
        vf32 at[3];
        read_vector(point, v, at);
        UNROLLED
        for (int i = 0; i < 4; i++) {
            vf32 *step = change.along[i / 2];
            step[i % 2] = face_derivative(at[i % 2], step[i % 2], at[2], step[2]);
        }
        VF32(lod)[v] = longer_step(job, 2, &change);
    }
    lods_of_squared_lengths(lod);
}

static void lod_of_each_lane(const sampling *job, const image_op *op,
                             const lanes *const args[IMAGE_ARG_COUNT], uint64_t active, lanes *lod,
                             anisotropy *stretch) {
    for (int v = 0; v < BATCH_VECTORS; v++) {
        gradients change;
        if (op->implicit_lod) {
            change = quad_gradients(&args[IMAGE_ARG_X], active, v);
        } else {
            read_vector(&args[IMAGE_ARG_DDX_X], v, change.along[0]);
            read_vector(&args[IMAGE_ARG_DDY_X], v, change.along[1]);
        }
        if (job->shape == IMAGE_CUBE) {
            vf32 direction[3];
            read_vector(&args[IMAGE_ARG_X], v, direction);
            project_gradients(direction, &change);
        }
        if (!stretch) {
            VF32(lod)[v] = longer_step(job, shape_axes(job->shape), &change);
            continue;
        }
        tapped_lod found = anisotropic_lod(job, &change);
        VI32(lod)[v] = found.lod;
        VI32(&stretch->taps)[v] = found.taps;
        VF32(&stretch->span[0])[v] = found.span[0];
        VF32(&stretch->span[1])[v] = found.span[1];
    }
    if (!stretch)
        lods_of_squared_lengths(lod);
}

void sampling_lod(const sampling *job, const image_op *op, const lanes *const args[IMAGE_ARG_COUNT],
                  uint64_t active, lanes *lod, anisotropy *stretch) {
    bool by_quads = op->implicit_lod && quads_are_whole(active);
    if (by_quads && job->shape <= IMAGE_2D) {
        lod_of_whole_quads(job, 2, lod, stretch);
    } else if (by_quads && job->shape == IMAGE_3D) {
        lod_of_whole_quads(job, 3, lod, NULL);
    } else if (by_quads && job->face_axes) {
        lod_on_one_face(job, &args[IMAGE_ARG_X], lod);
    } else if (has_derivatives(op, args)) {
        lod_of_each_lane(job, op, args, active, lod, stretch);
    } else {
        const lanes *given = args[IMAGE_ARG_LOD];
        UNROLLED
        for (int v = 0; v < BATCH_VECTORS; v++)
            VI32(lod)[v] = given ? fixed_lod(VF32(given)[v], LOD_LIMIT) : (vi32){0};
    }
    float bias = job->sampler->lod_bias;
    if (args[IMAGE_ARG_BIAS] || bias != 0)
        for (int v = 0; v < BATCH_VECTORS; v++)
            VI32(lod)[v] += fixed_lod(float_argument(args[IMAGE_ARG_BIAS], v) + bias, MAX_BIAS);
}
