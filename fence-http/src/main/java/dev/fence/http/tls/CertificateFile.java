package dev.fence.http.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the certificates in a PEM or DER file, and nothing else that it holds, such as a key. */
final class CertificateFile {
  private static final int MAX_BYTES = 16 << 20;
  private static final Pattern BLOCK =
      Pattern.compile("-----BEGIN (?:X509 |TRUSTED )?CERTIFICATE-----([^-]*+)-----END");

  private CertificateFile() {}

  static List<Certificate> read(Path file) throws IOException {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(MAX_BYTES + 1);
    }
    if (bytes.length > MAX_BYTES) {
      throw new IOException("it is larger than 16 MB");
    }
    List<Certificate> found = new ArrayList<>();
    // Without its zero bytes, the ASCII in a UTF-16 file is ASCII.
    Matcher block = BLOCK.matcher(new String(bytes, ISO_8859_1).replace("\0", ""));
    while (block.find()) {
      try {
        parse(Base64.getMimeDecoder().decode(block.group(1)), found);
      } catch (IllegalArgumentException notBase64) {
        // A bundle's other certificates are still good.
      }
    }
    if (found.isEmpty()) {
      parse(bytes, found);
    }
    return found;
  }

  private static void parse(byte[] encoded, List<Certificate> into) {
    try {
      into.add(
          CertificateFactory.getInstance("X.509")
              .generateCertificate(new ByteArrayInputStream(encoded)));
    } catch (CertificateException noCertificate) {
      // The caller tells if the file has none at all.
    }
  }
}
