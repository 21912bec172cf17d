# Ray queries: samples/rays.hlsl with one sample for each pixel. Most of its rays scatter.
size: [1280, 720]
camera: {eye: [0, 4.5, 8], target: [0, 0.2, 0], fov: 32}

buffers:
  corners: {float: [[-60, 0, -60], [-60, 0, 60], [60, 0, 60], [60, 0, -60]]}
  quad: {ushort: [0, 1, 2, 0, 2, 3]}
  unit_box: {float: [-1, -1, -1, 1, 1, 1]}

structures:
  knot: assets/knot.obj
  floor: {vertices: corners, indices: quad}
  ball: {boxes: unit_box}
  world:
    instances:
      - floor
      - {structure: knot, id: 1, translate: [0, 1, 1]}
      - {structure: knot, id: 2, translate: [-2.3, 1, 1], rotate: [0, 40, 0]}
      - {structure: knot, id: 3, translate: [2.3, 1, 1], rotate: [0, 80, 0]}
      - {structure: knot, id: 4, translate: [-3.5, 1, -2], rotate: [0, 120, 0]}
      - {structure: knot, id: 5, translate: [-1.2, 1, -2], rotate: [0, 160, 0]}
      - {structure: knot, id: 2, translate: [1.2, 1, -2], rotate: [0, 200, 0]}
      - {structure: knot, id: 1, translate: [3.5, 1, -2], rotate: [0, 240, 0]}
      - {structure: ball, id: 4, translate: [-1.1, 0.4, 2.6], scale: 0.4}
      - {structure: ball, id: 5, translate: [1.1, 0.4, 2.6], scale: 0.4}

uniforms:
  sun: [-0.55, 0.62, 0.56]
  samples: 1
  paints:
    - {color: [0.72, 0.68, 0.62], metal: false}
    - {color: [1.0, 0.72, 0.28], metal: true}
    - {color: [0.72, 0.05, 0.03], metal: false}
    - {color: [0.02, 0.36, 0.42], metal: false}
    - {color: [0.9, 0.92, 0.95], metal: true}
    - {color: [0.04, 0.1, 0.55], metal: false}

passes:
  - pixel: ../samples/rays.hlsl
