package dev.fence.macos;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence.rules.file.BuiltIn;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.PathRule;
import dev.fence.rules.file.RealPath;
import dev.fence.task.Log;
import dev.fence.text.PathText;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes the {@link Survey} for one command, at a cost that the size of the tree cannot raise. */
final class Surveyor {
  private static final Log LOG = Log.of(Surveyor.class);

  static final int MAX_DEPTH = 4;
  static final int MAX_FOLDERS = 200;
  private static final int MAX_ENTRIES = 4000;
  private static final Pattern GIT_DIRECTORY =
      Pattern.compile("/\\.git(/(modules|worktrees)/.+)?\\z", Pattern.DOTALL);

  private record Entry(String path, BasicFileAttributes attributes) {}

  private record Listing(String folder, List<Entry> entries, long folders) {}

  private final FileRules files;
  private final Survey survey =
      new Survey(
          new TreeSet<>(),
          new TreeSet<>(),
          new TreeSet<>(),
          new TreeSet<>(),
          new TreeSet<>(),
          new TreeMap<>());
  private final Set<String> opened = new HashSet<>();
  private final Set<String> absentRoots = new HashSet<>();
  private final Set<Object> folderIdentities = new HashSet<>();
  private int entriesLeft;

  Surveyor(FileRules files) {
    this.files = files;
    String work = files.context().directory();
    List<String> near = new ArrayList<>();
    List<String> far = new ArrayList<>();
    for (String root : files.writableRoots()) {
      noteFoldersAbove(root);
      if (!Files.exists(PathText.toPath(root))) {
        absentRoots.add(root);
      } else if (Files.isDirectory(PathText.toPath(root)) && belongsToHost(root)) {
        (PathText.isWithin(root, work) ? near : far).add(root);
      }
    }
    // Each has a budget of its own, so that caches cannot crowd out the workspace.
    explore(near);
    explore(far);
    Stream.concat(files.readDenies().stream(), files.writeDenies().stream())
        .map(PathRule::base)
        .forEach(this::noteSpelling);
  }

  Survey survey() {
    return survey;
  }

  /** Tells the rules which folders the command made, so that later commands may fill them. */
  void recordNewFolders() {
    absentRoots.stream()
        .filter(root -> Files.isDirectory(PathText.toPath(root), NOFOLLOW_LINKS))
        .forEach(this::noteCreated);
    entriesLeft = 3 * MAX_ENTRIES;
    for (String folder : opened) {
      for (Entry entry : list(folder).map(Listing::entries).orElse(List.of())) {
        // A folder of the host's that was only renamed is still the host's.
        if (entry.attributes().isDirectory()
            && !folderIdentities.contains(entry.attributes().fileKey())
            && files.checkWrite(RealPath.plain(entry.path()), FileRules.Shape.FOLDER).allowed()) {
          noteCreated(entry.path());
        }
      }
    }
  }

  private void noteCreated(String folder) {
    Object identity = identityOf(folder);
    if (identity != null) {
      files
          .protectedPaths()
          .created()
          .noteWithContent(folder, path -> identity.equals(identityOf(path)));
    }
  }

  /** APFS never gives an inode number out again. */
  private static @Nullable Object identityOf(String path) {
    try {
      return Files.readAttributes(PathText.toPath(path), BasicFileAttributes.class, NOFOLLOW_LINKS)
          .fileKey();
    } catch (IOException gone) {
      return null;
    }
  }

  private boolean belongsToHost(String folder) {
    return !files.protectedPaths().created().contains(folder)
        && !PathText.names(folder).contains("node_modules")
        && !CommandFolder.isScratch(folder);
  }

  /** A grant such as ~/.config starts in the middle of protected names. */
  private void noteFoldersAbove(String root) {
    for (String at = root; at.length() > 1; at = PathText.parent(at)) {
      String name = PathText.name(at).toLowerCase(Locale.ROOT);
      String folder = PathText.parent(at);
      boolean hosts = belongsToHost(folder) && Files.isDirectory(PathText.toPath(folder));
      if (hosts && BuiltInRules.startsProtectedPath(name)) {
        survey.listed().add(folder);
      }
      if (hosts && BuiltIn.IN_GIT_DIRECTORY.containsKey(name)) {
        noteIfGitDirectory(folder);
      }
    }
  }

  private void explore(List<String> roots) {
    entriesLeft = MAX_ENTRIES;
    long foldersLeft = MAX_FOLDERS;
    List<String> level = roots;
    roots.forEach(this::noteFolder);
    for (int depth = 0; depth < MAX_DEPTH; depth++) {
      List<Listing> listings = new ArrayList<>();
      for (String folder : new TreeSet<>(level)) {
        if (!opened.contains(folder)) {
          list(folder).ifPresent(listings::add);
        }
      }
      listings.sort(Comparator.comparingLong(Listing::folders));
      level = new ArrayList<>();
      for (Listing listing : listings) {
        listing.entries().forEach(this::noteIfGuarded);
        if (listing.folders() <= foldersLeft) {
          foldersLeft -= listing.folders();
          level.addAll(open(listing));
        }
      }
    }
  }

  /** Takes in the folders of a listing, and returns those that are worth a look inside. */
  private List<String> open(Listing listing) {
    opened.add(listing.folder());
    survey.listed().add(listing.folder());
    survey.unlisted().remove(listing.folder());
    boolean git = survey.gitDirectories().contains(listing.folder());
    List<String> next = new ArrayList<>();
    for (Entry entry : listing.entries()) {
      String path = entry.path();
      if (entry.attributes().isDirectory()) {
        folderIdentities.add(entry.attributes().fileKey());
        if (belongsToHost(path)) {
          noteFolder(path);
          boolean storage = git && !Set.of("modules", "worktrees").contains(PathText.name(path));
          if (!storage && !survey.guarded().contains(path)) {
            next.add(path);
          }
        }
      }
    }
    return next;
  }

  private void noteFolder(String folder) {
    if (!opened.contains(folder)) {
      survey.unlisted().add(folder);
      noteIfGitDirectory(folder);
    }
  }

  private void noteIfGitDirectory(String folder) {
    Path path = PathText.toPath(folder);
    if (GIT_DIRECTORY.matcher(folder).find()
        || (Files.exists(path.resolve("objects"))
            && Stream.of("HEAD", "refs").map(path::resolve).anyMatch(Files::exists))) {
      survey.gitDirectories().add(folder);
    }
  }

  private void noteIfGuarded(Entry entry) {
    if (files.checkWrite(RealPath.plain(entry.path()), FileRules.Shape.OTHER).explicit()) {
      survey.guarded().add(entry.path());
      if (entry.attributes().isSymbolicLink()) {
        realPath(entry.path()).ifPresent(survey.linkTargets()::add);
      }
    }
  }

  private void noteSpelling(String path) {
    realPath(path).filter(real -> !real.equals(path)).ifPresent(r -> survey.onDisk().put(path, r));
  }

  private static Optional<String> realPath(String path) {
    try {
      return Optional.of(PathText.of(PathText.toPath(path).toRealPath()));
    } catch (IOException absent) {
      return Optional.empty();
    }
  }

  /** Returns all entries of a folder, or nothing if they are too many or cannot be read. */
  private Optional<Listing> list(String folder) {
    List<Entry> entries = new ArrayList<>();
    try (DirectoryStream<Path> stream = Files.newDirectoryStream(PathText.toPath(folder))) {
      for (Path path : stream) {
        if (--entriesLeft < 0) {
          return Optional.empty();
        }
        describe(path).ifPresent(entries::add);
      }
    } catch (IOException | DirectoryIteratorException unreadable) {
      LOG.debug("A writable folder could not be listed", unreadable);
      return Optional.empty();
    }
    long folders = entries.stream().filter(entry -> entry.attributes().isDirectory()).count();
    return Optional.of(new Listing(folder, entries, folders));
  }

  private static Optional<Entry> describe(Path path) throws IOException {
    try {
      return Optional.of(
          new Entry(
              PathText.of(path),
              Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS)));
    } catch (NoSuchFileException removedMeanwhile) {
      return Optional.empty();
    }
  }
}
