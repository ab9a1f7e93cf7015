// Spends its time in C, called through cgo.
package main

/*
#cgo CFLAGS: -I${SRCDIR} -fno-omit-frame-pointer
#include "spin.h"

__attribute__((noinline)) static void in_c(void) { spin(1); }
*/
import "C"

//go:noinline
func callsC() { C.in_c() }

func main() {
	for i := 0; i < 100; i++ {
		callsC()
	}
}
