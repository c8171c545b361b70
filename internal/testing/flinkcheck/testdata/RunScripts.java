import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.CloseableIterator;

/**
 * Runs each SQL script named on the command line as a streaming job in this JVM. The rows of its last statement go to
 * SCRIPT.rows, one JSON object a line, or its failure to SCRIPT.error.
 */
public class RunScripts {
    public static void main(String[] scripts) throws Exception {
        for (String script : scripts) {
            try (PrintWriter rows = new PrintWriter(script + ".rows", "UTF-8")) {
                run(Files.readString(Path.of(script)), rows);
            } catch (Exception | AssertionError failure) {
                StringBuilder causes = new StringBuilder();
                for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
                    causes.append(cause).append('\n');
                }
                Files.writeString(Path.of(script + ".error"), causes);
            }
        }
        System.exit(0);
    }

    private static void run(String script, PrintWriter rows) throws Exception {
        Configuration settings = new Configuration();
        settings.setString("parallelism.default", "1");
        for (String key : new String[] {"rest.address", "rest.bind-address", "jobmanager.rpc.address", "jobmanager.bind-host",
                "taskmanager.host", "taskmanager.bind-host"}) {
            settings.setString(key, "127.0.0.1");
        }
        TableEnvironment tables = TableEnvironment.create(settings);
        TableResult last = null;
        for (String statement : script.replaceAll("(?m)^--.*\n", "").split(";\n")) {
            if (statement.strip().startsWith("SET ")) { // the SQL client's statement, which the Table API lacks
                String[] quoted = statement.split("'");
                tables.getConfig().set(quoted[1], quoted[3]);
            } else if (!statement.isBlank()) {
                last = tables.executeSql(statement);
            }
        }
        ObjectMapper json = new ObjectMapper();
        try (CloseableIterator<Row> results = last.collect()) {
            while (results.hasNext()) {
                Row row = results.next();
                if (row.getKind() != RowKind.INSERT) {
                    throw new IllegalStateException("the query takes rows back, so it is no window aggregation: " + row);
                }
                Map<String, Object> columns = new LinkedHashMap<>();
                for (String name : row.getFieldNames(true)) {
                    Object value = row.getField(name);
                    if (value instanceof java.time.LocalDateTime local) {
                        value = local.atZone(tables.getConfig().getLocalTimeZone()).toInstant();
                    }
                    columns.put(name, value instanceof Instant ? value.toString() : value);
                }
                rows.println(json.writeValueAsString(columns));
            }
        }
    }
}
