// From the directions that sample a cube to each lane's face, and its coordinates there.
#include "image/kernels/cube.h"
#include "image/kernels/sampling.h"

ALWAYS_INLINE void place_on_face(face_point point, int vector, derived_arguments *derived) {
    VF32(&derived->on_face[0])[vector] = 0.5f * (point.s / point.distance) + 0.5f;
    VF32(&derived->on_face[1])[vector] = 0.5f * (point.t / point.distance) + 0.5f;
}

// Most batches keep to one face, and need no choice for each lane. Returns false unless every
// active lane is clearly on the face of the first.
static bool keep_to_one_face(sampling *job, uint64_t active, derived_arguments *restrict derived) {
    const int first = __builtin_ctzll(active);
    const float x = job->axes[0].coordinate->f32[first], y = job->axes[1].coordinate->f32[first],
                z = job->axes[2].coordinate->f32[first];
    const float side = __builtin_fabsf(x), height = __builtin_fabsf(y);
    const int face = __builtin_fabsf(z) > MAX(side, height) ? 4 + (z < 0)
                     : height > side                        ? 2 + (y < 0)
                                                            : x < 0;
    const face_frame *frame = &face_frames[face];
    const lanes *components[3];
    for (int i = 0; i < 3; i++)
        components[i] = job->axes[frame->axes[i]].coordinate;
    uint64_t on_face = 0;
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
#define COMPONENT(i) with_sign(VF32(components[i])[v], vi32_splat(frame->signs[i]))
        face_point point = {COMPONENT(0), COMPONENT(1), COMPONENT(2)};
#undef COMPONENT
        on_face |= batch_bits(
            (vf32_abs(point.s) < point.distance) & (vf32_abs(point.t) < point.distance), v);
        place_on_face(point, v, derived);
    }
    if (active & ~on_face)
        return false;
    batch_fill(&derived->faces, (uint32_t)face);
    job->face_axes = frame->axes;
    return true;
}

static void choose_each_face(const lanes *const args[IMAGE_ARG_COUNT], derived_arguments *derived) {
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vf32 direction[3];
        read_vector(&args[IMAGE_ARG_X], v, direction);
        cube_face face = face_of_direction(direction);
        place_on_face(point_on_face(face, direction), v, derived);
        VI32(&derived->faces)[v] = face_index(face);
    }
}

void sampling_choose_faces(sampling *job, const lanes *const args[IMAGE_ARG_COUNT], uint64_t active,
                           derived_arguments *derived) {
    if (!keep_to_one_face(job, active, derived))
        choose_each_face(args, derived);
    for (int v = 0; job->layers && v < BATCH_VECTORS; v++)
        VI32(&derived->layers)[v] = VI32(job->layers)[v] * CUBE_FACES + VI32(&derived->faces)[v];
    job->layers = job->layers ? job->layers : &derived->faces;
    const image_sampler *sampler = job->sampler;
    job->faces = sampler->keeps_to_face ? NULL : &derived->faces;
    for (int axis = 0; axis < 2; axis++)
        job->axes[axis] =
            (sampling_axis){&derived->on_face[axis], NULL,
                            job->faces ? SHALE_ADDRESS_CLAMP : sampler->address[axis]};
}
