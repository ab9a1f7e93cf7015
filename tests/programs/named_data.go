// See named_data.c.
package main

type body struct{ x, y, mass float64 }

type node struct {
	key  int
	next *node
}

var counts [256]int

//go:noinline
func weigh(bodies []body) (sum float64) {
	for i := range bodies {
		sum += bodies[i].mass // names: bodies[].mass
	}
	return
}

//go:noinline
func walk(n *node) (sum int) {
	for n != nil {
		sum += n.key // names: n.key
		n = n.next   // names: n.next
	}
	return
}

//go:noinline
func tally(text string) {
	for i := 0; i < len(text); i++ {
		counts[text[i]]++ // names: counts[] text[]
	}
}

func main() {
	tally("text")
	println(weigh(make([]body, 9)), walk(&node{}))
}
