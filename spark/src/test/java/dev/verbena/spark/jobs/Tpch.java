package dev.verbena.spark.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.stream.StreamSupport;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/// TPC-H on tables that the executors make and cache. Trino's generator brings the queries, and their answers.
final class Tpch {
    static final int QUERIES = 22;

    /// The scale of the answers.
    static final double TINY = 0.01;

    private static final int PARTS = 4;

    private final SparkSession session = SparkSession.builder().getOrCreate();

    Tpch(Application application, double scale) {
        // Tables this small would be broadcast, and nothing shuffled.
        session.conf().set("spark.sql.autoBroadcastJoinThreshold", -1);
        session.conf().set("spark.sql.shuffle.partitions", 8);
        for (TpchTable<?> table : TpchTable.getTables()) {
            String name = table.getTableName();
            JavaRDD<String> lines = application
                    .spark
                    .parallelize(List.of(1, 2, 3, 4), PARTS)
                    .flatMap(part -> StreamSupport.stream(
                                    TpchTable.getTable(name)
                                            .createGenerator(scale, part, PARTS)
                                            .spliterator(),
                                    false)
                            .map(TpchEntity::toLine)
                            .map(line -> line.substring(0, line.length() - 1))
                            .iterator());
            var rows = session.read()
                    .schema(table.getColumns().stream().map(Tpch::declare).collect(joining(",")))
                    .option("sep", "|")
                    .option("mode", "FAILFAST")
                    .csv(session.createDataset(lines.rdd(), Encoders.STRING()))
                    .cache();
            rows.createOrReplaceTempView(name);
            rows.count();
        }
    }

    List<Row> query(int number) throws IOException {
        List<Row> rows = List.of();
        String text = resource(number, "sql")
                .replaceFirst("--.*", "")
                .replace("REPLACE VIEW", "REPLACE TEMP VIEW")
                .replaceAll("decimal '([0-9.]+)'", "$1");
        for (String statement : text.split(";", -1)) {
            rows = statement.isBlank() ? rows : sql(statement);
        }
        return rows;
    }

    List<Row> sql(String statement) {
        return session.sql(statement).collectAsList();
    }

    /// Returns the fields of each row that a query gives at the [#TINY] scale.
    static List<List<String>> answer(int number) throws IOException {
        return resource(number, "result")
                .lines()
                .skip(1)
                .map(line -> List.of(line.split("\\|", -1)))
                .toList();
    }

    private static String resource(int number, String kind) throws IOException {
        try (InputStream in = TpchTable.class.getResourceAsStream("queries/q" + number + "." + kind)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    /// Decimals add up to the same in any order, and doubles do not.
    private static String declare(TpchColumn<?> column) {
        return column.getColumnName()
                + switch (column.getType().getBase()) {
                    case IDENTIFIER, INTEGER -> " BIGINT";
                    case DOUBLE -> " DECIMAL(15,2)";
                    case DATE -> " DATE";
                    case VARCHAR -> " STRING";
                };
    }
}
