import java.lang.management.ManagementFactory;

/** Works for as many milliseconds of CPU time as it is told, in a method that gets inlined. */
public class Inlined {
    static double root(double x) {
        return Math.sqrt(x) / (x + 3); // hot
    }

    static double step(double x) {
        return root(x); // calls root
    }

    static double work(int count) {
        double x = 2;
        for (int i = 0; i < count; i++) x = step(x);
        return x;
    }

    public static void main(String[] arguments) {
        var threads = ManagementFactory.getThreadMXBean();
        double sum = 0;
        for (int round = 0; round < 20000; round++) sum += work(100);
        System.out.println("warm");
        long end = threads.getCurrentThreadCpuTime() + Long.parseLong(arguments[0]) * 1000000;
        while (threads.getCurrentThreadCpuTime() < end) sum += work(100000);
        System.exit(sum > 0 ? 0 : 1);
    }
}
