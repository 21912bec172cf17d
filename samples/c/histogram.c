// A compute job: counts the last digits of a million squares, on every core.
#include "compute.h"

enum { COUNT = 1000000, GROUP_SIZE = 64, DIGITS = 10 };

static const char hlsl[] = "StructuredBuffer<uint> numbers : register(t0);\n"
                           "RWStructuredBuffer<uint> counts : register(u1);\n"
                           "[numthreads(64, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {\n"
                           "    uint digit = numbers[id.x] % 10;\n"
                           "    InterlockedAdd(counts[digit * digit % 10], 1);\n"
                           "}\n";

int main(void) {
    static uint32_t numbers[COUNT], counts[DIGITS];
    for (uint32_t i = 0; i < COUNT; i++)
        numbers[i] = i;
    run_hlsl(hlsl, (array){numbers, sizeof numbers}, (array){counts, sizeof counts},
             COUNT / GROUP_SIZE);
    for (int digit = 0; digit < DIGITS; digit++)
        printf("%d: %u\n", digit, counts[digit]);
    return EXIT_SUCCESS;
}
