// Standard types and the few macros that every file uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

// A program that embeds shale may ask for a sanitizer with its own flags.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SHALE_SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SHALE_SANITIZED 1
#endif
#endif

// UNROLLED goes before a loop of at most 16 steps, known at least after inlining. Unoptimised or
// sanitized, the kernels' specialised copies would take minutes to compile, and gain nothing.
#if defined(SHALE_SANITIZED) || !defined(__OPTIMIZE__)
#define ALWAYS_INLINE static inline
#define UNROLLED
#else
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#if defined(__clang__)
// Given a count, clang unrolls nested loops that many times before it learns how short they are.
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif
#endif

enum { CACHE_LINE = 64 };

static inline uint64_t divide_up(uint64_t value, uint64_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline uint64_t round_up(uint64_t value, uint64_t multiple) {
    return divide_up(value, multiple) * multiple;
}

// Ones in the low `count` bits.
ALWAYS_INLINE uint64_t low_bits(uint32_t count) {
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

#define DEFINE_BIT_CAST(name, from, to)         \
    static inline to name(from value) {         \
        to result;                              \
        memcpy(&result, &value, sizeof result); \
        return result;                          \
    }
DEFINE_BIT_CAST(float_bits, float, uint32_t)
DEFINE_BIT_CAST(float_from_bits, uint32_t, float)
DEFINE_BIT_CAST(double_bits, double, uint64_t)
DEFINE_BIT_CAST(double_from_bits, uint64_t, double)
#undef DEFINE_BIT_CAST

// Takes the lowest bit out of a set that has some, and returns its number.
static inline uint32_t take_lowest(uint64_t *set) {
    uint32_t lowest = (uint32_t)__builtin_ctzll(*set);
    *set &= *set - 1;
    return lowest;
}
