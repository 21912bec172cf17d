// A unit test of one HLSL function. shale gives the same bits everywhere, so it needs no tolerance.
#include "compute.h"

#include <math.h>

// In a real project, this would be an #include of the file that holds the function.
static const char hlsl[] = "float tone_map(float x) { return saturate(x / (1 + x)); }\n"
                           "StructuredBuffer<float> inputs : register(t0);\n"
                           "RWStructuredBuffer<float> results : register(u1);\n"
                           "[numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {\n"
                           "    results[id.x] = tone_map(inputs[id.x]);\n"
                           "}\n";

int main(void) {
    float inputs[] = {0, 1, 3, -0.5f, NAN};
    const float expected[] = {0, 0.5f, 0.75f, 0, 0};
    enum { CASES = sizeof inputs / sizeof *inputs };
    float results[CASES];
    run_hlsl(hlsl, (array){inputs, sizeof inputs}, (array){results, sizeof results}, CASES);

    int passed = 0;
    for (int i = 0; i < CASES; i++) {
        if (results[i] == expected[i])
            passed++;
        else
            printf("tone_map(%g) is %.9g, not %.9g\n", inputs[i], results[i], expected[i]);
    }
    printf("%d of %d passed\n", passed, CASES);
    return passed == CASES ? EXIT_SUCCESS : EXIT_FAILURE;
}
