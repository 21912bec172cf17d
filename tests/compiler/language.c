// What the front end decides: types, overloads, templates and constants. Each case proves itself
// with static assertions, and its module must pass spirv-val.
#include "compile_text.h"

static const char prelude[] =
    "template<class A, class B> struct same { static const bool value = false; };\n"
    "template<class A> struct same<A, A> { static const bool value = true; };\n"
    "#define IS(type, ...) static_assert(same<type, decltype(__VA_ARGS__)>::value, #__VA_ARGS__);\n"
    "#define HOLDS(...) static_assert(__VA_ARGS__, #__VA_ARGS__);\n";

typedef struct language_case {
    const char *declarations, *statements, *flags;
} language_case;

static void check_cases(const language_case *cases, size_t count) {
    rig *bench = rig_open(&(shale_device_desc){.threads = 1});
    for (const language_case *row = cases; row != cases + count; row++)
        compile_listing(bench,
                        arena_format(&bench->memory, "%s%s\nvoid main() { %s }", prelude,
                                     row->declarations, row->statements),
                        arena_format(&bench->memory, "-T ps_6_6 %s", row->flags ? row->flags : ""));
    rig_close(bench);
}

Test(language, operands_and_literals_have_their_types) {
    static const language_case cases[] = {
        {"",
         "half h; int i; uint u; bool b; double d; int64_t w; float3 v; float2x3 m;"
         "IS(half, h * 2.0) IS(half, h * (b ? 1.0 : 0.5)) IS(float, h * 2.0f) IS(float, i * 0.5)"
         "IS(uint, i + u) IS(int, b + b) IS(int64_t, w + u) IS(half, w + h) IS(double, d * h)"
         "IS(int, i << u) IS(bool3, v < 1) IS(float2, mul(m, v)) IS(float3, m[0])"
         "IS(int3, sign(v)) IS(float, sin(i)) IS(uint, countbits(w)) IS(float2, m._m00_m12)",
         "-enable-16bit-types"},
        {"",
         "half h; int16_t s; IS(float, h * 2.0) IS(half, h * 2.0h) IS(int16_t, s + s) IS(int, 1)"
         "IS(int64_t, 3000000000) IS(uint, 0xFFFFFFFF) IS(uint64_t, 1ull) IS(double, 1.0l)",
         "-HV 202x -enable-16bit-types"},
        {"",
         "HOLDS(7 / -2 == -3) HOLDS(-7 % 2 == -1) HOLDS((1u << 33) == 2) HOLDS(-8 >> 1 == -4)"
         "HOLDS((int)-2.9 == -2) HOLDS((uint)-1 == 0xFFFFFFFF) HOLDS(017 == 15) HOLDS('A' == 65)"
         "HOLDS(1 << 40 > 0) HOLDS(0.1f + 0.2f == 0.3f) HOLDS(int3(4, 5, 6).zy[1] == 5)"
         "HOLDS(max(3, min(9, 7)) == 7) HOLDS((half)2049 == 2048) HOLDS(1.#INF > 1e38f)",
         "-enable-16bit-types"},
        {"struct S { half a; double b; float3 c[2]; uint d : 3; uint e : 5; };"
         "static const S s = {1, 2, 3, 4, 5, 6, 7, 8, 15, 1}; static const int table[] = {5, 6, 7};"
         "enum E { A, B = A + 4, C }; enum class F : uint64_t { A = 1 };",
         "HOLDS(sizeof(S) == 48) HOLDS(s.c[1].y == 7) HOLDS(s.d == 7) HOLDS(table[2] == 7)"
         "HOLDS(sizeof(table) == 12) HOLDS(C == 5) HOLDS(sizeof(F) == 8) float a[table[0]]; S t = "
         "s;"},
    };
    check_cases(cases, COUNT_OF(cases));
}

Test(language, overloads_take_the_best_match) {
    static const language_case cases[] = {
        {"int f(int); uint f(uint); float f(float); float3 f(float3); double f(double);",
         "half h; float2 two; int3 three; IS(int, f(1)) IS(float, f(1.0)) IS(float, f(h))"
         "IS(int, f(true)) IS(float3, f(three)) IS(float, f(two))",
         "-Wno-conversion"},
        {"struct V { float x; }; V lerp(V a, V b, float t) { return a; } int max(int a, int b, int "
         "c) { return a; }",
         "V v; IS(V, lerp(v, v, 1)) IS(float2, lerp(0.0.xx, 1.0.xx, 0.5)) IS(int, max(1, 2, 3)) "
         "IS(uint, max(1u, 2u))"},
        {"template<class T> int f(T); template<class T, int N> uint f(vector<T, N>); float "
         "f(bool);",
         "IS(int, f(1.0)) IS(uint, f(1.0.xx)) IS(float, f(true))"},
        {"namespace n { struct S {}; int f(S s) { return 1; } namespace m { typedef uint T; } }"
         "using namespace n::m; using n::S;",
         "S s; IS(int, f(s)) IS(uint, T(1)) IS(uint, ::n::m::T(1)) f(s);"},
        {"struct A { int get() { return 1; } }; struct B : A { float get() { return A::get(); } };",
         "B b; IS(float, b.get()) IS(int, b.A::get()) b.get();"},
    };
    check_cases(cases, COUNT_OF(cases));
}

Test(language, templates_instantiate) {
    static const language_case cases[] = {
        {"template<int N> struct fact { static const int value = N * fact<N - 1>::value; };"
         "template<> struct fact<0> { static const int value = 1; };",
         "HOLDS(fact<5>::value == 120) HOLDS(fact<(8 >> 1)>::value == 24)"},
        {"template<bool B, class T = void> struct enable_if {};"
         "template<class T> struct enable_if<true, T> { typedef T type; };"
         "template<class T> typename enable_if<sizeof(T) == 4, int>::type f(T) { return 1; }"
         "template<class T> typename enable_if<sizeof(T) != 4, uint>::type f(T) { return 2; }"
         "template<class T, class = void> struct big { static const bool value = false; };"
         "template<class T> struct big<T, typename enable_if<(sizeof(T) > 4)>::type> { static "
         "const bool value = true; };",
         "IS(int, f(1.0f)) IS(uint, f(1.0l)) HOLDS(big<double>::value && !big<int>::value) f(1);"},
        {"template<class T, uint N = 2> struct box { T items[N]; T first(); template<class U> U "
         "as() { return (U)items[0]; }"
         "  box twice() { box b = this; return b; } T broken() { return items.nope; } };"
         "template<class T, uint N> T box<T, N>::first() { return items[0]; }"
         "template<class T> using pair = box<T>; template<class T, uint N> uint size(T a[N]) { "
         "return N; }",
         "box<box<int>> nested; pair<float> p; p.twice().first(); IS(uint, p.as<uint>()) "
         "p.template as<int>();"
         "size(p.items); IS(float, p.first())"},
        {"template<class T> T later(T); float use() { return later(1.0f); } template<class T> T "
         "later(T x) { return x; }"
         "template<class T> int id() { return 0; } template<> int id<float>() { return 1; }"
         "template<class T> T fetch(Texture2D<T> t) { return t[uint2(0, 0)]; } Texture2D<uint2> t;"
         "struct S { template<class T> T get(); int after() { return get<int>(); } int x; };"
         "template<class T> T S::get() { return x; }",
         "use(); id<float>(); id<int>(); IS(uint2, fetch(t)) S s; s.after();"},
        {"template<class T> struct base { T v; T get() { return v; } };"
         "template<class T> struct derived : base<T> { T twice() { return this.get() * 2; } };"
         "template<class T> T peek(base<T> b) { return b.v; }"
         "template<class T> struct traits { using scalar = T; }; template<class T, int N> struct "
         "traits<vector<T, N> > { using scalar = T; };"
         "template<class T> typename traits<T>::scalar sum(T v) { return dot(v, 1); }",
         "derived<int> d; d.twice(); IS(int, peek(d)) IS(float, sum(1.0f.xxx)) sum(2.0f);"},
    };
    check_cases(cases, COUNT_OF(cases));
}

Test(language, engines_idioms_compile) {
    static const language_case cases[] = {
        {"typedef struct { float a, b[2]; } pair; typedef float row[3]; static const row r = {1, "
         "2, 3};"
         "SamplerState s { Filter = MIN_MAG_MIP_LINEAR; }; inline float f(const in float x = 1, "
         "uniform bool y = true) { return x; }",
         "pair p = (pair)0; float sample = 1, line = sample, point = line; unsigned int u = f() + "
         "r[p.a];"
         "float distance = distance(1.0, 2.0); (void)u; for (int i = 0, j = 1; i < j; i++, j--) ; "
         "float4 v; (float2)v = 1; v.xy.yx[u] = 2; if (int k = u) k++; else if (u) ; else { }"},
        {"struct S { int v; S operator+(S o) { S r = {v + o.v}; return r; } bool operator<(S o) { "
         "return v < o.v; }"
         "int operator[](int i) { return v; } int operator>>(int n) { return v >> n; } S "
         "operator-() { S r = {-v}; return r; } };",
         "S a = {1}; IS(S, a + a) IS(bool, a < a) IS(int, a[0]) IS(int, a >> 1) -a + a;"},
        {"struct Light { float c; }; cbuffer C { Light Light; }; float of(struct Light l) { return "
         "l.c; }"
         "\n#define GETTER(name) float name##_value; float get##name() { return name##_value; "
         "}\nGETTER(x)\n"
         "static const uint text[] = {'h', '\\n'}; void fill(out uint indices[3], in float3 "
         "center) {}",
         "of(Light); uint i[3]; fill(i, getx()); bool b = text[1]; float k = (b ? 1 : 2) * (b ? "
         "0.5 : 1);"
         "float4x4 matrix = 1; k = mul(matrix, k.xxxx).x; HOLDS(text.Length == 2)"},
        {"Texture2D a, b, many[4][2], all[]; SamplerState s; struct M { Texture2D t; float k; };"
         "float4 pick(Texture2D list[], uint i) { return "
         "list[NonUniformResourceIndex(i)].Sample(s, 0); }"
         "void swap(inout Texture2D x, inout Texture2D y) { Texture2D z = x; x = y; y = z; } uint "
         "n;",
         "Texture2D x = a, y = many[n][1]; for (uint i = 0; i < n; i++) { x.Sample(s, 0); swap(x, "
         "y); }"
         "M m[2] = {a, 1, b, 2}; m[n].t.Load(0); pick(all, n);"},
        {"RWByteAddressBuffer raw; RasterizerOrderedTexture2D<float4> rov; Texture2DMS<float4, 4> "
         "ms; Texture2DArray t; SamplerState s;"
         "[[vk::input_attachment_index(0)]] SubpassInput input; RWTexture2D<unorm float4> u;"
         "[[vk::ext_instruction(13, \"GLSL.std.450\")]] float sine(float);",
         "uint64_t old; raw.InterlockedMax64(8, 1, old); float f; "
         "raw.InterlockedCompareExchangeFloatBitwise(0, 1, 2, f);"
         "rov[uint2(0, 0)] += input.SubpassLoad(); u[uint2(1, 1)].x = sine(f); "
         "ms.GetSamplePosition(1);"
         "t.GatherRed(s, 0, 0, 1, 2, 3); t.Load(0, 1); WaveMatch(f); "
         "WaveMultiPrefixCountBits(true, 1); QuadAny(true);"
         "AddUint64(uint4(1, 2, 3, 4), 5); assert(f % 2 < 1); unpack_s8s32(1);",
         "-fspv-target-env=vulkan1.3"},
    };
    check_cases(cases, COUNT_OF(cases));
}

Test(language, effects_are_passed_over) {
    static const language_case cases[] = {
        {"texture diffuse < string name = \"a.dds\"; bool on = 1 > 0; >; uniform sampler2D old : "
         "register(s0);"
         "sampler s : register(s1) = sampler_state { Texture = <diffuse>; }; Texture2D t <>;"
         "SamplerState two[2] { { Filter = A; }, { Filter = B; } }; BlendState b { Enable[0] = "
         "TRUE; };"
         "float4 tint : DIFFUSE < float2 range = {0, 1}; > = 1; VertexShader v = "
         "CompileShader(vs_4_0, f());"
         "technique11 T < int a = 1; > { pass P { SetBlendState(b, 0, 0); } } cbuffer : "
         "register(b0) { float k; }",
         "t.Sample(s, k * tint.xy); float texture = 1; texture = 2;"},
    };
    check_cases(cases, COUNT_OF(cases));
}

Test(language, what_the_entry_point_never_reaches_may_be_unsupported) {
    static const language_case cases[] = {
        {"RaytracingAccelerationStructure world; float hit() { return RayTCurrent(); }"
         "float twice() { return 2 * hit(); } void mesh(out vertices float4 v[3]) {}"
         "float TraceRay(float x) { return x; } namespace a { int f() { return 1; } } namespace b "
         "= a;",
         "TraceRay(b::f()); float hit = 1; hit += 1;"},
        {"struct Surface { float k; float shadow() { return RayTCurrent(); }"
         "void bounce(BuiltInTriangleIntersectionAttributes hit) {} float lit(bool traces) { "
         "return traces ? shadow() : k; } "
         "};"
         "template<class T> T heap(uint i) { return (T)HitKind(); }"
         "namespace rt { float t() { return RayTMin(); } } float far() { heap<Texture2D>(1); "
         "return rt::t(); }"
         "struct [raypayload] P { float4 c : read(caller) : write(miss); }; GlobalRootSignature g "
         "= {\"\"};",
         "Surface s = {1}; s.lit(false);"},
        {"enum { InstanceID, RayFlags = 2 }; struct S { uint a, HitKind : HitKind; Buffer<uint> "
         "InstanceIndex; };"
         "uint f(vector<uint, 2> GeometryIndex) { return GeometryIndex.x; }",
         "S s; f(s.HitKind + RayFlags);"},
    };
    check_cases(cases, COUNT_OF(cases));
}

Test(language, computed_sample_offsets_give_valid_modules) {
    static const language_case cases[] = {
        {"Texture2DArray t; Texture1D strip; SamplerState s; SamplerComparisonState c;",
         "[unroll] for (int i = -1; i < 2; i++) { t.SampleBias(s, 0, 1, i); t.SampleGrad(s, 0, 1, "
         "1, i);"
         "t.SampleCmpLevelZero(c, 0, 0, i); strip.SampleLevel(s, 0, 1, i); }"},
    };
    check_cases(cases, COUNT_OF(cases));
}

Test(language, rarer_forms_give_valid_modules) {
    static const language_case cases[] = {
        {"struct S { static const float w[]; static float sum() { float copy[2] = {w[0], w[1]}; "
         "return copy[1]; } }; const float S::w[] = {1, 2};",
         "S::sum();"},
        {"float x;", "for (float y = x; y < 1; clip(y)) y++; do; while (clip(x), x < 1);",
         "-fspv-target-env=vulkan1.0"},
        {"reordercoherent RWBuffer<float> b;", "b[0] = 1; HOLDS(vk::QueueFamilyScope == 5)",
         "-fvk-allow-rwstructuredbuffer-arrays -encoding utf8"},
    };
    check_cases(cases, COUNT_OF(cases));
}

Test(language, the_2018_rules_hold) {
    rig *bench = rig_open(&(shale_device_desc){.threads = 1});
    compile_listing(
        bench,
        "struct A { int x; }; struct B { int y; };"
        "void main() { for (int i = 0; i < 2; i++) {} int after = i; for (int i = 0;;) break;"
        "A a; B b = a; bool2 c; int2 d = c && c ? 1 : 2; }",
        "-T vs_6_0 -HV 2018");
    rig_close(bench);
}
