// Vertices from buffers, through every stage.
struct Vertex { float4 position : SV_Position; float4 color : COLOR; };
struct Levels { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };

Vertex vertex(float2 position : POSITION, float4 color : COLOR, float shift : SHIFT)
{
    Vertex result = { float4(position + shift, 0, 1), color };
    return result;
}

Levels levels() { Levels result = { { 2, 3, 4 }, 3 }; return result; }

[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("levels")]
Vertex hull(InputPatch<Vertex, 6> patch, uint i : SV_OutputControlPointID) { return patch[i ? i + 3 : 0]; }

[domain("tri")]
Vertex domain(Levels unused, float3 at : SV_DomainLocation, const OutputPatch<Vertex, 3> patch)
{
    Vertex result = { at.x * patch[0].position + at.y * patch[1].position + at.z * patch[2].position,
                      float4(at, 1) };
    return result;
}

[maxvertexcount(3)]
void shrink(triangle Vertex corners[3], inout TriangleStream<Vertex> stream)
{
    float4 middle = (corners[0].position + corners[1].position + corners[2].position) / 3;
    for (int i = 0; i < 3; i++) {
        Vertex corner = { lerp(middle, corners[i].position, 0.6), corners[i].color };
        stream.Append(corner);
    }
}

float4 pixel(Vertex input) : SV_Target { return input.color; }
