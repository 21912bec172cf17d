// The forms that each kind of operation has: where its operands may be. A is the accumulator, V a
// vector register, S a scalar one and _ no operand. Every form costs two handlers on each
// instruction set, so rare ones are left out; fuse.c swaps or widens operands to fit what exists.
#pragma once

// clang-format off
#define FORMS_PLAIN1(F, ...) F(V,_,_,_, __VA_ARGS__)
#define FORMS_UNARY(F, ...)  F(A,_,_,_, __VA_ARGS__) FORMS_PLAIN1(F, __VA_ARGS__)
#define FORMS_COPY(F, ...)   F(S,_,_,_, __VA_ARGS__) FORMS_UNARY(F, __VA_ARGS__)

// The first two operands, before a given third and fourth.
#define BY_SCALAR(F, c, d, ...) F(A,S,c,d, __VA_ARGS__) F(V,S,c,d, __VA_ARGS__)
#define UNORDERED(F, c, d, ...) F(A,V,c,d, __VA_ARGS__) F(V,V,c,d, __VA_ARGS__) BY_SCALAR(F, c, d, __VA_ARGS__)
#define ORDERED(F, c, d, ...)   F(V,A,c,d, __VA_ARGS__) F(S,A,c,d, __VA_ARGS__) F(S,V,c,d, __VA_ARGS__) UNORDERED(F, c, d, __VA_ARGS__)
#define STORED(F, c, d, ...)    F(V,V,c,d, __VA_ARGS__) F(V,S,c,d, __VA_ARGS__)

#define FORMS_PLAIN2(F, ...)     F(V,V,_,_, __VA_ARGS__)
#define FORMS_STORED(F, ...)     STORED(F, _,_, __VA_ARGS__)
#define FORMS_BY_SCALAR(F, ...)  BY_SCALAR(F, _,_, __VA_ARGS__)
#define FORMS_COMMUTING(F, ...)  UNORDERED(F, _,_, __VA_ARGS__) F(A,A,_,_, __VA_ARGS__)
#define FORMS_BINARY(F, ...)     ORDERED(F, _,_, __VA_ARGS__)

#define FORMS_TERNARY(F, ...) \
    ORDERED(F, V,_, __VA_ARGS__) ORDERED(F, S,_, __VA_ARGS__) STORED(F, A,_, __VA_ARGS__) F(S,V,A,_, __VA_ARGS__)
#define FORMS_COMPARE_THEN(F, ...) ORDERED(F, V,_, __VA_ARGS__)
#define FORMS_PAIR_THEN(F, ...) \
    UNORDERED(F, V,_, __VA_ARGS__) UNORDERED(F, S,_, __VA_ARGS__) STORED(F, A,_, __VA_ARGS__) \
    F(A,A,V,_, __VA_ARGS__) F(A,A,S,_, __VA_ARGS__)
#define FORMS_TWO_PAIRS(F, ...) \
    UNORDERED(F, V,V, __VA_ARGS__) UNORDERED(F, V,S, __VA_ARGS__) F(A,A,V,V, __VA_ARGS__) \
    STORED(F, A,V, __VA_ARGS__) STORED(F, A,S, __VA_ARGS__) F(V,V,A,A, __VA_ARGS__)
#define FORMS_COMPARE_SELECT(F, ...) \
    UNORDERED(F, V,V, __VA_ARGS__) UNORDERED(F, V,S, __VA_ARGS__) UNORDERED(F, S,V, __VA_ARGS__) \
    UNORDERED(F, S,S, __VA_ARGS__) F(V,A,V,V, __VA_ARGS__) F(A,V,A,V, __VA_ARGS__) F(V,A,V,A, __VA_ARGS__)
// clang-format on
