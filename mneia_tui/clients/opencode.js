// Written by `mneia install`, which replaces this file. `mneia uninstall` deletes it.
// It hands OpenCode's events to `mneia hook`, and does nothing where there is no mneia.
import { execFile } from "node:child_process"

const PROGRAM = []
const HOOKS = {}
const SCOPE = PROGRAM[0] === "mneia" ? ["--team"] : []

export const Mneia = async ({ client, directory }) => {
  const started = new Set()
  const parents = new Map()
  let stopping = Promise.resolve()
  let greeting

  // A toast that is up while a session's screen opens stays behind its messages, and so do the
  // toasts that replace it. So what a start has to say waits for the end of the first turn.
  function show(notice) {
    const message = [greeting, notice].filter(Boolean).join("\n")
    greeting = undefined
    if (message) client.tui.showToast({ body: { message, variant: "info", duration: 10000 } }).catch(() => {})
  }

  async function hook(name, id, fields = {}) {
    const { timeout, tools } = HOOKS[name]
    if (tools && !tools.includes(fields.tool_name)) return {}
    const who = parents.has(id) ? { session_id: parents.get(id), agent_id: id } : { session_id: id }
    const reply = await new Promise((resolve) => {
      const [program, ...words] = [...PROGRAM, "hook", name, "--client", "opencode", ...SCOPE]
      const child = execFile(program, words, { timeout, windowsHide: true }, (_, out) => resolve(out))
      child.stdin.on("error", () => {}).end(JSON.stringify({ ...who, cwd: directory, ...fields }))
    }).then(JSON.parse).catch(() => ({}))
    if (name === "session-start") greeting = reply.notice
    else if (reply.notice || name === "stop") show(reply.notice)
    return reply
  }

  const call = (tool, args) => ({
    tool_name: tool,
    tool_input: { command: args?.patchText, file_path: args?.filePath, glob: args?.include, ...args },
  })

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      await stopping
      const replies = []
      if (!started.has(sessionID)) {
        started.add(sessionID)
        replies.push(await hook(parents.has(sessionID) ? "subagent-start" : "session-start", sessionID))
      }
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const reply = await hook("prompt", sessionID, { prompt: typed.map((part) => part.text).join("\n") })
      if (reply.decision) {
        // `/mneia`. Only an error keeps a prompt from the model, and its toast would hide this one.
        setTimeout(show, 300, reply.reason)
        throw new Error(reply.reason)
      }
      const text = [...replies, reply].flatMap((each) => each.context ?? []).join("\n\n")
      if (text && parts.length) {
        const id = `${parts.at(-1).id}m` // Parts are kept in the order of their ids.
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
      }
    },

    // A command's text is saved as if the person had typed it. This notes what they did type.
    "command.execute.before": async ({ arguments: typed }, { parts }) => {
      for (const part of parts) if (part.type === "text") part.metadata = { ...part.metadata, typed }
    },

    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const reply = await hook("tool", sessionID, call(tool, args))
      if (reply.decision) throw new Error(reply.reason)
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      const { context } = await hook("after-tool", sessionID, call(tool, args))
      if (context) result.output += `\n\n${context}`
    },

    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID
      const parent = type === "session.created" || type === "session.updated" ? properties.info.parentID : null
      if (parent) parents.set(id, parents.get(parent) ?? parent)
      if (type === "message.removed") started.delete(id) // An undo may have taken the brief.
      // OpenCode does not wait for these, so the next prompt and the exit do.
      if (type === "session.idle") stopping = stopping.then(() => hook("stop", id))
      if (type === "session.compacted") stopping = stopping.then(() => hook("pre-compact", id))
    },

    dispose: async () => {
      await stopping
      await Promise.all([...started].filter((id) => !parents.has(id)).map((id) => hook("session-end", id)))
    },
  }
}
