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

var total body

//go:noinline
func spread(text string, mass float64) int {
	var seen [256]int
	for i := 0; i < len(text); i++ {
		seen[text[i]]++ // names: seen[] text[]
	}
	total.mass += mass // names: total.mass
	return seen[len(text)&255]
}

func main() {
	spread("text", 1)
	tally("text")
	println(weigh(make([]body, 9)), walk(&node{}))
}
