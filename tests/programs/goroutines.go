// Calls that are known, through each of the ways in which Go leaves a goroutine's stack.
package main

import (
	"os"
	"runtime"
	"syscall"
)

var sink int

func mix(x, i int) int {
	return x*31 + i
}

func mixTwice(x, i int) int {
	return mix(mix(x, i), i>>3)
}

//go:noinline
func leaf(n int) int {
	x := 1
	for i := 0; i < n; i++ {
		x = mixTwice(x, i)
	}
	return x
}

//go:noinline
func framed(n int) int { return leaf(n) + 1 }

// Its calls are so short that many samples fall into prologues and epilogues.
//
//go:noinline
func calls() {
	for i := 0; i < 100000; i++ {
		sink += framed(1)
	}
}

type block [40]int

var blocks [2]block

//go:noinline
func copyBlock(to, from *block) { *to = *from }

//go:noinline
func copies() {
	for i := 0; i < 100000; i++ {
		copyBlock(&blocks[0], &blocks[1])
	}
}

//go:noinline
func onSystemStack() {
	var callers [32]uintptr
	for i := 0; i < 1000; i++ {
		sink += runtime.Callers(0, callers[:])
	}
}

//go:noinline
func yields() {
	for i := 0; i < 1000; i++ {
		runtime.Gosched()
	}
}

func microsecondsUsed() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return (usage.Utime.Nano() + usage.Stime.Nano()) / 1000
}

func main() {
	for microsecondsUsed() < 100000 {
		switch os.Args[1] {
		case "calls":
			calls()
			copies()
		case "switches":
			onSystemStack()
			yields()
		}
	}
}
