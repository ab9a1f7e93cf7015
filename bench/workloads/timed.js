// Does a fixed amount of work, and prints how many milliseconds that took.
function steps(n) {
  let count = 0;
  for (; n !== 1; count++) n = n % 2 ? 3 * n + 1 : n / 2;
  return count;
}

const start = performance.now();
let total = 0;
for (let n = 1; n < 200000; n++) total += steps(n);
if (total > 0) console.log(performance.now() - start);
