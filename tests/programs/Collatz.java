public class Collatz {
    static int longest(int limit) {
        int longest = 0;
        for (int start = 1; start < limit; start++) {
            int steps = 0;
            for (long n = start; n != 1; steps++) n = (n & 1) == 1 ? 3 * n + 1 : n >> 1;
            longest = Math.max(longest, steps);
        }
        return longest;
    }

    public static void main(String[] arguments) {
        long sum = 0;
        for (int round = 0; round < 3000; round++) sum += longest(2000);
        System.exit(sum > 0 ? 0 : 1);
    }
}
