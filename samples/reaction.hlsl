// Gray-Scott reaction and diffusion: two chemicals on a grid, which grow into coral.

float2 resolution;   // built in: of the image that a pass runs over
uint iteration;      // built in: counts the turns of a pass with `repeat`
float feed;
float kill;

// Two layers, which take turns at being the past and the future.
RWTexture2DArray<float2> chemicals;

[numthreads(8, 8, 1)]
void sow(uint2 cell : SV_DispatchThreadID)
{
    if (any(cell >= resolution))   // the last groups reach past the edge
        return;
    float2 p = (cell - 0.5 * resolution) / resolution.y;
    float wave = sin(31 * p.x + 3 * sin(13 * p.y)) * sin(27 * p.y + 3 * sin(11 * p.x));
    chemicals[uint3(cell, 0)] = wave > 0.55 + 0.35 * length(p) ? float2(0.5, 0.3) : float2(1, 0);
}

float2 past(int2 cell)
{
    return chemicals[uint3(clamp(cell, 0, int2(resolution) - 1), iteration % 2)];
}

[numthreads(8, 8, 1)]
void react(uint2 cell : SV_DispatchThreadID)
{
    if (any(cell >= resolution))
        return;
    int2 at = cell;
    float2 here = past(at);
    float2 around = past(at + int2(1, 0)) + past(at - int2(1, 0)) + past(at + int2(0, 1)) + past(at - int2(0, 1));
    float reaction = here.x * here.y * here.y;
    float2 change = float2(feed * (1 - here.x) - reaction, reaction - (feed + kill) * here.y);
    chemicals[uint3(cell, 1 - iteration % 2)] = here + change + float2(0.2, 0.1) * (around - 4 * here);
}

Texture2DArray<float2> field;
SamplerState smooth;

float4 show(float2 uv : TEXCOORD0) : SV_Target
{
    float amount = field.Sample(smooth, float3(uv, 0)).y;
    float slope = amount - field.Sample(smooth, float3(uv - 0.003, 0)).y;
    float3 color = lerp(float3(0.03, 0.08, 0.16), float3(0.1, 0.45, 0.55), smoothstep(0.02, 0.16, amount));
    color = lerp(color, float3(1, 0.5, 0.38), smoothstep(0.16, 0.28, amount));
    return float4(color * (1 + 5 * slope), 1);
}
