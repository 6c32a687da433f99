// Runs inside OpenCode, from a job's folder: hands it the job's letters, and tells the job's supervisor what happens.

import { spawn, spawnSync } from "node:child_process"
import fs from "node:fs"

const beside = (name) => new URL(name, import.meta.url)
const job = JSON.parse(fs.readFileSync(beside("opencode-job.json"), "utf8"))
const LOOK_EVERY_MS = 100
const RESTART_AFTER_MS = 1000
const SETTINGS = ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"]
const SCHEMA = '{\n  "$schema": "https://opencode.ai/config.json",'
const TOLD = /^(session\.(status|error)|(permission|question)\.(asked|replied|rejected))$/

// In a command's arguments OpenCode runs !`…` in a shell, and expands $& and @file. Noncharacters stand in meanwhile.
const [ACTIVE, INERT] = ["`$@", "\ufdd0\ufdd1\ufdd2"]
const swap = (text, from, to) => text.replace(new RegExp(`[${from}]`, "g"), (sign) => to[from.indexOf(sign)])

let client, directory, session
// The letter that is on its way, and the messages of those that the model has not been given yet.
let sent
const unread = new Map()
let restart
let told = Promise.resolve()

// One at a time, so that they arrive in order.
function tell(type, properties) {
  const payload = JSON.stringify({ type, properties }, (_, it) => (typeof it === "string" ? it.toWellFormed() : it))
  const call = (done) => {
    const hook = spawn(job.hook[0], job.hook.slice(1), { stdio: ["pipe", "ignore", "ignore"] })
    hook.on("error", done).on("close", done)
    hook.stdin.on("error", () => {}).end(payload)
  }
  told = told.then(() => new Promise(call)).catch(() => {})
}

const fail = (error) => tell("failed", { message: error?.data?.message ?? error?.message ?? JSON.stringify(error) })

async function data(request) {
  const { data, error } = await request
  if (error) throw error
  return data
}

async function open() {
  if (!job.resume) return data(client.session.create({ body: {} }))
  const found = await data(client.session.get({ path: { id: job.resume } }))
  // It would go back to its first worktree, which another lane may have by now.
  if (found.directory !== directory) throw new Error("it cannot continue its conversation in this worktree")
  await dropUnanswered({ id: found.id }).catch(() => {})
  return found
}

// What the last job had only queued comes again. The client that plugins get has no method for deleting it.
async function dropUnanswered(path) {
  const messages = (await data(client.session.messages({ path, query: { limit: 200 } }))).map(({ info }) => info)
  const answered = messages.findLast(({ role }) => role === "assistant")?.parentID
  for (const { id } of messages.filter(({ id, role }) => role === "user" && id > answered)) {
    await client._client.delete({ url: `/session/${path.id}/message/${id}` })
  }
}

function prompt(parts) {
  const [providerID, ...rest] = job.model?.split("/") ?? []
  const model = job.model ? { providerID, modelID: rest.join("/") } : undefined
  const body = { agent: job.agent ?? undefined, model, parts }
  return data(client.session.promptAsync({ path: { id: session }, body }))
}

// A turn that is interrupted, or that ends as a letter comes, leaves that unanswered. An empty prompt begins another.
function restartIfUnread(status) {
  clearTimeout(restart)
  if (status === "idle") restart = setTimeout(() => unread.size && !sent && prompt([]).catch(fail), RESTART_AFTER_MS)
}

// OpenCode adds a line to the settings that it reads, which would become part of the lane's change.
function restoreSettings() {
  for (const name of SETTINGS) {
    const file = `${directory}/${name}`
    const text = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : ""
    if (!text.startsWith(SCHEMA)) continue
    const { stdout } = spawnSync("git", ["cat-file", "--filters", `:./${name}`], { cwd: directory, encoding: "utf8" })
    if (stdout?.replace(/^\s*\{/, () => SCHEMA) === text) fs.writeFileSync(file, stdout)
  }
}

async function deliver(letter) {
  const { id, text, command } = letter
  const [path, agent, model] = [{ id: session }, job.agent ?? undefined, job.model ?? undefined]
  if (command && !(await data(client.command.list())).some(({ name }) => name === command)) {
    return tell("unknown", { id })
  }
  sent = letter
  if (command) {
    // It answers only when the turn has ended. Once it has begun, the turn's own events tell how it goes.
    const body = { agent, model, command, arguments: swap(text, ACTIVE, INERT) }
    data(client.session.command({ path, body })).catch((error) => sent === letter && fail(error))
  } else {
    await prompt([{ type: "text", text }])
  }
}

async function serve() {
  session = (await open()).id
  tell("opened", { sessionID: session })
  for (let number = 0; ; number++) {
    const file = beside(`opencode-letter-${number}.json`)
    while (!fs.existsSync(file)) await new Promise((wake) => setTimeout(wake, LOOK_EVERY_MS))
    if (number === 0 && job.hasPane) {
      await data(client.tui.publish({ body: { type: "tui.session.select", properties: { sessionID: session } } }))
    }
    await deliver(JSON.parse(fs.readFileSync(file, "utf8")))
    fs.rmSync(file)
  }
}

function hear({ type, properties }) {
  const { info, part } = properties ?? {}
  if (type === "permission.asked" && job.permissions !== "ask") {
    const path = { id: properties.sessionID, permissionID: properties.id }
    // An interruption may have withdrawn the request.
    client.postSessionIdPermissionsPermissionId({ path, body: { response: "once" } }).catch(() => {})
  } else if (type === "message.updated" && info.role === "assistant" && info.sessionID === session) {
    // A reply names only the last message before it, and ids ascend.
    for (const [message, id] of unread) {
      if (message <= info.parentID && unread.delete(message)) tell("working", { id, model: info.modelID })
    }
  } else if (type === "message.part.updated") {
    const isWhole = part.type === "text" ? part.time?.end : part.type === "step-finish"
    if (isWhole || ["completed", "error"].includes(part.state?.status)) tell("part", part)
  } else if (TOLD.test(type)) {
    if (type === "session.status" && properties.sessionID === session) restartIfUnread(properties.status.type)
    tell(type, { ...properties, now: Date.now() })
  }
}

function configure(config) {
  const own = typeof config.permission === "string" ? { "*": config.permission } : config.permission
  // Of the rules that match, the last one counts.
  const nobodyAnswers = { question: "deny", plan_enter: "deny", plan_exit: "deny" }
  const others = Object.fromEntries(Object.entries(own ?? {}).filter(([name]) => !(name in nobodyAnswers)))
  config.permission = {
    ask: { edit: "ask", bash: "ask", webfetch: "ask", ...own },
    work: { ...others, ...nobodyAnswers },
    bypass: { "*": "allow", ...nobodyAnswers },
  }[job.permissions]
}

// An OpenCode that the worker starts inherits this plugin, and must not take its letters.
function isFirst() {
  try {
    fs.writeFileSync(beside("opencode-claimed"), "", { flag: "wx" })
    return true
  } catch {
    return false
  }
}

export const Fleetlane = async (input) => {
  if (!directory && isFirst()) {
    directory = input.directory
    // OpenCode answers no request until its plugins have loaded.
    setTimeout(() => serve().catch(fail))
  }
  if (input.directory !== directory) return {}
  client = input.client
  restoreSettings()
  return {
    config: async (config) => configure(config),
    event: async ({ event }) => hear(event),
    "tool.execute.before": async ({ tool }, { args }) => tell("call", { tool, input: args }),
    "command.execute.before": async ({ command, sessionID }, { parts }) => {
      if (sessionID !== session || command !== sent?.command) return
      sent.isExpanded = true
      for (const part of parts) {
        for (const key of ["text", "prompt"]) if (part[key]) part[key] = swap(part[key], INERT, ACTIVE)
      }
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (sessionID !== session || !sent) return
      if (sent.command ? !sent.isExpanded : !parts.some(({ text }) => text === sent.text)) return
      clearTimeout(restart)
      unread.set(message.id, sent.id)
      tell("received", { id: sent.id })
      sent = undefined
    },
  }
}
