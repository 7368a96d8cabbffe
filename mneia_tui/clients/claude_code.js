// Written by `mneia install`, which replaces this file. `mneia uninstall` deletes it.
// At `/mneia`, Claude Code lends its terminal to mneia's app, as it does to an editor.
// Wherever that fails, the command goes on to mneia's hook, which shows a form.

const PROGRAM = []

async function mneia($, file, typed) {
  const words = ["from-client", "claude-code", await $.session.id(), file, typed]
  await $.process.run([...PROGRAM, ...words], { cwd: await $.session.root(), terminal: !!file })
}

// Returns what happened, in one line. With the terminal lent, only a file can bring that back.
async function review($, typed) {
  const file = (await $.process.run(["mktemp"])).stdout.trim()
  try {
    await mneia($, file, typed)
    return await $.fs.read(file)
  } finally {
    await $.process.run(["rm", file])
  }
}

export function register(on) {
  on("command.run", { command: ["mneia", "mneia:mneia"] }, async ($, event, next) => {
    if (event.origin.kind !== "composer") return next(event) // It was not typed at this terminal.
    // A command that waited for a turn to end must not take the keys of the next prompt.
    const isTyping = (await $.prompt.read()).text !== ""
    const typed = event.args ?? ""
    if (isTyping && typed) await mneia($, "", typed).catch(() => {})
    const text = isTyping
      ? "You were typing, so the review did not open. /mneia opens it."
      : await review($, typed).catch(() => "")
    return text ? { text, isTextDisplayOnly: true } : next(event)
  })
}
