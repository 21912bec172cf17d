# A simulation: each frame goes on from the last, so frame 30 is reached by running all before it.
size: [480, 270]

images:
  chemicals: {size: [192, 108], layers: 2, format: rg32f}
samplers:
  smooth: {mip: none, address: clamp}

uniforms:
  feed: 0.04
  kill: 0.06

passes:
  - compute: reaction.hlsl:sow
    over: chemicals
    once: true
  - compute: reaction.hlsl:react
    over: chemicals
    repeat: 20
  - pixel: reaction.hlsl:show
    bind: {field: chemicals}

expect: {golden: golden/reaction.png, frame: 30}
