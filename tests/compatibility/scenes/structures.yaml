buffers:
  corners: {float: [9, [0, 0, 0, 9], [2, 0, 0, 9], [0, 2, 0, 9]]}
  raised: {float: [0, 0, 1, 2, 0, 1, 0, 2, 1]}
  order: {ushort: [0, 1, 2, 0, 0, 0]}
  bounds: {float: [0, 0, 0, 1, 1, 1]}
  places: {float: [1, 0, 0, 40, 0, 1, 0, 0, 0, 0, 1, 6]}
  hits: {bytes: 80}
structures:
  pair:
    geometries:
      - {vertices: raised, opaque: false}
      - {vertices: corners, format: rgb32f, offset: 4, stride: 16, indices: order, count: 1}
  crate: {boxes: bounds}
  world:
    instances:
      - pair
      - {structure: pair, scale: 2, rotate: [0, 180, 90], translate: [12, 1, 0], front: cw, id: 5, record_offset: 6}
      - {structure: pair, transform: [[1, 0, 0, 20], [0, 1, 0, 0], [0, 0, -1, 3]], opaque: true, two_sided: true}
      - {structure: pair, translate: [30, 0, 9], mask: 2}
      - {structure: crate, translate: [30, 0, 0], id: 8}
  moved: {instances: [pair], transforms: places}
passes:
  - {compute: structures.hlsl, groups: 1}
expect:
  - {buffer: hits, float: [[20, 1, 0, 0], [20, 1, 5, 6], [17, 1, 0, 0], [19.5, 0, 8, 0], [14, 1, 0, 0]]}
