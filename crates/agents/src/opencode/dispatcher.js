// Written by `fleetlane connect opencode`: Fleetlane's MCP server, its guard and its wake-up.

import { spawn } from "node:child_process"

const OBJECTS = 2
// `plan` takes as long as its shaper does.
const TOOL_MS = 3_600_000

// Resolves to what the hook has to say, if anything.
function hook(words, call) {
  return new Promise((resolve) => {
    const child = spawn(SETUP.program, ["hook", ...words], { cwd: call.cwd, stdio: ["pipe", "ignore", "pipe"] })
    let text = ""
    child.stderr.setEncoding("utf8").on("data", (more) => (text += more))
    child.on("error", () => resolve()).on("close", (code) => resolve(code === OBJECTS ? text : undefined))
    child.stdin.on("error", () => {}).end(JSON.stringify(call))
  })
}

export const FleetlaneDispatcher = async ({ client, directory }) => {
  if (process.env.FLEETLANE_JOB) return {}

  async function wake(id) {
    const { data } = await client.session.get({ path: { id } })
    if (!data || data.parentID) return
    const text = await hook(["wake", "opencode", "--on", SETUP.wake], { session_id: id, cwd: directory })
    if (text) await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text }] } })
  }

  return {
    config: async (config) => {
      const server = { type: "local", command: [SETUP.program, "mcp", "--connection", "opencode"], timeout: TOOL_MS }
      config.mcp = { fleetlane: server, ...config.mcp }
    },
    event: async ({ event }) => {
      if (SETUP.wake === "never") return
      if (event.type === "session.created") wake(event.properties.info.id).catch(() => {})
      if (event.type === "session.idle") wake(event.properties.sessionID).catch(() => {})
    },
    "shell.env": async (_, { env }) => {
      env[SETUP.variable] = SETUP.allow
    },
    "tool.execute.before": async ({ tool }, { args }) => {
      const objection = tool === "bash" && (await hook(["guard"], { cwd: directory, tool_input: args }))
      if (objection) throw new Error(objection)
    },
  }
}
