package dev.fence.linux;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.launcher.Control;
import dev.fence.linux.launcher.LaunchPlan;
import dev.fence.linux.plan.FileBoundary;
import dev.fence.linux.plan.LandlockRules;
import dev.fence.linux.plan.Trap;
import dev.fence.linux.supervisor.Supervisor;
import dev.fence.linux.supervisor.file.PlainPaths;
import dev.fence.rules.Rules;
import dev.fence.rules.file.FileRules;
import dev.fence.spi.ChangeObserver;
import dev.fence.spi.ExecJudge;
import dev.fence.text.PathText;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** What the launcher's broker is told: which calls it judges, and which paths need no question. */
final class BrokerPlan {
  /** Makes a recent kernel wait for the broker as those before Linux 5.19 do, for tests. */
  private static final String INTERRUPTIBLE_PROPERTY = "dev.fence.seccomp.interruptible";

  private static final int GUARDS_READS = 1;
  private static final int JUDGES_READS = 2;
  private static final int JUDGES_EXECS = 4;
  private static final int NESTING = 8;
  private static final int INTERRUPTIBLE = 16;

  private record Table(List<Object> inputs, String bytes, String tempName) {}

  /** The tables of commands that share a boundary differ, as a rule, only in the temp folder. */
  private static final Map<FileBoundary, Table> LAST_TABLE =
      Collections.synchronizedMap(new WeakHashMap<>());

  private final Supervisor.Subject subject;
  private Set<String> brokerFolders = Set.of();

  BrokerPlan(Supervisor.Subject subject) {
    this.subject = subject;
  }

  /**
   * Adds the broker to a plan, if any call is trapped. Takes the Landlock rules, if there are any.
   */
  void addTo(LaunchPlan plan, @Nullable LandlockRules landlock) {
    Set<Trap> traps = subject.traps();
    if (traps.isEmpty()) {
      return;
    }
    if (landlock != null) {
      Map<String, Long> folders = landlock.brokerFolders(traps);
      folders.forEach(
          (path, rights) -> plan.add(LaunchPlan.Tag.BROKER_PATH, rights, PathText.encode(path)));
      brokerFolders = folders.keySet();
      plan.add(
          LaunchPlan.Tag.COMMAND_LANDLOCK,
          landlock.commandRightsEverywhere(),
          landlock.commandAttributes(traps));
    }
    Rules rules = subject.launch().rules();
    int mode =
        (traps.contains(Trap.GUARDED_READS) ? GUARDS_READS : 0)
            | (traps.contains(Trap.READS) ? JUDGES_READS : 0)
            | (traps.contains(Trap.EXEC) ? JUDGES_EXECS : 0)
            | (subject.host().nests(rules) ? NESTING : 0)
            | (Boolean.getBoolean(INTERRUPTIBLE_PROPERTY) ? INTERRUPTIBLE : 0);
    plan.add(LaunchPlan.Tag.BROKER, mode, plainPaths(subject.launch().judgedBy().files()));
  }

  /** Gives a running broker the table for rules that have been resolved anew. */
  void replaceRules(FileRules files, Control control) {
    int table = Fs.sealedFile("fence-paths", plainPaths(files), false);
    try {
      if (!control.send(Control.Type.RULES, 0, 0, table)) {
        control.hangUp(); // It must not go on by rules that are out of date.
      }
    } finally {
      Sys.close(table);
    }
  }

  /** Returns the folder that {@code TMPDIR} names, unless its changes have to be asked about. */
  private @Nullable String unobservedTempFolder() {
    String temp = subject.tempFolder();
    for (ChangeObserver observer : subject.observers()) {
      if (temp != null
          && observer.observesTempFiles()
          && observer.folders().stream().anyMatch(folder -> PathText.isWithin(temp, folder))) {
        return null;
      }
    }
    return temp;
  }

  private byte[] plainPaths(FileRules files) {
    Set<String> observed = new HashSet<>();
    subject.observers().forEach(observer -> observed.addAll(observer.folders()));
    String temp = unobservedTempFolder();
    String tempName = temp == null ? "" : PathText.name(temp);
    ExecJudge execs = subject.launch().execs();
    Set<String> programs = execs == null ? Set.of() : execs.programsToJudge();
    List<Object> inputs =
        List.of(
            files,
            programs,
            observed,
            Set.copyOf(brokerFolders),
            temp == null ? "" : PathText.parent(temp));
    Table table = LAST_TABLE.get(subject.boundary());
    if (table == null || !inputs.equals(table.inputs)) {
      byte[] bytes =
          new PlainPaths(files, subject.boundary(), temp, observed, brokerFolders)
              .toBytes(programs);
      table = new Table(inputs, new String(bytes, ISO_8859_1), tempName);
      LAST_TABLE.put(subject.boundary(), table);
    }
    // The temp folder's name is random, so it stands nowhere else in the table.
    return (temp == null ? table.bytes : table.bytes.replace(table.tempName, tempName))
        .getBytes(ISO_8859_1);
  }
}
