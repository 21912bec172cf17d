// Plain colours, ramps and a square at a given depth, for tiles that each show one setting.
float4 tint;
float2 depths; // at the left and the right

float4 square(uint id : SV_VertexID) : SV_Position
{
    return float4(id & 1 ? 0.75 : -0.75, id & 2 ? 0.75 : -0.75, depths[id & 1], 1);
}

float4 plain() : SV_Target { return tint; }

float4 ramp(float2 uv : TEXCOORD0) : SV_Target { return float4(uv, 0.25, 1 - uv.x); }

void two_sources(float2 uv : TEXCOORD0, [[vk::location(0), vk::index(0)]] out float4 first : SV_Target0,
                 [[vk::location(0), vk::index(1)]] out float4 second : SV_Target1)
{
    first = float4(uv, 0.25, 1 - uv.x);
    second = float4(0.9, 0.2, 0.5, uv.y);
}
