package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// freeMemory is what the process may take before the collector is asked to be thrifty.
const freeMemory = 112 << 20

// limitMemory sets Go's memory limit, and again after each collection. Go would let the
// heap double. Most of ours is buffers without pointers, which cost a collection nothing,
// so for those it gets only a quarter more.
func limitMemory(struct{}) {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"},
		// The limit counts these too, and no collection frees them.
		{Name: "/memory/classes/heap/unused:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}, {Name: "/memory/classes/metadata/other:bytes"},
	}
	metrics.Read(samples)
	limit := 8<<20 + samples[0].Value.Uint64()/4
	for _, sample := range samples {
		limit += sample.Value.Uint64()
	}
	debug.SetMemoryLimit(int64(max(freeMemory, limit)))
	runtime.AddCleanup(new(*byte), limitMemory, struct{}{})
}
