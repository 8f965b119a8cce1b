// Has fence judge and confine each shell command of OpenCode. Written by "fence hooks".
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";

const [program, ...args] = HOOK_COMMAND;

export const FencePlugin = async ({ directory }) => ({
  "tool.execute.before": async (call, output) => {
    if (call.tool !== "bash") return;
    const cwd = resolve(directory, output.args.workdir ?? ".");
    const input = JSON.stringify({ tool_name: "Bash", tool_input: output.args, cwd });
    const hook = spawnSync(program, args, { input, encoding: "utf8" });
    if (hook.status !== 0) throw new Error(hook.stderr || `fence did not answer: ${hook.error}`);
    const answer = JSON.parse(hook.stdout || "{}");
    if (answer.decision === "deny") throw new Error(answer.reason);
    if (answer.decision === "wrap") output.args.command = answer.tool_input.command;
  },
});
