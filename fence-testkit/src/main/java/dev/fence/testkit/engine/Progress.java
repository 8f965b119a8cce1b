package dev.fence.testkit.engine;

import dev.fence.Policy;
import dev.fence.Violation;
import dev.fence.testkit.report.SuiteListener;
import dev.fence.testkit.run.ForkException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.junit.platform.engine.EngineExecutionListener;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestExecutionResult.Status;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.support.descriptor.ClassSource;

/**
 * Turns what the forks of one class say into a well-formed run for the launcher: each node starts
 * and ends once, inside its parent, however many forks share it and however they end. A fork can
 * speak only of its own tests; anything out of order is an {@link IllegalArgumentException}.
 */
final class Progress {
  /** What the current fork has said of a node. */
  private enum Said {
    NOTHING,
    STARTED,
    ENDED
  }

  /** What the launcher has been told of a node. */
  private enum Told {
    NOTHING,
    STARTED,
    ENDED
  }

  private static final class Entry {
    final MirroredDescriptor mirror;
    final @Nullable Entry parent;
    final List<Entry> children = new ArrayList<>();
    final TestViolations blame = new TestViolations();

    /** The forks that have tests at or below it. */
    final BitSet forks = new BitSet();

    /** The last fork that may have, so the launcher hears of its end no sooner. */
    int lastFork;

    /** The rules under which a fork started it. */
    @Nullable Policy policy;

    Said said = Said.NOTHING;
    Told told = Told.NOTHING;
    TestExecutionResult result = TestExecutionResult.successful();

    Entry(MirroredDescriptor mirror, @Nullable Entry parent) {
      this.mirror = mirror;
      this.parent = parent;
    }
  }

  private final EngineExecutionListener listener;
  private final Map<String, Entry> entries = new HashMap<>();
  private final Set<Entry> running = new LinkedHashSet<>();
  private final Entry root;
  private final SuiteListener.@Nullable Run record;
  private int fork;
  private @Nullable Policy policy;
  private boolean followsOtherClasses;
  private @Nullable String rootSkipped;
  private @Nullable Throwable breakage;

  Progress(
      MirroredDescriptor testClass,
      List<List<MirroredDescriptor>> forks,
      EngineExecutionListener listener,
      SuiteListener.@Nullable Run record) {
    this.listener = listener;
    this.record = record;
    Map<MirroredDescriptor, Integer> forkOf = new HashMap<>();
    for (int i = 0; i < forks.size(); i++) {
      for (MirroredDescriptor leaf : forks.get(i)) {
        forkOf.put(leaf, i);
      }
    }
    root = addTree(testClass, null, forkOf);
  }

  private Entry addTree(
      MirroredDescriptor mirror, @Nullable Entry parent, Map<MirroredDescriptor, Integer> forkOf) {
    Entry entry = add(mirror, parent);
    mirror.leaves().map(forkOf::get).forEach(entry.forks::set);
    entry.lastFork = entry.forks.length() - 1;
    mirror.visibleChildren().forEach(child -> addTree(child, entry, forkOf));
    return entry;
  }

  private Entry add(MirroredDescriptor mirror, @Nullable Entry parent) {
    Entry entry = new Entry(mirror, parent);
    entries.put(mirror.original.toString(), entry);
    if (parent != null) {
      parent.children.add(entry);
    }
    return entry;
  }

  /** Notes the rules of the current fork. */
  void runsUnder(Policy rules) {
    policy = rules;
  }

  /** Notes that the current fork has run other classes before. */
  void followsOtherClasses() {
    followsOtherClasses = true;
  }

  void register(String parentId, UniqueId id, MirroredDescriptor.Looks looks) {
    // Jupiter registers the whole tree of a class template's invocation before it starts any of it.
    Entry parent = find(parentId);
    require(parent.said != Said.ENDED && id.removeLastSegment().equals(parent.mirror.original));
    Entry known = entries.get(id.toString());
    if (known != null) {
      require(known.told != Told.ENDED);
      known.forks.set(fork);
      return;
    }
    UniqueId ownId = parent.mirror.getUniqueId().append(id.getLastSegment());
    Entry entry = add(new MirroredDescriptor(ownId, id, looks, parent.mirror.demand), parent);
    entry.forks.set(fork);
    // Later forks of a class template will register the same invocations again.
    boolean recurs = looks.source() instanceof ClassSource && entry.mirror.isContainer();
    entry.lastFork = recurs ? parent.lastFork : fork;
    parent.mirror.addChild(entry.mirror);
    listener.dynamicTestRegistered(entry.mirror);
  }

  void start(String id) {
    Entry entry = next(id);
    entry.said = Said.STARTED;
    entry.policy = policy;
    running.add(entry);
    tellStart(entry);
  }

  void skip(String id, String reason) {
    skip(next(id), reason);
  }

  void skipAll(String reason) {
    skip(root, reason);
  }

  private void skip(Entry entry, String reason) {
    entry.said = Said.ENDED;
    if (entry == root && isOnlyInThisFork(entry)) {
      // Told last, in case the condition that skipped it is found to have been refused something.
      rootSkipped = reason;
    } else if (isOnlyInThisFork(entry)) {
      entry.told = Told.ENDED;
      listener.executionSkipped(entry.mirror, reason);
    } else {
      tellStart(entry);
      pendingChildren(entry).forEach(child -> skip(child, reason));
      end(entry, TestExecutionResult.successful());
    }
  }

  void finish(String id, TestExecutionResult result) {
    Entry entry = find(id);
    require(entry.said == Said.STARTED);
    if (result.getStatus() == Status.SUCCESSFUL) {
      pendingChildren(entry).forEach(child -> abandon(child, unreported()));
    } else {
      require(pendingChildren(entry).stream().allMatch(child -> child.said == Said.NOTHING));
    }
    end(entry, result);
  }

  /** Returns the node that something is published for. */
  MirroredDescriptor shown(String id) {
    return find(id).mirror;
  }

  /** Lays a violation to each innermost node that is running, or else to the class. */
  void blame(Violation violation, boolean fatal) {
    Set<Entry> suspects = new LinkedHashSet<>(running);
    running.forEach(entry -> suspects.remove(entry.parent));
    if (suspects.isEmpty()) {
      suspects.add(root);
    }
    suspects.forEach(suspect -> suspect.blame.add(violation, fatal, suspects.size() > 1));
    if (followsOtherClasses) {
      suspects.forEach(suspect -> suspect.blame.followsOtherClasses());
    }
  }

  /** Notes a failure that belongs to no test. */
  void broke(Throwable failure) {
    breakage = breakage == null ? failure : breakage;
  }

  /** Ends a fork that claims to be done. */
  void failUnreported() {
    if (breakage != null) {
      abandon(breakage);
    } else if (root.said != Said.ENDED) {
      abandon(unreported());
    }
  }

  /** Fails the current fork's unfinished tests, or the class if there are none. */
  void abandon(Throwable failure) {
    rootSkipped = null;
    abandon(root, failure);
  }

  private void abandon(Entry entry, Throwable failure) {
    tellStart(entry);
    List<Entry> pending = entry.said == Said.ENDED ? List.of() : pendingChildren(entry);
    pending.forEach(child -> abandon(child, failure));
    end(
        entry,
        pending.isEmpty() ? TestExecutionResult.failed(failure) : TestExecutionResult.successful());
  }

  void nextFork() {
    fork++;
    followsOtherClasses = false;
    breakage = null;
    entries.values().forEach(entry -> entry.said = Said.NOTHING);
  }

  /**
   * Ends the class. That waits until here, since a shutdown hook can still be refused something.
   */
  void end() {
    if (rootSkipped != null && !root.blame.isFatal()) {
      listener.executionSkipped(root.mirror, rootSkipped);
    } else {
      tellStart(root);
      tellEnd(root);
    }
  }

  private void end(Entry entry, TestExecutionResult result) {
    entry.said = Said.ENDED;
    running.remove(entry);
    if (result.getStatus().compareTo(entry.result.getStatus()) > 0) {
      entry.result = result;
    } else if (result.getStatus() == Status.FAILED) {
      Throwable first = entry.result.getThrowable().orElse(null);
      result
          .getThrowable()
          .filter(later -> first != null && !later.equals(first))
          .ifPresent(later -> entry.result.getThrowable().orElseThrow().addSuppressed(later));
    }
    if (entry != root && entry.lastFork == fork) {
      tellEnd(entry);
    }
  }

  private void tellStart(Entry entry) {
    if (entry.told == Told.NOTHING) {
      entry.told = Told.STARTED;
      listener.executionStarted(entry.mirror);
    }
  }

  private void tellEnd(Entry entry) {
    if (entry.told == Told.STARTED) {
      entry.children.forEach(this::tellEnd);
      entry.told = Told.ENDED;
      listener.executionFinished(
          entry.mirror,
          entry.blame.conclude(entry.mirror, entry.result, entry.policy, listener, record));
    }
  }

  private List<Entry> pendingChildren(Entry entry) {
    return entry.children.stream()
        .filter(child -> child.forks.get(fork) && child.said != Said.ENDED)
        .filter(child -> child.told != Told.ENDED)
        .toList();
  }

  private boolean isOnlyInThisFork(Entry entry) {
    return entry.told == Told.NOTHING && entry.lastFork == fork;
  }

  private Entry next(String id) {
    Entry entry = find(id);
    require(entry.said == Said.NOTHING && entry.told != Told.ENDED);
    require(entry.parent == null || entry.parent.said == Said.STARTED);
    return entry;
  }

  private Entry find(String id) {
    Entry entry = entries.get(id);
    if (entry == null || !entry.forks.get(fork)) {
      throw new IllegalArgumentException("an event names a test that this fork does not have");
    }
    return entry;
  }

  private static void require(boolean inOrder) {
    if (!inOrder) {
      throw new IllegalArgumentException("an event came out of order");
    }
  }

  private static ForkException unreported() {
    return new ForkException(
        "The sandboxed JVM did not run this test. Check that jvmArgs leave its class path intact.",
        null);
  }
}
