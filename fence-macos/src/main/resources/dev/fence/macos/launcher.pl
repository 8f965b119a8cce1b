# Does what a JVM cannot do around a child process. It knows no policy, and is never confined.
#
#  - The command gets its arguments and variables byte for byte, and a session of its own.
#  - When the command ends, or the JVM's end of the control socket closes, the tree is killed and
#    the temp folders are removed. In a session, the command's jobs may first run to their end.
#  - A failed step is reported on the control socket, and never looks like the command's exit.
#
# The tree is the command's process group, every process that has its mark in the environment, and
# their descendants. macOS has nothing that a process cannot leave.
use strict;
use POSIX ();
use Socket;

my ($socket_path, $id, @temp_folders) = @ARGV;
my $MARK = 'FENCE_TREE';

# The Linux values let the tests run there.
my $darwin = $^O eq 'darwin';
my @PS = ('/bin/ps', $darwin ? '-axwwE' : 'axwwe', map { ('-o', "$_=") } qw(pid ppid pgid stat command));
my %TIOC = $darwin
    ? (SCTTY => 0x20007461, SWINSZ => 0x80087467,
       PTYGRANT => 0x20007454, PTYUNLK => 0x20007452, PTYGNAME => 0x40807453)
    : (SCTTY => 0x540e, SWINSZ => 0x5414, SPTLCK => 0x40045431, GPTN => 0x80045430);

my ($control, $child, $status, $own_group, $master, $slave, $stopping, $terminating, $keeps_jobs);
my ($orders, $keys, $screen, $keyboard_open, $screen_open) = ('', '', '', 0, 0);

# Handlers, since the command would inherit "ignore". Only the JVM ends the launcher.
$SIG{$_} = sub { } for qw(HUP INT QUIT TERM TSTP PIPE XFSZ);
pipe(my $woken, my $wake) or die "pipe: $!\n";
$SIG{CHLD} = sub { local $!; syswrite $wake, 'x' unless defined $status };

my $started = eval {
    connect_to_jvm();
    start(receive_plan());
    tell_jvm("started $child");
    serve() until $stopping or reaped();
    if ($terminating) { grant_grace() } elsif ($keeps_jobs) { await_jobs() }
    1;
};
my $failure = $@;
kill_tree() if $child;
my $ending = $started ? ending() : "failed $failure";
flush_screen() if $started and $master;
remove_temp_folders();
tell_jvm($started ? "ended $ending" : $ending);
exit 0;

sub ending {
    my (undef, undef, $user, $system) = times;
    return "$status " . int(1000 * ($user + $system));
}

sub connect_to_jvm {
    socket($control, AF_UNIX, SOCK_STREAM, 0) or die "socket: $!\n";
    connect($control, pack_sockaddr_un($socket_path)) or die "connect: $!\n";
}

sub tell_jvm {
    my ($line) = @_;
    $line =~ tr/\n/ /;
    syswrite $control, "$line\n" if $control;
}

sub read_orders {
    my $count = sysread $control, $orders, 65536, length $orders;
    $stopping = 1 if defined $count ? $count == 0 : $! != POSIX::EINTR;
}

sub receive_plan {
    read_orders() until $stopping or (length $orders >= 4 and length $orders >= 4 + unpack 'N', $orders);
    die "the JVM has gone\n" if $stopping;
    my $plan = substr $orders, 0, 4 + unpack('N', $orders), '';
    ($keeps_jobs, my ($directory, $new_session, $columns, $rows, $count, @rest)) = split /\0/, substr($plan, 4), -1;
    my %environment = splice @rest, 0, 2 * $count;
    return ($directory, $new_session, $columns, $rows, \%environment, \@rest);
}

sub start {
    my ($directory, $new_session, $columns, $rows, $environment, $argv) = @_;
    open_terminal($columns, $rows) if $columns;
    # Only the JVM's own process group may read from the JVM's terminal.
    $own_group = $master || $new_session || !(-t STDIN or -t STDOUT or -t STDERR);
    pipe(my $errors, my $error) or die "pipe: $!\n";
    $child = fork;
    defined $child or die "fork: $!\n";
    if (!$child) {
        eval { become($directory, $environment, $argv) };
        syswrite $error, $@;
        POSIX::_exit(127);
    }
    close $error;
    my $why = do { local $/; <$errors> };
    die $why if length $why;
    # A signal to the JVM's whole group must leave someone to clean up.
    POSIX::setpgid(0, 0);
    $SIG{$_} = 'IGNORE' for qw(TTIN TTOU);
    open STDERR, '>', '/dev/null';
    if (!$master) {
        open STDIN, '<', '/dev/null';
        open STDOUT, '>', '/dev/null';
    }
}

sub become {
    my ($directory, $environment, $argv) = @_;
    $SIG{$_} = 'DEFAULT' for qw(HUP INT QUIT TERM TSTP PIPE XFSZ CHLD);
    POSIX::sigprocmask(POSIX::SIG_SETMASK, POSIX::SigSet->new);
    POSIX::setsid() > 0 or die "setsid: $!\n" if $own_group;
    if ($master) {
        ioctl($slave, $TIOC{SCTTY}, 0) or die "TIOCSCTTY: $!\n";
        POSIX::dup2(fileno $slave, $_) for 0 .. 2;
    }
    chdir $directory or die "chdir: $!\n";
    %ENV = (%$environment, $MARK => $id);
    exec { $argv->[0] } @$argv or die "exec: $!\n";
}

sub open_terminal {
    my $flags = POSIX::O_RDWR | POSIX::O_NOCTTY;
    sysopen($master, '/dev/ptmx', $flags | POSIX::O_NONBLOCK) or die "/dev/ptmx: $!\n";
    my $answer = "\0" x 128;
    my $unlocked = $darwin
        ? ioctl($master, $TIOC{PTYGRANT}, 0) && ioctl($master, $TIOC{PTYUNLK}, 0)
            && ioctl($master, $TIOC{PTYGNAME}, $answer)
        : ioctl($master, $TIOC{SPTLCK}, $answer) && ioctl($master, $TIOC{GPTN}, $answer);
    $unlocked or die "unlocking a terminal: $!\n";
    my $name = $darwin ? unpack('Z*', $answer) : '/dev/pts/' . unpack('I', $answer);
    # Kept open: macOS drops unread output when the last holder closes it.
    sysopen($slave, $name, $flags) or die "$name: $!\n";
    resize(@_);
    $keyboard_open = $screen_open = 1;
}

sub resize {
    my ($columns, $rows) = @_;
    my $size = pack 'S4', $rows, $columns, 0, 0;
    ioctl $master, $TIOC{SWINSZ}, $size;
}

sub reaped {
    $status = $? if !defined $status and waitpid($child, POSIX::WNOHANG) == $child;
    return defined $status;
}

# Waits for one round of events. Nothing here blocks on a reader, so a kill is always heard.
sub serve {
    obey($1) while $orders =~ s/^(.*)\n//;
    return if $stopping;
    my ($readable, $writable) = ('', '');
    vec($readable, fileno $_, 1) = 1 for $control, $woken;
    vec($readable, 0, 1) = 1 if $keyboard_open and $keys eq '';
    vec($readable, fileno $master, 1) = 1 if $screen_open and $screen eq '';
    vec($writable, fileno $master, 1) = 1 if $keys ne '';
    vec($writable, 1, 1) = 1 if $screen ne '';
    # Perl defers handlers, so a signal just before this call would not end it.
    return if select($readable, $writable, undef, 0.25) <= 0;
    read_orders() if vec $readable, fileno $control, 1;
    sysread $woken, my $ignored, 64 if vec $readable, fileno $woken, 1;
    return unless $master;
    $keyboard_open = take(\*STDIN, \$keys) if vec $readable, 0, 1;
    $screen_open = take($master, \$screen) if vec $readable, fileno $master, 1;
    give($master, \$keys) if vec $writable, fileno $master, 1;
    give(\*STDOUT, \$screen) if vec $writable, 1, 1;
}

sub would_block { return $! == POSIX::EAGAIN || $! == POSIX::EINTR }

sub take {
    my ($from, $buffer) = @_;
    my $count = sysread $from, $$buffer, 4096, length $$buffer;
    return defined $count ? $count > 0 : would_block();
}

# A pipe that is ready has room for PIPE_BUF bytes.
sub give {
    my ($to, $buffer) = @_;
    my $count = syswrite $to, $$buffer, 512;
    substr($$buffer, 0, $count // (would_block() ? 0 : length $$buffer), '');
}

sub flush_screen {
    1 while length $screen < 1 << 20 and sysread $master, $screen, 4096, length $screen;
    ($keys, $keyboard_open, $screen_open) = ('', 0, 0);
    serve() until $stopping or $screen eq '';
}

sub obey {
    my ($verb, @words) = split ' ', $_[0];
    if ($verb eq 'kill') { $stopping = 1 }
    elsif ($verb eq 'resize') { resize(@words) }
    elsif ($verb eq 'terminate') { $terminating = 1; my @tree = tree(); kill $_, @tree for qw(TERM CONT) }
    elsif (defined $status) { return }
    elsif ($verb eq 'signal') { kill $words[0], $child }
    elsif ($verb eq 'signal-group') { kill $words[0], $own_group ? -$child : tree() }
}

# A shell dies of TERM at once, while the program that it started is still cleaning up.
sub grant_grace {
    require Time::HiRes;
    my $deadline = Time::HiRes::time() + 2;
    serve() while !$stopping and Time::HiRes::time() < $deadline and tree();
}

# The tree is listed anew only when all who were in it have gone, since that takes a process.
sub await_jobs {
    my @jobs = $stopping ? () : tree();
    return unless @jobs;
    if ($master) {
        flush_screen();
        $screen_open = 1;
    }
    tell_jvm('jobs ' . ending());
    for (my $round = 1; @jobs and !$stopping; $round++) {
        serve();
        return grant_grace() if $terminating;
        @jobs = tree() if $round % 20 == 0 or !grep { kill 0, $_ } @jobs;
    }
}

sub tree {
    my (%children, %found);
    my @next = defined $status ? () : ($child);
    local $SIG{CHLD} = 'DEFAULT';
    open(my $ps, '-|', @PS) or return @next;
    while (<$ps>) {
        my ($pid, $parent, $group, $state) = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S)/ or next;
        next if $state eq 'Z';
        push @{ $children{$parent} }, $pid;
        push @next, $pid if ($own_group and $group == $child) or / $MARK=\Q$id\E(\s|$)/;
    }
    close $ps;
    while (defined(my $pid = pop @next)) {
        push @next, @{ $children{$pid} || [] } unless $found{$pid}++;
    }
    return keys %found;
}

sub kill_tree {
    # Stopped first: a killed parent's children could no longer be traced to it.
    kill 'STOP', -$child if $own_group;
    my @tree = tree();
    kill 'KILL', -$child if $own_group;
    for (my $round = 0; @tree and $round < 200; $round++) {
        kill 'KILL', @tree;
        # On macOS a process cannot end until its terminal's output has been read.
        take($master, \$screen) if $master;
        select undef, undef, undef, 0.005;
        reaped();
        @tree = tree();
    }
    $status //= POSIX::SIGKILL unless reaped();
}

sub remove_temp_folders {
    open STDERR, '>', '/dev/null';
    # Nobody can remove Foundation's TemporaryItems while it is in the user's temp folder.
    for my $folder (@temp_folders) {
        my ($user, $name) = $folder =~ m{^(.*)/T/(fence\.[0-9a-f]+)$} or next;
        $folder = "$user/C/$name.own" if rename $folder, "$user/C/$name.own";
    }
    return if system('/bin/rm', '-rf', @temp_folders) == 0;
    system '/usr/bin/chflags', '-R', 'nouchg,nouappnd', @temp_folders if $darwin;
    system '/bin/chmod', '-R', 'u+rwx', @temp_folders;
    system '/bin/rm', '-rf', @temp_folders;
}
