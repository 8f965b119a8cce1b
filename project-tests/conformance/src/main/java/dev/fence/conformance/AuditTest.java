package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Enforcement;
import dev.fence.Protection;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.Violation;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** An audit lets acts through, and reports those that the policy refuses. */
@EnabledOnOs(OS.LINUX)
final class AuditTest extends Conformance {
  @Test
  void everyKindOfActHappensAndIsReportedAndAllowedOnesAreNot() throws IOException {
    Path secret = file(outside.resolve("secret"), "hidden");
    Path inHostTemp = newFolderIn("/tmp").resolve("made");
    Path socket = outside.resolve("socket");
    closeLater(ServerSocketChannel.open(StandardProtocolFamily.UNIX))
        .bind(UnixDomainSocketAddress.of(socket));
    int port = closeLater(new ServerSocket(0, 1, InetAddress.getLoopbackAddress())).getLocalPort();
    String acts =
        """
        import os, socket, subprocess, sys, tempfile
        print(open('../outside/secret').read())
        for path in 'allowed', '../outside/made', '.bashrc', sys.argv[1]: open(path, 'w').close()
        with tempfile.TemporaryDirectory(dir='/tmp') as own: open(own + '/file', 'w').close()
        socket.create_connection(('127.0.0.1', int(sys.argv[2]))).close()
        socket.socket(socket.AF_UNIX).connect('../outside/socket')
        socket.gethostbyname('audited.test')
        subprocess.run(['touch', 'denied'], check=True)
        """;
    Sandbox sandbox =
        closeLater(writable().denyRead(secret).denyCommand("touch denied").auditOnly().build());

    Result result = sandbox.run(python(acts, inHostTemp, port));

    assertThat(succeeds(result)).isEqualTo("hidden");
    assertThat(serious(result))
        .map(Violation::target)
        .containsExactly(
            secret.toString(),
            outside + "/made",
            work + "/.bashrc",
            inHostTemp.toString(),
            "127.0.0.1:" + port,
            socket.toString(),
            "audited.test",
            "touch denied");
    assertThat(outside.resolve("made")).exists();
    assertThat(inHostTemp).exists();
    assertThat(work.resolve("denied")).exists();
    assertThat(sandbox.enforcement().level(Protection.FILE_WRITES))
        .isEqualTo(Enforcement.Level.WAIVED);
  }
}
