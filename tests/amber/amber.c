// Runs the scripts beside this file, and small ones whose verdicts and messages are known.
#include "harness/amber/amber.h"
#include "support/support.h"

#include <glob.h>

typedef enum verdict { PASSES, FAILS, MALFORMED, UNSUPPORTED } verdict;

typedef struct trial {
    rig *bench;
    const char *path, *failures;
} trial;

static void run_trial(void *context) {
    trial *run = context;
    run->failures = amber_run(&run->bench->memory, run->bench->device, run->path);
}

static void expect_verdict(rig *bench, const char *path, verdict wanted, const char *message) {
    trial run = {bench, path};
    shale_status status = attempt(&bench->on_failure, &bench->error, run_trial, &run);
    verdict got =
        status == SHALE_OK ? run.failures != NULL : MALFORMED + (status == SHALE_UNSUPPORTED);
    const char *said = status != SHALE_OK ? bench->error.message : run.failures ? run.failures : "";
    cr_expect(got == wanted && strstr(said, message), "wanted %d '%s', got %d '%s'", wanted,
              message, got, said);
}

Test(amber, scripts_pass) {
    glob_t found;
    cr_assert_eq(glob(SCRIPTS "/*.amber", 0, NULL, &found), 0);
    rig *bench = rig_open(NULL);
    for (size_t i = 0; i < found.gl_pathc; i++)
        expect_verdict(bench, found.gl_pathv[i], PASSES, "");
    rig_close(bench);
    globfree(&found);
}

#define HEAD "#!amber\n"
#define FLOATS HEAD "BUFFER a DATA_TYPE float DATA 1 100 nan END\n"
#define PIXELS \
    HEAD "IMAGE a FORMAT B8G8R8A8_UNORM DIM_2D WIDTH 2 HEIGHT 1 DATA 3 2 1 4 3 2 9 4 END\n"
#define PAIR \
    PIXELS "IMAGE b FORMAT B8G8R8A8_UNORM DIM_2D WIDTH 2 HEIGHT 1 DATA 3 2 9 4 3 2 5 4 END\n"
#define COMPUTE HEAD "SHADER compute s HLSL\n[numthreads(1, 1, 1)] void main() {}\nEND\n"

static const struct {
    const char *script;
    verdict verdict;
    const char *message;
} cases[] = {
    {"\xEF\xBB\xBF#!amber\r\nBUFFER a \\\r\n\tDATA_TYPE int8 DATA 255 END # c\r\nEXPECT a IDX 0 EQ "
     "-1",
     PASSES, ""},
    {FLOATS "EXPECT a IDX 0 EQ 1 100.0 nan", PASSES, ""},
    {FLOATS "EXPECT a IDX 0 EQ 1 100.0001", FAILS,
     ":3:1: error: 'a' is not as expected: at byte 4"},
    {FLOATS "EXPECT a IDX 4 TOLERANCE 2% EQ 102", PASSES, ""},
    {FLOATS "EXPECT a IDX 4 TOLERANCE 1 EQ 102", FAILS, "it has 100, not 102"},
    {FLOATS "EXPECT a IDX 8 TOLERANCE 9 EQ 0", FAILS, "it has nan"},
    {FLOATS "EXPECT a IDX 12 EQ 0", FAILS, "past its end"},
    {HEAD "BUFFER a DATA_TYPE uint64 DATA 0xffffffffffffffff END\n"
          "EXPECT a IDX 0 TOLERANCE 5 EQ 18446744073709551614",
     FAILS, "18446744073709551615"},
    {PIXELS "EXPECT a IDX 0 0 SIZE 1 1 EQ_RGBA 1 2 3 4", PASSES, ""},
    {PIXELS "EXPECT a IDX 0 0 SIZE 2 1 EQ_RGB 1 2 3", FAILS, "pixel (1, 0) is 9 2 3, not 1 2 3"},
    {PIXELS "EXPECT a IDX 0 0 SIZE 2 1 EQ_RGBA 1 2 3 4 TOLERANCE 90% 0 0 0", PASSES, ""},
    {PIXELS "EXPECT a IDX 1 0 SIZE 2 1 EQ_RGB 9 2 3", FAILS, "not all inside"},
    {PAIR "EXPECT a EQ_BUFFER b", FAILS, "byte 2 is 1, but 9 in 'b'"},
    {PAIR "EXPECT a RMSE_BUFFER b TOLERANCE 3.17", PASSES, ""},
    {PAIR "EXPECT a RMSE_BUFFER b TOLERANCE 3.16", FAILS, "3.16228"},
    {PAIR "EXPECT a EQ_HISTOGRAM_EMD_BUFFER b TOLERANCE 0.0079", PASSES, ""},
    {PAIR "EXPECT a EQ_HISTOGRAM_EMD_BUFFER b TOLERANCE 0.0078", FAILS, "0.0078125"},

    {"BUFFER a", MALFORMED, "the first line must be #!amber"},
    {HEAD "BUFER a", MALFORMED, ":2:1: error: unexpected 'BUFER'; did you mean 'BUFFER'?"},
    {HEAD "BUFFER a DATA_TYPE vec5<float> DATA 1 END", MALFORMED, "unknown type 'vec5<float>'"},
    {HEAD "BUFFER a DATA_TYPE int32 DATA 1.5 END", MALFORMED, ":2:31: error: expected an integer"},
    {HEAD "BUFFER a DATA_TYPE int32 DATA\n1 2\n", MALFORMED, ":2:26: error: this has no END"},
    {HEAD "BUFFER a DATA_TYPE double SIZE 2000000000 FILL 0", MALFORMED, "over the limit"},
    {HEAD "BUFFER a DATA_TYPE float SIZE 1 FILE TEXT absent.txt", MALFORMED, "cannot read"},
    {HEAD "IMAGE a FORMAT R8_UNORM DIM_2D WIDTH 2 HEIGHT 2 DATA 1 END", MALFORMED, "has 4 texels"},
    {FLOATS "BUFFER a FORMAT R8_UNORM", MALFORMED, "already declared, on line 2"},
    {FLOATS "EXPECT b IDX 0 EQ 1", MALFORMED, "no buffer called 'b'"},
    {FLOATS "EXPECT a IDX 0 0 SIZE 1 1 EQ_RGB 0 0 0", MALFORMED, "not an image"},
    {COMPUTE "PIPELINE graphics p\nATTACH s\nEND", MALFORMED, "a shader of this stage"},
    {COMPUTE "PIPELINE compute p\nATTACH s\nEND\nRUN p 1 1", MALFORMED, "the line ends"},
    {HEAD "SHADER compute s HLSL\n\nvoid main() { x; }\nEND\nPIPELINE compute p\nATTACH s\nEND",
     MALFORMED, ".amber:4:"},
    {HEAD "SHADER compute s SPIRV-ASM\nOpNonsense\nEND\nPIPELINE compute p\nATTACH s\nEND",
     MALFORMED, "OpNonsense"},

    {HEAD "DEVICE_FEATURE sparseBinding", UNSUPPORTED, "sparseBinding"},
    {HEAD "PIPELINE raytracing p", UNSUPPORTED, "raytracing"},
    {FLOATS "EXPECT a IDX 0 LT 2", UNSUPPORTED, "LT"},
};

Test(amber, verdicts_and_messages) {
    rig *bench = rig_open(NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_verdict(bench, rig_file(bench, "a script é.amber", cases[i].script),
                       cases[i].verdict, cases[i].message);
    rig_close(bench);
}

// Wherever a script is cut off, it must end in a verdict.
Test(amber, truncated_scripts_do_no_harm) {
    rig *bench = rig_open(NULL);
    file_contents whole;
    cr_assert_eq(file_read(&bench->memory, SCRIPTS "/layouts.amber", SIZE_MAX / 2, &whole), 0);
    size_t refused = 0;
    for (size_t length = whole.size; length-- > 0;) {
        whole.bytes[length] = 0;
        trial run = {bench, rig_file(bench, "cut.amber", whole.bytes)};
        refused += attempt(&bench->on_failure, NULL, run_trial, &run) == SHALE_INVALID;
    }
    cr_expect_gt(refused, whole.size / 2);
    rig_close(bench);
}
