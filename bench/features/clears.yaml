# Clearing.
images: {a: {format: rgba16f}}
passes:
  - {color: [output, a], clear: [0, 0, 1, 1], depth: {clear: 1}, repeat: 8}
