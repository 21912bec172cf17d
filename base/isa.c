#include "base/isa.h"

const char *isa_name(isa set) {
    static const char *const names[ISA_COUNT] = {"portable", "avx2", "avx512"};
    return names[set];
}

bool isa_available(isa set) {
#if defined(__x86_64__)
    // Every processor with these also has F16C, which clang 14 cannot ask about.
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                __builtin_cpu_supports("bmi2");
    if (set == ISA_AVX2)
        return avx2;
    if (set == ISA_AVX512)
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
#endif
    return set == ISA_PORTABLE;
}

isa isa_best(void) {
    isa set = ISA_COUNT - 1;
    while (!isa_available(set))
        set--;
    return set;
}
