// From coordinates to the texels that a filter needs: address modes, borders and cube seams.
//
// Most footprints are nowhere near an edge, and a few instructions find them. Each vector that has
// any other is then placed again, by all the rules.
#include "image/kernels/cube.h"
#include "image/kernels/position.h"

// ---- Footprints inside a plane

ALWAYS_INLINE void place_square(const sampling_axis *axes, int axis_count, bool unnormalized,
                                const level_shape *level, uint32_t bytes, int vector,
                                footprints *restrict found, vu32 at[2]) {
    UNROLLED
    for (int axis = 0; axis < axis_count; axis++) {
        vu32 end = (vu32)level->extent[axis] << WEIGHT_BITS;
        at[axis] = position_if_inside(&axes[axis], vector, unnormalized, end);
        VU32(&found->positions[axis])[vector] = at[axis];
    }
    vu32 in_level = at[0] / WEIGHT_ONE * bytes + at[1] / WEIGHT_ONE * level->row_pitch;
    VU32(&found->corners[0].offsets)[vector] = level->offset + in_level;
}

ALWAYS_INLINE uint64_t lanes_outside(int axis_count, const level_shape *level, vu32 x, vu32 y) {
    vu32 signs = negative_if_outside(x, (vu32)level->extent[0] << WEIGHT_BITS);
    if (axis_count == 2)
        signs |= negative_if_outside(y, (vu32)level->extent[1] << WEIGHT_BITS);
    return sign_bits((vi32)signs);
}

// Places each footprint as if it were inside, and returns the lanes where it is not. In one level,
// the furthest positions mostly show that there are none.
ALWAYS_INLINE uint64_t place_squares(const sampling *job, const plane *place, int axis_count,
                                     footprints *restrict found, const sampling_axis axes[2]) {
    const uint32_t bytes = job->view->format->bytes;
    const bool unnormalized = job->sampler->unnormalized;
    const uint64_t active = place->active;
    uint64_t outside = 0;
    vu32 at[2] = {0}, furthest[2] = {0};
    if (place->levels) {
        FOR_ACTIVE_VECTORS (v, active) {
            const level_shape level =
                shape_of_levels(job->view, VI32(place->levels)[v] + place->level);
            place_square(axes, axis_count, unnormalized, &level, bytes, v, found, at);
            outside |= lanes_outside(axis_count, &level, at[0], at[1]) << v * VECTOR_LANES;
            vu32 top = VU32(&found->corners[0].offsets)[v];
            VU32(&found->corners[2].offsets)[v] = top + level.row_pitch;
        }
        return outside;
    }
    const level_shape level = shape_of_level(job->view, place->level);
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        place_square(axes, axis_count, unnormalized, &level, bytes, v, found, at);
        furthest[0] = vu32_max(furthest[0], at[0]);
        furthest[1] = vu32_max(furthest[1], at[1]);
    }
    if (!lanes_outside(axis_count, &level, furthest[0], furthest[1]))
        return 0;
    const vu32 *x = (const vu32 *)in_memory(found->positions), *y = x + BATCH_VECTORS;
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++)
        outside |= lanes_outside(axis_count, &level, x[v], y[v]) << v * VECTOR_LANES;
    return outside;
}

// The same for a 1D image, whose one row serves as both.
static uint64_t place_on_row(const sampling *job, const plane *place, footprints *found) {
    batch_fill(&found->positions[1], (uint32_t)(-WEIGHT_ONE / 2));
    const sampling_axis axes[2] = {job->axes[0], job->axes[0]};
    return WITH_KNOWN_AXES(axes, place_squares, job, place, 1, found);
}

ALWAYS_INLINE uint64_t add_slices(const sampling *job, const plane *place, bool one_level,
                                  bool has_edges, const lanes *from, const lanes *to,
                                  footprints *restrict found) {
    vu32 pitch = shape_of_level(job->view, place->level).slice_pitch;
    uint64_t in_border = 0;
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        if (!one_level)
            pitch = shape_of_plane(job, place, v).slice_pitch;
        vu32 step = (vu32)(VI32(to)[v] - integer_argument(from, v)) * pitch;
        VU32(&found->corners[0].offsets)[v] += step;
        UNROLLED
        for (int corner = 1; corner < CORNERS; corner++)
            if (has_edges || (corner == 2 && !one_level))
                VU32(&found->corners[corner].offsets)[v] += step;
        in_border |= (uint64_t)sign_bits(VI32(to)[v]) << (v * VECTOR_LANES);
    }
    return in_border;
}

// Returns the lanes whose slice is in the border. `from` is NULL for slice 0.
ALWAYS_INLINE uint64_t move_to_slices(const sampling *job, const plane *place, const lanes *from,
                                      const lanes *to, footprints *found) {
    return place->levels ? add_slices(job, place, false, false, from, to, found)
                         : add_slices(job, place, true, false, from, to, found);
}

// Of footprints that are inside their plane.
ALWAYS_INLINE footprint_form inner_form(const sampling *job, const plane *place) {
    return place->levels && job->shape != IMAGE_1D ? FORM_TWO_PAIRS : FORM_SQUARE;
}

bool footprints_move(const sampling *job, const plane *place, const lanes *slices,
                     footprints *found) {
    if (found->with_form[inner_form(job, place)] != found->active)
        return !add_slices(job, place, false, true, place->slices, slices, found);
    return !move_to_slices(job, place, place->slices, slices, found);
}

// The first vector settles it for most batches that are not upright.
ALWAYS_INLINE bool place_upright(const sampling *job, const plane *place, lanes *restrict positions,
                                 const sampling_axis axes[2]) {
    const level_shape level = shape_of_level(job->view, place->level);
    const bool unnormalized = job->sampler->unnormalized;
    vu32 expected[2][BATCH_VECTORS], differences = {0}, signs = {0};
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        UNROLLED
        for (int axis = 0; axis < 2; axis++) {
            vu32 end = (vu32)level.extent[axis] << WEIGHT_BITS;
            vu32 at = position_if_inside(&axes[axis], v, unnormalized, end);
            int first = (v * VECTOR_LANES & (axis ? ROW_BITS : COLUMN_BITS)) / VECTOR_LANES;
            if (v == first) {
                expected[axis][v] =
                    axis ? VECTOR_PERMUTE(at, START_OF_ROW) : VECTOR_PERMUTE(at, TOP_OF_COLUMN);
                signs |= negative_if_outside(at, end);
            }
            differences |= at ^ expected[axis][first];
            VU32(&positions[axis])[v] = expected[axis][first];
        }
        if (v == 0 && mask_bits(differences != 0))
            return false;
    }
    return !sign_bits((differences != 0) | (vi32)signs);
}

ALWAYS_INLINE void prefetch_if_upright(const image_view *view, int level, const lanes positions[2],
                                       uint32_t bottom_left) {
    const uint32_t *x = positions[0].u32, *y = positions[1].u32;
    uint32_t left = bottom_left + (uint32_t)view->levels.row_pitch[level];
    uint32_t width = (x[BOTTOM_RIGHT_LANE] / WEIGHT_ONE - x[BOTTOM_LEFT_LANE] / WEIGHT_ONE) *
                     view->format->bytes;
    uint32_t rows =
        ((y[BOTTOM_LEFT_LANE] - y[0]) * BATCH_SIDE / (BATCH_SIDE - 1) + WEIGHT_ONE / 2) /
        WEIGHT_ONE;
    if (y[BOTTOM_LEFT_LANE] == y[BOTTOM_RIGHT_LANE])
        prefetch_rows_below(view, level, left, left + width, rows);
}

bool footprints_are_upright(const sampling *job, const plane *place, lanes positions[2]) {
    const image_view *view = job->view;
    if (place->active != UINT64_MAX || place->levels || place->slices || job->reference ||
        job->sampler->reduction || view->format->compressed ||
        !WITH_KNOWN_AXES(job->axes, place_upright, job, place, positions))
        return false;
    if (is_large(view, place->level))
        prefetch_if_upright(view, place->level, positions,
                            offset_of_footprint(view, place->level, positions[0].u32[0],
                                                positions[1].u32[BOTTOM_LEFT_LANE]));
    return true;
}

// ---- Footprints anywhere

// Not yet limited.
ALWAYS_INLINE vf32 texel_coordinate(const sampling *job, const sampling_axis *axis, int vector,
                                    vi32 extent) {
    vf32 texels_per_unit = job->sampler->unnormalized ? vf32_splat(1) : vf32_from_i32(extent);
    return reduced_coordinate(axis, vector) * texels_per_unit;
}

ALWAYS_INLINE wrapped_index nearest_index(const sampling *job, const sampling_axis *axis,
                                          int vector, vi32 extent) {
    vf32 u = texel_coordinate(job, axis, vector, extent);
    if ((axis->mode == SHALE_ADDRESS_REPEAT || axis->mode == SHALE_ADDRESS_CLAMP) && !axis->offset)
        return (wrapped_index){plain_nearest_index(axis->mode, u, extent)};
    vi32 index = vi32_truncated(vf32_floor(vf32_limited(u, COORDINATE_LIMIT)));
    return wrap(axis, index + texel_offset(axis, vector), extent);
}

// The first of the two texels that are blended along an axis, not yet wrapped.
ALWAYS_INLINE vi32 linear_index(const sampling *job, const sampling_axis *axis, int vector,
                                vi32 extent, lanes *positions) {
    vf32 u = vf32_limited(texel_coordinate(job, axis, vector, extent), COORDINATE_LIMIT);
    vi32 at = vi32_rounded(u * (float)WEIGHT_ONE) - WEIGHT_ONE / 2;
    VI32(positions)[vector] = at;
    return (at >> WEIGHT_BITS) + texel_offset(axis, vector);
}

ALWAYS_INLINE void place_nearest(const sampling *job, const plane *place,
                                 texel_places *restrict places, const sampling_axis axes[2]) {
    const shale_format_info format = addressing_of(job->view->format);
    level_shape level = shape_of_level(job->view, place->level);
    places->outside = 0;
    FOR_ACTIVE_VECTORS (v, place->active) {
        if (place->levels)
            level = shape_of_plane(job, place, v);
        wrapped_index x = nearest_index(job, &axes[0], v, level.extent[0]);
        wrapped_index y = nearest_index(job, &axes[1], v, level.extent[1]);
        if (place->slices) {
            vi32 slice = VI32(place->slices)[v];
            place_texels(places, v, &format, &level, x.index, y.index, slice,
                         x.border | y.border | (slice < 0));
        } else {
            place_texels(places, v, &format, &level, x.index, y.index, (vi32){0},
                         x.border | y.border);
        }
    }
}

// The same with no branches, for plain texels in one level and slice.
ALWAYS_INLINE void place_nearest_plainly(const sampling *job, const plane *place,
                                         texel_places *restrict places,
                                         const sampling_axis axes[2]) {
    if (axes == job->axes || place->levels || place->slices || job->view->format->compressed) {
        place_nearest(job, place, places, axes);
        return;
    }
    const shale_format_info format = {.bytes = job->view->format->bytes};
    const level_shape level = shape_of_level(job->view, place->level);
    places->outside = 0;
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++)
        place_texels(places, v, &format, &level,
                     nearest_index(job, &axes[0], v, level.extent[0]).index,
                     nearest_index(job, &axes[1], v, level.extent[1]).index, (vi32){0}, (vi32){0});
}

// A sampler may meet any format, so its own colour is encoded only when it is needed.
__attribute__((noinline)) static void encode_custom_border(const sampling *job,
                                                           uint32_t texel[TEXEL_WORDS]) {
    const shale_format_info *format = job->view->format;
    lanes color[TEXEL_CHANNELS], words[TEXEL_WORDS];
    for (int c = 0; c < TEXEL_CHANNELS; c++) // stencil is read as red
        batch_fill(&color[c], job->sampler->custom_border[format->has_stencil ? 0 : c]);
    KERNEL_NAME(texel_codec)
        .encode(format, (const lanes *[]){color, color + 1, color + 2, color + 3}, words);
    for (uint32_t w = 0; w < format_words(format); w++)
        texel[w] = words[w].u32[0];
}

static void load_border(const sampling *job, uint32_t texel[TEXEL_WORDS]) {
    if (UNLIKELY(job->sampler->has_custom_border))
        encode_custom_border(job, texel);
    else
        memcpy(texel, job->view->border_texels[job->sampler->border], TEXEL_WORDS * sizeof *texel);
}

void read_or_border(const sampling *job, const texel_places *places, uint64_t active,
                    lanes words[TEXEL_WORDS]) {
    uint32_t border[TEXEL_WORDS];
    if (active & places->outside)
        load_border(job, border);
    texels_read(job->view, places, active, border, job->blocks, words);
}

void footprints_in_border(const sampling *job, footprints *found) {
    const shale_format_info *format = job->view->format;
    const uint32_t bytes = format->compressed ? 4 * format_words(format) : format->bytes;
    uint8_t *pair = (uint8_t *)found->border;
    uint32_t texel[TEXEL_WORDS] = {0};
    load_border(job, texel);
    memcpy(pair, texel, sizeof texel);
    memcpy(pair + bytes, texel, sizeof texel);
    batch_fill(&found->corners[0].offsets, 0);
    footprints_start(found, found->beyond, FORM_SQUARE, pair, 0, bytes);
    found->is_row = job->shape == IMAGE_1D;
}

void footprints_load_nearest(const sampling *job, const plane *place, lanes words[TEXEL_WORDS]) {
    texel_places places;
    WITH_KNOWN_AXES(job->axes, place_nearest_plainly, job, place, &places);
    read_or_border(job, &places, place->active, words);
}

ALWAYS_INLINE void place_slices(const sampling *job, const plane *place, lanes *restrict slices,
                                lanes *restrict weights, sampling_axis axis) {
    vi32 depth = shape_of_level(job->view, place->level).extent[2];
    for (int v = 0; v < BATCH_VECTORS; v++) {
        if (place->levels)
            depth = shape_of_plane(job, place, v).extent[2];
        if (!weights) {
            wrapped_index z = nearest_index(job, &axis, v, depth);
            VI32(&slices[0])[v] = z.index | z.border;
            continue;
        }
        vi32 first = linear_index(job, &axis, v, depth, weights);
        UNROLLED
        for (int i = 0; i < 2; i++) {
            wrapped_index z = wrap(&axis, first + i, depth);
            VI32(&slices[i])[v] = z.index | z.border;
        }
    }
}

// The same, faster, for linear filtering of one level. Returns false if any coordinate is NaN or
// far enough outside to need limiting.
ALWAYS_INLINE bool place_plain_slices(const sampling *job, const plane *place,
                                      lanes *restrict slices, lanes *restrict weights,
                                      sampling_axis axis) {
    const vi32 depth = shape_of_level(job->view, place->level).extent[2];
    const vu32 end = (vu32)depth << WEIGHT_BITS;
    vu32 magnitudes = {0}, signs = {0};
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vu32 at = VU32(weights)[v] = position_if_inside(&axis, v, false, end);
        signs |= negative_if_outside(at, end);
        VI32(&slices[0])[v] = (vi32)at >> WEIGHT_BITS;
        VI32(&slices[1])[v] = VI32(&slices[0])[v] + 1;
    }
    if (!sign_bits((vi32)signs))
        return true;
    for (int v = 0; v < BATCH_VECTORS; v++) {
        magnitudes |= VU32(weights)[v] + COORDINATE_LIMIT * WEIGHT_ONE / 2;
        UNROLLED
        for (int i = 0; i < 2; i++)
            VI32(&slices[i])[v] = wrap(&axis, VI32(&slices[i])[v], depth).index;
    }
    return !mask_bits(magnitudes >= COORDINATE_LIMIT * WEIGHT_ONE);
}

void footprints_slices(const sampling *job, const plane *place, lanes slices[2], lanes *weights) {
    const sampling_axis axis = job->axes[2];
    const bool plain = weights && !place->levels && !job->sampler->unnormalized;
#define PLACE_IF(known)                                                      \
    if (axis.mode == known && !axis.offset) {                                \
        const sampling_axis own = {axis.coordinate, NULL, known};            \
        if (!plain || !place_plain_slices(job, place, slices, weights, own)) \
            place_slices(job, place, slices, weights, own);                  \
        return;                                                              \
    }
    PLACE_IF(SHALE_ADDRESS_REPEAT)
    PLACE_IF(SHALE_ADDRESS_CLAMP)
#undef PLACE_IF
    place_slices(job, place, slices, weights, axis);
}

// `first` is the column and row of corner 0. Returns the lanes that are irregular.
static uint64_t place_across_faces(const sampling *job, const level_shape *level, int vector,
                                   const vi32 first[2], footprints *restrict found) {
    const shale_format_info format = addressing_of(job->view->format);
    // A view that is no cube may have oblong faces.
    const vi32 last = vi32_min(level->extent[0], level->extent[1]) - 1,
               face = VI32(job->faces)[vector], cube = VI32(job->layers)[vector] - face;
    vi32 indices[2][2], is_beyond[2][2];
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        const vi32 at = vi32_clamp(first[axis], vi32_splat(-1), last);
        indices[axis][0] = vi32_max(at, (vi32){0});
        indices[axis][1] = vi32_min(at + 1, last);
        is_beyond[axis][0] = at < 0;
        is_beyond[axis][1] = at == last;
    }
    cube_texel texels[CORNERS];
    UNROLLED
    for (int corner = 0; corner < CORNERS; corner++)
        texels[corner] = (cube_texel){indices[0][corner % 2], indices[1][corner / 2], face};
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        if (!mask_bits(is_beyond[axis][0] | is_beyond[axis][1]))
            continue;
        const vi32 seam = level_lookup(cube_seams[axis], face + face - is_beyond[axis][1]);
        UNROLLED
        for (int corner = 0; corner < CORNERS; corner++)
            texels[corner] = select_texel(
                is_beyond[axis][corner >> axis & 1],
                texel_beyond(seam, indices[!axis][corner >> !axis & 1], last), texels[corner]);
    }
    uint64_t irregular = 0;
    UNROLLED
    for (int corner = 0; corner < CORNERS; corner++) {
        const cube_texel own = texels[corner];
        place_texels(&found->corners[corner], vector, &format, level, own.x, own.y, cube + own.face,
                     (vi32){0});
        uint64_t missing = batch_bits(is_beyond[0][corner % 2] & is_beyond[1][corner / 2], vector);
        found->missing[corner] |= missing;
        irregular |= missing;
    }
    return irregular;
}

// Places all four corners of each lane of the vector, and gives its form. With `only_wraps`, the
// caller knows that none can be irregular.
ALWAYS_INLINE footprint_form place_at_edge(const sampling *job, const plane *place,
                                           const level_shape *level, int vector, bool only_wraps,
                                           const sampling_axis axes[2],
                                           footprints *restrict found) {
    shale_format_info format = addressing_of(job->view->format);
    format.compressed &= !only_wraps;
    vi32 x = linear_index(job, &axes[0], vector, level->extent[0], &found->positions[0]);
    vi32 y = linear_index(job, &axes[1], vector, level->extent[1], &found->positions[1]);
    if (!only_wraps && job->faces) {
        uint64_t irregular = place_across_faces(job, level, vector, (vi32[]){x, y}, found);
        return irregular & place->active || format.compressed ? FORM_IRREGULAR : FORM_APART;
    }
    const wrapped_index columns[2] = {wrap(&axes[0], x, level->extent[0]),
                                      wrap(&axes[0], x + 1, level->extent[0])};
    const wrapped_index rows[2] = {wrap(&axes[1], y, level->extent[1]),
                                   wrap(&axes[1], y + 1, level->extent[1])};
    vi32 slice = integer_argument(place->slices, vector), in_border = {0};
    UNROLLED
    for (int corner = 0; corner < CORNERS; corner++) {
        wrapped_index column = columns[corner % 2], row = rows[corner / 2];
        vi32 outside = only_wraps ? (vi32){0} : column.border | row.border | (slice < 0);
        place_texels(&found->corners[corner], vector, &format, level, column.index, row.index,
                     slice, outside);
        in_border |= outside;
    }
    // A blend of two equal rows could still change an infinity or a -0.
    bool needs_one_row = job->shape == IMAGE_1D && channel_is_float(job->view->format->channels[0]);
    if (!only_wraps &&
        (batch_bits(in_border, vector) & place->active || format.compressed || needs_one_row))
        return FORM_IRREGULAR;
    return mask_bits(in_border | (columns[1].index != columns[0].index + 1)) ? FORM_APART
                                                                             : FORM_TWO_PAIRS;
}

// The lanes whose four texels are all in the border.
ALWAYS_INLINE uint32_t lanes_in_border(const sampling *job, const plane *place,
                                       const level_shape *level, int vector,
                                       const footprints *found) {
    vi32 beyond = integer_argument(place->slices, vector) < 0;
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        vu32 at = VU32(&found->positions[axis])[vector];
        if (job->axes[axis].mode == SHALE_ADDRESS_BORDER)
            beyond |= is_outside(((vi32)at >> WEIGHT_BITS) + 1, level->extent[axis] + 1) &
                      ((vi32)negative_if_false(at) >= 0);
    }
    return mask_bits(beyond);
}

// An idle lane that is outside borrows the view's first texels, as its vector's loads are not
// masked.
ALWAYS_INLINE void place_vectors(const sampling *job, const plane *place, uint64_t outside,
                                 footprint_form inner, bool only_wraps, footprints *restrict found,
                                 const sampling_axis axes[2]) {
    const bool has_border = !only_wraps && has_mode(job, SHALE_ADDRESS_BORDER);
    level_shape level = shape_of_level(job->view, place->level);
    for (uint64_t left = outside; left;) {
        int v = __builtin_ctzll(left) / VECTOR_LANES;
        uint64_t own = place->active & vector_lanes(v);
        left &= ~vector_lanes(v);
        if (!(own & outside)) {
            vi32 inside = mask_from_bits(vector_bits(~outside, v));
            VI32(&found->corners[0].offsets)[v] &= inside;
            VI32(&found->corners[2].offsets)[v] &= inside;
            continue;
        }
        if (place->levels)
            level = shape_of_plane(job, place, v);
        found->with_form[inner] &= ~own;
        if (has_border && !(vector_bits(own, v) & ~lanes_in_border(job, place, &level, v, found)))
            found->beyond |= own;
        else
            found->with_form[place_at_edge(job, place, &level, v, only_wraps, axes, found)] |= own;
    }
}

// Whether no texel can be in the border or on another face, and there are two rows.
ALWAYS_INLINE bool may_only_wrap(const sampling *job) {
    return !job->faces && job->shape != IMAGE_1D &&
           (job->shape != IMAGE_3D || job->axes[2].mode != SHALE_ADDRESS_BORDER);
}

__attribute__((noinline)) static void place_edges(const sampling *job, const plane *place,
                                                  uint64_t outside, footprint_form inner,
                                                  footprints *found) {
    for (int corner = 0; corner < CORNERS; corner++)
        found->corners[corner].outside = 0;
    const bool only_wraps = may_only_wrap(job) && !job->view->format->compressed;
#define PLACE_IF(mode)                                                                       \
    if (only_wraps && are_plain(job->axes, mode)) {                                          \
        place_vectors(job, place, outside, inner, true, found, PLAIN_AXES(job->axes, mode)); \
        return;                                                                              \
    }
    PLACE_IF(SHALE_ADDRESS_REPEAT)
    PLACE_IF(SHALE_ADDRESS_CLAMP)
    PLACE_IF(SHALE_ADDRESS_MIRROR)
#undef PLACE_IF
    place_vectors(job, place, outside, inner, false, found, job->axes);
    found->active &= ~found->beyond;
}

// Compressed texels are never side by side, so no lane is worth placing as a square first.
__attribute__((noinline)) static void
place_repeating_blocks(const sampling *job, const plane *place, footprints *restrict found) {
    shale_format_info format = addressing_of(job->view->format);
    format.compressed = true;
    const sampling_axis *axes = PLAIN_AXES(job->axes, SHALE_ADDRESS_REPEAT);
    level_shape level = shape_of_level(job->view, place->level);
    footprints_start(found, place->active, FORM_IRREGULAR, job->view->memory, 0, format.bytes);
    for (int corner = 0; corner < CORNERS; corner++)
        found->corners[corner].outside = 0;
    FOR_ACTIVE_VECTORS (v, place->active) {
        if (place->levels)
            level = shape_of_plane(job, place, v);
        vi32 x = linear_index(job, &axes[0], v, level.extent[0], &found->positions[0]);
        vi32 y = linear_index(job, &axes[1], v, level.extent[1], &found->positions[1]);
        const vi32 slice = integer_argument(place->slices, v);
        UNROLLED
        for (int corner = 0; corner < CORNERS; corner++)
            place_texels(&found->corners[corner], v, &format, &level,
                         wrap(&axes[0], x + corner % 2, level.extent[0]).index,
                         wrap(&axes[1], y + corner / 2, level.extent[1]).index, slice, (vi32){0});
    }
}

bool footprints_locate(const sampling *job, const plane *place, footprints *found) {
    const image_view *view = job->view;
    if (UNLIKELY(view->format->compressed) && may_only_wrap(job) &&
        are_plain(job->axes, SHALE_ADDRESS_REPEAT)) {
        place_repeating_blocks(job, place, found);
        return false;
    }
    const bool is_row = job->shape == IMAGE_1D;
    uint64_t outside;
    if (UNLIKELY(is_row))
        outside = place_on_row(job, place, found);
    else if (are_plain(job->axes, SHALE_ADDRESS_BORDER))
        outside = place_squares(job, place, 2, found, PLAIN_AXES(job->axes, SHALE_ADDRESS_BORDER));
    else
        outside = WITH_KNOWN_AXES(job->axes, place_squares, job, place, 2, found);
    if (place->slices)
        outside |= move_to_slices(job, place, NULL, place->slices, found);
    if (view->format->compressed)
        outside = place->active;
    footprint_form inner = inner_form(job, place);
    footprints_start(found, place->active, inner, view->memory,
                     is_row ? 0 : (size_t)view->levels.row_pitch[place->level],
                     view->format->bytes);
    found->is_row = is_row;
    if (outside)
        place_edges(job, place, outside, inner, found);
    else if (is_large(view, place->level) && !place->levels && place->active == UINT64_MAX)
        prefetch_if_upright(view, place->level, found->positions,
                            found->corners[0].offsets.u32[BOTTOM_LEFT_LANE]);
    return !outside ||
           (place->active == UINT64_MAX && !found->with_form[FORM_IRREGULAR] && !found->beyond);
}

// ---- Listing

// What is beyond a cube's corner is made of the other three texels, so they share its weight.
static uint32_t weighed_corners(const footprints *found, const tap_list *list,
                                listed_corners which) {
    enum { LEFT = 0x5, TOP = 0x3, ALL = 0xF };
    uint32_t weighed = ALL;
    for (int i = 0; which == LIST_GATHERED && i < CORNERS; i++)
        weighed ^= (~list->wanted >> i & 1) << corner_of_result(i);
    for (int axis = 0; which == LIST_LINEAR && axis < 2; axis++)
        if (found->positions[axis].u32[list->lane] % WEIGHT_ONE == 0)
            weighed &= axis ? TOP : LEFT;
    for (int corner = 0; corner < CORNERS; corner++)
        if (weighed >> corner & found->missing[corner] >> list->lane & 1)
            return ALL;
    return weighed;
}

void footprints_list(const sampling *job, const plane *place, listed_corners which) {
    tap_list *list = job->listed;
    const uint32_t lane = list->lane;
    if (!(place->active >> lane & 1))
        return;
    footprints found = {0};
    const int vector = (int)lane / VECTOR_LANES;
    const level_shape level = shape_of_plane(job, place, vector);
    if (which == LIST_NEAREST)
        place_nearest(job, place, found.corners, job->axes);
    else
        place_at_edge(job, place, &level, vector, false, job->axes, &found);
    uint32_t weighed = weighed_corners(&found, list, which);
    bool spreads_nan = which == LIST_LINEAR && !job->sampler->reduction;
    for (int corner = 0; corner < (which == LIST_NEAREST ? 1 : CORNERS); corner++) {
        const texel_places *own = &found.corners[corner];
        bool is_absent = (own->outside | found.missing[corner]) >> lane & 1;
        if (!is_absent && (spreads_nan || weighed >> corner & 1) && list->count < MOST_TAPS)
            list->taps[list->count++] = (texel_tap){own->offsets.u32[lane], weighed >> corner & 1};
    }
}
