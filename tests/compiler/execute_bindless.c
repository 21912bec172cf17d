// Descriptor heaps and buffer addresses, by the values that they give and the bindings they take.
#include "compile_text.h"
#include "execute.h"

// clang-format off
// The heap holds: 1, the floats 10 to 17, also as r32f; 2, a texture of 7 and 8; 3, a texture of
// the integer 9; 5, zeros with a counter. Sampler 0 is linear, and 2 nearest.
#define HEAP "\n#define R ResourceDescriptorHeap\n#define S SamplerDescriptorHeap\n"

// `first` is the address of the floats 10 to 17, and `second` that of zeros.
#define ADDRESSES "[[vk::binding(4)]] cbuffer addresses { uint pad; uint64_t first; vk::BufferPointer<float4> second; };"

static const snippet bindless[] = {
    {"one descriptor as each kind of buffer", HEAP "struct Pair { float a, b; };",
     "StructuredBuffer<Pair> s = R[numbers[1]]; ByteAddressBuffer r = R[1]; Buffer<float> t = R[1]; ConstantBuffer<Pair> c = R[1];"
     "put(s[1].b); put(r.Load<float>(8)); put(t[4]); put(c.b);", "13 12 14 11"},
    {"textures and samplers", HEAP, "Texture2D<float> t = R[2]; Texture2D<uint> u = R[3]; SamplerState s = S[2];"
     "put(t.SampleLevel(s, 0.6, 0)); put(t.SampleLevel(S[0], 0.5, 0)); put(u[(uint2)0]);", "8 7.5 9"},
    {"what a descriptor cannot be reads as zeros", HEAP,
     "Texture2D<float> a = R[1], b = R[3], c = R[4], d = R[99]; Texture3D<float> e = R[2]; ByteAddressBuffer f = R[2];"
     "uint2 o = 0; put(float4(a[o], b[o], c[o], d[o])); put(e[o.xxx]); put(f.Load(0));", "0 0 0 0 0 0"},
    {"descriptors go wherever resources do",
     HEAP "[[vk::binding(2)]] StructuredBuffer<float> plain; typedef StructuredBuffer<float> Floats; static Floats kept = R[1];"
     "template<class T> T get(uint i) { return R[i]; } float third(Floats f) { return f[2]; } struct Both { Floats f; float x; };",
     "put(kept[0]); put(get<Floats>(1)[1]); put(third(R[1])); Both both = {R[1], 2}; put(both.f[3]); put(((Floats)R[1])[4]);"
     "Floats f = numbers[1] > 0 ? R[1] : R[5]; put(f[5]); if (numbers[1] > 0) f = plain; put(f[5]); Floats one[1] = {R[1]}; put(one[0][6]);",
     "10 11 12 13 14 15 5 16"},
    {"an index for each lane", HEAP, "StructuredBuffer<float> f = R[NonUniformResourceIndex(lane == 2 ? 1 : 5)]; put(WaveActiveSum(f[lane]));",
     "12", .threads = 4},
    {"counters", HEAP, "AppendStructuredBuffer<uint> a = R[5]; a.Append(4); a.Append(6); RWStructuredBuffer<uint> b = R[5];"
     "put(b.IncrementCounter()); put(b[1]);", "2 6"},
    {"majorness", HEAP, "StructuredBuffer<row_major float2x2> r = R[1]; StructuredBuffer<float2x2> c = R[1]; put(r[0][0]); put(c[0][0]);",
     "10 11 10 12"},

    {"raw loads pack as sizeof does", ADDRESSES "struct Two { float3 a, b; };",
     "put(vk::RawBufferLoad(first) == asuint(10.0f)); put(vk::RawBufferLoad<float2>(first + 8, 8)); put(vk::RawBufferLoad<Two>(first).b);"
     "put(vk::RawBufferLoad<bool>(first)); put(vk::RawBufferLoad<float2x2>(first)[0]);", "1 12 13 13 14 15 1 10 12"},
    {"raw stores", ADDRESSES "struct Mixed { half a; int16_t b; uint c : 4, d : 8; double e; };",
     "Mixed m = {1.5, -2, 3, 4, 0.25}; vk::RawBufferStore(second, m, 8); vk::RawBufferStore((uint64_t)second + 16, 7);"
     "Mixed n = vk::RawBufferLoad<Mixed>(second, 8); put(n.a); put(n.b); put(vk::RawBufferLoad((uint64_t)second + 4)); put(n.e);"
     "put(vk::RawBufferLoad<int16_t>((uint64_t)second + 2, 2)); put(vk::RawBufferLoad<uint>((uint64_t)second + 16));",
     "1.5 -2 67 0.25 -2 7", "-enable-16bit-types"},
    {"a pointee lies as in a structured buffer", ADDRESSES "struct Two { float3 a; float b[2]; float c; };",
     "vk::BufferPointer<Two> p = vk::BufferPointer<Two>(first); put(p.Get().a.zy); put(p.Get().b[numbers[1]]); Two t = p.Get(); put(t.c); put(sizeof(p));",
     "12 11 14 15 8"},
    {"a linked list", ADDRESSES "struct Node; typedef vk::BufferPointer<Node, 16> Link; struct Node { float x; Link next; };",
     "for (uint i = 0; i < 3; i++) { Node n = {1 + i, Link(i < 2 ? (uint64_t)second + 16 * (i + 1) : 0)}; Link((uint64_t)second + 16 * i).Get() = n; }"
     "for ([[vk::aliased_pointer]] Link p = Link((uint64_t)second); p; p = p.Get().next) put(p.Get().x);", "1 2 3"},
    {"pointees go by address", ADDRESSES "struct Count { uint n; float f; void add() { InterlockedAdd(n, 2); } };"
     "void add(inout uint n) { InterlockedAdd(n, 1); } template<class T, int A> T get(vk::BufferPointer<T, A> p) { return p.Get(); }",
     "vk::BufferPointer<Count> p = vk::reinterpret_pointer_cast<Count>(second); p.Get().add(); add(p.Get().n);"
     "InterlockedCompareStoreFloatBitwise(p.Get().f, 0, 5); DeviceMemoryBarrierWithGroupSync(); put(get(p).n); put(get(second).y);", "12 5", .threads = 4},
    {"casts", ADDRESSES "struct Base { float a; }; struct Derived : Base { float b; };",
     "vk::BufferPointer<Derived, 8> d = vk::BufferPointer<Derived, 8>(first); put(vk::static_pointer_cast<Base, 4>(d).Get().a); put(d.Get().b);"
     "put(__has_feature(hlsl_vk_buffer_pointer)); put(__has_feature(other));", "10 11 1 0"},
    {"past a buffer's end", ADDRESSES, "vk::RawBufferStore(first + 32, 1); put(vk::RawBufferLoad(first + 32)); put(vk::RawBufferLoad(0));", "0 0"},
};
// clang-format on

void cover_bindless(coverage *seen) {
    cover_snippets(seen, bindless, COUNT_OF(bindless));
}

static shale_image *texture(rig *bench, shale_format format, const void *texels) {
    return rig_image(bench, &(shale_image_desc){.format = format, .size = {2, 1}}, texels);
}

Test(execute, bindless) {
    rig *bench = rig_open(&(shale_device_desc){.threads = 1});
    for (size_t i = 0; i < COUNT_OF(bindless); i++) {
        const float floats[] = {10, 11, 12, 13, 14, 15, 16, 17};
        shale_buffer *given = rig_buffer(bench, floats, sizeof floats);
        shale_buffer *zeros = rig_buffer(bench, NULL, 64);
        uint64_t addresses[3] = {0};
        rig_require(bench, shale_buffer_address(given, &addresses[1], &bench->error));
        rig_require(bench, shale_buffer_address(zeros, &addresses[2], &bench->error));
        const shale_binding bindings[] = {
            {.binding = 4, .buffer = {rig_buffer(bench, addresses, sizeof addresses)}},
            {SHALE_RESOURCE_HEAP, .element = 1, {given}, SHALE_FORMAT_R32F},
            {SHALE_RESOURCE_HEAP, .element = 2,
             .view = {texture(bench, SHALE_FORMAT_R32F, (float[]){7, 8})}},
            {SHALE_RESOURCE_HEAP, .element = 3,
             .view = {texture(bench, SHALE_FORMAT_R32U, (uint32_t[]){9, 9})}},
            {SHALE_RESOURCE_HEAP, .element = 5, {zeros}},
            {SHALE_COUNTER_HEAP, .element = 5, {rig_buffer(bench, NULL, 4)}},
            {SHALE_SAMPLER_HEAP},
            {SHALE_SAMPLER_HEAP, .element = 2,
             .sampler = {.mag_filter = SHALE_FILTER_NEAREST, .min_filter = SHALE_FILTER_NEAREST}},
        };
        snippet test = bindless[i];
        if (strstr(test.globals, "Heap"))
            test.flags = "-fvk-bind-resource-heap 0 1 -fvk-bind-sampler-heap 1 1 "
                         "-fvk-bind-counter-heap 2 1";
        run_snippet(bench, test, bindings, COUNT_OF(bindings));
    }
    rig_close(bench);
}

Test(bindless, heaps_take_the_bindings_that_are_left) {
    static const char source[] =
        "RWStructuredBuffer<uint> a; [[vk::binding(3)]] Texture2D unused;"
        "float4 main() : SV_Target { SamplerState s = SamplerDescriptorHeap[0];"
        "Texture2D t = ResourceDescriptorHeap[0];"
        "globallycoherent RWStructuredBuffer<uint> b = ResourceDescriptorHeap[1];"
        "return t.Sample(s, 0) + a.IncrementCounter() + b.IncrementCounter(); }";
    static const char *const cases[][5] = {
        {"", "%ResourceDescriptorHeap Binding 2", "%ResourceDescriptorHeap_0 Binding 2",
         "%SamplerDescriptorHeap Binding 4", "%counter_var_ResourceDescriptorHeap Binding 5"},
        {"-fvk-bind-resource-heap 6 7", "%ResourceDescriptorHeap_0 Binding 6",
         "%ResourceDescriptorHeap DescriptorSet 7", "%SamplerDescriptorHeap Binding 2",
         "%ResourceDescriptorHeap_0 Coherent"},
    };
    rig *bench = rig_open(NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *listing = compile_listing(
            bench, source, arena_format(&bench->memory, "-T ps_6_6 %s", cases[i][0]));
        for (size_t k = 1; k < COUNT_OF(cases[i]); k++)
            cr_expect(strstr(listing, cases[i][k]), "no '%s' in\n%s", cases[i][k], listing);
    }
    rig_close(bench);
}
