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
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}}
	metrics.Read(heap)
	live, scanned := heap[0].Value.Uint64(), heap[1].Value.Uint64()
	const runtimeBytes = 16 << 20
	debug.SetMemoryLimit(int64(max(freeMemory, live+live/4+scanned+runtimeBytes)))
	runtime.AddCleanup(new(*byte), limitMemory, struct{}{})
}
