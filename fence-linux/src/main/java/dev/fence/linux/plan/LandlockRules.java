package dev.fence.linux.plan;

import dev.fence.Protection;
import dev.fence.linux.kernel.Landlock;
import dev.fence.linux.kernel.Listing;
import dev.fence.rules.Rules;
import dev.fence.rules.file.Devices;
import dev.fence.text.PathText;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Builds a Landlock ruleset from a boundary. Landlock cannot deny inside an allow, so a readable
 * folder with a hidden part is granted entry by entry.
 */
public final class LandlockRules {
  private static final String TERMINALS = "/dev/pts";
  private static final long READ = Landlock.EXECUTE | Landlock.READ_FILE | Landlock.READ_DIR;
  private static final long DEVICE = Landlock.READ_FILE | Landlock.WRITE_FILE | Landlock.TRUNCATE;
  private static final long ON_FILES = DEVICE | Landlock.EXECUTE;

  private final Map<String, Long> paths = new TreeMap<>();
  private boolean terminalsByBroker;
  private final int abi;
  private final AccessTree tree;
  private final Map<String, Listing> split;
  private final long handledFiles;
  private final long handledNetwork;
  private long scopes;

  /** Plans the ruleset. */
  public LandlockRules(Rules rules, HostCapabilities host, FileBoundary boundary) {
    abi = host.landlockAbi();
    tree = boundary.tree;
    split = boundary.splitFolders();
    // Granted nowhere: the supervisor connects and sends to the outside sockets that are allowed.
    long sockets = rules.wants(Protection.UNIX_SOCKETS) ? Landlock.RESOLVE_UNIX : 0;
    long write =
        Landlock.WRITE_FILE
            | Landlock.REMOVE_AND_MAKE
            | Landlock.since(Landlock.ABI_REFER, abi, Landlock.REFER)
            | Landlock.since(Landlock.ABI_TRUNCATE, abi, Landlock.TRUNCATE)
            | Landlock.since(Landlock.ABI_UNIX, abi, sockets);
    if (host.namespaces()) {
      handledFiles = write;
      handledNetwork = 0;
      scopes = 0;
      Stream.concat(boundary.writeRoots.stream(), boundary.privateTemp.stream())
          .forEach(root -> grant(root, write));
      grant("/dev", DEVICE);
      // Landlock sees a message queue as a file there, and the IPC namespace has its own.
      grant("/dev/mqueue", DEVICE);
      return;
    }
    handledFiles = write | READ;
    // No port is granted: the supervisor binds and connects on the command's behalf.
    handledNetwork =
        Landlock.since(Landlock.ABI_TCP, abi, Landlock.NET_TCP)
            | Landlock.since(Landlock.ABI_UDP, abi, Landlock.NET_UDP);
    // Sockets that the supervisor made count as outside ones, the command's own among them.
    boolean scopeAbstract = host.copiesDescriptors() && rules.wants(Protection.UNIX_SOCKETS);
    scopes =
        Landlock.since(
            Landlock.ABI_SCOPES,
            abi,
            Landlock.SCOPE_SIGNAL | (scopeAbstract ? Landlock.SCOPE_ABSTRACT_UNIX_SOCKET : 0));
    grantTree("/");
    tree.below("/").keySet().forEach(this::grantTree);
    grant("/proc", READ);
    terminalsByBroker = Trap.guardsTerminals(rules, host);
    grantDevices(rules.files().devices());
  }

  private void grantTree(String path) {
    Access access = tree.at(path);
    if (access == Access.NONE || path.equals("/dev")) {
      return;
    }
    boolean writable = access == Access.WRITE && !path.equals("/proc") && !path.equals("/sys");
    Listing listing = split.get(path);
    if (listing == null) {
      grant(path, writable ? handledFiles : READ);
      return;
    }
    grant(path, Landlock.READ_DIR);
    listing.inodes().keySet().forEach(name -> grantTree(PathText.child(path, name)));
  }

  private void grantDevices(Devices devices) {
    List<String> open = new ArrayList<>(Devices.MINIMAL);
    open.addAll(BubblewrapArguments.deviceFiles(devices));
    if (devices.terminals()) {
      open.add("/dev/ptmx");
      grant(TERMINALS, terminalsByBroker ? Landlock.READ_DIR : DEVICE | Landlock.READ_DIR);
    }
    if (devices.host()) {
      open.add("/dev");
    }
    open.forEach(device -> grant(device, DEVICE | Landlock.READ_DIR));
  }

  private void grant(String path, long rights) {
    paths.merge(path, rights & handledFiles & ~Landlock.RESOLVE_UNIX, (a, b) -> a | b);
  }

  /** Leaves signals to the one scope around all the commands of a session. */
  public void shareSignals() {
    scopes &= ~Landlock.SCOPE_SIGNAL;
  }

  /** Returns struct landlock_ruleset_attr. Old kernels accept the newer fields if they are zero. */
  public byte[] attributes() {
    return attributes(handledFiles, handledNetwork, scopes);
  }

  private static byte[] attributes(long files, long network, long scopes) {
    return ByteBuffer.allocate(24)
        .order(ByteOrder.nativeOrder())
        .putLong(files)
        .putLong(network)
        .putLong(scopes)
        .array();
  }

  /**
   * Returns the folders that the broker may read whole, if it sees the reads. It can then open an
   * entry that the host has added or replaced, which the command's own layer does not know. The
   * terminals' folder is among them, since a rule for the terminals that the command will make
   * would cover all others too.
   */
  public Map<String, Long> brokerFolders(Set<Trap> traps) {
    Map<String, Long> folders = new TreeMap<>();
    if (traps.contains(Trap.READS)) {
      split.keySet().forEach(folder -> folders.put(folder, READ));
      folders.remove("/");
    }
    if (terminalsByBroker) {
      folders.put(TERMINALS, DEVICE & handledFiles);
    }
    return folders;
  }

  /**
   * Returns the attributes of the command's own layer, inside the broker's. Where the broker makes
   * and removes all files the command needs no such right, so that no call can slip past it.
   */
  public byte[] commandAttributes(Set<Trap> traps) {
    long changes = traps.contains(Trap.WRITES) ? Landlock.REMOVE_AND_MAKE : Landlock.MAKE_BLOCK;
    return attributes(
        changes | commandRightsEverywhere() | (brokerFolders(traps).isEmpty() ? 0 : READ),
        0,
        scopes & Landlock.SCOPE_SIGNAL);
  }

  /** Returns what the command's layer has to grant, since a layer otherwise forbids it unasked. */
  public long commandRightsEverywhere() {
    return Landlock.since(Landlock.ABI_REFER, abi, Landlock.REFER);
  }

  /** Returns the rights that a rule on anything but a folder may have. */
  public long fileRights() {
    return handledFiles & ON_FILES;
  }

  /** Returns the rights by path. */
  public Map<String, Long> paths() {
    return paths;
  }
}
