package dev.fence.http.tls;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.fence.SandboxException;
import dev.fence.text.PathText;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A temp folder with the trust stores for commands, and the variables that name them. Most of those
 * variables replace a client's own roots, so the stores hold the public roots too.
 */
public final class TrustFiles implements AutoCloseable {
  /** The variables that name a PEM bundle. */
  static final List<String> VARIABLES =
      List.of(
          "SSL_CERT_FILE",
          "CURL_CA_BUNDLE",
          "GIT_SSL_CAINFO",
          "REQUESTS_CA_BUNDLE",
          "PIP_CERT",
          "NODE_EXTRA_CA_CERTS",
          "DENO_CERT",
          "CARGO_HTTP_CAINFO",
          "AWS_CA_BUNDLE",
          "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE",
          "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
          "NIX_SSL_CERT_FILE");

  private static final String JAVA_OPTIONS = "JAVA_TOOL_OPTIONS";

  /** The store holds nothing secret. This is the password of the JDK's own, which tools assume. */
  private static final String PASSWORD = "changeit";

  private final Map<String, String> hostVariables;
  private final Path folder;
  private final Path bundle;
  private final Path store;

  public TrustFiles(Certificate authority, TrustRoots roots, Map<String, String> hostVariables) {
    this.hostVariables = hostVariables;
    try {
      folder = Files.createTempDirectory("fence-trust-").toRealPath();
    } catch (IOException failure) {
      throw unwritable(failure);
    }
    bundle = folder.resolve("roots.pem");
    store = folder.resolve("roots.jks");
    List<Certificate> all = new ArrayList<>(List.of(authority));
    all.addAll(roots.all());
    try (Writer pem = Files.newBufferedWriter(bundle, US_ASCII);
        OutputStream jks = Files.newOutputStream(store)) {
      Base64.Encoder lines = Base64.getMimeEncoder(64, new byte[] {'\n'});
      for (Certificate certificate : all) {
        pem.write("-----BEGIN CERTIFICATE-----\n");
        pem.write(lines.encodeToString(certificate.getEncoded()));
        pem.write("\n-----END CERTIFICATE-----\n");
      }
      TrustRoots.store(all).store(jks, PASSWORD.toCharArray());
    } catch (IOException | GeneralSecurityException failure) {
      close();
      throw unwritable(failure);
    }
  }

  private static SandboxException unwritable(Exception cause) {
    return new SandboxException(
        SandboxException.Reason.FAILED,
        "Cannot write the trust stores (" + cause + "). Point java.io.tmpdir at a writable folder.",
        cause);
  }

  public Path folder() {
    return folder;
  }

  /** Returns the variables with ours added. A bundle that the caller chose for a command stays. */
  public Map<String, String> addTo(Map<String, String> given) {
    Map<String, String> variables = new LinkedHashMap<>(given);
    for (String name : VARIABLES) {
      if (!given.containsKey(name) || given.get(name).equals(hostVariables.get(name))) {
        variables.put(name, PathText.of(bundle));
      }
    }
    String path = PathText.of(store).replaceFirst(".*\\s.*", "\"$0\"");
    // Of two settings of a property, the later one wins.
    String options =
        "%s -Djavax.net.ssl.trustStore=%s -Djavax.net.ssl.trustStorePassword=%s"
            .formatted(given.getOrDefault(JAVA_OPTIONS, ""), path, PASSWORD);
    variables.put(JAVA_OPTIONS, options.strip());
    return variables;
  }

  @Override
  public void close() {
    // A command that may write the temp folder could have put a symlink in this folder's place.
    if (Files.isDirectory(folder, LinkOption.NOFOLLOW_LINKS)) {
      List.of(bundle, store, folder).forEach(path -> path.toFile().delete());
    }
  }
}
