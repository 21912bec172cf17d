// What the compiler says about bad input: the words, the place, and that it says it only once.
#include "compile_text.h"

#include <stdio.h>

typedef struct diagnostic_case {
    const char *source, *want;
    const char *flags;
    size_t errors; // if not 1; a warning's case has none
} diagnostic_case;

#define BODY(statements) "void main() { " statements " }"
#define PIXEL(parameters) "float4 main(" parameters ") : SV_Target { return 0; }"
#define CASES(cases, status) check_cases(cases, COUNT_OF(cases), status)

static void check_cases(const diagnostic_case *cases, size_t count, shale_status status) {
    static const char *const files[] = {"inc.h", "\nint f() { return nope; }\n", "self.h",
                                        "#include \"self.h\"\n", NULL};
    for (const diagnostic_case *row = cases; row != cases + count; row++) {
        char flags[128];
        snprintf(flags, sizeof flags, "-T ps_6_2 %s", row->flags ? row->flags : "");
        compiled outcome = compile_text(row->source, flags, files);
        const char *said = outcome.result->diagnostics;
        size_t errors = status == SHALE_OK ? 0 : MAX(row->errors, 1);
        bool matches = *row->want ? strstr(said, row->want) != NULL : !*said;
        cr_expect(outcome.status == status && matches &&
                      count_occurrences(said, "error: ") == errors,
                  "%s\nwanted status %d, %zu errors and: %s\ngot %d and: %s", row->source, status,
                  errors, row->want, outcome.status, said);
        shale_compilation_destroy(outcome.result);
    }
}

Test(diagnostics, show_the_place_and_the_way_there) {
    static const diagnostic_case cases[] = {
        {"void main() {\n\tfloat color = colour;\r\n}",
         "a.hlsl:2:16: error: use of undeclared identifier 'colour'\n"
         "\tfloat color = colour;\n\t              ^~~~~~\n"},
        {"\n#include \"inc.h\"\n" BODY(""), "In file included from a.hlsl:2:\ninc.h:2:18: error:"},
        {"#define BAD(x) (x + oops)\n" BODY("BAD(1);"),
         "a.hlsl:2:15: error: use of undeclared identifier 'oops'\nvoid main() { BAD(1); }\n"
         "              ^~~\na.hlsl:1:21: note: expanded from macro 'BAD'"},
        {"template<class T> T f(T x) { return x.q; }\n" BODY("f(1.0f);"),
         "a.hlsl:2:15: note: in instantiation of 'float f(float)' requested here"},
        {"#line 70 \"other.fx\"\n" BODY("x;"), "other.fx:70:15: error"},
        {"\xEF\xBB\xBF" BODY("x;"), "a.hlsl:1:15: error"},
        {BODY("/* \033[2J */ x;"), "/* ?[2J */"},
    };
    CASES(cases, SHALE_INVALID);
}

Test(diagnostics, report_each_mistake_once) {
    static const diagnostic_case cases[] = {
        {BODY("a; b = 1; a + b; float c = a * 2; c.x;"), "'b'", .errors = 2},
        {BODY("flaot4 v = 1; v.x = v.y + sin(v);"),
         "unknown type name 'flaot4'; did you mean 'float4'?"},
        {BODY("int a = (1 + ; int b = 2 3; nope;"), "expected an expression before ';'",
         .errors = 3},
        {BODY("int a = 1\nint b = a;"), "a.hlsl:1:24: error: expected ';'"},
        {"struct S { int a; }\nvoid main() { S s; s.a = 1; }", "a.hlsl:1:20: error: expected ';'"},
        {"struct S { float a float b; Nope c; };" BODY("S s = {1, 2, 3}; s.b;"), "'Nope'",
         .errors = 2},
        {BODY("void f() { nope; } int a;"), "a function cannot be defined inside another"},
        {"void f(float &x) { x = 1; }" BODY(""), "no references or pointers; use 'inout'"},
        {"void f( { }\n" BODY("g();"), "expected a type before '{'", .errors = 2},
        {BODY("for (int i = 0; i < ; i++) { i; } if (1 { } else { }"), "expected", .errors = 2},
        {"void f(int a,) {}" BODY("f(1);"), "expected a type before ')'"},
        {"static const int n = nope; static float a[n];" BODY("a[0] = n;"), "'nope'"},
        {"cbuffer C : register(b0 { float a; }" BODY("a;"), "expected ')' before '{'"},
        {"void main() { if (1) {", "expected '}' before the end of the file"},
        {"}" BODY(""), "this '}' has no '{' to match"},
        {"void f() {\n  if (true) {\n    f;\n  f;\n}\nvoid g() {\n}\n" BODY(""),
         "a.hlsl:4:3: error: expected '}' before 'f'\n  f;\n  ^\na.hlsl:2:13: note: to match"},
        {"namespace n {\nvoid f(int a,\n       int b)\n{\n  a;\n\nvoid g() {}\n}\n" BODY(""),
         "a.hlsl:7:1: error: expected '}' before 'void'"},
        {"struct S {\n  int f() {\n    return 1;\n};\n" BODY(""),
         "a.hlsl:4:1: error: expected '}'"},
        {"void f() {\n  if (true)\n    f;\n  }\n  f;\n}\n" BODY(""),
         "a.hlsl:4:3: error: this '}' has no '{'"},
        {BODY("a;b;c;d;e;f;g;h;i;j;k;l;m;n;o;p;q;r;s;t;u;v;w;"), "too many errors", .errors = 21},
    };
    CASES(cases, SHALE_INVALID);
}

Test(diagnostics, suggest_spellings) {
    static const diagnostic_case cases[] = {
        {BODY("float albedo; albdeo = 1;"), "did you mean 'albedo'?"},
        {BODY("satruate(1.0);"), "did you mean 'saturate'?"},
        {"struct S { int count; };" BODY("S s; s.cuont;"),
         "no member named 'cuont' in 'S'; did you mean 'count'?"},
        {"Texture2D t; SamplerState s;" BODY("t.sampleLevel(s, 0, 0);"),
         "did you mean 'SampleLevel'?"},
        {PIXEL("float4 p : SV_Postion"), "did you mean 'SV_Position'?"},
        {BODY("mix(1, 2, 3);"), "did you mean 'lerp'?"},
        {"#inclde \"x\"\n", "did you mean 'include'?"},
        {"void Main() {}", "entry point 'main' is not defined; did you mean 'Main'?"},
    };
    CASES(cases, SHALE_INVALID);
}

Test(diagnostics, explain_types_and_calls) {
    static const diagnostic_case cases[] = {
        {BODY("out float x;"), "only a parameter can be 'out'"},
        {"struct S { static int a[]; static int f() { return (1, a)[0]; } }; int S::a[] = "
         "{1};" BODY("S::f();"),
         "this array has no size yet"},
        {"struct S { static int a; };" BODY("int S::a = 1;"),
         "cannot be defined inside a function"},
        {BODY("if (1) case 1:;"), "a case label must be inside a switch"},
        {"void f(static int x) {}" BODY(""), "a parameter cannot be static"},
        {"struct S { static int a[]; };" BODY("S::a[0] = 1;"),
         "'a' is used, but never given a size"},
        {"struct S { static int a[2]; }; int S::a[3];" BODY(""), "matches no static member"},
        {"struct S { struct T {}; }; struct S::T {};" BODY(""), "redefinition of 'T'"},
        {"cbuffer C { float4 v : packoffset(c0.y); }" BODY("v;"),
         "a 'float4' cannot start at this component"},
        {"struct S { [[vk::offset(2)]] float a; }; ConstantBuffer<S> b;" BODY("b.a;"),
         "at byte 2, must be aligned to 4"},
        {"void f(float3 v) {} void f(int a, int b) {}" BODY("f(float2(1, 2));"),
         "note: candidate 'void f(float3)': cannot convert argument 1 between 'float2' and "
         "'float3'"},
        {"void f(int a, out int b) {}" BODY("f(1);"),
         "candidate 'void f(int, out int)': takes 2 arguments, not 1"},
        {"void f(int a, float b) {} void f(float a, int b) {}" BODY("int i; f(i, i);"),
         "call to 'f' is ambiguous"},
        {"template<class T> void f(T a, T b) {}" BODY("f(1u, 2.0f);"),
         "its arguments cannot be deduced"},
        {"void f(out int a) {}" BODY("f(1);"), "cannot assign to this constant"},
        {"void f();" BODY("f();"), "'f' is declared but never defined"},
        {"int f(int n) { return n ? f(n - 1) : 0; }" BODY("f(2);"),
         "HLSL does not allow recursion"},
        {"void f() {} void f() {}" BODY(""), "redefinition of 'f'"},
        {BODY("int a; float a;"), "note: previous definition is here"},
        {BODY("float3 v = float2(1, 2);"), "cannot convert from 'float2' to 'float3'"},
        {BODY("float4 v = float4(1, 2, 3);"),
         "too few elements for 'float4': it has 4, and 3 are given"},
        {BODY("int a[2] = {1, 2, 3};"), "too many elements for 'int[2]'"},
        {BODY("float2 v; v.z;"), "'z' is not a swizzle of 'float2'"},
        {BODY("float2 v; v.xx = 1;"), "a swizzle that repeats a component"},
        {BODY("float2 v; v[2];"), "index 2 is out of range for 'float2'"},
        {BODY("float f; f << 1;"), "invalid operands to '<<': 'float' and 'int'"},
        {"float g;" BODY("g = 1;"), "a global variable needs 'static'"},
        {"Texture2D t;" BODY("t[uint2(0, 0)] = 1;"),
         "element of the read-only 'Texture2D<float4>'"},
        {"struct S { int a; void f() { a = 1; } }; ConstantBuffer<S> b;" BODY("b.f();"),
         "the read-only 'b'"},
        {"struct S { int a; }; struct T { int a; };" BODY("S s; T t = s;"),
         "cannot convert from 'S' to 'T'"},
        {"struct S { int a; };" BODY("S s; s + 1;"), "invalid operands to '+': 'S' and 'int'"},
        {"struct S { int a; };" BODY("S s; s[1];"), "'S' has no operator '[]' that takes 'int'"},
        {"interface I { void f(); }; void g(I i) {}" BODY(""), "'I' can only be a base"},
        {"interface I { int a; };" BODY(""), "an interface can hold only methods"},
        {"operator int() { return 1; }" BODY(""), "must be a method without parameters"},
        {"template<template<class> class C> struct S {}; S<int> s;" BODY(""),
         "'C' needs a template, not 'int'"},
        {"uint n;" BODY("float a[2 * n];"), "a global is one only if it is 'static const'"},
        {BODY("float a[pow(2, 3)];"), "expected a constant integer; cast it to 'int'"},
        {"[[vk::constant_id(0)]] const int n = 2;" BODY("float a[n];"),
         "as in DXC, a specialization constant is not one"},
        {"struct S { S inner; };" BODY(""), "incomplete type 'S'"},
        {"struct S { uint a : 33; };" BODY(""), "from 1 to 32 bits"},
        {BODY("int n = 2; float a[n];"), "expected a constant integer"},
        {BODY("bool2 b; b && b;"), "for vectors use 'and'"},
        {BODY("bool2 b; b ? 1 : 2;"), "for vectors use 'select'"},
        {BODY("bool2 b; if (b) {}"), "use 'any' or 'all'"},
        {BODY("switch (1) { case 1: case 1: break; }"), "duplicate case value"},
        {BODY("break;"), "'break' must be inside a loop or a switch"},
        {"float main(float a : A) : SV_Target { return GetAttributeAtVertex(a, 1); }",
         "needs an input that is 'nointerpolation'"},
        {"float main() : SV_Target { float a; ProcessIsolineTessFactors(1, 1, a, a); return a; }",
         "only in a hull shader"},
        {BODY("int x; InterlockedAdd(x, 1);"), "in groupshared memory or in a writable resource"},
        {BODY("RWBuffer<int> b; b[0] = 1;"), "no global is ever assigned to it"},
        {BODY("float16_t h;"), "needs the flag -enable-16bit-types"},
        {BODY("WaveIsFirstLane();"), "needs -fspv-target-env=vulkan1.1"},
        {"template<class T> void f() {}" BODY(""), "templates need HLSL 2021", "-HV 2018"},
        {"static_assert(sizeof(int) == 8, \"wide\");" BODY(""), "static assertion failed: wide"},
        {BODY("1q;"), "invalid suffix 'q'"},
        {"#error stop here\n", "error: stop here"},
        {"#include \"none.h\"\n", "'none.h' file not found"},
        {"#if 1\n", "#if without #endif"},
        {"#define f(a, b)\nf(1)", "macro 'f' takes 2 arguments, not 1"},
        {"/* open", "unterminated comment"},
    };
    CASES(cases, SHALE_INVALID);
}

Test(diagnostics, explain_stages) {
    static const diagnostic_case cases[] = {
        {PIXEL("uint mask : SV_Coverage1"), "'SV_Coverage1' reaches past SV_Coverage0"},
        {PIXEL("int4 p : SV_Position"),
         "'SV_Position' must be a float scalar or vector of up to 4, not 'int4'"},
        {"float3 main() : SV_Position { return 0; }", "must be 'float4' as an output", "-T vs_6_0"},
        {PIXEL("uint3 g : SV_GroupID"), "'SV_GroupID' cannot be an input of a pixel shader; it can "
                                        "be an input of a compute, mesh or amplification shader"},
        {"float4 main() : SV_Position { return 0; }",
         "or an output of a vertex, hull, domain, geometry or mesh shader"},
        {PIXEL("float4 color"), "'color' needs a semantic"},
        {PIXEL("float a : A, float b : a0"), "semantic 'a0' is used twice"},
        {PIXEL("centroid int a : A"), "cannot be interpolated"},
        {PIXEL("[[vk::location(1)]] float a : A, float b : B"), "needs vk::location"},
        {BODY("discard;"), "allowed only in a pixel shader, not in a vertex shader", "-T vs_6_0"},
        {"void f(bool b) { if (b) discard; }" BODY("f(false); f(true);"), "only in a pixel shader",
         "-T vs_6_0"},
        {"[[vk::constant_id(0)]] const bool b = false;" BODY("if (b) discard;"),
         "only in a pixel shader", "-T vs_6_0"},
        {PIXEL("uniform float4 tint"), "cannot have a uniform parameter"},
        {"float main() : A { return ddx(1.0); }", "only in a pixel or compute shader", "-T vs_6_0"},
        {BODY(""), "a compute shader needs an attribute such as [numthreads(8, 8, 1)]",
         "-T cs_6_0"},
        {"[numthreads(64, 32, 1)]" BODY(""), "from 1 to 1024 threads", "-T cs_6_0"},
        {"[[vk::ext_builtin_input(15)]] const float4 p;" BODY(""), "must be static"},
        {"[[vk::ext_builtin_input(15)]] static float4 p;" BODY(""),
         "a built-in input must be const"},
        {"[[vk::ext_builtin_input(7), vk::ext_builtin_output(7)]] static int p;" BODY(""), "both"},
        {"cbuffer c { float4 a : packoffset(c0); float b : packoffset(c0.y); }" BODY("b;"),
         "overlaps another"},
    };
    CASES(cases, SHALE_INVALID);
}

Test(diagnostics, check_intrinsics) {
    static const diagnostic_case cases[] = {
        {BODY("f16tof32();"), "'f16tof32' cannot take 0 arguments"},
        {BODY("f16tof32(1u, 2u);"), "note: the signature is 'floatT f16tof32(uintT x)'"},
        {BODY("int2 i; f16tof32(i);"), "'f16tof32' needs 'uint2', not 'int2'", "-HV 202x"},
        {BODY("bool b; f16tof32(b);"), "needs 'uint', not 'bool'", "-HV 202x"},
        {BODY("uint64_t u; f16tof32(u);"), "needs 'uint', not 'uint64_t'", "-HV 202x"},
        {BODY("float f; f16tof32(f);"), "to pass its bits, use 'asuint'", "-WX"},
        {BODY("f32tof16();"), "cannot take 0 arguments"},
        {BODY("saturate(1, 2);"), "the signature is 'T saturate(T x)'"},
        {"struct S { float a; };" BODY("S s; saturate(s);"),
         "argument 1 of 'saturate' must be a number, not 'S'"},
        {BODY("radians();"), "'radians' cannot take 0 arguments"},
        {"Texture2D t;" BODY("degrees(t);"), "must be a number, not 'Texture2D<float4>'"},
        {BODY("double d; asuint(d);"), "must be of a 32-bit type"},
        {BODY("float2x3 m; determinant(m);"), "must be a square matrix"},
        {"Texture2D t; SamplerState s;" BODY("t.SampleCmp(s, 0, 0);"),
         "must be 'SamplerComparisonState'"},
        {"Texture2D t;" BODY("t.Sample(0);"),
         "(SamplerState sampler, float2 location, [int2 offset"},
    };
    CASES(cases, SHALE_INVALID);
}

Test(diagnostics, warn) {
    static const diagnostic_case cases[] = {
        {BODY("float4 a; float3 b = a;"),
         "warning: implicit truncation from 'float4' to 'float3' [-Wconversion]"},
        {BODY("float4 a; float3 b = (float3)a;"), ""},
        {BODY(""), "", "-Qunused-arguments -ferror-limit=5 -fno-honor-nans -vkbr t0 0 0 0"},
        {BODY(""), "", "-fspv-use-emulated-heap -fvk-bind-sampler-heap 0 1 -precise-output A"},
        {BODY("float4 a; float3 b = a;"), "", "-Wno-conversion"},
        {BODY("float4 a; float3 b = a;"), "", "-no-warnings -WX"},
        {"#pragma dxc diagnostic ignored \"-Wconversion\"\n" BODY("float4 a; float3 b = a;"), ""},
        {"#pragma dxc diagnostic push\n#pragma dxc diagnostic ignored \"-Wconversion\"\n"
         "#pragma dxc diagnostic pop\n" BODY("float4 a; float3 b = a;"),
         "truncation"},
        {"int f(int a) { if (a) return 1; }" BODY(""),
         "'f' can reach its end without returning a value"},
        {"int f(int a) { if (a) return 1; else return 2; }" BODY(""), ""},
        {"int f(int a) { switch (a) { case 1: default: return 2; } }" BODY(""), ""},
        {"int f(int a) { while (true) { if (a++) return 1; } }" BODY(""), ""},
        {"int f(int a) { for (;;) { if (a++) break; } }" BODY(""), "can reach its end"},
        {BODY("printf(\"%s here\", 1);"), "warning: printf has no conversion '%s' [-Wformat]"},
        {BODY("printf(\"%d %d\", 1);"), "warning: the format takes 2 arguments, not 1"},
        {BODY("printf(\"100%% of %5.2v2f\", float2(1, 2));"), ""},
        {BODY("int i; f16tof32(i);"), "warning: 'f16tof32' needs 'uint', not 'int'"},
        {"Texture2D t; SamplerState s; void f(int2 o) { t.Sample(s, 0, 2 * o); }" BODY("f(1);"),
         ""},
        {"const float scale = 2;" BODY(""), "declare it 'static const'"},
        {BODY("[unrol] for (;;) break;"),
         "unknown attribute 'unrol' ignored; did you mean 'unroll'?"},
        {"#define A 1\n#define A 2\n" BODY(""), "'A' macro redefined"},
    };
    CASES(cases, SHALE_OK);
}

Test(diagnostics, name_what_is_not_supported) {
    static const diagnostic_case cases[] = {
        {BODY(""), "mesh shaders", "-T ms_6_5"},
        {BODY(""), "ray tracing", "-T lib_6_3"},
        {BODY(""), "the flag -Fd is not supported", "-Fd out.pdb"},
        {BODY(""), "the flag -d is not supported", "-dM"},
        {BODY(""), "the flag -ftime-trace is not supported", "-ftime-trace=trace.json"},
        {"void f() { TraceRay(); }\n" BODY("f();"),
         "a.hlsl:1:12: error: shale does not support ray tracing, which 'TraceRay' needs"},
        {"struct S { void f(BuiltInTriangleIntersectionAttributes r) {} };" BODY("S s; s.f(1);"),
         "ray tracing, which 'f' needs"},
        {"[[vk::ext_storage_class(1)]] static int x;" BODY(""),
         "attribute 'vk::ext_storage_class'"},
        {"Texture2D t; SamplerComparisonState s;" BODY("t.GatherCmpBlue(s, 0, 0);"),
         "comparing a channel other than red"},
        {"Texture2D<uint64_t> t; SamplerState s;" BODY("t.GatherRaw(s, 0);"),
         "sampling 64-bit texels"},
        {"groupshared float x; [numthreads(1, 1, 1)] void main() { "
         "InterlockedCompareStoreFloatBitwise(x, 0, 1); }",
         "an atomic comparison of a float", "-T cs_6_6"},
        {"Texture2D t; SamplerState s; float4 main(int2 o : O) : SV_Target { return "
         "t.SampleBias(s, 0, 1, o); }",
         "a.hlsl:1:97: error: shale does not support an offset that is not a constant, with a "
         "bias"},
        {"Texture3D t; SamplerState s; float4 main(int3 o : O) : SV_Target { return t.Sample(s, 0, "
         "o); }",
         "an offset that is not a constant, with a bias or in 3D"},
        {"void grow(inout float x) { x++; } float main(float a : A) : SV_Target { grow(a); return "
         "EvaluateAttributeCentroid(a); }",
         "anything but a plain copy"},
        {"float main(float a : A) : SV_Target { float sum = 0; while (sum < 9) { sum += "
         "EvaluateAttributeCentroid(a); a++; } return sum; }",
         "anything but a plain copy"},
        {BODY(""), "-encoding wide is not supported", "-encoding wide"},
        {"struct S { bool b : 1; };", "bit-fields of 'bool'"},
        {"struct S { uint : 4; uint a : 4; };", "an unnamed bit-field that starts a word"},
        {"struct S { int operator,(int k); };", "the comma operator"},
        {"struct S { template <class T> operator T(); };", "a template of a conversion operator"},
        {"enum E : bool { A };", "enums of 'bool'"},
        {BODY("float (x) = 1;"), "a declared name in parentheses"},
        {BODY("const float (x) = 1;"), "a declared name in parentheses"},
        {BODY("float (x)[2];"), "a declared name in parentheses"},
        {BODY("float (x), y;"), "a declared name in parentheses"},
        {BODY("float y, (x);"), "a declared name in parentheses"},
        {"Texture2D t; void f(Texture2D all[]) { all[0] = t; }",
         "an element of an unbounded array"},
        {"void f(out Texture2D two[2]); void g(Texture2D all[]) { f(all); }",
         "an unbounded array as the 'out' argument"},
        {"Texture2D t; void f(Texture2D all[]) {}" BODY("Texture2D two[2] = {t, t}; f(two);"),
         "passed as an unbounded one"},
        {"Texture2D two[2]; void f(Texture2D all[]) {}" BODY("f(two);"),
         "passed as an unbounded one", "-fspv-flatten-resource-arrays"},
        {"void f() {} void f(int i) {} [patchconstantfunc(\"f\")] void main() {}",
         "an overloaded patch constant function", "-T hs_6_0"},
        {"int f(), g();", "several functions in one declaration"},
        {"inline namespace v1 {}", "inline namespaces"},
        {"#include <vk/spirv.h>", "DXC's own header 'vk/spirv.h'"},
        {"[[vk::stencil_ref_unchanged_front]]" BODY(""), "vk::stencil_ref_unchanged_front"},
        {"[maxvertexcount(1)] void main(InputPatch<float4, 4> p : P, inout PointStream<float4> s : "
         "SV_Position) {}",
         "a patch as a geometry shader's input", "-T gs_6_0"},
        {"Buffer<double> b;" BODY("double x = b[0];"), "texels of 'double'"},
        {BODY("GetRenderTargetSampleCount();"), "a query of the render target"},
        {"float main(float a : A, float b : B) : SV_Target { if (a > 0) a = b; return "
         "EvaluateAttributeCentroid(a); }",
         "'EvaluateAttributeCentroid' of anything but a plain copy of an input"},
        {"float main(float a[2] : A, int i : I) : SV_Target { a[i]++; return "
         "EvaluateAttributeCentroid(a[0]); }",
         "anything but a plain copy"},
    };
    CASES(cases, SHALE_UNSUPPORTED);
}

Test(diagnostics, refuse_bad_flags) {
    static const diagnostic_case cases[] = {
        {BODY(""), "unknown flag '-fast'", "-fast"},
        {BODY(""), "-T takes a profile such as", "-T ps_6"},
        {BODY(""), "-HV takes one of 2016, 2017, 2018, 2021, 202x, not '2020'", "-HV 2020"},
        {BODY(""), "a value is missing from -fvk-t-shift N SPACE", "-fvk-t-shift 1"},
        {BODY(""), "contradicts an earlier layout flag", "-fvk-use-dx-layout -fvk-use-gl-layout"},
        {BODY(""), "needs shader model 6.2", "-T ps_6_0 -enable-16bit-types"},
        {BODY("printf(\"x\");"), "which -fspv-extension leaves out",
         "-fspv-extension=SPV_KHR_multiview"},
        {"#include \"self.h\"\n", "over the limit of 200 files included in one another",
         .errors = 1},
    };
    CASES(cases, SHALE_INVALID);
}

Test(diagnostics, use_color_only_when_asked) {
    shale_compile_desc desc = {.source = BODY("x;"),
                               .arguments = (const char *[]){"/T", "ps_6_0"},
                               .argument_count = 2,
                               .color = true};
    shale_compilation *result;
    shale_error error;
    cr_assert_eq(shale_compile(&desc, &result, &error), SHALE_INVALID);
    cr_expect(strstr(result->diagnostics, "\033[1;31merror: \033[0m"));
    cr_expect_str_eq(error.message, "<source>:1:15: error: use of undeclared identifier 'x'");
    shale_compilation_destroy(result);
}

Test(diagnostics, name_a_wrong_encoding) {
    shale_compile_desc desc = {.source = "\xFF\xFEv\0o\0",
                               .source_size = 6,
                               .arguments = (const char *[]){"-Tps_6_0"},
                               .argument_count = 1};
    shale_compilation *result;
    cr_assert_eq(shale_compile(&desc, &result, NULL), SHALE_INVALID);
    cr_expect(strstr(result->diagnostics, "UTF-16"));
    shale_compilation_destroy(result);
}

Test(diagnostics, heaps_and_pointers) {
#define POINTERS(statements) \
    "struct A { int a; }; struct B; vk::BufferPointer<A, 8> p;" BODY(statements)
    static const diagnostic_case cases[] = {
        {BODY("float f = ResourceDescriptorHeap[0];"),
         "from 'ResourceDescriptorHeap[]' to 'float'"},
        {BODY("Texture2D t = ResourceDescriptorHeap;"), "cannot convert"},
        {BODY("RWBuffer<int> b = ResourceDescriptorHeap[0]; b[0] = 1;"),
         "needs -fvk-bind-resource-heap", "-fvk-bind-register t0 0 0 0"},
        {POINTERS("vk::BufferPointer<int> q = p;"), "from 'vk::BufferPointer<A, 8>'"},
        {POINTERS("p = 8;"), "cannot assign"},
        {POINTERS("vk::BufferPointer<A, 3> q;"), "must be a power of 2"},
        {POINTERS("vk::BufferPointer<Texture2D> q;"), "cannot point at"},
        {POINTERS("vk::BufferPointer<B>(0).Get();"), "only complete types"},
        {POINTERS("p.get();"), "is 'Get()'"},
        {POINTERS("vk::reinterpret_pointer_cast<int, 16>(p);"), "cannot raise the alignment"},
        {POINTERS("vk::static_pointer_cast<int>(p);"), "not a first base"},
        {POINTERS("vk::RawBufferLoad(p, p.Get().a);"), "a constant power of 2"},
        {POINTERS("vk::RawBufferLoad<Texture2D>(p);"), "cannot work on"},
    };
    CASES(cases, SHALE_INVALID);
}
