// Each task workgroup launches a mesh that fills one column, in a colour that the two choose.
struct Load { uint column; };
struct Vertex { float4 at : SV_Position; float red : RED; };
struct Face { float green : GREEN; };
groupshared Load load;
float red;

[numthreads(1, 1, 1)]
void launch(uint id : SV_GroupID) {
    load.column = id;
    DispatchMesh(1, 1, 1, load);
}

[outputtopology("triangle")]
[numthreads(3, 1, 1)]
void build(uint id : SV_GroupIndex, in payload Load given, out vertices Vertex v[3],
           out indices uint3 t[1], out primitives Face f[1]) {
    SetMeshOutputCounts(3, 1);
    v[id].at = float4(given.column - 1.0 + (id == 1), id == 0 ? -9 : id == 2 ? 9 : 0, 0, 1);
    v[id].red = red;
    t[0] = uint3(0, 1, 2);
    f[0].green = given.column;
}

float4 shade(float green : GREEN, float red : RED) : SV_Target { return float4(red, green, 0, 1); }
