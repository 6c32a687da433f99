// Gives an OpenCode that may only read a `git` tool. Patterns for its shell would let `git diff --output=…` through.

import { execFile } from "node:child_process"
import fs from "node:fs"
import path from "node:path"

const { worktree } = JSON.parse(fs.readFileSync(new URL("opencode-job.json", import.meta.url), "utf8"))

// The branch's attributes could choose one of the user's diff programs.
const PLAIN = ["--no-ext-diff", "--no-textconv"]
const COMMANDS = { diff: PLAIN, log: PLAIN, show: PLAIN, grep: [], "ls-files": [], "ls-tree": [] }
const OPTIONS = "-- --text --stat --name-only --name-status --oneline -p -r -n -i -l -w -e -E -F".split(" ")
const isAllowed = (argument) => !argument.startsWith("-") || OPTIONS.includes(argument) || /^-[UC]?\d+$/.test(argument)
const USAGE = `Commands: ${Object.keys(COMMANDS).join(", ")}. Options: ${OPTIONS.join(" ")} -U<n> -C<n> -<n>.`

async function execute({ args: [command, ...rest] }) {
  if (!Object.hasOwn(COMMANDS, command) || !rest.every(isAllowed)) throw new Error(`Not allowed. ${USAGE}`)
  const argv = ["--no-optional-locks", "--no-pager", command, ...COMMANDS[command], ...rest]
  return new Promise((resolve, reject) => {
    // For `grep`, 1 means that nothing matches.
    const done = (error, output) => (error && error.code !== 1 ? reject(error) : resolve(output || "(no output)"))
    execFile("git", argv, { cwd: worktree, maxBuffer: 1 << 28 }, done).stdin.end()
  })
}

export const Fleetlane = async () => ({
  tool: {
    git: {
      description: `Runs git in the checkout, without a shell. ${USAGE}`,
      args: { args: { type: "array", items: { type: "string" }, description: 'As in ["diff", "a...b", "--", "src"]' } },
      execute,
    },
  },
  event: async ({ event: { type, properties } }) => {
    const tell = (type) => process.stdout.write(`${JSON.stringify({ type, ...properties, now: Date.now() })}\n`)
    // `opencode run` would wait out a limit in silence, for hours, and call an unknown model a server error.
    if (type === "session.status" && properties.status.type === "retry") tell("retry")
    if (type === "session.error" && properties.error?.data?.message?.startsWith("Model not found")) tell("error")
  },
  "tool.execute.before": async ({ tool }, { args }) => {
    if (tool === "read") args.filePath = path.resolve(worktree, args.filePath)
  },
})
