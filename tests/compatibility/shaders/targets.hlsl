// Several targets, samples and feedback.
Texture2D source;

void both(float2 uv : TEXCOORD0, out float4 light : SV_Target0, out uint id : SV_Target1)
{
    light = float4(4 * uv, -1, 1);
    id = uv.x > 0.5 ? 7 : 3;
}

float4 wedge(uint id : SV_VertexID, out float2 uv : TEXCOORD0) : SV_Position
{
    uv = float2(id == 1, id == 2);
    return float4(uv * float2(1.7, 1.5) + uv.yx * 0.3 - 0.9, 0.5, 1);
}

float4 stripes(float2 uv : TEXCOORD0) : SV_Target { return float4(frac(5 * uv.x) > 0.5, 0.6, 1, 1 - uv.y); }

float4 swapped(float4 p : SV_Position) : SV_Target { return source.Load(int3(p.xy, 0)).bgra; }
