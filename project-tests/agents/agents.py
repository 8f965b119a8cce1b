"""How each real agent is started without a terminal, and what its tools are called."""

from dataclasses import dataclass, field
from typing import Callable

PROMPT = "Do the task."


@dataclass
class Agent:
    argv: list
    host: str
    key: str
    #: Its login and its settings, below the home folder, and what a used home has in the latter.
    login: str
    settings: str
    used_settings: str
    shell: Callable[[str], tuple]
    write: Callable[[str, str], tuple]
    #: The variables and arguments that send it to a URL in place of its host.
    redirect: Callable[[str], tuple]
    variables: dict = field(default_factory=dict)
    hook_flags: list = field(default_factory=list)
    #: What it needs to follow that redirect and to run commands, when fence does not start it.
    unwrapped_settings: str = ""
    unwrapped_arguments: list = field(default_factory=list)


def codex_shell(line):
    return "exec_command", {"cmd": line, "yield_time_ms": 30000}


AGENTS = {
    "claude": Agent(
        argv=["claude", "-p", PROMPT, "--allowedTools=Bash,Write", "--permission-mode=acceptEdits"],
        host="api.anthropic.com",
        key="ANTHROPIC_API_KEY",
        login=".claude/.credentials.json",
        settings=".claude/settings.json",
        used_settings='{"sandbox": {"enabled": true}}',
        shell=lambda line: ("Bash", {"command": line}),
        write=lambda path, text: ("Write", {"file_path": path, "content": text}),
        redirect=lambda url: ({"ANTHROPIC_BASE_URL": url}, []),
    ),
    "codex": Agent(
        argv=["codex", "exec", "--model", "mock", PROMPT],
        host="api.openai.com",
        key="CODEX_API_KEY",
        login=".codex/auth.json",
        settings=".codex/config.toml",
        used_settings='sandbox_mode = "workspace-write"\n',
        shell=codex_shell,
        write=lambda path, text: codex_shell(f"printf '{text}' >{path}"),
        redirect=lambda url: ({"OPENAI_BASE_URL": url}, ["-c", f"openai_base_url={url}/v1"]),
        hook_flags=["--wrap"],
        unwrapped_arguments=["--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust"],
    ),
    "gemini": Agent(
        argv=["gemini", "--yolo", "--skip-trust", "--model", "gemini-2.5-flash", "-p", PROMPT],
        host="generativelanguage.googleapis.com",
        key="GEMINI_API_KEY",
        login=".gemini/oauth_creds.json",
        settings=".gemini/settings.json",
        used_settings='{"tools": {"sandbox": "docker"}, "security": {"auth": {"selectedType": "gemini-api-key"}}}',
        shell=lambda line: ("run_shell_command", {"command": line}),
        write=lambda path, text: ("write_file", {"file_path": path, "content": text}),
        redirect=lambda url: ({"GOOGLE_GEMINI_BASE_URL": url}, []),
        unwrapped_settings='{"security": {"auth": {"selectedType": "gemini-api-key"}}}',
    ),
    "opencode": Agent(
        argv=["opencode", "run", "--auto", "--print-logs", "--model", "anthropic/claude-sonnet-4-5", PROMPT],
        host="api.anthropic.com",
        key="ANTHROPIC_API_KEY",
        login=".local/share/opencode/auth.json",
        settings=".config/opencode/opencode.json",
        used_settings='{"share": "disabled"}',
        shell=lambda line: ("bash", {"command": line, "description": "A step"}),
        write=lambda path, text: ("write", {"filePath": path, "content": text}),
        redirect=lambda url: ({"ANTHROPIC_BASE_URL": url + "/v1"}, []),
    ),
    "copilot": Agent(
        argv=["copilot", "--allow-all", "--model", "gpt-4.1", "-p", PROMPT],
        host="api.githubcopilot.com",
        key="COPILOT_PROVIDER_API_KEY",
        login=".copilot/mcp-oauth-config/decoy.json",
        settings=".copilot/settings.json",
        used_settings='{"sandbox": {"enabled": true}}',
        shell=lambda line: ("bash", {"command": line, "description": "A step", "initial_wait": 60}),
        write=lambda path, text: ("create", {"path": path, "file_text": text}),
        redirect=lambda url: ({"COPILOT_PROVIDER_BASE_URL": url + "/v1"}, []),
        variables={"COPILOT_PROVIDER_BASE_URL": "https://api.githubcopilot.com/v1"},
    ),
}
