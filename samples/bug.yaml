# A bug for --check to find; see bug.hlsl. The golden holds the faulty picture.
size: [480, 270]

passes:
  - pixel: bug.hlsl

expect: golden/bug.png
