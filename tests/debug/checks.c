// Each check finds a planted fault at its line, and leaves the near miss alone.
#include "fixtures.h"

#include <criterion/parameterized.h>
#include <math.h>

static const shale_debug_desc checking = {.check = true};

typedef struct planted {
    shale_check check;
    const char *message; // a part of it
    knobs bad, good;
    const char *body, *declarations;
    bool is_pixel;
} planted;

#define SHARED "shared float s[128];"
#define CARRY "if (j == 0) w = 1;\n r[i] += w;\n }"
#define SCOPES "#extension GL_KHR_memory_scope_semantics : require\n"
#define DEVICE_BARRIER                                                               \
    "controlBarrier(gl_ScopeWorkgroup, gl_ScopeDevice, gl_StorageSemanticsBuffer | " \
    "gl_StorageSemanticsImage, gl_SemanticsAcquireRelease)"

// clang-format off
static const planted faults[] = {
    {SHALE_CHECK_NAN, "0 / 0 gives NaN", {0}, {1}, "float x = k / k; // here\n float y = x + 1;\n r[i] = y * 2;"},
    {SHALE_CHECK_NAN, "normalize((0, 0, 0))", {0}, {1}, "vec3 v = normalize(vec3(k)); // here\n color = vec4(v.zyx, 1);", .is_pixel = true},
    {SHALE_CHECK_NAN, "inf - inf", {0}, {1},
     "float a = sqrt(k - 5);\n float b = max2(a);\n float c = 1 / k - 2 / k; // here\n r[i] = b + c;",
     "float max2(float x) { return x > 0 ? x : 0; }"},
    {SHALE_CHECK_NAN, "0 / 0", {7}, {200},
     "float sum = 0;\n for (int j = 0; j < i; j++) {\n float t = (j - k) / (j - k); // here\n sum += t;\n }\n r[i] = sum;"},
    {SHALE_CHECK_NAN, "0 / 0", {0}, {1}, "s[i] = k / k; // here\n barrier();\n r[i] = s[127 - i];", SHARED},
    {SHALE_CHECK_NAN, "0 / 0", {0}, {1}, "float a[40];\n a[i % 40] = k / k; // here\n r[i] = a[i % 40];"},
    {SHALE_CHECK_NAN, "0 / 0", {0}, {1}, "float x = k / k; // here\n r[i] = int(x);"},
    {SHALE_CHECK_NAN, "0 / 0", {0}, {1}, "double x = double(k) / k; // here\n r[i] = float(x * 2);"},
    {SHALE_CHECK_NAN, "0 / 0", {0}, {1}, "float x = k / k; // here\n imageStore(texels, ivec2(i % 16, i / 16), vec4(x));"},
    {SHALE_CHECK_NAN, "0 / 0", {0}, {1}, "float x = k / k; // here\n int e;\n r[i] = frexp(x, e);"},
    {SHALE_CHECK_NAN, "0 / 0", {0}, {1}, "float x = k / k; // here\n x = 2 / (x * x + 1);\n r[i] = -floor(sqrt(abs(x)) * 3);"},
    {SHALE_CHECK_NAN, "inf * 0", {0}, {1}, "float x = 1 / k;\n r[i] = x * 0; // here"},
    {SHALE_CHECK_NAN, "0 / 0", {0}, {1}, "float x = k + 0;\n r[i] = 0 / x; // here"},
    {SHALE_CHECK_NAN, "0 * inf", {0}, {1}, "float x = k;\n r[i] = x * (x = 1 / x, x); // here"},
    {SHALE_CHECK_NAN, "NaN * 2", {0}, {1}, "float x = k > 0 ? k : 0.0 / 0.0;\n r[i] = x * 2; // here"},
    {SHALE_CHECK_NAN, "asfloat", {.n = -1}, {.n = 1}, "float x = intBitsToFloat(n); // here\n r[i] = x;"},
    {SHALE_CHECK_NAN, "a NaN is read from 'k'", {NAN}, {1}, "float x = k; // here\n r[i] = x + 1;"},
    {SHALE_CHECK_UNWRITTEN, "'x' is used", {0}, {1}, "float x;\n if (k > 0) x = 1;\n float y = x; // here\n r[i] = y + 1;"},
    {SHALE_CHECK_UNWRITTEN, "'x' is used", {.n = 3}, {.n = 4}, "for (int j = 0; j < 4; j++) r[i] += weigh(j);",
     "float weigh(int j) {\n float x;\n if (j < n) x = 1;\n return x; // here\n}"},
    {SHALE_CHECK_UNWRITTEN, "'w' is used", {.n = 3}, {.n = 4}, "for (int j = 0; j < 4; j++) {\n float w;\n if (j < n) w = 1;\n r[i] += w; // here\n }",
     "float other(float w) { return w; }"},
    {SHALE_CHECK_UNWRITTEN, "'w' is used", {.n = 3}, {.n = 4},
     "int j = 0;\n while (j++ < 4) {\n float w;\n for (int m = 0; m < 2; m++) {\n if (m == 0 && j <= n) w = 1;\n r[i] += w; // here\n }\n }"},
    {SHALE_CHECK_UNWRITTEN, "'v.z'", {.n = 2}, {.n = 1}, "vec3 v;\n v.xy = vec2(1);\n if (v[n] > 0) // here\n r[i] = 1;"},
    {SHALE_CHECK_UNWRITTEN, "'s[]' is read", {.n = 127}, {.n = 128}, "if (i < n) s[i] = 1;\n barrier();\n r[i] = s[127 - i]; // here", SHARED},
    {SHALE_CHECK_UNWRITTEN, "'v[]' is read", {.n = 2}, {.n = 1}, "v[i].x = 1;\n v[i].y = 2;\n vec3 seen = v[i]; // here\n r[i] = seen[n];", "shared vec3 v[128];"},
    {SHALE_CHECK_UNWRITTEN, "'s[]' is read", {.n = 127}, {.n = 128},
     "if (i < n) s[i] = i;\n barrier();\n float x = 0;\n for (uint j = 0; j <= i; j++) x += s[j]; // here\n r[i] = x;", SHARED},
    {SHALE_CHECK_UNWRITTEN, "'x' is used", {.n = 127}, {.n = 128},
     "s[i] = 1;\n barrier();\n float x;\n if (i < n) x = 1;\n s[i] = x; // here\n barrier();\n for (int j = 0; j < 4; j++) r[i] += s[i ^ j];", SHARED},
    {SHALE_CHECK_RACE, "reads 's[]' at byte 4, which invocation 1,0,0 writes", {.n = 1}, {.n = 0}, "s[i] = 1;\n barrier();\n s[i] += i;\n r[i] = s[min(i + n, i | 63)] * 0; // here", SHARED},
    {SHALE_CHECK_RACE, "writes 's[]' at byte 0, which invocation 0,0,0 writes", {.n = 64}, {.n = 128}, "s[i % n] = i; // here", SHARED},
    {SHALE_CHECK_RACE, "writes 's[]' at byte 256, which invocation 0,0,0 reads", {.n = 64}, {.n = 0},
     "s[i] = 1;\n barrier();\n if (i < 64) r[i] = s[i + n] * 0;\n else s[i] += i; // here", SHARED},
    {SHALE_CHECK_RACE, "reads 'count' at byte 0, which invocation 0,0,0 atomically changes", {0}, {1},
     "if (i == 0) count = 0;\n barrier();\n atomicAdd(count, 1);\n if (k > 0) barrier();\n if (i == 100) r[0] = count * 0; // here", "shared uint count;"},
    {SHALE_CHECK_RACE, "reads 'v[]' at byte 20", {0}, {1}, "v[i].z = i;\n if (k > 0) barrier();\n vec3 seen = v[i ^ 1]; // here\n r[i] = seen.z;", "shared vec3 v[128];"},
    {SHALE_CHECK_UNWRITTEN, "'color.w'", {0}, {1}, "color.rgb = vec3(1); // here\n if (k > 0) color.a = 1;", .is_pixel = true},
    {SHALE_CHECK_UNWRITTEN, "the stage before", {1}, {0}, "color = k > 0 ? tint : vec4(0); // here", "layout(location = 3) in vec4 tint;", true},
    {SHALE_CHECK_INDEX, "index 3 is outside 'a'", {.n = 3}, {.n = 2}, "float a[3] = {1, 2, k};\n r[i] = a[n]; // here"},
    {SHALE_CHECK_INDEX, "index -1", {.n = -1}, {.n = 0}, "if (i == 0) s[n] = 1; // here", SHARED},
    {SHALE_CHECK_INDEX, "the vector", {.n = 4}, {.n = 3}, "r[i] = (vec4(k) + 1)[n]; // here"},
    {SHALE_CHECK_BUFFER_RANGE, "'r[256]' is written", {.n = 129}, {.n = 128}, "r[i + n] = 1; // here"},
    {SHALE_CHECK_BUFFER_RANGE, "'r[-1]' is read", {.n = -1}, {.n = 255}, "float x = r[n]; // here\n r[i] = x;"},
    {SHALE_CHECK_TEXEL_RANGE, "texel 16,0", {.n = 16}, {.n = 15}, "r[i] = imageLoad(texels, ivec2(n, 0)).x; // here"},
    {SHALE_CHECK_TEXEL_RANGE, "level 2", {.n = 2}, {.n = 1}, "color = texelFetch(picture, ivec2(0), n); // here", .is_pixel = true},
    {SHALE_CHECK_DIVISION, "7 / 0", {.n = 0}, {.n = 1}, "int q = 7 / n; // here\n r[i] = 1;"},
    {SHALE_CHECK_DIVISION, "overflows", {.n = INT32_MIN}, {.n = INT32_MIN + 1}, "r[i] = n / int(k - 1); // here"},
    {SHALE_CHECK_DOMAIN, "sqrt(-1)", {-1}, {0}, "float x = sqrt(k); // here\n r[i] = x;"},
    {SHALE_CHECK_DOMAIN, "sqrt(-1)", {1}, {0}, "float x = sqrt(i - k); // here\n r[i] = subgroupAdd(x);"},
    {SHALE_CHECK_DOMAIN, "sqrt(-0.5)", {1}, {0}, "float x = sqrt(p.x - k); // here\n color = vec4(dFdx(x));", .is_pixel = true},
    {SHALE_CHECK_DOMAIN, "acos(1.5)", {1.5F}, {1}, "float x = acos(k); // here\n r[i] = x;"},
    {SHALE_CHECK_DOMAIN, "pow(-2, 3)", {-2}, {0}, "float x = pow(k, 3); // here\n r[i] = x > 0 ? 1 : 2;"},
    {SHALE_CHECK_DOMAIN, "atan2(0, 0)", {0}, {1}, "float x = atan(0, k); // here\n r[i] = x;"},
    {SHALE_CHECK_DOMAIN, "mod(1, 0)", {0}, {1}, "float x = mod(1, k); // here\n r[i] = x;"},
    {SHALE_CHECK_DOMAIN, "clamp(1, 3, 2)", {.n = 3}, {.n = 2}, "int x = clamp(1, n, 2); // here\n r[i] = x;"},
    {SHALE_CHECK_DOMAIN, "smoothstep", {1}, {0.5F}, "float x = smoothstep(k, 1, 0.7); // here\n r[i] = x;"},
    {SHALE_CHECK_DOMAIN, "singular", {2}, {1}, "mat2 m = inverse(mat2(1, k, 1, 2)); // here\n r[i] = m[1][1];"},
    {SHALE_CHECK_SHIFT, "1 << 32", {.n = 32}, {.n = 31}, "int x = 1 << n; // here\n r[i] = x;"},
    {SHALE_CHECK_SHIFT, "at 29 of 4", {.n = 29}, {.n = 28}, "uint x = bitfieldExtract(i, n, 4); // here\n r[i] = x;"},
    {SHALE_CHECK_CONVERSION, "-1 does not fit", {-1}, {-0.9F}, "uint x = uint(k); // here\n r[i + x] = 1;"},
    {SHALE_CHECK_CONVERSION, "does not fit", {0x1p31F}, {-0x1p31F}, "int x = int(k); // here\n r[i] = x;"},
    {SHALE_CHECK_OPEN_RESULT, "FMin(NaN, 1)", {0}, {1}, "float x = k / k;\n r[i] = min(x, 1); // here"},
    {SHALE_CHECK_OPEN_RESULT, "Round(2.5)", {2.5F}, {2.4F}, "float x = round(k); // here\n r[i] = x;"},
    {SHALE_CHECK_INACTIVE_LANE, "lane 5", {.n = 5}, {.n = 4}, "if (i < 5) {\n float x = subgroupShuffle(k, n); // here\n r[i] = x;\n }"},
    {SHALE_CHECK_DERIVATIVE, "derivative", {3}, {4}, "color = vec4(0);\n if (p.x < k)\n color.r = dFdx(p.x); // here", .is_pixel = true},
    {SHALE_CHECK_DERIVATIVE, "mip level", {3}, {4}, "color = vec4(0);\n if (p.x < k)\n color = texture(picture, p); // here", .is_pixel = true},
    {SHALE_CHECK_BARRIER, "only 127 of", {.n = 127}, {.n = 128}, "if (i >= n) return;\n barrier(); // here\n r[i] = 1;"},
    {SHALE_CHECK_BARRIER, "only 64 of", {.n = 64}, {.n = 128}, "if (i < n)\n barrier(); // here\n else\n barrier();"},
    {SHALE_CHECK_RACE, "reads 's[]'", {0}, {1}, "s[i] = i;\n if (k > 0) barrier();\n r[i] = s[i ^ 1]; // here", SHARED},
    {SHALE_CHECK_RACE, "writes 's[]'", {0}, {1}, "s[i] = 1;\n barrier();\n r[i] = s[i / 2 * 2];\n if (k > 0) barrier();\n s[i] = 2; // here", SHARED},
    {SHALE_CHECK_RACE, "reads 's[]'", {.n = 1}, {.n = 0}, "s[i] = 0;\n barrier();\n for (int j = 0; j <= n; j++) {\n r[i] = s[i ^ 1]; // here\n barrier();\n s[i] = j;\n }", SHARED},
    {SHALE_CHECK_RACE, "reads 's[]'", {.n = 64}, {.n = 0}, "s[i] = 0;\n barrier();\n if (i < n) s[i] = 1;\n else r[i] = s[i % 64]; // here", SHARED},
    {SHALE_CHECK_UNWRITTEN, "nothing in the workgroup", {.n = 127}, {.n = 128}, "if (i < n) s[i] = 0;\n barrier();\n r[i] = s[i ^ 64]; // here", SHARED},
    {SHALE_CHECK_RACE, "reads 's[0]'", {.n = 2}, {.n = 128}, "if (i < n) s[0] = 1;\n r[i] = s[0]; // here", SHARED},
    {SHALE_CHECK_RACE, "reads 'r[0]'", {.n = 70}, {.n = 128}, "if (i != n) r[0] = 1;\n r[128 + i] = r[0]; // here"},
    {SHALE_CHECK_RACE, "reads 'r[]'", {.n = 2}, {.n = 4}, "r[4 + i] = 0;\n if (i / 32 < n) r[i % 2] = 1;\n r[4 + i] = r[i % 2]; // here"},
    {SHALE_CHECK_RACE, "invocation 0,0,0 writes", {1}, {0}, "r[0] = i * k; // here"},
    {SHALE_CHECK_RACE, "'typed' at texel 0", {.n = 0}, {.n = 1}, "imageStore(typed, int(i) * n, vec4(i)); // here", "layout(binding = 3, r32f) uniform imageBuffer typed;"},
    {SHALE_CHECK_RACE, "no device memory barrier", {.n = 1}, {.n = 0}, "r[i] = i;\n barrier();\n r[128 + i] = r[i ^ n]; // here"},
    {SHALE_CHECK_RACE, "no device memory barrier", {.n = 1}, {.n = 0}, "r[i] = i;\n " DEVICE_BARRIER ";\n r[128 + i] = r[i ^ 1];\n barrier();\n float x = r[128 + (i ^ n)]; // here", SCOPES},
    {SHALE_CHECK_RACE, "'texels' at texel 1,0", {.n = 1}, {.n = 0}, "ivec2 at = ivec2(i % 16, i / 16);\n imageStore(texels, at, vec4(i));\n r[i] = imageLoad(texels, at ^ ivec2(n, 0)).x; // here"},
    {SHALE_CHECK_RACE, "atomically changes", {.n = 1}, {.n = 0}, "imageAtomicAdd(counts, int(i), 1u);\n r[i] = imageLoad(counts, int(i) ^ n).x * 0; // here", "layout(binding = 3, r32ui) uniform uimageBuffer counts;"},
    {SHALE_CHECK_RACE, "pixel 0,0", {.n = 0}, {.n = 16}, "r[int(p.y) * n + int(p.x)] = p.y; // here\n color = vec4(0);", .is_pixel = true},
    {SHALE_CHECK_ASSERT, "assertion failed: 100", {.n = 100}, {.n = 128}, "if (i >= n)\n debugPrintfEXT(\"assertion failed: %u\", i); // here"},
};

// Bad values that are thrown away, and sharing that is safe.
static const planted innocents[] = {
    {.body = "beginInvocationInterlockARB();\n r[0] += p.y;\n endInvocationInterlockARB();\n color = vec4(0);", .is_pixel = true,
     .declarations = "#extension GL_ARB_fragment_shader_interlock : require\nlayout(pixel_interlock_ordered) in;"},
    {.body = "float x = sqrt(k - 1);\n r[i] = k >= 1 ? x : 0;"},
    {.body = "float x = k / k;\n r[i] = isnan(x) ? 0 : x;"},
    {.body = "float x = pow(k - 1, 0.5);\n if (!isnan(x)) r[i] = x;"},
    {.body = "float x = k / k;\n if (x < 1) r[i] = 1;"},
    {.body = "vec2 v = vec2(1, k) / vec2(1, k);\n r[i] = v.x;"},
    {.body = "vec2 v = mix(vec2(1), vec2(0) / k, bvec2(k > 0));\n r[i] = v.x + v.y;"},
    {.body = "vec4 v;\n v.x = 1;\n vec4 w = v * 2;\n r[i] = w.x;"},
    {.body = "float x;\n bool low = x < 1, none = n > 0;\n if (all(bvec2(none, low))) r[i] = 1;"},
    {.body = "float x;\n for (int j = 0; j <= i; j++) { if (j > 0) r[i] = x; x = j; }"},
    {.body = "float w;\n for (int j = 0; j < 4; j++) {\n" CARRY},
    {.body = "for (float j = 0, w; j < 4; j++) {\n" CARRY},
    {.body = "for (float j = 0,\n w;\n j < 4; j++) {\n" CARRY},
    {.body = "DECLARE;\n for (int j = 0; j < 4; j++) {\n" CARRY, .declarations = "#define DECLARE \\\n float w"},
    {.body = "DECLARE(w);\n for (int j = 0; j < 4; j++) {\n" CARRY, .declarations = "#define DECLARE(name) float name"},
    {.body = "#line 900\n float w;\n#line 30\n for (int j = 0; j < 4; j++) {\n" CARRY},
    {.body = "int x = 1 << (n + 40);\n uint y = uint(k - 5);\n r[i] = n > 0 ? x + y : 1;"},
    {.body = "if (n != 0) r[i] = 7 / n + r[n - 1];"},
    {.body = "float x = s[i];\n s[i] = 1;\n r[i] = s[i] + (k > 0 ? x : 0);", SHARED},
    {.body = "if (i == 0) count = 0;\n barrier();\n atomicAdd(count, 1);\n barrier();\n r[i] = count;", "shared uint count;"},
    {.body = "s[0] = 1;\n s[1] = 2;\n r[i] = s[i % 2];", SHARED},
    {.body = "for (int j = 0; j <= i % 7; j++) r[j] = j;\n for (int j = 0; j <= i % 7; j++) r[128 + i] += r[j];"},
    {.body = "r[i] = i;\n memoryBarrierBuffer();\n barrier();\n r[128 + i] = r[127 - i];"},
    {.body = "imageStore(texels, ivec2(i % 16, i / 16), vec4(1, vec3(k / k)));"},
    {.body = "ivec2 at = ivec2(i % 16, i / 16);\n imageStore(texels, at, vec4(i));\n " DEVICE_BARRIER ";\n r[i] = imageLoad(texels, at ^ 1).x;", SCOPES},
    {.body = "imageStore(texels, ivec2(0), vec4(1));"},
    {.body = "color = vec4(k / k);\n if (k == 0) discard;", .is_pixel = true},
    {.body = "float d = dFdx(p.x);\n color = vec4(0);\n if (p.x < 3) color = vec4(d) + textureLod(picture, p, 0);", .is_pixel = true},
};
// clang-format on

// Returns the source, and in `results` the first of what it wrote.
static const char *run(rig *bench, const planted *row, knobs given, const void **results) {
    const char *source =
        (row->is_pixel ? pixel_source : compute_source)(bench, row->declarations, row->body);
    if (row->is_pixel)
        *results = rig_read_image(bench, draw(bench, (drawing){.pixel = source, .given = given}));
    else
        *results = run_groups(bench, (shader_text){.glsl = source}, given, 1);
    return source;
}

static void expect_found(const planted *row, shale_device_desc device) {
    const void *checked, *plain;
    rig *bench = rig_open(&device), *unchecked = rig_open(&(shale_device_desc){.threads = 1});
    run(bench, row, row->good, &checked);
    expect_no_findings(bench, row->body);
    const char *source = run(bench, row, row->bad, &checked);
    const shale_finding *found = only_finding(bench, row->body);
    cr_expect(found->check == row->check && found->place.line == line_marked(source, "here") &&
                  strstr(found->message, row->message),
              "%s: got %s", row->body, findings_text(bench));
    run(unchecked, row, row->bad, &plain);
    cr_expect_arr_eq(checked, plain, RESULT_WORDS * sizeof(float),
                     "%s: checking changed the result", row->body);
    rig_close(bench);
    rig_close(unchecked);
}

ParameterizedTestParameters(checks, find_the_planted_fault_and_not_the_near_miss) {
    static size_t rows[COUNT_OF(faults)];
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        rows[i] = i;
    return cr_make_param_array(size_t, rows, COUNT_OF(rows));
}

ParameterizedTest(size_t *row, checks, find_the_planted_fault_and_not_the_near_miss) {
    expect_found(&faults[*row], (shale_device_desc){.debug = &checking});
}

Test(checks, agree_on_every_instruction_set_and_without_the_optimiser) {
    shale_device_desc device;
    for (size_t i = 0; device_variant(i, &device); i++) {
        device.debug = &checking;
        expect_found(&faults[3], device);
    }
}

Test(checks, raise_no_false_alarms) {
    for (const planted *row = innocents; row < innocents + COUNT_OF(innocents); row++) {
        const void *results;
        rig *bench = rig_open(&(shale_device_desc){.debug = &checking});
        run(bench, row, (knobs){0}, &results);
        expect_no_findings(bench, row->body);
        rig_close(bench);
    }
}

Test(checks, a_finding_has_operands_a_count_the_first_invocation_and_the_use) {
    rig *bench = rig_open(&(shale_device_desc){.debug = &checking});
    const char *source =
        compute_source(bench, NULL, "float x = sqrt(k - i); // born\n r[i] = x; // used");
    shale_debug_begin_frame(bench->device, 7);
    run_groups(bench, (shader_text){.glsl = source}, (knobs){199.5F}, 2);
    const shale_finding *found = only_finding(bench, "sqrt");
    cr_expect_eq(found->count, RESULT_WORDS - 200);
    cr_expect(found->invocation.id[0] == 200 && found->invocation.frame == 7);
    cr_assert(found->operand_count == 1 && found->note_count == 1);
    cr_expect_eq(found->operands[0].components[0], float_bits(-0.5F));
    cr_expect_eq(found->notes[0].place.line, line_marked(source, "used"));
    rig_close(bench);
}

Test(checks, workgroups_race_whatever_their_barriers) {
    rig *bench = rig_open(&(shale_device_desc){.debug = &checking});
    shader_text shader = {
        .glsl = compute_source(
            bench, NULL,
            "r[i] = 1;\n memoryBarrierBuffer();\n barrier();\n if (i == n) r[i] += r[0];")};
    run_groups(bench, shader, (knobs){.n = 127}, 2);
    expect_no_findings(bench, "within a workgroup");
    run_groups(bench, shader, (knobs){.n = 128}, 2);
    cr_expect_eq(only_finding(bench, "across workgroups")->check, SHALE_CHECK_RACE);
    rig_close(bench);
}

Test(checks, a_nan_from_an_earlier_pass_is_blamed_where_it_was_born) {
    rig *bench = rig_open(&(shale_device_desc){.debug = &checking});
    const char *first = pixel_source(bench, NULL, "\n\ncolor = vec4(1 / (p.x - 2.5) * 0); // born");
    const char *second = pixel_source(
        bench, NULL, "vec4 seen = texture(picture, p / 16); // read\n color = seen * 2; // used");
    shale_image *drawn = draw(bench, (drawing){"first", .pixel = first});
    shale_image *copy = rig_image(bench, shale_image_query(drawn), NULL);
    shale_copy_image(bench->commands, &(shale_region){drawn}, &(shale_region){copy});
    draw(bench, (drawing){"second", .pixel = second, .sampled = copy});
    const shale_finding *found = only_finding(bench, "two passes");
    cr_expect_eq(found->place.line, line_marked(first, "born"));
    cr_expect_str_eq(found->invocation.pipeline, "first");
    cr_assert_eq(found->note_count, 3);
    cr_expect_eq(found->notes[1].place.line, line_marked(second, "read"));
    cr_expect(strstr(found->notes[2].text, "'second'"), "%s", found->notes[2].text);
    rig_close(bench);
}

Test(checks, a_nan_in_a_varying_is_blamed_on_the_vertex_shader_only_if_it_is_read) {
    static const char vertex[] =
        "#version 450\nlayout(location = 0) out float shade;\nvoid main() {\n"
        "gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, 0, 1);\n"
        "shade = log(gl_VertexIndex - 0.5); // born\n}\n";
    rig *bench = rig_open(&(shale_device_desc){.debug = &checking});
    draw(bench,
         (drawing){.vertex = vertex, .pixel = pixel_source(bench, NULL, "color = vec4(1);")});
    expect_no_findings(bench, "a varying that nothing reads");
    draw(bench, (drawing){.vertex = vertex,
                          .pixel = pixel_source(bench, "layout(location = 0) in float shade;",
                                                "color = vec4(shade);")});
    const shale_finding *found = only_finding(bench, "a varying");
    cr_expect(found->invocation.stage == SHALE_STAGE_VERTEX &&
              found->place.line == line_marked(vertex, "born"));
    rig_close(bench);
}

Test(checks, helper_lanes_raise_nothing) {
    static const char corner[] = "#version 450\nvoid main() {\n"
                                 "gl_Position = vec4(gl_VertexIndex % 2 * 0.2 - 1, gl_VertexIndex "
                                 "/ 2 * 0.2 - 1, 0, 1);\n}\n";
    rig *bench = rig_open(&(shale_device_desc){.debug = &checking});
    const char *pixel =
        pixel_source(bench, NULL, "color = vec4(dFdx(p.x), 1 / (1 - int(p.x)), sqrt(1 - p.y), 1);");
    const float *pixels =
        rig_read_image(bench, draw(bench, (drawing){.vertex = corner, .pixel = pixel}));
    cr_expect(pixels[3] == 1 && pixels[7] == 0, "only the first pixel is covered");
    expect_no_findings(bench, "helpers");
    rig_close(bench);
}

Test(checks, without_lines_they_name_ids_and_can_be_ignored) {
    static const char assembly[] =
        "OpCapability Shader\n OpMemoryModel Logical GLSL450\n OpEntryPoint GLCompute %main "
        "\"main\"\n"
        "OpExecutionMode %main LocalSize 1 1 1\n"
        "%void = OpTypeVoid\n %type = OpTypeFunction %void\n %bool = OpTypeBool\n %what = OpUndef "
        "%bool\n" // ids 2 to 5
        "%main = OpFunction %void None %type\n %a = OpLabel\n OpSelectionMerge %c None\n "
        "OpBranchConditional %what %b %c\n"
        "%b = OpLabel\n OpReturn\n %c = OpLabel\n OpUnreachable\n OpFunctionEnd\n";
    static const shale_check both[] = {SHALE_CHECK_UNWRITTEN, SHALE_CHECK_UNREACHABLE};
    for (int i = 0; i < 2; i++) {
        rig *bench =
            rig_open(&(shale_device_desc){.debug = &(shale_debug_desc){true, 1u << both[!i]}});
        run_groups(bench, (shader_text){.assembly = assembly}, (knobs){0}, 1);
        const shale_finding *found = only_finding(bench, "assembly");
        cr_expect(found->check == both[i] && found->place.line == 0);
        cr_expect_eq(found->place.id, i == 0 ? 5 : 7);
        rig_close(bench);
    }
}

Test(checks, an_unreachable_block_that_is_not_reached_is_no_finding) {
    static const char assembly[] =
        "OpCapability Shader\n OpMemoryModel Logical GLSL450\n"
        "OpEntryPoint GLCompute %main \"main\" %index\n OpExecutionMode %main LocalSize 4 1 1\n"
        "OpDecorate %index BuiltIn LocalInvocationIndex\n"
        "%void = OpTypeVoid\n %type = OpTypeFunction %void\n %bool = OpTypeBool\n"
        "%uint = OpTypeInt 32 0\n %input = OpTypePointer Input %uint\n"
        "%index = OpVariable %input Input\n %four = OpConstant %uint 4\n"
        "%main = OpFunction %void None %type\n %a = OpLabel\n %own = OpLoad %uint %index\n"
        "%fine = OpINotEqual %bool %own %four\n OpSelectionMerge %c None\n"
        "OpBranchConditional %fine %b %c\n"
        "%b = OpLabel\n OpReturn\n %c = OpLabel\n OpUnreachable\n OpFunctionEnd\n";
    rig *bench = rig_open(&(shale_device_desc){.debug = &(shale_debug_desc){true}});
    run_groups(bench, (shader_text){.assembly = assembly}, (knobs){0}, 1);
    cr_expect_str_eq(findings_text(bench), "none");
    rig_close(bench);
}

// As an optimiser leaves it: `r[i] = s[i] + s[i ^ 1] + s[i ^ 2] + s[i ^ 3]`, where s[i] is i if i <
// n.
static const char summing_loop[] =
    "OpCapability Shader\n OpMemoryModel Logical GLSL450\n"
    "OpEntryPoint GLCompute %main \"main\" %index\n OpExecutionMode %main LocalSize 128 1 1\n"
    "OpDecorate %index BuiltIn LocalInvocationIndex\n OpDecorate %words ArrayStride 4\n"
    "OpDecorate %Results Block\n OpMemberDecorate %Results 0 Offset 0\n"
    "OpDecorate %r DescriptorSet 0\n OpDecorate %r Binding 0\n"
    "OpDecorate %Knobs Block\n OpMemberDecorate %Knobs 0 Offset 4\n"
    "%void = OpTypeVoid\n %function = OpTypeFunction %void\n %bool = OpTypeBool\n %uint = "
    "OpTypeInt 32 0\n"
    "%u0 = OpConstant %uint 0\n %u1 = OpConstant %uint 1\n %u2 = OpConstant %uint 2\n"
    "%u4 = OpConstant %uint 4\n %u128 = OpConstant %uint 128\n %u264 = OpConstant %uint 264\n"
    "%words = OpTypeRuntimeArray %uint\n %Results = OpTypeStruct %words\n"
    "%Knobs = OpTypeStruct %uint\n %array = OpTypeArray %uint %u128\n"
    "%to_results = OpTypePointer StorageBuffer %Results\n %to_result = OpTypePointer StorageBuffer "
    "%uint\n"
    "%to_knobs = OpTypePointer PushConstant %Knobs\n %to_knob = OpTypePointer PushConstant %uint\n"
    "%to_array = OpTypePointer Workgroup %array\n %to_shared = OpTypePointer Workgroup %uint\n"
    "%to_input = OpTypePointer Input %uint\n %index = OpVariable %to_input Input\n"
    "%r = OpVariable %to_results StorageBuffer\n %knobs = OpVariable %to_knobs PushConstant\n"
    "%s = OpVariable %to_array Workgroup\n"
    "%main = OpFunction %void None %function\n %entry = OpLabel\n %i = OpLoad %uint %index\n"
    "%knob = OpAccessChain %to_knob %knobs %u0\n %n = OpLoad %uint %knob\n"
    "%writes = OpULessThan %bool %i %n\n"
    "OpSelectionMerge %written None\n OpBranchConditional %writes %write %written\n"
    "%write = OpLabel\n %own = OpAccessChain %to_shared %s %i\n OpStore %own %i\n OpBranch "
    "%written\n"
    "%written = OpLabel\n OpControlBarrier %u2 %u2 %u264\n OpBranch %loop\n"
    "%loop = OpLabel\n %j = OpPhi %uint %u0 %written %next %loop\n"
    "%sum = OpPhi %uint %u0 %written %total %loop\n %at = OpBitwiseXor %uint %i %j\n"
    "%other = OpAccessChain %to_shared %s %at\n %term = OpLoad %uint %other\n"
    "%total = OpIAdd %uint %sum %term\n %next = OpIAdd %uint %j %u1\n"
    "%goes_on = OpULessThan %bool %next %u4\n"
    "OpLoopMerge %end %loop None\n OpBranchConditional %goes_on %loop %end\n"
    "%end = OpLabel\n %result = OpAccessChain %to_result %r %u0 %i\n OpStore %result %total\n"
    "OpReturn\n OpFunctionEnd\n";

Test(checks, follow_a_value_out_of_a_loop_that_reads_workgroup_memory) {
    for (int n = 128; n >= 127; n--) {
        rig *bench = rig_open(&(shale_device_desc){.debug = &checking});
        uint32_t sums[128];
        memcpy(sums, run_groups(bench, (shader_text){.assembly = summing_loop}, (knobs){.n = n}, 1),
               sizeof sums);
        for (uint32_t i = 0; i < 124; i++)
            cr_expect_eq(sums[i], (i & ~3u) * 4 + 6, "invocation %u", i);
        if (n == 128)
            expect_no_findings(bench, "all is written");
        else
            cr_expect_eq(only_finding(bench, "the last word is unwritten")->count, 4);
        rig_close(bench);
    }
}
