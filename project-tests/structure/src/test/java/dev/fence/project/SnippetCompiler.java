package dev.fence.project;

import static java.util.stream.Collectors.joining;

import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/**
 * Compiles a snippet as a whole file, as statements or as members of a class, whichever it parses
 * as. One that imports no class gets the usual ones, and may use {@link #GIVEN}.
 */
final class SnippetCompiler implements AutoCloseable {
  private static final String IMPORTS =
      Stream.of(
              "dev.fence.*",
              "dev.fence.proxy.*",
              "dev.fence.testkit.*",
              "java.io.*",
              "java.net.*",
              "java.net.http.*",
              "java.nio.file.*",
              "java.time.*",
              "java.util.*",
              "java.util.concurrent.*",
              "org.junit.jupiter.api.*",
              "org.junit.jupiter.api.extension.*",
              "org.junit.jupiter.api.io.*",
              "static dev.fence.testkit.ResultAssert.assertThat",
              "static org.assertj.core.api.Assertions.*",
              "static org.junit.jupiter.api.Assertions.assertThrows")
          .map(name -> "import " + name + ";")
          .collect(joining());

  private static final String GIVEN = "Path workspace; Sandbox sandbox; Policy policy;";
  private static final Pattern IMPORT = Pattern.compile("(?m)^ *import .*;");

  private final JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
  private final StandardJavaFileManager files = javac.getStandardFileManager(null, null, null);

  /** Returns the errors, each with its page and line. */
  List<String> errors(Snippet snippet) throws IOException {
    String source = source(snippet);
    DiagnosticCollector<JavaFileObject> found = new DiagnosticCollector<>();
    task(source, found).analyze();
    return found.getDiagnostics().stream()
        .filter(each -> each.getKind() == Diagnostic.Kind.ERROR)
        .map(
            each ->
                "%s:%d: %s"
                    .formatted(
                        snippet.page(),
                        snippet.line() + each.getLineNumber() - 1,
                        each.getMessage(Locale.ROOT)))
        .toList();
  }

  /** Whatever is added goes on the first line, so that line numbers hold. */
  private String source(Snippet snippet) throws IOException {
    String own =
        IMPORT.matcher(snippet.code()).results().map(MatchResult::group).collect(joining());
    String body = IMPORT.matcher(snippet.code()).replaceAll("").replace("{ ... }", "{}");
    boolean conformance = snippet.page().endsWith("testing.md");
    String head =
        (conformance ? "package dev.fence.conformance;" : "")
            + (own.matches("( *import static [^;]*;)*") ? IMPORTS + own : own);
    if (Pattern.compile("(?m)^(public |final )*(class|record) ").matcher(body).find()
        && parses(head + body)) {
      return head + body;
    }
    String outer = conformance ? "extends Conformance {" : "{" + GIVEN;
    String type = head + "class Given " + outer + "class Snippet {";
    String members = type + body + "}}";
    String statements = type + "void run() throws Exception {" + body + "}}}";
    return !parses(statements) && parses(members) ? members : statements;
  }

  private boolean parses(String source) throws IOException {
    DiagnosticCollector<JavaFileObject> found = new DiagnosticCollector<>();
    task(source, found).parse();
    return found.getDiagnostics().isEmpty();
  }

  private JavacTask task(String source, DiagnosticCollector<JavaFileObject> found) {
    JavaFileObject file =
        new SimpleJavaFileObject(URI.create("string:///Snippet.java"), JavaFileObject.Kind.SOURCE) {
          @Override
          public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return source;
          }

          @Override
          public boolean isNameCompatible(String name, Kind wanted) {
            return !name.endsWith("-info");
          }
        };
    List<String> options = List.of("-proc:none", "-source", "17", "-Xlint:-options");
    return (JavacTask) javac.getTask(null, files, found, options, null, List.of(file));
  }

  @Override
  public void close() throws IOException {
    files.close();
  }
}
