function collatz(limit) {
  let longest = 0;
  for (let start = 1; start < limit; start++) {
    let steps = 0;
    for (let n = start; n !== 1; steps++) n = n & 1 ? 3 * n + 1 : n >> 1; // hot
    if (steps > longest) longest = steps;
  }
  return longest;
}

for (let round = 0; round < 50; round++) collatz(30000);
