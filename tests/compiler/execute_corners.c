// The rarer forms of the language, of resources and of layouts, by the values that they give. A
// module can be valid and have the right interface, yet get any of these wrong.
#include "execute.h"

// clang-format off
static const snippet values[] = {
    {"unary operators on matrices", "",
     "int2x2 m = {numbers[1], 0, -3, 4}; put((-m)[1]); put((~m)[0]); put((!m)[0]); put((+m)._21); put((-(float2x2)m)[1]); put(!0); put(!2.5);",
     "3 -4 -2 -1 0 1 -3 3 -4 1 0"},
    {"binary operators on matrices", "",
     "float2x2 m = {numbers[1], 2, 3, 4}; m *= m; m -= 1; m /= float2x2(1, 3, 2, 5); put(m[0]); put(m[1]); m %= 3; put(m[1]); put((m > 0.5)[0]);"
     "int2x2 n = 6; n >>= int2x2(0, 1, 2, 3); n |= 8; put(n[1]); put(select(n > 9, n, -n)[1]); put((n + m)._21);",
     "0 1 4 3 1 0 0 1 9 8 -9 -8 10"},
    {"matrices of one row or column", "",
     "float1x1 one = numbers[2]; float1x3 row = {1, 2, 3}; float3x1 column = {4, 5, 6}; row[0][numbers[1]] = one[0][0] * 4; column[numbers[2]][0]++;"
     "put((float3)row); put((float3)column); column._11_31 = row._13_12; put(column._m00_m20); put((-column)._21); put((float2)(float2x1)column);",
     "1 8 3 4 5 7 3 8 -5 3 5"},
    {"elements of a matrix that is no variable", "float2x3 make() { return float2x3(numbers[1], 2, 3, float3(4, 5, 6)); }",
     "put(make()._23_11); put(make()[numbers[1]].y); put(((float2x2)make())[1]); put(((int1x2)make())[0]);", "6 1 5 4 5 1 2"},
    {"a swizzle with a varying index", "",
     "float4 v = float4(1, 2, 3, 4); int i = numbers[1]; put(v.wzx[i]); v.zx[i] = 9; put(v.x); v.yx.y.x += 1; put(v.x); put((v.x).xxx[i]);", "3 9 10 10"},
    {"casts between widths", "",
     "float f = -numbers[3] - 0.5; int16_t s = f; uint64_t u = s; double d = (uint16_t)s; float16_t h = (int64_t)f; put(s); put(u >> 48); put(d); put(h);"
     "put((uint16_t)(uint64_t)(d + 5)); put((int64_t)(uint)s); put((bool)(u << 62 << 2)); put((double2)bool2(h, 0)); put((float16_t)(d / 65533));",
     "-3 65535 65533 -3 2 4294967293 0 1 0 1", "-enable-16bit-types"},
    {"a literal shifted by a variable, and chosen by a constant", "",
     "uint n = numbers[31]; put(1 << n); put(1u << n); put(true ? 1.5 : n); put(n > 3 ? 1 : 2.5); bool b = select(n, 1, 0); put(b); put((n++, n));",
     "-2147483648 2147483648 1.5 1 1 32"},
    {"structs of one layout convert in 2018",
     "struct A { int i; float2 v; }; struct B { int j; float x, y; }; void twice(inout B b) { b.y *= 2; } float last(B b) { return b.y; }",
     "A a = {1, 2, numbers[3]}; B b = a; put(b.x); put(last(a)); twice(a); put(a.v);", "2 3 2 6", "-HV 2018"},
    {"bit-fields in lists and casts", "struct B { uint a : 3; uint b : 5; int c : 4; uint16_t d : 2; }; B make(uint x) { B r = {x, x, x, x}; return r; }"
     "static const B fixed = {9, 2, -1, 1};",
     "put(make(numbers[13]).a); put(make(numbers[13]).b); put(make(numbers[13]).c); put(make(numbers[13]).d); put(fixed.a); put(fixed.c);"
     "B all = (B)numbers[9]; put(int2(all.a, all.b)); int4 flat = (int4)fixed; put(flat);",
     "5 13 -3 1 1 -1 1 9 1 2 -1 1", "-enable-16bit-types"},
    {"enums in casts and templates", "enum class E : uint64_t { BIG = 1ull << 40 }; enum F { A = -2, B }; template <F f> int of() { return f; }",
     "put((uint64_t)E::BIG); put(sizeof(E)); F f = (F)(int)-numbers[1]; put(f == B); put((float)f); put(of<A>());", "1099511627776 8 1 -1 -2"},
};

static const snippet control[] = {
    {"variables in conditions", "",
     "if (int n = numbers[3]) put(n); if (int n = numbers[0]) put(9); else put(n);"
     "switch (int n = numbers[2]) { case 2: put(n * 5); }", "3 0 10"},
    {"a switch on 64 bits", "int pick(uint64_t x) { switch (x) { case 1: return 1; case (1ull << 32) + 1: return 2; } return 3; }",
     "uint64_t one = numbers[1]; put(pick(one)); put(pick((one << 32) + 1)); put(pick(one << 32));", "1 2 3"},
    {"leaving nested loops and switches",
     "int find(int n) { for (int i = 0;; i++) { int k = 0; do { switch (k) { case 0: continue; case 1: if (i * 3 > n) return i; break; } break; } while (++k); } }"
     "int either(bool b) { [branch] if (b) return 1; else return 2; } [noinline] int lacking(bool b) { if (b) return 5; }",
     "put(find(numbers[7])); put(either(numbers[0])); put(lacking(numbers[1])); [loop] for (int i = 0; i < 2; i++) [flatten] if (i) put(i);", "3 2 5 1"},
    {"declarations in odd places", "struct Outer { struct Inner { int x; int get() { return x + 1; } } inner; }; int unnamed(int, int b) { return b; }"
     "/* a comment\n */ string note = \"text\"; float annotated <string label = \"x\";>;\n#ifdef NOTHING\nskipped\n#endif\n",
     "int later(int); Outer o = {4}; put(o.inner.get()); put(unnamed(1, 2));", "5 2"},
    {"static members of templates, defined outside",
     "template <typename T> struct Limits { static const T most; static T used; T twice(T x); }; template <typename T> const T Limits<T>::most = 7.5;"
     "template <typename T> T Limits<T>::used = 1; template <typename T> T Limits<T>::twice(T x) { return x + x + used++; }",
     "put(Limits<int>::most); put(Limits<float>::most); Limits<int> l; put(l.twice(2)); put(l.twice(2)); put(Limits<float>::used);", "7 7.5 5 6 1"},
    {"a static member of one instance, and methods that call methods",
     "template <typename T> struct Box { static T x; T one() { return 1; } T two() { return one() + one(); } }; template <> int Box<int>::x = 4;",
     "put(Box<int>::x); Box<int> b; put(b.two());", "4 2"},
    {"initializers that are ignored", "float given = 5; groupshared float word = 7;", "put(given); put(word); put(f16tof32((int)numbers[15] << 10));",
     "0 0 1", "-fvk-bind-globals 2 0"},
    {"parts of shared memory go by address",
     "struct S { int2 v[2]; void bump() { InterlockedAdd(v[1].y, 1); } }; groupshared S all[2]; void add(inout int to) { InterlockedAdd(to, 10); }"
     "void give(out int to) { to = 7; }",
     "int i = numbers[1]; all[i].bump(); add(all[i].v[i][i]); give(all[0].v[i].x); GroupMemoryBarrierWithGroupSync(); put(all[1].v[1]); put(all[0].v[1]);",
     "0 44 7 0", .threads = 4},
    {"inline SPIR-V with literals, references and sets",
     "[[vk::ext_instruction(81)]] float part(float3 v, [[vk::ext_literal]] uint i); [[vk::ext_instruction(4, \"GLSL.std.450\")]] float size(float x);"
     "[[vk::ext_instruction(62)]] void store([[vk::ext_reference]] float to, float x);",
     "put(part(float3(1, 2, numbers[3]), 2)); put(size(-numbers[4])); float x = 0; store(x, 5); put(x);", "3 4 5"},
};

#define FILLED "[[vk::binding(2)]] "
#define EMPTY "[[vk::binding(3)]] "

static const snippet resources[] = {
    {"a struct of resources takes a binding for each",
     "struct Pair { RWStructuredBuffer<float> filled, empty; }; " FILLED "Pair pair; Pair same(Pair p) { return p; }",
     "pair.empty[1] = 8; put(pair.filled[1]); put(same(pair).empty[1]); put(same(pair).filled[2]);", "1 8 2"},
    {"an array of structs of resources", "struct One { RWStructuredBuffer<float> b; }; " FILLED "One two[2];",
     "for (int i = 0; i < 2; i++) put(two[i].b[5]);", "5 0"},
    {"a flattened array", FILLED "RWStructuredBuffer<float> two[2];", "put(two[0][5]); put(two[numbers[1]][5]);", "5 0", "-fspv-flatten-resource-arrays"},
    {"a counter travels with its buffer",
     "[[vk::binding(2), vk::counter_binding(3)]] RWStructuredBuffer<float> counted; struct Base { RWStructuredBuffer<float> b; uint next() { return b.IncrementCounter(); } };"
     "struct Derived : Base {}; struct Outer { int pad; Derived d; }; static RWStructuredBuffer<float> alias = counted; RWStructuredBuffer<float> of(Outer o) { return o.d.b; }",
     "Outer o = {1, counted}; put(o.d.next()); put(of(o).IncrementCounter()); put(alias.IncrementCounter()); put(counted.DecrementCounter());", "0 1 2 2"},
    {"constant buffers as values",
     "struct S { float a; float2 b; float sum() { return a + b.y; } }; " FILLED "ConstantBuffer<S> c; " EMPTY "RWStructuredBuffer<S> copies;"
     "ConstantBuffer<S> same(ConstantBuffer<S> x) { return x; } S plain() { return c; }",
     "ConstantBuffer<S> local = c; put(local.b); put(same(c).b.x); put(c.sum()); copies[0] = c; put(copies[0].b); put(plain().b.y);", "1 2 1 2 1 2 2"},
    {"push constants as a ConstantBuffer", "struct S { uint low : 23; uint exponent : 8; }; struct P { float a; S s; }; [[vk::push_constant]] ConstantBuffer<P> pushed;",
     "P p = pushed; put(p.s.exponent); put(pushed.s.low);", "127 0"},
    {"registers, spaces and shifts", "RWStructuredBuffer<float> filled : register(u0); StructuredBuffer<float> empty : register(t1, space0);",
     "put(filled[4]); put(empty[4]);", "4 0", "-fvk-u-shift 2 all -fvk-t-shift 2 0"},
    {"a register that is only a space", "RWStructuredBuffer<float> filled : register(space0); RWStructuredBuffer<float> empty;",
     "put(filled[4]); put(empty[4]);", "4 0"},
    {"a counter in the default space", "[[vk::counter_binding(3)]] RWStructuredBuffer<float> counted;",
     "put(counted[2]); put(counted.IncrementCounter()); put(counted.IncrementCounter());", "2 0 1", "-auto-binding-space 0"},
    {"writing parts of an element", "struct S { float4 v; float2x2 m; bool2 b; }; " FILLED "RWStructuredBuffer<S> s; void swap(inout float2 v) { v = v.yx; }",
     "s[0].v.wx = 9; s[0].m._21 += 1; swap(s[0].m[0]); s[0].b.x = false; s[0].v.yz[numbers[1]]--; S copy = s[0];"
     "put(copy.v); put(copy.m[0]); put(copy.m[1]); put(copy.b);", "9 1 1 9 6 4 6 7 0 1"},
};

// Each float in binding 2 is its own byte offset over 4.
static const snippet layouts[] = {
    {"nested structs in a cbuffer", "struct E {}; struct I { float a; }; struct O { I i[2]; float b; }; " FILLED "cbuffer C { float x; O o; E e; float after; };",
     "put(o.i[1].a); put(o.b); put(after);", "8 12 16"},
    {"nested structs for Direct3D", "struct I { float a; }; struct O { I i[2]; float b; }; " FILLED "cbuffer C { float x; O o; float after; };",
     "put(o.i[1].a); put(o.b); put(after);", "8 9 10", "-fvk-use-dx-layout"},
    {"nested structs in a structured buffer", "struct I { float3 v; }; struct O { float a; I i[2]; float2 b; }; " FILLED "StructuredBuffer<O> o;",
     "put(o[1].i[1].v.x); put(o[1].b.y);", "24 29"},
    {"16 bits", "struct S { uint16_t a; float16_t b; uint16_t3 c; float d; }; " FILLED "ConstantBuffer<S> c; " EMPTY "RWStructuredBuffer<S> s; " EMPTY "RWByteAddressBuffer raw;",
     "put(c.c); put(c.d); S made = {1, 2, 3, 4, 5, 6}; s[1] = made; put(raw.Load2(16)); put(raw.Load<uint16_t>(24)); put(raw.Load<float>(28));",
     "0 16256 0 3 1073741825 262147 5 6", "-enable-16bit-types"},
    {"64 bits", "struct S { float a; double b; uint64_t3 c; }; " EMPTY "RWStructuredBuffer<S> s; " EMPTY "RWByteAddressBuffer raw;",
     "S made = {1, 2, 3, 4, 5}; s[1] = made; put(raw.Load<double>(72)); put(raw.Load<uint64_t3>(96));", "2 3 4 5"},
    {"bools", FILLED "cbuffer C { bool a; bool3 b; bool2x2 m; bool list[2]; };", "put(a); put(b); put(m[0]); put(list[1]);", "0 1 1 1 1 1 1"},
    {"integer matrices", "struct S { int2x3 m; row_major int2x3 n; }; " EMPTY "RWStructuredBuffer<S> s; " EMPTY "RWByteAddressBuffer raw;",
     "int2x3 m = {1, 2, 3, 4, 5, 6}; s[0].m = m; s[0].n = s[0].m; s[0].m[1][numbers[2]]++; put(raw.Load4(0)); put(raw.Load2(16)); put(raw.Load3(48));",
     "1 4 2 5 3 7 4 5 6"},
    {"thin and packed matrices for Direct3D",
     "struct S { float1x3 row; float2x3 m; float after; row_major float2x1 column; }; " FILLED "ConstantBuffer<S> c;",
     "S s = c; put(s.row[0]); put(s.m[1]); put(s.after); put((float2)s.column); put(c.m[numbers[1]].y);", "0 4 8 13 17 21 22 24 28 17", "-fvk-use-dx-layout"},
    {"a matrix as the element", FILLED "StructuredBuffer<row_major float2x2> rows; " FILLED "StructuredBuffer<float2x2> columns;",
     "put(rows[1][0]); put(columns[1][0]);", "4 5 4 6"},
    {"vectors as the element", FILLED "StructuredBuffer<float3> v;", "put(v[1]);", "3 4 5", "-fvk-use-scalar-layout"},
    {"registers of loose globals", "float a : register(c2); float2 b; float c : register(c1); static float d = 1;", "put(a); put(b); put(c + d);",
     "8 9 10 5", "-fvk-bind-globals 2 0"},
    {"a base class comes first", "struct A { float a; }; struct E {}; struct B : A, E { float b; }; " FILLED "StructuredBuffer<B> s;", "put(s[2].a); put(((A)s[2]).a); put(s[2].b);",
     "4 4 5"},
};
// clang-format on

Test(execute, rarer_values) {
    run_snippets(values, COUNT_OF(values));
}

Test(execute, rarer_control) {
    run_snippets(control, COUNT_OF(control));
}

Test(execute, rarer_resources) {
    run_snippets(resources, COUNT_OF(resources));
}

Test(execute, rarer_layouts) {
    run_snippets(layouts, COUNT_OF(layouts));
}

Test(execute, thread_ids_are_cut_to_their_declared_size) {
    int32_t ids[6] = {0};
    run_compute(&(compute_job){
        .shader = {"RWStructuredBuffer<int> ids; [numthreads(2, 3, 1)]"
                   "void main(int2 all : SV_DispatchThreadID, uint group : SV_GroupID,"
                   "          int2 own : SV_GroupThreadID, uint index : SV_GroupIndex) {"
                   "    if (any(all != int2(5, 4))) return;"
                   "    ids[0] = all.x; ids[1] = all.y; ids[2] = group; ids[3] = own.x;"
                   "    ids[4] = own.y; ids[5] = index; }"},
        .buffers = {BUFFER_OF(ids)},
        .groups = {3, 2}});
    cr_expect_arr_eq(ids, ((int32_t[]){5, 4, 2, 1, 1, 3}), sizeof ids);
}
