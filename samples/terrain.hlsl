// Tessellation: a grid of flat patches becomes hills, with more triangles near the camera.

float4x4 view_projection;
float3 camera_position;
float detail;
float relief;
float3 ink;

static const uint SIDE = 8;   // patches

struct Corner
{
    float2 place : PLACE;
};

struct Factors
{
    float edges[4] : SV_TessFactor;
    float inside[2] : SV_InsideTessFactor;
};

struct Surface
{
    float4 position : SV_Position;
    float3 world : WORLD;
};

Corner vs_main(uint corner : SV_VertexID, uint patch : SV_InstanceID)
{
    Corner output = { float2(patch % SIDE + corner % 2, patch / SIDE + corner / 2) - SIDE / 2.0 };
    return output;
}

// It depends only on the edge, so neighbouring patches agree and leave no cracks.
float factor_between(Corner a, Corner b)
{
    return detail / distance(0.5 * (a.place + b.place), camera_position.xz);
}

Factors choose_factors(InputPatch<Corner, 4> patch)
{
    Factors output;
    output.edges[0] = factor_between(patch[0], patch[2]);
    output.edges[1] = factor_between(patch[0], patch[1]);
    output.edges[2] = factor_between(patch[1], patch[3]);
    output.edges[3] = factor_between(patch[2], patch[3]);
    output.inside[0] = output.inside[1] = factor_between(patch[0], patch[3]);
    return output;
}

[domain("quad")]
[partitioning("integer")]
[outputtopology("triangle_cw")]
[outputcontrolpoints(4)]
[patchconstantfunc("choose_factors")]
Corner hs_main(InputPatch<Corner, 4> patch, uint id : SV_OutputControlPointID)
{
    return patch[id];
}

[domain("quad")]
Surface ds_main(Factors factors, float2 uv : SV_DomainLocation, const OutputPatch<Corner, 4> patch)
{
    float2 p = lerp(patch[0].place, patch[3].place, uv);
    float hills = sin(1.3 * p.x + cos(0.9 * p.y)) * cos(1.1 * p.y) + 0.35 * sin(2.9 * p.x + 2.3 * p.y);
    Surface output;
    output.world = float3(p.x, relief * hills, p.y);
    output.position = mul(view_projection, float4(output.world, 1));
    return output;
}

float4 ps_main(Surface input) : SV_Target
{
    float3 color = ink * lerp(float3(0.2, 0.5, 1), float3(1, 0.55, 0.35), saturate(0.5 + 1.2 * input.world.y));
    return float4(lerp(color, float3(0.05, 0.06, 0.1), smoothstep(2.5, 4, length(input.world.xz))), 1);
}
