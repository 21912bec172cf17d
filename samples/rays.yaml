# Ray queries: instances of a model, a floor of two triangles, and balls that a shader finds in boxes.
size: [480, 270]
camera: {eye: [3.4, 2.1, 6.4], target: [0.1, 0.7, 0], fov: 30}

buffers:
  corners: {float: [[-60, 0, -60], [-60, 0, 60], [60, 0, 60], [60, 0, -60]]}
  quad: {ushort: [0, 1, 2, 0, 2, 3]}
  unit_box: {float: [-1, -1, -1, 1, 1, 1]}

structures:
  knot: ../bench/assets/knot.obj
  floor: {vertices: corners, indices: quad}
  ball: {boxes: unit_box}
  world:
    instances:   # an id picks the paint
      - {structure: floor, id: 0}
      - {structure: knot, id: 1, translate: [0, 1, 0], rotate: [0, 20, 0]}
      - {structure: knot, id: 2, translate: [-2.1, 0.7, 0.5], rotate: [0, 65, 0], scale: 0.7}
      - {structure: knot, id: 3, translate: [2.1, 0.31, 1.1], rotate: [90, 0, 0], scale: 0.7}
      - {structure: ball, id: 4, translate: [1.3, 0.9, -2.1], scale: 0.9}
      - {structure: ball, id: 5, translate: [-0.4, 0.33, 1.9], scale: 0.33}
      - {structure: ball, id: 4, translate: [0.85, 0.22, 2.2], scale: 0.22}
      - {structure: ball, id: 3, translate: [-3.4, 0.6, -2.4], scale: 0.6}

uniforms:
  sun: [-0.55, 0.62, 0.56]
  samples: 8
  paints:
    - {color: [0.72, 0.68, 0.62], metal: false}
    - {color: [1.0, 0.72, 0.28], metal: true}
    - {color: [0.72, 0.05, 0.03], metal: false}
    - {color: [0.02, 0.36, 0.42], metal: false}
    - {color: [0.9, 0.92, 0.95], metal: true}
    - {color: [0.04, 0.1, 0.55], metal: false}

passes:
  - pixel: rays.hlsl

expect: golden/rays.png
