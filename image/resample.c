// Making texels from other texels: blits, resolves and mip chains.
//
// Each fills its target a run of at most 64 texels at a time, with the kernels that shaders use.
#include "image/codec.h"
#include "image/operation.h"
#include "image/transfer.h"

#include <float.h>
#include <math.h>

// Targets are shared out in bands of about this many texels.
enum { BAND_TEXELS = 1 << 14 };

// Relative to the origin of the target's region.
typedef struct texel_run {
    uint32_t x, y, z, count;
} texel_run;

typedef struct resampling resampling;
typedef void run_maker(const resampling *job, texel_run run, lanes words[TEXEL_WORDS]);

struct resampling {
    const image *to, *from;
    image_region to_region, from_region;
    run_maker *make;     // NULL if the texels are only copied
    shale_aspect aspect; // that is written
    const texel_codec *codec;
    size_t band_rows;
    // For a blit.
    image_kernel *run_operation;
    image_view view;
    image_sampler sampler;
    uint32_t flips;
    const float *columns; // the source_position of each, to the end of the last run
    resolve_mode mode;    // of a resolve
};

// The channels of a run, with the pointers that the codec takes.
typedef struct run_channels {
    lanes values[TEXEL_CHANNELS];
    lanes *pointers[TEXEL_CHANNELS];
} run_channels;

static lanes *const *open_channels(run_channels *channels) {
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        channels->pointers[c] = &channels->values[c];
    return channels->pointers;
}

static void encode_channels(const resampling *job, const run_channels *channels,
                            lanes words[TEXEL_WORDS]) {
    job->codec->encode(job->to->format, (const lanes *const *)channels->pointers, words);
}

static void add_channels(run_channels *restrict sums, const run_channels *restrict terms) {
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        for (int lane = 0; lane < BATCH_LANES; lane++)
            sums->values[c].f32[lane] += terms->values[c].f32[lane];
}

// `count` is a power of two, so multiplying is dividing.
static void encode_means(const resampling *job, run_channels *sums, uint32_t count,
                         lanes words[TEXEL_WORDS]) {
    float share = 1.0f / (float)count;
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        for (int lane = 0; lane < BATCH_LANES; lane++) {
            float mean = sums->values[c].f32[lane] * share;
            sums->values[c].u32[lane] = isnan(mean) ? CANONICAL_NAN : float_bits(mean);
        }
    }
    encode_channels(job, sums, words);
}

static uint8_t *run_address(const image *picture, const image_region *region, texel_run run,
                            uint32_t sample) {
    return image_slice(picture, region->level, region->origin[2] + run.z, sample) +
           (size_t)(region->origin[1] + run.y) * picture->levels[region->level].row_pitch +
           (size_t)(region->origin[0] + run.x) * picture->format->bytes;
}

static void keep_other_aspect(const resampling *job, const uint8_t *target, uint32_t count,
                              lanes words[TEXEL_WORDS]) {
    const shale_format_info *format = job->to->format;
    uint32_t written[TEXEL_WORDS];
    lanes before[TEXEL_WORDS];
    format_channel_bits(format, aspect_channels(job->aspect), written);
    job->codec->load(target, format->bytes, count, before);
    for (uint32_t w = 0; w < format_words(format); w++)
        for (int lane = 0; lane < BATCH_LANES; lane++)
            words[w].u32[lane] =
                (words[w].u32[lane] & written[w]) | (before[w].u32[lane] & ~written[w]);
}

static void fill_row(const resampling *job, texel_run run) {
    for (uint32_t width = job->to_region.size[0]; run.x < width; run.x += BATCH_LANES) {
        lanes words[TEXEL_WORDS];
        run.count = MIN(width - run.x, BATCH_LANES);
        job->make(job, run, words);
        uint8_t *target = run_address(job->to, &job->to_region, run, 0);
        if (job->aspect != SHALE_ASPECT_DEFAULT)
            keep_other_aspect(job, target, run.count, words);
        job->codec->store(target, job->to->format->bytes, run.count, words);
    }
}

static void copy_row(const resampling *job, texel_run run) {
    memmove(run_address(job->to, &job->to_region, run, 0),
            run_address(job->from, &job->from_region, run, 0),
            (size_t)job->to_region.size[0] * job->to->format->bytes);
}

static void fill_band(void *context, size_t band, unsigned worker) {
    (void)worker;
    const resampling *job = context;
    const uint32_t *size = job->to_region.size;
    size_t end = MIN((band + 1) * job->band_rows, (size_t)size[1] * size[2]);
    for (size_t row = band * job->band_rows; row < end; row++)
        (job->make ? fill_row : copy_row)(
            job, (texel_run){0, (uint32_t)(row % size[1]), (uint32_t)(row / size[1])});
}

static void resample(image_workers workers, resampling *job) {
    static const texel_codec *const codecs[ISA_COUNT] = PER_ISA(texel_codec);
    const uint32_t *size = job->to_region.size;
    job->codec = codecs[workers.set];
    job->band_rows = divide_up(BAND_TEXELS, size[0]);
    image_workers_run(workers, divide_up((size_t)size[1] * size[2], job->band_rows), fill_band,
                      job);
}

// ---- Blits

// Where the centre of the target's texel falls in the source, in texels.
static float source_position(const resampling *job, int axis, uint32_t texel) {
    uint32_t to_size = job->to_region.size[axis];
    double centre = job->flips >> axis & 1 ? to_size - (texel + 0.5) : texel + 0.5;
    return (float)(job->from_region.origin[axis] + centre * job->from_region.size[axis] / to_size);
}

static void make_blit(const resampling *job, texel_run run, lanes words[TEXEL_WORDS]) {
    bool volume = job->from->levels[0].depth > 1;
    float y = source_position(job, 1, run.y), z = source_position(job, 2, run.z);
    float slice = volume ? z : (float)(uint32_t)z;
    lanes at[3], mask;
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++) {
        at[1].f32[lane] = y;
        at[2].f32[lane] = slice;
        mask.i32[lane] = -(lane < run.count);
    }
    memcpy(&at[0], job->columns + run.x, sizeof at[0]);
    const lanes *args[IMAGE_ARG_COUNT] = {&at[0], &at[1]};
    args[volume ? IMAGE_ARG_Z : IMAGE_ARG_LAYER] = &at[2];
    image_op op = {IMAGE_SAMPLE, volume ? IMAGE_3D : IMAGE_2D};
    run_channels texels;
    job->run_operation(&op, &job->view, &job->sampler, args, &mask, open_channels(&texels));
    encode_channels(job, &texels, words);
}

void image_blit(image_workers workers, const image *to, const image_region *to_region,
                const image *from, const image_region *from_region, shale_filter filter,
                uint32_t flips, shale_aspect aspect) {
    static image_kernel *const kernels[ISA_COUNT] = PER_ISA(image_run);
    resampling job = {to,
                      from,
                      *to_region,
                      *from_region,
                      make_blit,
                      aspect,
                      .run_operation = kernels[workers.set],
                      .flips = flips};
    const uint32_t *size = to_region->size;
    if (to->format == from->format && format_keeps_codes(to->format) && !flips &&
        memcmp(size, from_region->size, sizeof from_region->size) == 0) {
        job.make = NULL;
        resample(workers, &job);
        return;
    }
    float columns[IMAGE_MAX_EXTENT];
    for (uint32_t x = 0; x < round_up(size[0], BATCH_LANES); x++)
        columns[x] = source_position(&job, 0, x);
    job.columns = columns;
    image_view_init(&job.view, from, &(image_view_desc){.first_level = from_region->level}, NULL);
    if (from->format->has_stencil && to->format->has_stencil) {
        job.view.sources[SHALE_STENCIL_CHANNEL] = SHALE_STENCIL_CHANNEL;
        filter = SHALE_FILTER_NEAREST;
    }
    const shale_address_mode clamp = SHALE_ADDRESS_CLAMP;
    job.sampler = (image_sampler){
        filter, filter, SHALE_MIP_NONE, {clamp, clamp, clamp}, .unnormalized = true};
    resample(workers, &job);
}

// ---- Resolves

static bool is_averaged(const shale_format_info *format) {
    return !format_is_integer(format) && !format->has_stencil;
}

// Gives words that compare as the channel's values do, with -0 below +0.
static int32_t ordered(shale_channel_type type, uint32_t word) {
    uint32_t flipped = type == SHALE_CHANNEL_UINT   ? 0x80000000
                       : type == SHALE_CHANNEL_SINT ? 0
                                                    : -(word >> 31) >> 1;
    return (int32_t)(word ^ flipped);
}

static void keep_extremes(const resampling *job, run_channels *restrict extremes,
                          const run_channels *restrict terms) {
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        shale_channel_type type = job->from->format->channels[c].type;
        for (int lane = 0; lane < BATCH_LANES; lane++) {
            uint32_t kept = extremes->values[c].u32[lane], term = terms->values[c].u32[lane];
            bool is_less = ordered(type, term) < ordered(type, kept);
            extremes->values[c].u32[lane] = is_less == (job->mode == RESOLVE_MIN) ? term : kept;
        }
    }
}

static void make_mean(const resampling *job, texel_run run, lanes words[TEXEL_WORDS]) {
    const shale_format_info *format = job->from->format;
    const uint8_t *first = run_address(job->from, &job->from_region, run, 0);
    const size_t pitch = job->from->levels[job->from_region.level].slice_pitch;
    const uint32_t samples = job->from->samples, each = format_words(format);
    // A whole run of single words already lies as a batch does.
    if (format->bytes == sizeof(uint32_t) && run.count == BATCH_LANES &&
        ((uintptr_t)first | pitch) % _Alignof(lanes) == 0) {
        job->codec->average(format, (const lanes *)first, pitch, samples, job->to->format, words);
        return;
    }
    lanes loaded[IMAGE_MAX_SAMPLES * TEXEL_WORDS];
    for (size_t sample = 0; sample < samples; sample++)
        job->codec->load(first + sample * pitch, format->bytes, run.count, &loaded[sample * each]);
    job->codec->average(format, loaded, each * sizeof(lanes), samples, job->to->format, words);
}

// Takes the first sample, or the least or greatest.
static void choose_sample(const resampling *job, texel_run run, lanes words[TEXEL_WORDS]) {
    const shale_format_info *format = job->from->format;
    const bool takes_first = job->mode == RESOLVE_SAMPLE_ZERO;
    run_channels results, terms;
    for (uint32_t sample = 0; sample < (takes_first ? 1 : job->from->samples); sample++) {
        job->codec->load(run_address(job->from, &job->from_region, run, sample), format->bytes,
                         run.count, words);
        if (takes_first && format == job->to->format)
            return;
        job->codec->decode(format, words, open_channels(sample ? &terms : &results));
        if (sample)
            keep_extremes(job, &results, &terms);
    }
    encode_channels(job, &results, words);
}

void image_resolve(image_workers workers, const image *to, const image_region *to_region,
                   const image *from, const image_region *from_region, resolve_mode mode,
                   shale_aspect aspect) {
    if (mode == RESOLVE_USUAL)
        mode = from->format->has_depth ? RESOLVE_SAMPLE_ZERO : RESOLVE_AVERAGE;
    if (mode == RESOLVE_AVERAGE && aspect != SHALE_ASPECT_DEPTH && !is_averaged(from->format))
        mode = RESOLVE_SAMPLE_ZERO;
    run_maker *make = mode == RESOLVE_AVERAGE ? make_mean : choose_sample;
    resample(workers,
             &(resampling){to, from, *to_region, *from_region, make, aspect, .mode = mode});
}

// ---- Mip chains

// The source texels under a target texel are numbered by bits: x, then y, then z.
static uint32_t box_corners(const resampling *job) {
    return job->from->levels[0].depth > 1 ? 8 : 4;
}

// Loads every second texel of the source, from `first` on.
static void load_alternate(const resampling *job, texel_run first, lanes words[TEXEL_WORDS]) {
    uint32_t bytes = job->from->format->bytes;
    lanes offsets;
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
        offsets.u32[lane] = 2 * lane * bytes;
    job->codec->gather(run_address(job->from, &job->from_region, first, 0), &offsets,
                       UINT64_MAX >> (BATCH_LANES - first.count), bytes, words);
}

static void load_corner(const resampling *job, texel_run run, uint32_t corner,
                        lanes words[TEXEL_WORDS]) {
    const image_level *level = &job->from->levels[job->from_region.level];
    texel_run first = {MIN(2 * run.x + (corner & 1), level->width - 1),
                       MIN(2 * run.y + (corner >> 1 & 1), level->height - 1),
                       box_corners(job) == 8 ? MIN(2 * run.z + (corner >> 2), level->depth - 1)
                                             : run.z,
                       run.count};
    load_alternate(job, first, words);
}

// Even and odd bytes are summed apart, each with a byte of room above it.
static void make_level_unorm8(const resampling *job, texel_run run, lanes words[TEXEL_WORDS]) {
    const uint32_t alternate_bytes = 0x00FF00FF, corners = box_corners(job);
    lanes even = {0}, odd = {0};
    for (uint32_t corner = 0; corner < corners; corner++) {
        load_corner(job, run, corner, words);
        for (int lane = 0; lane < BATCH_LANES; lane++) {
            even.u32[lane] += words->u32[lane] & alternate_bytes;
            odd.u32[lane] += words->u32[lane] >> 8 & alternate_bytes;
        }
    }
    uint32_t halves = corners / 2 * 0x00010001, shift = (uint32_t)__builtin_ctz(corners);
    for (int lane = 0; lane < BATCH_LANES; lane++)
        words->u32[lane] = ((even.u32[lane] + halves) >> shift & alternate_bytes) |
                           ((odd.u32[lane] + halves) >> shift & alternate_bytes) << 8;
}

// Adds in pairs: along x, then y, then z.
static void sum_corners(const resampling *job, texel_run run, uint32_t first, uint32_t count,
                        run_channels *sums) {
    if (count == 1) {
        lanes words[TEXEL_WORDS];
        load_corner(job, run, first, words);
        job->codec->decode(job->from->format, words, open_channels(sums));
        return;
    }
    run_channels others;
    sum_corners(job, run, first, count / 2, sums);
    sum_corners(job, run, first + count / 2, count / 2, &others);
    add_channels(sums, &others);
}

// Integers and stencil take the first corner.
static void make_level(const resampling *job, texel_run run, lanes words[TEXEL_WORDS]) {
    if (!is_averaged(job->from->format)) {
        load_corner(job, run, 0, words);
        return;
    }
    run_channels sums;
    sum_corners(job, run, 0, box_corners(job), &sums);
    encode_means(job, &sums, box_corners(job), words);
}

// The source texels under one target texel along an axis, each weighed by how much of it is there.
typedef struct footprint {
    uint32_t count, total;
    uint32_t weights[3];
} footprint;

static footprint footprint_of(uint32_t source_size, uint32_t texel) {
    uint32_t half = source_size / 2;
    if (source_size == 1)
        return (footprint){1, 1, {1}};
    return source_size % 2 ? (footprint){3, source_size, {half - texel, half, texel + 1}}
                           : (footprint){2, 2, {1, 1}};
}

// Adds one texel of each footprint along a row. 8-bit channels are added as their codes.
static void add_weighed(const resampling *job, texel_run first, const double weights[BATCH_LANES],
                        double row_weight, double sums[TEXEL_CHANNELS][BATCH_LANES]) {
    lanes words[TEXEL_WORDS];
    run_channels texels;
    load_alternate(job, first, words);
    if (!format_is_unorm8(job->from->format))
        job->codec->decode(job->from->format, words, open_channels(&texels));
    else
        for (int c = 0; c < TEXEL_CHANNELS; c++)
            for (int lane = 0; lane < BATCH_LANES; lane++)
                texels.values[c].f32[lane] = (float)(int32_t)(words->u32[lane] >> 8 * c & 0xFF);
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        for (int lane = 0; lane < BATCH_LANES; lane++)
            sums[c][lane] += weights[lane] * row_weight * texels.values[c].f32[lane];
}

static void encode_weighed(const resampling *job, double sums[TEXEL_CHANNELS][BATCH_LANES],
                           double total, lanes words[TEXEL_WORDS]) {
    if (format_is_unorm8(job->from->format)) {
        *words = (lanes){0};
        for (int c = 0; c < TEXEL_CHANNELS; c++)
            for (int lane = 0; lane < BATCH_LANES; lane++)
                words->u32[lane] |= (uint32_t)(int32_t)(sums[c][lane] / total + 0.5) << 8 * c;
        return;
    }
    run_channels means;
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        for (int lane = 0; lane < BATCH_LANES; lane++) {
            // Processors differ in how they flush what lies just below the least normal float.
            double mean = sums[c][lane] / total;
            means.values[c].f32[lane] = fabs(mean) < FLT_MIN ? 0 : (float)mean;
        }
    }
    open_channels(&means);
    encode_means(job, &means, 1, words);
}

static void make_level_by_area(const resampling *job, texel_run run, lanes words[TEXEL_WORDS]) {
    const image_level *level = &job->from->levels[job->from_region.level];
    footprint across = footprint_of(level->width, run.x), down = footprint_of(level->height, run.y),
              deep = footprint_of(level->depth, run.z);
    double weights[3][BATCH_LANES] = {0}, sums[TEXEL_CHANNELS][BATCH_LANES] = {0};
    for (uint32_t lane = 0; lane < run.count; lane++)
        for (uint32_t x = 0; x < across.count; x++)
            weights[x][lane] = footprint_of(level->width, run.x + lane).weights[x];
    uint32_t first_z = job->from->levels[0].depth > 1 ? 2 * run.z : run.z;
    for (uint32_t z = 0; z < deep.count; z++)
        for (uint32_t y = 0; y < down.count; y++)
            for (uint32_t x = 0; x < across.count; x++)
                add_weighed(job, (texel_run){2 * run.x + x, 2 * run.y + y, first_z + z, run.count},
                            weights[x], (double)down.weights[y] * deep.weights[z], sums);
    encode_weighed(job, sums, (double)across.total * down.total * deep.total, words);
}

static bool has_odd_side(const image_level *level) {
    return (level->width > 1 && level->width % 2) || (level->height > 1 && level->height % 2) ||
           (level->depth > 1 && level->depth % 2);
}

void image_generate_levels(image_workers workers, const image *picture) {
    run_maker *halve = format_is_unorm8(picture->format) ? make_level_unorm8 : make_level;
    for (uint32_t i = 1; i < picture->level_count; i++) {
        const image_level *level = &picture->levels[i];
        run_maker *make =
            has_odd_side(level - 1) && is_averaged(picture->format) ? make_level_by_area : halve;
        image_region whole = {
            i, .size = {level->width, level->height, level->depth * picture->layers}};
        resample(workers, &(resampling){picture, picture, whole, {.level = i - 1}, make});
    }
}
