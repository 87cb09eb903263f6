// Collects garbage beside a goroutine that never yields, which Go must preempt with SIGURG.
package main

// static int twice(int n) { return 2 * n; }
import "C"

import (
	"fmt"
	"runtime"
	"sync/atomic"
)

func main() {
	runtime.GOMAXPROCS(2)
	var stop int32
	go func() {
		for atomic.LoadInt32(&stop) == 0 {
		}
	}()
	sum := 0
	for round := 0; round < 200; round++ {
		sum += len(make([]byte, 1<<16+round)) + int(C.twice(C.int(round)))
		runtime.GC()
	}
	atomic.StoreInt32(&stop, 1)
	fmt.Println(sum)
}
