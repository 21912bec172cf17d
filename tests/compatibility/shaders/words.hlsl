RWStructuredBuffer<uint> words; [numthreads(1, 1, 1)] void main() { words[0] = WaveGetLaneCount(); words[1] *= 3; }
