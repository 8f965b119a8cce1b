# shellcheck shell=bash
# What the jobs share. Commits have fixed dates, so that two runs make the same objects.
export GIT_{AUTHOR,COMMITTER}_DATE='2020-01-01T00:00:00Z' SOURCE_DATE_EPOCH=1577836800

# put FILE LINE...
put() {
  mkdir -p "$(dirname "$1")"
  printf '%s\n' "${@:2}" >"$1"
}

commit() { git add -A && git commit -qm "$1"; }

# Makes the current folder a repository with one commit.
repository() {
  put ~/.gitconfig '[user]' 'name = Test' 'email = test@example.test' \
    '[init]' 'defaultBranch = main' '[protocol "file"]' 'allow = always' '[pack]' 'threads = 1'
  git init -q
  put src/a.txt one
  commit first
}

# Publishes $URL/library.git, with the branches main and topic.
publish_repository() {
  [ ! -d "$REGISTRY/library.git" ] || return 0
  (
    mkdir "$REGISTRY/library" && cd "$REGISTRY/library"
    repository
    git branch topic
    git clone -q --bare . ../library.git
    git -C ../library.git update-server-info
  )
}

# Publishes an npm package with an install script and a program, and makes a project that uses it.
npm_project() {
  local manifest='"name": "greet", "version": "1.0.0", "bin": {"greet": "cli.js"},
    "scripts": {"postinstall": "touch built"}'
  if [ ! -d "$REGISTRY/npm" ]; then
    put "$REGISTRY/npm/package/package.json" "{$manifest}"
    put "$REGISTRY/npm/package/cli.js" '#!/usr/bin/env node' 'console.log("hello")'
    tar -C "$REGISTRY/npm" -czf "$REGISTRY/npm/greet.tgz" package
    put "$REGISTRY/npm/greet" "{\"name\": \"greet\", \"dist-tags\": {\"latest\": \"1.0.0\"},
      \"versions\": {\"1.0.0\": {$manifest, \"dist\": {\"tarball\": \"$URL/npm/greet.tgz\",
      \"shasum\": \"$(sha1sum <"$REGISTRY/npm/greet.tgz" | cut -c 1-40)\"}}}}"
  fi
  put ~/.npmrc "registry=$URL/npm/" update-notifier=false audit=false fund=false
  put package.json '{"name": "app", "license": "MIT", "dependencies": {"greet": "1.0.0"}}'
}

# Publishes the wheel greet 1.0 in the index $URL/simple.
publish_wheel() {
  [ ! -d "$REGISTRY/simple" ] || return 0
  (
    mkdir -p "$REGISTRY/simple/greet" "$REGISTRY/wheel" && cd "$REGISTRY/wheel"
    put greet.py 'print("hello")'
    put greet-1.0.dist-info/METADATA 'Metadata-Version: 2.1' 'Name: greet' 'Version: 1.0'
    put greet-1.0.dist-info/WHEEL 'Wheel-Version: 1.0' 'Root-Is-Purelib: true' 'Tag: py3-none-any'
    put greet-1.0.dist-info/RECORD greet.py,, greet-1.0.dist-info/{METADATA,WHEEL,RECORD},,
    python3 -m zipfile -c ../simple/greet/greet-1.0-py3-none-any.whl greet.py greet-1.0.dist-info
  )
}

# Starts sshd on loopback for this user, who logs in with the key $SERVERS/client.
start_sshd() {
  local key
  for key in host client; do
    [ -f "$SERVERS/$key" ] || ssh-keygen -q -t ed25519 -N '' -f "$SERVERS/$key"
  done
  python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])' \
    >"$SERVERS/ssh-port"
  put "$SERVERS/passwd" "$USER:*:$(id -u):$(id -g)::$SERVERS:/bin/sh"
  put "$SERVERS/sshd.conf" "ListenAddress 127.0.0.1:$(<"$SERVERS/ssh-port")" 'StrictModes no' \
    "HostKey $SERVERS/host" "AuthorizedKeysFile $SERVERS/client.pub" "PidFile $SERVERS/sshd.pid"
  LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD=$SERVERS/passwd NSS_WRAPPER_GROUP=/etc/group \
    /usr/sbin/sshd -f "$SERVERS/sshd.conf"
  until [ -s "$SERVERS/sshd.pid" ]; do sleep 0.1; done
}
