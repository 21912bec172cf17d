// The fields of IEEE 754's floats and doubles.
#pragma once

enum { FLOAT_FRACTION_BITS = 23, FLOAT_BIAS = 127 };
enum { DOUBLE_FRACTION_BITS = 52, DOUBLE_BIAS = 1023, DOUBLE_SIGN_BIT = 63 };
