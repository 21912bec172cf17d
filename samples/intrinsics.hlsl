// Four things that HLSL promises, each made visible in a quarter of the picture.

float2 resolution;

static const float3 INK = float3(0.08, 0.09, 0.12);

// SV_Position is the pixel's centre, so its fraction is always a half: a grid every 16 pixels.
float3 position_grid(float4 position)
{
    bool on_line = any(position.xy % 16 == 0.5);
    return on_line ? float3(0.35, 0.65, 1) : lerp(INK, 0.3, position.x / resolution.x);
}

// saturate clamps a sine wave to [0, 1]. In the lower part its input is NaN, which gives 0.
float3 saturated_wave(float2 uv)
{
    float wave = 0.5 + sin(14 * uv.x) + 0 * sqrt(0.8 - uv.y);
    return lerp(INK, float3(1, 0.6, 0.2), saturate(wave));
}

// A half has 10 bits of fraction, so the trip through f32tof16 turns a ramp above 1024 into steps.
float3 half_steps(float2 uv)
{
    float ramp = 1024 + 10 * uv.x;
    float value = uv.y < 0.5 ? ramp : f16tof32(f32tof16(ramp));
    return lerp(INK, float3(0.3, 0.9, 0.6), (value - 1024) / 10);
}

// A dial with a spoke every 30 degrees, and a sector that is radians(120) wide.
float3 dial(float2 p)
{
    float angle = atan2(-p.y, p.x), radius = length(p);
    float from_spoke = radians(abs(frac(degrees(angle) / 30 + 0.5) - 0.5) * 30) * radius;
    float3 color = angle > 0 && angle < radians(120) ? float3(0.85, 0.3, 0.45) : 0.22;
    color = lerp(1, color, smoothstep(0.002, 0.01, from_spoke));
    return lerp(color, INK, smoothstep(0.43, 0.44, radius));
}

float4 main(float4 position : SV_Position) : SV_Target
{
    float2 uv = frac(2 * position.xy / resolution);
    bool2 second = position.xy > resolution / 2;
    if (!second.y)
        return float4(second.x ? saturated_wave(uv) : position_grid(position), 1);
    return float4(second.x ? dial((uv - 0.5) * resolution / resolution.y) : half_steps(uv), 1);
}
