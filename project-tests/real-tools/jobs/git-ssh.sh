# shellcheck shell=bash
# job: git over SSH
# template: code
# advice: The host and its port, and a key outside `~/.ssh` or an agent's socket
# needs: --allow-local-port "$(<"$SERVERS/ssh-port")"
# tools: ssh

prepare() {
  repository
  publish_repository
  start_sshd
}

job() {
  GIT_SSH_COMMAND="ssh -i $SERVERS/client -o StrictHostKeyChecking=no -o LogLevel=ERROR \
    -o UserKnownHostsFile=/dev/null -p $(<"$SERVERS/ssh-port")" \
    git clone -q "127.0.0.1:$REGISTRY/library.git"
  git -C library log --oneline
}
