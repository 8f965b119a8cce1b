package dev.fence.linux.relay;

import dev.fence.linux.kernel.Arch;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Sys;
import dev.fence.task.Log;
import io.netty.channel.epoll.Epoll;
import io.netty.util.internal.logging.InternalLogger;
import io.netty.util.internal.logging.InternalLoggerFactory;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Loads Netty's native library from memory where the temp folder, to which Netty would extract it,
 * is mounted noexec. Elsewhere Netty is left to itself.
 */
final class EpollLibrary {
  private static final Log LOG = Log.of(EpollLibrary.class);
  private static final String NAME = "libnetty_transport_native_epoll";

  private EpollLibrary() {}

  /** Call before any other use of epoll. If this fails, that use reports Netty's own error. */
  static void prepare() {
    if (System.getProperty("io.netty.native.workdir") != null) {
      return;
    }
    try {
      Path folder = Files.createTempDirectory("fence-epoll-").toAbsolutePath();
      Path file = folder.resolve(NAME + ".so");
      try {
        if (!mayExecute(file)) {
          loadFromMemory(file);
        }
      } finally {
        Files.deleteIfExists(file);
        Files.delete(folder);
      }
    } catch (IOException | ClassNotFoundException | Errno | LinkageError failure) {
      LOG.warn("Netty's native library was not loaded from memory", failure);
    }
  }

  private static boolean mayExecute(Path probe) throws IOException {
    boolean executable =
        Files.createFile(probe).toFile().setExecutable(true) && Files.isExecutable(probe);
    Files.delete(probe);
    return executable;
  }

  /** The library reads its own file name when it starts, so it is opened through a link. */
  private static void loadFromMemory(Path link) throws IOException, ClassNotFoundException {
    String arch = Arch.HOST == Arch.AARCH64 ? "aarch_64" : "x86_64";
    String resource = "META-INF/native/" + NAME + "_" + arch + ".so";
    try (InputStream in = Epoll.class.getClassLoader().getResourceAsStream(resource)) {
      if (in == null) {
        throw new IOException(resource + " is missing");
      }
      int fd = Fs.sealedFile("netty-epoll", in.readAllBytes(), true);
      try {
        Files.createSymbolicLink(link, Path.of("/proc/self/fd/" + fd));
        loadAsNettyStarts(link);
      } finally {
        Sys.close(fd);
      }
    }
  }

  /**
   * Netty skips the extraction if the library is loaded already. But loading it initializes the
   * class that checks this, too early, and that class then fails for good. So the library is loaded
   * from within the class's initializer, whose first act is to ask for a logger.
   */
  private static void loadAsNettyStarts(Path library) throws ClassNotFoundException {
    String nativeClass = Epoll.class.getPackageName() + ".Native";
    ClassLoader loader = Epoll.class.getClassLoader();
    // Read ahead, so that the application's factory is set aside only for an instant.
    Class.forName(nativeClass, false, loader);
    InternalLoggerFactory usual = InternalLoggerFactory.getDefaultFactory();
    InternalLoggerFactory once =
        new InternalLoggerFactory() {
          @Override
          protected InternalLogger newInstance(String name) {
            setDefaultFactory(usual);
            if (name.equals(nativeClass)) {
              System.load(library.toString());
            }
            return getInstance(name);
          }
        };
    InternalLoggerFactory.setDefaultFactory(once);
    try {
      Class.forName(nativeClass, true, loader);
    } finally {
      InternalLoggerFactory.setDefaultFactory(usual);
    }
  }
}
