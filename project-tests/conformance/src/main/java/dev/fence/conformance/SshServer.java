package dev.fence.conformance;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * OpenSSH's server on loopback, which runs commands for whoever has its one client key.
 *
 * <p>It never runs as root, which would need a folder in /run. Its account is made up through
 * nss_wrapper, since a real one may have no shell, and has start-up files that are not ours.
 */
final class SshServer implements AutoCloseable {
  private static final String NOBODY = "65534";

  private final Path folder;
  private final InetSocketAddress address;
  private final Process process;

  /** Starts a server that keeps its files in an empty folder, which every user can reach. */
  SshServer(Path folder) throws Exception {
    this.folder = folder;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
      address = new InetSocketAddress(free.getInetAddress(), free.getLocalPort());
    }
    String uid = TestHost.isRoot() ? NOBODY : TestHost.run("id", "-u");
    String gid = TestHost.isRoot() ? NOBODY : TestHost.run("id", "-g");
    Conformance.file(
        folder.resolve("passwd"), "guest:*:%s:%s::%s:/bin/sh\n".formatted(uid, gid, folder));
    Conformance.file(folder.resolve("group"), "guest:x:" + gid + ":\n");
    writeSettings();
    TestHost.shell(folder, "for k in host client; do ssh-keygen -q -t ed25519 -N '' -f $k; done");
    List<String> argv = new ArrayList<>();
    if (TestHost.isRoot()) {
      TestHost.shell(folder, "chmod a+r passwd group *.conf *.pub && chown " + uid + " . host");
      argv.addAll(List.of("setpriv", "--reuid", uid, "--regid", gid, "--clear-groups"));
    }
    argv.addAll(List.of("env", "LD_PRELOAD=libnss_wrapper.so"));
    argv.add("NSS_WRAPPER_PASSWD=" + folder.resolve("passwd"));
    argv.add("NSS_WRAPPER_GROUP=" + folder.resolve("group"));
    argv.add(TestHost.shell(folder, "PATH=$PATH:/usr/sbin command -v sshd"));
    argv.addAll(List.of("-D", "-e", "-f", folder.resolve("server.conf").toString()));
    Path log = folder.resolve("log");
    process = new ProcessBuilder(argv).redirectError(log.toFile()).start();
    Conformance.eventually(
        "sshd starts", () -> !process.isAlive() || Files.readString(log).contains("listening"));
    if (!process.isAlive()) {
      throw new IOException("sshd ended: " + Files.readString(log));
    }
  }

  private void writeSettings() {
    Conformance.file(
        folder.resolve("server.conf"),
        """
        ListenAddress 127.0.0.1:%2$d
        HostKey %1$s/host
        AuthorizedKeysFile %1$s/client.pub
        PidFile none
        StrictModes no
        UsePAM no
        PasswordAuthentication no
        KbdInteractiveAuthentication no
        """
            .formatted(folder, address.getPort()));
    Conformance.file(
        clientSettings(),
        """
        User guest
        IdentityFile %s/client
        IdentitiesOnly yes
        IdentityAgent none
        BatchMode yes
        KexAlgorithms curve25519-sha256
        StrictHostKeyChecking no
        UserKnownHostsFile /dev/null
        LogLevel ERROR
        """
            .formatted(folder));
  }

  InetSocketAddress address() {
    return address;
  }

  /** Returns the file for {@code ssh -F} with which a client logs in. */
  Path clientSettings() {
    return folder.resolve("client.conf");
  }

  /** Returns the folder in which remote commands run, and which they may write. */
  Path home() {
    return folder;
  }

  @Override
  public void close() {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly().onExit().join();
  }
}
