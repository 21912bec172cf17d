Shaders: [{Stage: Compute, Entry: main}]
Buffers:
  - {Name: Words, Format: UInt32, Stride: 4, Data: [0, 5]}
  - {Name: Expected, Format: UInt32, Stride: 4, Data: [32, 15]}
Results: [{Result: Same, Rule: BufferExact, Actual: Words, Expected: Expected}]
DescriptorSets:
  - Resources: [{Name: Words, Kind: RWStructuredBuffer, VulkanBinding: {Binding: 0}}]
