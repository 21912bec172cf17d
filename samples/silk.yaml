# The Shadertoy-style sample as a test. glslangValidator compiles GLSL, and another version of it may
# round differently, so this is the one golden with a tolerance.
size: [480, 270]

passes:
  - pixel: silk.glsl

expect: {golden: golden/silk.png, frame: 60, tolerance: {levels: 1}}
