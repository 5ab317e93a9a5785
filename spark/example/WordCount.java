package example;

import java.util.Arrays;
import java.util.Locale;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/// Prints the commonest words of some files. It is an ordinary Spark job, and knows nothing of Verbena.
public final class WordCount {
    private WordCount() {}

    public static void main(String[] files) {
        try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
            spark.textFile(String.join(",", files))
                    .flatMap(line -> Arrays.asList(line.toLowerCase(Locale.ROOT).split("\\W+"))
                            .iterator())
                    .filter(word -> word.length() > 4)
                    .mapToPair(word -> new Tuple2<>(word, 1))
                    .reduceByKey(Integer::sum, 4)
                    .mapToPair(Tuple2::swap)
                    .sortByKey(false)
                    .take(5)
                    .forEach(counted -> System.out.println(counted._1() + " " + counted._2()));
        }
    }
}
