package dev.fence.http.tls;

import dev.fence.SandboxException;
import dev.fence.task.Log;
import dev.fence.text.HostEnvironment;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/**
 * The roots for real hosts: the JVM's, the system's, those that the host's variables name, and the
 * policy's. They are read once, so nothing that a command writes later can change them.
 */
public final class TrustRoots {
  private static final Log LOG = Log.of(TrustRoots.class);

  /** Debian, Fedora, SUSE, and Alpine or macOS. */
  private static final List<String> SYSTEM_BUNDLES =
      List.of(
          "/etc/ssl/certs/ca-certificates.crt",
          "/etc/pki/tls/certs/ca-bundle.crt",
          "/etc/ssl/ca-bundle.pem",
          "/etc/ssl/cert.pem");

  private final Set<Certificate> all = new LinkedHashSet<>();
  private final SSLContext context;

  /**
   * Reads the roots.
   *
   * @param extra the policy's files, which may be relative to the directory or start with a tilde
   */
  public TrustRoots(List<String> extra, Path directory, Map<String, String> hostVariables) {
    for (String file : extra) {
      String spelt = file.startsWith("~/") ? HostEnvironment.home() + file.substring(1) : file;
      String path = spelt.startsWith("/") ? spelt : PathText.child(PathText.of(directory), spelt);
      all.addAll(required(PathText.toPath(path)));
    }
    Set<String> bundles = new LinkedHashSet<>();
    SYSTEM_BUNDLES.stream()
        .filter(bundle -> Files.exists(Path.of(bundle)))
        .findFirst()
        .ifPresent(bundles::add);
    TrustFiles.VARIABLES.forEach(name -> bundles.add(hostVariables.getOrDefault(name, "")));
    bundles.stream().filter(file -> file.startsWith("/")).forEach(this::addIfReadable);
    try {
      TrustManagerFactory factory =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      factory.init((KeyStore) null);
      for (TrustManager manager : factory.getTrustManagers()) {
        if (manager instanceof X509TrustManager known) {
          all.addAll(List.of(known.getAcceptedIssuers()));
        }
      }
      factory.init(store(all));
      context = SSLContext.getInstance("TLS");
      context.init(null, factory.getTrustManagers(), null);
    } catch (GeneralSecurityException | IOException failure) {
      throw new SandboxException(
          SandboxException.Reason.FAILED,
          "Cannot read this JVM's trust store (" + failure + "). Check javax.net.ssl.trustStore.",
          failure);
    }
  }

  private static List<Certificate> required(Path file) {
    String problem;
    try {
      List<Certificate> found = CertificateFile.read(file);
      if (!found.isEmpty()) {
        return found;
      }
      problem = "it holds no certificate; give a PEM or DER file, not a key or a key store";
    } catch (IOException unreadable) {
      problem =
          Files.exists(file)
              ? "it cannot be read: " + Text.printable(unreadable.toString())
              : "there is no such file; check the path";
    }
    throw Text.invalid("certificate file", PathText.of(file), problem);
  }

  private void addIfReadable(String bundle) {
    try {
      all.addAll(CertificateFile.read(PathText.toPath(bundle)));
    } catch (IOException unreadable) {
      LOG.debug("A bundle of certificates was left out: " + unreadable.getClass().getName());
    }
  }

  /** A JVM reads the certificates in a JKS store without its password, unlike in PKCS 12. */
  static KeyStore store(Collection<Certificate> certificates)
      throws GeneralSecurityException, IOException {
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    for (Certificate certificate : certificates) {
      store.setCertificateEntry("root-" + store.size(), certificate);
    }
    return store;
  }

  Set<Certificate> all() {
    return all;
  }

  /** Returns a client's context that trusts these roots. */
  public SSLContext context() {
    return context;
  }
}
