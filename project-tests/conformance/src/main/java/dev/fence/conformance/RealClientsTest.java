package dev.fence.conformance;

import static dev.fence.Violation.Kind.HOST;
import static dev.fence.Violation.Kind.WRITE;
import static dev.fence.conformance.Clients.withoutProxy;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Real clients reach {@code first.test}, and fail on {@code second.test} with a violation. */
final class RealClientsTest extends Conformance {
  private Sandbox.Builder mapping(InetSocketAddress server) {
    return writable().mapHost("first.test", server);
  }

  private Sandbox.Builder mappingTo(MockRegistry mirror) {
    URI url = URI.create(mirror.url());
    return mapping(new InetSocketAddress(url.getHost(), url.getPort()));
  }

  private Sandbox.Builder mappingToWeb() throws IOException {
    return mapping(closeLater(new Servers.Web()).address());
  }

  @Test
  void curlWorksThroughBothProxies() throws Exception {
    String script =
        """
        curl -fsS http://first.test/ && curl -fsS -p http://first.test/ &&
        curl -fsS -x "$all_proxy" http://first.test/ && curl -sS http://second.test/""";
    Result result = mappingToWeb().run(sh(script));
    assertThat(succeeds(result)).startsWith("hellohellohello").contains("allowDomain");
    reported(result, HOST, "second.test:80");
  }

  @Test
  void gitClonesOverHttp() throws Exception {
    MockRegistry mirror = closeLater(new MockRegistry(outside));
    mirror.addGitRepository();
    String script =
        """
        git clone -q http://first.test/library.git a && git -C a log --format=%s &&
        ! git clone -q http://second.test/library.git b""";
    Result result = mappingTo(mirror).run(sh(script));
    assertThat(succeeds(result)).isEqualTo("first");
    reported(result, HOST, "second.test:80");
  }

  @Test
  void npmInstallsWhileItsScriptStrays() throws Exception {
    Path site = folder(root.resolve("site"));
    Path stray = outside.resolve("stray");
    script(
        site.resolve("package/install.sh"),
        "touch built; touch %s; curl -fsS http://second.test/; true".formatted(stray));
    String manifest =
        """
        {"name": "strays", "version": "1.0.0", "scripts": {"postinstall": "sh install.sh"},
         "dist": {"tarball": "http://first.test/strays.tgz"}}""";
    file(site.resolve("package/package.json"), manifest);
    TestHost.shell(site, "tar czf strays.tgz package");
    file(site.resolve("strays"), "{\"versions\": {\"1.0.0\": " + manifest + "}}");
    file(work.resolve("package.json"), "{\"dependencies\": {\"strays\": \"1.0.0\"}}");

    String install =
        "npm install --registry http://first.test/ --cache cache --no-audit --no-update-notifier";
    Result result = mappingTo(closeLater(new MockRegistry(site))).run(sh(install));
    succeeds(result);
    assertThat(work.resolve("node_modules/strays/built")).exists();
    assertThat(stray).doesNotExist();
    reported(result, WRITE, stray);
    reported(result, HOST, "second.test:80");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void theJdkClientsNeedNoSettings() throws Exception {
    Path keys = outside.resolve("keys.p12");
    TestHost.shell(
        outside,
        Path.of(System.getProperty("java.home"), "bin", "keytool")
            + " -J-XX:TieredStopAtLevel=1 -genkeypair -keyalg EC -dname CN=first.test"
            + " -ext san=dns:first.test -keystore keys.p12 -storepass changeit");
    String http2 =
        """
        const keys = {pfx: require('fs').readFileSync(process.argv[1]), passphrase: 'changeit'};
        const server = require('http2').createSecureServer(keys, (_, out) => out.end('secure'));
        server.listen(0, '127.0.0.1', () => console.log(String(server.address().port)));""";
    Process server = startDecoy(Command.of("node", "-e", http2, keys.toString()));
    int port = Integer.parseInt(server.inputReader(UTF_8).readLine());

    Result result =
        mapping(closeLater(new Servers.Echo()).address())
            .mapHost("first.test:443", new InetSocketAddress("127.0.0.1", port))
            .run(withoutProxy(java(JdkClients.class, keys)));
    assertThat(succeeds(result).lines()).containsExactly("HTTP_2 secure", "hello", "refused");
    assertThat(result.stderr()).isEmpty();
    reported(result, HOST, "second.test");
  }

  static final class JdkClients {
    private JdkClients() {}

    public static void main(String[] args) throws Exception {
      System.setProperty("javax.net.ssl.trustStore", args[0]);
      System.setProperty("javax.net.ssl.trustStorePassword", "changeit");
      System.out.println(get("https://first.test/"));
      try (Socket socket = new Socket("first.test", 7)) {
        socket.shutdownOutput();
        System.out.write(socket.getInputStream().readAllBytes());
      }
      try {
        System.out.println(get("https://second.test/"));
      } catch (ConnectException expected) {
        System.out.println("refused");
      }
    }

    private static String get(String url) throws IOException, InterruptedException {
      HttpRequest request = HttpRequest.newBuilder(URI.create(url)).build();
      var response = HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
      return response.version() + " " + response.body();
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void nettyConnectsThroughEpoll() throws Exception {
    Path source =
        file(
            outside.resolve("Client.java"),
            """
            import io.netty.bootstrap.Bootstrap;
            import io.netty.buffer.ByteBuf;
            import io.netty.channel.*;
            import io.netty.channel.epoll.*;

            class Client extends ChannelInboundHandlerAdapter {
              public static void main(String[] args) throws Exception {
                var boot = new Bootstrap().group(new EpollEventLoopGroup(1));
                boot.channel(EpollSocketChannel.class);
                boot.handler(new Client()).connect("first.test", 7).sync().channel().closeFuture().sync();
                var second = boot.handler(new Client()).connect("second.test", 7).await();
                System.out.println(second.cause().getClass().getSimpleName());
                System.exit(0);
              }

              public void channelRead(ChannelHandlerContext context, Object bytes) {
                System.out.print(((ByteBuf) bytes).toString(java.nio.charset.Charset.defaultCharset()));
                context.close();
              }
            }""");
    List<String> argv = TestHost.java(getClass(), List.of());
    argv.set(argv.size() - 1, source.toString());
    Result result =
        mapping(closeLater(new Servers.Echo()).address()).run(withoutProxy(Command.of(argv)));
    assertThat(succeeds(result).lines()).containsExactly("hello", "UnknownHostException");
    reported(result, HOST, "second.test");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void nodeFetches() throws Exception {
    String program =
        """
        fetch('http://first.test/').then(answer => answer.text()).then(console.log)
          .then(() => fetch('http://second.test/')).catch(error => console.log(error.cause.code))""";
    Result result = mappingToWeb().run(withoutProxy(Command.of("node", "-e", program)));
    assertThat(succeeds(result).lines()).containsExactly("hello", "ENOTFOUND");
    reported(result, HOST, "second.test");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void gitClonesOverSsh() throws Exception {
    TestHost.run("chmod", "a+x", root.toString(), outside.toString());
    SshServer server = closeLater(new SshServer(outside));
    TestHost.shell(
        server.home(),
        """
        git init -q library
        git -C library -c user.name=t -c user.email=t@example.test commit -q --allow-empty -m first
        chown -R --reference=. library""");
    String script =
        """
        export GIT_SSH_COMMAND="ssh -F $1"
        git clone -q first.test:library a && git -C a log --format=%s &&
        ! git clone -q second.test:library b""";
    Result result =
        mapping(server.address()).run(withoutProxy(sh(script, server.clientSettings())));
    assertThat(succeeds(result)).isEqualTo("first");
    reported(result, HOST, "second.test");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void mavenVerifiesWhileItsTestStrays() throws Exception {
    file(work.resolve("pom.xml"), Resources.text("maven-project/project.xml"));
    file(
        work.resolve("src/test/java/SampleTest.java"),
        Resources.text("maven-project/SampleTest.txt"));
    // Maven refuses plain HTTP to other hosts than localhost, unless a mirror says so.
    file(
        work.resolve("settings.xml"),
        """
        <settings><mirrors><mirror>
          <id>first</id><mirrorOf>*</mirrorOf><url>http://first.test/</url>
        </mirror></mirrors></settings>""");
    Path repository = TestHost.staged("maven-repository");
    assertThat(repository).as("the folder that scripts/maven-repository fills").isDirectory();
    Path stray = outside.resolve("stray");
    Result result =
        mappingTo(closeLater(new MockRegistry(repository)))
            .setEnv("STRAY", stray.toString())
            .setEnv("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
            .run(withoutProxy(sh("mvn -B -ntp -s settings.xml -Dmaven.repo.local=local verify")));
    assertThat(succeeds(result)).contains("Tests run: 3, Failures: 0, Errors: 0, Skipped: 0");
    assertThat(work.resolve("target/sample-1.jar")).exists();
    assertThat(stray).doesNotExist();
    reported(result, WRITE, stray);
    reported(result, HOST, "second.test");
  }
}
