// Each entry point shows one shape of texture.
Texture1D row;
Texture2D picture, pair[2];
Texture2DArray stack;
Texture3D volume;
TextureCube cube;
Texture2D<float> depths;
SamplerState reader;
SamplerComparisonState comparer;
float2 span;

float4 flat(float2 uv : TEXCOORD0) : SV_Target { return picture.Sample(reader, (uv - 0.5) * span + 0.5); }
float4 one(float2 uv : TEXCOORD0) : SV_Target { return row.Sample(reader, uv.x); }
float4 two(float2 uv : TEXCOORD0) : SV_Target { return pair[0].Sample(reader, uv) * pair[1].Sample(reader, uv); }
float4 layers(float2 uv : TEXCOORD0) : SV_Target { return stack.Sample(reader, float3(uv, uv.x)); }
float4 slices(float2 uv : TEXCOORD0) : SV_Target { return volume.Sample(reader, uv.xyx); }
float4 faces(float2 uv : TEXCOORD0) : SV_Target { return cube.Sample(reader, float3(6 * uv - 3, 1)); }

float4 compared(float2 uv : TEXCOORD0) : SV_Target
{
    return float4(depths.SampleCmpLevelZero(comparer, uv, uv.x), 0.3, 0.3, 1);
}
