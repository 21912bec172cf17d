-T cs_6_6 -E main -DCOUNT=2
#include "sum.hlsli"
RWStructuredBuffer<float4> values;
[numthreads(COUNT, 1, 1)] void main(uint id : SV_DispatchThreadID) {
    for (int i = 0; i < COUNT; i++)
        values[id] = sum(values[i], JOIN(float, 4)(1, 2, 3, 4));
}
@@ sum.hlsli
#pragma once
#if defined(COUNT) && COUNT * 2 > 1
#define JOIN(a, ...) a##__VA_ARGS__
#endif
template <typename T> T sum(T a, T b) { return a + b; }
