// Fleetlane's plugin for one session of Claude Code: it hands letters in, and tells the job's supervisor what happens.
// The constants HOOK and LETTER are put in front of this text.

const LOOK_EVERY_MS = 200;

let told = Promise.resolve();
let isLooking = false;
let isIdle = true;
// The letters that an Escape has thrown out. Claude turns down every plugin's from then until its next prompt.
const held = [];
let isBeingTyped = false;

// One at a time, so that events keep their order.
function tell($, event) {
  told = told
    .then(async () => $.process.run(HOOK, { stdin: JSON.stringify(await event) }))
    .catch(() => {});
}

async function began($) {
  const [id, model, info] = [await $.session.id(), await $.session.model(), await $.session.info()];
  return { event: "began", session_id: id, model, transcript: info.transcriptPath };
}

async function enter($, letter) {
  const { id, text, command, args } = letter;
  try {
    const result = command
      ? await $.command.run({ command, args })
      : await $.prompt.submit({ text, asUser: true, wait: false });
    if (result.drop) throw new Error(result.drop);
    tell($, { event: "entered", id, is_command: Boolean(command) });
  } catch (error) {
    const why = String(error);
    if (/was stopped|removed from the queue/.test(why)) held.push(letter);
    else tell($, { event: why.includes("no command named") ? "unknown" : "refused", id, why });
  }
}

async function look($) {
  if (await $.fs.exists(LETTER)) {
    const letter = JSON.parse(await $.fs.read(LETTER));
    // Before anything else, so that a reloaded plugin cannot deliver it again.
    await $.fs.remove(LETTER);
    tell($, { event: "received", id: letter.id });
    void enter($, letter);
  }
  const letter = held.find((it) => !it.command);
  if (letter && isIdle && !isBeingTyped && (await $.prompt.read()).text === "") {
    isBeingTyped = true;
    tell($, { event: "held", id: letter.id });
  }
}

export function register(on) {
  on("session.start", ($, e, next) => {
    tell($, { event: "ready", at: new Date().toISOString() });
    $.clock.every(LOOK_EVERY_MS, async () => {
      if (isLooking) return;
      isLooking = true;
      await look($).catch(() => {});
      isLooking = false;
    });
    return next(e);
  });
  on("session.state", ($, e, next) => {
    isIdle = e.status === "idle";
    tell($, { event: "state", status: e.status, waiting_for: e.waitingFor });
    return next(e);
  });
  on("turn.start", ($, e, next) => {
    if (e.agentId !== undefined) return next(e);
    tell($, began($));
    isBeingTyped = false;
    for (const letter of held.splice(0)) {
      if (!letter.command && holds(e.text, letter.text)) tell($, { event: "entered", id: letter.id });
      else $.clock.after(0, () => enter($, letter));
    }
    return next(e);
  });
  on("classic.Stop", ($, e, next) => {
    tell($, { event: "background", tasks: e.background_tasks?.length ?? 0 });
    return next(e);
  });
  on("classic.StopFailure", ($, e, next) => {
    if (e.agent_id === undefined) tell($, { event: "failed", error: e.error, text: e.last_assistant_message });
    return next(e);
  });
  on("turn.complete", ($, e, next) => {
    if (e.agentId === undefined) tell($, { event: "ended", reason: e.reason, answer: e.answer });
    return next(e);
  });
}

// Claude wraps a long paste, and changes its white space.
function holds(prompt, text) {
  return prompt.replace(/\s/g, "").includes(text.replace(/\s/g, ""));
}
