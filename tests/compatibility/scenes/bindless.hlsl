uint table, crisp;
vk::BufferPointer<uint> total;

struct Row { uint image; uint added; vk::BufferPointer<float4> tint; };

float4 eyes(uint view : SV_ViewID) : SV_Target
{
    return float4(view == 0, view == 1, 0, 1);
}

float4 show(float4 position : SV_Position) : SV_Target
{
    StructuredBuffer<Row> rows = ResourceDescriptorHeap[table];
    Row row = rows[(uint)position.x % 2];
    Texture2D image = ResourceDescriptorHeap[NonUniformResourceIndex(row.image)];
    InterlockedAdd(total.Get(), row.added);
    return image.SampleLevel(SamplerDescriptorHeap[crisp], 0.5, 0) + row.tint.Get();
}
