// A cairn of slate in still water at dusk, ray marched. It needs no scene:
//   shale view samples/cairn.hlsl
//   shale render samples/cairn.hlsl -D SAMPLES=3 -o cairn.png

#ifndef SAMPLES
#define SAMPLES 1   // along each side of a pixel
#endif

float2 resolution;
float time;

static const float3 SUN = normalize(float3(-0.46, 0.085, -1));
static const float3 SUNLIGHT = float3(3.2, 1.55, 0.6);
static const int STONES = 8;

float random(int2 cell)
{
    uint x = uint(cell.x) * 0x9e3779b1u ^ uint(cell.y) * 0x6b43a9b5u;
    x = (x ^ (x >> 15)) * 0x2c1b3c6du;
    return float((x ^ (x >> 13)) & 0xffff) / 65535;
}

float value_noise(float2 p)
{
    int2 cell = int2(floor(p));
    float2 f = smoothstep(0, 1, frac(p));
    return lerp(lerp(random(cell), random(cell + int2(1, 0)), f.x),
                lerp(random(cell + int2(0, 1)), random(cell + 1), f.x), f.y);
}

float fractal(float2 p)
{
    float sum = 0;
    for (float weight = 0.5; weight > 0.02; weight /= 2, p = 2.03 * p + 17)
        sum += weight * value_noise(p);
    return sum;
}

// The distance to a flat, rounded stone.
float stone(float3 p, float radius, float thickness, float lean)
{
    p.y += lean * p.x;
    float3 size = float3(radius, thickness, 0.8 * radius);
    float2 q = float2(length(p.xz / size.xz), p.y / thickness);
    float roundness = sqrt(sqrt(q.x * q.x * q.x * q.x + q.y * q.y * (0.6 + 0.4 * q.y * q.y)));
    return (roundness - 1) * thickness;
}

float stones(float3 p)
{
    float nearest = min(stone(p - float3(1.55, 0, 0.75), 0.42, 0.13, 0.1),
                        stone(p - float3(-1.5, -0.02, 1.2), 0.3, 0.1, -0.12));
    float level = -0.1;
    [unroll]
    for (int i = 0; i < STONES; i++)
    {
        float shift = random(int2(i, 3)) - 0.5, bulk = random(int2(i, 8));
        float radius = 1.05 - 0.118 * i + 0.13 * shift, thickness = 0.15 - 0.011 * i + 0.06 * bulk;
        float3 centre = float3(0.2 * (bulk - 0.5), level + thickness, 0.1 * shift);
        nearest = min(nearest, stone(p - centre, radius, thickness, 0.11 * shift));
        level += 1.88 * thickness;
    }
    return nearest;
}

// How far along the ray the first stone is, or -1. Only the sphere that holds them is searched.
float march(float3 origin, float3 direction)
{
    float3 from_centre = origin - float3(0, 0.6, 0);
    float middle = -dot(from_centre, direction);
    float reach = sqrt(max(5.8 - dot(from_centre, from_centre) + middle * middle, 0));
    float t = max(middle - reach, 0.01);
    for (int i = 0; i < 120 && t < middle + reach; i++)
    {
        float gap = stones(origin + t * direction);
        if (gap < 0.0006)
            return t;
        t += gap;
    }
    return -1;
}

float3 clear_sky(float3 direction)
{
    float height = saturate(direction.y), facing = saturate(0.5 + 0.5 * dot(direction, SUN));
    float3 horizon = lerp(float3(0.3, 0.26, 0.42), float3(1.25, 0.44, 0.17), pow(facing, 9));
    float3 color = lerp(float3(0.025, 0.075, 0.2), horizon, exp(-6.5 * height));
    return color + SUNLIGHT * (0.1 * pow(facing, 90) + 0.5 * pow(facing, 1500));
}

float3 sky(float3 direction)
{
    float3 color = clear_sky(direction);
    float facing = saturate(dot(direction, SUN));
    color += 6 * SUNLIGHT * smoothstep(0.99968, 0.99976, facing);

    float2 overhead = direction.xz / (direction.y + 0.11);
    float cloud = smoothstep(0.48, 0.8, fractal(overhead * float2(0.55, 1.5) + float2(0.03 * time + 4, 2)));
    float3 lit = lerp(float3(0.34, 0.17, 0.25), float3(2, 0.7, 0.3), pow(facing, 9));
    color = lerp(color, lit, 0.8 * cloud * smoothstep(0.03, 0.16, direction.y));

    // Three ranges of hills, each nearer and darker than the last.
    float bearing = atan2(direction.x, -direction.z);
    for (int range = 0; range < 3; range++)
    {
        float ridge = fractal(float2(bearing * (4 + range), 7.3 * range + 2));
        ridge = ridge * (0.11 - 0.03 * range) * (0.45 + abs(bearing + 0.3)) - 0.004 * range;
        float3 haze = clear_sky(float3(direction.x, 0.07, direction.z));
        float3 hill = lerp(haze, float3(0.02, 0.025, 0.06), 0.56 + 0.18 * range);
        color = lerp(hill, color, smoothstep(0, 0.0007, direction.y - ridge));
    }
    return color;
}

float3 shade_stone(float3 p, float3 direction)
{
    float2 e = float2(0.002, -0.002);
    float3 n = normalize(e.xyy * stones(p + e.xyy) + e.yyx * stones(p + e.yyx) +
                         e.yxy * stones(p + e.yxy) + e.xxx * stones(p + e.xxx));
    float strata = fractal(float2(2.2 * p.x + 1.3 * p.z, 34 * p.y + 3 * p.x));
    float grain = fractal(23 * (p.xz + 1.7 * p.y));
    n = normalize(n + 0.45 * float3(0.3 * (grain - 0.5), strata - 0.5, 0));

    float open = saturate(0.15 + stones(p + 0.07 * n) / 0.07) * saturate(0.35 + stones(p + 0.25 * n) / 0.25);
    float wetness = 1 - smoothstep(0.02, 0.09, p.y);
    float3 albedo = lerp(float3(0.13, 0.15, 0.18), float3(0.4, 0.38, 0.37), strata * (0.5 + grain));
    float3 light = open * (1.1 * clear_sky(n) + float3(0.2, 0.26, 0.42) * (0.6 + 0.6 * n.y));
    light += open * float3(1.1, 0.52, 0.3) * saturate(dot(n, float3(-0.9, 0.25, 0.15)));
    if (march(p + 0.02 * n, SUN) < 0)
        light += 1.6 * SUNLIGHT * saturate(dot(n, SUN) + 0.1);
    float sheen = 0.03 + 0.6 * pow(saturate(1 + dot(n, direction)), 4);
    return albedo * (1 - 0.55 * wetness) * light + sheen * open * clear_sky(reflect(direction, n));
}

float3 above_water(float3 origin, float3 direction)
{
    float t = march(origin, direction);
    return t < 0 ? sky(direction) : shade_stone(origin + t * direction, direction);
}

// Rings spread from the cairn, over a slow swell.
float ripples(float2 p)
{
    float radius = length(p);
    return 0.0022 * sin(13 * radius - 2.2 * time) * exp(-0.45 * radius) +
           0.009 * value_noise(p * float2(1.1, 3.2) + 0.3 * time) + 0.0018 * value_noise(p * float2(4, 9) - 0.5 * time);
}

float3 trace(float3 origin, float3 direction)
{
    float to_stone = march(origin, direction), to_water = -origin.y / min(direction.y, -1e-6);
    if (to_stone > 0 && to_stone < to_water)
        return shade_stone(origin + to_stone * direction, direction);
    if (direction.y >= 0)
        return sky(direction);

    float3 p = origin + to_water * direction;
    float height = ripples(p.xz);
    float2 slope = float2(ripples(p.xz + float2(0.01, 0)) - height, ripples(p.xz + float2(0, 0.01)) - height);
    float3 n = normalize(float3(-slope.x, 0.01 + 0.0005 * to_water, -slope.y));
    float3 mirrored = reflect(direction, n);
    mirrored.y = abs(mirrored.y);
    float fresnel = 0.1 + 0.85 * pow(saturate(1 + dot(n, direction)), 4);
    return lerp(float3(0.004, 0.014, 0.026), above_water(p, mirrored), fresnel);
}

float4 main(float4 position : SV_Position) : SV_Target
{
    float turn = 0.12 * sin(0.3 * time);
    float3 eye = float3(7 * sin(turn), 0.8, 7 * cos(turn));
    float3 ahead = normalize(float3(-0.95, 0.72, 0) - eye);
    float3 right = normalize(cross(ahead, float3(0, 1, 0))), up = cross(right, ahead);

    float3 sum = 0;
    for (int i = 0; i < SAMPLES * SAMPLES; i++)
    {
        float2 offset = (float2(i % SAMPLES, i / SAMPLES) + 0.5) / SAMPLES - 0.5;
        float2 p = (position.xy + offset - 0.5 * resolution) / resolution.y;
        sum += 1 - exp(-1.25 * trace(eye, normalize(1.55 * ahead + p.x * right - p.y * up)));
    }
    float2 centred = position.xy / resolution - 0.5;
    float3 color = sum / (SAMPLES * SAMPLES) * (1 - 0.7 * dot(centred, centred));
    return float4(pow(color, 1 / 2.0), 1);
}
