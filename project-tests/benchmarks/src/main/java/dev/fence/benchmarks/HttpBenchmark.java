package dev.fence.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Measures curl through the proxy, with and without interception. The times are curl's own. */
public final class HttpBenchmark {
  private static final int ROUNDS = 3;

  /** Answers {@code /N} with N megabytes of random bytes, on a TLS port and on a plain one. */
  private static final String HOST =
      """
      const fs = require('fs'), block = require('crypto').randomBytes(1 << 20);
      const serve = (request, response) => {
        let left = parseInt(request.url.slice(1));
        response.setHeader('content-length', left * block.length + 2);
        const pump = () => {
          while (left-- > 0) if (!response.write(block)) return response.once('drain', pump);
          response.end('ok');
        };
        pump();
      };
      const keys = {key: fs.readFileSync('host.key'), cert: fs.readFileSync('host.pem')};
      const tls = require('https').createServer(keys, serve).listen(0, '127.0.0.1', () => {
        const plain = require('http').createServer(serve).listen(0, '127.0.0.1',
            () => console.log(tls.address().port, plain.address().port));
      });
      process.stdin.resume().on('end', () => process.exit());
      """;

  private final Path folder;
  private final int tlsPort;
  private final int plainPort;

  private HttpBenchmark(Path folder, String tlsPort, String plainPort) {
    this.folder = folder;
    this.tlsPort = Integer.parseInt(tlsPort);
    this.plainPort = Integer.parseInt(plainPort);
  }

  /** Takes a scratch folder and the repository's root. */
  public static void main(String[] args) throws Exception {
    Path folder = Files.createTempDirectory(Path.of(args[0]), "http-");
    String start =
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout host.key -out host.pem -subj /CN=host"
            + " -addext subjectAltName=DNS:api.test,DNS:other.test 2>/dev/null"
            // Inside, curl spends tens of milliseconds on the public roots. So must the direct one.
            + " && cat host.pem /etc/ssl/certs/ca-certificates.crt >roots.pem 2>/dev/null"
            + "; exec node -e \"$0\"";
    Process host = new ProcessBuilder("sh", "-c", start, HOST).directory(folder.toFile()).start();
    try {
      String[] ports = requireNonNull(host.inputReader(UTF_8).readLine()).split(" ", 2);
      HttpBenchmark benchmark = new HttpBenchmark(folder, ports[0], ports[1]);
      benchmark.newJvms();
      benchmark.command(args[1] + "/fence");
      benchmark.interception();
      benchmark.replay();
    } finally {
      host.destroyForcibly().waitFor();
    }
  }

  private Sandbox.Builder plain() {
    return Sandbox.builder()
        .template("code")
        .workingDirectory(folder)
        .mapHost("api.test", new InetSocketAddress("127.0.0.1", tlsPort))
        .mapHost("other.test", new InetSocketAddress("127.0.0.1", tlsPort))
        .mapHost("plain.test", new InetSocketAddress("127.0.0.1", plainPort));
  }

  private Sandbox.Builder withSecret() {
    return plain()
        .trustCertificate(folder.resolve("host.pem"))
        .secret("KEY", () -> "a-key-of-the-usual-length-0123456789", "api.test");
  }

  private void interception() throws Exception {
    try (Sandbox secret = withSecret().build();
        Sandbox none = plain().build()) {
      String small = "'https://api.test/0?[1-1000]'";
      double[] request = inTurns(2, () -> inside(secret, small), () -> direct(small));
      print("HTTPS request with a secret, on a kept connection", request, "direct", "+1 ms");
      String large = "https://api.test/256";
      double[] download = inTurns(1, () -> inside(secret, large), () -> direct(large));
      print("HTTPS download of 256 MB from a secret's host", download, "direct", "2");
      // The JVM goes on compiling the TLS and HTTP code for the first few gigabytes.
      double[] warm = inTurns(12, () -> inside(secret, large), () -> direct(large));
      print("the same, after 4 GB have warmed the JVM", warm, "direct", "2");
      String other = "--cacert host.pem https://other.test/256";
      double[] bystander = inTurns(0, () -> inside(secret, other), () -> inside(none, other));
      print("HTTPS download from another host", bystander, "with no secret", "1");
    }
  }

  private void newJvms() throws Exception {
    String plain = "http://plain.test/1024";
    double[] proxied = inTurns(0, () -> inNewJvm("-Xmx1g", plain), () -> direct(plain));
    print(
        "plain-HTTP download of 1 GB through the proxy variable, new JVM",
        proxied,
        "direct",
        "1.43");
    String empty = "http://plain.test/0";
    double[] first = inTurns(0, () -> inNewJvm("-Xmx1g", empty), () -> direct(plain));
    print("an empty download in a new JVM", first, "1 GB direct", "");
    String secure = "https://api.test/1024";
    double[] bounded = {inNewJvm("-Xmx64m", secure), direct(secure)};
    print(
        "HTTPS download of 1 GB from a secret's host, new JVM, 64 MB heap",
        bounded,
        "direct",
        "passes");
  }

  private void command(String fence) throws Exception {
    String plain = "http://plain.test/1024";
    String empty = "http://plain.test/0";
    double[] whole = inTurns(1, () -> underCommand(fence, plain), () -> direct(plain));
    print("plain-HTTP download of 1 GB under `./fence`", whole, "direct", "1.43");
    double[] first = inTurns(0, () -> underCommand(fence, empty), () -> direct(plain));
    print("an empty download under `./fence`", first, "1 GB direct", "");
  }

  private void replay() throws Exception {
    try (Sandbox many = replaying(10_000);
        Sandbox few = replaying(10)) {
      String spread = "'https://api.test/[10-9999:10]'";
      String same = "'https://api.test/9?n=[1-1000]'";
      double[] times = inTurns(1, () -> inside(many, spread), () -> inside(few, same));
      print("request replayed from 10,000 entries", times, "from 10", "1");
    }
  }

  private Sandbox replaying(int entries) throws Exception {
    String entry =
        """
        {"request": {"method": "GET", "url": "https://api.test/%d"},
         "response": {"status": 200, "content": {"text": "ok"}}}""";
    String har =
        IntStream.range(0, entries)
            .mapToObj(entry::formatted)
            .collect(Collectors.joining(",", "{\"log\": {\"entries\": [", "]}}"));
    Path file = Files.writeString(folder.resolve(entries + ".har"), har);
    return plain().replayHttp(file).ignoreInReplay("n").build();
  }

  private static Command curl(String arguments) {
    return Command.shell(
        "curl -fsS -o /dev/null -w '%{time_total}\\n' -H \"X-Key: $KEY\" " + arguments);
  }

  private static double inside(Sandbox sandbox, String arguments) {
    Result result = sandbox.run(curl(arguments));
    if (result.exitCode() != 0) {
      throw new IllegalStateException(result + result.stderr());
    }
    return medianMillis(result.stdout());
  }

  private double direct(String arguments) throws Exception {
    String options =
        "--noproxy '*' --cacert roots.pem --connect-to :443:127.0.0.1:%d --connect-to :80:127.0.0.1:%d "
            .formatted(tlsPort, plainPort);
    return medianMillis(Programs.unconfined(folder, curl(options + arguments).argv()));
  }

  private double inNewJvm(String heap, String url) throws Exception {
    List<String> argv =
        new ArrayList<>(Programs.java(OneDownload.class, folder, tlsPort, plainPort, url).argv());
    argv.add(1, heap);
    return Double.parseDouble(Programs.unconfined(folder, argv));
  }

  private double underCommand(String fence, String url) throws Exception {
    String host = "plain.test=127.0.0.1:" + plainPort;
    List<String> argv = new ArrayList<>(List.of(fence, "-t", "code", "--map-host", host, "--"));
    argv.addAll(curl(url).argv());
    return medianMillis(Programs.unconfined(folder, argv));
  }

  private static double medianMillis(String seconds) {
    return 1000 * median(seconds.lines().map(Double::valueOf).toList());
  }

  private static double median(List<Double> values) {
    return values.stream().sorted().toList().get(values.size() / 2);
  }

  private static double[] inTurns(int warmUp, Callable<Double> ours, Callable<Double> base)
      throws Exception {
    for (int round = 0; round < warmUp; round++) {
      ours.call();
    }
    List<Double> measured = new ArrayList<>();
    List<Double> against = new ArrayList<>();
    for (int round = 0; round < ROUNDS; round++) {
      measured.add(ours.call());
      against.add(base.call());
    }
    return new double[] {median(measured), median(against)};
  }

  private static void print(String work, double[] millis, String baseline, String target) {
    System.out.printf(
        Locale.ROOT,
        "| %s | %.2f ms | %s, %.2f ms | %.2f | %s |%n",
        work,
        millis[0],
        baseline,
        millis[1],
        millis[0] / millis[1],
        target);
  }

  /** Prints the time of a JVM's first download. */
  static final class OneDownload {
    private OneDownload() {}

    public static void main(String[] args) {
      HttpBenchmark benchmark = new HttpBenchmark(Path.of(args[0]), args[1], args[2]);
      boolean secure = args[3].startsWith("https:");
      try (Sandbox sandbox = (secure ? benchmark.withSecret() : benchmark.plain()).build()) {
        System.out.println(inside(sandbox, args[3]));
      }
    }
  }
}
