// Sampling from the top: prepares the coordinates, and combines taps, levels and slices.
#include "image/kernels/sampling.h"

static const lanes zeros;

// Room for a second value of each wanted channel.
typedef struct spare_channels {
    lanes values[TEXEL_CHANNELS];
    lanes *channels[TEXEL_CHANNELS];
} spare_channels;

ALWAYS_INLINE lanes *const *spare_like(spare_channels *spare,
                                       lanes *const channels[TEXEL_CHANNELS]) {
    UNROLLED
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        spare->channels[c] = channels[c] ? &spare->values[c] : NULL;
    return spare->channels;
}

ALWAYS_INLINE void blend_vectors(lanes *const channels[TEXEL_CHANNELS],
                                 const spare_channels *others, const lanes *weights,
                                 uint64_t active, bool all_finite) {
    lanes *const targets[TEXEL_CHANNELS] = {channels[0], channels[1], channels[2], channels[3]};
    FOR_ACTIVE_VECTORS (v, active) {
        vf32 weight = weight_as_float(VI32(weights)[v]);
        vi32 changes = mask_from_bits(vector_bits(active, v));
        UNROLLED
        for (int c = 0; c < TEXEL_CHANNELS; c++) {
            if (!targets[c])
                continue;
            vf32 *value = &VF32(targets[c])[v];
            vf32 step = vf32_mul(weight, VF32(&others->values[c])[v] - *value);
            *value = all_finite ? *value + (vf32)((vi32)step & changes)
                                : vf32_select(changes, vf32_canonical(*value + step), *value);
        }
    }
}

// The same for a whole batch of finite values, or of sums. Any word is the sum of a finite value.
ALWAYS_INLINE void blend_batches(lanes *const channels[TEXEL_CHANNELS],
                                 const spare_channels *others, const lanes *weights, bool of_sums) {
    vf32 fractions[BATCH_VECTORS];
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++)
        fractions[v] = weight_as_float(VI32(weights)[v]);
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        vu32 *values = VU32(channels[c]);
        if (!values)
            continue;
        UNROLLED
        for (int v = 0; v < BATCH_VECTORS; v++) {
            vu32 a = values[v], b = VU32(&others->values[c])[v];
            values[v] = (vu32)(of_sums ? blend(value_of_sum(a), value_of_sum(b), fractions[v])
                                       : blend((vf32)a, (vf32)b, fractions[v]));
        }
    }
}

static void finish_sums(lanes *const channels[TEXEL_CHANNELS]) {
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        vu32 *sums = VU32(channels[c]);
        if (!sums)
            continue;
        UNROLLED
        for (int v = 0; v < BATCH_VECTORS; v++)
            sums[v] = (vu32)value_of_sum(sums[v]);
    }
}

static void reduce_channels(const sampling *job, lanes *const channels[TEXEL_CHANNELS],
                            const spare_channels *others, const lanes *weights, uint64_t active) {
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        FOR_ACTIVE_VECTORS (v, channels[c] ? active : 0) {
            vf32 *value = &VF32(channels[c])[v];
            *value = reduce(job, *value, VF32(&others->values[c])[v], has_weight(VI32(weights)[v]));
        }
    }
}

// Moves the lanes in `active` towards `others`, and leaves any other as it is.
static void blend_channels(const sampling *job, lanes *const channels[TEXEL_CHANNELS],
                           const spare_channels *others, const lanes *weights, uint64_t active) {
    if (UNLIKELY(job->sampler->reduction))
        reduce_channels(job, channels, others, weights, active);
    else if (channel_is_float(job->view->format->channels[0]))
        blend_vectors(channels, others, weights, active, false);
    else if (active == UINT64_MAX)
        blend_batches(channels, others, weights, false);
    else
        blend_vectors(channels, others, weights, active, true);
}

static void sample_volume(const sampling *job, shale_filter filter, const plane *level,
                          lanes *const channels[TEXEL_CHANNELS]) {
    lanes slices[2], weights;
    footprints_slices(job, level, slices, filter == SHALE_FILTER_LINEAR ? &weights : NULL);
    const plane place = {level->active, level->level, level->levels, &slices[0]};
    if (filter == SHALE_FILTER_NEAREST) {
        filter_nearest(job, &place, channels);
    } else if (!filter_upright_volume(job, level, slices, &weights, channels)) {
        spare_channels behind;
        filter_two_slices(job, &place, &slices[1], channels, spare_like(&behind, channels));
        blend_channels(job, channels, &behind, &weights, place.active);
    }
}

static void list_level(const sampling *job, shale_filter filter, plane place) {
    tap_list *list = job->listed;
    bool is_linear = filter == SHALE_FILTER_LINEAR;
    lanes slices[2], weights;
    if (job->shape == IMAGE_3D) {
        footprints_slices(job, &place, slices, is_linear ? &weights : NULL);
        place.slices = &slices[0];
    }
    footprints_list(job, &place, is_linear ? LIST_LINEAR : LIST_NEAREST);
    if (job->shape != IMAGE_3D || !is_linear)
        return;
    uint32_t behind = list->count;
    place.slices = &slices[1];
    footprints_list(job, &place, LIST_LINEAR);
    while (behind < list->count)
        list->taps[behind++].has_weight &= weights.u32[list->lane] % WEIGHT_ONE != 0;
}

ALWAYS_INLINE void sample_level(const sampling *job, shale_filter filter, const plane *place,
                                lanes *const channels[TEXEL_CHANNELS]) {
    if (job->view->integer)
        filter = SHALE_FILTER_NEAREST;
    if (UNLIKELY(job->listed))
        list_level(job, filter, *place);
    else if (job->shape == IMAGE_3D)
        sample_volume(job, filter, place, channels);
    else if (filter == SHALE_FILTER_LINEAR)
        filter_linear(job, place, channels);
    else
        filter_nearest(job, place, channels);
}

ALWAYS_INLINE int32_t last_level(const sampling *job) {
    return job->sampler->mip == SHALE_MIP_NONE ? 0 : (int32_t)job->view->level_count - 1;
}

// The LODs that can be read, and how one is rounded to a level unless levels blend.
typedef struct lod_range {
    int32_t lowest, highest, half, whole;
} lod_range;

ALWAYS_INLINE lod_range range_of_lods(const sampling *job) {
    int32_t top = last_level(job) * LOD_ONE;
    int32_t lowest = MIN(MAX(job->min_lod, job->view->min_lod), top),
            highest = MAX(MIN(job->max_lod, top), lowest);
    bool blends = job->sampler->mip == SHALE_MIP_LINEAR && !job->view->integer;
    return (lod_range){lowest, highest, blends ? 0 : LOD_ONE / 2, blends ? -1 : -LOD_ONE};
}

ALWAYS_INLINE vi32 accessed_lod(lod_range range, vi32 lod) {
    return (vi32_clamp(lod, vi32_splat(range.lowest), vi32_splat(range.highest)) + range.half) &
           range.whole;
}

// What the LODs decide, which is the same for every tap.
typedef struct chosen_levels {
    lanes accessed, levels;
    int level;
    bool levels_differ;          // else all are `level`
    uint64_t between, magnified; // the lanes that blend two levels, and that take the other filter
} chosen_levels;

static void choose_levels(const sampling *job, const lanes *lod, uint64_t active,
                          chosen_levels *chosen) {
    const lod_range range = range_of_lods(job);
    int32_t first_lod = MIN(MAX(lod->i32[__builtin_ctzll(active)], range.lowest), range.highest);
    int32_t first_level = (first_lod + range.half) >> LOD_FRACTION_BITS;
    vi32 differences = {0};
    uint64_t on_a_level = 0, elsewhere = 0, magnified = 0;
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vi32 own = VI32(&chosen->accessed)[v] = accessed_lod(range, VI32(lod)[v]);
        differences |= own ^ first_level * LOD_ONE;
        on_a_level |= batch_bits((vu32)own << (32 - LOD_FRACTION_BITS) == 0, v);
    }
    if (mask_bits(differences >= LOD_ONE)) {
        UNROLLED
        for (int v = 0; v < BATCH_VECTORS; v++) {
            VI32(&chosen->levels)[v] = VI32(&chosen->accessed)[v] >> LOD_FRACTION_BITS;
            elsewhere |= batch_bits(VI32(&chosen->levels)[v] != first_level, v);
        }
    }
    if (job->sampler->mag_filter != job->sampler->min_filter)
        for (int v = 0; v < BATCH_VECTORS; v++)
            magnified |= batch_bits(VI32(lod)[v] <= 0, v);
    chosen->levels_differ = elsewhere & active;
    chosen->level = chosen->levels_differ ? 0 : first_level;
    chosen->between = ~on_a_level;
    chosen->magnified = magnified;
}

// A lane whose weight for the second level is 0 does not read it.
static void sample_levels(const sampling *job, shale_filter filter, const chosen_levels *chosen,
                          uint64_t active, lanes *const channels[TEXEL_CHANNELS]) {
    plane place = {active, chosen->level, chosen->levels_differ ? &chosen->levels : NULL,
                   job->layers};
    sample_level(job, filter, &place, channels);
    place.active &= chosen->between;
    const bool of_sums = filter == SHALE_FILTER_LINEAR && gives_sums(job);
    if (!place.active) {
        if (of_sums)
            finish_sums(channels);
        return;
    }
    place.level++;
    spare_channels coarser;
    sample_level(job, filter, &place, spare_like(&coarser, channels));
    if (of_sums)
        blend_batches(channels, &coarser, &chosen->accessed, true);
    else
        blend_channels(job, channels, &coarser, &chosen->accessed, place.active);
}

static void sample_isotropic(const sampling *job, const chosen_levels *chosen, uint64_t active,
                             lanes *const channels[TEXEL_CHANNELS]) {
    const image_sampler *sampler = job->sampler;
    uint64_t magnified = active & chosen->magnified;
    if (magnified == 0 || magnified == active) {
        sample_levels(job, magnified ? sampler->mag_filter : sampler->min_filter, chosen, active,
                      channels);
        return;
    }
    spare_channels near;
    sample_levels(job, sampler->min_filter, chosen, active & ~magnified, channels);
    sample_levels(job, sampler->mag_filter, chosen, magnified, spare_like(&near, channels));
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        FOR_ACTIVE_VECTORS (v, channels[c] ? magnified : 0) {
            vi32 *value = &VI32(channels[c])[v];
            *value = vi32_select(mask_from_bits(vector_bits(magnified, v)),
                                 VI32(&near.values[c])[v], *value);
        }
    }
}

// Moves the coordinates to tap number `tap`, counted from 1. Returns the lanes that have a later
// one.
static uint64_t place_tap(const sampling *job, const anisotropy *stretch, int tap,
                          lanes *restrict coordinates) {
    const lanes *const centres[2] = {job->axes[0].coordinate, job->axes[1].coordinate};
    uint64_t having = 0;
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vi32 taps = VI32(&stretch->taps)[v];
        vf32 along = (float)tap / vf32_from_i32(taps + 1) - 0.5f;
        UNROLLED
        for (int axis = 0; axis < 2; axis++) {
            vf32 step = vf32_mul(along, VF32(&stretch->span[axis])[v]);
            VF32(&coordinates[axis])[v] = VF32(centres[axis])[v] + step;
        }
        having |= batch_bits(taps > tap, v);
    }
    return having;
}

static void add_tap(const anisotropy *stretch, int tap, uint64_t active, const lanes *values,
                    lanes *sums) {
    if (active == UINT64_MAX) {
        UNROLLED
        for (int v = 0; v < BATCH_VECTORS; v++)
            VF32(sums)[v] += VF32(values)[v];
        return;
    }
    FOR_ACTIVE_VECTORS (v, active) {
        vf32 *sum = &VF32(sums)[v];
        *sum = vf32_select(VI32(&stretch->taps)[v] < tap, *sum, *sum + VF32(values)[v]);
    }
}

// A single tap stays as it is, even if it is a NaN or a denormal.
static void divide_by_taps(const anisotropy *stretch, lanes *sums) {
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vi32 taps = VI32(&stretch->taps)[v];
        vf32 *sum = &VF32(sums)[v];
        *sum = vf32_select(taps > 1, vf32_canonical(*sum / vf32_from_i32(taps)), *sum);
    }
}

static void reduce_tap(const sampling *job, uint64_t active, const lanes *values, lanes *extremes) {
    FOR_ACTIVE_VECTORS (v, active) {
        vf32 *extreme = &VF32(extremes)[v];
        *extreme = reduce(job, *extreme, VF32(values)[v], mask_from_bits(vector_bits(active, v)));
    }
}

static void sample_anisotropic(const sampling *job, const chosen_levels *chosen,
                               const anisotropy *stretch, uint64_t active,
                               lanes *const channels[TEXEL_CHANNELS]) {
    lanes coordinates[2];
    sampling moved = *job;
    moved.taps = stretch->taps.i32[__builtin_ctzll(active)];
    moved.axes[0].coordinate = &coordinates[0];
    moved.axes[1].coordinate = &coordinates[1];
    spare_channels later;
    spare_like(&later, channels);
    const bool sums = !job->sampler->reduction;
    int tap = 0;
    while (active) {
        uint64_t having_more = place_tap(job, stretch, ++tap, coordinates);
        sample_isotropic(&moved, chosen, active, tap == 1 ? channels : later.channels);
        for (int c = 0; tap > 1 && c < TEXEL_CHANNELS; c++) {
            if (channels[c] && sums)
                add_tap(stretch, tap, active, &later.values[c], channels[c]);
            else if (channels[c])
                reduce_tap(job, active, &later.values[c], channels[c]);
        }
        active &= having_more;
    }
    for (int c = 0; tap > 1 && sums && c < TEXEL_CHANNELS; c++)
        if (channels[c])
            divide_by_taps(stretch, channels[c]);
}

ALWAYS_INLINE bool is_anisotropic(const sampling *job, const image_op *op,
                                  const lanes *const args[IMAGE_ARG_COUNT]) {
    return job->sampler->max_anisotropy > 1 && job->shape == IMAGE_2D && !job->view->integer &&
           has_derivatives(op, args);
}

// The sampler's limits are usually applied with those of the view. A shader's minimum overrides
// them, and the choice of filter depends on them, so either needs them applied first.
static void clamp_early(sampling *job, const lanes *min_lod, lanes *lod) {
    vi32 lowest = vi32_splat(job->min_lod), highest = vi32_splat(job->max_lod);
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vi32 clamped = vi32_max(vi32_min(VI32(lod)[v], highest), lowest);
        if (min_lod)
            clamped = vi32_max(clamped, fixed_lod(VF32(min_lod)[v], LOD_LIMIT));
        VI32(lod)[v] = clamped;
    }
    job->max_lod = INT32_MAX;
}

static void sample_with_lod(sampling *job, const image_op *op,
                            const lanes *const args[IMAGE_ARG_COUNT], uint64_t active,
                            lanes *const channels[TEXEL_CHANNELS]) {
    lanes lod;
    anisotropy stretch;
    bool anisotropic = is_anisotropic(job, op, args);
    sampling_lod(job, op, args, active, &lod, anisotropic ? &stretch : NULL);
    if (args[IMAGE_ARG_MIN_LOD] || job->sampler->mag_filter != job->sampler->min_filter)
        clamp_early(job, args[IMAGE_ARG_MIN_LOD], &lod);
    chosen_levels chosen;
    choose_levels(job, &lod, active, &chosen);
    if (anisotropic)
        sample_anisotropic(job, &chosen, &stretch, active, channels);
    else
        sample_isotropic(job, &chosen, active, channels);
}

// Whether the LOD could make a difference.
ALWAYS_INLINE bool needs_lod(const sampling *job, const image_op *op,
                             const lanes *const args[IMAGE_ARG_COUNT]) {
    const image_sampler *sampler = job->sampler;
    if (last_level(job) == 0 && sampler->mag_filter == sampler->min_filter)
        return is_anisotropic(job, op, args);
    return has_derivatives(op, args) || args[IMAGE_ARG_LOD] || args[IMAGE_ARG_BIAS] ||
           args[IMAGE_ARG_MIN_LOD] || sampler->lod_bias != 0 || job->min_lod > 0 ||
           job->view->min_lod > 0;
}

// An exact sum is the same from either side.
static void allow_reflection(sampling *job) {
    for (sampling_axis *axis = job->axes; axis < job->axes + 2; axis++)
        axis->reflects =
            gives_sums(job) && !axis->offset && !job->sampler->unnormalized &&
            (axis->mode == SHALE_ADDRESS_MIRROR || axis->mode == SHALE_ADDRESS_MIRROR_ONCE);
}

ALWAYS_INLINE void sample(sampling *job, const image_op *op,
                          const lanes *const args[IMAGE_ARG_COUNT], uint64_t active,
                          lanes *const results[TEXEL_CHANNELS]) {
    const image_sampler *sampler = job->sampler;
    lanes *channels[TEXEL_CHANNELS] = {results[0]};
    if (!job->reference)
        route_channels(job->view, results, channels);
    if (UNLIKELY(has_mode(job, SHALE_ADDRESS_MIRROR) || has_mode(job, SHALE_ADDRESS_MIRROR_ONCE)))
        allow_reflection(job);
    if (needs_lod(job, op, args)) {
        sample_with_lod(job, op, args, active, channels);
    } else {
        sample_level(job, sampler->mag_filter, &(plane){active, .slices = job->layers}, channels);
        if (sampler->mag_filter == SHALE_FILTER_LINEAR && gives_sums(job))
            finish_sums(channels);
    }
    if (!job->reference)
        finish_results(job->view, channels, results);
}

static void gather(const sampling *job, const image_op *op, uint64_t active,
                   lanes *const results[CORNERS]) {
    int component = op->component % TEXEL_CHANNELS;
    int source = job->reference ? 0 : job->view->sources[component];
    if (source == CONSTANT_SOURCE)
        fill_results(results, job->view->constants[component]);
    else if (UNLIKELY(job->listed))
        footprints_list(job, &(plane){active, .slices = job->layers}, LIST_GATHERED);
    else
        filter_gather(job, &(plane){active, .slices = job->layers}, source, results);
}

static void query_lod(const sampling *job, const image_op *op,
                      const lanes *const args[IMAGE_ARG_COUNT], uint64_t active,
                      lanes *const results[TEXEL_CHANNELS]) {
    lanes unclamped;
    anisotropy stretch;
    sampling_lod(job, op, args, active, &unclamped,
                 is_anisotropic(job, op, args) ? &stretch : NULL);
    for (int v = 0; v < BATCH_VECTORS; v++) {
        const vi32 lods[2] = {accessed_lod(range_of_lods(job), VI32(&unclamped)[v]),
                              VI32(&unclamped)[v]};
        for (int i = 0; i < 2; i++)
            if (results[i])
                VF32(results[i])[v] = vf32_from_i32(lods[i]) / (float)LOD_ONE;
    }
}

static void choose_layers(sampling *job, const lanes *layer, derived_arguments *derived) {
    vf32 last = vf32_splat((float)(shape_layers(job->shape, job->view) - 1));
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vf32 clamped = vf32_at_most(vf32_at_least(float_argument(layer, v), vf32_splat(0)), last);
        VI32(&derived->layers)[v] = vi32_rounded(clamped);
    }
    job->layers = &derived->layers;
}

void sampling_run(const image_op *op, const image_view *view, const image_sampler *sampler,
                  const lanes *const args[IMAGE_ARG_COUNT], uint64_t active,
                  lanes *const results[TEXEL_CHANNELS], tap_list *listed) {
    block_cache blocks;
    blocks.is_ready = false;
    blocks.memo = op->memo;
    // As an initializer this becomes a string instruction, which is slow to start.
    sampling job;
    job.view = view;
    job.sampler = sampler;
    job.shape = op->shape;
    UNROLLED
    for (int i = 0; i < 3; i++)
        job.axes[i] = (sampling_axis){args[IMAGE_ARG_X + i] ? args[IMAGE_ARG_X + i] : &zeros,
                                      args[IMAGE_ARG_OFFSET_X + i], sampler->address[i]};
    job.layers = job.faces = NULL;
    job.reference = args[IMAGE_ARG_REFERENCE];
    job.blocks = &blocks;
    job.min_lod = sampler->min_lod;
    job.max_lod = sampler->max_lod;
    job.listed = listed;
    job.taps = 1;
    job.face_axes = NULL;
    // A 1D image is a plane whose footprints are on its top edge.
    if (job.shape == IMAGE_1D)
        job.axes[1] = (sampling_axis){&zeros, NULL, SHALE_ADDRESS_CLAMP};
    derived_arguments derived;
    if (args[IMAGE_ARG_LAYER])
        choose_layers(&job, args[IMAGE_ARG_LAYER], &derived);
    if (job.shape == IMAGE_CUBE)
        sampling_choose_faces(&job, args, active, &derived);

    if (op->kind == IMAGE_QUERY_LOD)
        query_lod(&job, op, args, active, results);
    else if ((job.reference && view->integer) ||
             (op->kind == IMAGE_GATHER && view->min_lod >= LOD_ONE))
        fill_results(results, 0);
    else if (op->kind == IMAGE_GATHER)
        gather(&job, op, active, results);
    else if (!job.reference || results[0])
        sample(&job, op, args, active, results);
}
