// A parallel stream, with enough work for the compiler's and the collector's threads to join in.
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.IntStream;

public class ParallelStream {
  public static void main(String[] arguments) {
    var shares = new ConcurrentSkipListMap<String, Integer>();
    long digits = IntStream.range(0, 100_000).parallel().mapToLong(number -> {
      shares.merge(Thread.currentThread().getName(), 1, Integer::sum);
      return Integer.toString(number).length();
    }).sum();
    System.gc();
    System.out.println(digits + " digits, " + shares + " at " + System.nanoTime());
  }
}
