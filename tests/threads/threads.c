// What the API lets several threads do at once. It is a plain program, because scripts/test-threads
// runs it under ThreadSanitizer, where Criterion cannot start.
#include <pthread.h>
#include <shale/shale.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CALLERS = 3, WORKERS = 3, GROUPS = 24, GROUP_SIZE = 128, IDS = GROUPS * GROUP_SIZE };

#define REQUIRE(condition) require(condition, __LINE__, #condition)
#define REQUIRE_OK(function, ...)                                                    \
    do {                                                                             \
        shale_error error = {0};                                                     \
        require(function(__VA_ARGS__, &error) == SHALE_OK, __LINE__, error.message); \
    } while (0)

static void require(bool holds, int line, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, line, what);
    abort();
}

static shale_device *open_device(shale_device_desc desc) {
    shale_device *device;
    desc.threads = WORKERS;
    REQUIRE_OK(shale_device_create, &desc, &device);
    return device;
}

static shale_shader compile(shale_device *device, const char *profile, const char *hlsl) {
    const char *flags[] = {"-T", profile};
    shale_compilation *spirv;
    REQUIRE_OK(shale_compile,
               &(shale_compile_desc){.source = hlsl, .arguments = flags, .argument_count = 2},
               &spirv);
    shale_module_desc module = {.code = spirv->words, .size = spirv->word_count * sizeof(uint32_t)};
    shale_shader shader = {0};
    REQUIRE_OK(shale_module_create, device, &module, &shader.module);
    shale_compilation_destroy(spirv);
    return shader;
}

// Each workgroup first wastes some time, so that one worker does not take them all.
static shale_shader compute_shader(shale_device *device, const char *body) {
    char hlsl[1024];
    snprintf(hlsl, sizeof hlsl,
             "RWStructuredBuffer<uint> words; groupshared uint tile[%d]; [numthreads(%d, 1, 1)]\n"
             "void main(uint id : SV_DispatchThreadID, uint own : SV_GroupIndex) {\n"
             "    [loop] for (uint turn = 0; turn < 500; turn++) {} %s }",
             GROUP_SIZE, GROUP_SIZE, body);
    return compile(device, "cs_6_0", hlsl);
}

static shale_binding wrap(shale_device *device, uint32_t *words, size_t bytes) {
    shale_binding binding = {0};
    REQUIRE_OK(shale_buffer_create, device, &(shale_buffer_desc){.size = bytes, .memory = words},
               &binding.buffer.buffer);
    return binding;
}

static shale_commands *record_dispatch(shale_device *device, shale_shader shader,
                                       shale_binding words) {
    shale_dispatch_desc dispatch = {.arguments = {&words, 1}, .groups = {GROUPS, 1, 1}};
    shale_commands *commands;
    REQUIRE_OK(shale_pipeline_create, device,
               &(shale_pipeline_desc){.shaders[SHALE_STAGE_COMPUTE] = shader}, &dispatch.pipeline);
    REQUIRE_OK(shale_commands_create, device, &commands);
    shale_dispatch(commands, &dispatch);
    shale_pipeline_destroy(dispatch.pipeline);
    return commands;
}

static void run_dispatch(shale_device *device, shale_shader shader, shale_binding words) {
    shale_commands *commands = record_dispatch(device, shader, words);
    REQUIRE_OK(shale_commands_submit, commands);
    shale_commands_destroy(commands);
}

// Gives the pass its target and the draw its pipeline.
static shale_commands *begin_drawing(shale_device *device, const shale_image_desc *target,
                                     const shale_pipeline_desc *pipeline, shale_pass_desc *pass,
                                     shale_draw_desc *draw) {
    shale_commands *commands;
    REQUIRE_OK(shale_image_create, device, target, &pass->colors[0].view.image);
    REQUIRE_OK(shale_pipeline_create, device, pipeline, &draw->pipeline);
    REQUIRE_OK(shale_commands_create, device, &commands);
    shale_begin_pass(commands, pass);
    return commands;
}

static shale_shader covering_triangle(shale_device *device) {
    return compile(device, "vs_6_0",
                   "float4 main(uint id : SV_VertexID) : SV_Position {"
                   "    return float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0, 1); }");
}

// It covers several tiles. `words` may be NULL.
static shale_commands *record_draw(shale_device *device, const char *pixel,
                                   const shale_binding *words) {
    shale_pipeline_desc pipeline = {0};
    pipeline.shaders[SHALE_STAGE_VERTEX] = covering_triangle(device);
    pipeline.shaders[SHALE_STAGE_FRAGMENT] = compile(device, "ps_6_0", pixel);
    shale_image_desc target = {.format = SHALE_FORMAT_RGBA8, .size = {200, 200}};
    shale_pass_desc pass = {0};
    shale_draw_desc draw = {.arguments = {words, words != NULL}, .count = 3};
    shale_commands *commands = begin_drawing(device, &target, &pipeline, &pass, &draw);
    shale_draw(commands, &draw);
    shale_end_pass(commands);
    return commands;
}

// Workers take these in runs, and are roused while they are queued. Each adds 1 to one pixel.
static void draw_many_points(void) {
    enum { SIDE = 100, DRAWS = 2500 };
    shale_device *device = open_device((shale_device_desc){0});
    shale_pipeline_desc pipeline = {.state.input.topology = SHALE_TOPOLOGY_POINT_LIST};
    pipeline.state.blend.targets[0] =
        (shale_target_blend){.enable = true, .color = {SHALE_FACTOR_ONE, SHALE_FACTOR_ONE}};
    pipeline.shaders[SHALE_STAGE_VERTEX] =
        compile(device, "vs_6_0",
                "float4 main(uint id : SV_VertexID) : SV_Position {"
                "    return float4((id % 100 + 0.5) / 50 - 1, (id % 100 + 0.5) / 50 - 1, 0, 1); }");
    pipeline.shaders[SHALE_STAGE_FRAGMENT] =
        compile(device, "ps_6_0", "float main() : SV_Target { return 1; }");
    shale_image_desc target = {.format = SHALE_FORMAT_R32F, .size = {SIDE, SIDE}};
    shale_pass_desc pass = {.colors[0].clear = true};
    shale_draw_desc draw = {.count = 1};
    shale_commands *commands = begin_drawing(device, &target, &pipeline, &pass, &draw);
    for (; draw.first < DRAWS; draw.first++)
        shale_draw(commands, &draw);
    shale_end_pass(commands);
    REQUIRE_OK(shale_commands_submit, commands);
    static float pixels[SIDE][SIDE];
    REQUIRE_OK(shale_image_read, &(shale_region){pass.colors[0].view.image}, pixels, sizeof pixels);
    for (int i = 0; i < SIDE; i++)
        REQUIRE(pixels[i][i] == (float)DRAWS / SIDE);
    shale_device_destroy(device);
}

// Workers take chunks of the triangle, and must pass on their turns at the counter and the target.
static void draw_in_turns(const shale_debug_desc *debug) {
    enum { SIDE = 256, INSTANCES = 2 };
    shale_device *device = open_device((shale_device_desc){.debug = debug});
    uint32_t next = 0;
    shale_binding counter = wrap(device, &next, sizeof next);
    shale_draw_desc draw = {.arguments = {&counter, 1}, .count = 3, .instances = INSTANCES};
    shale_pipeline_desc pipeline = {.shaders[SHALE_STAGE_VERTEX] = covering_triangle(device)};
    pipeline.shaders[SHALE_STAGE_FRAGMENT] =
        compile(device, "ps_6_0",
                "RWStructuredBuffer<uint> next; float main() : SV_Target {"
                "    uint mine; InterlockedAdd(next[0], 1, mine); return mine; }");
    shale_image_desc target = {.format = SHALE_FORMAT_R32F, .size = {SIDE, SIDE}};
    shale_pass_desc pass = {0};
    shale_commands *commands = begin_drawing(device, &target, &pipeline, &pass, &draw);
    shale_draw(commands, &draw);
    shale_end_pass(commands);
    REQUIRE_OK(shale_commands_submit, commands);
    static float pixels[SIDE][SIDE];
    REQUIRE_OK(shale_image_read, &(shale_region){pass.colors[0].view.image}, pixels, sizeof pixels);
    for (int y = 0; y < SIDE; y += 4)
        REQUIRE(pixels[y][0] == ((INSTANCES - 1) * SIDE + y) * SIDE);
    shale_device_destroy(device);
}

static void on_each_thread(void *(*work)(void *), void *context) {
    pthread_t threads[CALLERS];
    for (int i = 0; i < CALLERS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, work, context) == 0);
    for (int i = 0; i < CALLERS; i++)
        pthread_join(threads[i], NULL);
}

// The first shader's atomics must take turns, and the second's run freely.
static void *use_a_device_of_its_own(void *unused) {
    static const char tickets[] =
        "InterlockedAdd(words[0], 1, tile[127 - own]);"
        "GroupMemoryBarrierWithGroupSync();"
        "for (uint i = 0; i <= words[1]; i++) words[2 + id] += tile[own];";
    uint32_t words[2 + IDS] = {0};
    shale_device *device = open_device((shale_device_desc){0});
    shale_binding binding = wrap(device, words, sizeof words);
    run_dispatch(device, compute_shader(device, tickets), binding);
    for (uint32_t id = 0; id < IDS; id++)
        REQUIRE(words[2 + id] == (id ^ (GROUP_SIZE - 1)));
    run_dispatch(device, compute_shader(device, "InterlockedMax(words[1 + id % 2], id);"), binding);
    REQUIRE(words[1] == IDS - 2 && words[2] == IDS - 1);
    // This one reads its counter, so each workgroup keeps its turn to the end.
    run_dispatch(
        device,
        compute_shader(device, "InterlockedAdd(words[0], 1); if (own == 127) words[1] = words[0];"),
        binding);
    REQUIRE(words[1] == 2 * IDS);
    shale_device_destroy(device);
    return unused;
}

// Workers log these stores, and must apply them in order.
static void fill_rings(void) {
    enum { RINGS = 8, RING_WORDS = 4 };
    static const char body[] = "uint place; InterlockedAdd(words[id % 8], 1, place);"
                               "words[8 + (id % 8 * 4 + place % 4)] = id;";
    uint32_t words[RINGS + RINGS * RING_WORDS] = {0};
    shale_device *device = open_device((shale_device_desc){0});
    run_dispatch(device, compute_shader(device, body), wrap(device, words, sizeof words));
    for (uint32_t id = IDS - RINGS * RING_WORDS; id < IDS; id++)
        REQUIRE(words[RINGS + id % RINGS * RING_WORDS + id / RINGS % RING_WORDS] == id);
    shale_device_destroy(device);
}

// A vector load reaches into words that another thread is changing, and lanes that are not running
// load too. What they find there must not matter.
static void change_words_in_place(const char *isa) {
    static const char body[] =
        "words[id] += id; if (own % 2) words[id] += words[id + 128 - own % 2 * 128];";
    uint32_t words[IDS] = {0};
    shale_device *device = open_device((shale_device_desc){.isa = isa});
    run_dispatch(device, compute_shader(device, body), wrap(device, words, sizeof words));
    for (uint32_t id = 0; id < IDS; id++)
        REQUIRE(words[id] == id << id % 2);
    shale_device_destroy(device);
}

typedef struct shared_device {
    shale_device *device;
    shale_shader shader;
    shale_binding total;
} shared_device;

static void *add_to_the_total(void *context) {
    const shared_device *shared = context;
    run_dispatch(shared->device, shared->shader, shared->total);
    return NULL;
}

static void share_a_device(void) {
    uint32_t total = 0;
    shale_device *device = open_device((shale_device_desc){0});
    on_each_thread(add_to_the_total,
                   &(shared_device){device, compute_shader(device, "InterlockedAdd(words[0], 1);"),
                                    wrap(device, &total, sizeof total)});
    REQUIRE(total == CALLERS * IDS);
    shale_device_destroy(device);
}

static void count_line(void *count, const shale_invocation *printer, const char *text) {
    (void)printer, (void)text;
    ++*(uint32_t *)count;
}

static void print_and_assert(bool checks) {
    static const char body[] = "if (id % 64 == 9) { printf(\"%u\", id); assert(id < 100); }";
    uint32_t lines = 0, unused = 0;
    shale_debug_desc debug = {.check = checks, .print = count_line, .user = &lines};
    shale_device *device = open_device((shale_device_desc){.debug = &debug});
    run_dispatch(device, compute_shader(device, body), wrap(device, &unused, sizeof unused));
    size_t count;
    const shale_finding *found = shale_debug_findings(device, &count);
    REQUIRE(lines == IDS / 64 && count == 1);
    REQUIRE(found->count == IDS / 64 - 2 && found->invocation.id[0] == 137);
    shale_device_destroy(device);
}

// Workgroups enter their accesses in the ledger, and mark what they write.
static void check_on_every_thread(void) {
    shale_debug_desc debug = {.check = true, .check_flags = SHALE_FIND_UNWRITTEN_MEMORY};
    shale_device *device = open_device((shale_device_desc){.debug = &debug});
    shale_binding words = {0};
    REQUIRE_OK(shale_buffer_create, device, &(shale_buffer_desc){.size = sizeof(uint32_t[2 * IDS])},
               &words.buffer.buffer);
    run_dispatch(device,
                 compute_shader(device, "tile[own] = id; GroupMemoryBarrierWithGroupSync();"
                                        "words[2 * id] = words[2 * id + 1] + tile[own ^ 1];"),
                 words);
    size_t count;
    const shale_finding *found = shale_debug_findings(device, &count);
    REQUIRE(count == 1 && found->check == SHALE_CHECK_UNWRITTEN && found->count == IDS);
    shale_device_destroy(device);
}

// All threads read a table, and write and count in the same pages. One invocation also writes a
// word that another of its batch reads, so that the shader's race is none between threads.
static void find_a_race_on_every_thread(void) {
    static const char body[] =
        "uint sum = 0; for (uint i = 0; i < 8; i++) sum += words[i] + words[(id * id + i) % 512];"
        "InterlockedAdd(words[512 + id % 8], 1); words[1024 + own * 24 + id / 128] = sum;"
        "if (id == 2001) sum = words[600]; if (id == 2002) words[600] = sum;";
    static uint32_t words[1024 + IDS];
    shale_device *device = open_device((shale_device_desc){.debug = &(shale_debug_desc){true}});
    run_dispatch(device, compute_shader(device, body), wrap(device, words, sizeof words));
    size_t count;
    const shale_finding *found = shale_debug_findings(device, &count);
    REQUIRE(count == 1 && found->check == SHALE_CHECK_RACE && found->count == 1);
    REQUIRE(found->invocation.id[0] == 2002 && words[512] == IDS / 8);
    shale_device_destroy(device);
}

// Each row of the buffer crosses several tiles. Two neighbouring pixels write one word.
static void check_a_draw_that_writes(void) {
    enum { SIDE = 200 };
    static uint32_t words[SIDE * SIDE];
    shale_device *device = open_device((shale_device_desc){.debug = &(shale_debug_desc){true}});
    shale_binding binding = wrap(device, words, sizeof words);
    REQUIRE_OK(
        shale_commands_submit,
        record_draw(
            device,
            "RWStructuredBuffer<uint> words; float4 main(float4 p : SV_Position) : SV_Target {"
            "uint at = uint(p.y) * 200 + uint(p.x); words[at - (at == 30151)] += at; return p; }",
            &binding));
    size_t count;
    const shale_finding *found = shale_debug_findings(device, &count);
    REQUIRE(count == 1 && found->check == SHALE_CHECK_RACE && found->invocation.id[1] == 150);
    REQUIRE(words[SIDE * SIDE - 1] == SIDE * SIDE - 1);
    shale_device_destroy(device);
}

static void *cancel_soon(void *commands) {
    usleep(50000);
    shale_commands_cancel(commands);
    return NULL;
}

static void expect_ending(shale_commands *commands, shale_status wanted) {
    pthread_t canceller;
    if (wanted == SHALE_CANCELLED)
        REQUIRE(pthread_create(&canceller, NULL, cancel_soon, commands) == 0);
    REQUIRE(shale_commands_submit(commands, NULL) == wanted);
    if (wanted == SHALE_CANCELLED)
        pthread_join(canceller, NULL);
}

// In the dispatch, the later workgroups wait for the first, which never ends.
static void stop_every_worker(uint64_t max_loops, shale_status wanted) {
    static const char body[] = "for (uint seen = 0; seen == 0;) InterlockedOr(words[0], 0, seen);";
    static const char endless[] = "float4 main(float4 p : SV_Position) : SV_Target {"
                                  "    while (p.y != 7) p.y = -p.y; return p; }";
    uint32_t flag = 0;
    shale_device *device = open_device((shale_device_desc){.max_loops = max_loops});
    expect_ending(record_draw(device, endless, NULL), wanted);
    expect_ending(
        record_dispatch(device, compute_shader(device, body), wrap(device, &flag, sizeof flag)),
        wanted);
    shale_device_destroy(device);
}

int main(void) {
    on_each_thread(use_a_device_of_its_own, NULL);
    change_words_in_place(NULL);
    change_words_in_place("portable");
    draw_many_points();
    draw_in_turns(NULL);
    draw_in_turns(&(shale_debug_desc){.check = true, .check_flags = SHALE_FIND_UNWRITTEN_MEMORY});
    fill_rings();
    share_a_device();
    print_and_assert(false);
    print_and_assert(true);
    check_on_every_thread();
    find_a_race_on_every_thread();
    check_a_draw_that_writes();
    stop_every_worker(1000, SHALE_INVALID);
    stop_every_worker(0, SHALE_CANCELLED);
}
