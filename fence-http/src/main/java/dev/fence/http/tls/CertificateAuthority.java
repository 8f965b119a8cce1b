package dev.fence.http.tls;

import dev.fence.SandboxException;
import dev.fence.rules.host.Host;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PublicKey;
import java.security.SecureRandom;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.Map;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManager;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/**
 * An authority that exists only in memory, and signs a certificate for each intercepted host. The
 * JDK does the cryptography, so no security provider is installed. Thread-safe.
 */
public final class CertificateAuthority {
  private static final int MAX_HOSTS = 256;

  /** A client's clock may be behind, and some clients refuse more than 398 days in all. */
  private static final Duration BACKDATING = Duration.ofDays(1);

  private static final Duration LIFETIME = Duration.ofDays(396);

  private final SecureRandom random = new SecureRandom();
  private final Map<Host, SSLContext> contexts = new LinkedHashMap<>(16, 0.75f, true);
  private final Instant made = Instant.now();
  private final X500Principal name =
      new X500Principal("CN=Fence sandbox " + Long.toHexString(random.nextLong()));
  private final KeyPair ownKeys;
  private final KeyPair hostKeys;
  private final X509Certificate certificate;

  public CertificateAuthority() {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(new ECGenParameterSpec("secp256r1"), random);
      ownKeys = generator.generateKeyPair();
      hostKeys = generator.generateKeyPair();
      certificate =
          sign(
              describe(name, ownKeys.getPublic())
                  .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
                  .addExtension(
                      Extension.keyUsage,
                      true,
                      new KeyUsage(KeyUsage.keyCertSign | KeyUsage.cRLSign)));
    } catch (GeneralSecurityException | IOException | OperatorCreationException failure) {
      throw unable(failure);
    }
  }

  public X509Certificate certificate() {
    return certificate;
  }

  /** Returns a server's engine that presents a certificate for this host and no other. */
  public synchronized SSLEngine serverEngine(Host host) {
    SSLEngine engine = contexts.computeIfAbsent(host, this::context).createSSLEngine();
    engine.setUseClientMode(false);
    if (contexts.size() > MAX_HOSTS) {
      contexts.remove(contexts.keySet().iterator().next());
    }
    return engine;
  }

  private SSLContext context(Host host) {
    try {
      X509Certificate leaf =
          sign(
              describe(new X500Principal("O=Fence sandbox"), hostKeys.getPublic())
                  .addExtension(Extension.basicConstraints, true, new BasicConstraints(false))
                  .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature))
                  .addExtension(
                      Extension.extendedKeyUsage,
                      false,
                      new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth))
                  .addExtension(
                      Extension.subjectAlternativeName,
                      false,
                      new GeneralNames(alternativeNames(host))));
      SSLContext context = SSLContext.getInstance("TLS");
      KeyManager keys = new OneKeyManager(hostKeys.getPrivate(), leaf, certificate);
      context.init(new KeyManager[] {keys}, new TrustManager[0], random);
      return context;
    } catch (GeneralSecurityException | IOException | OperatorCreationException failure) {
      throw unable(failure);
    }
  }

  /** A connection to loopback is known by its address, whichever name the client had for it. */
  private static GeneralName[] alternativeNames(Host host) {
    int kind = host.address() == null ? GeneralName.dNSName : GeneralName.iPAddress;
    GeneralName own = new GeneralName(kind, host.text());
    return host.isLocal()
        ? new GeneralName[] {own, new GeneralName(GeneralName.dNSName, "localhost")}
        : new GeneralName[] {own};
  }

  /** Python 3.13 refuses a certificate that lacks the two key identifiers. */
  private X509v3CertificateBuilder describe(X500Principal subject, PublicKey key)
      throws GeneralSecurityException, IOException {
    JcaX509ExtensionUtils identifiers = new JcaX509ExtensionUtils();
    return new JcaX509v3CertificateBuilder(
            name,
            new BigInteger(127, random),
            Date.from(made.minus(BACKDATING)),
            Date.from(made.plus(LIFETIME)),
            subject,
            key)
        .addExtension(
            Extension.subjectKeyIdentifier, false, identifiers.createSubjectKeyIdentifier(key))
        .addExtension(
            Extension.authorityKeyIdentifier,
            false,
            identifiers.createAuthorityKeyIdentifier(ownKeys.getPublic()));
  }

  private X509Certificate sign(X509v3CertificateBuilder unsigned)
      throws GeneralSecurityException, OperatorCreationException {
    return new JcaX509CertificateConverter()
        .getCertificate(
            unsigned.build(
                new JcaContentSignerBuilder("SHA256withECDSA").build(ownKeys.getPrivate())));
  }

  private static SandboxException unable(Exception cause) {
    return new SandboxException(
        SandboxException.Reason.UNSUPPORTED,
        "This JVM cannot make a certificate (" + cause + "). Use one that has jdk.crypto.ec.",
        cause);
  }
}
